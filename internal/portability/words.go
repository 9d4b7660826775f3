package portability

import (
	"bytes"
	"slices"

	"rules_cudaext/internal/cxx"
	"rules_cudaext/internal/cxx/decl"
)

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
