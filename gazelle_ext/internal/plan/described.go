package plan

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
	"rules_cudaext/internal/cxx/directive"
)

// described plans a scope from its build description. Files that it does not list are left out,
// but for the headers that listed files include, and tests.
func (p *planner) described() {
	configured := p.configuredHeaders()
	byName := map[string]*Target{}
	var compiled, modules []*Target
	for _, s := range p.project.Targets {
		if t := p.describedTarget(s); t != nil {
			byName[s.Name], compiled = t, append(compiled, t)
			if t.Kind == Extension {
				modules = append(modules, t)
			}
		}
	}
	for _, t := range compiled {
		for _, name := range t.spec.Links {
			if other := byName[name]; other != nil && other.Kind == Library {
				t.link(other)
			}
		}
	}
	for _, t := range compiled {
		p.completeSources(t, compiled)
	}
	compiled = append(compiled, p.splitModules(modules)...)
	compiled = append(compiled, p.unlistedTests(compiled)...)

	users := map[string][]*Target{}
	for _, t := range compiled {
		headers := p.headersOf(t)
		for _, header := range headers {
			users[header] = append(users[header], t)
		}
		t.setFlags()
	}
	p.addUndeclaredLinks(compiled)
	for _, t := range compiled {
		t.dropInheritedDefines()
	}
	p.placeHeaders(users)
	p.targets = slices.DeleteFunc(p.targets, func(t *Target) bool {
		output, _ := t.Attrs["out"].(File)
		return slices.Contains(configured, t) && users[string(output)] == nil && !slices.ContainsFunc(compiled, func(c *Target) bool { return slices.Contains(c.Srcs, string(output)) })
	})
	for _, template := range p.project.Templates {
		for _, origin := range template.Doubts {
			if users[template.Output] != nil {
				p.tree.Notef(origin, "not-evaluated", "a configured header depends on this line, whose value is left out of it; %s", spec.Settle)
			}
		}
	}
	if cuda := p.ofType(source.CUDA); len(cuda) > 0 && !slices.ContainsFunc(compiled, (*Target).HasCUDA) && !slices.ContainsFunc(cuda, p.tree.taken) {
		p.tree.Notef(p.project.Targets[0].Origin, "no-cuda", "no target lists %s or any other .cu file; if an option turns CUDA on, set it with `# gazelle:cuda_option NAME=ON`", cuda[0])
	}
}

// link makes t depend on a library. Bazel has no cycles, so one that would close a cycle is linked
// whole instead: the linker then needs no second pass over it.
func (t *Target) link(library *Target) {
	if library.closure()[t] {
		library.Attrs["alwayslink"] = true
	} else {
		t.dependOn(library)
	}
}

func (p *planner) configuredHeaders() []*Target {
	var targets []*Target
	p.templates, p.outputs = map[string]string{}, nil
	for _, template := range p.project.Templates {
		if p.templates[template.Output] != "" || p.tree.holder(template.Input) == nil || !p.inScope(template.Input) {
			continue
		}
		p.templates[template.Output], p.outputs = template.Input, append(p.outputs, template.Output)
		t := p.add(ConfiguredHeader, DirOf(template.Output), strings.ReplaceAll(path.Base(template.Output), ".", "_"))
		t.Attrs["template"], t.Attrs["out"], t.Attrs["substitutions"] = File(template.Input), File(template.Output), template.Substitutions
		t.Described, targets = true, append(targets, t)
	}
	return targets
}

func (p *planner) describedTarget(s *spec.Target) *Target {
	var srcs []string
	var wants []Want
	for _, file := range s.Sources {
		switch kind := source.TypeOf(file); {
		case !kind.Compiled() && kind != source.Swig && kind != source.Cython:
		case kind == source.Swig && p.tree.holder(file) != nil && !p.load(file).Binding:
		case p.templates[file] == "" && p.tree.holder(file) == nil:
			if pyx := strings.TrimSuffix(file, path.Ext(file)) + ".pyx"; p.tree.holder(pyx) != nil {
				srcs = append(srcs, pyx)
			} else if spec.Stat(p.tree.FS, "", file) == nil {
				p.tree.Notef(s.Origin, "missing-source", "%s lists %s, which does not exist; if a tool writes it, add a rule that has it in outs", s.Name, file)
			}
		case p.inScope(file) || p.ownsAs(s, file):
			srcs = append(srcs, file)
		default:
			wants = append(wants, Want{Kind: WantFile, Name: file, Origin: s.Origin})
		}
	}
	if len(srcs) == 0 && !s.Open && (len(s.Sources) > 0 && len(wants) == 0 && s.Kind != spec.Library || s.Kind == spec.Program || s.Kind == spec.Test) {
		return nil
	}
	var t *Target
	switch s.Kind {
	case spec.Module:
		t = p.newExtension(p.describedModule(s, srcs))
		if s.LimitedAPI != "" {
			t.Attrs["limited_api"] = s.LimitedAPI
		}
		t.Flags["swig_opts"] = slices.DeleteFunc(slices.Clone(s.SwigOpts), func(o string) bool { return o == "-c++" || strings.HasPrefix(o, "-I") })
	case spec.Library:
		t = p.add(Library, s.Dir, s.Name, s.Name+"_lib")
	default:
		t = p.add(Binary, s.Dir, s.Name)
		if s.Kind == spec.Test || slices.ContainsFunc(srcs, func(f string) bool { return p.load(f).TestCases }) {
			t.Kind = Test
		}
	}
	t.Srcs, t.Wants = srcs, wants
	p.describeAs(t, s)
	return t
}

// ownsAs reports whether the rule that lists a file, and that is not ours to change, is the very target s.
func (p *planner) ownsAs(s *spec.Target, file string) bool {
	return slices.ContainsFunc(p.tree.owners(file), func(e *Existing) bool {
		return e.Kind == Extension && s.Kind == spec.Module || e.Kind == Library && e.Name() == s.Name
	})
}

// describedModule returns a module's import name, and the folder that the name starts from.
func (p *planner) describedModule(s *spec.Target, srcs []string) (module, root string) {
	module, root = s.Name, p.project.Python.Root
	for _, file := range srcs {
		f := p.load(file)
		if f.Type == source.Swig && f.Binding { // the description names the module under the wrapper
			pkg := module[:strings.LastIndexByte(module, '.')+1]
			module = pkg + f.Module[strings.LastIndexByte(f.Module, '.')+1:]
		}
	}
	if s.Installed { // CMake does not say in which package
		return p.importedAs(module, p.Root.Rel)
	}
	return module, root
}

func (p *planner) describeAs(t *Target, s *spec.Target) {
	settings := p.tree.Nearest(s.Dir).Settings
	t.Described, t.spec, t.roots = true, s, slices.Concat(s.IncludeDirs, settings.includes)
	for _, file := range t.Srcs {
		if kind := source.TypeOf(file); kind == source.Swig || kind == source.Cython {
			t.roots = append(t.roots, DirOf(file))
		}
	}
	t.Flags["local_defines"] = slices.Concat(s.Defines, settings.defines)
	t.define(slices.Concat(t.Flags["local_defines"], s.PublicDefines)...)
	for _, flag := range slices.Concat(s.Nvcc, s.Host) {
		if define, ok := strings.CutPrefix(flag, "-D"); ok {
			t.define(define)
		}
	}
}

// completeSources gives a target whose source list is not known in full all that no other lists.
func (p *planner) completeSources(t *Target, all []*Target) {
	if !t.spec.Open {
		return
	}
	for _, file := range p.ofType(source.CUDA, source.Host) {
		if f := p.load(file); Within(t.spec.Dir, file) && p.inScope(file) && !p.hasMain(f) && !f.TestCases &&
			!slices.ContainsFunc(all, func(other *Target) bool { return slices.Contains(other.Srcs, file) }) {
			t.Srcs = append(t.Srcs, file)
		}
	}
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
			return p.load(file).Binding || slices.ContainsFunc(p.reach(file), func(f string) bool { return p.load(f).NameMacro })
		}
		if !slices.ContainsFunc(p.reach(t.Srcs...), func(f string) bool { return p.load(f).MayInit || p.load(f).Binding }) && len(t.Wants) == 0 && !probe.Opaque {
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

// unlistedTests makes tests of the C++ tests that lie beside Python extensions, since setup.py has
// no place for them. One that needs more than the modules' libraries is left out.
func (p *planner) unlistedTests(listed []*Target) []*Target {
	if slices.ContainsFunc(p.project.Targets, func(s *spec.Target) bool { return s.Kind != spec.Module || s.Installed }) {
		return nil
	}
	var tests []*Target
	for _, file := range p.ofType(source.CUDA, source.Host) {
		if !isTest(file) || !p.inScope(file) || slices.ContainsFunc(listed, func(t *Target) bool { return slices.Contains(t.Srcs, file) }) {
			continue
		}
		f := p.load(file)
		if !f.Main && !f.TestCases {
			continue
		}
		for _, module := range listed {
			if module.Kind != Extension || !slices.ContainsFunc(module.Deps, func(library *Target) bool { return p.declaresAnyOf(module, f, library) }) {
				continue
			}
			t := p.newTest(Test, DirOf(file), file)
			t.Srcs, t.Deps = []string{file}, slices.Clone(module.Deps)
			p.describeAs(t, module.spec)
			tests = append(tests, t)
			break
		}
	}
	return tests
}

// declaresAnyOf reports whether a file, or a header that it includes directly as like would find
// it, declares something that the library defines.
func (p *planner) declaresAnyOf(like *Target, f *source.File, library *Target) bool {
	declared := slices.Clone(f.Declares)
	for _, include := range f.Directives.Includes() {
		if found, _, ok := p.search(like, f.Path, include); ok {
			declared = append(declared, p.load(found).Declares...)
		} else if candidates := p.bySuffix(include.Path); len(candidates) == 1 {
			declared = append(declared, p.load(candidates[0]).Declares...)
		}
	}
	return slices.ContainsFunc(library.Srcs, func(src string) bool {
		return slices.ContainsFunc(p.load(src).Defines, func(name string) bool { return slices.Contains(declared, name) })
	})
}

// headersOf follows all of a target's includes, and returns the scope's files that they lead to.
func (p *planner) headersOf(t *Target) []string {
	var queue []included
	for _, file := range t.Srcs {
		queue = append(queue, included{path: file})
	}
	for _, flag := range slices.Concat(t.spec.Nvcc, t.spec.Host) {
		if name, ok := strings.CutPrefix(flag, "-include\t"); ok {
			if file := p.forcedInclude(t, name); file != "" && p.inScope(file) {
				queue = append(queue, included{path: file})
			}
		}
	}
	for _, file := range t.spec.Sources {
		if t.Kind == Library && len(t.Srcs) == 0 && source.TypeOf(file) == source.Header && p.tree.holder(file) != nil && p.inScope(file) {
			queue = append(queue, included{path: file})
		}
	}
	var headers []string
	wasIdle := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		next := queue[i]
		idle, seen := wasIdle[next.path]
		// A compilation sees no other file of srcs, so one that is also included is listed twice.
		if i >= len(t.Srcs) && (!seen || source.TypeOf(next.path).Compiled() && !slices.Contains(headers, next.path)) {
			headers = append(headers, next.path)
		}
		if !seen || idle && !next.idle {
			wasIdle[next.path] = next.idle
			queue = append(queue, p.follow(t, next.path, next.idle)...)
		}
	}
	// The order of the description decides between two headers of one name.
	slices.SortStableFunc(t.Includes, func(a, b string) int { return slices.Index(t.roots, a) - slices.Index(t.roots, b) })
	return headers
}

// forcedInclude returns the file of the repository that -include names, or "".
func (p *planner) forcedInclude(t *Target, name string) string {
	for _, from := range []string{t.spec.Dir, ""} {
		if file, _, ok := p.search(t, path.Join(from, "_"), directive.Include{Path: name}); ok {
			if t.forced == nil {
				t.forced = map[string]string{}
			}
			t.forced[name] = file
			return file
		}
	}
	return ""
}

// setFlags sorts the description's options into attributes.
func (t *Target) setFlags() {
	s, cuda, host := t.spec, t.HasCUDA(), t.hasSource(source.Host, source.Cython, source.Swig)
	if t.Kind == Library {
		t.Flags["defines"] = s.PublicDefines
	} else {
		t.Flags["local_defines"] = append(t.Flags["local_defines"], s.PublicDefines...)
	}
	if !cuda && !host {
		t.Flags["local_defines"] = nil
	}
	add := func(attr string, flags []string, everywhere func(flag string) bool) {
		for _, flag := range flags {
			name, forced := strings.CutPrefix(flag, "-include\t")
			if define, ok := strings.CutPrefix(flag, "-D"); ok && everywhere(flag) {
				t.Flags["local_defines"] = append(t.Flags["local_defines"], define)
			} else if forced && t.forced[name] != "" {
				t.Flags[attr] = spec.AppendNew(t.Flags[attr], "-include\t"+t.forced[name])
			} else {
				t.Flags[attr] = spec.AppendNew(t.Flags[attr], flag)
			}
		}
	}
	if cuda {
		add("copts", s.Nvcc, func(flag string) bool { return !host || slices.Contains(s.Host, flag) })
	}
	hostFlags := s.Host
	if !host { // macros and the standard are nvcc's to set
		hostFlags = slices.DeleteFunc(slices.Clone(hostFlags), func(f string) bool {
			return !cuda || strings.HasPrefix(f, "-D") || strings.HasPrefix(f, "-U") || strings.HasPrefix(f, "-std")
		})
	}
	add("host_copts", hostFlags, func(flag string) bool { return !cuda || slices.Contains(s.Nvcc, flag) })
	t.Flags["local_defines"] = spec.AppendNew(nil, t.Flags["local_defines"]...)
	t.Flags["linkopts"] = slices.Clone(s.Link)
	for _, name := range s.Libraries {
		t.addLibrary(name)
	}
}

func (t *Target) dropInheritedDefines() {
	for dep := range t.closure() {
		t.Flags["local_defines"] = slices.DeleteFunc(t.Flags["local_defines"], func(d string) bool { return slices.Contains(dep.Flags["defines"], d) })
	}
}

// placeHeaders gives each header to the user that all its other users depend on. If there is none,
// the header goes in one target for its package. That has no dependencies, so it can close no cycle:
// each user has all that the header needs among its own.
func (p *planner) placeHeaders(users map[string][]*Target) {
	shared := map[*Dir]*Target{}
	closures := map[*Target]map[*Target]bool{}
	for _, header := range slices.Sorted(maps.Keys(users)) {
		pkg := p.tree.PackageOf(header)
		if !Within(p.Root.Rel, pkg.Rel) {
			pkg = p.Root
		}
		i := slices.IndexFunc(users[header], func(owner *Target) bool {
			return !slices.ContainsFunc(users[header], func(user *Target) bool {
				if closures[user] == nil {
					closures[user] = user.closure()
				}
				return user != owner && !closures[user][owner]
			}) && p.tree.PackageOf(owner.home) == p.tree.PackageOf(header)
		})
		if i >= 0 && users[header][i].Kind == Extension && len(p.load(header).Declares) > 0 {
			// It is the interface of the library below, even if the library does not include it.
			for _, library := range users[header][i].Deps {
				if len(library.Srcs) > 0 && library.home == p.Root.Rel && slices.ContainsFunc(library.Srcs, func(src string) bool { return source.Stem(src) == source.Stem(header) }) {
					users[header][i] = library
				}
			}
		}
		// In srcs, an interface would be compiled.
		if kind := source.TypeOf(header); i >= 0 && (users[header][i].Kind == Library || kind != source.Swig && kind != source.Cython) {
			users[header][i].addHeader(header)
			continue
		}
		if shared[pkg] == nil {
			name := p.tree.baseName(pkg.Rel)
			if pkg == p.Root {
				name = p.name()
			}
			shared[pkg] = p.add(Library, pkg.Rel, name+"_headers")
			shared[pkg].Described = true
		}
		shared[pkg].addHeader(header)
		for _, user := range users[header] {
			user.dependOn(shared[pkg])
		}
	}
}
