package portability

import (
	"bytes"
	"slices"
	"strings"

	"rules_cudaext/internal/cxx"
)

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
