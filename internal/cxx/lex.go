package cxx

import "bytes"

// Lex splits src into tokens, directives and comments, in time linear in its length. It never fails: a comment or a
// raw string that is not closed runs to the end of the text. The File refers to src, which must not change.
func Lex(src []byte) *File { return LexInto(nil, src) }

// LexInto is Lex with room for the tokens: the Tokens of a File that is no longer used.
func LexInto(room []Token, src []byte) *File {
	src = src[:min(len(src), MaxSize)]
	text, cuts := unsplice(src)
	const bytesPerToken = 4 // A little under what preprocessed headers have, so that the list is allocated once.
	if need := len(src)/bytesPerToken + 1; cap(room) < need {
		room = make([]Token, 0, need)
	}
	f := &File{Src: src, Tokens: room[:0]}
	l := lexer{file: f, text: text, cuts: cuts}
	l.run(bomLength(src))
	if cuts != nil {
		cuts.restore(f)
	}
	return f
}

type lexer struct {
	file *File
	text []byte // the source with continued lines joined
	cuts splices

	unclosedHeader int // no > lies between the last unclosed < of a header name and this offset
}

// wordByte holds the bytes of identifiers. Every byte past ASCII is one, whatever the file's encoding.
var wordByte = func() (is [256]bool) {
	for c := range is {
		is[c] = c >= 0x80 || c == '_' || c == '$' || isDigit(byte(c)) || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	return is
}()

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (l *lexer) at(i int) byte {
	if i < len(l.text) {
		return l.text[i]
	}
	return 0
}

func (l *lexer) run(i int) {
	text, tokens := l.text, l.file.Tokens
	lineStart, space := true, false
	hash := -1 // the index in tokens of the open directive's #
	for i < len(text) {
		c := text[i]
		t := Token{Off: int32(i), SpaceBefore: space}
		switch {
		case c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == 0:
			i, space = i+1, true
			continue
		case wordByte[c] && !isDigit(c):
			for i++; i < len(text) && wordByte[text[i]]; {
				i++
			}
			t.Kind = Ident
			if q := l.at(i); q == '"' || q == '\'' {
				t.Kind, i = l.prefixed(int(t.Off), i)
			}
		case c == '\n' || c == '\r':
			if hash >= 0 {
				tokens, hash = l.endDirective(tokens, hash, i), -1
			}
			i, lineStart, space = i+1, true, true
			continue
		case c == '/' && (l.at(i+1) == '/' || l.at(i+1) == '*'):
			i, space = l.comment(i), true
			continue
		case isDigit(c) || c == '.' && isDigit(l.at(i+1)):
			t.Kind, i = Number, l.number(i)
		case hash >= 0 && (c == '<' || c == '"') && l.wantsHeader(tokens[hash+1:]) && l.headerEnd(i) > 0:
			t.Kind, i = HeaderName, l.headerEnd(i)
		case c == '"' || c == '\'':
			t.Kind, i = l.quoted(i)
		default:
			if t.Op, i = l.punctuator(i); t.Op != 0 {
				t.Kind = Punct
			}
			if lineStart && t.Op == '#' {
				hash = len(tokens)
			}
		}
		t.End = int32(i)
		tokens = append(tokens, t)
		lineStart, space = false, false
	}
	if hash >= 0 {
		tokens = l.endDirective(tokens, hash, len(text))
	}
	l.file.Tokens = tokens
}

// endDirective moves tokens[hash:] into a directive, and returns the tokens before it.
func (l *lexer) endDirective(tokens []Token, hash, end int) []Token {
	l.file.Directives = append(l.file.Directives, Directive{
		Off:    tokens[hash].Off,
		End:    int32(end),
		Next:   int32(hash),
		Tokens: append([]Token(nil), tokens[hash+1:]...),
	})
	return tokens[:hash]
}

// wantsHeader reports whether a header name may follow the given start of a directive.
func (l *lexer) wantsHeader(directive []Token) bool {
	n := len(directive)
	if n == 1 {
		switch string(l.text[directive[0].Off:directive[0].End]) {
		case "include", "include_next", "import":
			return true
		}
	}
	return n > 2 && directive[n-1].Op == '(' &&
		bytes.HasPrefix(l.text[directive[n-2].Off:directive[n-2].End], []byte("__has_include"))
}

// headerEnd returns the end of the header name that starts at i, or 0 if it is not closed on its line.
func (l *lexer) headerEnd(i int) int {
	closer := l.text[i]
	if closer == '<' {
		if i < l.unclosedHeader {
			return 0
		}
		closer = '>'
	}
	for i++; i < len(l.text) && lineEnd(l.text, i) == 0; i++ {
		if l.text[i] == closer {
			return i + 1
		}
	}
	if closer == '>' {
		l.unclosedHeader = i
	}
	return 0
}

func (l *lexer) comment(start int) int {
	end := len(l.text)
	if body := l.text[start+2:]; l.text[start+1] == '*' {
		if n := bytes.Index(body, []byte("*/")); n >= 0 {
			end = start + n + len("/**/")
		}
	} else if n := bytes.IndexAny(body, "\r\n"); n >= 0 {
		end = start + n + len("//")
	}
	l.file.Comments = append(l.file.Comments, Comment{int32(start), int32(end)})
	return end
}

func (l *lexer) number(i int) int {
	for i++; i < len(l.text); i++ {
		c, before := l.text[i], l.text[i-1]|0x20
		sign := (c == '+' || c == '-') && (before == 'e' || before == 'p')
		separator := c == '\'' && wordByte[l.at(i+1)]
		if !wordByte[c] && c != '.' && !sign && !separator {
			break
		}
	}
	return i
}

// prefixed reads on from the word text[start:quote], which a quote follows.
func (l *lexer) prefixed(start, quote int) (Kind, int) {
	switch string(l.text[start:quote]) {
	case "L", "u", "U", "u8":
		return l.quoted(quote)
	case "R", "LR", "uR", "UR", "u8R":
		if l.text[quote] == '"' {
			return l.raw(quote)
		}
	}
	return Ident, quote
}

func (l *lexer) quoted(i int) (Kind, int) {
	quote, kind := l.text[i], String
	if quote == '\'' {
		kind = Char
	}
	for i++; i < len(l.text) && lineEnd(l.text, i) == 0; i++ {
		if l.text[i] == quote {
			return kind, l.suffix(i + 1)
		}
		if l.text[i] == '\\' && i+1 < len(l.text) && lineEnd(l.text, i+1) == 0 {
			i++
		}
	}
	return Other, i
}

// raw reads a raw string. It looks for the end in the original text, since lines do not continue inside one.
func (l *lexer) raw(quote int) (Kind, int) {
	const maxDelimiter = 16
	start := l.cuts.original(quote) + 1
	rest := l.file.Src[start:]
	delimiter, _, found := bytes.Cut(rest[:min(len(rest), maxDelimiter+1)], []byte{'('})
	if !found || bytes.ContainsAny(delimiter, " )\\\t\r\n") {
		return l.quoted(quote)
	}
	closer := []byte(")" + string(delimiter) + `"`)
	n := bytes.Index(rest, closer)
	if n < 0 {
		return Other, len(l.text)
	}
	return String, l.suffix(l.cuts.joined(start+n+len(closer)-1) + 1)
}

func (l *lexer) suffix(i int) int {
	if !isDigit(l.at(i)) {
		for wordByte[l.at(i)] {
			i++
		}
	}
	return i
}

type spelling struct {
	text string
	op   Op
}

// punctuators lists, by first byte, the spellings of several characters. The longest come first.
var punctuators = [128][]spelling{
	':': {{"::", Scope}, {":>", ']'}},
	'-': {{"->*", ArrowStar}, {"->", Arrow}, {"--", Dec}, {"-=", SubAssign}},
	'.': {{"...", Ellipsis}, {".*", DotStar}},
	'+': {{"++", Inc}, {"+=", AddAssign}},
	'<': {{"<<=", ShlAssign}, {"<=>", Spaceship}, {"<<", Shl}, {"<=", Le}, {"<%", '{'}, {"<:", '['}},
	'>': {{">>=", ShrAssign}, {">>", Shr}, {">=", Ge}},
	'=': {{"==", Eq}},
	'!': {{"!=", Ne}},
	'&': {{"&&", AndAnd}, {"&=", AndAssign}},
	'|': {{"||", OrOr}, {"|=", OrAssign}},
	'*': {{"*=", MulAssign}},
	'/': {{"/=", DivAssign}},
	'%': {{"%:%:", Paste}, {"%=", ModAssign}, {"%>", '}'}, {"%:", '#'}},
	'^': {{"^=", XorAssign}},
	'#': {{"##", Paste}},
}

// punctuator returns the punctuator at i, or 0 for a stray byte, and its end.
func (l *lexer) punctuator(i int) (Op, int) {
	c, next := l.text[i], l.at(i+1)
	if c < ' ' || c == '@' || c == '`' || c == '\\' || c == 0x7f {
		return 0, i + 1
	}
	for _, s := range punctuators[c] {
		end := i + len(s.text)
		if s.text[1] != next || end > len(l.text) || string(l.text[i:end]) != s.text {
			continue
		}
		if s.op == '[' && l.at(end) == ':' && l.at(end+1) != ':' && l.at(end+1) != '>' {
			break // vector<::T> holds no digraph.
		}
		return s.op, end
	}
	return Op(c), i + 1
}
