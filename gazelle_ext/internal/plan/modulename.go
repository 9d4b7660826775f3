package plan

import (
	"path"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// moduleOf returns the import name of the module that a file defines, and the folder that the name
// starts from. A directive decides, then the name written in the file, then what Python imports,
// then the file's name.
func (p *planner) moduleOf(f *source.File, written string) (module, root string) {
	settings := p.tree.Nearest(DirOf(f.Path)).Settings
	for key := f.Path; ; key = DirOf(key) {
		if name, ok := settings.modules[key]; ok {
			return name, p.rootFor(name)
		} else if key == "" {
			break
		}
	}
	switch {
	case strings.Contains(written, "."):
		return written, p.rootFor(written)
	case written != "":
		return p.importedAs(written, p.Root.Rel)
	case f.Type == source.Cython:
		return p.importedAs(source.Stem(f.Path), DirOf(f.Path))
	}
	candidates := p.missingModules()
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(name string) bool {
			return name[0] != '_' && !strings.Contains(name, "cuda") && !strings.Contains(name, "ext") && !strings.Contains(name, "backend")
		})
	}
	if len(candidates) == 1 {
		return p.importedAs(candidates[0], p.Root.Rel)
	}
	module = "_" + strings.NewReplacer("-", "_", ".", "_", " ", "_").Replace(p.name())
	p.tree.Notef(f.Path, "module-name", "a macro names this module and no import tells its value, so it is called %s; name it with `# gazelle:cuda_module NAME`", module)
	return module, p.Root.Rel
}

// rootFor returns the folder below which a dotted name lies in the scope.
func (p *planner) rootFor(module string) string {
	pkg := strings.ReplaceAll(module[:max(0, strings.LastIndexByte(module, '.'))], ".", "/")
	for _, d := range p.dirs {
		if pkg != "" && strings.HasSuffix("/"+d.Rel, "/"+pkg) {
			return RootOf(d.Rel, pkg)
		}
	}
	return p.Root.Rel
}

// missingModules returns the last parts of the names that Python imports and nothing provides.
func (p *planner) missingModules() []string {
	var names []string
	for _, file := range p.ofType(source.Python) {
		for _, i := range p.load(file).Imports {
			top := i.Top()
			if _, installed := p.tree.environment().lookup(top, nil); installed || stdlib[top] {
				continue
			}
			found, _ := p.moduleFile(file, i, ".py", nil)
			name := i.Module
			if strings.Trim(name, ".") == "" || path.Base(found) == "__init__.py" && strings.HasPrefix(i.Name, "_") {
				name = i.Name
			} else if found != "" {
				continue
			}
			if longer, _ := p.moduleFile(file, source.Import{Module: i.Dotted()}, ".py", nil); longer == "" && dottedName.MatchString(strings.TrimLeft(name, ".")) {
				names = spec.AppendNew(names, name[strings.LastIndexByte(name, '.')+1:])
			}
		}
	}
	return names
}

// importedAs returns the dotted name by which Python imports a module whose last part is known, and
// the folder that it starts from. If nothing imports it, it lies in dir.
func (p *planner) importedAs(name, dir string) (module, root string) {
search:
	for _, file := range p.ofType(source.Python) {
		for _, i := range p.load(file).Imports {
			if i.Name != name {
				i.Name = ""
			}
			if dotted := i.Dotted(); dotted == name {
				return name, p.Root.Rel
			} else if strings.HasSuffix(dotted, "."+name) {
				paths, _ := p.importPaths(file, source.Import{Module: dotted}, nil)
				for _, candidate := range paths {
					if Within(p.Root.Rel, candidate) && p.tree.Dir(DirOf(candidate)) != nil {
						dir = DirOf(candidate)
						break search
					}
				}
			}
		}
	}
	root = p.importRoot(path.Join(dir, name))
	return strings.ReplaceAll(Relative(root, path.Join(dir, name)), "/", "."), root
}
