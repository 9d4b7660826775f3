package prune

import (
	"strings"

	"rules_cudaext/internal/cxx"
)

// viability returns the conditions under which a call with no braced list can pick the function d: for each parameter
// of class or enum type that has no default, kept code must have that type or one that converts to it.
//
// It also returns further conditions without which that is possible but far-fetched. Until they hold, the function
// is left to the second round: it takes part in overload resolution, but generating code for it springs a trap.
func (p *pruner) viability(d *decl, how use) (possible, likely []*node) {
	params, _ := p.parameters(nil, d.params)
	for _, param := range params {
		var t typeName
		if param.optional || !p.readType(&t, param.typ) || t.pointer {
			continue
		}
		found := p.lookUpType(d, &t)
		classes, direct := p.classesOfAll(found, 0)
		switch {
		case classes == nil:
		case direct && p.deduces(d, t.last().args, how):
			possible = append(possible, p.anyOf(classes, present))
		case direct && t.lvalue && !t.constant: // It binds to no temporary.
			either := p.nodes.new()
			p.link(p.anyOf(classes, present), either)
			p.link(&p.convertsToAll, either)
			possible = append(possible, either)
		default:
			possible = append(possible, p.anyOf(classes, p.converted))
			// Nobody wrote such a call with this function in mind.
			incidental := d.name.isOperator() || how&seen == 0 && d.parent == nil
			if incidental && len(classes) == 1 && isLarge(classes[0]) {
				likely = append(likely, &classes[0].present)
			}
			if how&withNull == 0 {
				likely = p.pointees(likely, d, &t, found, incidental, 0)
			}
		}
	}
	return possible, likely
}

// isLarge tells a class in its own right from a wrapper that exists to be converted to. One with an implicit
// constructor from a string or a number is a candidate for most operators, and is hardly ever picked.
func isLarge(class *entity) bool {
	const tokens = 400
	if class.inner == nil || class.inner.definition == nil {
		return false
	}
	d := class.inner.definition
	return d.hi-d.lo >= tokens && !d.has(isTemplated)
}

// pointees adds the condition that each polymorphic class among a type's template arguments is kept. Otherwise the
// type is in all likelihood a smart pointer to which nothing but null can convert, and callAt looks out for that.
func (p *pruner) pointees(likely []*node, d *decl, t *typeName, found []*entity, large bool, depth int) []*node {
	if t.last().args == 0 {
		if len(found) != 1 || found[0].alias == nil || depth > maxIndirection {
			return likely
		}
		var target typeName
		if d = found[0].alias; !p.readType(&target, d.typ) {
			return likely
		}
		return p.pointees(likely, d, &target, p.lookUpType(d, &target), large, depth+1)
	}
	for _, arg := range p.arguments(t.last().args) {
		var inner typeName
		if !p.readType(&inner, arg) {
			continue
		}
		classes, _ := p.classesOfAll(p.lookUpType(d, &inner), 0)
		if len(classes) == 1 && classes[0].inner != nil && (classes[0].inner.polymorphic || large && isLarge(classes[0])) {
			likely = append(likely, &classes[0].present)
		}
	}
	return likely
}

// deduces reports whether one of the template arguments is deduced from the call. No conversion is tried then.
func (p *pruner) deduces(d *decl, args int32, how use) bool {
	if args == 0 || !d.has(isTemplate) {
		return false
	}
	for _, arg := range p.arguments(args) {
		pack := arg.hi == arg.lo+2 && p.syms[arg.lo+1] == ellipsis // Deduction may extend one that is given.
		if (pack || arg.hi == arg.lo+1 && how&argumentsGiven == 0) && p.isInnermostParameter(d, p.syms[arg.lo]) {
			return true
		}
	}
	return false
}

// isInnermostParameter reports whether a name is a template parameter of the function d itself, not of its class.
func (p *pruner) isInnermostParameter(d *decl, name sym) bool {
	return !d.has(isQualified) && p.isTemplateParameter(d, name)
}

// converted returns the fact that kept code may have a value that converts to a class or an enum.
func (p *pruner) converted(class *entity) *node {
	if class.converted != nil {
		return class.converted
	}
	class.converted = p.nodes.new()
	p.link(&class.present, class.converted)
	p.link(&p.convertsToAll, class.converted)
	for _, d := range class.decls {
		for _, m := range d.members {
			switch {
			case m.kind == kindUnknown || m.kind == kindUsing && p.mayInheritConstructors(m):
				p.signal(class.converted)
			case m.kind == kindFunction && m.name == constructor && !m.has(isExplicit):
				p.linkConstructor(class, m)
			}
		}
	}
	return class.converted
}

// mayInheritConstructors reports whether a using-declaration in a class names a type, or repeats its qualifier.
func (p *pruner) mayInheritConstructors(d *decl) bool {
	var n qualifiedName
	if !p.readName(&n, d.typ.lo) || n.count < 2 || n.parts[n.count-2].name == d.name {
		return true
	}
	for e, left := p.info(d.name).entities, maxSearched; e != nil; e, left = e.sibling, left-1 {
		if e.kinds&kindClass != 0 || left == 0 {
			return p.syms[d.typ.lo-1] != kwTypename
		}
	}
	return false
}

// linkConstructor records what an implicit constructor converts from. Its argument cannot be converted in turn.
func (p *pruner) linkConstructor(class *entity, d *decl) {
	params, complete := p.parameters(nil, d.params)
	if complete && len(params) == 0 || len(params) > 1 && !params[0].optional && !params[1].optional {
		return
	}
	var t typeName
	var conditions []*node
	if len(params) > 0 && p.readType(&t, params[0].typ) && !t.pointer {
		if t.count == 1 && t.parts[0].name == class.name {
			return
		}
		conditions = p.exists(nil, d, params[0].typ, 0)
	}
	p.when(class.converted, conditions...)
}

// convertsToAnyType reports whether d is an implicit conversion function template whose result may be any class.
func (p *pruner) convertsToAnyType(d *decl) bool {
	if d.kind != kindFunction || d.name != kwOperator || !d.has(isTemplate) || d.has(isExplicit) || d.parent == nil {
		return false
	}
	var t typeName
	if !p.readType(&t, span{d.nameAt + 1, d.params}) {
		return p.syms[d.nameAt+1] != kwBuiltin
	}
	classes, _ := p.classesOfAll(p.lookUpType(d, &t), 0)
	return classes == nil && !t.pointer && (t.count > 1 || !p.isConfined(d, t.parts[0].name))
}

// isConfined reports whether the template parameters of d hold enable_if<std::trait<name...> && ...>, for a standard
// trait that only built-in types, or a type that is named there, satisfy.
func (p *pruner) isConfined(d *decl, name sym) bool {
	if p.contains(d.header, orOr) || p.contains(d.header, '?') || p.contains(d.header, sym(cxx.Eq)) || p.contains(d.header, sym(cxx.Ne)) {
		return false
	}
	for i := d.header.lo; i+6 < d.header.hi; i++ {
		if !p.syms[i].isName() || !enablers[string(p.text(i))] || p.syms[i+1] != '<' {
			continue
		}
		if string(p.text(i+2)) == "std" && p.syms[i+3] == scopeOp && confiningTraits[strings.TrimSuffix(string(p.text(i+4)), "_v")] &&
			p.syms[i+5] == '<' && p.syms[i+6] == name {
			return true
		}
	}
	return false
}

var (
	enablers        = map[string]bool{"enable_if": true, "enable_if_t": true}
	confiningTraits = map[string]bool{
		"is_same": true, "is_integral": true, "is_floating_point": true, "is_arithmetic": true, "is_pointer": true,
	}
)
