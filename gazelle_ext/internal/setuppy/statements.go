package setuppy

import (
	"strings"

	"rules_cudaext/gazelle_ext/internal/python"
)

func (e *evaluator) assign(s *scope, target *python.Node, v value) {
	switch target.Kind {
	case python.Name:
		e.bind(s, target.Text, v)
	case python.Tuple, python.List:
		items := e.items(v)
		for i, kid := range target.Kids {
			if len(items) == len(target.Kids) && kid.Kind != python.Star {
				e.assign(s, kid, items[i])
			} else {
				e.assign(s, kid, e.unknown(v))
			}
		}
	case python.Star:
		e.assign(s, target.Kids[0], v)
	case python.Attribute:
		if o, ok := e.eval(s, target.Kids[0]).(*object); ok {
			o.fields.set(target.Text, v)
		}
	case python.Index:
		container, key := e.eval(s, target.Kids[0]), e.eval(s, target.Kids[1])
		if d, ok := container.(*dict); ok {
			d.set(e.text(key), v)
		} else if l, ok := container.(*list); ok {
			if i, ok := key.(int); ok && 0 <= i && i < len(l.items) {
				l.items[i] = v
			}
		}
	}
}

// flow is how a statement ends.
type flow struct {
	keyword string // "", "break", "continue" or "return"
	result  value
}

// run follows a statement. An exception is never raised: a setup.py raises one to say that this
// machine cannot build the project, and the machine is not what is being asked about.
func (e *evaluator) run(s *scope, n *python.Node) flow {
	if n == nil {
		return flow{}
	}
	defer e.nest()()
	e.file, e.line = s.file, n.Line
	switch n.Kind {
	case python.Block:
		return e.runAll(s, n.Kids...)
	case python.Assign:
		v := e.eval(s, n.Kids[len(n.Kids)-1])
		for _, target := range n.Kids[:len(n.Kids)-1] {
			e.assign(s, target, v)
		}
	case python.AugAssign:
		old := e.eval(s, n.Kids[0])
		v := e.binary(n.Text, old, e.eval(s, n.Kids[1]))
		if l, ok := old.(*list); ok && n.Text == "+" {
			l.items, v = e.items(v), l
		}
		e.assign(s, n.Kids[0], v)
	case python.If:
		if e.test(s, n.Kids[0]) {
			return e.run(s, n.Kids[1])
		}
		return e.run(s, n.Kids[2])
	case python.For:
		for _, item := range e.items(e.eval(s, n.Kids[1])) {
			e.assign(s, n.Kids[0], item)
			if f, left := leaves(e.run(s, n.Kids[2])); left {
				return f
			}
		}
		return e.run(s, n.Kids[3])
	case python.While:
		for turn := 0; turn < 1000 && e.test(s, n.Kids[0]); turn++ {
			if f, left := leaves(e.run(s, n.Kids[1])); left {
				return f
			}
		}
	case python.Try:
		return e.runAll(s, n.Kids[:3]...)
	case python.With:
		for _, item := range n.Kids[:len(n.Kids)-1] {
			if v := e.eval(s, item.Kids[0]); item.Kids[1] != nil {
				e.assign(s, item.Kids[1], v)
			}
		}
		return e.run(s, n.Kids[len(n.Kids)-1])
	case python.Match:
		subject := e.eval(s, n.Kids[0])
		for _, c := range n.Kids[1:] {
			if pattern := c.Kids[0]; len(pattern.Kids) == 0 || e.truth(e.contains(e.eval(s, pattern), subject)) {
				return e.run(s, c.Kids[1])
			}
		}
	case python.Def:
		s.vars[n.Text] = e.function(s, n)
	case python.Class:
		s.vars[n.Text] = &class{n, e.elements(s, n.Kids[0].Kids), s}
	case python.Return:
		return flow{"return", e.eval(s, n.Kids[0])}
	case python.Import, python.From:
		e.runImport(s, n)
	case python.Simple:
		if n.Text == "break" || n.Text == "continue" {
			return flow{keyword: n.Text}
		}
		if n.Text == "global" || n.Text == "nonlocal" {
			for _, name := range n.Kids {
				s.globals = append(s.globals, name.Text)
			}
		}
	default:
		e.eval(s, n)
	}
	return flow{}
}

func (e *evaluator) runAll(s *scope, statements ...*python.Node) flow {
	for _, n := range statements {
		if f := e.run(s, n); f.keyword != "" {
			return f
		}
	}
	return flow{}
}

// leaves reports whether a loop's body that ended so leaves the loop, and how the loop then ends.
func leaves(f flow) (flow, bool) {
	if f.keyword == "return" {
		return f, true
	}
	return flow{}, f.keyword == "break"
}

func (e *evaluator) test(s *scope, condition *python.Node) bool {
	v := e.eval(s, condition)
	e.file, e.line = s.file, condition.Line
	return e.truth(v)
}

func (e *evaluator) runImport(s *scope, n *python.Node) {
	for _, alias := range n.Kids {
		name := alias.Text
		var v value
		switch {
		case n.Kind == python.From:
			from := e.module(n.Text)
			if all, ok := from.(*scope); ok && name == "*" {
				for key, v := range all.vars {
					if !strings.HasPrefix(key, "_") {
						s.vars[key] = v
					}
				}
			}
			v = e.attribute(from, name)
		case len(alias.Kids) == 0:
			name, _, _ = strings.Cut(name, ".")
			fallthrough
		default:
			v = e.module(name)
		}
		if len(alias.Kids) > 0 {
			name = alias.Kids[0].Text
		}
		e.bind(s, name, v)
	}
}
