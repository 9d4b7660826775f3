package source

import (
	"path"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/python"
	"rules_cudaext/internal/cxx/directive"
)

// Import is one imported name.
type Import struct {
	Module   string // with its leading dots
	Name     string // what "from Module import" takes, which may be a module too
	Line     int
	Optional bool // it is not run whenever the file is
	C        bool // a cimport
}

// Top returns the top-level package or module, which is "" for a relative import.
func (i Import) Top() string {
	top, _, _ := strings.Cut(i.Module, ".")
	return top
}

// Dotted returns the longest name that may be a module.
func (i Import) Dotted() string {
	if i.Name == "" || i.Name == "*" {
		return i.Module
	}
	if strings.HasSuffix(i.Module, ".") {
		return i.Module + i.Name
	}
	return i.Module + "." + i.Name
}

func (f *File) readPython(text []byte) error {
	tree, err := python.Parse(text)
	if err != nil {
		return err
	}
	var libraries []string
	loads, jit := false, false
	for _, statement := range tree.Kids {
		guard := statement.Kind == python.If && statement.Kids[0].Kind == python.Compare && statement.Kids[0].Kids[0].Dotted() == "__name__"
		if guard {
			f.Mains = []Place{Anywhere}
		}
		statement.Walk(func(n *python.Node) bool {
			switch n.Kind {
			case python.Import, python.From:
				for _, alias := range n.Kids {
					i := Import{Module: alias.Text, Line: alias.Line, Optional: n != statement}
					if n.Kind == python.From {
						i.Module, i.Name = n.Text, alias.Text
					}
					f.Imports = append(f.Imports, i)
					jit = jit || strings.HasPrefix(i.Dotted(), "torch")
				}
			case python.Def, python.Class:
				if n.Kind == python.Def && strings.HasPrefix(n.Text, "test") || n.Kind == python.Class && strings.Contains(n.Text, "Test") {
					f.TestCases = []Place{Anywhere}
				}
			case python.Call:
				switch callee := n.Kids[0]; callee.Text {
				case "CDLL", "PyDLL", "LoadLibrary", "load_library", "dlopen":
					loads = true
				case "load":
					f.Compiles = f.Compiles || jit && slices.ContainsFunc(n.Kids, func(arg *python.Node) bool {
						return arg.Kind == python.Keyword && arg.Text == "sources" || arg.Kind == python.List
					})
				case "import_module", "importorskip":
					if len(n.Kids) == 2 && n.Kids[1].Kind == python.Str {
						f.Imports = append(f.Imports, Import{Module: n.Kids[1].Text, Line: n.Line, Optional: true})
					}
				}
			case python.Str:
				if stem := Stem(n.Text); path.Ext(n.Text) == ".so" && stem != "" && !strings.ContainsAny(stem, "*. ") {
					libraries = append(libraries, stem)
				}
			}
			return true
		})
	}
	if loads {
		f.Libraries = libraries
	}
	return nil
}

func (f *File) readCython(text []byte) error {
	lines, err := python.Lines(text)
	if f.Type == Cython {
		f.Bindings = []Binding{{At: Anywhere}}
	}
	for _, line := range lines {
		words := line.Words
		verb := slices.IndexFunc(words, func(w string) bool { return w == "import" || w == "cimport" })
		switch quoted := slices.IndexFunc(words, func(w string) bool { return w[0] == '"' }); {
		case quoted == 1 && words[0] == "include", quoted == 3 && words[1] == "extern" && words[2] == "from":
			name := words[quoted][1:]
			f.Includes = append(f.Includes, directive.Include{Path: strings.Trim(name, "<>"), Angled: strings.HasPrefix(name, "<"), Line: line.Number})
		case verb == 0 || verb > 1 && words[0] == "from":
			for item := range strings.SplitSeq(strings.Trim(strings.Join(words[verb+1:], " "), "( ,)"), ",") {
				name, _, _ := strings.Cut(item, " as ")
				i := Import{Module: strings.ReplaceAll(name, " ", ""), Line: line.Number, Optional: line.Indented, C: words[verb] == "cimport"}
				if verb > 0 {
					i.Module, i.Name = strings.Join(words[1:verb], ""), i.Module
				}
				f.Imports = append(f.Imports, i)
			}
		}
	}
	return err
}
