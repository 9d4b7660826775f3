package cxx

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

// describe spells each token after a letter for its kind.
func describe(f *File, tokens []Token) string {
	var parts []string
	for _, t := range tokens {
		parts = append(parts, string("?insc.h"[t.Kind])+f.Text(t))
	}
	return strings.Join(parts, " ")
}

var tokenCases = []struct{ name, src, want string }{
	{"longest match", "a<<=b->*c...<=>", "ia .<<= ib .->* ic .... .<=>"},
	{"launch", "k<<<1,2>>>()", "ik .<< .< n1 ., n2 .>> .> .( .)"},
	{"numbers", "1'000'000ull 0x1p-3f .5e+2_km 1+2", "n1'000'000ull n0x1p-3f n.5e+2_km n1 .+ n2"},
	{"literals", `u8"a\"b"_s L'\'' x"y"`, `su8"a\"b"_s cL'\'' ix s"y"`},
	{"raw string", "R\"x(a)\"\n#b\\\n)x\"sv c", "sR\"x(a)\"\n#b\\\n)x\"sv ic"},
	{"no continued line ends a raw string", "R\"()\\\n\")\" c", "sR\"()\\\n\")\" ic"},
	{"continued lines", "in\\\nt a -\\ \r\n> b", "iint ia .-> ib"},
	{"continued comment", "a // b \\\n c\nd /* e\n */ f", "ia id if"},
	{"byte order mark", "\xef\xbb\xbfint", "iint"},
	{"Latin-1", "caf\xe9 /* \xff */ \"\xe9\"", "icaf\xe9 s\"\xe9\""},
	{"open quote", "don't x\ny", "idon ?'t x iy"},
	{"open comment", "a /* b", "ia"},
	{"stray bytes", "@ \\ a", "?@ ?\\ ia"},
	{"scope after angle", "v<::T> a<:1:>", "iv .< .:: iT .> ia .<: n1 .:>"},
	{"hash inside a line", "a # b", "ia .# ib"},
}

func TestTokens(t *testing.T) {
	for _, c := range tokenCases {
		f := Lex([]byte(c.src))
		if got := describe(f, f.Tokens); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestDirectivesAndPositionsIgnoreHowTheFileWasSaved(t *testing.T) {
	const src = "#include <a//b.h> // one\nx\n /* two */ # define F(y) \\\n y<1>\n" +
		"#if __has_include(\"c\\\")\n# 7 \"f.h\" 3\n  z\n#endif"
	want := []string{
		"iinclude h<a//b.h>", "idefine iF .( iy .) iy .< n1 .>", `iif i__has_include .( h"c\" .)`, `n7 s"f.h" n3`, "iendif",
	}
	for _, text := range []string{
		src, "\xef\xbb\xbf" + src, strings.ReplaceAll(src, "\n", "\r\n"), strings.ReplaceAll(src, "\n", "\r"),
	} {
		f := Lex([]byte(text))
		var got []string
		for _, d := range f.Directives {
			got = append(got, describe(f, d.Tokens))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q: directives are %q", text, got)
		}
		if d := f.Directives[1]; f.Name(d) != "define" || d.Next != 1 || d.Tokens[2].SpaceBefore {
			t.Errorf("%q: the #define is %+v", text, d)
		}
		if c := f.Comments[0]; len(f.Comments) != 2 || text[c.Off:c.End] != "// one" {
			t.Errorf("%q: comments are %v", text, f.Comments)
		}
		if line, column := f.Position(f.Tokens[1].Off); line != 7 || column != 3 {
			t.Errorf("%q: z is at %d:%d", text, line, column)
		}
		if line, column := f.Position(f.Directives[0].Off); line != 1 || column != 1 {
			t.Errorf("%q: the first # is at %d:%d", text, line, column)
		}
	}
}

// FuzzLex checks that tokens, directives and comments are in order and that nothing but blanks lies outside them.
func FuzzLex(f *testing.F) {
	for _, c := range tokenCases {
		f.Add([]byte(c.src))
	}
	f.Add([]byte("#include <a\n#if __has_include(<b>) /* c\n */\\\n"))
	f.Fuzz(func(t *testing.T, src []byte) {
		file := Lex(src)
		rest := bytes.Clone(src)
		blank := func(off, end, previous int32) int32 {
			if off < previous || end <= off || int(end) > len(src) {
				t.Fatalf("range %d:%d comes after %d", off, end, previous)
			}
			clear(rest[off:end])
			return end
		}
		var token, directive, comment int32
		for _, x := range file.Tokens {
			token = blank(x.Off, x.End, token)
		}
		for _, x := range file.Directives {
			directive = blank(x.Off, x.End, directive)
		}
		for _, x := range file.Comments {
			comment = blank(x.Off, x.End, comment)
		}
		rest, _ = unsplice(rest[bomLength(src):])
		if left := bytes.Trim(rest, "\x00 \t\f\v\r\n"); len(left) > 0 {
			t.Fatalf("%q is in no token", left)
		}
	})
}

func BenchmarkLex(b *testing.B) {
	const line = "template <typename _Tp> inline const std::vector<_Tp>& pick(int index = 0) { return table[index + 1]; }\n"
	src := bytes.Repeat([]byte(line), 100_000) // 3 million tokens
	b.SetBytes(int64(len(src)))
	for b.Loop() {
		Lex(src)
	}
}
