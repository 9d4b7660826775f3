package prune

var specifierFlags = [firstName]flags{
	kwTypedef: isTypedef, kwFriend: isFriend, kwStatic: isStatic, kwExtern: isExtern, kwInline: isInline,
	kwConstexpr: isConstexpr, kwConst: isConst, kwVirtual: isVirtual, kwExplicit: isExplicit,
	kwAuto: isDeduced, kwBuiltin: isPlainType, kwVoid: isPlainType | isVoid,
}

// parseSimple reads specifiers and then declarators. It returns the end of the declaration, or -1.
func (p *pruner) parseSimple(d *decl, i int32) int32 {
	if i = p.parseSpecifiers(d, i); i < 0 {
		return -1
	}
	if p.syms[i] == ';' {
		if d.has(isFriend) && d.kind == 0 {
			d.kind = kindClass // friend T;
		}
		if d.kind == 0 {
			return -1
		}
		return i + 1
	}
	for {
		var done bool
		if i, done = p.parseDeclarator(d, i); i < 0 || done {
			return i
		}
		if p.syms[i] != ',' {
			return p.pastSemicolon(i)
		}
		d.flags |= isMultiple
		i++
	}
}

func (p *pruner) parseSpecifiers(d *decl, i int32) int32 {
	typed := false
	for i >= 0 {
		c := p.syms[i]
		switch {
		case p.startsAttribute(i):
			i = p.parseAttribute(d, i)
		case c == kwExplicit && p.syms[i+1] == '(':
			i = p.after[i+1] // It may be implicit.
		case c == kwClass || c == kwEnum:
			i, typed = p.parseTag(d, i), true
		case c == kwDecltype && p.syms[i+1] == '(':
			if p.syms[i+2] == kwAuto {
				d.flags |= isDeduced
			}
			i, typed = p.after[i+1], true
			if n := (qualifiedName{}); p.syms[i] == scopeOp && p.readName(&n, i) {
				i = n.end
			}
		case c == kwTypename || c == kwVolatile || c == kwQualifier:
			i++
		case c < firstName && specifierFlags[c] != 0:
			d.flags |= specifierFlags[c]
			typed = typed || c == kwAuto || c == kwBuiltin || c == kwVoid
			i++
		case !typed && startsName(c):
			var n qualifiedName
			if !p.readName(&n, i) || n.member {
				return -1
			}
			if !n.last().name.isName() || p.isConstructor(d, &n) || p.isGuide(d, &n) {
				return i
			}
			d.typ = span{i, n.end}
			i, typed = n.end, true
		default:
			return i
		}
	}
	return -1
}

func (p *pruner) isConstructor(d *decl, n *qualifiedName) bool {
	if p.syms[n.end] != '(' && !p.startsAttribute(n.end) {
		return false
	}
	if n.count > 1 {
		return n.parts[n.count-2].name == n.last().name
	}
	first := p.syms[n.end+1]
	return d.parent != nil && d.scope.class.name == n.last().name && p.syms[n.end] == '(' && first != '*' && first != '&'
}

func (p *pruner) isGuide(d *decl, n *qualifiedName) bool {
	return n.count == 1 && p.syms[n.end] == '(' && p.syms[p.after[n.end]] == arrow && !d.has(isDeduced)
}

// parseTag reads a class or enum specifier, with the body if there is one.
func (p *pruner) parseTag(d *decl, i int32) int32 {
	k, scoped := kindClass, false
	if p.syms[i] == kwEnum {
		if k, scoped = kindEnum, p.syms[i+1] == kwClass; scoped {
			i++
		}
	}
	for i++; p.startsAttribute(i); {
		i = p.parseAttribute(d, i)
	}
	var n qualifiedName
	from := i
	if startsName(p.syms[i]) {
		if !p.readName(&n, i) || n.member || !n.last().name.isName() {
			return -1
		}
		i = n.end
	}
	if p.syms[i] == p.final && (p.syms[i+1] == ':' || p.syms[i+1] == '{') {
		i++
	}
	bases := p.syms[i] == ':'
	for bases && i >= 0 && p.syms[i] != '{' && !p.stops(i) {
		if p.syms[i] == '<' {
			i = p.skipAngles(i)
		} else {
			i = p.step(i)
		}
	}
	if i < 0 || n.count == 0 && p.syms[i] != '{' {
		return -1
	}
	if p.syms[i] != '{' && p.syms[i] != ';' {
		d.typ = span{from, n.end} // It only names the type of what follows.
		return i
	}
	d.kind = k
	if n.count == 0 {
		d.flags |= isAnonymous
	} else if !p.declareName(d, &n, from, n.last().name, k) {
		return -1
	}
	switch {
	case p.syms[i] == ';':
		return i
	case d.has(isFriend):
		return -1
	case k == kindClass:
		p.parseClassBody(d, i, bases)
	default:
		if d.body = i; !scoped {
			p.declareEnumerators(d, i)
		}
	}
	return p.after[i]
}

func (p *pruner) parseClassBody(d *decl, open int32, bases bool) {
	var class *entity
	if d.has(isAnonymous) {
		class = p.entityArena.new()
		class.scope = d.scope
	} else {
		class = d.entities[0]
	}
	d.inner, d.body = p.classScope(class), open
	d.inner.definition = d
	d.inner.bodies++
	d.inner.inherits = d.inner.inherits || bases
	for i := open + 1; i < p.after[open]-1; {
		member := p.parseDeclaration(d.inner, d, i)
		d.members = append(d.members, member)
		i = member.hi
	}
}

// declareEnumerators takes each name that follows a comma, and so may take a template argument too.
func (p *pruner) declareEnumerators(d *decl, open int32) {
	angles := false
	for i := open + 1; i < p.after[open]-1; i = p.step(i) {
		angles = angles || p.syms[i] == '<'
		if p.syms[i].isName() && (i == open+1 || p.syms[i-1] == ',') {
			p.declareFurther(d, i, angles && p.syms[i+1] != '=')
		}
	}
}

func (p *pruner) declareFurther(d *decl, i int32, doubtful bool) {
	e := p.declare(d.scope, p.syms[i], kindVariable)
	e.doubtful = e.doubtful || doubtful
	d.entities = append(d.entities, e)
}

// parseDeclarator reads one declarator with its initialiser or body. It reports whether that ended the declaration.
func (p *pruner) parseDeclarator(d *decl, i int32) (end int32, done bool) {
	var n qualifiedName
	from, depth, pointerDepth := p.findDeclarator(d, &n, i)
	if from < 0 {
		return -1, false
	}
	if n.count == 0 { // a bit-field with no name
		d.kind = kindVariable
		return p.toSemicolon(from), false
	}
	// It is a function if parameters come before any * or & applies.
	for i = n.end; p.startsAttribute(i); {
		i = p.parseAttribute(d, i)
	}
	for ; depth > 0 && depth > pointerDepth && p.syms[i] == ')'; depth-- {
		i++
	}
	k, name := kindVariable, n.last().name
	switch {
	case d.has(isTypedef):
		k = kindAlias
	case p.syms[i] != '(':
	case d.typ.hi == 0 && !d.has(isPlainType) && p.isConstructor(d, &n):
		k, name = kindFunction, constructor
	case d.typ.hi == 0 && name.isName() && p.isGuide(d, &n):
		k = kindGuide
	default:
		k = kindFunction
	}
	if k != kindFunction && !name.isName() || d.has(isMultiple) && (k != d.kind || n.count > 1) ||
		k == kindFunction && d.kind != 0 && !d.has(isMultiple) || !p.declareName(d, &n, from, name, k) {
		return -1, false
	}
	if d.kind = k; k == kindFunction || k == kindGuide {
		d.params = i
		return p.parseFunctionTail(d, p.after[i], depth)
	}
	if p.syms[i] != ';' {
		d.flags |= p.indirection(i)
	}
	if k == kindAlias && len(d.entities) > 0 {
		d.entities[len(d.entities)-1].alias = d
	}
	return p.parseVariableTail(d, i, depth), false
}

func (p *pruner) indirection(i int32) flags {
	if c := p.syms[i]; c == '[' || c == '(' || c == ')' {
		return isIndirect
	}
	return 0
}

// findDeclarator reads up to and through the declared name. It returns where that starts (or -1), how many
// parentheses are open there, and how many were open at the last * or &.
func (p *pruner) findDeclarator(d *decl, n *qualifiedName, i int32) (from, depth, pointerDepth int32) {
	for {
		switch c := p.syms[i]; {
		case p.startsAttribute(i):
			i = p.parseAttribute(d, i)
			continue
		case c == '*':
			d.flags, pointerDepth = d.flags&^isConst|isIndirect|isPointer, depth
		case c == '&' || c == andAnd:
			d.flags, pointerDepth = d.flags&^isConst|isIndirect, depth
		case c == kwConst:
			d.flags |= isConst
		case c == '(':
			depth++
		case c == kwVolatile || c == kwQualifier:
		case c == ':' && d.parent != nil && depth == 0:
			n.count = 0
			return i, 0, 0
		case !p.readName(n, i):
			return -1, 0, 0
		case n.member:
			d.flags, pointerDepth = d.flags&^isConst|isIndirect|isPointer, depth
			i = n.end - 1
		default:
			return i, depth, pointerDepth
		}
		i++
	}
}

func (p *pruner) parseVariableTail(d *decl, i, depth int32) int32 {
	for {
		switch c := p.syms[i]; {
		case p.startsAttribute(i):
			i = p.parseAttribute(d, i)
		case c == ')' && depth > 0:
			i, depth = i+1, depth-1
		case c == '(' || c == '[' || c == kwAsm || c == kwNoexcept || c == kwConst || c == kwVolatile || c == '&' || c == andAnd:
			i = p.step(i)
		case depth > 0:
			return -1
		case c == '=' || c == '{' || c == ':':
			d.flags |= hasValue
			d.value = span{i, p.toSemicolon(i)}
			p.declareAfterCommas(d)
			return d.value.hi
		default:
			return i
		}
	}
}

// declareAfterCommas declares what may be further declarators in an initialiser. Without knowing which names are
// templates, a = b<c, d>(e) cannot be told from two declarators, so it errs towards more names.
func (p *pruner) declareAfterCommas(d *decl) {
	for i := d.value.lo; i < d.value.hi; {
		if p.syms[i] == '<' && p.syms[i-1].isName() && p.isKnownTemplate(i-1) {
			i = max(p.skipAngles(i), i+1)
			continue
		}
		if p.syms[i] != ',' {
			i = p.step(i)
			continue
		}
		if d.has(isTemplate) {
			return // A template has one declarator.
		}
		d.flags |= isMultiple
		for i++; i < d.value.hi && !p.syms[i].isName() && p.syms[i] != ','; {
			if p.syms[i] == '(' && (p.syms[i+1] == '*' || p.syms[i+1] == '&') {
				d.flags |= isPinned
			}
			i = p.step(i)
		}
		if i < d.value.hi && p.syms[i].isName() {
			p.declareFurther(d, i, true)
		}
	}
}

// parseFunctionTail reads what follows a function's parameters.
func (p *pruner) parseFunctionTail(d *decl, i, depth int32) (end int32, done bool) {
	trailing := false
	for i >= 0 {
		switch c := p.syms[i]; {
		case p.startsAttribute(i):
			i = p.parseAttribute(d, i)
		case c == ')' && depth > 0:
			i, depth = i+1, depth-1
		case c == ';' || c == ',':
			if d.kind == kindFunction && !d.has(isMultiple) && p.mayBeVariable(d) {
				d.flags |= maybeValue
			}
			return i, false
		case c == '=':
			if p.syms[i+1] == kwDelete {
				d.flags |= isDeleted
			}
			d.flags |= hasValue
			return p.toSemicolon(i), false
		case c == '{' || c == ':' || c == kwTry:
			d.body = i
			return p.skipFunctionBody(i), true
		case c == kwRequires:
			i = p.skipConstraint(i + 1)
		case c == arrow:
			d.flags &^= isDeduced
			i, trailing = i+1, true
		case c == '<' && trailing:
			i = p.skipAngles(i)
		case c == p.final || c == p.override:
			d.flags |= isVirtual
			i++
		case p.stops(i) || c.isName() && !trailing:
			return -1, false
		default:
			if c == kwAuto || c == '(' && p.syms[i+1] == kwAuto {
				d.flags |= isDeduced
			}
			i = p.step(i)
		}
	}
	return -1, false
}

func (p *pruner) skipFunctionBody(i int32) int32 {
	tries := p.syms[i] == kwTry
	if tries {
		i++
	}
	for p.syms[i] == ':' || p.syms[i] == ',' {
		var n qualifiedName
		switch i++; {
		case p.syms[i] == kwDecltype:
			i = p.step(i + 1)
		case p.readName(&n, i):
			i = n.end
		default:
			return -1
		}
		if p.syms[i] != '(' && p.syms[i] != '{' {
			return -1
		}
		if i = p.after[i]; p.syms[i] == ellipsis {
			i++
		}
	}
	if p.syms[i] != '{' {
		return -1
	}
	for i = p.after[i]; tries && p.syms[i] == kwCatch && p.syms[i+1] == '(' && p.syms[p.after[i+1]] == '{'; {
		i = p.after[p.after[i+1]]
	}
	return i
}

// mayBeVariable reports whether T name(x), with no body, may define a variable. It does not if x starts as only a
// parameter can.
func (p *pruner) mayBeVariable(d *decl) bool {
	if d.parent != nil || !d.name.isName() || d.has(isVoid) && !d.has(isIndirect) || p.syms[p.after[d.params]] == kwNoexcept || p.syms[p.after[d.params]] == arrow {
		return false
	}
	i := d.params + 1
	switch c := p.syms[i]; {
	case c == ')' || c == ellipsis || c == kwConst || c == kwVolatile || c == kwClass || c == kwEnum || p.startsAttribute(i):
		return false
	case c == kwBuiltin || c == kwVoid:
		return p.syms[i+1] == '{' || p.syms[i+1] == '(' && p.syms[p.after[i+1]] != '('
	case len(d.entities) > 0 && d.has(isQualified|isSpecial|isInstantiation):
		return d.entities[0].kinds&kindVariable != 0
	case c == kwTypename:
		i++
	}
	var n qualifiedName
	if !p.readName(&n, i) {
		return true
	}
	switch next := p.syms[n.end]; {
	case next.isName() && !p.reserved(n.last().name) || next == kwConst:
		return false
	case next == '{' || next == '(' && p.syms[p.after[n.end]] != '(' && p.syms[p.after[n.end]] != '[':
		return true
	case d.has(isTemplate):
		return false
	}
	found := p.resolve(d.scope, &n, n.count, false)
	for _, e := range found {
		if !p.isType(e, 0) {
			return true
		}
	}
	return len(found) == 0
}
