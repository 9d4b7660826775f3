package cmake

import (
	"fmt"
	"strings"
)

// argument is one argument as it is written.
type argument struct {
	text    string
	quoted  bool
	literal bool // a bracket argument, in which nothing is expanded
}

// command is a call. One that opens a block holds the commands up to its end.
type command struct {
	name string // in lower case
	args []argument
	line int
	body []*command
	next *command // the elseif or else that follows
}

type parser struct {
	src  string
	pos  int
	line int
}

// maxNesting bounds blocks, calls, included files, variable references and generator expressions.
const maxNesting = 200

func parse(text []byte) ([]*command, error) {
	p := &parser{src: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), line: 1}
	commands, end, err := p.block(0)
	if err == nil && end != nil {
		err = fmt.Errorf("%d: %s() closes no block", end.line, end.name)
	}
	return commands, err
}

var blocks = map[string]bool{"if": true, "foreach": true, "while": true, "function": true, "macro": true, "block": true}

// block reads commands up to one that ends or divides a block, and returns that too.
func (p *parser) block(depth int) (commands []*command, end *command, err error) {
	if depth > maxNesting {
		return nil, nil, fmt.Errorf("%d: blocks nest more than %d deep", p.line, maxNesting)
	}
	for {
		c, err := p.command()
		if err != nil || c == nil || c.name == "else" || c.name == "elseif" || strings.HasPrefix(c.name, "end") && blocks[c.name[3:]] {
			return commands, c, err
		}
		commands = append(commands, c)
		for part := c; blocks[c.name]; part = part.next {
			if part.body, end, err = p.block(depth + 1); err != nil {
				return nil, nil, err
			}
			if end != nil && end.name == "end"+c.name {
				break
			}
			if end == nil || c.name != "if" || strings.HasPrefix(end.name, "end") {
				return nil, nil, fmt.Errorf("%d: %s() has no end%s()", c.line, c.name, c.name)
			}
			part.next = end
		}
	}
}

func (p *parser) advance(n int) string {
	text := p.src[p.pos : p.pos+n]
	p.pos, p.line = p.pos+n, p.line+strings.Count(text, "\n")
	return text
}

// bracket reads [=[ text ]=], if one starts here.
func (p *parser) bracket() (string, bool) {
	rest, ok := strings.CutPrefix(p.src[p.pos:], "[")
	body := strings.TrimLeft(rest, "=")
	if !ok || !strings.HasPrefix(body, "[") {
		return "", false
	}
	text, after, _ := strings.Cut(body[1:], "]"+rest[:len(rest)-len(body)]+"]")
	p.advance(len(p.src) - p.pos - len(after))
	return strings.TrimPrefix(text, "\n"), true
}

// skipBlanks passes white space and comments, and reports whether any text is left.
func (p *parser) skipBlanks() bool {
	for p.pos < len(p.src) {
		switch p.src[p.pos] {
		case ' ', '\t', '\n', '\f':
			p.advance(1)
		case '#':
			p.advance(1)
			if _, ok := p.bracket(); !ok {
				line, _, _ := strings.Cut(p.src[p.pos:], "\n")
				p.advance(len(line))
			}
		default:
			return true
		}
	}
	return false
}

func (p *parser) command() (*command, error) {
	if !p.skipBlanks() {
		return nil, nil
	}
	c := &command{line: p.line}
	name := strings.IndexAny(p.src[p.pos:], " \t\n(")
	c.name = strings.ToLower(p.advance(max(name, 0)))
	if !p.skipBlanks() || name <= 0 || p.src[p.pos] != '(' {
		return nil, fmt.Errorf("%d: expected a command", c.line)
	}
	p.advance(1)
	for open := 1; p.skipBlanks(); {
		if text, ok := p.bracket(); ok {
			c.args = append(c.args, argument{text, true, true})
			continue
		}
		switch p.src[p.pos] {
		case '(':
			open++
			c.args = append(c.args, argument{text: p.advance(1)})
		case ')':
			if open--; open == 0 {
				p.advance(1)
				return c, nil
			}
			c.args = append(c.args, argument{text: p.advance(1)})
		case '"':
			text := p.advance(p.quoted(p.pos) - p.pos)
			c.args = append(c.args, argument{text: strings.TrimSuffix(text[1:], `"`), quoted: true})
		default:
			c.args = append(c.args, argument{text: p.advance(p.unquoted() - p.pos)})
		}
	}
	return nil, fmt.Errorf("%d: the bracket of %s is never closed", c.line, c.name)
}

// quoted returns the end of the string that opens at i.
func (p *parser) quoted(i int) int {
	for i++; i < len(p.src) && p.src[i] != '"'; i++ {
		if p.src[i] == '\\' {
			i++
		}
	}
	return min(i+1, len(p.src))
}

// unquoted returns the end of a bare argument. Quotes inside one are part of it, as in -DA="b c".
func (p *parser) unquoted() int {
	i := p.pos
	for i < len(p.src) && strings.IndexByte(" \t\n()#", p.src[i]) < 0 {
		switch p.src[i] {
		case '\\':
			i += 2
		case '"':
			i = p.quoted(i)
		default:
			i++
		}
	}
	return min(i, len(p.src))
}
