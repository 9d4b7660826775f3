package prune

// qualifiedName is a name such as ::a::b<c>::d.
type qualifiedName struct {
	parts  [maxParts]namePart
	count  int
	global bool  // starts with ::
	member bool  // ends with ::*
	end    int32 // the index after it
}

const maxParts = 10

type namePart struct {
	name sym
	at   int32
	args int32 // the index of its <, or 0
}

func (n *qualifiedName) last() namePart { return n.parts[n.count-1] }

func startsName(c sym) bool { return c.isName() || c == scopeOp || c == kwOperator || c == '~' }

// readName reads the name that starts at i.
func (p *pruner) readName(n *qualifiedName, i int32) bool {
	n.count, n.member, n.global = 0, false, p.syms[i] == scopeOp
	if n.global {
		i++
	}
	for n.count < maxParts {
		if p.syms[i] == kwTemplate && n.count > 0 {
			i++
		}
		part := namePart{name: p.syms[i], at: i}
		switch {
		case part.name.isName():
			i++
		case part.name == '~' && p.syms[i+1].isName():
			i += 2
		case part.name == kwOperator:
			if part.name, i = p.operatorName(i); i < 0 {
				return false
			}
		case part.name == '*' && n.count > 0:
			n.member, n.end = true, i+1
			return true
		default:
			return false
		}
		if p.syms[i] == '<' {
			if part.args, i = i, p.skipAngles(i); i < 0 {
				return false
			}
		}
		n.parts[n.count] = part
		n.count++
		if p.syms[i] != scopeOp {
			n.end = i
			return true
		}
		i++
	}
	return false
}

// operatorName reads the name that starts with the keyword operator at i. It returns the index after it, or -1.
func (p *pruner) operatorName(i int32) (sym, int32) {
	switch c := p.syms[i+1]; {
	case c == '(' || c == '[':
		return c, p.after[i+1]
	case c == kwNew || c == kwDelete:
		if p.syms[i+2] == '[' && p.syms[i+3] == ']' {
			return c, i + 4
		}
		return c, i + 2
	case c == literal:
		if suffix := p.suffixes(i + 1); suffix != nil {
			return p.literalOperator(suffix[0]), i + 2
		}
		if p.syms[i+2].isName() {
			return p.literalOperator(p.text(i + 2)), i + 3
		}
		return 0, -1
	case p.stops(i+1) || c == '{' || c == kwOther:
		return 0, -1
	case c < literal && c != scopeOp || c == kwCoroutine:
		return c, i + 2
	}
	for i++; i >= 0 && p.syms[i] != '(' && !p.stops(i); {
		switch p.syms[i] {
		case '<':
			i = p.skipAngles(i)
		case kwDecltype, kwAttribute:
			i = p.step(i + 1)
		default:
			i = p.step(i)
		}
	}
	return kwOperator, i
}

// skipAngles returns the index after the > that pairs with the < at i, or -1. A < after a name may be a comparison.
// Taking one for a bracket leaves the list open, and then only the names of known templates are trusted.
func (p *pruner) skipAngles(i int32) int32 {
	if end := p.walkAngles(i, false, nil); end >= 0 {
		return end
	}
	return p.walkAngles(i, true, nil)
}

// arguments returns the template arguments or parameters in the list that opens at i, or nil if they are not clear.
// When a >> closes both the list and its last argument, that argument includes it.
func (p *pruner) arguments(i int32) []span {
	var list []span
	if p.walkAngles(i, false, &list) < 0 {
		return nil
	}
	return list
}

func (p *pruner) walkAngles(i int32, knownOnly bool, list *[]span) int32 {
	depth, from := 1, i+1
	for i++; !p.stops(i); i = p.step(i) {
		end := i
		switch p.syms[i] {
		case '<':
			before := p.syms[i-1]
			if before == kwTemplate || before == kwOther && p.text(i - 1)[len(p.text(i-1))-1] == 't' ||
				before.isName() && (!knownOnly || p.isKnownTemplate(i-1)) {
				depth++
			}
			continue
		case '{':
			if next := p.syms[p.after[i]]; next >= literal {
				return -1 // That was a body, and the next declaration follows.
			}
			continue
		case kwOperator:
			if !p.stops(i+1) && p.step(i+1) == i+2 {
				i++
			}
			continue
		case ',':
			if depth > 1 {
				continue
			}
		case '>':
			if depth--; depth > 0 {
				continue
			}
		case shr:
			if depth -= 2; depth > 0 {
				continue
			} else if depth == 0 {
				end++
			}
		default:
			continue
		}
		if list != nil && end > from {
			*list = append(*list, span{from, end})
		}
		if from = i + 1; depth <= 0 {
			p.overshot = depth < 0
			return from
		}
	}
	return -1
}

func (p *pruner) isKnownTemplate(i int32) bool {
	switch before := p.before(i, 1); {
	case before == kwTemplate:
		return true
	case before == scopeOp && (p.before(i, 2) == '>' || p.before(i, 2) == shr):
		return false
	}
	return p.info(p.syms[i]).template
}

// parameter is one parameter of a function.
type parameter struct {
	typ      span // all but its name and its default
	name     sym
	optional bool // has a default, or is a pack
}

// parameters returns the parameters in the list that opens at i. Where a < makes the rest unclear, it stops early
// and reports false.
func (p *pruner) parameters(list []parameter, i int32) ([]parameter, bool) {
	end := p.after[i] - 1
	for i++; i < end; i++ {
		param := parameter{typ: span{lo: i}}
		typed := false // a whole type has been read
		for ; i < end && p.syms[i] != ',' && p.syms[i] != '='; param.typ.hi = i {
			c, next := p.syms[i], p.syms[i+1]
			switch {
			case c == '<':
				if i = p.skipAngles(i); i < 0 || i > end {
					return list, false
				}
				continue
			case c.isName() && typed && p.syms[i-1] != scopeOp && (next == ',' || next == '=' || i+1 == end):
				param.name = c
			case c == ellipsis:
				param.optional = true
			case c.isName() && !p.reserved(c) || c == kwBuiltin || c == kwAuto || c == '*' || c == '&' || c == andAnd:
				typed = true
			}
			i = p.step(i)
		}
		if param.name != 0 {
			param.typ.hi--
		}
		param.typ.hi = max(param.typ.hi, param.typ.lo)
		param.optional = param.optional || p.syms[i] == '='
		list = append(list, param)
		for i < end && p.syms[i] != ',' {
			if p.syms[i] != '<' {
				i = p.step(i)
			} else if i = p.skipAngles(i); i < 0 || i > end {
				return list, false
			}
		}
	}
	return list, true
}

// resolve returns what the first count parts of a name may be, seen from s. With nearest, the first part is taken from
// the innermost scope that has it, which is right for the name in a declarator.
func (p *pruner) resolve(s *scope, n *qualifiedName, count int, nearest bool) []*entity {
	var found []*entity
	switch first := n.parts[0].name; {
	case n.global:
		found = p.lookIn(nil, p.global, first)
	case nearest:
		for ; s != nil && len(found) == 0; s = s.parent {
			found = p.lookIn(nil, s, first)
			if count > 1 || n.count > 1 {
				found = onlyKinds(found, ^(kindFunction | kindVariable))
			}
		}
	default:
		found = p.lookUp(nil, s, first)
	}
	for _, part := range n.parts[1:count] {
		var next []*entity
		for _, e := range onlyKinds(found, ^(kindFunction | kindVariable)) {
			if e.inner == nil {
				return nil
			}
			before := len(next)
			if next = p.lookIn(next, e.inner, part.name); len(next) == before && e.inner.inherits {
				return nil
			}
		}
		found = next
	}
	return found
}

// onlyKinds filters a list in place.
func onlyKinds(list []*entity, kinds kind) []*entity {
	kept := list[:0]
	for _, e := range list {
		if e.kinds&kinds != 0 {
			kept = append(kept, e)
		}
	}
	return kept
}
