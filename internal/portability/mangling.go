package portability

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/internal/cxx/decl"
)

// MSVC makes a function's symbol from the first declaration that a unit reads, as it is written there. So a fault takes
// two units: one that defines the function, and one whose first declaration of it is another.

// A symbol is a function that a unit defines for others.
type symbol struct {
	definition *signature // or the explicit instantiation
	first      *signature // the declaration that names it
	args       []*ctype   // a template's arguments; nil if they are not known
}

// overloads is what one unit declares under one name.
type overloads struct {
	all      map[*entity]*signature
	first    map[string]*signature // by identity
	private  map[string]bool       // the identities that need no symbol from another unit
	patterns []*signature          // the first declaration of each template
	unread   bool                  // some declaration could not be read
}

type mangler struct {
	*project
	byFile     map[*source][]*entity
	units      map[*unit]*overloads
	symbols    []symbol
	byIdentity map[string][]symbol // on Linux
}

func (p *project) mangling(group []*entity) (findings []Finding) {
	group = slices.DeleteFunc(slices.Clone(group), func(e *entity) bool { return e.live&Windows == 0 || e.file.language == plainC })
	if !slices.ContainsFunc(group, exports) || !slices.ContainsFunc(group, imports) {
		return nil
	}
	m := mangler{project: p, byFile: map[*source][]*entity{}, units: map[*unit]*overloads{}}
	for _, e := range group {
		m.byFile[e.file] = append(m.byFile[e.file], e)
	}
	for _, e := range group {
		if !exports(e) {
			continue
		}
		for _, root := range e.file.roots() {
			if s, ok := m.symbol(e, root.unit()); ok {
				m.symbols = append(m.symbols, s)
			}
		}
	}
	for _, e := range group {
		if imports(e) && len(m.symbols) > 0 {
			findings = append(findings, m.checkDeclaration(e)...)
		}
	}
	return findings
}

// sameToGCC returns the symbols that a declaration reaches on Linux.
func (m *mangler) sameToGCC(use *signature) []symbol {
	if m.byIdentity == nil {
		m.byIdentity = map[string][]symbol{}
		for _, s := range m.symbols {
			pattern := s.definition
			if s.first.templated > 0 {
				pattern = s.first
			}
			if gcc := m.on(Linux, pattern); gcc != nil {
				m.byIdentity[gcc.identity] = append(m.byIdentity[gcc.identity], s)
			}
		}
	}
	if gcc := m.on(Linux, use); gcc != nil {
		return m.byIdentity[gcc.identity]
	}
	return nil
}

// exports reports whether a declaration may give other units a symbol. A template in a header does not: each unit that
// uses it makes its own.
func exports(e *entity) bool {
	if e.Kind != decl.Function || e.Internal() || e.Flags.Has(decl.Inline|decl.Constexpr|decl.CLinkage) {
		return false
	}
	if e.Flags.Has(decl.Instantiation) {
		return !e.Flags.Has(decl.Extern)
	}
	return e.Flags.Has(decl.Defined) && (!e.Flags.Has(decl.Template) || e.file.language != header && e.Qualifier == nil)
}

func imports(e *entity) bool {
	return (e.Kind == decl.Variable || !e.Flags.Has(decl.Defined)) && !e.Internal() &&
		!e.Flags.Has(decl.Instantiation|decl.Specialization|decl.CLinkage) && e.Qualifier == nil
}

func (m *mangler) overloads(u *unit) *overloads {
	if o := m.units[u]; o != nil {
		return o
	}
	o := &overloads{all: map[*entity]*signature{}, first: map[string]*signature{}, private: map[string]bool{}}
	m.units[u] = o
	var seen []*entity
	files := maps.Keys(m.byFile)
	if len(u.start) < len(m.byFile) {
		files = maps.Keys(u.start)
	}
	for file := range files {
		if u.sees(file) {
			seen = append(seen, m.byFile[file]...)
		}
	}
	slices.SortFunc(seen, u.compare)
	for _, e := range seen {
		s := m.signature(e, u, Windows, nil)
		if o.all[e] = s; s == nil || e.Flags.Has(decl.Instantiation|decl.Specialization) {
			o.unread = o.unread || s == nil && e.Kind == decl.Function
			continue
		}
		if o.first[s.identity] == nil {
			if o.first[s.identity] = s; s.templated > 0 {
				o.patterns = append(o.patterns, s)
			}
		}
		// nvcc names device functions as gcc does, on every system.
		deviceOnly := s.flags.Has(decl.Device) && !s.flags.Has(decl.Host)
		if deviceOnly || s.flags.Has(decl.Inline|decl.Constexpr|decl.CLinkage) || s.flags.Has(decl.Static) && !member(e) {
			o.private[s.identity] = true
		}
	}
	return o
}

func member(e *entity) bool { return e.Scope != nil && e.Scope.Class }

func (m *mangler) symbol(e *entity, u *unit) (symbol, bool) {
	o := m.overloads(u)
	s := symbol{definition: o.all[e]}
	if s.definition == nil || o.unread || u.root.language == plainC {
		return s, false
	}
	if e.Flags.Has(decl.Instantiation | decl.Specialization) {
		s.first, s.args = m.instantiated(s.definition, o)
	} else {
		s.first = o.first[s.definition.identity]
	}
	// A qualified name must have been declared before, here in a file that was not read.
	return s, s.first != nil && !o.private[s.first.identity] && s.first.entity.Qualifier == nil
}

// instantiated finds the template that an explicit instantiation or specialization is of, and its arguments.
func (m *mangler) instantiated(instance *signature, o *overloads) (*signature, []*ctype) {
	for _, pattern := range o.patterns[:min(len(o.patterns), maxTemplates)] {
		deduced := map[string]*ctype{}
		deduce(pattern.typ.canonical(), instance.typ.canonical(), deduced)
		args := append([]*ctype{}, instance.args...)
		for len(args) < pattern.templated && deduced[placeholderName(len(args))] != nil {
			args = append(args, deduced[placeholderName(len(args))])
		}
		if s := m.signature(pattern.entity, pattern.unit, Windows, args); s != nil && s.typ.key() == instance.typ.key() {
			return pattern, args
		}
	}
	return nil, nil
}

func (m *mangler) checkDeclaration(e *entity) []Finding {
	findings := m.checkUse(e, e.file.unit())
	own := m.overloads(e.file.unit()).all[e]
	if len(findings) > 0 || own == nil || !m.mixedKeys(own) {
		return findings
	}
	for _, root := range e.file.roots() { // Each may know the class by another word than the header alone does.
		if findings = m.checkUse(e, root.unit()); len(findings) > 0 {
			break
		}
	}
	return findings
}

func (m *mangler) mixedKeys(s *signature) bool {
	for class, k := range s.keys {
		if slices.ContainsFunc(m.types[class], func(e *entity) bool {
			return e.Kind == decl.Record && !e.file.Lexed.Is(e.file.Tokens[e.Whole.Start], k.word)
		}) {
			return true
		}
	}
	return false
}

// checkUse compares the symbol that a unit asks for with those of the nearest definitions.
func (m *mangler) checkUse(e *entity, u *unit) (findings []Finding) {
	o := m.overloads(u)
	use := o.all[e]
	if use == nil || o.first[use.identity] != use || o.private[use.identity] || u.root.language == plainC {
		return nil
	}
	if only := m.symbols[0]; len(m.symbols) == 1 && only.args == nil &&
		sameSymbol(use, only.first) && use.typ.elem.key() == only.definition.typ.elem.key() {
		return nil // Most functions end here, and need not be read again as on Linux.
	}
	reported := map[*source]bool{}
	wants := map[string]bool{}
	for _, s := range m.nearest(e, m.sameToGCC(use)) {
		from, to := m.instance(use, s.args), m.instance(s.first, s.args)
		if from == nil || to == nil {
			continue
		}
		if result := s.definition.typ.elem; s.args == nil && result.key() != to.typ.elem.key() {
			to = to.with(derive(function, result, to.typ.name, to.typ.args...))
		}
		if s.args == nil {
			wants[to.symbol(to)] = true
		}
		file := s.definition.entity.file
		if sameSymbol(from, to) || reported[file] || m.definesAnother(from, s) || exclusive(e.site(), s.definition.entity.site(), Windows) {
			continue
		}
		if m.inMacroLinkage(e) || m.inMacroLinkage(s.first.entity) {
			continue
		}
		reported[file] = true
		findings = append(findings, manglingFinding(from, to, s))
	}
	for i := range findings {
		if len(wants) > 1 { // No one declaration suits all the definitions.
			findings[i].edits = nil
		}
	}
	return findings
}

// inMacroLinkage reports whether a declaration lies between macros such as BEGIN_C_DECLS and END_C_DECLS.
func (m *mangler) inMacroLinkage(e *entity) bool {
	if len(m.linkageMacros) == 0 {
		return false
	}
	for _, t := range slices.Backward(e.file.Tokens[:e.At]) {
		if opens, ok := m.linkageMacros[string(e.file.Lexed.Bytes(t))]; ok {
			return opens
		}
	}
	return false
}

func (m *mangler) instance(s *signature, args []*ctype) *signature {
	if args == nil {
		return s
	}
	return m.signature(s.entity, s.unit, Windows, args)
}

// nearest returns the symbols that a declaration most likely means, in a tree that may hold several programs.
func (m *mangler) nearest(e *entity, symbols []symbol) (found []symbol) {
	best := -1
	for _, s := range symbols {
		file := s.definition.entity.file
		n := closeness(e.file, file)
		if m.Target && file != e.file {
			n = 0
		}
		if n < best || (file.entry || member(e)) && m.apart(e.file, file) {
			continue
		}
		if n > best {
			best, found = n, nil
		}
		found = append(found, s)
	}
	return found
}

// definesAnother reports whether the symbol's unit has an overload that is, on Windows, the function asked for.
func (m *mangler) definesAnother(use *signature, s symbol) bool {
	o := m.overloads(s.first.unit)
	other := o.first[use.identity]
	if s.args != nil || other == nil || other == s.first || !sameSymbol(use, other) {
		return false
	}
	for e, defined := range o.all {
		if defined.identityIs(use.identity) && exports(e) {
			return true
		}
	}
	return false
}

func (s *signature) identityIs(identity string) bool { return s != nil && s.identity == identity }

func (s *signature) with(t *ctype) *signature {
	c := *s
	c.typ = t
	return &c
}

const memberFlags = decl.Private | decl.Protected | decl.Static | decl.Virtual

// symbol returns a text for MSVC's symbol, without the class keys. It leaves out the result if either signature's is
// only guessed, as an unknown macro or two unknown aliases of one type would otherwise differ.
func (s *signature) symbol(other *signature) string {
	e, t := encoder{msvc: true}, s.typ
	if t.elem.guessed || other.typ.elem.guessed {
		t = derive(function, nil, t.name, t.args...)
	}
	if member(s.entity) {
		e.text = fmt.Append(e.text, s.flags&memberFlags)
	}
	e.write(t)
	return string(e.text)
}

func sameSymbol(a, b *signature) bool { return a.symbol(b) == b.symbol(a) && otherKeys(a, b) == nil }

// otherKeys returns the classes that one signature knows as a class and the other as a struct.
func otherKeys(a, b *signature) (classes []string) {
	for class, k := range a.keys {
		if other, ok := b.keys[class]; ok && other.word != k.word {
			classes = append(classes, class)
		}
	}
	slices.Sort(classes)
	return classes
}

func manglingFinding(use, defined *signature, s symbol) Finding {
	var differences []string
	differ := func(what string, here, there any) {
		differences = append(differences, fmt.Sprintf("%s is '%v' here and '%v' there", what, here, there))
	}
	for _, class := range otherKeys(use, defined) {
		differ(class, defined.keys[class].word, use.keys[class].word)
	}
	if member(use.entity) && (use.flags^defined.flags)&memberFlags != 0 {
		differences = append(differences, "the two definitions of the class differ in its access, static or virtual")
	}
	if a, b := defined.typ.elem, use.typ.elem; !a.guessed && !b.guessed && !writtenAlike(a, b) {
		differ("the result", a, b)
	}
	changed := neededChanges(use, defined)
	for rest := changed; len(rest) > 0; {
		here, there := defined.typ.args[rest[0]], use.typ.args[rest[0]]
		var numbers []string
		for ; len(rest) > 0 && writtenAlike(here, defined.typ.args[rest[0]]) && writtenAlike(there, use.typ.args[rest[0]]); rest = rest[1:] {
			numbers = append(numbers, strconv.Itoa(rest[0]+1))
		}
		if len(numbers) == 1 {
			differ("parameter "+numbers[0], here, there)
		} else {
			differ("each of parameters "+strings.Join(numbers, ", "), here, there)
		}
	}
	if len(differences) == 0 {
		differ("the type", defined.typ, use.typ)
	}
	message := fmt.Sprintf("%s will not link with MSVC, which gives its declaration at %v another symbol: %s",
		use.entity.QualifiedName(), use.entity.site(), strings.Join(differences, "; "))
	if s.first.entity != s.definition.entity && s.first.entity != use.entity {
		message += fmt.Sprintf(" (this file takes the symbol from %v)", s.first.entity.site())
	}
	if use.identity != defined.identity && s.args == nil {
		message += " (on Windows, where long has 32 bits)"
	}
	return Finding{
		Rule: Mangling, Message: message + "; write both alike",
		sites: []site{s.definition.entity.site(), use.entity.site()},
		edits: manglingEdits(use, defined, changed),
	}
}

func writtenAlike(a, b *ctype) bool { return a.String() == b.String() }

// neededChanges returns the parameters of use that must become those of defined for the symbols to agree. None of them
// can be left out.
func neededChanges(use, defined *signature) (changed []int) {
	if len(use.typ.args) != len(defined.typ.args) {
		return nil
	}
	args, want := slices.Clone(defined.typ.args), defined.symbol(defined)
	// Putting one parameter back can make another needless.
	for progress := true; progress; {
		progress, changed = false, nil
		for i, own := range use.typ.args {
			if args[i] == own {
				continue
			}
			args[i] = own
			if defined.with(derive(function, defined.typ.elem, defined.typ.name, args...)).symbol(defined) == want {
				progress = true
			} else {
				args[i], changed = defined.typ.args[i], append(changed, i)
			}
		}
	}
	return changed
}
