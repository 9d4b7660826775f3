// Package cxx splits C, C++ and CUDA text into tokens, before or after preprocessing.
//
// It accepts any bytes. Tokens, directives and comments are offsets into the text as it was given, so a caller can
// quote or rewrite a file without changing its encoding or its line ends.
package cxx

import (
	"math"
	"sort"
	"sync"
)

// MaxSize is the length in bytes past which Lex reads no further. Callers refuse longer files.
const MaxSize = math.MaxInt32

// Kind is the lexical class of a token.
type Kind uint8

// The kinds of token.
const (
	Other      Kind = iota // a byte that starts no token, or a quote that is not closed on its line, with the rest of that line
	Ident                  // an identifier or a keyword
	Number                 // a preprocessing number, with its digit separators and suffix
	String                 // a string literal, raw or not, with its prefix and suffix
	Char                   // a character literal, with its prefix and suffix
	Punct                  // an operator or a punctuator; Token.Op says which
	HeaderName             // <a/b.h> or "a/b.h" after #include or __has_include(
)

// Op names a punctuator. One of a single character is that character, as in t.Op == '{'. A digraph has the Op of what
// it stands for, and a token of another kind has Op 0. CUDA's <<< is Shl and '<', and >>> is Shr and '>'.
type Op uint8

// The punctuators of several characters.
const (
	Scope     Op = 128 + iota // ::
	Arrow                     // ->
	ArrowStar                 // ->*
	DotStar                   // .*
	Ellipsis                  // ...
	Inc                       // ++
	Dec                       // --
	Shl                       // <<
	Shr                       // >>
	Le                        // <=
	Ge                        // >=
	Eq                        // ==
	Ne                        // !=
	Spaceship                 // <=>
	AndAnd                    // &&
	OrOr                      // ||
	AddAssign                 // +=
	SubAssign                 // -=
	MulAssign                 // *=
	DivAssign                 // /=
	ModAssign                 // %=
	AndAssign                 // &=
	OrAssign                  // |=
	XorAssign                 // ^=
	ShlAssign                 // <<=
	ShrAssign                 // >>=
	Paste                     // ##
)

// Token is the text Src[Off:End] of a File.
type Token struct {
	Off, End    int32
	Kind        Kind
	Op          Op
	SpaceBefore bool // white space or a comment comes right before it
	Spliced     bool // a backslash and a line end lie inside it, and are no part of its spelling
}

// Directive is a preprocessing directive or a line marker.
type Directive struct {
	Off, End int32   // from the # to the end of its last line, without the line end
	Next     int32   // the index in File.Tokens of the first token after it
	Tokens   []Token // what follows the #
}

// Comment is the text Src[Off:End] of a File, with its delimiters and without a line end.
type Comment struct{ Off, End int32 }

// File is lexed text. Each list is in the order of the text.
type File struct {
	Src        []byte
	Tokens     []Token // those outside directives, from every branch of every #if
	Directives []Directive
	Comments   []Comment

	indexLines sync.Once
	lineStarts []int32
}

// Bytes returns the spelling of a token. The caller must not change it.
func (f *File) Bytes(t Token) []byte {
	text := f.Src[t.Off:t.End]
	if t.Spliced {
		text, _ = unsplice(text)
	}
	return text
}

// Text returns the spelling of a token.
func (f *File) Text(t Token) string { return string(f.Bytes(t)) }

// Is reports whether a token is spelled s.
func (f *File) Is(t Token, s string) bool { return string(f.Bytes(t)) == s }

// Name returns the word after a directive's #, such as "include", or "" for a line marker or a lone #.
func (f *File) Name(d Directive) string {
	if len(d.Tokens) == 0 || d.Tokens[0].Kind != Ident {
		return ""
	}
	return f.Text(d.Tokens[0])
}

// Position returns the line and the column of an offset, both counted from 1. Columns count bytes, and a byte order
// mark takes none. Line markers have no effect on it.
func (f *File) Position(off int32) (line, column int) {
	f.indexLines.Do(func() {
		f.lineStarts = []int32{int32(bomLength(f.Src))}
		for i := 0; i < len(f.Src); i++ {
			if n := lineEnd(f.Src, i); n > 0 {
				i += n - 1
				f.lineStarts = append(f.lineStarts, int32(i+1))
			}
		}
	})
	off = max(off, f.lineStarts[0])
	line = sort.Search(len(f.lineStarts), func(i int) bool { return f.lineStarts[i] > off })
	return line, int(off-f.lineStarts[line-1]) + 1
}
