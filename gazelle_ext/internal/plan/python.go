package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"rules_cudaext/gazelle_ext/internal/source"
)

// pythonPlan holds the state of planning a scope's Python files.
type pythonPlan struct {
	*planner
	modules   map[string]*Target // by path without an extension, and by import name
	sources   []string           // the files that may go in a library
	libraries map[string]*Target // by package folder or by file
	queue     []*Target
}

func isPyTest(file string) bool {
	stem := source.Stem(file)
	return strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test")
}

// python writes the libraries around the scope's modules, and the tests and programs that use them.
func (p *planner) python() {
	extensions, files := p.ofKind(Extension), p.ofType(source.Python)
	if len(extensions) == 0 && !slices.ContainsFunc(files, isPyTest) {
		return
	}
	py := &pythonPlan{planner: p, modules: map[string]*Target{}, libraries: map[string]*Target{}}
	for _, t := range extensions {
		py.modules[t.module], py.modules[path.Join(t.Imports[0], strings.ReplaceAll(t.module, ".", "/"))] = t, t
	}
	files = slices.DeleteFunc(files, func(file string) bool { return path.Base(file) == "setup.py" || p.tree.taken(file) })
	p.tree.Sources.Preload(files)
	py.sources = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return isPyTest(file) || path.Base(file) == "conftest.py" })
	plugin := p.Root.HasPlugin("py")
	uses := py.users(files)
	for _, file := range py.sources {
		f := p.tree.Sources.Load(file)
		switch {
		case plugin || len(extensions) == 0:
		case py.distributed(file) || uses[file] == direct && len(f.Mains) == 0 && (p.project == nil || p.importRoot(file) == py.root()):
			py.library(file)
		}
		if len(f.Mains) > 0 && !plugin && len(extensions) > 0 && uses[file] != unused && p.topPackage(DirOf(file)) == nil && py.satisfied(file, map[string]bool{}) {
			t := p.add(PyBinary, DirOf(file), source.Stem(file), path.Base(DirOf(file))+"_"+source.Stem(file))
			t.Srcs, t.Attrs["main"], py.queue = []string{file}, File(file), append(py.queue, t)
		}
	}
	for _, file := range files {
		if f := p.tree.Sources.Load(file); isPyTest(file) && uses[file] != unused && (len(f.TestCases) > 0 || f.Err != nil) {
			py.test(file)
		}
	}
	importTests := slices.DeleteFunc(p.ofKind(PyTest), func(t *Target) bool { return len(t.Modules) == 0 })
	for _, t := range importTests {
		py.connectModule(t, t.Modules[0])
	}
	for i := 0; i < len(py.queue); i++ {
		for _, file := range py.queue[i].Srcs {
			py.connect(py.queue[i], file)
		}
	}
	p.targets = mergeCycles(p.targets)
	for _, t := range importTests {
		py.orderImports(t)
	}
}

func (py *pythonPlan) root() string {
	if py.project != nil {
		return py.project.Python.Root
	}
	return py.Root.Rel
}

// distributed reports whether the description ships a file.
func (py *pythonPlan) distributed(file string) bool {
	if py.project == nil {
		return false
	}
	d, top := py.project.Python, py.topPackage(DirOf(file))
	switch {
	case top == nil:
		return DirOf(file) == d.Root && slices.Contains(d.Modules, source.Stem(file))
	case d.Packages != nil:
		return slices.Contains(d.Packages, path.Base(top.Rel))
	}
	return (top == py.Root || DirOf(top.Rel) == d.Root) && !slices.Contains([]string{"test", "tests", "examples", "benchmarks", "docs"}, path.Base(top.Rel))
}

// resolve returns the module or else the file that an import means, if either is found.
func (py *pythonPlan) resolve(file string, i source.Import) (module *Target, found string) {
	paths, _ := py.importPaths(file, i, nil)
	for _, key := range append(paths, i.Dotted(), i.Module) {
		if t := py.modules[key]; t != nil {
			return t, ""
		}
	}
	found, _ = py.moduleFile(file, i, ".py", nil)
	return nil, found
}

type use uint8

const (
	unused use = iota
	indirect
	direct
)

// users returns which files come to a module when they are imported.
func (py *pythonPlan) users(files []string) map[string]use {
	uses, importers := map[string]use{}, map[string][]string{}
	var queue []string
	for _, file := range files {
		f := py.tree.Sources.Load(file)
		if slices.ContainsFunc(f.Libraries, func(name string) bool { return py.modules[name] != nil }) {
			uses[file] = direct
		}
		for _, i := range f.Imports {
			module, found := py.resolve(file, i)
			if importers[found] = append(importers[found], file); module != nil {
				uses[file] = direct
			} else if uses[file] == unused && isPyTest(file) && py.importsProject(file, i) {
				uses[file] = indirect
			}
		}
		if uses[file] == unused && (py.distributed(file) || f.Err != nil && isPyTest(file) && len(py.modules) > 0) {
			uses[file] = indirect
		}
		if uses[file] != unused {
			queue = append(queue, file)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, importer := range importers[queue[0]] {
			if uses[importer] == unused {
				uses[importer], queue = indirect, append(queue, importer)
			}
		}
	}
	return uses
}

// importsProject reports whether an import names a package, beside a folder above the file, that
// is another scope's and has a module.
func (py *pythonPlan) importsProject(file string, i source.Import) bool {
	top := i.Top()
	for d := py.tree.Nearest(DirOf(file)); d != nil && top != "" && !stdlib[top]; d = d.Parent {
		if pkg := d.child(top); pkg != nil && pkg.Scope() != py.Scope {
			return pkg.Scope().extent == unclaimed || pkg.Scope().project != nil
		}
	}
	return false
}

func (py *pythonPlan) required() []string {
	if py.project == nil {
		return nil
	}
	return py.project.Python.Requires
}

// satisfied reports whether all that a script and the scripts it imports must import is there.
func (py *pythonPlan) satisfied(file string, seen map[string]bool) bool {
	f := py.tree.Sources.Load(file)
	seen[file] = true
	return !slices.ContainsFunc(f.Imports, func(i source.Import) bool {
		top := i.Top()
		module, found := py.resolve(f.Path, i)
		_, installed := py.tree.environment().lookup(top, py.required())
		_, directed := overridden(py.tree.Nearest(f.Path), i)
		if found != "" && !seen[found] && !i.Optional && py.topPackage(DirOf(found)) == nil {
			return !py.satisfied(found, seen)
		}
		return !i.Optional && !stdlib[top] && module == nil && found == "" && !installed && !directed
	})
}

// library returns the library of a file: that of its top-level package, or one of its own. It is
// nil if the file is another rule's.
func (py *pythonPlan) library(file string) *Target {
	key, name, home := file, source.Stem(file), DirOf(file)
	top := py.topPackage(DirOf(file))
	if top != nil {
		key, name, home = top.Rel+"/", py.tree.baseName(top.Rel), top.Rel
		if top == py.Root {
			name = py.name()
		}
	}
	ours := func(file string) bool {
		return !slices.ContainsFunc(py.tree.owners(file), func(e *Existing) bool { return e.Kind == PyLibrary && !py.hasOurName(e) })
	}
	if py.Root.HasPlugin("py") || !slices.Contains(py.sources, file) || !ours(file) {
		return nil
	}
	if py.libraries[key] != nil {
		return py.libraries[key]
	}
	t := py.add(PyLibrary, home, name+"_py")
	py.libraries[key], py.queue = t, append(py.queue, t)
	if t.Srcs, t.Imports = []string{file}, []string{py.importRoot(file)}; top == nil {
		return t
	}
	t.Srcs = slices.DeleteFunc(slices.Clone(py.sources), func(other string) bool { return !Within(top.Rel, other) || !ours(other) })
	for _, module := range py.ofKind(Extension) {
		if strings.Contains(module.module, ".") && Within(top.Rel, module.home) {
			t.dependOn(module)
		}
	}
	if py.project != nil {
		for _, data := range py.ofType(source.Other) {
			if Within(top.Rel, data) && slices.ContainsFunc(py.project.Python.PackageData, func(pattern string) bool {
				return doublestar.MatchUnvalidated(pattern, Relative(py.root(), data))
			}) && path.Ext(data) != ".so" {
				t.Data = append(t.Data, data)
			}
		}
	}
	return t
}

// hasOurName reports whether a py_library is named as ours are, after one of its files or folders.
func (py *pythonPlan) hasOurName(e *Existing) bool {
	base, _, ok := strings.Cut(e.Name(), "_py_")
	if !ok {
		base, ok = strings.CutSuffix(e.Name(), "_py")
	}
	return ok && (base == targetName(py.name()) || slices.ContainsFunc(e.Files["srcs"], func(file string) bool {
		return slices.ContainsFunc(strings.Split(strings.TrimSuffix(file, ".py"), "/"), func(part string) bool { return targetName(part) == base })
	}))
}

func (py *pythonPlan) test(file string) {
	t := py.newTest(PyTest, DirOf(file), file)
	t.Srcs, py.queue = []string{file}, append(py.queue, t)
	for d := py.tree.Dir(DirOf(file)); d != nil && Within(py.Root.Rel, d.Rel); d = d.Parent {
		if d.hasFile("conftest.py") {
			t.Srcs = append(t.Srcs, path.Join(d.Rel, "conftest.py"))
		}
	}
	t.dependOn(py.library(path.Join(DirOf(file), "__init__.py")))
}
