package portability

import (
	"fmt"
	"slices"
	"strings"

	"rules_cudaext/internal/cxx"
)

// tensorTemplates holds torch's templates that take an element type. Those marked false have names that other libraries
// use too.
var tensorTemplates = map[string]bool{
	"data_ptr": true, "const_data_ptr": true, "mutable_data_ptr": true, "packed_accessor": true,
	"packed_accessor32": true, "packed_accessor64": true, "generic_packed_accessor": true,
	"TensorAccessor": true, "PackedTensorAccessor": true, "PackedTensorAccessor32": true, "PackedTensorAccessor64": true,
	"GenericPackedTensorAccessor": true, "accessor": false, "data": false, "item": false,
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
