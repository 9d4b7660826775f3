package prune

import (
	"bytes"
	"slices"
)

// maxSearched bounds the lists that are searched for each name.
const maxSearched = 64

// scanner finds what the names in one declaration may refer to.
type scanner struct {
	*pruner
	d  *decl
	to listener

	// What the body has declared so far.
	locals     []local
	brought    []*entity        // by using-declarations
	directives []*scope         // by using-directives
	aliases    map[sym][]*scope // by namespace aliases
	localClass bool             // a class, in which plain names may be members of its bases

	groupEnds     []int32 // of the open brackets
	addressEnd    int32   // the end of the last name that follows an &
	usingEnd      int32   // the ; of the last using-declaration
	throughObject bool    // something like x.Base::f has been seen

	// What the last name may be, in case :: follows.
	spaces            []*scope
	mayBeClass, known bool

	found []*entity
}

// local is a parameter or a local variable, which is in scope at least up to end.
type local struct {
	name sym
	end  int32
}

// scan tells a listener of each use in so much of d. The members of a class are scanned on their own.
func (p *pruner) scan(d *decl, how extent, to listener) {
	s := &p.scanner
	*s = scanner{pruner: p, d: d, to: to, locals: s.locals[:0], groupEnds: s.groupEnds[:0], spaces: s.spaces[:0], found: s.found}
	switch {
	case d.kind == kindFixed:
	case d.kind == kindUnknown:
		s.scanUnknown()
	case d.has(isFriend) && d.kind == kindClass && d.nameAt >= 0:
		s.tokens(span{d.lo, d.nameAt}, false)
		s.name(d.nameAt, d.nameAt+1, d.name, declared, false)
		s.tokens(span{d.nameAt + 1, d.hi}, false)
	case d.has(isFriend) && d.kind == kindClass,
		d.kind == kindVariable && d.parent != nil && !d.parent.runs && d.has(isPointer) && !d.has(isMultiple) && isLarge(d.scope.class) && d.inner == nil:
		s.around(d.span, d.typ)
	case how == outline:
		s.scanOutline()
	case d.kind == kindEnum && d.body != 0:
		s.scanEnum()
	case d.inner != nil:
		s.tokens(span{d.lo, d.body}, false)
		s.tokens(span{p.after[d.body], d.hi}, false)
	case d.kind == kindFunction && !d.has(maybeValue|isMultiple):
		s.scanFunction(how)
	default:
		s.tokens(d.span, false)
	}
}

func (s *scanner) scanFunction(how extent) {
	d := s.d
	params, _ := s.parameters(nil, d.params)
	from := d.lo
	for _, param := range params {
		if len(params) < maxSearched && s.isIdle(param) {
			d.flags |= hasIdle
			s.around(span{from, param.typ.hi}, param.typ)
			from = param.typ.hi
		}
		if param.name != 0 {
			s.tokens(span{from, param.typ.hi}, false)
			from = param.typ.hi + 1
			s.declareLocal(param.name, d.hi)
		}
	}
	s.tokens(span{from, d.lo + d.headLength()}, false)
	if d.body != 0 && how == whole {
		s.tokens(span{d.body, d.hi}, true)
	}
}

// scanEnum passes over the enumerators, as far as it can tell them from template arguments.
func (s *scanner) scanEnum() {
	from := s.d.lo
	for i := s.d.body + 1; i < s.after[s.d.body]-1 && s.syms[i] != '<'; i = s.step(i) {
		if s.syms[i].isName() && (i == s.d.body+1 || s.syms[i-1] == ',') {
			s.tokens(span{from, i}, false)
			from = i + 1
		}
	}
	s.tokens(span{from, s.d.hi}, false)
}

// scanUnknown takes each name for everything of that name, in any scope.
func (s *scanner) scanUnknown() {
	for i := s.d.lo; i < s.d.hi; i++ {
		if name := s.syms[i]; name == kwOperator {
			name, _ = s.operatorName(i)
			s.to.useEverywhere(name)
		} else if name.isName() {
			s.to.useEverywhere(name)
		}
	}
	s.tokens(s.d.span, false)
}

func (s *scanner) tokens(r span, inBody bool) {
	for i := r.lo; i < r.hi; i++ {
		switch c := s.syms[i]; {
		case i == s.d.nameAt && !s.d.has(isFriend):
			s.spaces, s.mayBeClass = s.spaces[:0], true
			if c == kwOperator && s.d.name.isName() {
				i++ // the "" of a literal operator
			}
		case c.isName():
			s.name(i, i+1, c, s.useOf(i, i+1), inBody)
		case c >= literal:
			s.keyword(i, inBody)
		case c == '&' && (startsName(s.syms[i+1]) || s.syms[i+1] == kwDecltype) && i >= s.addressEnd:
			s.addressEnd = r.hi
			if n := (qualifiedName{}); s.readName(&n, i+1) {
				s.addressEnd = n.end
			}
		case !inBody:
		case c == '{' || c == '(' || c == '[':
			s.groupEnds = append(s.groupEnds, s.after[i])
		case c == '}' || c == ')' || c == ']':
			s.groupEnds = s.groupEnds[:max(len(s.groupEnds)-1, 0)]
			for len(s.locals) > 0 && s.locals[len(s.locals)-1].end <= i+1 {
				s.locals = s.locals[:len(s.locals)-1]
			}
		}
	}
}

func (s *scanner) keyword(i int32, inBody bool) {
	switch s.syms[i] {
	case literal:
		for _, suffix := range s.suffixes(i) {
			s.found = s.found[:0]
			s.lookInNamespaces(s.literalOperator(suffix))
			for _, e := range s.found {
				s.to.useFound(e, anyUse)
			}
		}
	case kwOperator:
		if name, end := s.operatorName(i); end >= 0 && name != kwOperator {
			s.name(i, end, name, s.useOf(i, end), inBody)
		}
	case kwClass:
		s.localClass = s.localClass || s.startsDerivedClass(i)
	case kwFor:
		s.implicitCalls(s.rangeNames, calledWith(0)|calledWith(1))
	case kwAuto:
		for i++; s.syms[i] == kwConst || s.syms[i] == kwVolatile || s.syms[i] == '&' || s.syms[i] == andAnd; {
			i++
		}
		if s.syms[i] == '[' {
			s.implicitCalls(s.bindingNames, calledWith(0)|calledWith(1)|argumentsGiven)
		}
	case kwCoroutine:
		for _, name := range s.coroutineNames {
			s.to.useEverywhere(name)
		}
	case kwNamespace:
		s.localNamespace(i)
	case kwUsing:
		if s.syms[i+2] != '=' && s.syms[i+1] != kwNamespace {
			s.usingEnd = s.toSemicolon(i)
		}
	}
}

// startsDerivedClass reports whether the class key at i starts the definition of a local class with bases.
func (s *scanner) startsDerivedClass(i int32) bool {
	if s.d.inner != nil && i < s.d.body {
		return false
	}
	for i++; s.syms[i].isName() || s.syms[i] == kwAttribute || s.syms[i] == '(' || s.syms[i] == '['; {
		i = s.step(i)
	}
	return s.syms[i] == ':'
}

func (s *scanner) implicitCalls(names []sym, u use) {
	for _, name := range names {
		s.to.mention(name)
		s.to.useMember(name, u, true)
		s.to.useByArguments(name, u)
	}
}

// localNamespace takes in a using-directive or a namespace alias in a body. It holds for the rest of the declaration.
func (s *scanner) localNamespace(i int32) {
	var alias sym
	if s.syms[i+2] == '=' {
		alias, i = s.syms[i+1], i+2
	}
	for i++; s.syms[i] == scopeOp || s.syms[i].isName(); i++ {
		if s.syms[i] != scopeOp {
			s.name(i, i+1, s.syms[i], named, false)
		}
	}
	if alias != 0 {
		if s.aliases == nil {
			s.aliases = map[sym][]*scope{}
		}
		s.aliases[alias] = append(s.aliases[alias], s.spaces[:min(len(s.spaces), maxSearched)]...)
		return
	}
	for _, space := range s.spaces {
		if !slices.Contains(s.directives, space) {
			s.directives = append(s.directives, space)
			s.to.useNamespace(space)
		}
	}
}

// introducer returns the index of the token that says how the name at i is looked up.
func (s *scanner) introducer(i int32) int32 {
	if s.before(i, 1) == kwTemplate {
		return i - 2
	}
	return i - 1
}

// useOf tells how the name from i up to end is used.
func (s *scanner) useOf(i, end int32) use {
	u := named
	if s.syms[end] == '<' {
		if s.syms[i] != kwOperator && !s.info(s.syms[i]).template {
			return anyUse
		}
		if end, u = s.skipAngles(end), u|argumentsGiven; end < 0 {
			return anyUse | applied | u
		}
		if s.overshot {
			return anyUse | u // It is itself a template argument, and what follows has nothing to do with it.
		}
	}
	switch next := s.syms[end]; {
	case next == '(':
		return u | applied | s.callAt(end)
	case next == '{':
		return u | braced
	case end == s.usingEnd:
		return u // What counts is how the name is used afterwards.
	case next.isName() || next == scopeOp || next == '.' || next == '[' || next == arrow || next == '=':
		if s.before(i, 1) != '&' || next == scopeOp {
			return u
		}
	}
	return u | anyUse
}

// callAt tells what kind of call has its arguments at open.
func (s *scanner) callAt(open int32) use {
	if s.after[open] == open+2 {
		return calledWith(0)
	}
	u, fewest, most := named, 1, 1
	sure := true // each comma is known to end an argument
	for i := open + 1; i < s.after[open]-1; i = s.step(i) {
		switch s.syms[i] {
		case '{':
			if i == open+1 || s.syms[i-1] == ',' {
				return anyUse
			}
		case literal:
			if c := s.text(i)[0]; c == 'n' || c == '_' {
				u |= withNull
			}
		case ',':
			if most++; sure {
				fewest++
			}
		case ellipsis:
			fewest, most, sure = 0, maxArity, false
		case '<', '?':
			sure = false
		}
	}
	return u | arities(fewest, most)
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

// mayBeCalled reports whether arguments may follow the name that ends at end, as in (x.f)(). Short of taking its
// address, nothing else can be done with a non-static member function.
func (s *scanner) mayBeCalled(end int32, u use) bool {
	if s.syms[end] == '<' {
		return !s.syms[end-1].isName() || s.info(s.syms[end-1]).memberTemplate
	}
	for limit := end + maxIndirection; s.syms[end] == ')' && end < limit; {
		end++
	}
	return u&applied != 0 || s.syms[end] == '(' || s.syms[end] == ')'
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
