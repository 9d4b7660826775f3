package prune

import "slices"

// Code that never runs can still leave something in the object file. When the compiler reads the body of a plain
// inline function, it instantiates the templates used there, and some of what they hold is emitted for existing: a
// kernel, or a static member whose initialiser has effects. This file finds such templates, follows their users
// backwards, and keeps each user that is not itself a template.

// tracer is that search. It listens to the scanner, and turns what that finds into edges.
type tracer struct {
	*pruner
	scanned user

	tainted map[*node]bool     // entities, by their present
	users   map[*entity][]user // of the declarations scanned so far
	byName  map[call][]user    // those that may find any function of a name
	callees map[call]bool      // the names of tainted functions
	queue   []*entity
}

// user is a declaration that may use a template.
type user struct {
	*decl
	inHead bool // it does so outside any function body, so that its own users may too
}

// call is a function's name in a library. Look-up by arguments is followed only within one outermost namespace:
// across them, a swap in any library would count as a use of the swap in every other.
type call struct {
	library *scope
	name    sym
}

func callIn(s *scope, name sym) call {
	for s.depth > 1 || s.isClass() {
		s = s.parent
	}
	return call{s, name}
}

func (p *pruner) keepInstantiators() {
	t := &tracer{
		pruner: p, tainted: map[*node]bool{}, users: map[*entity][]user{}, byName: map[call][]user{}, callees: map[call]bool{},
	}
	for _, d := range p.decls {
		if d.has(isTemplated) && p.isEmittedOnceInstantiated(d) {
			t.taint(user{d, true})
		}
	}
	if len(t.queue) == 0 {
		return
	}
	holders := p.indexNames()
	for i := 0; i < len(t.queue); i++ {
		e := t.queue[i]
		for _, d := range t.users[e] {
			t.taint(d)
		}
		if c := callIn(e.scope, e.name); e.kinds&(kindFunction|kindUsing) != 0 && !e.scope.isClass() && !t.callees[c] {
			t.callees[c] = true
			for _, d := range t.byName[c] {
				t.taint(d)
			}
		}
		for _, d := range holders(e.name) {
			if !d.has(isProbed) {
				d.flags |= isProbed
				if t.scanned = (user{d, true}); d.hasFunctionBody() && !d.has(isTemplated|isDeduced) {
					p.scan(d, headOnly, t)
					t.scanned.inHead = false
				}
				p.scan(d, whole, t)
			}
		}
	}
}

func (p *pruner) isEmittedOnceInstantiated(d *decl) bool {
	switch {
	case d.has(isKernel) || d.has(isPinned) && d.kind&(kindFunction|kindVariable) != 0:
		return true
	case d.kind != kindVariable && !d.has(maybeValue):
		return false
	case d.isUndefinedMember():
		return false
	case d.has(isOnDevice):
		return !d.has(isConstexpr) // A constant is emitted only for code that is.
	}
	return !d.has(isConstexpr) && p.initialiserMayAct(d)
}

// initialiserMayAct reports whether making a variable in a template may do more than give it a value: whether it calls
// something, or constructs a plain class that has a constructor or destructor that does something.
func (p *pruner) initialiserMayAct(d *decl) bool {
	for i := d.value.lo + 1; i < d.value.hi; i++ {
		if p.syms[i] == kwNew || p.syms[i] == '(' && (p.syms[i-1].isName() || p.syms[i-1] == '>' || p.syms[i-1] == '}') {
			return true
		}
	}
	var t typeName
	if d.has(isPointer) || !p.readType(&t, d.typ) {
		return d.has(maybeValue)
	}
	classes, _ := p.classesOfAll(p.lookUpType(d, &t), 0)
	for _, class := range classes {
		for _, definition := range class.decls {
			for _, m := range definition.members {
				special := m.kind == kindFunction && (m.name == constructor || m.name == '~')
				if special && !m.has(hasValue|isConstexpr) && (m.body == 0 || p.syms[m.hi-2] != '{') && p.takesValueOf(m, d) {
					return true
				}
			}
		}
	}
	return d.has(maybeValue)
}

// takesValueOf reports whether a constructor or a destructor may be used for the variable d.
func (p *pruner) takesValueOf(special, d *decl) bool {
	return d.has(maybeValue) || d.value.hi-d.value.lo > 2 || p.syms[d.value.lo] == '=' || p.arity(special)&arities(0, 0) != 0
}

// taint records that instantiating d, or reading it if it is no template, may have an effect.
func (t *tracer) taint(d user) {
	if !d.has(isTemplated) {
		if d.hasFunctionBody() || d.kind == kindVariable && (d.has(hasValue) || d.parent == nil && !d.has(isExtern)) {
			t.signal(&d.reached)
		}
		if !d.inHead {
			return
		}
		for _, e := range d.entities {
			t.taintEntity(e)
		}
	}
	if t.needsTaintedClass(d.outermost()) {
		return
	}
	for _, e := range d.outermost().entities {
		for e.scope.isClass() {
			e = e.scope.class
		}
		t.taintEntity(e)
	}
}

// needsTaintedClass reports whether only code that has a tainted class can pick a specialisation or an overload. That
// code is found through the class, and the other users of a template such as std::hash are left alone.
func (t *tracer) needsTaintedClass(d *decl) bool {
	conditions := t.specialisation(nil, d)
	if d.kind == kindFunction {
		possible, _ := t.viability(d, named)
		conditions = append(conditions, possible...)
	}
	return slices.ContainsFunc(conditions, func(n *node) bool { return t.tainted[n] })
}

func (t *tracer) taintEntity(e *entity) {
	if !t.tainted[&e.present] && e.name.isName() {
		t.tainted[&e.present] = true
		t.queue = append(t.queue, e)
	}
}

func (t *tracer) useFound(e *entity, _ use) {
	switch {
	case len(e.decls) == 0 || e.decls[0].lo >= t.scanned.outermost().hi: // A namespace, or not declared yet.
	case t.tainted[&e.present]:
		t.taint(t.scanned)
	default:
		t.users[e] = append(t.users[e], t.scanned)
	}
}

func (t *tracer) useByArguments(name sym, _ use) {
	if !t.scanned.has(isTemplated) && t.scanned.scope.namespace() == t.global {
		return // Plain look-up has found all that is declared there.
	}
	if c := callIn(t.scanned.scope, name); t.callees[c] {
		t.taint(t.scanned)
	} else {
		t.byName[c] = append(t.byName[c], t.scanned)
	}
}

// A member is reached through its class, which something must name.
func (*tracer) useMember(sym, use, bool) {}
func (*tracer) mention(sym)              {}
func (*tracer) useNamespace(*scope)      {}
func (*tracer) useEverywhere(sym)        {}
func (*tracer) mustDeclare(sighting)     {}

// indexNames returns a function that lists the declarations that hold an identifier.
func (p *pruner) indexNames() func(sym) []*decl {
	type link struct{ decl, next int32 }
	links := make([]link, 1, p.count()/4+1)
	first := make([]int32, len(p.spelling))
	note := func(index int, r span) {
		for _, c := range p.syms[r.lo:r.hi] {
			if c.isName() && (first[c] == 0 || links[first[c]].decl != int32(index)) {
				links = append(links, link{int32(index), first[c]})
				first[c] = int32(len(links) - 1)
			}
		}
	}
	for index, d := range p.decls {
		if d.inner != nil {
			note(index, span{d.lo, d.body})
		} else {
			note(index, d.span)
		}
	}
	return func(name sym) (list []*decl) {
		if int(name) >= len(first) {
			return nil
		}
		for at := first[name]; at != 0; at = links[at].next {
			list = append(list, p.decls[links[at].decl])
		}
		first[name] = 0 // They are all about to be scanned.
		return list
	}
}
