package source

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"rules_cudaext/gazelle_ext/internal/spec"
	"rules_cudaext/internal/cxx"
	"rules_cudaext/internal/cxx/decl"
	"rules_cudaext/internal/cxx/directive"
)

var (
	moduleMacros = []string{"PYBIND11_MODULE", "NB_MODULE", "BOOST_PYTHON_MODULE"}
	importCalls  = []string{"import", "import_", "PyImport_ImportModule"} // of pybind11 and Boost, nanobind, and Python itself
	testMacros   = []string{"TEST", "TEST_F", "TEST_P", "TYPED_TEST", "TEST_CASE", "TEST_CASE_METHOD", "TEMPLATE_TEST_CASE", "SCENARIO"}
	driverCall   = regexp.MustCompile(`^cu(Init$|Array|Ctx|Device|Driver|Event|Func|Get|Graph|Green|Import|Ipc|Kernel|Launch|Library|Link|Mem|Module|Multicast|Occupancy|Pointer|Stream|Surf|TensorMap|Tex)`)
)

// tokenLists are used again, since they would be a third of all that is allocated.
var tokenLists = sync.Pool{New: func() any { return new([]cxx.Token) }}

func (f *File) readCxx(text []byte) {
	room := tokenLists.Get().(*[]cxx.Token)
	defer tokenLists.Put(room)
	lexed := cxx.LexInto(*room, text)
	*room = lexed.Tokens
	f.Directives = directive.Read(lexed)
	if f.Type == Swig {
		f.readSwig(lexed)
		return
	}
	for _, d := range lexed.Directives {
		for _, t := range d.Tokens {
			f.readWord(lexed.Bytes(t), Anywhere)
		}
	}
	tokens := lexed.Tokens
	for i, t := range tokens {
		if t.Kind != cxx.Ident {
			continue
		}
		word := lexed.Bytes(t)
		f.readWord(word, i)
		if i+2 < len(tokens) && tokens[i+1].Op == '(' {
			f.readCall(lexed, i)
		}
	}
	outline := decl.Parse(lexed)
	for i := range outline.Decls {
		f.readDecl(outline, &outline.Decls[i])
	}
	f.Declares = without(f.Declares, f.Defines)
	f.DeviceDeclares = without(f.DeviceDeclares, f.DeviceDefines)
}

// readCall looks at the name at i, which a parenthesis and another token follow.
func (f *File) readCall(lexed *cxx.File, i int) {
	name, argument := lexed.Bytes(lexed.Tokens[i]), lexed.Tokens[i+2]
	switch {
	case bytes.HasPrefix(name, []byte("cu")) && driverCall.Match(name):
		f.Driver = append(f.Driver, i)
	case argument.Kind == cxx.String && slices.Contains(importCalls, string(name)):
		line, _ := lexed.Position(argument.Off)
		f.Imports = append(f.Imports, Import{Module: strings.Trim(lexed.Text(argument), `"`), Line: line, Optional: true})
	}
}

func (f *File) readWord(word []byte, at Place) {
	switch word[0] {
	case 'T':
		f.NameMacro = f.NameMacro || string(word) == "TORCH_EXTENSION_NAME"
		f.Registers = f.Registers || bytes.HasPrefix(word, []byte("TORCH_LIBRARY"))
	case 'S':
		f.Registers = f.Registers || bytes.HasPrefix(word, []byte("STABLE_TORCH_LIBRARY"))
	case 'P', 'N', 'B':
		if bytes.HasPrefix(word, []byte("PyInit_")) || slices.Contains(moduleMacros, string(word)) {
			f.Inits = append(f.Inits, at)
		}
	}
}

func without(names, drop []string) []string {
	slices.Sort(drop)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		_, found := slices.BinarySearch(drop, name)
		return found
	})
}

func symbolOf(d *decl.Decl) string {
	if n := len(d.Qualifier); n > 0 && d.Qualifier[n-1] != "" {
		return d.Qualifier[n-1] + "::" + d.Name
	}
	if d.Scope != nil && d.Scope.Name != "" && !d.Flags.Has(decl.CLinkage) {
		return d.Scope.Name + "::" + d.Name
	}
	return d.Name
}

// placeOf returns where a definition ends, since an #if may choose between several heads for one body.
func placeOf(outline *decl.File, d *decl.Decl) Place {
	end := outline.Tokens[min(int(max(d.At, d.Body.End)), len(outline.Tokens)-1)]
	at, _ := slices.BinarySearchFunc(outline.Lexed.Tokens, end.Off, func(t cxx.Token, off int32) int { return int(t.Off - off) })
	return at
}

func (f *File) readDecl(outline *decl.File, d *decl.Decl) {
	lexed, defined := outline.Lexed, d.Flags.Has(decl.Defined)
	switch {
	case d.Kind == decl.MacroBlock:
		if slices.Contains(testMacros, d.Name) {
			f.TestCases = append(f.TestCases, placeOf(outline, d))
		}
		if slices.Contains(moduleMacros, d.Name) && !d.Params.Empty() {
			f.bind(lexed.Text(outline.Tokens[d.Params.Start]), placeOf(outline, d))
		}
		return
	case d.Kind != decl.Function && d.Kind != decl.Variable:
		return
	case d.Kind == decl.Function && defined && d.Scope == nil && d.Name == "main":
		f.Mains = append(f.Mains, placeOf(outline, d))
		return
	case d.Kind == decl.Function && defined && strings.HasPrefix(d.Name, "PyInit_"):
		f.bind(strings.TrimPrefix(d.Name, "PyInit_"), placeOf(outline, d))
	case d.Flags.Has(decl.Global|decl.Device) && !d.Flags.Has(decl.Host):
		f.DeviceLaunch = f.DeviceLaunch || launches(lexed, outline.Tokens[d.Body.Start:d.Body.End])
	}
	member := d.Scope != nil && d.Scope.Class
	if d.Internal() || d.Kind == decl.Variable && (member || d.Flags.Has(decl.Shared)) || !defined && d.Flags.Has(decl.Inline|decl.Constexpr|decl.Virtual) {
		return
	}
	host, device := &f.Declares, &f.DeviceDeclares
	if defined {
		host, device = &f.Defines, &f.DeviceDefines
	}
	*host = append(*host, symbolOf(d))
	if d.Flags.Has(decl.Device | decl.Constant | decl.Managed) {
		*device = append(*device, symbolOf(d))
	}
}

func (f *File) bind(name string, at Place) {
	module := name
	if strings.ToUpper(name) == name && (strings.Contains(name, "NAME") || strings.Contains(name, "MODULE")) {
		module = ""
		for macro, value := range f.Directives.Defines {
			if macro == name {
				module = value
			}
		}
	}
	f.Bindings = append(f.Bindings, Binding{module, at})
}

func launches(lexed *cxx.File, body []cxx.Token) bool {
	for i, t := range body {
		if t.Op == cxx.Shl && i+1 < len(body) && body[i+1].Op == '<' && (i == 0 || !lexed.Is(body[i-1], "operator")) ||
			t.Kind == cxx.Ident && (lexed.Is(t, "cudaLaunchDevice") || lexed.Is(t, "cudaGraphLaunch")) {
			return true
		}
	}
	return false
}

// readSwig reads %module(package="p") name, %include and %import.
func (f *File) readSwig(lexed *cxx.File) {
	tokens := lexed.Tokens
	unquoted := func(t cxx.Token) string { return strings.Trim(lexed.Text(t), `"`) }
	for i := 0; i+2 < len(tokens); i++ {
		if tokens[i].Op != '%' {
			continue
		}
		verb, at, pkg := lexed.Text(tokens[i+1]), i+2, ""
		if verb != "module" && verb != "include" && verb != "import" {
			continue
		}
		if tokens[at].Op == '(' {
			for ; at+2 < len(tokens) && tokens[at].Op != ')'; at++ {
				if lexed.Is(tokens[at], "package") {
					pkg = unquoted(tokens[at+2]) + "."
				}
			}
			at++
		}
		if i = at; verb == "module" {
			f.Bindings = append(f.Bindings, Binding{pkg + unquoted(tokens[at]), at})
			continue
		}
		include := directive.Include{Path: unquoted(tokens[at])}
		include.Line, _ = lexed.Position(tokens[at].Off)
		if tokens[at].Kind != cxx.String {
			for i+1 < len(tokens) && tokens[i+1].Off == tokens[i].End {
				i++
			}
			include.Path = strings.Trim(string(lexed.Src[tokens[at].Off:tokens[i].End]), "<>;")
		}
		f.Includes = append(f.Includes, include)
	}
}

// Words returns the identifiers of a file.
func (l *Loader) Words(name string) map[string]bool {
	words := map[string]bool{}
	text, _ := spec.ReadText(l.FS, name) // Load reports a file that cannot be read
	lexed := cxx.Lex(text)
	for _, t := range lexed.Tokens {
		if t.Kind == cxx.Ident {
			words[lexed.Text(t)] = true
		}
	}
	return words
}
