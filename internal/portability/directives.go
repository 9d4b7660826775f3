package portability

import (
	"fmt"
	"slices"
	"strings"

	"rules_cudaext/internal/cxx"
	"rules_cudaext/internal/cxx/decl"
)

// directivesInMacros reports each macro call that has a directive among its arguments. gcc accepts that as an extension.
func (p *project) directivesInMacros(s *source) (findings []Finding) {
	// Only the outermost macro counts, since its arguments are read first.
	var next, name, closer int32
	reported := int32(-1)
	for _, d := range s.Lexed.Directives {
		for ; int(next) < len(s.Tokens) && s.Tokens[next].Off < d.Off; next++ {
			if s.Tokens[next].Op == '(' && next > closer && s.Tokens[s.Closer(next)].Off > d.Off && p.isMacro(s, s.Tokens[next-1]) {
				name, closer = next-1, s.Closer(next)
			}
		}
		if closer == 0 || closer < next || name == reported {
			continue
		}
		reported = name
		macro := s.Tokens[reported]
		if s.live(macro.Off)&Windows == 0 {
			continue
		}
		advice := "move it outside the call, or move this code into a function"
		if s.Lexed.Name(d) == "pragma" {
			advice = "use _Pragma, or move this code into a function"
		}
		line, _ := s.Lexed.Position(macro.Off)
		findings = append(findings, Finding{
			Rule: DirectiveInMacro,
			Message: fmt.Sprintf("#%s stands in an argument of the macro %s, called on line %d, and MSVC rejects that; %s",
				s.Lexed.Name(d), s.Lexed.Text(macro), line, advice),
			sites: []site{{s, macro.Off, d.Off, d.Off}},
		})
	}
	return findings
}

// isMacro reports whether a word names a macro with parameters that the unit defines, or one of torch's kind.
func (p *project) isMacro(s *source, t cxx.Token) bool {
	if t.Kind != cxx.Ident {
		return false
	}
	if d := s.enclosing(t.End); d != nil && d.Kind == decl.Function && s.Offset(d) == t.Off {
		return false // A macro of the function's name may be defined further down.
	}
	name := s.Lexed.Text(t)
	v := view{project: p, unit: s.unit(), platform: Windows}
	if seen := v.visible(p.macros[name]); len(seen) > 0 {
		return slices.ContainsFunc(seen, (*entity).functionLike)
	}
	family, _, _ := strings.Cut(name, "_")
	return name == strings.ToUpper(name) && p.functions[name] == nil &&
		(strings.Contains(name, "DISPATCH") || strings.HasSuffix(name, "_SWITCH") || name != family && (family == "AT" || family == "TORCH" || family == "C10"))
}
