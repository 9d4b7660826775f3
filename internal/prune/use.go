package prune

// A use is a set of ways in which a name is used.
type use uint32

const (
	// declared is as a type in a declaration that nothing calls, where a class need not be complete.
	declared use = 1 << iota
	// named is in any other place. Unless more is said, no function can stand there.
	named
	// argumentsGiven is with template arguments, which are then not deduced from the call.
	argumentsGiven
	// applied is before a list in parentheses.
	applied
	// braced is before a list in braces.
	braced
	// withNull is in a call with a null pointer as an argument.
	withNull
	// seen is by a look-up that does not depend on the arguments of a call.
	seen
	// taken is in a way that may pick any overload: for its address, or with a braced list as an argument.
	taken
	// asBase is where a class may become the base of another.
	asBase
	// calledWithNone is in a call with no argument. The next bits are for one and more, up to maxArity and over.
	calledWithNone

	maxArity = 8
	called   = named | (calledWithNone<<(maxArity+1) - calledWithNone)
	anyUse   = called | taken
)

func calledWith(arguments int) use { return named | arities(arguments, arguments) }

// arities returns the bits for calls with from fewest to most arguments.
func arities(fewest, most int) use {
	return calledWithNone<<(min(most, maxArity)+1) - calledWithNone<<min(fewest, maxArity)
}

// use records a use of an entity.
func (p *pruner) use(e *entity, u use) {
	if u&applied != 0 && u&^e.appliedUses != 0 {
		e.appliedUses |= u
		p.touch(e)
	}
	if u&^e.roundUses != 0 {
		e.uses, e.roundUses = e.uses|u, e.roundUses|u
		p.touch(e)
	}
}

// touch has the declarations of an entity considered again.
func (p *pruner) touch(e *entity) {
	if !e.queued {
		e.queued = true
		p.touched = append(p.touched, e)
	}
}

// useMember records a use of a name as a member of a class that is not known. With no object, that is a member of
// any kind but a non-static function.
func (p *pruner) useMember(name sym, u use, object bool) {
	info := p.info(name)
	if u&^info.memberUses == 0 || !object && u&^info.staticUses == 0 {
		return
	}
	if info.staticUses |= u; object {
		info.memberUses |= u
	}
	for e := info.entities; e != nil; e = e.sibling {
		if e.scope.isClass() && (object || e.kinds != kindFunction || e.static) {
			p.use(e, u)
		}
	}
}

// useByArguments records a call whose function is looked up in the namespaces of its arguments' types.
func (p *pruner) useByArguments(name sym, u use) {
	info := p.info(name)
	if u&^info.argumentUses == 0 {
		return
	}
	info.argumentUses |= u
	for e := info.entities; e != nil; e = e.sibling {
		if e.scope.associated && e.kinds&(kindFunction|kindUsing) != 0 {
			p.use(e, u)
		}
	}
}

// associate records that kept code may have a type of a namespace, so that calls look there too.
func (p *pruner) associate(s *scope) {
	if s.associated {
		return
	}
	s.associated = true
	for _, e := range s.members {
		if e.kinds&(kindFunction|kindUsing) != 0 {
			p.use(e, p.info(e.name).argumentUses)
		}
	}
	for _, inline := range s.inlines {
		p.associate(inline)
	}
	if s.inline {
		p.associate(s.parent)
	}
}

// useNamespace records that kept code lies in a namespace or sees into it, so that expressions find its operators.
func (p *pruner) useNamespace(s *scope) {
	if s == nil || s.used {
		return
	}
	s.used = true
	for _, e := range s.members {
		switch {
		case e.name == kwNew || e.name == kwDelete:
			p.use(e, anyUse)
		case e.name.isOperator():
			p.use(e, called)
		}
	}
	for _, other := range s.usings {
		p.useNamespace(other)
	}
	p.useNamespace(s.parent)
}

// useEverywhere records every use of everything that has a name.
func (p *pruner) useEverywhere(name sym) {
	info := p.info(name)
	if !info.everywhere {
		info.everywhere = true
		p.signal(&info.mentioned)
		for e := info.entities; e != nil; e = e.sibling {
			p.use(e, anyUse)
		}
	}
}

// useFound records a use of what a look-up found.
func (p *pruner) useFound(e *entity, u use) {
	if u&(taken|argumentsGiven|arities(0, maxArity)) != 0 {
		u |= seen
	}
	p.use(e, u)
}

// A sighting is a place from which the name of a function must be declared, to hide others and for the code to parse,
// even if none of its overloads fits.
type sighting struct {
	entity   *entity
	at       int32
	template bool // it must be that of a template, since a < follows
}

func (p *pruner) mustDeclare(l sighting) {
	e := l.entity
	if e.kinds&kindFunction == 0 || e.scope.isClass() || !e.isDeclaredBefore(l.at) {
		return
	}
	earliest := &e.lookedUpAt
	if l.template {
		earliest = &e.givenArgumentsAt
	}
	if *earliest == 0 || l.at < *earliest {
		*earliest = l.at
		p.sightings = append(p.sightings, l)
	}
}

func (p *pruner) mention(name sym) { p.signal(&p.info(name).mentioned) }

// listener receives what a scanner finds. The pruner is one.
type listener interface {
	mention(name sym)
	useFound(e *entity, u use)
	useMember(name sym, u use, object bool)
	useByArguments(name sym, u use)
	useNamespace(s *scope)
	mustDeclare(l sighting)
	useEverywhere(name sym)
}
