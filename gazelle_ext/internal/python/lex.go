package python

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

type tokenKind uint8

const (
	tEnd tokenKind = iota
	tName
	tNumber
	tString
	tOp
	tNewline
	tIndent
	tDedent
)

type token struct {
	kind  tokenKind
	text  string
	line  int
	parts []*Node // of a string: Str and Field nodes
}

// SyntaxError is text that is not Python, or that nests deeper than MaxDepth.
type SyntaxError struct {
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Message) }

// fail abandons the parse. Parse recovers the error.
func fail(line int, format string, args ...any) {
	panic(&SyntaxError{line, fmt.Sprintf(format, args...)})
}

type lexer struct {
	src   string
	pos   int
	line  int
	depth int // of f-strings
}

var operators = []string{
	"**=", "//=", ">>=", "<<=", "...", "->", ":=", "==", "!=", "<=", ">=", "**", "//", "<<", ">>",
	"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "@=",
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWord(c byte) bool {
	return c == '_' || c >= 0x80 || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func (l *lexer) peek(ahead int) byte {
	if l.pos+ahead < len(l.src) {
		return l.src[l.pos+ahead]
	}
	return 0
}

// file returns the tokens of a whole file, with its line structure.
func (l *lexer) file() []token {
	var tokens []token
	indents := []int{0}
	for {
		column := 0
		for ; strings.IndexByte(" \t\f", l.peek(0)) >= 0; l.pos++ {
			switch l.peek(0) {
			case ' ':
				column++
			case '\t':
				column += 8 - column%8
			default:
				column = 0
			}
		}
		line := l.logicalLine(false)
		if len(line) > 0 {
			at := line[0].line
			if column > indents[len(indents)-1] {
				indents = append(indents, column)
				tokens = append(tokens, token{kind: tIndent, line: at})
			}
			for ; column < indents[len(indents)-1]; indents = indents[:len(indents)-1] {
				tokens = append(tokens, token{kind: tDedent, line: at})
			}
			if column != indents[len(indents)-1] {
				fail(at, "the indentation matches no outer level")
			}
			tokens = append(append(tokens, line...), token{kind: tNewline, line: line[len(line)-1].line})
		}
		if l.pos >= len(l.src) {
			break
		}
	}
	for range indents[1:] {
		tokens = append(tokens, token{kind: tDedent, line: l.line})
	}
	return append(tokens, token{line: l.line})
}

// logicalLine reads through a line end outside brackets or, in the field of an f-string, up to
// what ends its expression.
func (l *lexer) logicalLine(field bool) []token {
	var tokens []token
	var open []int // the lines of the brackets that are not closed
	for l.pos < len(l.src) {
		c, start, line := l.peek(0), l.pos, l.line
		switch {
		case c == ' ' || c == '\t' || c == '\f':
			l.pos++
		case c == '#':
			for l.pos < len(l.src) && l.peek(0) != '\n' {
				l.pos++
			}
		case c == '\\' && l.peek(1) == '\n':
			l.pos, l.line = l.pos+2, l.line+1
		case c == '\n':
			l.pos, l.line = l.pos+1, l.line+1
			if len(open) == 0 && !field {
				return tokens
			}
		case field && len(open) == 0 && (c == '}' || c == ':' || (c == '!' || c == '=') && l.peek(1) != '='):
			return tokens
		case c == '"' || c == '\'':
			tokens = append(tokens, l.string(""))
		case isDigit(c) || c == '.' && isDigit(l.peek(1)):
			l.number()
			tokens = append(tokens, token{kind: tNumber, text: l.src[start:l.pos], line: line})
		case isWord(c):
			for isWord(l.peek(0)) {
				l.pos++
			}
			word := l.src[start:l.pos]
			if i := strings.IndexFunc(word, unicode.IsSpace); i >= 0 {
				fail(line, "Python takes no %U outside strings and comments; put a plain space there", []rune(word[i:])[0])
			}
			if q := l.peek(0); (q == '"' || q == '\'') && len(word) <= 2 && strings.Trim(word, "rRbBuUfFtT") == "" {
				tokens = append(tokens, l.string(strings.ToLower(word)))
			} else {
				tokens = append(tokens, token{kind: tName, text: word, line: line})
			}
		default:
			op := l.src[start : start+1]
			for _, long := range operators {
				if strings.HasPrefix(l.src[start:], long) {
					op = long
					break
				}
			}
			l.pos += len(op)
			if strings.IndexByte("([{", c) >= 0 {
				open = append(open, line)
			} else if strings.IndexByte(")]}", c) >= 0 && len(open) > 0 {
				open = open[:len(open)-1]
			}
			tokens = append(tokens, token{kind: tOp, text: op, line: line})
		}
	}
	if len(open) > 0 {
		fail(open[len(open)-1], "a bracket is never closed")
	}
	return tokens
}

func (l *lexer) number() {
	run := func(set string) {
		for strings.IndexByte(set, l.peek(0)) >= 0 {
			l.pos++
		}
	}
	if l.peek(0) == '0' && strings.IndexByte("xob", l.peek(1)|0x20) >= 0 {
		l.pos += 2
		run("0123456789abcdefABCDEF_")
		return
	}
	run("0123456789_.")
	if next := l.peek(1); l.peek(0)|0x20 == 'e' && (isDigit(next) || next == '+' || next == '-') {
		l.pos += 2
		run("0123456789_")
	}
	run("jJ")
}

func (l *lexer) string(prefix string) token {
	t := token{kind: tString, text: prefix, line: l.line}
	quote := l.src[l.pos : l.pos+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(l.src[l.pos:], triple) {
		quote = triple
	}
	l.pos += len(quote)
	t.parts = l.stringParts(quote, strings.Contains(prefix, "r"), strings.ContainsAny(prefix, "ft"))
	return t
}

// stringParts reads through end, which is a quote, or the brace that closes a format specification.
func (l *lexer) stringParts(end string, raw, formatted bool) []*Node {
	var parts []*Node
	var text strings.Builder
	first := l.line
	flush := func() {
		if text.Len() > 0 {
			parts = append(parts, &Node{Kind: Str, Text: text.String(), Line: first})
			text.Reset()
		}
	}
	for !strings.HasPrefix(l.src[l.pos:], end) {
		c := l.peek(0)
		switch {
		case l.pos >= len(l.src) || c == '\n' && len(end) == 1 && end != "}":
			fail(first, "a string is never closed")
		case c == '\\' && l.pos+1 < len(l.src) && (!formatted || l.peek(1) != '{' && l.peek(1) != '}'):
			l.escape(&text, raw)
		case formatted && (c == '{' || c == '}') && l.peek(1) == c && end != "}":
			text.WriteByte(c)
			l.pos += 2
		case formatted && c == '{':
			flush()
			parts = append(parts, l.field(raw))
		default:
			if c == '\n' {
				l.line++
			}
			text.WriteByte(c)
			l.pos++
		}
	}
	l.pos += len(end)
	flush()
	return parts
}

func (l *lexer) escape(text *strings.Builder, raw bool) {
	c := l.peek(1)
	if c == '\n' {
		l.line++
	}
	switch {
	case raw:
	case c == '\n':
		l.pos += 2
		return
	case c == '\'' || c == '"':
		text.WriteByte(c)
		l.pos += 2
		return
	case '0' <= c && c <= '7':
		code := rune(0)
		l.pos++
		for i := 0; i < 3 && '0' <= l.peek(0) && l.peek(0) <= '7'; i, l.pos = i+1, l.pos+1 {
			code = code*8 + rune(l.peek(0)-'0')
		}
		text.WriteRune(code)
		return
	case c == 'N' && l.peek(2) == '{': // a character by name stays as it is written
		n := max(3, strings.IndexByte(l.src[l.pos:min(len(l.src), l.pos+100)], '}')+1)
		text.WriteString(l.src[l.pos : l.pos+n])
		l.pos += n
		return
	default:
		if r, _, tail, err := strconv.UnquoteChar(l.src[l.pos:], 0); err == nil {
			text.WriteRune(r)
			l.pos = len(l.src) - len(tail)
			return
		}
	}
	text.WriteString(l.src[l.pos : l.pos+2])
	l.pos += 2
}

// field reads {expression=!r:specification} of an f-string.
func (l *lexer) field(raw bool) *Node {
	if l.depth++; l.depth > MaxDepth {
		fail(l.line, "f-strings nest more than %d deep", MaxDepth)
	}
	defer func() { l.depth-- }()
	l.pos++
	n := &Node{Kind: Field, Line: l.line}
	p := parser{tokens: append(l.logicalLine(true), token{line: l.line})}
	n.Kids = []*Node{p.expressions()}
	start := l.pos
	for l.pos < len(l.src) && l.peek(0) != ':' && l.peek(0) != '}' {
		l.pos++
	}
	if l.pos == len(l.src) || p.peek().kind != tEnd {
		fail(n.Line, "a field of an f-string is not well formed")
	}
	n.Text = l.src[start:l.pos]
	if l.pos++; l.src[l.pos-1] == ':' {
		n.Kids = append(n.Kids, &Node{Kind: FString, Line: l.line, Kids: l.stringParts("}", raw, true)})
	}
	return n
}
