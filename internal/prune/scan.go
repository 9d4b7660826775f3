package prune

import "slices"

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
