package prune

import (
	"bytes"
	"errors"
	"sort"
	"strconv"

	"rules_cudaext/internal/cxx"
)

// lookahead is how far past the last token, or before the first, the parser may read.
const lookahead = 16

// source is the text as tokens, with its brackets paired and its owners known.
type source struct {
	*symbols
	file  *cxx.File
	syms  []sym   // one for each token, then lookahead zeros
	after []int32 // for an opening bracket, the index after its partner
	own   []span  // the tokens that come from the user's files
}

// span is the tokens from lo up to, but without, hi.
type span struct{ lo, hi int32 }

func newSource(file *cxx.File, prunable func(string, bool) bool) (*source, error) {
	n := len(file.Tokens)
	s := &source{symbols: newSymbols(), file: file, syms: make([]sym, n+lookahead), after: make([]int32, n)}
	var open []int32
	for i, t := range file.Tokens {
		switch t.Kind {
		case cxx.Ident:
			s.syms[i] = s.intern(file.Bytes(t))
		case cxx.Punct:
			s.syms[i] = sym(t.Op)
		case cxx.Other:
			return nil, errors.New("the text holds something that is not a C++ token")
		default:
			s.syms[i] = literal
		}
		switch t.Op {
		case '(', '[', '{':
			open = append(open, int32(i))
		case ')', ']', '}':
			if len(open) == 0 || closer(s.syms[open[len(open)-1]]) != sym(t.Op) {
				return nil, errBrackets
			}
			s.after[open[len(open)-1]] = int32(i + 1)
			open = open[:len(open)-1]
		}
		if len(open) > maxNesting {
			return nil, errNesting
		}
	}
	if len(open) > 0 {
		return nil, errBrackets
	}
	return s, s.findOwners(prunable)
}

const maxNesting = 1024

var (
	errBrackets = errors.New("brackets do not pair up")
	errVisible  = errors.New("a namespace sees into more than " + strconv.Itoa(maxNesting) + " others")
	errNesting  = errors.New("brackets or namespaces nest more than " + strconv.Itoa(maxNesting) + " deep")
)

func closer(open sym) sym {
	switch open {
	case '(':
		return ')'
	case '[':
		return ']'
	}
	return '}'
}

// marker is a line marker: # line "path" flags.
type marker struct {
	line                   int
	path                   []byte // with its quotes
	enters, leaves, system bool
	externC                bool
}

func (s *source) marker(d cxx.Directive) (m marker, ok bool) {
	if len(d.Tokens) < 2 || d.Tokens[0].Kind != cxx.Number || d.Tokens[1].Kind != cxx.String {
		return m, false
	}
	line, err := strconv.Atoi(s.file.Text(d.Tokens[0]))
	m.line, m.path = line, s.file.Bytes(d.Tokens[1])
	for _, flag := range d.Tokens[2:] {
		switch s.file.Src[flag.Off] {
		case '1':
			m.enters = true
		case '2':
			m.leaves = true
		case '3':
			m.system = true
		case '4':
			m.externC = true
		}
	}
	return m, err == nil
}

// findOwners follows the include stack. A file's owner is settled when it is entered: later markers change the path
// for #line, and the system flag for each macro that came from a system header.
func (s *source) findOwners(prunable func(string, bool) bool) error {
	stack := []bool{false}
	from := int32(0)
	advance := func(to int32) {
		if to > from && !stack[len(stack)-1] {
			s.own = append(s.own, span{from, to})
		}
		from = to
	}
	for _, d := range s.file.Directives {
		m, ok := s.marker(d)
		switch {
		case !ok:
			if name := s.file.Name(d); name != "pragma" && name != "ident" && name != "define" && name != "undef" {
				return errors.New("the text is not fully preprocessed: it holds #" + name)
			}
		case m.enters:
			advance(d.Next)
			path, err := strconv.Unquote(string(m.path))
			stack = append(stack, err == nil && prunable(path, m.system))
		case m.leaves && len(stack) > 1:
			advance(d.Next)
			stack = stack[:len(stack)-1]
		}
	}
	advance(s.count())
	return nil
}

func (s *source) count() int32 { return int32(len(s.file.Tokens)) }

// isOwn reports whether any token from lo up to hi comes from one of the user's files.
func (s *source) isOwn(lo, hi int32) bool {
	i := sort.Search(len(s.own), func(i int) bool { return s.own[i].hi > lo })
	return i < len(s.own) && s.own[i].lo < hi
}

func (s *source) text(i int32) []byte { return s.file.Bytes(s.file.Tokens[i]) }

// before returns the symbol n tokens before i.
func (s *source) before(i, n int32) sym {
	if i < n {
		return 0
	}
	return s.syms[i-n]
}

// step returns the index after the token at i, or after the whole group if it opens one.
func (s *source) step(i int32) int32 {
	if c := s.syms[i]; c == '(' || c == '[' || c == '{' {
		return s.after[i]
	}
	return i + 1
}

// stops reports whether the token at i ends a declaration, the group around it, or the text.
func (s *source) stops(i int32) bool {
	c := s.syms[i]
	return c == ';' || c == ')' || c == ']' || c == '}' || c == 0
}

// toSemicolon returns the index of the first token from i on that stops, outside any group.
func (s *source) toSemicolon(i int32) int32 {
	for !s.stops(i) {
		i = s.step(i)
	}
	return i
}

func (s *source) contains(r span, c sym) bool {
	for _, x := range s.syms[r.lo:r.hi] {
		if x == c {
			return true
		}
	}
	return false
}

// suffixes returns the spellings that a literal's suffix may have: for a number, each tail that starts with a letter
// or an underscore, since 1e3d and 0x1fh do not show where the digits end without being evaluated.
func (s *source) suffixes(i int32) [][]byte {
	const maxStandardSuffix = 3
	text := s.text(i)
	if s.file.Tokens[i].Kind != cxx.Number {
		if quote := bytes.LastIndexAny(text, `"'`); quote >= 0 && quote+1 < len(text) {
			return [][]byte{text[quote+1:]}
		}
		return nil
	}
	if n := bytes.IndexByte(text, '_'); n >= 0 {
		return [][]byte{text[n:]}
	}
	var tails [][]byte
	for n := len(text) - 1; n > 0 && n >= len(text)-maxStandardSuffix && text[n] >= 'A'; n-- {
		tails = append(tails, text[n:])
	}
	return tails
}
