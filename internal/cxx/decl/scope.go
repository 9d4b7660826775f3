package decl

import "rules_cudaext/internal/cxx"

// A parser's methods take the index of a token and the end of the enclosing block, and return where to go on.
type parser struct {
	*File
	noAngles int32 // a search for a closing > failed here, so no < before it is tried again
}

// context is what a declaration inherits from the blocks around it.
type context struct {
	scope *Scope
	flags Flags
	depth int
}

func (p *parser) op(i, end int32) cxx.Op {
	if i >= end {
		return 0
	}
	return p.Tokens[i].Op
}

func (p *parser) ident(i, end int32) bool { return i < end && p.Tokens[i].Kind == cxx.Ident }

func (p *parser) is(i, end int32, text string) bool {
	return p.ident(i, end) && p.Lexed.Is(p.Tokens[i], text)
}

func (p *parser) text(i int32) string { return p.Lexed.Text(p.Tokens[i]) }

func (p *parser) word(i int32) word { return words[string(p.Lexed.Bytes(p.Tokens[i]))] }

func (p *parser) plain(i, end int32) bool { return p.ident(i, end) && p.word(i).role == plainName }

func (p *parser) inside(open int32) Range { return Range{open + 1, max(open+1, p.Closer(open))} }

// skip passes one token, one bracketed group, or a name with its template arguments.
func (p *parser) skip(i, end int32) int32 {
	if p.ident(i, end) {
		return p.skipAngles(i+1, end)
	}
	return p.Closer(i) + 1
}

// skipParens passes a parenthesised group, if there is one.
func (p *parser) skipParens(i, end int32) int32 {
	if p.op(i, end) == '(' {
		return p.Closer(i) + 1
	}
	return i
}

// skipAngles passes a template argument list, if there is one.
func (p *parser) skipAngles(start, end int32) int32 {
	if p.op(start, end) != '<' || start < p.noAngles {
		return start
	}
	depth, i := 0, start
	for ; i < end && p.Tokens[i].Op != ';'; i = p.Closer(i) + 1 {
		switch p.Tokens[i].Op {
		case '<':
			if i == start || p.ident(i-1, end) {
				depth++
			}
		case '>':
			depth--
		case cxx.Shr:
			depth -= 2
		case '{':
			if p.op(p.Closer(i)+1, end) != ',' && p.op(p.Closer(i)+1, end) != '>' {
				p.noAngles = i
				return start
			}
		}
		if depth <= 0 {
			return i + 1
		}
	}
	p.noAngles = i
	return start
}

// statementEnd returns the index of the next semicolon outside brackets.
func (p *parser) statementEnd(i, end int32) int32 {
	for i < end && p.Tokens[i].Op != ';' {
		i = p.Closer(i) + 1
	}
	return min(i, end)
}

// declarations reads the contents of a file, a namespace, a linkage block or a class.
func (p *parser) declarations(r Range, c context) {
	if c.depth++; c.depth > MaxDepth {
		p.TooDeep = true
		return
	}
	for i := r.Start; i < r.End; {
		switch {
		case p.is(i, r.End, "namespace"):
			i = p.namespace(i, r.End, c)
		case p.is(i, r.End, "public"):
			c.flags, i = c.flags&^(Private|Protected), i+1
		case p.is(i, r.End, "protected"):
			c.flags, i = c.flags&^Private|Protected, i+1
		case p.is(i, r.End, "private"):
			c.flags, i = c.flags&^Protected|Private, i+1
		case p.op(i, r.End) == ':':
			i++
		default:
			i = max(i+1, p.declaration(i, r.End, c))
		}
	}
}

func (p *parser) namespace(keyword, end int32, c context) int32 {
	i := p.skipAttributes(keyword+1, end)
	var n name
	if p.ident(i, end) {
		n, i = p.name(i, end)
	}
	if p.op(i, end) == '=' && n.text != "" {
		target, next := p.name(i+1, end)
		p.Decls = append(p.Decls, Decl{
			Kind: NamespaceAlias, Name: n.text, Qualifier: append(target.qualifier, target.text),
			Scope: c.scope, At: n.at, Whole: Range{keyword, next},
		})
		return next
	}
	for p.plain(i, end) { // a visibility macro
		i = p.skipParens(i+1, end)
	}
	if i = p.skipAttributes(i, end); p.op(i, end) != '{' {
		return i
	}
	for _, outer := range n.qualifier {
		c.scope = &Scope{Parent: c.scope, Name: outer}
	}
	c.depth += len(n.qualifier)
	c.scope = &Scope{Parent: c.scope, Name: n.text, Inline: keyword > 0 && p.is(keyword-1, end, "inline")}
	p.declarations(p.inside(i), c)
	return p.Closer(i) + 1
}

func (p *parser) skipAttributes(i, end int32) int32 {
	for {
		switch {
		case p.op(i, end) == '[' && p.op(i+1, end) == '[':
			i = p.Closer(i) + 1
		case p.ident(i, end) && p.word(i).role == attribute:
			i = p.skipParens(i+1, end)
		default:
			return i
		}
	}
}

// using reads a using-declaration, a using-directive or an alias.
func (p *parser) using(i, end int32, d Decl) int32 {
	end = p.statementEnd(i, end)
	d.Kind, d.Whole = Using, Range{i, end}
	if i++; p.is(i, end, "namespace") {
		d.Kind, i = UsingNamespace, i+1
	} else if p.is(i, end, "typename") {
		i++
	}
	n, i := p.name(i, end)
	if p.op(p.skipAttributes(i, end), end) == '=' {
		d.Kind = Alias
	}
	p.add(d, n)
	return end + 1
}

func (p *parser) add(d Decl, n name) {
	if n.text != "" {
		d.Name, d.Qualifier, d.At = n.text, n.qualifier, n.at
		p.Decls = append(p.Decls, d)
	}
}

// record reads from class, struct, union or enum to the end of the name, or of the body if there is one.
func (p *parser) record(keyword, end int32, d Decl, c context) int32 {
	enum, i := p.is(keyword, end, "enum"), keyword+1
	if enum && p.ident(i, end) && p.word(i).role == classKey {
		i++
	}
	var n name
	if i = p.skipAttributes(i, end); p.plain(i, end) || p.op(i, end) == cxx.Scope {
		n, i = p.name(i, end)
	}
	afterName := i
	if LooksLikeMacro([]byte(n.text)) { // class EXPORT Name {
		if next := p.skipParens(i, end); p.plain(next, end) && !p.is(next, end, "final") {
			exported, after := p.name(next, end)
			if p.op(after, end) == '{' || p.op(after, end) == ':' || p.is(after, end, "final") {
				n, i = exported, after
			}
		}
	}
	if p.is(i, end, "final") {
		i++
	}
	if p.op(i, end) == ':' {
		for i < end && p.op(i, end) != '{' && p.op(i, end) != ';' && (!p.ident(i, end) || p.word(i).role != classKey) {
			i = p.skip(i, end)
		}
	}
	d.Kind, d.Whole = Record, Range{keyword, min(i, end)}
	if p.op(i, end) != '{' {
		if p.op(i, end) != ';' {
			return afterName
		}
		if !d.Flags.Has(Friend) {
			p.add(d, n)
		}
		return i
	}
	d.Flags, d.Body = d.Flags|Defined, p.inside(i)
	p.add(d, n)
	if !enum {
		for _, outer := range n.qualifier {
			c.scope = &Scope{Parent: c.scope, Name: outer, Class: true}
		}
		c.depth += len(n.qualifier)
		c.scope, c.flags = &Scope{Parent: c.scope, Name: n.text, Class: true, TemplateParams: d.TemplateParams}, 0
		if p.is(keyword, end, "class") {
			c.flags = Private
		}
		p.declarations(d.Body, c)
	}
	return p.Closer(i) + 1
}

// locals reads the statements of a function's body that start with extern or void. They declare what is defined
// elsewhere.
func (p *parser) locals(body Range, c context) {
	if c.flags.Has(Local) {
		return
	}
	c.flags = c.flags&CLinkage | Local
	for i := body.Start; i < body.End; i++ {
		if before := p.Tokens[i-1].Op; before != ';' && before != '{' && before != '}' {
			continue
		}
		if p.is(i, body.End, "extern") || p.is(i, body.End, "void") && p.op(i+2, body.End) == '(' {
			i = max(i, p.declaration(i, body.End, c)-1)
		}
	}
}
