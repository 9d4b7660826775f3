// Package source reads from one file what a build needs to know of it.
package source

import (
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"rules_cudaext/gazelle_ext/internal/spec"
	"rules_cudaext/internal/cxx/directive"
)

// Type is the language of a file, and whether it is compiled by itself.
type Type uint8

// The types of file.
const (
	Other Type = iota
	CUDA
	Host // C or C++
	Header
	Swig
	Cython
	CythonHeader
	Python
)

var types = map[string]Type{
	".cu": CUDA, ".c": Host, ".cc": Host, ".cpp": Host, ".cxx": Host, ".c++": Host,
	".h": Header, ".hh": Header, ".hpp": Header, ".hxx": Header, ".h++": Header, ".cuh": Header,
	".inc": Header, ".inl": Header, ".ipp": Header, ".tpp": Header, ".tcc": Header, ".txx": Header,
	".i": Swig, ".pyx": Cython, ".pxd": CythonHeader, ".pxi": CythonHeader, ".py": Python,
}

// TypeOf returns the type that a file's name gives it.
func TypeOf(name string) Type { return types[path.Ext(name)] }

// Compiled reports whether a C++ compiler or nvcc takes the file as it is.
func (t Type) Compiled() bool { return t == CUDA || t == Host }

// Stem returns a file's name without its folder and extension.
func Stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

// Place is the index of a token, from which the conditionals around it can be told.
type Place = int

// Anywhere is the place of what no conditional is known to hold.
const Anywhere Place = -1

// Binding is a definition of a Python module.
type Binding struct {
	Module string // its name, if that is no macro
	At     Place
}

// File is what is known of one file.
type File struct {
	Path string
	Type Type
	Err  error // why it could not be read; the rest is then empty

	Directives *directive.File     // nil for Python and Cython
	Includes   []directive.Include // those that are no #include: SWIG's %include, Cython's "extern from"
	Imports    []Import            // of Python modules, in any language, and Cython's cimports

	Bindings  []Binding
	Inits     []Place // where it spells what defines a module, if only inside a macro
	NameMacro bool    // it uses TORCH_EXTENSION_NAME
	Registers bool    // it registers torch operators

	Mains     []Place // main(), or in Python a __main__ guard
	TestCases []Place // of GoogleTest, Catch2 or pytest
	Driver    []Place // calls of the driver API

	// Functions and variables with external linkage, by the last two parts of their names.
	Declares, Defines             []string
	DeviceDeclares, DeviceDefines []string
	DeviceLaunch                  bool // device code launches a kernel

	Libraries []string // shared libraries that Python loads by name
	Compiles  bool     // Python calls torch's cpp_extension.load
}

// Loader reads each file once. It is safe for concurrent use.
type Loader struct {
	FS    fs.FS
	files sync.Map // of *entry
}

type entry struct {
	once sync.Once
	file File
}

func (l *Loader) entry(name string) (e *entry, known bool) {
	stored, known := l.files.Load(name)
	if !known {
		stored, known = l.files.LoadOrStore(name, &entry{})
	}
	return stored.(*entry), known
}

// Load returns the facts of a file. One of no known type is read as a header.
func (l *Loader) Load(name string) *File {
	e, _ := l.entry(name)
	e.once.Do(func() { e.file.read(l.FS, name) })
	return &e.file
}

func (f *File) read(fsys fs.FS, name string) {
	f.Path, f.Type = name, TypeOf(name)
	text, err := spec.ReadText(fsys, name)
	switch {
	case err != nil:
		f.Err = err
	case f.Type == Python:
		f.Err = f.readPython(text)
	case f.Type == Cython || f.Type == CythonHeader:
		f.Err = f.readCython(text)
	default:
		f.readCxx(text)
	}
}

// Preload starts to read files in the background, so that Load finds them ready.
func (l *Loader) Preload(names []string) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, known := l.entry(name)
		return known
	})
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), (len(names)+31)/32) {
		go func() {
			for i := int(next.Add(1)); i <= len(names); i = int(next.Add(1)) {
				l.Load(names[i-1])
			}
		}()
	}
}
