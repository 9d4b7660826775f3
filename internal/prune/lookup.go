package prune

import (
	"bytes"
	"slices"
)

// The scanner follows C++ name look-up as far as that needs no types, and takes every candidate beyond.

// introducer returns the index of the token that says how the name at i is looked up.
func (s *scanner) introducer(i int32) int32 {
	if s.before(i, 1) == kwTemplate {
		return i - 2
	}
	return i - 1
}

// name handles the name from i up to end.
func (s *scanner) name(i, end int32, name sym, u use, inBody bool) {
	s.to.mention(name)
	s.found = s.found[:0]
	at := s.introducer(i)
	before, next := s.before(at+1, 1), s.syms[end]
	// A -> may also start a trailing return type.
	access := before == '.' || before == arrow && (s.before(at, 1).isName() && !s.reserved(s.syms[at-1]) || s.before(at, 1) == kwOther)
	switch {
	case before == scopeOp:
		s.qualified(at, end, name, u)
	case access && next != scopeOp && next != '<':
		s.to.useMember(name, u, s.mayBeCalled(end, u))
	case next != scopeOp && next != '<' && !s.localClass && s.followsType(i):
		if inBody && next == '=' && len(s.groupEnds) > 0 {
			s.declareLocal(name, s.groupEnds[len(s.groupEnds)-1])
		}
	case inBody && next != scopeOp && next != '(' && next != '{' && !s.localClass && before != kwClass && before != kwEnum &&
		before != arrow && s.isLocal(name):
	default:
		if before == arrow || before == '.' || before == '~' {
			s.to.useMember(name, u, s.mayBeCalled(end, u))
			leadsOn := next == scopeOp || next == '<' && s.syms[max(s.skipAngles(end), end)] == scopeOp
			if s.throughObject = s.throughObject || leadsOn; access && !leadsOn {
				break
			}
		}
		s.unqualified(i, end, name, u, inBody)
	}
	imports := end == s.usingEnd || end < s.usingEnd && next == ',' || end+1 == s.usingEnd && next == ellipsis
	if imports {
		s.usingDeclaration(name)
	}
	s.spaces, s.known = s.spaces[:0], len(s.found) > 0
	for _, e := range s.found {
		if e.kinds&(kindClass|kindUsing) != 0 && u != declared && s.mayDerive(i) {
			s.to.useFound(e, named|asBase)
		}
		if s.to.useFound(e, u); imports || u&^(named|declared) != 0 {
			s.to.mustDeclare(sighting{e, i, u&argumentsGiven != 0})
		}
		if e.kinds&kindNamespace != 0 && e.inner != nil {
			s.spaces = append(s.spaces, e.inner)
		}
	}
	s.mayBeClass = len(s.spaces) == 0 || s.info(name).localType
	if s.aliases != nil {
		s.spaces = append(s.spaces, s.aliases[name]...)
	}
}

// followsType reports whether the name at i is surely being declared.
func (s *scanner) followsType(i int32) bool {
	before := s.before(i, 1)
	if before == '&' || before == '*' || before == andAnd {
		before = s.before(i, 2)
		return before == kwBuiltin || before == kwAuto || before == kwConst
	}
	return before == kwBuiltin || before == kwAuto || before.isName() && !s.reserved(before)
}

func (s *scanner) declareLocal(name sym, end int32) {
	if len(s.locals) < maxSearched {
		s.locals = append(s.locals, local{name, end})
	}
}

func (s *scanner) isLocal(name sym) bool {
	for _, l := range s.locals {
		if l.name == name {
			return !slices.ContainsFunc(s.brought, func(e *entity) bool { return e.name == name })
		}
	}
	return false
}

// usingDeclaration passes on the uses of a name to what it was just found to be.
func (s *scanner) usingDeclaration(name sym) {
	switch {
	case s.d.kind == kindUsing && s.d.extent == dropped: // It is only being looked at.
	case s.d.kind == kindUsing:
		e := s.d.entities[0]
		e.targets, e.inherited = append(e.targets, s.found...), e.inherited || s.mayBeClass
		s.touch(e)
	case s.localClass || len(s.brought) >= maxSearched:
		s.to.useEverywhere(name)
	default:
		s.brought = append(s.brought, s.found...)
	}
}

// qualified looks up the name after the :: at i.
func (s *scanner) qualified(i, end int32, name sym, u use) {
	before := s.before(i, 1)
	if !before.isName() || !s.known && s.reserved(before) {
		s.found = s.lookIn(s.found, s.global, name)
	}
	if before.isName() {
		for _, space := range s.spaces {
			s.found = s.lookIn(s.found, space, name)
		}
	}
	if before.isName() && s.mayBeClass || before == '>' || before == shr || before == ')' {
		// Only code in a class has an object for A::f().
		object := s.throughObject || s.localClass || s.d.has(isFriend) && i < s.d.params
		for in := s.d.scope; in.isClass(); in = in.parent {
			object = object || in.inherits || s.entities[key(in, name)] != nil
		}
		s.to.useMember(name, u, i < s.addressEnd || object && s.mayBeCalled(end, u))
	}
}

// unqualified looks up the plain name from i up to end.
func (s *scanner) unqualified(i, end int32, name sym, u use, inBody bool) {
	if s.localClass {
		s.to.useMember(name, u, true)
	}
	for _, e := range s.brought {
		if e.name == name {
			s.found = append(s.found, e)
		}
	}
	brought := len(s.found) > 0
	// Before :: and after a class key, look-up passes over what is no type.
	before := s.before(i, 1)
	typesOnly := s.syms[end] == scopeOp || before == kwClass || before == kwEnum || before == '~' || s.d.inner != nil
	hides := func(e *entity) bool {
		return (i > s.d.nameAt || !s.d.has(isQualified|isFriend) && i != s.d.nameAt) && !e.doubtful && !s.localClass &&
			(!typesOnly || e.kinds&(kindFunction|kindVariable|kindUsing) == 0)
	}
	class := s.d.parent
	for in := s.d.scope; in.isClass(); in = in.parent {
		if e := s.entities[key(in, name)]; e != nil {
			s.found = append(s.found, e)
			// A member hides all else of its name, and turns off argument-dependent look-up.
			if hides(e) && !brought && s.sees(e, class, i, inBody) {
				return
			}
		}
		if in.inherits {
			s.to.useMember(name, u, s.mayBeCalled(end, u))
		}
		if class != nil {
			class = class.parent
		}
	}
	for _, space := range s.directives {
		s.found = s.lookIn(s.found, space, name)
	}
	for in := s.d.scope.namespace(); in != nil; in = in.parent {
		s.found = s.lookIn(s.found, in, name)
		if slices.ContainsFunc(s.found, func(e *entity) bool { return e.scope == in && hides(e) && e.isDeclaredBefore(i) }) {
			break
		}
	}
	if u&applied != 0 && u&arities(1, maxArity) != 0 {
		s.to.useByArguments(name, u)
	}
	if spelling := s.spelling[name]; len(spelling) > len(builtinPrefix) && bytes.HasPrefix(spelling, builtinPrefix) {
		// A declaration of the library function changes how its built-in is called.
		s.found = s.lookIn(s.found, s.global, s.intern(spelling[len(builtinPrefix):]))
	}
}

// sees reports whether the token at i surely sees a member. The class is the definition around it, if it is in one.
func (s *scanner) sees(member *entity, class *decl, i int32, inBody bool) bool {
	if class == nil {
		return member.scope.bodies == 1 && i > s.d.nameAt && s.d.parent == nil
	}
	for _, d := range member.decls[:min(len(member.decls), maxSearched)] {
		if d.parent == class && (inBody || d.hi <= i) {
			return true
		}
	}
	return false
}

var builtinPrefix = []byte("__builtin_")

func (s *scanner) lookInNamespaces(name sym) {
	s.found = s.lookUp(s.found, s.d.scope.namespace(), name)
	for _, space := range s.directives {
		s.found = s.lookIn(s.found, space, name)
	}
}

// findLocalTypes marks the names of namespaces that something in any scope may declare as a type, since after such a
// name :: may lead into a class.
func (p *pruner) findLocalTypes() {
	typedefEnd := int32(0)
	for i := range p.count() {
		c := p.syms[i]
		if c == kwTypedef && i >= typedefEnd {
			typedefEnd = p.toSemicolon(i)
		}
		if !c.isName() || p.syms[i+1] == scopeOp || !p.info(c).space {
			continue
		}
		before, next := p.before(i, 1), p.syms[i+1]
		if i < typedefEnd || before == kwClass || before == kwEnum || before == kwTypename || before == kwUsing ||
			(before == ')' || before == ']') && (next == '{' || next == ':' || next == p.final) ||
			before == scopeOp && next == ';' && p.endsUsingDeclaration(i) ||
			(before.isName() || before == '>' || before == ellipsis) && next == '>' {
			p.info(c).localType = true
		}
	}
}

// endsUsingDeclaration tells the qualified name that ends at i from that in a using-directive or a namespace alias.
func (p *pruner) endsUsingDeclaration(i int32) bool {
	for i > 0 && (p.syms[i] == scopeOp || p.syms[i].isName()) {
		i--
	}
	return p.syms[i] == kwUsing || p.syms[i] == kwTypename || p.syms[i] == '>'
}
