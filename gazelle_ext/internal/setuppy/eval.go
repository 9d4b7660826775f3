package setuppy

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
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
