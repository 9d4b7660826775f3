// Package python parses Python 3 into a syntax tree, and finds a file's imports.
//
// It takes the grammar of Python 3.14, and some text that CPython would reject. Annotations and
// type parameters are parsed and left out of the tree.
package python

import "strings"

// MaxDepth is the deepest nesting of brackets and blocks that Parse accepts, and a tenth of the
// longest chain of operators or calls. CPython stops at 200 brackets and 100 blocks.
const MaxDepth = 300

// Kind says what a Node is, and so what its Text and Kids hold. A kid in brackets may be nil.
type Kind uint8

// The kinds of expression.
const (
	Name          Kind = iota // Text; also True, False, None and ...
	Number                    // Text as written
	Str                       // Text is the value
	FString                   // Str and Field nodes
	Field                     // the value, and perhaps the format; Text is "=", "!r" and the like
	List                      // elements
	Tuple                     // elements
	Set                       // elements
	Dict                      // Pair and DoubleStar nodes
	Pair                      // key, value
	Star                      // *value
	DoubleStar                // **value
	Comprehension             // element (a Pair for a dict), then For and If nodes with no body
	Attribute                 // value; Text is the attribute
	Index                     // value, index
	Slice                     // [from], [to], [step]
	Call                      // function, arguments
	Keyword                   // value; Text is the name
	Unary                     // operand; Text is the operator, which may be "not", "await" or "yield"
	Binary                    // left, right; Text is the operator, which may be "and" or "or"
	Compare                   // the first operand, then a Unary such as "not in" for each further one
	Ternary                   // condition, then, else
	Walrus                    // target, value
	Lambda                    // Parameters, a Return
	Parameters                // Parameter nodes
	Parameter                 // [default]; Text is the name, after its * or **
)

// The kinds of statement. An expression may stand as one.
const (
	Block     Kind = iota + 64 // statements
	Assign                     // targets, value
	AugAssign                  // target, value; Text is the operator without its =
	If                         // condition, body, [else]
	For                        // target, iterable, body, [else]
	While                      // condition, body, [else]
	Try                        // body, [else], [finally], then an Except for each handler
	Except                     // [type], body
	With                       // a Pair of value and [target] for each item, then the body
	Match                      // subject, then a Pair of a Tuple of the pattern's Str nodes and body for each case
	Def                        // Parameters, body; Text is the name
	Class                      // a Tuple of bases, body; Text is the name
	Return                     // [value]
	Import                     // Alias nodes
	From                       // Alias nodes; Text is the module with its leading dots
	Alias                      // Text is the name; the kid, if any, is the Name it is bound to
	Simple                     // operands; Text is the keyword: pass, break, raise, global, del...
)

// Node is a node of the syntax tree.
type Node struct {
	Kind Kind
	Line int
	Text string
	Kids []*Node
}

// Walk calls visit on n and, where visit returns true, on the nodes below it.
func (n *Node) Walk(visit func(*Node) bool) {
	if n != nil && visit(n) {
		for _, kid := range n.Kids {
			kid.Walk(visit)
		}
	}
}

// Dotted returns "a.b.c" for that expression, and "" for one of another shape.
func (n *Node) Dotted() string {
	if n.Kind == Name {
		return n.Text
	}
	if n.Kind == Attribute {
		if base := n.Kids[0].Dotted(); base != "" {
			return base + "." + n.Text
		}
	}
	return ""
}

// Parse returns the Block of a file's statements. An error is a *SyntaxError.
func Parse(src []byte) (tree *Node, err error) {
	defer catch(&err)
	p := parser{tokens: lex(src)}
	return p.statements(tEnd), nil
}

// Lines returns the words and operators of each logical line, and each string as a quote followed
// by its value. It suits Cython, which has Python's tokens and a grammar of its own.
func Lines(src []byte) (lines []Line, err error) {
	defer catch(&err)
	var line Line
	depth := 0
	for _, t := range lex(src) {
		switch t.kind {
		case tIndent:
			depth++
		case tDedent:
			depth--
		case tNewline:
			lines, line = append(lines, line), Line{}
		case tName, tNumber, tOp, tString:
			if line.Number == 0 {
				line.Number, line.Indented = t.line, depth > 0
			}
			if t.kind == tString {
				t.text = `"`
				for _, part := range t.parts {
					t.text += part.Text
				}
			}
			line.Words = append(line.Words, t.text)
		}
	}
	return lines, nil
}

// Line is a logical line.
type Line struct {
	Number   int
	Indented bool
	Words    []string
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func lex(src []byte) []token {
	l := lexer{src: lineEnds.Replace(strings.TrimPrefix(string(src), "\ufeff")), line: 1}
	return l.file()
}

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *SyntaxError:
		*err = r
	default:
		panic(r)
	}
}
