package portability

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"rules_cudaext/internal/cxx"
	"rules_cudaext/internal/cxx/decl"
)

// tensorTemplates holds torch's templates that take an element type. Those marked false have names that other libraries
// use too.
var tensorTemplates = map[string]bool{
	"data_ptr": true, "const_data_ptr": true, "mutable_data_ptr": true, "packed_accessor": true,
	"packed_accessor32": true, "packed_accessor64": true, "generic_packed_accessor": true,
	"TensorAccessor": true, "PackedTensorAccessor": true, "PackedTensorAccessor32": true, "PackedTensorAccessor64": true,
	"GenericPackedTensorAccessor": true, "accessor": false, "data": false, "item": false,
}

// words runs the rules that start from one word, in the code and in the replacement of each macro.
func (p *project) words(s *source) []Finding {
	findings := p.wordsIn(s, s.Lexed.Tokens)
	for _, d := range s.Lexed.Directives {
		if len(d.Tokens) > 2 && s.Lexed.Is(d.Tokens[0], "define") {
			findings = append(findings, p.wordsIn(s, d.Tokens[2:])...)
		}
	}
	return findings
}

func (p *project) wordsIn(s *source, tokens []cxx.Token) (findings []Finding) {
	var ssize []cxx.Token
	for i, t := range tokens {
		switch {
		case t.Kind != cxx.Ident:
		case i+2 < len(tokens) && tokens[i+1].Op == '<':
			if _, ok := tensorTemplates[string(s.Lexed.Bytes(t))]; ok && s.live(t.Off)&Windows != 0 {
				findings = append(findings, p.tensorLong(s, tokens, i)...)
			}
		case s.Lexed.Is(t, "ssize_t") && s.live(t.Off)&Windows != 0:
			qualified := i > 1 && tokens[i-1].Op == cxx.Scope && tokens[i-2].Kind == cxx.Ident && !tokens[i-1].SpaceBefore
			if !qualified {
				ssize = append(ssize, t)
			}
		}
	}
	return append(findings, p.ssizeT(s, ssize)...)
}

// tensorLong checks the first argument of the template at tokens[at].
func (p *project) tensorLong(s *source, tokens []cxx.Token, at int) []Finding {
	name := s.Lexed.Text(tokens[at])
	called := at > 0 && (tokens[at-1].Op == '.' || tokens[at-1].Op == cxx.Arrow || s.Lexed.Is(tokens[at-1], "template"))
	if !tensorTemplates[name] && (!called || !s.usesTorch()) {
		return nil
	}
	end := at + 2
	for end < len(tokens) && end < at+16 && (tokens[end].Kind == cxx.Ident || tokens[end].Op == cxx.Scope) {
		end++
	}
	if end == at+2 || end == len(tokens) || tokens[end].Op != '>' && tokens[end].Op != ',' {
		return nil
	}
	argument := tokens[at+2 : end]
	t := p.typeAt(s, argument)
	if t == nil || t.kind != scalar || t.name != "long" && t.name != "unsigned long" {
		return nil
	}
	right := strings.ReplaceAll(strings.ReplaceAll(t.name, "unsigned ", "u"), "long", "int64_t")
	f := Finding{Rule: TensorLong, sites: []site{s.tokenSite(tokens[at])}}
	f.Message = fmt.Sprintf("%s<%s> does not work on Windows, where %s has 32 bits and torch has no such element type; "+
		"use %s here and wherever the result goes", name, s.Lexed.Src[argument[0].Off:argument[len(argument)-1].End], t.name, right)
	f.Message = strings.Join(strings.Fields(f.Message), " ")
	if words := s.builtinRun(tokens, at+2); len(words) > 0 {
		f.edits = []edit{{s, words[0].Off, words[len(words)-1].End, right}}
		if own := s.builtinRun(tokens, s.receiver(tokens, at)); len(own) > 0 && s.spelling(own) == t.name {
			f.edits = append(f.edits, edit{s, own[0].Off, own[len(own)-1].End, right})
		}
	}
	return []Finding{f}
}

func (s *source) spelling(words []cxx.Token) string {
	texts := make([]string, len(words))
	for i, t := range words {
		texts[i] = s.Lexed.Text(t)
	}
	return builtin(texts).name
}

// builtinRun returns the keywords of a built-in type at tokens[i], after any const. It returns none if a qualifier
// stands among them.
func (s *source) builtinRun(tokens []cxx.Token, i int) []cxx.Token {
	is := func(i int) bool { return i < len(tokens) && builtinWords[string(s.Lexed.Bytes(tokens[i]))] }
	if i < len(tokens) && s.Lexed.Is(tokens[i], "const") {
		i++
	}
	end := i
	for is(end) {
		end++
	}
	if is(end+1) && tokens[end].Kind == cxx.Ident {
		return nil
	}
	return tokens[i:end]
}

// receiver returns the start of the statement, if that is "T* p = tensor." before tokens[at], and else len(tokens).
func (s *source) receiver(tokens []cxx.Token, at int) int {
	i := at - 1
	for i >= 0 && at-i < 32 && (tokens[i].Kind == cxx.Ident || tokens[i].Op == '.' || tokens[i].Op == cxx.Arrow) {
		i--
	}
	if i < 3 || tokens[i].Op != '=' {
		return len(tokens)
	}
	for i--; i >= 0 && at-i < 40 && (tokens[i].Kind == cxx.Ident || tokens[i].Op == '*'); {
		i--
	}
	if i >= 0 && tokens[i].Op != ';' && tokens[i].Op != '{' && tokens[i].Op != '}' {
		return len(tokens)
	}
	return i + 1
}

func (s *source) usesTorch() bool {
	for file := range s.roots()[0].unit().start {
		if slices.ContainsFunc(file.includes, func(i include) bool {
			folder, _, _ := strings.Cut(i.Path, "/")
			return folder == "torch" || folder == "ATen" || folder == "c10"
		}) {
			return true
		}
	}
	return false
}

// enclosing returns the last declaration that starts before an offset, or nil.
func (s *source) enclosing(off int32) *decl.Decl {
	i, _ := slices.BinarySearchFunc(s.outermost, off, func(d *decl.Decl, off int32) int { return int(s.Offset(d) - off) })
	if i == 0 {
		return nil
	}
	return s.outermost[i-1]
}

// typeAt returns the type that some words name on Windows, or nil.
func (p *project) typeAt(s *source, words []cxx.Token) *ctype {
	r := &reader{view: &view{project: p, unit: s.unit(), platform: Windows}, name: -2}
	if d := s.enclosing(words[0].Off); d != nil {
		r.scope = outer(d.QualifiedName())
		r.bound, _ = r.bind(&entity{Decl: d, file: s}, r.scope, nil)
		if local := s.localAlias(d, words); local != nil {
			words = local
		}
	}
	for _, t := range words {
		r.expand(s, t, -1, nil)
	}
	if t := r.parameter().typ; !r.failed {
		return t
	}
	return nil
}

// localAlias returns the words that a function's own typedef or alias gives the one word in use, or nil.
func (s *source) localAlias(d *decl.Decl, use []cxx.Token) (words []cxx.Token) {
	if len(use) != 1 || builtinWords[string(s.Lexed.Bytes(use[0]))] {
		return nil
	}
	const reach = 1024 // tokens
	body := s.Tokens[d.Body.Start:d.Body.End]
	n, _ := slices.BinarySearchFunc(body, use[0].Off, func(t cxx.Token, off int32) int { return int(t.Off - off) })
	body = body[max(0, n-reach):n]
	for i, t := range body {
		typedef := s.Lexed.Is(t, "typedef")
		if !typedef && !s.Lexed.Is(t, "using") {
			continue
		}
		statement := body[i+1 : i+1+max(0, slices.IndexFunc(body[i+1:], func(t cxx.Token) bool { return t.Op == ';' }))]
		named := func(t cxx.Token) bool { return bytes.Equal(s.Lexed.Bytes(t), s.Lexed.Bytes(use[0])) }
		if n := len(statement); typedef && n > 1 && named(statement[n-1]) {
			words = statement[:n-1]
		} else if !typedef && n > 2 && named(statement[0]) && statement[1].Op == '=' {
			words = statement[2:]
		}
	}
	return words
}

// ssizeT reports the uses of ssize_t, unless the unit defines it for Windows.
func (p *project) ssizeT(s *source, uses []cxx.Token) (findings []Finding) {
	if len(uses) == 0 {
		return nil
	}
	v := &view{project: p, unit: s.unit(), platform: Windows}
	if len(v.visible(p.macros["ssize_t"])) > 0 {
		return nil
	}
	include, ok := s.includeEdit(uses[0].Off)
	for _, t := range uses {
		scope := ""
		if d := s.enclosing(t.End); d != nil {
			scope = outer(d.QualifiedName())
			if s.localAlias(d, []cxx.Token{t}) != nil || s.definesAlias(t) {
				continue
			}
		}
		v.steps = 0
		if m := v.lookup(scope, []string{"ssize_t"}, false); m.name != "ssize_t" || m.entities == nil || m.entities[0].file != known() {
			continue
		}
		f := Finding{Rule: SsizeT, Message: "ssize_t is POSIX, and MSVC does not have it; use ptrdiff_t from <stddef.h>", sites: []site{s.tokenSite(t)}}
		if ok {
			f.edits = append(slices.Clip(include), edit{s, t.Off, t.End, "ptrdiff_t"})
		}
		findings = append(findings, f)
	}
	return findings
}

// definesAlias reports whether a word is the name in "using NAME =" or in "typedef T NAME;".
func (s *source) definesAlias(t cxx.Token) bool {
	tokens := s.Lexed.Tokens
	i, found := slices.BinarySearchFunc(tokens, t.Off, func(t cxx.Token, off int32) int { return int(t.Off - off) })
	return found && i > 0 && i+1 < len(tokens) && tokens[i-1].Kind == cxx.Ident && (tokens[i+1].Op == '=' || tokens[i+1].Op == ';')
}

// includeEdit makes sure that <stddef.h> is included before an offset. The new line goes after an #include, since some
// headers must come first, and one that no condition holds but those that hold the offset too.
func (s *source) includeEdit(before int32) (edits []edit, ok bool) {
	f := s.Lexed
	after := []int32{-1} // for each open #if, the end of its first #include
	have := []bool{false}
	for _, d := range f.Directives {
		if d.Off > before {
			break
		}
		switch name, top := f.Name(d), len(after)-1; {
		case strings.HasPrefix(name, "if"):
			after, have = append(after, -1), append(have, false)
		case name == "endif" && top > 0:
			after, have = after[:top], have[:top]
		case strings.HasPrefix(name, "el") && top > 0:
			after[top], have[top] = -1, false
		case name == "include" && len(d.Tokens) > 1:
			have[top] = have[top] || f.Is(d.Tokens[1], "<stddef.h>") || f.Is(d.Tokens[1], "<cstddef>")
			if after[top] < 0 {
				after[top] = d.End
			}
		}
	}
	if slices.Contains(have, true) {
		return nil, true
	}
	i := slices.IndexFunc(after, func(end int32) bool { return end >= 0 })
	if i < 0 || int(after[i]) == len(f.Src) {
		return nil, false
	}
	lineEnd := string(f.Src[after[i]])
	if bytes.HasPrefix(f.Src[after[i]:], []byte("\r\n")) {
		lineEnd = "\r\n"
	}
	return []edit{{s, after[i], after[i], lineEnd + "#include <stddef.h>"}}, true
}
