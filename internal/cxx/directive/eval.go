package directive

import (
	"strconv"
	"strings"

	"rules_cudaext/internal/cxx"
)

// A condition that nests deeper, or needs more macro replacements, is Maybe.
const (
	maxDepth      = 200
	maxExpansions = 1000
)

// Eval returns the value of an #if condition. What env does not know, a call such as
// __has_include(...), and text that is no valid condition are Maybe, unless && or || decide the
// result without them.
func Eval(condition string, env Env) Truth {
	return evaluate(condition, env).truth()
}

// Value returns the value of an integer expression that has no names, and whether it is one.
func Value(expression string) (int64, bool) {
	v := evaluate(expression, nil)
	return v.n, !v.unknown
}

func evaluate(text string, env Env) number {
	e := evaluator{env: env}
	e.expand(text, nil)
	v := e.conditional()
	v.unknown = v.unknown || e.failed || e.pos < len(e.items)
	return v
}

type number struct {
	n        int64
	unsigned bool
	unknown  bool
}

func (v number) truth() Truth {
	switch {
	case v.unknown:
		return Maybe
	case v.n != 0:
		return True
	}
	return False
}

func fromTruth(t Truth) number { return number{n: int64(t / True), unknown: t == Maybe} }

func fromBool(b bool) number {
	if b {
		return number{n: 1}
	}
	return number{}
}

// item is an operator, or with op 0 an operand.
type item struct {
	op    cxx.Op
	value number
}

type evaluator struct {
	env               Env
	items             []item
	pos               int
	depth, expansions int
	failed            bool
}

var wordOperators = map[string]cxx.Op{"and": cxx.AndAnd, "or": cxx.OrOr, "not": '!', "not_eq": cxx.Ne}

func (e *evaluator) macro(name string) Macro {
	if e.env == nil {
		return Macro{Defined: Maybe}
	}
	return e.env(name)
}

// expand appends the items of text. The names in open are being replaced, and stay as they are.
func (e *evaluator) expand(text string, open map[string]bool) {
	f := cxx.Lex([]byte(text))
	tokens := f.Tokens
	at := func(i int) cxx.Token {
		if i < len(tokens) {
			return tokens[i]
		}
		return cxx.Token{}
	}
	operand := func(v number) { e.items = append(e.items, item{value: v}) }
	for i := 0; i < len(tokens) && !e.failed; i++ {
		t, word := tokens[i], f.Text(tokens[i])
		switch {
		case t.Kind == cxx.Punct:
			e.items = append(e.items, item{op: t.Op})
		case t.Kind != cxx.Ident:
			operand(literal(word))
		case wordOperators[word] != 0:
			e.items = append(e.items, item{op: wordOperators[word]})
		case word == "defined":
			name := at(i + 1)
			if i++; name.Op == '(' && at(i+2).Op == ')' {
				name = at(i + 1)
				i += 2
			}
			e.failed = name.Kind != cxx.Ident
			operand(fromTruth(e.macro(f.Text(name)).Defined))
		case at(i+1).Op == '(':
			for nesting := 0; i+1 < len(tokens); {
				if i++; tokens[i].Op == '(' {
					nesting++
				} else if tokens[i].Op == ')' {
					if nesting--; nesting == 0 {
						break
					}
				}
			}
			operand(number{unknown: true})
		case word == "true" || word == "false":
			operand(fromBool(word == "true"))
		default:
			m := e.macro(word)
			if m.Defined != True || open[word] {
				operand(number{unknown: m.Defined == Maybe})
				continue
			}
			if e.expansions++; e.expansions > maxExpansions {
				e.failed = true
				return
			}
			if open == nil {
				open = map[string]bool{}
			}
			open[word] = true
			e.expand(m.Value, open)
			delete(open, word)
		}
	}
}

func literal(text string) number {
	if len(text) == 3 && text[0] == '\'' {
		return number{n: int64(text[1])}
	}
	digits := strings.TrimRight(strings.ReplaceAll(text, "'", ""), "uUlL")
	n, err := strconv.ParseUint(digits, 0, 64)
	return number{n: int64(n), unsigned: strings.ContainsAny(text, "uU") || int64(n) < 0, unknown: err != nil}
}

func (e *evaluator) accept(op cxx.Op) bool {
	if e.pos < len(e.items) && e.items[e.pos].op == op {
		e.pos++
		return true
	}
	return false
}

func (e *evaluator) enter() bool {
	e.depth++
	e.failed = e.failed || e.depth > maxDepth || e.pos == len(e.items)
	return !e.failed
}

func (e *evaluator) conditional() number {
	defer func() { e.depth-- }()
	if !e.enter() {
		return number{}
	}
	test := e.binary(1)
	if !e.accept('?') {
		return test
	}
	a := e.conditional()
	if !e.accept(':') {
		e.failed = true
	}
	b := e.conditional()
	a.unsigned = a.unsigned || b.unsigned
	b.unsigned = a.unsigned
	switch {
	case test.truth() == True || a == b:
		return a
	case test.truth() == False:
		return b
	}
	return number{unknown: true}
}

var precedence = map[cxx.Op]int{
	cxx.OrOr: 1, cxx.AndAnd: 2, '|': 3, '^': 4, '&': 5, cxx.Eq: 6, cxx.Ne: 6,
	'<': 7, '>': 7, cxx.Le: 7, cxx.Ge: 7, cxx.Shl: 8, cxx.Shr: 8, '+': 9, '-': 9, '*': 10, '/': 10, '%': 10,
}

func (e *evaluator) binary(lowest int) number {
	left := e.unary()
	for !e.failed && e.pos < len(e.items) {
		op := e.items[e.pos].op
		if precedence[op] < lowest {
			break
		}
		e.pos++
		left = apply(op, left, e.binary(precedence[op]+1))
	}
	return left
}

func (e *evaluator) unary() number {
	defer func() { e.depth-- }()
	if !e.enter() {
		return number{}
	}
	it := e.items[e.pos]
	e.pos++
	switch it.op {
	case 0:
		return it.value
	case '(':
		v := e.conditional()
		e.failed = e.failed || !e.accept(')')
		return v
	case '!':
		return fromTruth(e.unary().truth().Not())
	case '+', '-':
		return apply(it.op, number{}, e.unary())
	case '~':
		return apply('^', number{n: -1}, e.unary())
	}
	e.failed = true
	return number{}
}

func apply(op cxx.Op, a, b number) number {
	switch {
	case op == cxx.AndAnd:
		return fromTruth(min(a.truth(), b.truth()))
	case op == cxx.OrOr:
		return fromTruth(max(a.truth(), b.truth()))
	case a.unknown || b.unknown, (op == '/' || op == '%') && b.n == 0:
		return number{unknown: true}
	case op == cxx.Shl || op == cxx.Shr:
		b.unsigned = a.unsigned // a shift has the type of its left side
	}
	if a.unsigned || b.unsigned {
		return arithmetic(op, uint64(a.n), uint64(b.n), true)
	}
	return arithmetic(op, a.n, b.n, false)
}

func arithmetic[T int64 | uint64](op cxx.Op, a, b T, unsigned bool) number {
	var n T
	switch op {
	case cxx.Eq:
		return fromBool(a == b)
	case cxx.Ne:
		return fromBool(a != b)
	case '<':
		return fromBool(a < b)
	case '>':
		return fromBool(a > b)
	case cxx.Le:
		return fromBool(a <= b)
	case cxx.Ge:
		return fromBool(a >= b)
	case '|':
		n = a | b
	case '^':
		n = a ^ b
	case '&':
		n = a & b
	case cxx.Shl:
		n = a << uint64(b)
	case cxx.Shr:
		n = a >> uint64(b)
	case '+':
		n = a + b
	case '-':
		n = a - b
	case '*':
		n = a * b
	case '/':
		n = a / b
	case '%':
		n = a % b
	}
	return number{n: int64(n), unsigned: unsigned}
}
