package prune

// scanOutline scans a declaration that is kept only so that it is there: a class without its body, an alias, or the
// head of a member function that nothing calls. The classes that it names as plain types may stay incomplete.
func (s *scanner) scanOutline() {
	d := s.d
	switch {
	case d.kind == kindClass:
		s.tokens(span{d.lo, d.nameAt}, false)
	case d.kind != kindFunction:
		s.around(span{d.lo, d.hi}, d.typ)
	case d.has(isMultiple) || s.hasExpressionAfterParameters(d):
		s.scanFunction(headOnly)
	default:
		if d.scope.inherits && d.name.isName() && len(d.entities) > 0 && s.isVirtual(d) { // Its result may be covariant.
			s.tokens(span{d.lo, d.params}, false)
		} else {
			s.around(span{d.lo, d.params}, d.typ)
		}
		params, _ := s.parameters(nil, d.params)
		from := d.params
		for _, param := range params {
			if !param.optional {
				s.tokens(span{from, param.typ.lo}, false)
				if s.outlineType(param.typ, 0); !d.name.isName() {
					s.completeIfConverted(d, param.typ)
				}
				if from = param.typ.hi; param.name != 0 {
					from++
				}
			}
		}
		s.tokens(span{from, d.lo + d.headLength()}, false)
	}
}

// isIdle reports whether a parameter is a pointer, or a reference that binds no temporary, of which the function makes
// no use. A caller that has such an object has named its class.
func (s *scanner) isIdle(param parameter) bool {
	d := s.d
	var t typeName
	if param.optional || len(d.entities) != 1 || d.entities[0].uses&taken != 0 || d.has(isOwn|isTemplated|isSpecial|isInstantiation|isKernel) ||
		!s.readType(&t, param.typ) || t.last().args != 0 || !t.pointer && (!t.lvalue || t.constant) {
		return false
	}
	if _, direct := s.classesOfAll(s.lookUpType(d, &t), 0); !direct && !t.pointer { // An alias may hide a const.
		return false
	}
	return param.name == 0 || !s.contains(span{param.typ.hi + 1, d.hi}, param.name)
}

// completeIfConverted defines the class of a parameter if an argument may convert to it. Constructors and operators
// are candidates without being named.
func (p *pruner) completeIfConverted(d *decl, typ span) {
	var t typeName
	if !p.readType(&t, typ) || t.pointer {
		return
	}
	classes, direct := p.classesOfAll(p.lookUpType(d, &t), 0)
	if direct && p.deduces(d, t.last().args, named) {
		return
	}
	for _, class := range classes {
		if class.inner != nil && class.inner.definition != nil {
			p.link(p.converted(class), &class.decls[0].reached)
		}
	}
}

// hasExpressionAfterParameters reports whether the end of a function's head may refer to its parameters.
func (p *pruner) hasExpressionAfterParameters(d *decl) bool {
	return p.contains(span{p.after[d.params], d.lo + d.headLength()}, '(')
}

// around scans r, with the type inside it as an outline.
func (s *scanner) around(r, typ span) {
	if typ.hi <= typ.lo {
		s.tokens(r, false)
		return
	}
	s.tokens(span{r.lo, typ.lo}, false)
	s.outlineType(typ, 0)
	s.tokens(span{typ.hi, r.hi}, false)
}

func (s *scanner) outlineType(r span, depth int) {
	var t typeName
	if depth > maxIndirection || !s.readType(&t, r) || !t.last().name.isName() {
		s.tokens(r, false)
		return
	}
	last := t.last()
	var args []span
	if last.args != 0 {
		classes, direct := s.classesOfAll(s.lookUpType(s.d, &t), 0)
		if args = s.arguments(last.args); classes == nil || !direct || args == nil || !s.onlyNameTheirArguments(classes) {
			s.tokens(r, false)
			return
		}
	}
	s.tokens(span{r.lo, last.at}, false)
	s.name(last.at, last.at+1, last.name, declared, false)
	for _, arg := range args {
		s.outlineType(arg, depth+1)
	}
}

// onlyNameTheirArguments reports whether naming a specialisation of these class templates computes nothing from its
// arguments, in a default or in a constraint.
func (p *pruner) onlyNameTheirArguments(classes []*entity) bool {
	for _, e := range classes {
		if e.computes == unjudged {
			e.computes = no
			for _, d := range e.decls {
				if d.kind == kindClass && p.canOutline(d) && p.computesInHeader(d) {
					e.computes = yes
				}
			}
		}
		if e.computes == yes {
			return false
		}
	}
	return true
}

func (p *pruner) computesInHeader(d *decl) bool {
	for i := d.header.lo; i < d.specifiers; i++ {
		c := p.syms[i]
		if c == kwRequires || i < d.header.hi && c == '(' {
			return true
		}
		if i >= d.header.hi || !c.isName() || p.isTemplateParameter(d, c) && p.syms[i+1] != scopeOp {
			continue
		}
		var t typeName
		if p.syms[i-1] == scopeOp && p.syms[i-2].isName() {
			continue // It was read with the name that it ends.
		}
		if !p.readName(&t.qualifiedName, i) {
			return true
		}
		found := p.lookUpType(d, &t)
		if classes, direct := p.classesOfAll(found, 0); classes == nil || !direct {
			if t.last().args != 0 || len(found) == 0 || found[0].kinds&kindVariable != 0 && p.info(found[0].name).template {
				return true
			}
		}
	}
	return false
}
