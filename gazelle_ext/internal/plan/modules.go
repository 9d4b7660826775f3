package plan

import (
	"fmt"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// describedModule returns a module's import name, and the folder that the name starts from.
func (p *planner) describedModule(s *spec.Target, srcs []string) (module, root string) {
	module, root = s.Name, p.project.Python.Root
	for _, file := range srcs {
		f := p.load(file)
		if f.Type == source.Swig && len(f.Bindings) > 0 { // the description names the module under the wrapper
			pkg, wrapper := module[:strings.LastIndexByte(module, '.')+1], f.Bindings[len(f.Bindings)-1].Module
			module = pkg + wrapper[strings.LastIndexByte(wrapper, '.')+1:]
		}
	}
	if s.Installed { // CMake does not say in which package
		return p.importedAs(module, p.Root.Rel)
	}
	return module, root
}

// splitModules leaves each module its binding, and makes libraries of its other sources. Sources
// that several modules compile with the same options are compiled once.
func (p *planner) splitModules(modules []*Target) []*Target {
	users, groups := map[string][]*Target{}, []string{}
	key := func(t *Target, file string) string { return fmt.Sprint(file, t.spec.Options, t.spec.Links) }
	for _, t := range modules {
		probe := &Target{home: t.home, roots: t.roots, macros: t.macros, Srcs: t.Srcs, spec: t.spec, Flags: Flags{}}
		p.headersOf(probe)
		binds := func(file string) bool {
			return len(p.load(file).Bindings) > 0 || slices.ContainsFunc(p.reach(file), func(f string) bool { return p.load(f).NameMacro })
		}
		initializes := func(file string) bool {
			f := p.load(file)
			return p.compiles(t, f, f.Inits) || p.binding(t, f) != nil
		}
		if !slices.ContainsFunc(p.reach(t.Srcs...), initializes) && len(t.Wants) == 0 && !probe.Opaque {
			t.Attrs["kind"] = "library"
		}
		if !slices.ContainsFunc(t.Srcs, binds) || p.handWritten(t) {
			continue
		}
		t.Srcs = slices.DeleteFunc(slices.Clone(t.Srcs), func(file string) bool {
			if binds(file) || !source.TypeOf(file).Compiled() {
				return false
			}
			if users[key(t, file)] = append(users[key(t, file)], t); len(users[key(t, file)]) == 1 {
				groups = append(groups, key(t, file)+"\x00"+file)
			}
			return true
		})
	}
	var libraries []*Target
	byUsers := map[string]*Target{}
	links := map[*Target][]*Target{}
	for _, t := range modules {
		links[t] = slices.Clone(t.Deps)
	}
	for _, group := range groups {
		k, file, _ := strings.Cut(group, "\x00")
		id, first := "", users[k][0]
		for _, t := range users[k] {
			id += t.module + " "
		}
		if byUsers[id] == nil {
			names := []string{source.Stem(file), source.Stem(file) + "_lib"}
			if len(users[k]) == 1 {
				names = libraryNames(first.module)
			}
			library := p.add(Library, first.spec.Dir, names...)
			p.describeAs(library, first.spec)
			library.dependOn(links[first]...)
			byUsers[id], libraries = library, append(libraries, library)
			for _, t := range users[k] {
				t.dependOn(library)
			}
		}
		byUsers[id].Srcs = append(byUsers[id].Srcs, file)
	}
	return libraries
}

// handWritten reports whether a rule that is not ours to change builds the module.
func (p *planner) handWritten(t *Target) bool { return slices.ContainsFunc(t.Srcs, p.tree.taken) }

// libraryNames returns names for the library below a module: raymarching for _raymarching, lie for lie._C.
func libraryNames(module string) []string {
	parts := strings.Split(module, ".")
	name := strings.TrimLeft(parts[len(parts)-1], "_")
	if len(name) <= 1 && len(parts) > 1 {
		name = parts[len(parts)-2]
	}
	return []string{name, name + "_lib"}
}
