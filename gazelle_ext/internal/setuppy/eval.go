package setuppy

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/gazelle_ext/internal/python"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// Evaluation stops after this many steps, or this deep in calls and expressions.
const (
	maxSteps = 2_000_000
	maxDepth = 4000
)

// exhausted is the panic that ends an evaluation at a limit.
type exhausted struct{}

type evaluator struct {
	fsys    fs.FS
	dir     string            // the working directory
	options map[string]string // environment variables, and values that pin global variables
	trees   map[string]*python.Node

	// A condition that is not known is false, but for the one at flip.
	flip    string
	guessed []string

	file         string
	line         int
	steps, depth int
	modules      map[string]*scope
	environ      *dict
	unset        []string // environment variables that were looked for
	extensions   []*object
	setup        *object
}

func (e *evaluator) origin() string { return fmt.Sprintf("%s:%d", e.file, e.line) }

func (e *evaluator) spend(steps int) {
	if e.steps += steps; e.steps > maxSteps || e.depth > maxDepth {
		panic(exhausted{})
	}
}

func (e *evaluator) nest() func() {
	e.depth++
	e.spend(1)
	return func() { e.depth-- }
}

func (e *evaluator) guess() bool {
	e.guessed = spec.AppendNew(e.guessed, e.origin())
	return e.flip == e.origin()
}

func (e *evaluator) lookup(s *scope, name string) value {
	for ; s != nil; s = s.parent {
		if v, ok := s.vars[name]; ok {
			return v
		}
	}
	if v, ok := map[string]value{"True": true, "False": false, "None": nil}[name]; ok {
		return v
	}
	return symbol(name)
}

func (e *evaluator) bind(s *scope, name string, v value) {
	for s.parent != nil && slices.Contains(s.globals, name) {
		s = s.parent
	}
	if pinned, ok := e.options[name]; ok {
		v = e.optionValue(pinned, v)
	}
	s.vars[name] = v
}

// optionValue reads the text of an option as a Python literal, unless it replaces a string.
func (e *evaluator) optionValue(text string, replaced value) value {
	if _, ok := replaced.(bool); ok {
		return !slices.Contains([]string{"", "0", "off", "no", "false"}, strings.ToLower(text))
	}
	if _, ok := replaced.(string); !ok {
		if tree, err := python.Parse([]byte(text)); err == nil && len(tree.Kids) == 1 {
			file, line := e.file, e.line
			v := e.eval(&scope{file: file, vars: map[string]value{}}, tree.Kids[0])
			e.line = line
			switch v.(type) {
			case nil, bool, int, string, *list, *dict:
				return v
			}
		}
	}
	return text
}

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

// module evaluates a module that lies beside the description. Any other is a symbol.
func (e *evaluator) module(dotted string) value {
	file := path.Join(e.dir, strings.ReplaceAll(dotted, ".", "/")+".py")
	if m, ok := e.modules[file]; ok {
		return m
	}
	if tree, err := e.parse(file); err == nil {
		return e.runFile(file, dotted, tree)
	}
	return symbol(dotted)
}

func (e *evaluator) parse(file string) (*python.Node, error) {
	if tree, ok := e.trees[file]; ok {
		return tree, nil
	}
	text, err := spec.ReadText(e.fsys, file)
	if err != nil {
		return nil, err
	}
	tree, err := python.Parse(text)
	if err == nil {
		e.trees[file] = tree
	}
	return tree, err
}

func (e *evaluator) runFile(file, name string, tree *python.Node) *scope {
	s := &scope{file: file, vars: map[string]value{"__file__": spec.Abs(file), "__name__": name}}
	e.modules[file] = s
	e.run(s, tree)
	return s
}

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
