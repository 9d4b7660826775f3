package prune

// What follows a name tells which overloads it may pick.

// useOf tells how the name from i up to end is used.
func (s *scanner) useOf(i, end int32) use {
	u := named
	if s.syms[end] == '<' {
		if s.syms[i] != kwOperator && !s.info(s.syms[i]).template {
			return anyUse
		}
		if end, u = s.skipAngles(end), u|argumentsGiven; end < 0 {
			return anyUse | applied | u
		}
		if s.overshot {
			return anyUse | u // It is itself a template argument, and what follows has nothing to do with it.
		}
	}
	switch next := s.syms[end]; {
	case next == '(':
		return u | applied | s.callAt(end)
	case next == '{':
		return u | braced
	case end == s.usingEnd:
		return u // What counts is how the name is used afterwards.
	case next.isName() || next == scopeOp || next == '.' || next == '[' || next == arrow || next == '=':
		if s.before(i, 1) != '&' || next == scopeOp {
			return u
		}
	}
	return u | anyUse
}

// callAt tells what kind of call has its arguments at open.
func (s *scanner) callAt(open int32) use {
	if s.after[open] == open+2 {
		return calledWith(0)
	}
	u, fewest, most := named, 1, 1
	sure := true // each comma is known to end an argument
	for i := open + 1; i < s.after[open]-1; i = s.step(i) {
		switch s.syms[i] {
		case '{':
			if i == open+1 || s.syms[i-1] == ',' {
				return anyUse
			}
		case literal:
			if c := s.text(i)[0]; c == 'n' || c == '_' {
				u |= withNull
			}
		case ',':
			if most++; sure {
				fewest++
			}
		case ellipsis:
			fewest, most, sure = 0, maxArity, false
		case '<', '?':
			sure = false
		}
	}
	return u | arities(fewest, most)
}

// mayBeCalled reports whether arguments may follow the name that ends at end, as in (x.f)(). Short of taking its
// address, nothing else can be done with a non-static member function.
func (s *scanner) mayBeCalled(end int32, u use) bool {
	if s.syms[end] == '<' {
		return !s.syms[end-1].isName() || s.info(s.syms[end-1]).memberTemplate
	}
	for limit := end + maxIndirection; s.syms[end] == ')' && end < limit; {
		end++
	}
	return u&applied != 0 || s.syms[end] == '(' || s.syms[end] == ')'
}
