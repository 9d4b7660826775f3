// Package directive reads the includes, macros and conditionals of a file that has not been
// preprocessed.
//
// The reader of such a file knows only some macros, so a condition has three values. One that
// cannot be decided keeps both of its branches.
package directive

import (
	"math"
	"regexp"
	"sort"
	"strings"

	"rules_cudaext/internal/cxx"
)

// Truth is the value of a condition. The lesser of two is their conjunction.
type Truth uint8

// The values of a condition.
const (
	False Truth = iota
	Maybe
	True
)

// Not returns the negation of t.
func (t Truth) Not() Truth { return True - t }

// Macro is what is known of a name.
type Macro struct {
	Defined Truth
	Value   string // the replacement text, if Defined is True
}

// Env tells what is known of a name before the first line of a file. A nil Env knows nothing.
type Env func(name string) Macro

// Include is an #include, #include_next or #import of a literal name.
type Include struct {
	Path   string // between the delimiters, with forward slashes
	Angled bool
	Line   int
}

// Reached is an Include with whether the preprocessor comes to it.
type Reached struct {
	Include
	Active Truth
	Doubt  int // if Active is Maybe, the line of the outermost condition that was not decided
}

// Computed is an #include of a macro, whose name is its Path.
type Computed struct {
	Reached
	Value string // the macro's replacement, if that is known
}

// Span is a run of tokens, Tokens[From:To] of the lexed file, that no conditional interrupts.
type Span struct {
	From, To int
	Active   Truth
}

// TruthAt returns whether the preprocessor comes to a place, given the spans of a walk.
func TruthAt(spans []Span, at int) Truth {
	return spans[sort.Search(len(spans), func(i int) bool { return at < spans[i].To })].Active
}

// Result is the outcome of a walk through a file's directives.
type Result struct {
	Includes []Reached
	Computed []Computed
	Spans    []Span // cover the file; the last one ends at math.MaxInt32
}

type verb uint8

const (
	include verb = iota
	computed
	define
	undef
	ifExpr
	elifExpr
	elseBranch
	endif
)

type step struct {
	verb   verb
	angled bool
	guard  bool // an #if that only keeps the file from being read twice
	opaque bool // a #define with parameters
	line   int32
	next   int32  // index of the token after the directive
	name   string // the macro, or the included path
	text   string // the condition, or the replacement
}

// File holds the directives of one file. It keeps no reference to the file's text.
type File struct{ steps []step }

// Read collects the directives of f.
func Read(f *cxx.File) *File {
	steps := make([]step, 0, len(f.Directives))
	for _, d := range f.Directives {
		s, ok := readStep(f, d)
		if !ok {
			continue
		}
		line, _ := f.Position(d.Off)
		s.line, s.next = int32(line), d.Next
		steps = append(steps, s)
	}
	if len(steps) > 2 {
		steps[0].guard = isGuard(steps)
	}
	return &File{steps}
}

var punctuation = strings.NewReplacer(" ", "", "(", "", ")", "")

// isGuard reports whether the first step is an include guard: it comes before all code and tests a
// macro that the next defines, and that is no default for a setting.
func isGuard(steps []step) bool {
	first, second := steps[0], steps[1]
	return first.verb == ifExpr && first.next == 0 && second.verb == define &&
		(second.text == "" || second.text == "1" && steps[2].verb != endif) && punctuation.Replace(first.text) == "!defined"+second.name
}

func readStep(f *cxx.File, d cxx.Directive) (s step, ok bool) {
	if len(d.Tokens) == 0 {
		return s, false
	}
	args := d.Tokens[1:]
	switch name := f.Name(d); name {
	case "include", "include_next", "import":
		if len(args) == 1 && args[0].Kind == cxx.Ident {
			return step{verb: computed, name: f.Text(args[0])}, true
		}
		if len(args) == 0 || args[0].Kind != cxx.HeaderName {
			return s, false
		}
		header := headerOf(f.Text(args[0]))
		return step{verb: include, angled: header.Angled, name: header.Path}, true
	case "define", "undef":
		if len(args) == 0 {
			return s, false
		}
		s = step{verb: undef, name: f.Text(args[0])}
		if name == "define" {
			s.verb = define
			s.opaque = len(args) > 1 && args[1].Op == '(' && !args[1].SpaceBefore
			if !s.opaque {
				s.text = spell(f, args[1:])
			}
		}
		return s, true
	case "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef":
		s.verb = ifExpr
		if strings.HasPrefix(name, "el") {
			s.verb = elifExpr
		}
		switch {
		case strings.HasSuffix(name, "ndef"):
			s.text = "! defined " + spell(f, args[:min(1, len(args))])
		case strings.HasSuffix(name, "def"):
			s.text = "defined " + spell(f, args[:min(1, len(args))])
		default:
			s.text = spell(f, args)
		}
		return s, true
	case "else":
		return step{verb: elseBranch}, true
	case "endif":
		return step{verb: endif}, true
	}
	return s, false
}

func headerOf(delimited string) Include {
	return Include{Path: strings.ReplaceAll(delimited[1:len(delimited)-1], `\`, "/"), Angled: delimited[0] == '<'}
}

var headerName = regexp.MustCompile(`^("[^"]+"|<[^<>]+>)$`)

// HeaderIn returns what an #include of a macro with this replacement would name.
func HeaderIn(replacement string) (Include, bool) {
	if !headerName.MatchString(replacement) {
		return Include{}, false
	}
	if replacement[0] == '<' { // several tokens, which spell has set apart
		replacement = strings.ReplaceAll(replacement, " ", "")
	}
	return headerOf(replacement), true
}

func spell(f *cxx.File, tokens []cxx.Token) string {
	var b strings.Builder
	for i, t := range tokens {
		if i > 0 {
			b.WriteByte(' ')
		}
		b.Write(f.Bytes(t))
	}
	return b.String()
}

// Includes returns the includes of every branch.
func (f *File) Includes() []Include {
	var all []Include
	for _, s := range f.steps {
		if s.verb == include {
			all = append(all, Include{s.name, s.angled, int(s.line)})
		}
	}
	return all
}

// Defines calls yield with the name and the replacement of each #define, in every branch. The
// replacement of a macro with parameters is empty.
func (f *File) Defines(yield func(name, value string) bool) {
	for _, s := range f.steps {
		if s.verb == define && !yield(s.name, s.text) {
			return
		}
	}
}

type conditional struct {
	outer      Truth // whether the #if itself is reached
	outerDoubt int
	taken      Truth // whether an earlier branch was chosen
}

// Walk follows the conditionals from the first line to the last. The file's own #define and #undef
// lines take effect; those of the files it includes do not, so env should answer Maybe for them.
// An include guard is open. An #else or #endif with no #if is ignored.
func (f *File) Walk(env Env) Result {
	var (
		r      Result
		stack  []conditional
		own    map[string]Macro
		active = True
		doubt  int
		from   int
	)
	lookup := func(name string) Macro {
		if m, ok := own[name]; ok {
			return m
		}
		if env == nil {
			return Macro{Defined: Maybe}
		}
		return env(name)
	}
	for _, s := range f.steps {
		switch s.verb {
		case include:
			r.Includes = append(r.Includes, Reached{Include{s.name, s.angled, int(s.line)}, active, doubt})
			continue
		case computed:
			r.Computed = append(r.Computed, Computed{Reached{Include{Path: s.name, Line: int(s.line)}, active, doubt}, lookup(s.name).Value})
			continue
		case define, undef:
			if active == False {
				continue
			}
			m := Macro{Defined: Maybe}
			if active == True && s.verb == undef {
				m = Macro{}
			} else if active == True {
				m = Macro{True, s.text}
			}
			if own == nil {
				own = map[string]Macro{}
			}
			own[s.name] = m
			continue
		case ifExpr:
			stack = append(stack, conditional{outer: active, outerDoubt: doubt})
		}
		if len(stack) == 0 {
			continue
		}
		if int(s.next) > from {
			r.Spans = append(r.Spans, Span{from, int(s.next), active})
			from = int(s.next)
		}
		top := &stack[len(stack)-1]
		if s.verb == endif {
			active, doubt, stack = top.outer, top.outerDoubt, stack[:len(stack)-1]
			continue
		}
		value := True
		if s.verb != elseBranch && !s.guard && top.outer != False {
			value = Eval(s.text, lookup)
		}
		active = min(top.outer, top.taken.Not(), value)
		top.taken = max(top.taken, value)
		if active == Maybe && doubt == 0 {
			doubt = int(s.line)
		}
	}
	r.Spans = append(r.Spans, Span{from, math.MaxInt32, active})
	return r
}

// Tokens returns the tokens of f, the file that was walked, outside the branches that are False.
func (r Result) Tokens(f *cxx.File) []cxx.Token {
	if len(r.Spans) == 1 && r.Spans[0].Active != False {
		return f.Tokens
	}
	kept := make([]cxx.Token, 0, len(f.Tokens))
	for _, s := range r.Spans {
		if s.Active != False {
			kept = append(kept, f.Tokens[s.From:min(s.To, len(f.Tokens))]...)
		}
	}
	return kept
}
