package portability

import (
	"bytes"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"rules_cudaext/internal/cxx"
	"rules_cudaext/internal/cxx/decl"
	"rules_cudaext/internal/cxx/directive"
)

// A source is one file.
type source struct {
	*decl.File
	path         string   // as the user would name it
	resolved     string   // with no link in it
	parts        []string // of the absolute path
	language     language
	encoding     encoding.Encoding
	checked      bool  // it was asked about, and is not there only for what it declares
	dependencies []int // the keys of Options.Dependencies that hold it

	conditions *directive.File // with byte offsets in place of token indexes
	spans      map[Platform][]directive.Span
	includes   []include
	outermost  []*decl.Decl // the declarations that are in no function
	includers  []*source
	entry      bool // it holds main, or a module's init function

	unit     func() *unit
	roots    func() []*source
	silenced func() map[silence]bool
}

type include struct {
	directive.Include
	file *source // nil if it was not read
}

func (s *source) parse(text []byte) {
	lexed := cxx.Lex(text)
	s.File = decl.Parse(lexed)

	// A branch that holds only a #define has no token, so spans of tokens would not tell whether it is taken.
	byOffset := &cxx.File{Src: lexed.Src, Directives: slices.Clone(lexed.Directives)}
	for i, d := range lexed.Directives {
		byOffset.Directives[i].Next = d.Off
	}
	s.conditions = directive.Read(byOffset)

	windows := s.conditions.Walk(s.environment(Windows))
	s.spans = map[Platform][]directive.Span{Windows: windows.Spans, Linux: s.conditions.Walk(s.environment(Linux)).Spans}
	for _, reached := range windows.Includes {
		if reached.Active != directive.False {
			s.includes = append(s.includes, include{Include: reached.Include})
		}
	}
	for i := range s.Decls {
		if !s.Decls[i].Flags.Has(decl.Local) {
			s.outermost = append(s.outermost, &s.Decls[i])
		}
	}
	s.entry = slices.ContainsFunc(s.Decls, func(d decl.Decl) bool {
		return d.Kind == decl.MacroBlock && strings.HasSuffix(d.Name, "_MODULE") ||
			d.Kind == decl.Function && d.Flags.Has(decl.Defined) && d.Scope == nil && d.Qualifier == nil &&
				(d.Name == "main" || d.Name == "mexFunction" || strings.HasPrefix(d.Name, "PyInit_"))
	})
	s.unit, s.roots, s.silenced = sync.OnceValue(s.newUnit), sync.OnceValue(s.findRoots), sync.OnceValue(s.readSilences)
}

// predefined says where the macros that tell systems and compilers apart are defined.
var predefined = map[string]Platform{
	"_WIN32": Windows, "_WIN64": Windows, "WIN32": Windows, "WIN64": Windows, "_MSC_VER": Windows, "_MSC_FULL_VER": Windows,
	"__linux__": Linux, "__linux": Linux, "linux": Linux, "__unix__": Linux, "__unix": Linux, "unix": Linux,
	"__GNUC__": Linux, "__GNUG__": Linux, "__GLIBC__": Linux, "__LP64__": Linux, "_POSIX_VERSION": Linux,
	"__APPLE__": 0, "__MACH__": 0, "__ANDROID__": 0, "__QNX__": 0, "__FreeBSD__": 0, "__CYGWIN__": 0, "__MINGW32__": 0,
	"__MINGW64__": 0, "__clang__": 0,
}

func (s *source) environment(platform Platform) directive.Env {
	return func(name string) directive.Macro {
		where, known := predefined[name]
		if name == "__cplusplus" {
			where, known = All, true
			if s.language == plainC {
				where = 0
			}
		}
		switch {
		case !known:
			return directive.Macro{Defined: directive.Maybe}
		case where&platform == 0:
			return directive.Macro{}
		case name == "_MSC_VER":
			return directive.Macro{Defined: directive.True, Value: "1930"}
		case name == "__cplusplus":
			return directive.Macro{Defined: directive.True, Value: "201703"}
		case name == "_MSC_FULL_VER" || name == "__GNUC__":
			return directive.Macro{Defined: directive.True, Value: "1000000000"}
		}
		return directive.Macro{Defined: directive.True, Value: "1"}
	}
}

// live returns the platforms on which the text at an offset may be compiled.
func (s *source) live(off int32) (where Platform) {
	for _, platform := range [...]Platform{Windows, Linux} {
		if directive.TruthAt(s.spans[platform], int(off)) != directive.False {
			where |= platform
		}
	}
	return where
}

// exclusive reports whether some macro keeps two places from being compiled together, as #ifdef and #ifndef would.
func exclusive(a, b site, platform Platform) bool {
	if directive.TruthAt(a.file.spans[platform], int(a.at)) == directive.True || directive.TruthAt(b.file.spans[platform], int(b.at)) == directive.True {
		return false
	}
	for _, name := range a.file.conditionNames(a.at) {
		off, on := directive.Macro{}, directive.Macro{Defined: directive.True, Value: "1"}
		aOff, aOn := a.liveIf(platform, name, off), a.liveIf(platform, name, on)
		if aOff != aOn && b.liveIf(platform, name, off) == aOn && b.liveIf(platform, name, on) == aOff {
			return true
		}
	}
	return false
}

func (s site) liveIf(platform Platform, name string, value directive.Macro) bool {
	env := s.file.environment(platform)
	return directive.False != directive.TruthAt(s.file.conditions.Walk(func(asked string) directive.Macro {
		if asked == name {
			return value
		}
		return env(asked)
	}).Spans, int(s.at))
}

// conditionNames returns the names in the nearest conditions before an offset.
func (s *source) conditionNames(off int32) (names []string) {
	const most = 8
	all := s.Lexed.Directives
	for i := sort.Search(len(all), func(i int) bool { return all[i].Off > off }) - 1; i >= 0 && len(names) < most; i-- {
		if !strings.HasPrefix(strings.TrimPrefix(s.Lexed.Name(all[i]), "el"), "if") {
			continue
		}
		for _, t := range all[i].Tokens[1:] {
			if name := s.Lexed.Text(t); t.Kind == cxx.Ident && name != "defined" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names[:min(len(names), most)]
}

func (s *source) location(off int32) Location {
	line, column := s.Lexed.Position(off)
	character := column
	if column <= 4096 { // Counting on longer lines, which programs write, would take quadratic time.
		character = utf8.RuneCount(s.Lexed.Src[int(off)-column+1:off]) + 1
	}
	return Location{Path: s.path, Line: line, Column: column, character: character}
}

func (s *source) tokenSite(t cxx.Token) site { return site{s, t.Off, t.Off, t.End} }

// A silence is a rule that a comment turns off for a line.
type silence struct {
	rule Rule
	line int
}

var silencer = regexp.MustCompile(`cudaext:ignore[ \t]+([a-z-]+)`)

// readSilences gives a comment its own line if code comes before it there, and otherwise the next line of code.
func (s *source) readSilences() map[silence]bool {
	silenced, f := map[silence]bool{}, s.Lexed
	if !bytes.Contains(f.Src, []byte("cudaext:ignore")) {
		return silenced
	}
	for _, c := range f.Comments {
		for _, match := range silencer.FindAllSubmatch(f.Src[c.Off:c.End], -1) {
			line, column := f.Position(c.Off)
			if len(bytes.TrimSpace(f.Src[int(c.Off)-column+1:c.Off])) == 0 {
				next := int32(len(f.Src))
				if i := sort.Search(len(f.Tokens), func(i int) bool { return f.Tokens[i].Off > c.Off }); i < len(f.Tokens) {
					next = f.Tokens[i].Off
				}
				if i := sort.Search(len(f.Directives), func(i int) bool { return f.Directives[i].Off > c.Off }); i < len(f.Directives) {
					next = min(next, f.Directives[i].Off)
				}
				line, _ = f.Position(next)
			}
			silenced[silence{Rule(match[1]), line}] = true
		}
	}
	return silenced
}

func (s site) silences(rule Rule) bool {
	silenced := s.file.silenced()
	first, _ := s.file.Lexed.Position(s.off)
	last, _ := s.file.Lexed.Position(s.end)
	for line := first; line <= last && len(silenced) > 0; line++ {
		if silenced[silence{rule, line}] {
			return true
		}
	}
	return false
}
