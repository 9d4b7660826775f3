package plan

import (
	"path"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// topPackage returns the outermost Python package that holds a folder, or nil.
func (p *planner) topPackage(dir string) *Dir {
	var top *Dir
	for d := p.tree.Nearest(dir); d != nil; d = d.Parent {
		if d.hasFile("__init__.py") {
			top = d
		} else if top != nil || !Within(p.Root.Rel, d.Rel) {
			break
		}
		if p.Scope.project != nil && (d == p.Root || DirOf(d.Rel) == p.project.Python.Root && top != nil) {
			break
		}
	}
	return top
}

// importRoot returns the folder from which a Python file is imported.
func (p *planner) importRoot(file string) string {
	if top := p.topPackage(DirOf(file)); top != nil {
		return DirOf(top.Rel)
	}
	return DirOf(file)
}

// importPaths returns the paths, without an extension, that an import in a file may mean, and the
// root of each. The longer name comes first.
func (p *planner) importPaths(file string, i source.Import, roots []string) (paths, from []string) {
	dots := len(i.Module) - len(strings.TrimLeft(i.Module, "."))
	if dots > 0 {
		base, ok := Join(DirOf(file), strings.Repeat("../", dots-1)+".")
		if roots = []string{base}; !ok {
			return nil, nil
		}
	} else {
		roots = append([]string{p.importRoot(file), p.Root.Rel}, roots...)
		if p.project != nil {
			roots = append(roots, p.project.Python.Root)
		}
		if top := i.Top(); !stdlib[top] { // a script finds its siblings, even in a package
			roots = append(roots, DirOf(file), "")
		}
	}
	for _, name := range []string{i.Dotted(), i.Module} {
		for _, root := range roots {
			paths, from = append(paths, path.Join(root, strings.ReplaceAll(name[dots:], ".", "/"))), append(from, root)
		}
	}
	return paths, from
}

// moduleFile returns the file with this extension that an import means, and its root, or "".
func (p *planner) moduleFile(file string, i source.Import, extension string, roots []string) (found, root string) {
	paths, from := p.importPaths(file, i, roots)
	for n, base := range paths {
		for _, candidate := range []string{path.Join(base, "__init__"+extension), base + extension} {
			if p.tree.holder(candidate) != nil {
				return candidate, from[n]
			}
		}
	}
	return "", ""
}

// connect gives t what a file imports.
func (py *pythonPlan) connect(t *Target, file string) {
	f, dir := py.load(file), py.tree.Nearest(t.home)
	t.Opaque = t.Opaque || f.Err != nil
	cython := f.Type == source.Cython || f.Type == source.CythonHeader
	for _, name := range f.Libraries {
		t.dependOn(py.modules[name])
	}
	for _, i := range f.Imports {
		top := i.Top()
		origin := at(file, i.Line)
		if l, ok := overridden(dir, i); ok {
			t.addLabel(l)
			continue
		}
		module, found := py.resolve(file, i)
		if i.C && module == nil {
			continue // declarations, which only Cython reads
		}
		name, installed := py.tree.environment().lookup(top, py.required())
		switch {
		case module != nil && slices.Contains(t.Modules, module):
		case module != nil:
			if !slices.Contains(t.Deps, module) {
				t.dependOn(module)
				py.connectModule(t, module)
			}
			if strings.Contains(module.module, ".") { // Python runs the package around it first
				t.dependOn(py.library(path.Join(module.home, "__init__.py")))
			}
		case found != "" && slices.Contains(t.Srcs, found):
		case found != "" && isPyTest(found) && t.Kind == PyTest && py.inScope(found):
			if py.libraries[found] == nil {
				helper := py.add(PyLibrary, DirOf(found), source.Stem(found)+"_py")
				helper.Srcs, helper.Imports = []string{found}, []string{py.importRoot(found)}
				py.libraries[found], py.queue = helper, append(py.queue, helper)
			}
			t.dependOn(py.libraries[found])
		case found != "" && py.library(found) != nil:
			t.dependOn(py.library(found))
		case found != "":
			t.want(Want{Kind: WantFile, Name: found, Origin: origin, Quiet: i.Optional || t.Kind == PyLibrary, Hint: i.Module})
		case stdlib[top] || top == "" || top == "pytest" && t.Kind == PyTest:
		case cython && (installed || top == "cython"): // the module itself depends on it
		case installed && i.Optional && py.tree.environment().open && !slices.Contains(py.required(), name):
		case installed:
			t.addLabel(pythonLabel(name))
		default:
			t.want(Want{Kind: WantImport, Name: i.Dotted(), Origin: origin, Quiet: i.Optional, Hint: py.tree.environment().missing(top, name)})
		}
	}
}

// connectModule gives t what a module imports. The module cannot have that itself, since the
// package that it imports often depends on it.
func (py *pythonPlan) connectModule(t, module *Target) {
	for _, file := range py.reach(module.Srcs...) {
		py.connect(t, file)
	}
}

// orderImports makes an import test start from each package that one of its modules imports and is
// imported by. Python cannot enter that cycle at the module, which has no names until it has loaded.
func (py *pythonPlan) orderImports(test *Target) {
	var first []string
	for _, module := range slices.Concat(test.Modules, test.Deps) {
		if module.Kind != Extension {
			continue
		}
		for _, file := range py.reach(module.Srcs...) {
			for _, i := range py.load(file).Imports {
				_, found := py.resolve(file, i)
				importsBack := func(library *Target) bool { return slices.Contains(library.Srcs, found) && library.closure()[module] }
				// The package that a module lies in comes first in any case.
				if top := i.Top(); top != "" && !i.C && !strings.HasPrefix(module.module, top+".") && slices.ContainsFunc(test.Deps, importsBack) {
					first = spec.AppendNew(first, top)
				}
			}
		}
	}
	if test.Attrs["import_first"] = nil; first != nil {
		test.Attrs["import_first"] = first
	}
}

// overridden returns the label that a resolve directive gives an import or a package above it.
func overridden(d *Dir, i source.Import) (string, bool) {
	for name := i.Dotted(); name != ""; name = name[:max(0, strings.LastIndexByte(name, '.'))] {
		if l, ok := d.Override(name, "py"); ok {
			return l, true
		}
	}
	return "", false
}
