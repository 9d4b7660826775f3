package prune

// Code that only holds pointers to an abstract class makes none, so it runs no constructor and needs no table of
// virtual functions. Such a class is dormant: the first round takes only the members that are named. It wakes when
// running code derives from it, or the user's code names it.

// isAbstract reports whether d defines a plain class that has a pure virtual function, and whose table of virtual
// functions is in another object file.
func (p *pruner) isAbstract(d *decl) bool {
	if d.inner == nil || !d.inner.polymorphic || d.inner.bodies != 1 || d.has(isTemplated|isSpecial|isOwn) {
		return false
	}
	pure, elsewhere := false, false
	for _, m := range d.members {
		switch {
		case m.kind == kindUnknown:
			return false
		case m.kind != kindFunction || m.body != 0 || len(m.entities) != 1 || !m.has(isVirtual) && !d.inner.inherits:
		case m.has(hasValue):
			pure = pure || p.syms[m.hi-2] == literal
		case m.entities[0].defined:
			if m.has(isVirtual) || p.info(m.name).virtual {
				return false
			}
		default:
			elsewhere = elsewhere || m.has(isVirtual) && !m.has(isInline)
		}
	}
	return pure && elsewhere
}

// sleeps reports whether a member of a dormant class can wait until it is named.
func (p *pruner) sleeps(m *decl) bool {
	switch {
	case !m.parent.has(isDormant) || m.has(isFriend|isPinned|isMultiple) || m.inner != nil || len(m.entities) == 0:
		return false
	case m.kind == kindFunction:
		// An operator is called without being named. One with no body costs little, and so is no guess.
		return p.canTrap(m) && (!m.name.isOperator() || m.body != 0)
	}
	return m.kind == kindVariable
}

// isDormantVirtual reports whether a member's trap must be its body. The guess that no class derives from a dormant one
// may be wrong, and the entry in a table of virtual functions does not spring an attribute.
func (p *pruner) isDormantVirtual(m *decl) bool {
	return m.parent.has(isDormant) && m.hasFunctionBody() && len(m.entities) == 1 && p.isVirtual(m)
}

// wake gives the class of an entity all that a class of running code has.
func (p *pruner) wake(e *entity) {
	if e.inner == nil || e.inner.definition == nil || !e.inner.definition.has(isDormant) {
		return
	}
	d := e.inner.definition
	d.flags &^= isDormant
	for _, m := range d.members {
		p.arrangeMember(m)
	}
}

// mayDerive reports whether the name at i may make its class a base, or is the user's.
func (s *scanner) mayDerive(i int32) bool {
	d := s.d
	switch {
	case d.has(isOwn) || s.localClass:
		return true
	case d.inner != nil:
		return i < d.body && s.syms[i] != d.name || s.syms[i-1] == scopeOp
	}
	return d.kind&(kindAlias|kindUsing) != 0 && i+1 == d.typ.hi
}
