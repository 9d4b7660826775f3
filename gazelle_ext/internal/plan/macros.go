package plan

import (
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/internal/cxx/directive"
)

var (
	// Dependencies are those of a build for Linux.
	platformMacros = map[string]bool{
		"__linux__": true, "__linux": true, "__unix__": true, "__GNUC__": true,
		"_WIN32": false, "_WIN64": false, "__WIN32__": false, "_MSC_VER": false, "__MINGW32__": false, "__CYGWIN__": false,
		"__APPLE__": false, "__MACH__": false, "__ANDROID__": false, "__QNX__": false, "__FreeBSD__": false,
		"__HIPCC__": false, "__HIP_PLATFORM_AMD__": false, "__HIP_PLATFORM_HCC__": false, "__CUDACC_RTC__": false,
	}
	// The compiler, the toolkit or a library may define these.
	outsideMacro = regexp.MustCompile(`^_|VERSION|^(CUDART|THRUST|CUB|NCCL|TORCH|C10|AT|PY|Py|SWIG)`)
)

// env returns what is known of macros in a file of t. A name that nothing in sight defines is
// undefined, unless open is set.
func (p *planner) env(t *Target, open bool) directive.Env {
	return func(name string) directive.Macro {
		if value, ok := t.macros[name]; ok {
			return directive.Macro{Defined: directive.True, Value: value}
		}
		switch defined, known := platformMacros[name]; {
		case open:
		case known && !defined:
			return directive.Macro{}
		case known && name != "__GNUC__":
			return directive.Macro{Defined: directive.True, Value: "1"}
		case !outsideMacro.MatchString(name) && len(p.replacements(name)) == 0:
			return directive.Macro{}
		}
		return directive.Macro{Defined: directive.Maybe}
	}
}

// replacements returns what each #define of the name in the scope gives it.
func (p *planner) replacements(name string) []string {
	if p.macros == nil {
		p.macros = map[string][]string{}
		files := p.ofType(source.Header, source.CUDA, source.Host)
		for _, input := range p.templates {
			files = append(files, input)
		}
		p.tree.Sources.Preload(files)
		for _, file := range files {
			if f := p.tree.Sources.Load(file); f.Directives != nil {
				for macro, value := range f.Directives.Defines {
					p.macros[macro] = append(p.macros[macro], value)
				}
			}
		}
		if p.project != nil {
			for _, template := range p.project.Templates {
				for _, text := range template.Substitutions {
					if words := strings.Fields(text); len(words) > 1 && words[0] == "#define" {
						p.macros[words[1]] = append(p.macros[words[1]], strings.Join(words[2:], " "))
					}
				}
			}
		}
	}
	return p.macros[name]
}

// expand returns the headers that an #include of a macro may name.
func (p *planner) expand(computed directive.Computed) []directive.Reached {
	values := []string{computed.Value}
	if computed.Value == "" {
		values = slices.Compact(slices.Sorted(slices.Values(p.replacements(computed.Path))))
	}
	var headers []directive.Reached
	for _, value := range values {
		if header, ok := directive.HeaderIn(value); ok {
			header.Line = computed.Line
			headers = append(headers, directive.Reached{Include: header, Active: computed.Active, Doubt: computed.Doubt})
		}
	}
	return headers
}

func (t *Target) define(defines ...string) {
	if t.macros == nil {
		t.macros = map[string]string{}
	}
	for _, define := range defines {
		name, value, ok := strings.Cut(define, "=")
		if !ok {
			value = "1"
		}
		t.macros[name] = value
	}
}

// undecidable reports whether knowing every macro would still not tell if an include is reached.
func undecidable(f *source.File, include directive.Reached) bool {
	return slices.ContainsFunc(f.Directives.Walk(func(string) directive.Macro { return directive.Macro{} }).Includes, func(r directive.Reached) bool {
		return r.Line == include.Line && r.Active == directive.Maybe
	})
}
