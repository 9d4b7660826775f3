package prune

import (
	"errors"
	"fmt"
)

// parseNamespace reads the declarations of a namespace, from i up to end.
func (p *pruner) parseNamespace(s *scope, i, end int32) {
	for i < end && p.err == nil {
		switch c := p.syms[i]; {
		case c == kwNamespace || c == kwInline && p.syms[i+1] == kwNamespace:
			i = p.parseNamespaceDefinition(s, i)
		case c == kwExtern && p.syms[i+1] == literal && p.syms[i+2] == '{':
			i = p.parseBlock(s, span{i, i + 3}, false)
		default:
			d := p.parseDeclaration(s, nil, i)
			p.top = append(p.top, d)
			i = d.hi
		}
	}
}

func (p *pruner) parseBlock(s *scope, open span, pinned bool) int32 {
	end := p.after[open.hi-1]
	p.blocks = append(p.blocks, block{open, end - 1, pinned || p.isOwn(open.lo, end)})
	p.parseNamespace(s, open.hi, end-1)
	return end
}

var errNamespace = errors.New("a namespace's name could not be followed")

func (p *pruner) parseNamespaceDefinition(s *scope, start int32) int32 {
	if p.syms[start+1].isName() && p.syms[start+2] == '=' {
		target := p.namedNamespace(s, start+3)
		e := p.declare(s, p.syms[start+1], kindNamespace)
		p.info(e.name).space, e.inner = true, target
		d := p.newDecl(s, nil, start)
		d.kind, d.hi = kindFixed, min(p.toSemicolon(start)+1, p.count())
		p.top = append(p.top, d)
		return d.hi
	}
	inline, named, pinned := false, false, false
	i := start
	for p.syms[i] != '{' {
		switch c := p.syms[i]; {
		case c == kwInline:
			inline = true
		case c == kwAttribute:
			i++
		case c.isName():
			var first bool
			s, first = p.openNamespace(s, c, inline)
			inline, named, pinned = false, true, pinned || first
		case p.stops(i):
			p.err = errNamespace
			return i
		}
		i = p.step(i)
	}
	if !named {
		s, pinned = p.openNamespace(s, kwNamespace, inline)
		s.unnamed = true
	}
	if s.depth > maxNesting {
		p.err = errNesting
	}
	return p.parseBlock(s, span{start, i + 1}, pinned)
}

// openNamespace returns a namespace inside s, and whether this is its first definition.
func (p *pruner) openNamespace(s *scope, name sym, inline bool) (*scope, bool) {
	// A definition also extends a namespace that lies in an inline namespace of s.
	for in := []*scope{s}; len(in) > 0; in = in[1:] {
		if e := p.entities[key(in[0], name)]; e != nil && e.inner != nil && !e.inner.isClass() {
			return e.inner, false
		}
		if name != kwNamespace {
			in = append(in, in[0].inlines...)
		}
	}
	e := p.declare(s, name, kindNamespace)
	p.info(name).space = true
	e.inner = p.newScope(s)
	if inline || name == kwNamespace {
		p.nominate(s, e.inner)
	}
	if inline {
		s.inlines, e.inner.inline = append(s.inlines, e.inner), true
	}
	return e.inner, true
}

// namedNamespace returns a scope that shows the members of every namespace that the name at i may stand for.
func (p *pruner) namedNamespace(s *scope, i int32) *scope {
	var n qualifiedName
	var found []*entity
	if p.readName(&n, i) {
		if n.global {
			s = p.global
		}
		found = onlyKinds(p.lookUp(nil, s, n.parts[0].name), kindNamespace)
		for _, part := range n.parts[1:n.count] {
			var next []*entity
			for _, e := range found {
				next = p.lookIn(next, e.inner, part.name)
			}
			found = onlyKinds(next, kindNamespace)
		}
	}
	if len(found) == 1 {
		return found[0].inner
	}
	if len(found) == 0 {
		p.err = fmt.Errorf("%w: %s", errNamespace, p.file.Src[p.file.Tokens[i].Off:p.file.Tokens[min(p.toSemicolon(i), p.count()-1)].Off])
	}
	union := p.newScope(nil)
	for _, e := range found {
		p.nominate(union, e.inner)
	}
	return union
}

func (p *pruner) newDecl(s *scope, parent *decl, i int32) *decl {
	d := p.declArena.new()
	d.lo, d.scope, d.parent, d.nameAt = i, s, parent, -1
	d.reached.decl, d.entities = d, d.one[:0]
	if parent != nil {
		d.flags = parent.flags & isTemplated
	}
	p.decls = append(p.decls, d)
	return d
}

// parseDeclaration reads the declaration at i, in a namespace or in the class that parent defines.
func (p *pruner) parseDeclaration(s *scope, parent *decl, i int32) *decl {
	d := p.newDecl(s, parent, i)
	if d.hi = p.parseKnown(d); d.hi < 0 {
		d.kind, d.hi = kindUnknown, p.skipUnknown(i)
		d.scope, d.nameAt, d.params = s, -1, 0
		d.flags &^= isFriend | isQualified
		if d.inner == nil {
			d.body = 0
		}
		if parent != nil {
			s.inherits = true
		}
	}
	if p.isOwn(d.lo, d.hi) {
		d.flags |= isOwn
	}
	if d.has(isTemplate) && parent != nil && d.kind == kindFunction {
		p.info(d.name).memberTemplate = true
	}
	if d.has(isVirtual) {
		p.info(d.name).virtual, s.polymorphic = true, true
	}
	for _, e := range d.entities {
		e.decls = append(e.decls, d)
		e.static = e.static || d.has(isStatic)
		e.defined = e.defined || d.hasFunctionBody()
	}
	return d
}

// skipUnknown returns an index, after i, at which a declaration surely starts. It may pass over several.
func (p *pruner) skipUnknown(i int32) int32 {
	for !p.stops(i) {
		braces := p.syms[i] == '{'
		i = p.step(i)
		switch c := p.syms[i]; {
		case c == kwNamespace && p.syms[i-1] == kwUsing, c == kwNamespace && !braces:
			p.err = errNamespace
		case braces && (c == kwNamespace || c == kwTemplate || c == kwUsing || c == kwInline || c == kwExtern || c == kwAccess):
			return i
		}
	}
	if p.syms[i] == ';' {
		i++
	}
	return i
}

// parseKnown fills in d and returns its end, or -1 if it is not understood.
func (p *pruner) parseKnown(d *decl) int32 {
	i := d.lo
	if p.syms[i] == ';' {
		d.kind = kindFixed
		return i + 1
	}
	if p.syms[i] == kwAccess && p.syms[i+1] == ':' {
		d.kind = kindFixed
		return i + 2
	}
	if i = p.parsePrefix(d, i); i < 0 {
		return -1
	}
	d.specifiers = i
	switch p.syms[i] {
	case kwStaticAssert:
		d.kind = kindAssert
	case kwAsm:
		d.kind = kindUnknown // It may name anything, inside a string.
	case kwUsing:
		if !p.parseUsing(d, i+1) {
			return -1
		}
	case kwConcept:
		if !p.syms[i+1].isName() {
			return -1
		}
		d.kind, d.flags = kindVariable, d.flags|isConstexpr
		p.declarePlain(d, i+1, kindVariable)
	default:
		return p.parseSimple(d, i)
	}
	return p.pastSemicolon(p.toSemicolon(i))
}

func (p *pruner) pastSemicolon(i int32) int32 {
	if p.syms[i] != ';' {
		return -1
	}
	return i + 1
}

// parsePrefix reads linkage, leading attributes and template parameter lists.
func (p *pruner) parsePrefix(d *decl, i int32) int32 {
	for i >= 0 {
		switch c, next := p.syms[i], p.syms[i+1]; {
		case c == kwQualifier && p.reservedToken(i):
			i++
		case c == kwExtern && next == literal:
			d.flags |= isExtern
			i += 2
		case c == kwExtern && next == kwTemplate:
			d.flags |= isExtern
			i++
		case p.startsAttribute(i):
			i = p.parseAttribute(d, i)
		case c == kwTemplate && next != '<':
			d.flags |= isInstantiation
			i++
		case c == kwTemplate:
			if p.syms[i+2] == '>' {
				d.flags |= isSpecial
			} else {
				d.flags |= isTemplate | isTemplated
			}
			if d.header.hi == 0 {
				d.header.lo = i
			}
			i = p.skipAngles(i + 1)
			d.header.hi = max(i, d.header.lo)
		case c == kwRequires:
			i = p.skipConstraint(i + 1)
		default:
			return i
		}
	}
	return -1
}

func (p *pruner) reservedToken(i int32) bool { return p.text(i)[0] == '_' }

// skipConstraint returns the index after the constraint of a requires-clause, or -1.
func (p *pruner) skipConstraint(i int32) int32 {
	for {
		var n qualifiedName
		switch c := p.syms[i]; {
		case c == '(' || c == literal:
			i = p.step(i)
		case c == kwRequires:
			if i++; p.syms[i] == '(' {
				i = p.after[i]
			}
			if p.syms[i] != '{' {
				return -1
			}
			i = p.after[i]
		case p.readName(&n, i):
			if i = n.end; p.syms[i] == '(' && n.last().args == 0 && p.reserved(n.last().name) {
				i = p.after[i] // a built-in trait
			}
		default:
			return -1
		}
		if p.syms[i] != andAnd && p.syms[i] != orOr {
			return i
		}
		i++
	}
}

// parseUsing reads what follows the keyword using.
func (p *pruner) parseUsing(d *decl, i int32) bool {
	switch p.syms[i] {
	case kwNamespace:
		d.kind = kindFixed
		p.nominate(d.scope, p.namedNamespace(d.scope, i+1))
		return true
	case kwEnum:
		return false
	case kwTypename:
		i++
	}
	var n qualifiedName
	if !p.readName(&n, i) || n.member {
		return false
	}
	end := n.end
	for p.startsAttribute(end) {
		end = p.parseAttribute(d, end)
	}
	switch {
	case p.syms[end] == '=' && n.count == 1 && n.last().name.isName():
		d.kind, d.typ = kindAlias, span{end + 1, p.toSemicolon(end)}
		p.declarePlain(d, i, kindAlias).alias = d
	case p.syms[end] == ';' || p.syms[end] == ellipsis && p.syms[end+1] == ';':
		d.kind, d.typ, d.name = kindUsing, span{i, n.end}, n.last().name
		p.enter(d, p.declare(d.scope, d.name, kindUsing)).alias = d
	default:
		return false
	}
	return true
}

// enter records that d declares e.
func (p *pruner) enter(d *decl, e *entity) *entity {
	d.entities = append(d.entities, e)
	if d.has(isTemplate) {
		p.info(e.name).template = true
	}
	return e
}

// declarePlain declares the identifier at i as the name of d.
func (p *pruner) declarePlain(d *decl, i int32, k kind) *entity {
	d.name, d.nameFrom, d.nameAt = p.syms[i], i, i
	return p.enter(d, p.declare(d.scope, d.name, k))
}

// declareName enters the name of a class or a declarator. A qualified name, a specialisation and an instantiation
// join the entity that is already there. It reports false if that is not found.
func (p *pruner) declareName(d *decl, n *qualifiedName, from int32, name sym, k kind) bool {
	if d.nameAt < 0 || k != kindClass && k != kindEnum && !d.has(isMultiple) {
		d.name, d.nameFrom, d.nameAt = name, from, n.last().at
	}
	if d.has(isFriend) {
		return true
	}
	if n.last().args != 0 && d.has(isTemplate) {
		d.flags |= isPartial
	}
	in := d.scope
	switch {
	case n.count > 1:
		owners := p.resolve(d.scope, n, n.count-1, true)
		if len(owners) == 1 && owners[0].inner == nil {
			owners, _ = p.classesOf(owners[0], 0)
		}
		if len(owners) != 1 || owners[0].inner == nil {
			return false
		}
		in = owners[0].inner
	case n.global:
		in = p.global
	case n.last().args == 0 && !d.has(isSpecial|isInstantiation):
		p.enter(d, p.declare(in, name, k))
		return true
	}
	found := p.lookIn(nil, in, name)
	if k == kindClass || k == kindEnum {
		if found = onlyKinds(found, k); len(found) > 1 && found[0].scope == in {
			found = found[:1]
		}
	}
	if len(found) == 0 || len(found) > 1 && k == kindClass {
		return false
	}
	if in != d.scope {
		d.flags |= isQualified
	}
	for _, e := range found {
		p.enter(d, e)
	}
	// The declaration may belong to an inline namespace of the one that it names, and both see the same names.
	if d.scope = in; len(found) == 1 && k == kindClass {
		d.scope = found[0].scope
	}
	return true
}

func (p *pruner) startsAttribute(i int32) bool {
	return p.syms[i] == kwAttribute && p.syms[i+1] == '(' || p.syms[i] == '[' && p.syms[i+1] == '['
}

// attributeFlags holds the attributes that matter here, spelled without their underscores.
var attributeFlags = map[string]flags{
	"used": isPinned, "retain": isPinned, "constructor": isPinned, "destructor": isPinned, "section": isPinned,
	"alias": isPinned, "ifunc": isPinned, "weakref": isPinned, "init_priority": isPinned, "symver": isPinned,
	"dllexport": isPinned,
	"device":    isOnDevice, "constant": isOnDevice, "managed": isOnDevice, "shared": isOnDevice,
	"global": isKernel,
}

func (p *pruner) parseAttribute(d *decl, i int32) int32 {
	if p.syms[i] == kwAttribute {
		i++
	}
	end := p.after[i]
	for ; i < end; i++ {
		d.flags |= p.attributes[p.syms[i]]
	}
	return end
}
