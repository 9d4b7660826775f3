package python

import "strings"

// statements parses up to and through a token of kind end.
func (p *parser) statements(end tokenKind) *Node {
	block := p.node(Block, "")
	for p.peek().kind != end {
		if n := p.compound(); n != nil {
			block.Kids = append(block.Kids, n)
		} else {
			block.Kids = append(block.Kids, p.simpleLine()...)
		}
	}
	p.next()
	return block
}

func (p *parser) expectKind(kind tokenKind, what string) {
	if t := p.next(); t.kind != kind {
		fail(t.line, "expected %s", what)
	}
}

// suite parses a colon and the statements that follow it.
func (p *parser) suite() *Node {
	defer p.back(p.deeper(10))
	p.expect(":")
	if p.peek().kind != tNewline {
		return p.node(Block, "", p.simpleLine()...)
	}
	p.next()
	p.expectKind(tIndent, "an indented block")
	return p.statements(tDedent)
}

func (p *parser) clause(keyword string) *Node {
	if p.accept(keyword) {
		return p.suite()
	}
	return nil
}

// compound parses a statement that has a body, and returns nil at any other.
func (p *parser) compound() *Node {
	for p.accept("@") {
		p.expression()
		p.expectKind(tNewline, "the end of the line")
	}
	p.accept("async")
	switch {
	case p.accept("if"):
		return p.ifStatement()
	case p.accept("while"):
		return p.node(While, "", p.expression(), p.suite(), p.clause("else"))
	case p.accept("for"):
		target := p.targets()
		p.expect("in")
		return p.node(For, "", target, p.expressions(), p.suite(), p.clause("else"))
	case p.accept("try"):
		return p.tryStatement()
	case p.accept("with"):
		return p.withStatement()
	case p.accept("def"):
		name := p.definedName()
		p.expect("(")
		parameters := p.parameters(")")
		if p.accept("->") {
			p.expression()
		}
		return p.node(Def, name, parameters, p.suite())
	case p.accept("class"):
		name, bases := p.definedName(), p.node(Tuple, "")
		if p.accept("(") {
			bases.Kids = p.elements(")")
		}
		return p.node(Class, name, bases, p.suite())
	case p.at("match") && p.lineEndsInColon():
		return p.matchStatement()
	}
	return nil
}

// definedName parses a name and its type parameters.
func (p *parser) definedName() string {
	name := p.name()
	if p.accept("[") {
		p.parameters("]")
	}
	return name
}

func (p *parser) lineEndsInColon() bool {
	n := 0
	for p.tokens[p.pos+n+1].kind != tNewline {
		n++
	}
	return p.ahead(n, ":")
}

func (p *parser) ifStatement() *Node {
	defer p.back(p.deeper(1))
	n := p.node(If, "", p.expression(), p.suite())
	if p.accept("elif") {
		n.Kids = append(n.Kids, p.ifStatement())
	} else {
		n.Kids = append(n.Kids, p.clause("else"))
	}
	return n
}

func (p *parser) tryStatement() *Node {
	n := p.node(Try, "", p.suite(), nil, nil)
	for p.accept("except") {
		var caught *Node
		if p.accept("*"); !p.at(":") {
			caught = p.expressions()
		}
		if p.accept("as") {
			p.name()
		}
		n.Kids = append(n.Kids, p.node(Except, "", caught, p.suite()))
	}
	n.Kids[1] = p.clause("else")
	n.Kids[2] = p.clause("finally")
	return n
}

// skipTo passes tokens up to the first outside brackets that is text, and returns them.
func (p *parser) skipTo(text string) []token {
	start := p.pos
	for nesting := 0; nesting > 0 || !p.at(text); p.next() {
		if p.at("(", "[", "{") {
			nesting++
		} else if p.at(")", "]", "}") {
			nesting--
		} else if t := p.peek(); t.kind == tNewline || t.kind == tEnd {
			fail(t.line, "expected %q", text)
		}
	}
	return p.tokens[start:p.pos]
}

func (p *parser) withStatement() *Node {
	n := p.node(With, "")
	grouped := false
	if start := p.pos; p.accept("(") { // a bracket that the colon follows holds the items
		grouped = len(p.skipTo(")")) > 0 && p.ahead(1, ":")
		if p.pos = start; grouped {
			p.next()
		}
	}
	for {
		item := p.node(Pair, "", p.expression(), nil)
		if p.accept("as") {
			item.Kids[1] = p.binary(bitOr)
		}
		if n.Kids = append(n.Kids, item); !p.accept(",") || grouped && p.at(")") {
			break
		}
	}
	if grouped {
		p.expect(")")
	}
	n.Kids = append(n.Kids, p.suite())
	return n
}

func (p *parser) matchStatement() *Node {
	defer p.back(p.deeper(10))
	p.next()
	n := p.node(Match, "", p.expressions())
	p.expect(":")
	p.expectKind(tNewline, "the end of the line")
	p.expectKind(tIndent, "an indented block")
	for p.accept("case") {
		pattern := p.node(Tuple, "")
		for _, t := range p.skipTo(":") {
			pattern.Kids = append(pattern.Kids, t.parts...)
		}
		n.Kids = append(n.Kids, p.node(Pair, "", pattern, p.suite()))
	}
	p.expectKind(tDedent, `"case"`)
	return n
}

func (p *parser) simpleLine() []*Node {
	line := []*Node{p.simple()}
	for p.accept(";") && p.peek().kind != tNewline {
		line = append(line, p.simple())
	}
	p.expectKind(tNewline, "the end of the line")
	return line
}

func (p *parser) simple() *Node {
	switch {
	case p.accept("import"):
		return p.node(Import, "", p.aliases()...)
	case p.accept("from"):
		var module strings.Builder
		for p.at(".", "...") {
			module.WriteString(p.next().text)
		}
		if !p.at("import") {
			module.WriteString(p.dottedName())
		}
		n := p.node(From, module.String())
		p.expect("import")
		grouped := p.accept("(")
		if n.Kids = p.aliases(); grouped {
			p.expect(")")
		}
		return n
	case p.at("return"):
		n := &Node{Kind: Return, Line: p.next().line, Kids: []*Node{nil}}
		if p.startsExpression() {
			n.Kids[0] = p.expressions()
		}
		return n
	case p.at("pass", "break", "continue", "raise", "global", "nonlocal", "del", "assert"):
		t := p.next()
		n := &Node{Kind: Simple, Line: t.line, Text: t.text}
		for p.startsExpression() {
			if n.Kids = append(n.Kids, p.expression()); !p.accept(",") && !p.accept("from") {
				break
			}
		}
		return n
	case p.at("type") && p.tokens[p.pos+1].kind == tName && p.ahead(2, "=", "["):
		n := p.node(Simple, p.next().text)
		p.definedName()
		p.expect("=")
		p.expression()
		return n
	}
	return p.assignment()
}

func (p *parser) assignment() *Node {
	first := p.expressions()
	if t := p.peek(); t.kind == tOp && len(t.text) > 1 && strings.HasSuffix(t.text, "=") {
		return p.node(AugAssign, strings.TrimSuffix(p.next().text, "="), first, p.expressions())
	}
	if p.accept(":") {
		if p.expression(); !p.at("=") {
			return p.node(Simple, "pass")
		}
	}
	if !p.at("=") {
		return first
	}
	n := p.node(Assign, "", first)
	for p.accept("=") {
		n.Kids = append(n.Kids, p.expressions())
	}
	return n
}

func (p *parser) dottedName() string {
	parts := []string{p.name()}
	for p.accept(".") {
		parts = append(parts, p.name())
	}
	return strings.Join(parts, ".")
}

func (p *parser) aliases() []*Node {
	var list []*Node
	for {
		alias := p.node(Alias, "*")
		if !p.accept("*") {
			alias.Text = p.dottedName()
		}
		if p.accept("as") {
			alias.Kids = []*Node{p.node(Name, p.name())}
		}
		if list = append(list, alias); !p.accept(",") || p.at(")") {
			return list
		}
	}
}
