package setuppy

import (
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/gazelle_ext/internal/python"
)

func (e *evaluator) function(s *scope, n *python.Node) *function {
	f := &function{node: n, scope: s}
	for _, parameter := range n.Kids[0].Kids {
		f.defaults = append(f.defaults, e.eval(s, parameter.Kids[0]))
	}
	return f
}

// elements evaluates the positional items of a display or a call.
func (e *evaluator) elements(s *scope, nodes []*python.Node) []value {
	var items []value
	for _, n := range nodes {
		switch n.Kind {
		case python.Star:
			items = append(items, e.items(e.eval(s, n.Kids[0]))...)
		case python.Keyword, python.DoubleStar, python.Pair:
		default:
			items = append(items, e.eval(s, n))
		}
	}
	return items
}

// entries adds the named items of a display or a call to d.
func (e *evaluator) entries(s *scope, d *dict, nodes []*python.Node) *dict {
	for _, n := range nodes {
		switch n.Kind {
		case python.Keyword:
			d.set(n.Text, e.eval(s, n.Kids[0]))
		case python.Pair:
			d.set(e.text(e.eval(s, n.Kids[0])), e.eval(s, n.Kids[1]))
		case python.DoubleStar:
			d.update(e.eval(s, n.Kids[0]))
		}
	}
	return d
}

func (e *evaluator) eval(s *scope, n *python.Node) value {
	if n == nil {
		return nil
	}
	defer e.nest()()
	e.file, e.line = s.file, n.Line
	kid := func(i int) value { return e.eval(s, n.Kids[i]) }
	switch n.Kind {
	case python.Name:
		return e.lookup(s, n.Text)
	case python.Number:
		if i, err := strconv.ParseInt(n.Text, 0, 0); err == nil {
			return int(i)
		}
		return n.Text
	case python.Str:
		return n.Text
	case python.FString:
		return e.join("", e.texts(listOf(e.elements(s, n.Kids)...)))
	case python.Field:
		if len(n.Kids) == 1 && (n.Text == "" || n.Text == "!s") {
			return e.text(kid(0))
		}
	case python.List, python.Tuple, python.Set:
		return listOf(e.elements(s, n.Kids)...)
	case python.Dict:
		return e.entries(s, newDict(), n.Kids)
	case python.Comprehension:
		return e.comprehension(s, n)
	case python.Attribute:
		return e.attribute(kid(0), n.Text)
	case python.Index:
		if at := n.Kids[1]; at.Kind == python.Slice {
			return e.slice(kid(0), e.eval(s, at.Kids[0]), e.eval(s, at.Kids[1]), e.eval(s, at.Kids[2]))
		}
		return e.index(kid(0), kid(1))
	case python.Call:
		f, args, named := kid(0), e.elements(s, n.Kids[1:]), e.entries(s, newDict(), n.Kids[1:])
		e.file, e.line = s.file, n.Line
		return e.call(f, args, named)
	case python.Unary:
		if n.Text == "not" {
			return !e.test(s, n.Kids[0])
		}
		return e.binary(n.Text, 0, kid(0))
	case python.Binary:
		left := kid(0)
		if n.Text != "and" && n.Text != "or" {
			return e.binary(n.Text, left, kid(1))
		}
		if e.truth(left) == (n.Text == "or") {
			return left
		}
		return kid(1)
	case python.Compare:
		var result value
		left := kid(0)
		for _, next := range n.Kids[1:] {
			right := e.eval(s, next.Kids[0])
			if result = e.compare(next.Text, left, right); result != true {
				break
			}
			left = right
		}
		return result
	case python.Ternary:
		if e.test(s, n.Kids[0]) {
			return kid(1)
		}
		return kid(2)
	case python.Walrus:
		v := kid(1)
		e.assign(s, n.Kids[0], v)
		return v
	case python.Lambda:
		return e.function(s, n)
	}
	return e.unknown()
}

func (e *evaluator) comprehension(outer *scope, n *python.Node) value {
	s := &scope{file: outer.file, vars: map[string]value{}, parent: outer}
	items, entries := &list{}, newDict()
	var step func(clauses []*python.Node)
	step = func(clauses []*python.Node) {
		switch {
		case len(clauses) == 0:
			items.items = append(items.items, e.elements(s, n.Kids[:1])...)
			e.entries(s, entries, n.Kids[:1])
		case clauses[0].Kind == python.For:
			for _, item := range e.items(e.eval(s, clauses[0].Kids[1])) {
				e.assign(s, clauses[0].Kids[0], item)
				step(clauses[1:])
			}
		case e.test(s, clauses[0].Kids[0]):
			step(clauses[1:])
		}
	}
	if step(n.Kids[1:]); n.Kids[0].Kind == python.Pair {
		return entries
	}
	return items
}

func (e *evaluator) call(f value, args []value, named *dict) value {
	defer e.nest()()
	switch f := f.(type) {
	case symbol:
		return e.callSymbol(string(f), args, named)
	case method:
		return e.callMethod(f, args, named)
	case *function:
		return e.callFunction(f, args, named)
	case *class:
		// A subclass that takes the arguments of its base behaves as the base does.
		initializes := slices.ContainsFunc(f.node.Kids[1].Kids, func(n *python.Node) bool { return n.Text == "__init__" })
		if len(f.bases) > 0 && !initializes {
			return e.call(f.bases[0], args, named)
		}
	}
	return e.unknown(f)
}

func (e *evaluator) callFunction(f *function, args []value, named *dict) value {
	s := &scope{file: f.scope.file, vars: map[string]value{}, parent: f.scope}
	parameters := f.node.Kids[0].Kids
	for i, parameter := range parameters {
		name := strings.TrimLeft(parameter.Text, "*")
		v, given := named.values[name]
		switch {
		case strings.HasPrefix(parameter.Text, "**"):
			rest := newDict()
			for _, key := range named.keys {
				if _, taken := s.vars[key]; !taken {
					rest.set(key, named.values[key])
				}
			}
			v = rest
		case name != parameter.Text:
			v, args = listOf(args...), nil
		case len(args) > 0:
			v, args = args[0], args[1:]
		case !given:
			v = f.defaults[i]
		}
		s.vars[name] = v
	}
	file, line := e.file, e.line
	defer func() { e.file, e.line = file, line }()
	yields := false
	f.node.Walk(func(n *python.Node) bool {
		e.spend(1)
		yields = yields || n.Kind == python.Unary && n.Text == "yield"
		return !yields
	})
	if yields {
		return e.unknown()
	}
	return e.run(s, f.node.Kids[1]).result
}
