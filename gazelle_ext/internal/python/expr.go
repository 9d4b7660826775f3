package python

import (
	"slices"
	"strings"
)

type parser struct {
	tokens []token // the last is tEnd
	pos    int
	depth  int
}

var keywords = strings.Fields(`and as assert async await break class continue def del elif else except
	finally for from global if import in is lambda nonlocal not or pass raise return try while with yield`)

func (p *parser) peek() token { return p.tokens[p.pos] }

func (p *parser) next() token {
	t := p.peek()
	p.pos = min(p.pos+1, len(p.tokens)-1)
	return t
}

// ahead reports whether the token n places on is one of these words or operators.
func (p *parser) ahead(n int, texts ...string) bool {
	t := p.tokens[min(p.pos+n, len(p.tokens)-1)]
	return (t.kind == tOp || t.kind == tName) && slices.Contains(texts, t.text)
}

func (p *parser) at(texts ...string) bool { return p.ahead(0, texts...) }

func (p *parser) accept(text string) bool {
	if !p.at(text) {
		return false
	}
	p.pos++
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		fail(p.peek().line, "expected %q", text)
	}
}

func (p *parser) name() string {
	t := p.next()
	if t.kind != tName || slices.Contains(keywords, t.text) {
		fail(t.line, "expected a name")
	}
	return t.text
}

func (p *parser) node(kind Kind, text string, kids ...*Node) *Node {
	line := p.peek().line
	if len(kids) > 0 && kids[0] != nil {
		line = kids[0].Line
	}
	return &Node{Kind: kind, Line: line, Text: text, Kids: kids}
}

// deeper counts weight against the depth of the tree, and returns the depth to go back to.
func (p *parser) deeper(weight int) int {
	if p.depth += weight; p.depth > 10*MaxDepth {
		fail(p.peek().line, "the code nests more than %d deep", MaxDepth)
	}
	return p.depth - weight
}

func (p *parser) back(depth int) { p.depth = depth }

func (p *parser) startsExpression() bool {
	t := p.peek()
	return t.kind == tNumber || t.kind == tString || t.kind == tName && !slices.Contains(keywords, t.text) ||
		p.at("(", "[", "{", "-", "+", "~", "*", "...", "not", "lambda", "await", "yield")
}

// commas parses one item, or several as a Tuple.
func (p *parser) commas(item func() *Node) *Node {
	first := item()
	if !p.at(",") {
		return first
	}
	tuple := p.node(Tuple, "", first)
	for p.accept(",") && (p.startsExpression() || p.at(":")) && (!p.at(":") || !p.inStatement()) {
		tuple.Kids = append(tuple.Kids, item())
	}
	return tuple
}

// inStatement reports whether the colon at hand ends a statement's head and not a slice.
func (p *parser) inStatement() bool { return p.tokens[p.pos+1].kind == tNewline }

func (p *parser) expressions() *Node { return p.commas(p.expression) }

func (p *parser) targets() *Node {
	return p.commas(func() *Node {
		if p.accept("*") {
			return p.node(Star, "", p.binary(bitOr))
		}
		return p.binary(bitOr)
	})
}

func (p *parser) expression() *Node {
	defer p.back(p.deeper(10))
	switch {
	case p.accept("*"):
		return p.node(Star, "", p.expression())
	case p.accept("**"):
		return p.node(DoubleStar, "", p.expression())
	case p.accept("lambda"):
		parameters := p.parameters(":")
		return p.node(Lambda, "", parameters, p.node(Return, "", p.expression()))
	case p.accept("yield"):
		if p.accept("from"); p.startsExpression() {
			return p.node(Unary, "yield", p.expressions())
		}
		return p.node(Unary, "yield", p.node(Name, "None"))
	}
	value := p.binary(1)
	switch {
	case p.accept(":="):
		return p.node(Walrus, "", value, p.expression())
	case p.accept("if"):
		condition := p.binary(1)
		p.expect("else")
		return p.node(Ternary, "", condition, value, p.expression())
	}
	return value
}

const (
	negation   = 3
	comparison = 4
	bitOr      = 5
	sign       = 11
)

var precedence = map[string]int{
	"or": 1, "and": 2, "<": 4, ">": 4, "<=": 4, ">=": 4, "==": 4, "!=": 4, "in": 4, "not": 4, "is": 4,
	"|": 5, "^": 6, "&": 7, "<<": 8, ">>": 8, "+": 9, "-": 9, "*": 10, "/": 10, "//": 10, "%": 10, "@": 10, "**": 12,
}

func (p *parser) binary(lowest int) *Node {
	defer p.back(p.deeper(0))
	var left, compared *Node
	switch {
	case p.at("not"):
		p.deeper(10)
		left = p.node(Unary, p.next().text, p.binary(negation))
	case p.at("-", "+", "~", "await"):
		p.deeper(10)
		left = p.node(Unary, p.next().text, p.binary(sign))
	default:
		left = p.postfix()
	}
	for {
		op := p.peek().text
		level := precedence[op]
		if level < lowest || !p.at(op) {
			return left
		}
		p.next()
		p.deeper(1)
		if op == "not" {
			p.expect("in")
			op = "not in"
		} else if op == "is" && p.accept("not") {
			op = "is not"
		}
		right := p.binary(min(level+1, sign))
		if level != comparison {
			left = p.node(Binary, op, left, right)
			continue
		}
		if left != compared {
			left = p.node(Compare, "", left)
			compared = left
		}
		left.Kids = append(left.Kids, p.node(Unary, op, right))
	}
}

func (p *parser) postfix() *Node {
	defer p.back(p.deeper(0))
	for value := p.atom(); ; p.deeper(1) {
		switch {
		case p.accept("."):
			value = p.node(Attribute, p.name(), value)
		case p.accept("("):
			value = p.node(Call, "", append([]*Node{value}, p.elements(")")...)...)
		case p.accept("["):
			value = p.node(Index, "", value, p.commas(p.slice))
			p.expect("]")
		default:
			return value
		}
	}
}

func (p *parser) optional() *Node {
	if p.startsExpression() {
		return p.expression()
	}
	return nil
}

func (p *parser) slice() *Node {
	var from *Node
	if !p.at(":") {
		from = p.expression()
	}
	if !p.accept(":") {
		return from
	}
	n := p.node(Slice, "", from, p.optional(), nil)
	if p.accept(":") {
		n.Kids[2] = p.optional()
	}
	return n
}

// elements parses arguments or the inside of a display, through the closing bracket.
func (p *parser) elements(closer string) []*Node {
	var items []*Node
	for !p.at(closer) {
		var item *Node
		if closer == ")" && p.peek().kind == tName && p.ahead(1, "=") {
			name := p.name()
			p.next()
			item = p.node(Keyword, name, p.expression())
		} else if item = p.expression(); closer == "}" && p.accept(":") {
			item = p.node(Pair, "", item, p.expression())
		}
		if p.at("for", "async") {
			item = p.comprehension(item)
		}
		if items = append(items, item); !p.accept(",") {
			break
		}
	}
	p.expect(closer)
	return items
}

func (p *parser) comprehension(element *Node) *Node {
	defer p.back(p.deeper(0))
	n := p.node(Comprehension, "", element)
	for ; ; p.deeper(10) {
		p.accept("async")
		switch {
		case p.accept("for"):
			target := p.targets()
			p.expect("in")
			n.Kids = append(n.Kids, p.node(For, "", target, p.binary(1)))
		case p.accept("if"):
			n.Kids = append(n.Kids, p.node(If, "", p.binary(1)))
		default:
			return n
		}
	}
}

func (p *parser) atom() *Node {
	t := p.peek()
	switch {
	case t.kind == tNumber:
		return &Node{Kind: Number, Line: t.line, Text: p.next().text}
	case t.kind == tString:
		return p.strings()
	case p.accept("..."):
		return &Node{Kind: Name, Line: t.line, Text: t.text}
	case p.at("(", "[", "{"):
		return p.display()
	case t.kind != tName:
		fail(t.line, "expected an expression")
	}
	return &Node{Kind: Name, Line: t.line, Text: p.name()}
}

func (p *parser) display() *Node {
	open := p.next()
	n := &Node{Kind: List, Line: open.line}
	switch open.text {
	case "(":
		n.Kind, n.Kids = Tuple, p.elements(")")
		if before := p.tokens[p.pos-2]; len(n.Kids) == 1 && (before.kind != tOp || before.text != ",") {
			if n.Kids[0].Kind == Comprehension && n.Kids[0].Text == "" {
				n.Kids[0].Text = open.text
			}
			return n.Kids[0]
		}
	case "[":
		n.Kids = p.elements("]")
	default:
		n.Kind, n.Kids = Set, p.elements("}")
		if len(n.Kids) == 0 || n.Kids[0].Kind == Pair || n.Kids[0].Kind == DoubleStar {
			n.Kind = Dict
		}
	}
	// In [(x for x in y)] the comprehension is an element, and Text already holds its own bracket.
	if len(n.Kids) == 1 && n.Kids[0].Kind == Comprehension && n.Kids[0].Text == "" && n.Kind != Tuple {
		n.Kids[0].Text = open.text
		return n.Kids[0]
	}
	return n
}

// strings joins adjacent string literals.
func (p *parser) strings() *Node {
	n := &Node{Kind: Str, Line: p.peek().line}
	for p.peek().kind == tString {
		t := p.next()
		if n.Kids = append(n.Kids, t.parts...); strings.ContainsAny(t.text, "ft") {
			n.Kind = FString
		}
	}
	if n.Kind == FString {
		return n
	}
	var text strings.Builder
	for _, part := range n.Kids {
		text.WriteString(part.Text)
	}
	n.Text, n.Kids = text.String(), nil
	return n
}

// parameters parses a parameter list through closer. Only that of a def has annotations.
func (p *parser) parameters(closer string) *Node {
	list := p.node(Parameters, "")
	for !p.at(closer) {
		parameter := p.node(Parameter, "", nil)
		if p.at("*", "**", "/") {
			parameter.Text = p.next().text
		}
		if !p.at(",", closer) {
			parameter.Text += p.name()
		}
		if closer != ":" && p.accept(":") {
			p.expression()
		}
		if p.accept("=") {
			parameter.Kids[0] = p.expression()
		}
		if parameter.Text != "/" {
			list.Kids = append(list.Kids, parameter)
		}
		if !p.accept(",") {
			break
		}
	}
	p.expect(closer)
	return list
}
