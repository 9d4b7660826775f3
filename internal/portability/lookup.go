package portability

import (
	"slices"
	"strings"
	"unicode"

	"rules_cudaext/internal/cxx/decl"
)

// A signature that needs more than this, with its macros and aliases replaced, is not compared.
const (
	maxSteps   = 20_000
	maxNesting = 64
)

// Nor is a declaration of more tokens than this, or a template after so many of its name.
const (
	maxTokens    = 2048
	maxTemplates = 256
)

// A view looks names up as one unit would on one platform, for one signature.
type view struct {
	*project
	unit     *unit
	platform Platform

	steps, depth int
	failed       bool
	varies       bool           // something that was looked up is not the same on all platforms
	keys         map[string]key // the classes that were named
}

// A key is the word class or struct by which a unit knows a class.
type key struct {
	word    string
	from    *entity // the declaration that it stands in; nil if it is in the signature
	defines bool
}

// enter counts a step and a level of nesting, which leave takes back. It reports whether to go on.
func (v *view) enter() bool {
	v.steps, v.depth = v.steps+1, v.depth+1
	v.failed = v.failed || v.steps > maxSteps || v.depth > maxNesting
	return !v.failed
}

func (v *view) leave() { v.depth-- }

// visible returns those of the entities that the unit sees. A header may rely on what its includer has read before it.
func (v *view) visible(entities []*entity) (seen []*entity) {
	if len(entities) == 0 {
		return nil
	}
	for _, u := range [...]*unit{v.unit, v.unit.root.roots()[0].unit(), known().unit()} {
		for _, e := range entities {
			if u.sees(e.file) {
				if v.varies = v.varies || e.live != All; e.live&v.platform != 0 {
					seen = append(seen, e)
				}
			}
		}
		if len(seen) > 0 {
			break
		}
	}
	return seen
}

// A meaning is what a name refers to. The zero value says that it was not found.
type meaning struct {
	name     string    // qualified
	entities []*entity // none for a namespace
}

// find looks for a name in a namespace or a class, and in the namespaces that it opens.
func (v *view) find(scope, word string, recordsOnly bool, searched *[]string) meaning {
	if slices.Contains(*searched, scope) || v.steps > maxSteps {
		return meaning{}
	}
	*searched, v.steps = append(*searched, scope), v.steps+1
	name := join(scope, word)
	seen := v.visible(v.types[name])
	records := slices.DeleteFunc(slices.Clone(seen), func(e *entity) bool { return e.Kind != decl.Record })
	switch {
	case len(records) > 0:
		return meaning{name, records}
	case len(seen) > 0 && seen[0].Kind == decl.Using:
		return v.lookup(scope, append(slices.Clip(seen[0].Qualifier), word), recordsOnly)
	case len(seen) > 0 && seen[0].Kind == decl.NamespaceAlias:
		return v.lookup(scope, seen[0].Qualifier, false)
	case len(seen) > 0 && !recordsOnly && seen[0].file != known():
		return meaning{name, seen}
	case v.namespaces[name]:
		return meaning{name: name}
	}
	for _, e := range v.visible(v.opened[scope]) {
		if target := v.namespace(scope, append(slices.Clip(e.Qualifier), e.Name)); target != "" {
			if m := v.find(target, word, recordsOnly, searched); m.name != "" {
				return m
			}
		}
	}
	if len(seen) > 0 && !recordsOnly {
		return meaning{name, seen}
	}
	return meaning{}
}

// namespace returns the namespace that a using-directive names.
func (v *view) namespace(scope string, parts []string) string {
	for name := strings.TrimPrefix(strings.Join(parts, "::"), "::"); ; scope = outer(scope) {
		if v.namespaces[join(scope, name)] {
			return join(scope, name)
		}
		if scope == "" {
			return ""
		}
	}
}

// lookup finds a name that is used in a scope.
func (v *view) lookup(scope string, parts []string, recordsOnly bool) (m meaning) {
	defer v.leave()
	if !v.enter() {
		return m
	}
	// The standard library's names of C types are those of the global namespace.
	if len(parts) > 1 && parts[0] == "" {
		scope, parts = "", parts[1:]
	}
	if len(parts) == 2 && parts[0] == "std" {
		if m = v.find("", parts[1], false, new([]string)); len(m.entities) > 0 && m.entities[0].file == known() {
			return m
		}
		return meaning{}
	}
	if !v.typeWords[parts[0]] {
		return m
	}
	for searched := new([]string); ; scope = outer(scope) {
		if m = v.find(scope, parts[0], recordsOnly && len(parts) == 1, searched); m.name != "" || scope == "" {
			break
		}
	}
	for _, word := range parts[1:] {
		if len(m.entities) > 0 && m.entities[0].Kind == decl.Alias {
			m.name = v.alias(m.entities[0], nil).name
		}
		if m.name == "" {
			break
		}
		m = v.find(m.name, word, recordsOnly, new([]string))
	}
	return m
}

// typeNamed returns the type that a name stands for. A word such as struct may have come before it.
func (v *view) typeNamed(scope, word string, parts []string, args []*ctype) *ctype {
	m, last := v.lookup(scope, parts, word != ""), parts[len(parts)-1]
	switch {
	case len(m.entities) > 0 && m.entities[0].Kind == decl.Alias:
		return v.alias(m.entities[0], args)
	case len(m.entities) > 0:
		e := m.entities[max(0, slices.IndexFunc(m.entities, func(e *entity) bool { return e.Flags.Has(decl.Defined) }))]
		v.note(m.name, key{e.file.Lexed.Text(e.file.Tokens[e.Whole.Start]), e, e.Flags.Has(decl.Defined)})
		return derive(named, nil, m.name, v.withDefaults(m.entities, args)...)
	case word != "" && len(parts) == 1:
		for scope != "" && !v.namespaces[scope] {
			scope = outer(scope)
		}
		v.note(join(scope, last), key{word: word})
		return derive(named, nil, join(scope, last), args...)
	}
	// A class from a header that was not read may be declared ahead in a file that this unit does not include.
	for name := strings.TrimPrefix(strings.Join(parts, "::"), "::"); v.typeWords[last]; scope = outer(scope) {
		if slices.ContainsFunc(v.types[join(scope, name)], func(e *entity) bool { return e.Kind == decl.Record }) {
			t := derive(named, nil, join(scope, name), args...)
			t.guessed = true
			return t
		}
		if scope == "" {
			break
		}
	}
	return guess(last, len(parts) > 1, args)
}

func (v *view) note(class string, k key) {
	if v.keys == nil {
		v.keys = map[string]key{}
	}
	if _, noted := v.keys[class]; !noted && k.word != "enum" && (k.from == nil || k.from.file != known()) {
		v.keys[class] = k
	}
}

// guess returns a type whose declaration was not read. It is a class if it has template arguments, a qualifier or a
// name such as Matrix. Others, such as mwSize, GLuint and T::size_type, are taken for numbers, whose qualifiers never
// change a symbol. Only the last word names it, since a using-directive may stand in for the rest.
func guess(word string, qualified bool, args []*ctype) *ctype {
	capitalized := len(word) > 1 && unicode.IsUpper(rune(word[0])) && unicode.IsLower(rune(word[1]))
	member := strings.HasSuffix(word, "_t") || strings.HasSuffix(word, "type") || word == "Index"
	t := derive(scalar, nil, word, args...)
	if t.guessed = true; !member && (qualified || capitalized || len(args) > 0 || word == "string") {
		t.kind = named
	}
	return t
}

// withDefaults completes the arguments of a class template.
func (v *view) withDefaults(declarations []*entity, args []*ctype) []*ctype {
	for _, e := range declarations {
		if !e.TemplateParams.Empty() {
			if _, all := v.bind(e, scopeName(e.Scope), args); len(all) > len(args) {
				return all
			}
		}
	}
	return args
}

// alias returns the type that a typedef or an alias declaration gives.
func (v *view) alias(e *entity, args []*ctype) *ctype {
	if t := v.knownTypes[v.platform][e]; t != nil {
		v.varies = v.varies || e.live != All
		return t
	}
	defer v.leave()
	if !v.enter() {
		return &ctype{}
	}
	scope := scopeName(e.Scope)
	bound, _ := v.bind(e, scope, args)
	r := v.reader(e, e.Whole, scope, bound)
	if !r.accept("using") {
		return r.declaration(e).typ
	}
	for r.more() && !r.accept("=") {
		r.pos++
	}
	return r.parameter().typ
}
