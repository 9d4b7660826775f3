package cxx

import (
	"bytes"
	"sort"
)

// A splice is a backslash and a line end taken out of the text. Both offsets are those of the byte that followed it.
type splice struct{ joined, original int }

type splices []splice

// unsplice joins continued lines. Like gcc and clang, it allows blanks after the backslash. Text with no continued
// line is returned as it is.
func unsplice(src []byte) ([]byte, splices) {
	var joined []byte
	var cuts splices
	copied := 0
	for i := 0; ; {
		n := bytes.IndexByte(src[i:], '\\')
		if n < 0 {
			break
		}
		backslash := i + n
		for i = backslash + 1; i < len(src) && (src[i] == ' ' || src[i] == '\t'); {
			i++
		}
		if n := lineEnd(src, i); n > 0 {
			i += n
			joined = append(joined, src[copied:backslash]...)
			cuts = append(cuts, splice{len(joined), i})
			copied = i
		}
	}
	if cuts == nil {
		return src, nil
	}
	return append(joined, src[copied:]...), cuts
}

// original returns where a byte of the joined text came from.
func (s splices) original(off int) int {
	i := sort.Search(len(s), func(i int) bool { return s[i].joined > off })
	if i == 0 {
		return off
	}
	return off - s[i-1].joined + s[i-1].original
}

// joined is the inverse of original.
func (s splices) joined(off int) int {
	i := sort.Search(len(s), func(i int) bool { return s[i].original > off })
	if i == 0 {
		return off
	}
	return off - s[i-1].original + s[i-1].joined
}

// span maps a range of the joined text, which is not empty, to the original.
func (s splices) span(off, end int32) (int32, int32) {
	return int32(s.original(int(off))), int32(s.original(int(end)-1) + 1)
}

// restore makes the offsets of a file that was lexed as joined text refer to the original.
func (s splices) restore(f *File) {
	s.restoreTokens(f.Src, f.Tokens)
	for i := range f.Directives {
		d := &f.Directives[i]
		d.Off, d.End = s.span(d.Off, d.End)
		s.restoreTokens(f.Src, d.Tokens)
	}
	for i := range f.Comments {
		c := &f.Comments[i]
		c.Off, c.End = s.span(c.Off, c.End)
	}
}

func (s splices) restoreTokens(src []byte, tokens []Token) {
	for i := range tokens {
		t := &tokens[i]
		length := t.End - t.Off
		t.Off, t.End = s.span(t.Off, t.End)
		t.Spliced = t.End-t.Off != length
		if t.Spliced && t.Kind == String {
			prefix, _, _ := bytes.Cut(src[t.Off:t.End], []byte{'"'})
			t.Spliced = !bytes.HasSuffix(prefix, []byte{'R'}) // A raw string keeps its backslashes.
		}
	}
}

// lineEnd returns the length of the line end at src[i:], or 0. LF, CRLF and a lone CR all end a line.
func lineEnd(src []byte, i int) int {
	switch {
	case i >= len(src) || src[i] != '\n' && src[i] != '\r':
		return 0
	case src[i] == '\r' && i+1 < len(src) && src[i+1] == '\n':
		return 2
	}
	return 1
}

func bomLength(src []byte) int {
	const bom = "\xef\xbb\xbf"
	if bytes.HasPrefix(src, []byte(bom)) {
		return len(bom)
	}
	return 0
}
