package prune

// hasEffect reports whether a declaration may leave something in the object file though nothing refers to it.
func (p *pruner) hasEffect(d *decl) bool {
	switch {
	case d.kind == kindUnknown:
		return d.parent == nil || !d.has(isTemplated) && p.contains(d.span, kwInline) && p.contains(d.span, kwStatic)
	case d.has(isInstantiation):
		return !d.has(isExtern)
	case d.has(isTemplated):
		return false
	case d.has(isPinned) && d.parent == nil, d.has(isPinned) && (d.kind == kindFunction || d.has(isStatic)):
		return true
	case d.kind == kindFunction && !d.has(maybeValue):
		return p.isEmittedFunction(d)
	case d.kind == kindFunction || d.kind == kindVariable:
		return p.isEmittedVariable(d)
	}
	return d.kind == kindClass && d.has(isAnonymous) && d.parent == nil
}

func (p *pruner) isEmittedFunction(d *decl) bool {
	if d.has(isMultiple) && d.parent == nil && !d.has(isExtern) {
		return true // Only its first declarator is known to be no variable.
	}
	if d.body == 0 && !d.has(hasValue) || d.has(isDeleted) {
		return false
	}
	return d.has(isKernel) || d.parent == nil && !d.has(isInline|isConstexpr)
}

func (p *pruner) isEmittedVariable(d *decl) bool {
	switch {
	case d.isUndefinedMember():
		return false
	case d.has(isExtern) && !d.has(hasValue):
		return d.has(maybeValue) && d.has(isOnDevice)
	case d.has(isOnDevice):
		return true
	}
	discardable := d.has(isInline|isStatic) || d.scope.unnamed || p.isInternalConstant(d)
	return !discardable || !p.isConstantInitialised(d)
}

// isInternalConstant reports whether a variable has internal linkage for being const.
func (p *pruner) isInternalConstant(d *decl) bool {
	if !d.has(isConst|isConstexpr) || d.has(isExtern|isQualified|isSpecial) || p.contains(span{d.lo, d.nameAt}, kwVolatile) {
		return false
	}
	for _, e := range d.entities {
		if e.decls[0].has(isExtern) {
			return false
		}
	}
	return true
}

// isConstantInitialised reports whether a variable surely needs no code to make or destroy it.
func (p *pruner) isConstantInitialised(d *decl) bool {
	return d.has(isConstexpr) || !d.has(maybeValue) && p.hasPassiveType(d, 0) && p.isPassiveValue(d)
}

// notePassive marks the entities of d whose use in an initialiser may run code or read a changing value.
func (p *pruner) notePassive(d *decl) {
	if d.kind != kindVariable && !d.has(maybeValue) {
		return
	}
	array := d.nameAt >= 0 && p.syms[d.nameAt+1] == '['
	fixed := d.has(isConst|isConstexpr) && d.has(hasValue) && p.isConstantInitialised(d)
	if d.has(isTemplated|isMultiple) || !array && !fixed || !p.hasPassiveType(d, 0) {
		for _, e := range d.entities {
			e.active = true
		}
	}
}

// isPassiveValue reports whether an initialiser holds only literals, constants, addresses and casts.
func (p *pruner) isPassiveValue(d *decl) bool {
	for i := d.value.lo; i < d.value.hi; i++ {
		switch c := p.syms[i]; {
		case c == literal && p.hasUserSuffix(i), c == kwNew, c == kwNoexcept, c == kwDelete, c == kwOperator, c == '[', c == arrow:
			return false
		case c == '(' && p.syms[i-1] == ')':
			return false
		case c.isName() || c == scopeOp:
			var t typeName
			if !p.readName(&t.qualifiedName, i) || t.member || t.last().args != 0 || p.syms[t.end] == '(' {
				return false
			}
			found := p.lookUpType(d, &t)
			for _, e := range found {
				if !p.isPassive(e, 0) {
					return false
				}
			}
			if len(found) == 0 && !p.isEnumerator(d, &t) {
				return false
			}
			i = t.end - 1
		}
	}
	return true
}

func (p *pruner) isEnumerator(d *decl, t *typeName) bool {
	if t.count < 2 {
		return false
	}
	t.count--
	enums, _ := p.classesOfAll(p.lookUpType(d, t), 0)
	return len(enums) == 1 && enums[0].kinds == kindEnum
}

func (p *pruner) hasUserSuffix(i int32) bool {
	suffixes := p.suffixes(i)
	return len(suffixes) > 0 && suffixes[0][0] == '_'
}

// hasPassiveType reports whether what d declares is surely a scalar, or a C struct or an array of those.
func (p *pruner) hasPassiveType(d *decl, depth int) bool {
	if d.has(isPlainType) || d.has(isPointer) && !d.has(isMultiple) || d.typ.hi > d.typ.lo && p.syms[d.typ.lo] == kwBuiltin {
		return true
	}
	if d.inner != nil {
		return p.isPassiveClass(d, depth)
	}
	if d.has(isDeduced) {
		return d.kind == kindVariable && p.isPassiveValue(d)
	}
	var t typeName
	if depth > maxIndirection || !p.readType(&t, d.typ) {
		return false
	}
	found := p.lookUpType(d, &t)
	for _, e := range found {
		if !t.pointer && !p.isPassive(e, depth+1) {
			return false
		}
	}
	return len(found) > 0
}

// isPassive reports whether a name is that of a function, a constant, or a type that has no code of its own.
func (p *pruner) isPassive(e *entity, depth int) bool {
	switch {
	case e.active || e.scope.bodies > 1 || depth > maxIndirection:
		return false
	case e.kinds&kindClass != 0:
		return e.inner != nil && e.inner.bodies == 1 && p.isPassiveClass(e.inner.definition, depth)
	case e.alias != nil:
		return p.hasPassiveType(e.alias, depth)
	}
	return e.kinds&kindNamespace == 0
}

func (p *pruner) isPassiveClass(d *decl, depth int) bool {
	if d.has(isJudged) {
		return d.has(isPassive)
	}
	d.flags |= isJudged
	if d.has(isTemplated) || d.inner.inherits {
		return false
	}
	for _, m := range d.members {
		switch {
		case m.kind == kindFunction && !p.isNamedMember(m):
			return false
		case m.has(isStatic) || m.kind != kindVariable && !m.has(isAnonymous):
		case m.has(hasValue) && !p.isPassiveValue(m) || !p.hasPassiveType(m, depth+1):
			return false
		}
	}
	d.flags |= isPassive
	return true
}
