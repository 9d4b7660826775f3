package decl

import "rules_cudaext/internal/cxx"

// name is a name with its qualifier. Its text is "" if there is none.
type name struct {
	text      string
	qualifier []string
	at        int32
}

// name reads a qualified name with any template arguments.
func (p *parser) name(i, end int32) (name, int32) {
	var n name
	if p.op(i, end) == cxx.Scope {
		n.qualifier, i = []string{""}, i+1
	}
	for {
		if p.is(i, end, "template") {
			i++
		}
		n.at = i
		switch {
		case p.is(i, end, "operator"):
			n.text, i = p.operator(i, end)
			return n, i
		case p.op(i, end) == '~' && p.ident(i+1, end):
			n.text = "~" + p.text(i+1)
			return n, p.skipAngles(i+2, end)
		case !p.ident(i, end):
			return name{}, i
		}
		n.text, i = p.text(i), p.skipAngles(i+1, end)
		if p.op(i, end) != cxx.Scope {
			return n, i
		}
		if i++; len(n.qualifier) < MaxDepth {
			n.qualifier = append(n.qualifier, n.text)
		} else {
			p.TooDeep = true
		}
	}
}

// operator reads an operator's name, up to its parameter list.
func (p *parser) operator(i, end int32) (string, int32) {
	text := []byte("operator")
	if i++; p.op(i, end) == '(' && p.op(i+1, end) == ')' {
		return "operator()", i + 2
	}
	for ; i < end && p.op(i, end) != '(' && p.op(i, end) != ';' && p.op(i, end) != '{'; i++ {
		if p.ident(i, end) {
			text = append(text, ' ')
		}
		text = append(text, p.Lexed.Bytes(p.Tokens[i])...)
	}
	return string(text), i
}

// head is a declaration as far as it has been read.
type head struct {
	Decl
	typed  bool // a type has been read
	name   name // the last name, which is the declared one unless another follows
	nested int  // open parentheses, as in void (*f(int))(int)
}

// declaration reads one declaration. It stops early at a word that can only start another, since a macro before that
// word needs no semicolon.
func (p *parser) declaration(i, end int32, c context) int32 {
	h := head{Decl: Decl{Flags: c.flags, Scope: c.scope, Whole: Range{Start: i}}}
	for i < end {
		t, done := p.Tokens[i], false
		switch {
		case t.Kind == cxx.Ident || t.Op == cxx.Scope || t.Op == '~':
			i, done = p.headWord(&h, i, end, c)
		case t.Kind == cxx.String && h.Flags.Has(Extern):
			if h.Flags &^= CLinkage; p.Lexed.Is(t, `"C"`) {
				h.Flags |= CLinkage
			}
			if i++; p.op(i, end) == '{' {
				c.flags = c.flags&^CLinkage | h.Flags&CLinkage
				p.declarations(p.inside(i), c)
				return p.Closer(i) + 1
			}
		case t.Op == '(':
			i, done = p.parenthesis(&h, i, end, c)
		case t.Op == ')' && h.nested > 0:
			i, h.nested = p.skipParens(i+1, end), h.nested-1
		case t.Op == ';' || t.Op == ',' || t.Op == '=' || t.Op == '{' || t.Op == ':':
			i, done = p.variable(&h, i, end)
		default:
			i = p.Closer(i) + 1
		}
		if done {
			break
		}
	}
	return i
}

func (p *parser) headWord(h *head, i, end int32, c context) (next int32, done bool) {
	switch w := p.word(i); w.role {
	case specifier:
		if w.flags != 0 && w.flags != Const && !h.typed {
			h.name = name{} // What came before was a macro.
		}
		h.Flags |= w.flags
		return i + 1, false
	case builtinType:
		h.typed, h.name = true, name{}
		return i + 1, false
	case attribute:
		return p.skipParens(i+1, end), false
	case typeOf:
		h.typed = true
		return p.skipParens(i+1, end), false
	case classKey:
		h.typed, h.name = true, name{}
		return p.record(i, end, h.Decl, c), false
	case opener:
		return p.opener(h, i, end)
	}
	h.typed = h.typed || h.name.text != ""
	h.name, next = p.name(i, end)
	return max(next, i+1), false
}

func (p *parser) opener(h *head, i, end int32) (next int32, done bool) {
	switch {
	case p.is(i, end, "using"):
		return p.using(i, end, h.Decl), true
	case !p.is(i, end, "template"):
		return i, true
	}
	next = p.skipAngles(i+1, end)
	switch next {
	case i + 1:
		h.Flags |= Instantiation
	case i + 3:
		h.Flags |= Specialization
	default:
		h.Flags, h.TemplateParams = h.Flags|Template, Range{i + 2, next - 1}
		if p.op(next-1, end) == cxx.Shr {
			h.TemplateParams.End = next // Half of the >> belongs to the last parameter.
		}
	}
	h.Whole.Start, h.typed, h.name = next, false, name{}
	return next, false
}

// variable ends a declarator that is not a function's.
func (p *parser) variable(h *head, i, end int32) (next int32, done bool) {
	named := h.typed && h.name.text != ""
	if !named && p.op(i, end) != ',' {
		return p.Closer(i) + 1, true
	}
	d := h.Decl
	d.Kind, d.Whole.End = Variable, i
	if d.Flags.Has(Typedef) {
		d.Kind = Alias
	} else if !d.Flags.Has(Extern) || p.op(i, end) == '=' || p.op(i, end) == '{' {
		d.Flags |= Defined
	}
	if named {
		p.add(d, h.name)
	}
	if p.op(i, end) == '{' {
		i = p.Closer(i) + 1
		return p.nextDeclarator(h, i, end)
	}
	for i < end && p.op(i, end) != ',' && p.op(i, end) != ';' {
		i = p.skip(i, end)
	}
	return p.nextDeclarator(h, i, end)
}

func (p *parser) nextDeclarator(h *head, i, end int32) (next int32, done bool) {
	if p.op(i, end) != ',' {
		return i, true
	}
	h.name, h.nested = name{}, 0
	return i + 1, false
}

// parenthesis reads from a ( that may open a parameter list, a macro's arguments or an inner declarator.
func (p *parser) parenthesis(h *head, open, end int32, c context) (next int32, done bool) {
	after := p.Closer(open) + 1
	if p.innerDeclarator(open, end) && (h.typed || h.name.text != "") {
		h.typed, h.name, h.nested = true, name{}, h.nested+1
		return open + 1, false
	}
	if h.name.text == "" || h.Flags.Has(Typedef) || after == open+1 {
		return after, false
	}
	d := h.Decl
	d.Params = p.inside(open)
	if !h.typed && !p.needsNoType(h) {
		if p.op(after, end) != '{' {
			h.Whole.Start, h.name = after, name{}
			return after, false
		}
		d.Kind = MacroBlock
	} else if first := p.Tokens[open+1].Kind; first == cxx.Number || first == cxx.String || first == cxx.Char {
		return after, false // an initializer, or an attribute macro after the type
	}
	i := after
	for range h.nested {
		for i = min(i+1, end); p.op(i, end) == '(' || p.op(i, end) == '['; {
			i = p.Closer(i) + 1
		}
	}
	i = p.trailer(&d, i, end)
	d.Whole.End = min(i, end)
	return p.function(h, d, i, end, c)
}

// innerDeclarator reports whether a parenthesis is the first one in (*p)(int), (&a)[3] or (CALL T::*m)().
func (p *parser) innerDeclarator(open, end int32) bool {
	if after := p.op(p.Closer(open)+1, end); after != '(' && after != '[' && after != ')' {
		return false
	}
	i := open + 1
	if p.ident(i, end) && LooksLikeMacro(p.Lexed.Bytes(p.Tokens[i])) && p.op(i+1, end) == '*' {
		return p.op(p.Closer(open)+1, end) == '('
	}
	for p.ident(i, end) && p.op(i+1, end) == cxx.Scope {
		i += 2
	}
	return p.op(i, end) == '*' || p.op(i, end) == '&'
}

// needsNoType reports whether a name is a constructor's, a destructor's or a conversion's.
func (p *parser) needsNoType(h *head) bool {
	n := h.name
	switch {
	case p.Tokens[n.at].Op == '~' || p.word(n.at).role == operatorWord:
		return true
	case len(n.qualifier) > 0:
		return *last(n.qualifier) == n.text
	}
	return h.Scope != nil && h.Scope.Class && h.Scope.Name == n.text
}

// trailer passes what may follow a parameter list, up to the body or the semicolon.
func (p *parser) trailer(d *Decl, i, end int32) int32 {
	const most = 16 // Past so many, these are macros that stand alone.
	for range most {
		switch op := p.op(i, end); {
		case op == '&' || op == cxx.AndAnd || op == '[':
			i = p.Closer(i) + 1
		case op == cxx.Arrow || p.is(i, end, "requires"):
			for i < end && p.op(i, end) != '{' && p.op(i, end) != ';' && p.op(i, end) != '=' {
				i = p.skip(i, end)
			}
			return i
		case p.is(i, end, "override") || p.is(i, end, "final"):
			d.Flags, i = d.Flags|Virtual, i+1
		case p.is(i, end, "const") || p.is(i, end, "volatile") || p.is(i, end, "try"):
			i++
		case p.ident(i, end) && (p.word(i).role == attribute || LooksLikeMacro(p.Lexed.Bytes(p.Tokens[i]))):
			i = p.skipParens(i+1, end)
		default:
			return i
		}
	}
	return i
}

// function reads what ends a function's declaration. If there is no such thing at i, the name was a macro's.
func (p *parser) function(h *head, d Decl, i, end int32, c context) (next int32, done bool) {
	switch p.op(i, end) {
	case ';', ',', '{':
	case '=':
		if p.is(i+1, end, "default") || p.is(i+1, end, "delete") {
			d.Flags |= Defined
		}
		i = min(i+2, end)
	case ':':
		i = p.skipInitializers(i, end)
	default:
		h.Whole.Start, h.typed, h.name, h.nested = d.Params.End+1, false, name{}, 0
		return h.Whole.Start, false
	}
	hasBody := p.op(i, end) == '{'
	if hasBody {
		d.Flags, d.Body = d.Flags|Defined, p.inside(i)
	}
	if d.Flags.Has(Defined) && d.Scope != nil && d.Scope.Class {
		d.Flags |= Inline
	}
	for d.Flags.Has(Friend|Local) && d.Scope != nil && d.Scope.Class {
		d.Scope, d.Flags = d.Scope.Parent, d.Flags&^(Private|Protected)
	}
	p.add(d, h.name)
	if !hasBody {
		return p.nextDeclarator(h, i, end)
	}
	p.locals(d.Body, c)
	for i = p.Closer(i) + 1; p.is(i, end, "catch") && p.skipParens(i+1, end) < end; {
		i = p.Closer(p.skipParens(i+1, end)) + 1
	}
	return i, true
}

// skipInitializers passes a constructor's initializer list.
func (p *parser) skipInitializers(i, end int32) int32 {
	for ; i < end && p.op(i, end) != ';'; i = p.Closer(i) + 1 {
		before := p.Tokens[i-1]
		if p.op(i, end) == '{' && before.Kind != cxx.Ident && before.Op != '>' && before.Op != cxx.Shr {
			break
		}
	}
	return i
}
