package prune

// A node is a fact, such as "this name is mentioned" or "this declaration is kept". It comes true, for good, when
// enough of the facts that lead to it have: any one of them, unless it was made by graph.when.
type node struct {
	out     *edge
	decl    *decl // the declaration to keep, if any
	missing int32 // how many more facts it needs, beyond one
	holds   bool
}

type edge struct {
	to   *node
	next *edge
}

// graph spreads facts along edges. The outcome does not depend on the order, and each edge is followed once.
type graph struct {
	edges   arena[edge]
	nodes   arena[node]
	pending []*node
}

// link makes from count towards to.
func (g *graph) link(from, to *node) {
	if from.holds {
		g.signal(to)
		return
	}
	e := g.edges.new()
	e.to, e.next, from.out = to, from.out, e
}

// when makes a fact come true once all the conditions have.
func (g *graph) when(fact *node, conditions ...*node) {
	switch len(conditions) {
	case 0:
		g.signal(fact)
	case 1:
		g.link(conditions[0], fact)
	default:
		all := g.nodes.new()
		all.missing = int32(len(conditions) - 1)
		g.link(all, fact)
		for _, c := range conditions {
			g.link(c, all)
		}
	}
}

// signal counts one fact towards n.
func (g *graph) signal(n *node) {
	switch {
	case n.holds:
	case n.missing > 0:
		n.missing--
	default:
		n.holds = true
		g.pending = append(g.pending, n)
	}
}

// spread follows edges until nothing changes, and calls keep for each declaration whose node comes true.
func (g *graph) spread(keep func(*decl)) {
	for i := 0; i < len(g.pending); i++ {
		n := g.pending[i]
		for e := n.out; e != nil; e = e.next {
			g.signal(e.to)
		}
		if n.decl != nil {
			keep(n.decl)
		}
	}
	g.pending = g.pending[:0]
}

// arena allocates values in batches.
type arena[T any] struct{ free []T }

func (a *arena[T]) new() *T {
	if len(a.free) == 0 {
		a.free = make([]T, 256)
	}
	v := &a.free[0]
	a.free = a.free[1:]
	return v
}
