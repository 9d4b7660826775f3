package prune

// reach decides how much of each declaration is kept, in two rounds. The first finds what the user's code may run or
// look up. The second adds the other members of the classes found, and what those need in order to compile: none of
// that runs, so it needs only the bodies that the compiler itself may evaluate.
func (p *pruner) reach() {
	for _, d := range p.decls {
		p.notePassive(d)
	}
	for _, d := range p.decls {
		p.arrange(d)
	}
	p.arrangePragmas()
	p.useImplicit()
	p.keepInstantiators()
	p.settle()

	p.signal(&p.declaring)
	for _, info := range p.infos {
		info.memberUses, info.staticUses = 0, 0
		for e := info.entities; e != nil; e = e.sibling {
			e.roundUses, e.appliedUses = 0, 0
		}
	}
	for _, d := range p.decls {
		if d.extent == whole {
			p.declareMembers(d)
		}
	}
	for p.settle(); len(p.sightings) > 0; p.settle() {
		for _, l := range p.sightings {
			p.declareSomehow(l)
		}
		p.sightings = p.sightings[:0]
	}
}

// settle works until nothing changes.
func (p *pruner) settle() {
	for len(p.pending)+len(p.touched) > 0 {
		p.spread(p.keep)
		for i := 0; i < len(p.touched); i++ {
			e := p.touched[i]
			e.queued = false
			for _, d := range e.decls {
				p.consider(d, e)
			}
			if e.uses&asBase != 0 && !p.declaring.holds {
				p.wake(e)
			}
			if e.inner != nil && e.roundUses&(applied|braced) != 0 && e.present.holds {
				p.keepConstructors(e)
			}
			for _, target := range e.targets {
				p.use(target, e.roundUses)
			}
			if e.inherited {
				p.useMember(e.name, e.roundUses, true)
			}
		}
		p.touched = p.touched[:0]
	}
}

// arrange handles the declarations that are kept for some other reason than that their name is used.
func (p *pruner) arrange(d *decl) {
	switch {
	case d.has(isOwn) || p.hasEffect(d):
		p.signal(&d.reached)
		if d.has(isInstantiation) && !d.has(isExtern) && d.kind == kindClass && len(d.entities) > 0 {
			p.useMembers(d.entities[0].inner)
		}
	case d.parent == nil && d.kind == kindAssert:
		p.arrangeAssertion(d)
	case d.parent == nil && p.options.CUDA && p.mayBeOnDevice(d):
		p.link(&p.declaring, &d.reached)
	case d.has(isFriend) && d.name.isName() && d.body != 0 && d.parent != nil && !p.contains(span{d.params, d.body}, d.scope.class.name):
		// A declaration outside the class can make it callable by code that never names the class.
		for _, e := range p.lookIn(nil, d.scope.namespace(), d.name) {
			p.link(&e.present, &d.reached)
		}
	}
}

// useMembers asks for all of a class, as its explicit instantiation does.
func (p *pruner) useMembers(class *scope) {
	if class == nil {
		return
	}
	for _, e := range class.members {
		p.use(e, anyUse)
		p.useMembers(e.inner)
	}
}

// arrangeAssertion keeps a static_assert when all the plain classes that it speaks of are kept.
func (p *pruner) arrangeAssertion(d *decl) {
	conditions := []*node{&p.declaring}
	for i := d.lo + 1; i < d.hi; i++ {
		var t typeName
		if c := p.syms[i]; !c.isName() && c != scopeOp || p.syms[i-1] == scopeOp || p.syms[i-1].isName() {
			continue
		}
		if p.readName(&t.qualifiedName, i) && t.last().args == 0 {
			if classes, _ := p.classesOfAll(p.lookUpType(d, &t), 0); classes != nil {
				conditions = append(conditions, p.anyOf(classes, present))
			}
		}
	}
	p.when(&d.reached, conditions...)
}

// consider keeps d, now or once some conditions hold, if the uses of its entity call for that.
func (p *pruner) consider(d *decl, e *entity) {
	outOfLine := d.parent == nil && e.scope.isClass()
	if d.has(hasIdle) && e.uses&taken != 0 {
		// A template may take the function's type apart.
		d.flags &^= hasIdle
		p.scan(d, headOnly, p)
	}
	switch {
	case d.reached.holds || e.uses == 0 || d.parent != nil && !d.parent.reached.holds || outOfLine && !e.present.holds:
		return
	case d.parent != nil && !d.name.isName() && !p.declaring.holds && p.sleeps(d):
		return // As in &T::operator(), such a name hardly ever means an abstract class.
	case outOfLine && p.declaring.holds && d.hasFunctionBody() && p.canTrap(d) && !d.has(isSpecial):
		return // The declaration in the class is trapped.
	case e.uses == declared && d.kind&(kindClass|kindAlias|kindUsing|kindGuide) != 0:
		if p.canOutline(d) {
			p.extend(d, outline)
			return
		}
		if d.kind == kindGuide || d.has(isSpecial|isInstantiation|isPartial|isQualified) {
			return
		}
	}
	fit := taken
	followsClass := outOfLine && (!d.name.isName() || e.virtual)
	if d.kind == kindFunction && !d.has(maybeValue|isMultiple) && !followsClass {
		// Code of the first round has no object of a class of the second, though its templates may get one.
		if fit = p.fit(d, e.uses); d.parent != nil && !d.parent.runs && p.canTrap(d) {
			fit = p.fit(d, e.roundUses)
		}
	}
	if fit&^d.fit == 0 {
		return
	}
	d.fit |= fit
	conditions := p.specialisation(nil, d)
	if fit == taken {
		p.when(&d.reached, conditions...)
		return
	}
	if d.parent != nil && p.declaring.holds {
		p.extend(d, headOnly)
	}
	possible, likely := p.viability(d, fit)
	conditions = append(conditions, possible...)
	if len(likely) > 0 && p.canTrap(d) {
		p.when(&d.reached, append(likely, conditions...)...)
		if p.declaring.holds {
			return // No code of the first round has this use.
		}
		conditions = append(conditions, &p.declaring)
	}
	p.when(&d.reached, conditions...)
}

// fit returns what matters to a function among the uses of its name: nothing if no call has its number of arguments.
func (p *pruner) fit(d *decl, u use) use {
	switch {
	case u&taken != 0:
		return taken
	case u&arities(0, maxArity) == 0 || !d.name.isOperator() && u&p.arity(d) == 0:
		return 0
	}
	return u & (named | argumentsGiven | withNull | seen)
}

// arity returns the bits for the numbers of arguments that a function takes.
func (p *pruner) arity(d *decl) use {
	params, complete := p.parameters(p.params[:0], d.params)
	p.params = params
	fewest := 0
	for fewest < len(params) && !params[fewest].optional {
		fewest++
	}
	switch first := p.syms[d.params+1]; {
	case p.after[d.params] == d.params+3 && (first == kwVoid || first.isName()): // An alias may stand for void.
		return arities(0, 1)
	case !complete || p.contains(span{d.params, p.after[d.params]}, ellipsis):
		return arities(max(fewest-1, 0), maxArity) // The last may be as in f(int...).
	}
	return arities(fewest, len(params))
}

// specialisation adds the conditions under which the template arguments in a declaration's name can be matched.
func (p *pruner) specialisation(conditions []*node, d *decl) []*node {
	var n qualifiedName
	if !d.has(isPartial|isSpecial|isInstantiation|isQualified) || d.nameAt < 0 || !p.readName(&n, d.nameFrom) {
		return conditions
	}
	for _, part := range n.parts[:n.count] {
		conditions = p.existence(conditions, d, part.args, 0)
	}
	return conditions
}

// keep is called once for each declaration that is reached.
func (p *pruner) keep(d *decl) {
	d.runs = !p.declaring.holds
	if d.parent != nil {
		p.signal(&d.parent.reached)
	}
	p.useNamespace(d.scope.namespace())
	if p.mayDefineType(d) {
		p.associate(d.scope.namespace())
	}
	self := named // The other declarations of the same thing go with it.
	if d.kind == kindFunction && (d.name.isName() || d.parent == nil) {
		p.params, _ = p.parameters(p.params[:0], d.params)
		if self = calledWith(len(p.params)); d.has(isSpecial | isInstantiation) {
			self = called // The template may have a pack.
			if n := (qualifiedName{}); p.readName(&n, d.nameFrom) && n.last().args != 0 {
				self |= argumentsGiven
			}
		}
	}
	for _, e := range d.entities {
		if !e.present.holds {
			p.signal(&e.present)
			p.touch(e)
		}
		p.use(e, self)
	}
	if d.runs && p.convertsToAnyType(d) {
		p.signal(&p.convertsToAll)
	}
	switch {
	case d.runs || !d.hasFunctionBody() || !p.canTrap(d):
		p.extend(d, whole)
	case !d.has(isQualified) || d.has(isSpecial) || !d.scope.isClass():
		p.extend(d, headOnly)
	}
	if d.runs && p.isAbstract(d) && d.inner.class.uses&asBase == 0 {
		d.flags |= isDormant
	}
	for _, m := range d.members {
		p.arrangeMember(m)
	}
	if !d.runs {
		p.declareMembers(d)
	}
}

// mayDefineType reports whether d may declare a class or an enum, or hold a lambda.
func (p *pruner) mayDefineType(d *decl) bool {
	if d.parent != nil || d.scope.namespace().associated {
		return false
	}
	return p.contains(d.span, kwClass) || p.contains(d.span, kwEnum) || p.contains(d.span, '[')
}

// canTrap reports whether a function can do without its body for as long as no code is generated for it.
func (p *pruner) canTrap(d *decl) bool { return !d.has(isConstexpr | isDeduced | isFriend) }

// arrangeMember handles a member of a class that is kept.
func (p *pruner) arrangeMember(d *decl) {
	switch {
	case d.has(isFriend) && d.name.isName():
		p.link(&p.info(d.name).mentioned, &d.reached)
	case d.has(isFriend) && d.kind == kindFunction:
		possible, _ := p.viability(d, argumentsGiven)
		p.when(&d.reached, possible...)
	case p.sleeps(d):
		if d.name.isName() && p.isDormantVirtual(d) { // The optimiser may guess that a call through a base ends here.
			p.link(&p.info(d.name).mentioned, &d.reached)
		}
		p.consider(d, d.entities[0])
	case d.kind == kindFunction && d.name.isName() && len(d.entities) == 1 && !d.has(isPinned) && p.isVirtual(d):
		// A table of virtual functions needs their bodies, but a mere declaration matters only if it is called.
		if d.entities[0].defined && d.parent.runs {
			p.signal(&d.reached)
		}
		p.consider(d, d.entities[0])
	case d.kind == kindFunction && !d.name.isName() && !d.parent.runs && p.canTrap(d) && isLarge(d.scope.class) && !d.has(isSpecial):
		// An outline is enough to tell what converts to the class, since an argument's own type is complete.
	case !p.isNamedMember(d):
		p.signal(&d.reached)
	default:
		for _, e := range d.entities {
			p.consider(d, e)
		}
	}
}

// keepConstructors is for a class whose name is called: the arguments may have to be converted.
func (p *pruner) keepConstructors(class *entity) {
	if e := p.entities[key(class.inner, constructor)]; e != nil && isLarge(class) {
		if class.roundUses&braced != 0 {
			p.use(e, anyUse)
		}
		p.use(e, class.appliedUses)
	}
}

// isVirtual reports whether a member function may be virtual. One that overrides another need not say so.
func (p *pruner) isVirtual(d *decl) bool {
	if !d.has(isVirtual) && (d.has(isStatic|isTemplate) || !d.scope.inherits || !p.info(d.name).virtual) {
		return false
	}
	d.entities[0].virtual = true
	return true
}

// isNamedMember reports whether a member has no bearing on its class until it is named.
func (p *pruner) isNamedMember(d *decl) bool {
	switch {
	case d.has(isFriend|isPinned) || len(d.entities) == 0:
		return false
	case d.kind == kindFunction:
		return d.name.isName() && !d.has(isVirtual|isMultiple)
	case d.kind == kindVariable:
		return d.has(isStatic)
	}
	return d.kind&(kindClass|kindEnum|kindAlias|kindGuide) != 0
}

func (p *pruner) extend(d *decl, to extent) {
	if d.extent < to {
		d.extent = to
		p.scan(d, to, p)
	}
}

// canOutline reports whether a type can be declared without what it takes to define it.
func (p *pruner) canOutline(d *decl) bool {
	switch d.kind {
	case kindClass:
		return !d.has(isSpecial | isInstantiation | isPartial | isQualified | isAnonymous | isTypedef)
	case kindAlias:
		return d.inner == nil && len(d.entities) == 1 && !d.has(isTemplate)
	}
	return d.kind == kindUsing
}

// declareMembers keeps the declaration of every member of a class.
func (p *pruner) declareMembers(d *decl) {
	for _, m := range d.members {
		switch {
		case m.has(isFriend) || m.reached.holds:
		case m.kind == kindFunction && (m.fit != 0 || p.isDormantVirtual(m)): // With a fit, it is a candidate, though not a viable one.
			p.extend(m, headOnly)
		case m.kind == kindFunction && !m.has(isSpecial) || p.canOutline(m):
			p.extend(m, outline)
		default:
			p.signal(&m.reached)
		}
	}
}

// declareSomehow makes sure that a function's name is declared: by its shortest overload, if no other is kept.
func (p *pruner) declareSomehow(l sighting) {
	var shortest *decl
	for _, d := range l.entity.decls {
		switch {
		case d.lo > l.at || d.kind != kindFunction || d.has(isSpecial|isInstantiation|isQualified) || l.template && !d.has(isTemplate):
		case d.reached.holds:
			return
		case shortest == nil || d.headLength() < shortest.headLength():
			shortest = d
		}
	}
	if shortest != nil {
		p.signal(&shortest.reached)
	}
}
