package prune

import "slices"

// maxIndirection bounds how far aliases and nested template arguments are followed. Past it nothing is concluded.
const maxIndirection = 8

// typeName is a type written as one name, with qualifiers and with * or & after it.
type typeName struct {
	qualifiedName
	constant, pointer, lvalue bool
}

// readType reads r as such a type.
func (p *pruner) readType(t *typeName, r span) bool {
	t.count, t.constant, t.pointer, t.lvalue = 0, false, false, false
	for i := r.lo; i < r.hi; i++ {
		switch c := p.syms[i]; {
		case c == kwConst:
			t.constant = true
		case c == kwVolatile || c == kwClass || c == kwEnum || c == kwTypename || c == andAnd && t.count > 0:
		case c == '*' && t.count > 0:
			t.pointer = true
		case c == '&' && t.count > 0:
			t.lvalue = true
		case t.count == 0 && p.readName(&t.qualifiedName, i) && !t.member:
			i = t.end - 1
		default:
			return false
		}
	}
	return t.count > 0
}

// isType reports whether an entity is surely a type.
func (p *pruner) isType(e *entity, depth int) bool {
	if e.kinds&(kindFunction|kindVariable|kindNamespace) != 0 || depth > maxIndirection {
		return false
	}
	if e.kinds != kindUsing {
		return true
	}
	found := p.aliased(e)
	for _, target := range found {
		if !p.isType(target, depth+1) {
			return false
		}
	}
	return len(found) > 0
}

// aliased returns what an alias or a using-declaration may stand for, if that is a plain name.
func (p *pruner) aliased(e *entity) []*entity {
	var t typeName
	d := e.alias
	if d == nil || e.scope.bodies > 1 || d.has(isIndirect|isMultiple) || !p.readType(&t, d.typ) || t.pointer || t.lvalue {
		return nil
	}
	found := p.lookUpType(d, &t)
	others := found[:0]
	for _, target := range found {
		if target != e {
			others = append(others, target)
		}
	}
	return others
}

// lookUpType returns all that a name in the head of d may be, or nil if that depends on a template parameter or a
// base class.
func (p *pruner) lookUpType(d *decl, t *typeName) []*entity {
	for _, part := range t.parts[:t.count-1] {
		if part.args != 0 {
			return nil
		}
	}
	first, inherits := t.parts[0].name, false
	for outer := d; outer != nil && !t.global; outer = outer.parent {
		if p.isTemplateParameter(outer, first) {
			return nil
		}
	}
	for s := d.scope; s.isClass() && !t.global; s = s.parent {
		e := p.entities[key(s, first)]
		if e != nil && s.bodies == 1 && t.count == 1 && len(e.decls) > 0 && e.decls[0].lo <= d.lo && e.kinds&kindUsing == 0 && (d.parent != nil || t.end > d.nameAt) {
			return []*entity{e}
		}
		if s.inherits && first != s.class.name {
			if inherits = true; p.info(first).memberType {
				return nil
			}
		}
	}
	found := p.resolve(d.scope, &t.qualifiedName, t.count, false)
	// The name of a base class is one of its members, whatever namespace it is in.
	for e, left := p.info(first).entities, maxSearched; inherits && e != nil && len(found) > 0; e, left = e.sibling, left-1 {
		switch {
		case left == 0 || e.kinds&kindClass != 0 && t.count > 1 && p.info(first).entities.sibling != nil:
			return nil
		case e.kinds&kindClass != 0 && t.count == 1 && !slices.Contains(found, e):
			found = append(found, e)
		}
	}
	return found
}

// isTemplateParameter reports whether the template parameter lists of d declare a name.
func (p *pruner) isTemplateParameter(d *decl, name sym) bool {
	for i := d.header.lo + 1; i < d.header.hi; i = p.step(i) {
		if p.syms[i] == '(' && p.contains(span{i, p.after[i]}, name) && p.syms[i-1] != kwDecltype {
			return true // as in void (*name)()
		}
		if before, next := p.syms[i-1], p.syms[i+1]; p.syms[i] == name && (next == ',' || next == '>' || next == '=' || next == '[') &&
			before != scopeOp && before != '=' && before != '<' && before != ',' {
			return true
		}
	}
	return false
}

// classesOf returns the classes and enums that an entity may be, through aliases, or nil if it may be something else.
// It reports whether no alias lay between, so that template arguments are those of the class.
func (p *pruner) classesOf(e *entity, depth int) (classes []*entity, direct bool) {
	switch {
	case e.kinds&(kindFunction|kindVariable|kindNamespace) != 0 || depth > maxIndirection:
		return nil, false
	case e.kinds&(kindClass|kindEnum) != 0 && (e.scope.bodies <= 1 || e.alias == nil):
		return []*entity{e}, true
	}
	classes, direct = p.classesOfAll(p.aliased(e), depth+1)
	return classes, direct && e.kinds == kindUsing
}

func (p *pruner) classesOfAll(found []*entity, depth int) (classes []*entity, direct bool) {
	direct = true
	for _, e := range found {
		some, plain := p.classesOf(e, depth)
		if some == nil {
			return nil, false
		}
		classes, direct = append(classes, some...), direct && plain
	}
	return classes, direct
}

// anyOf returns a fact that holds when the chosen fact holds for one of the classes.
func (p *pruner) anyOf(classes []*entity, fact func(*entity) *node) *node {
	if len(classes) == 1 {
		return fact(classes[0])
	}
	either := p.nodes.new()
	for _, e := range classes {
		p.link(fact(e), either)
	}
	return either
}

func present(e *entity) *node { return &e.present }

// existence adds the conditions under which kept code can form the types in a list of template arguments. A class
// that no kept declaration declares is no part of any such type.
func (p *pruner) existence(conditions []*node, d *decl, args int32, depth int) []*node {
	if args == 0 || depth > maxIndirection {
		return conditions
	}
	for _, arg := range p.arguments(args) {
		conditions = p.exists(conditions, d, arg, depth)
	}
	return conditions
}

// exists does the same for one type.
func (p *pruner) exists(conditions []*node, d *decl, typ span, depth int) []*node {
	var t typeName
	if depth > maxIndirection || !p.readType(&t, typ) {
		return conditions
	}
	found := p.lookUpType(d, &t)
	classes, direct := p.classesOfAll(found, 0)
	switch {
	case classes == nil:
		return conditions
	case direct:
		return p.existence(append(conditions, p.anyOf(classes, present)), d, t.last().args, depth+1)
	case len(found) == 1:
		return p.exists(conditions, found[0].alias, found[0].alias.typ, depth+1)
	}
	return append(conditions, p.anyOf(classes, present))
}
