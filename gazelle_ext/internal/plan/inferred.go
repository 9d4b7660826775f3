package plan

import (
	"path"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
	"rules_cudaext/internal/cxx/directive"
)

// inference holds the state of planning a scope from its sources alone.
type inference struct {
	*planner
	owner     map[string]*Target
	libraries map[string]*Target // by the key that groups their files
	byStem    map[string]*Target
}

// inferred plans a scope that has no description. A rule that is there keeps its files, so that a
// grouping made by hand lasts.
func (p *planner) inferred() {
	code := slices.DeleteFunc(p.ofType(source.CUDA, source.Host, source.Header, source.Swig, source.Cython, source.CythonHeader), p.tree.taken)
	p.tree.Sources.Preload(code)
	in := &inference{planner: p, owner: map[string]*Target{}, libraries: map[string]*Target{}, byStem: map[string]*Target{}}
	in.keepRules()
	if p.Root.HasPlugin("cc") && !p.Root.Settings.ccOff && !slices.ContainsFunc(code, func(f string) bool {
		return source.TypeOf(f) == source.CUDA || path.Ext(f) == ".cuh" || len(p.load(f).Bindings) > 0
	}) {
		code = nil // plain C++ is the other language's
	}
	code = slices.DeleteFunc(code, func(file string) bool { return in.owner[file] != nil || p.isToolOutput(file) })

	textual := in.readIncludes(code)
	var sources, headers, registrations []string
	for _, file := range code {
		f := p.load(file)
		switch binding := p.binding(nil, f); {
		case textual[file] || !f.Type.Compiled() && (binding == nil || f.Type == source.Header):
			headers = append(headers, file)
		case binding != nil:
			in.give(p.newExtension(p.moduleOf(f, binding.Module)), file)
		case p.hasCases(nil, f) || p.hasMain(nil, f) && isTest(file):
			in.give(p.newTest(Test, p.Root.Rel, file), file)
		case p.hasMain(nil, f):
			in.give(p.add(Binary, p.Root.Rel, in.programNames(file)...), file)
		case f.Registers || f.NameMacro:
			registrations = append(registrations, file)
		default:
			sources = append(sources, file)
		}
	}
	modules := in.ofKind(Extension)
	if len(modules) == 0 {
		modules = in.loadedLibrary(registrations, sources)
	}
	for _, file := range registrations {
		in.give(nearest(modules, file), file)
	}
	in.groupSources(sources, modules)
	for _, file := range headers {
		in.groupHeader(file, len(modules) > 1)
	}
	in.connect(modules)
}

func (p *planner) ofKind(kinds ...string) []*Target {
	return slices.DeleteFunc(slices.Clone(p.targets), func(t *Target) bool { return !slices.Contains(kinds, t.Kind) })
}

func (in *inference) give(t *Target, file string) {
	t.Srcs, in.owner[file] = append(t.Srcs, file), t
}

func (in *inference) keepRules() {
	for _, d := range in.dirs {
		for _, e := range d.Rules() {
			if e.Foreign || isVendored(e) || !slices.Contains([]string{Library, Binary, Test, Extension}, e.Kind) {
				continue
			}
			t := &Target{Kind: e.Kind, Existing: e, scope: in.Scope, home: d.Rel, names: []string{e.Name()}, Flags: Flags{}, Attrs: map[string]any{}}
			for i, list := range []*[]string{&t.Srcs, &t.Hdrs, &t.Textual} {
				for _, file := range e.Files[FileAttrs[i]] {
					if in.tree.holder(file) != nil {
						*list = append(*list, file)
						if in.owner[file] == nil || t.Kind == Library {
							in.owner[file] = t
						}
					}
				}
				t.Opaque = t.Opaque || slices.ContainsFunc(e.AttrStrings(FileAttrs[i]), func(entry string) bool { return !d.Managed(entry) })
			}
			if len(t.files()) == 0 {
				continue
			}
			in.targets = append(in.targets, t)
			if t.Kind == Extension {
				t.module, t.Imports = ModuleOf(e)
				in.addImportTest(t)
			}
			for _, file := range t.files() {
				if t.Kind == Library {
					in.byStem[source.Stem(file)] = t
				}
			}
		}
	}
}

// ModuleOf returns the import name and the import folders of an extension's rule.
func ModuleOf(e *Existing) (module string, roots []string) {
	if module = e.AttrString("module_name"); module == "" {
		module = e.Name()
	}
	if roots = e.Folders("imports"); len(roots) == 0 {
		roots = []string{e.Dir.Rel}
	}
	return module, roots
}

// Folders returns the folders of the repository that an attribute names.
func (e *Existing) Folders(attr string) []string {
	var folders []string
	for _, entry := range e.AttrStrings(attr) {
		if folder, ok := Join(e.Dir.Rel, entry); ok {
			folders = append(folders, folder)
		}
	}
	return folders
}

// isToolOutput reports whether Cython or SWIG wrote the file, in a build that was made in place.
func (p *planner) isToolOutput(file string) bool {
	if source.TypeOf(file) != source.Host {
		return false
	}
	d, stem := p.tree.Dir(DirOf(file)), source.Stem(file)
	interfaceName, wrapper := strings.CutSuffix(stem, "_wrap")
	return wrapper && d.hasFile(interfaceName+".i") ||
		d.hasFile(stem+".pyx") && len(p.load(file).Bindings) > 0
}

// readIncludes records which file includes which before there are targets, and returns the sources
// that are included, and so not compiled by themselves.
func (in *inference) readIncludes(code []string) map[string]bool {
	textual := map[string]bool{}
	for _, file := range code {
		f := in.load(file)
		if f.Directives == nil || in.extent == oneFolder && !slices.ContainsFunc(f.Directives.Includes(), isSourceInclude) {
			continue
		}
		probe := &Target{home: DirOf(file), Flags: Flags{}}
		in.configure(probe, file)
		for _, next := range in.follow(probe, file, false) {
			// A test may include the source that it tests, which others still link.
			textual[next.path] = textual[next.path] || source.TypeOf(next.path).Compiled() && !isTest(file)
		}
	}
	return textual
}

func isSourceInclude(i directive.Include) bool { return source.TypeOf(i.Path).Compiled() }

// configure gives a target the directives of its first file's folder.
func (in *inference) configure(t *Target, file string) {
	settings := in.tree.Nearest(DirOf(file)).Settings
	t.roots = slices.Clone(settings.includes)
	if include := in.Root.child("include"); include != nil && in.extent != oneFolder && include.Scope() == in.Scope {
		t.roots = append(t.roots, include.Rel)
	}
	t.define(settings.defines...)
	if t.Existing != nil {
		t.roots = append(t.roots, t.Existing.Folders("includes")...)
		t.define(slices.Concat(t.Existing.AttrStrings("defines"), t.Existing.AttrStrings("local_defines"))...)
	}
	// A header's macros must reach the files that include it.
	t.Flags[map[bool]string{true: "defines", false: "local_defines"}[t.Kind == Library]] = settings.defines
}

func (in *inference) programNames(file string) []string {
	stem, folder := source.Stem(file), in.tree.baseName(DirOf(file))
	if slices.Contains(sourceFolders, folder) {
		folder = in.name()
	}
	if stem == "main" {
		return []string{folder, folder + "_main"}
	}
	return []string{stem, folder + "_" + stem}
}

// loadedLibrary makes the shared library that Python loads with ctypes or torch.ops.load_library,
// if the scope has one.
func (in *inference) loadedLibrary(registrations, sources []string) []*Target {
	name, root := "", in.Root.Rel
	for _, file := range in.ofType(source.Python) {
		if len(sources)+len(registrations) > 0 && name == "" {
			for _, library := range in.load(file).Libraries {
				if _, system := outsideHeader(strings.TrimPrefix(library, "lib") + ".h"); !system && !strings.HasPrefix(library, "libcuda") {
					name, root = library, DirOf(file)
				}
			}
		}
	}
	if name == "" && len(registrations) == 0 {
		return nil
	} else if name == "" {
		name = "lib" + in.name()
	}
	t := in.newExtension(name, root)
	t.Imports, t.Attrs["kind"] = []string{root}, "library"
	return []*Target{t}
}

// nearest returns the target whose first source shares the longest folder with a file.
func nearest(targets []*Target, file string) *Target {
	for dir := DirOf(file); ; dir = DirOf(dir) {
		for _, t := range targets {
			if len(t.Srcs) == 0 || Within(dir, t.Srcs[0]) {
				return t
			}
		}
	}
}

// library returns the library for a key, making it if need be. The key "" is the main one.
func (in *inference) library(key string, names ...string) *Target {
	if in.libraries[key] == nil {
		if key == "" {
			names = []string{in.name(), in.name() + "_lib"}
			kept := slices.DeleteFunc(in.ofKind(Library), func(t *Target) bool { return t.Existing == nil })
			if i := slices.IndexFunc(kept, func(t *Target) bool { return len(kept) == 1 || slices.Contains(names, t.names[0]) }); i >= 0 {
				in.libraries[key] = kept[i]
				return kept[i]
			}
		}
		in.libraries[key] = in.add(Library, in.Root.Rel, names...)
	}
	return in.libraries[key]
}

// groupSources makes one library, or with several modules one for each set of them that reaches a source.
func (in *inference) groupSources(sources []string, modules []*Target) {
	users := map[string][]string{}
	if len(modules) > 1 {
		definers := map[string][]string{}
		for _, file := range sources {
			definers[source.Stem(file)+".h"] = append(definers[source.Stem(file)+".h"], file)
			for _, name := range in.load(file).Defines {
				definers[name] = append(definers[name], file)
			}
		}
		for _, t := range modules {
			in.configure(t, t.Srcs[0])
			for queue := slices.Clone(t.Srcs); len(queue) > 0; queue = queue[1:] {
				in.follow(&Target{home: t.home, roots: t.roots, macros: t.macros}, queue[0], false)
				for _, file := range in.reach(queue[0]) {
					for _, name := range append([]string{source.Stem(file) + ".h"}, in.load(file).Declares...) {
						for _, definer := range definers[name] {
							if !slices.Contains(users[definer], t.module) && (len(definers[name]) == 1 || DirOf(definer) == DirOf(file)) {
								users[definer], queue = append(users[definer], t.module), append(queue, definer)
							}
						}
					}
				}
			}
		}
	}
	for _, file := range sources {
		stem := source.Stem(file)
		t := in.byStem[stem]
		switch {
		case t != nil && t.Existing != nil:
		case in.tree.Nearest(DirOf(file)).Settings.group == "file":
			t = in.library("file "+stem, stem, stem+"_lib")
		case len(users[file]) == 1:
			t = in.library(users[file][0], libraryNames(users[file][0])...)
		default:
			t = in.library(strings.Join(users[file], " "), stem, stem+"_lib")
		}
		in.give(t, file)
		in.byStem[stem] = t
	}
}

func (in *inference) groupHeader(file string, severalModules bool) {
	stem, kind := source.Stem(file), source.TypeOf(file)
	t := in.byStem[stem]
	switch {
	case kind == source.CythonHeader:
		return // the module that reads it takes it
	case t != nil:
	case in.tree.Nearest(DirOf(file)).Settings.group == "file":
		t = in.library("file "+stem, stem, stem+"_lib")
	case severalModules:
		t = in.library("headers", in.name()+"_headers")
	default:
		t = in.library("")
	}
	t.addHeader(file)
	in.owner[file] = t
}

// connect finds the dependencies of the targets: by include, and by declaration where there is no header.
func (in *inference) connect(modules []*Target) {
	compiled := slices.DeleteFunc(in.ofKind(Library, Binary, Test, Extension), func(t *Target) bool { return t.Described })
	definers := map[string][]*Target{}
	for _, t := range compiled {
		for _, file := range t.files() {
			for _, name := range in.load(file).Defines {
				definers[name] = spec.AppendNew(definers[name], t)
			}
		}
	}
	for _, t := range compiled {
		files := t.files()
		in.configure(t, append(files, in.Root.Rel+"/")[0])
		for i := 0; i < len(files); i++ {
			for _, next := range in.follow(t, files[i], false) {
				switch owner := in.owner[next.path]; {
				case slices.Contains(t.Srcs, next.path) && source.TypeOf(next.path).Compiled():
					t.addHeader(next.path) // a compilation sees no other file of srcs
				case owner == t || slices.Contains(files, next.path):
				case owner != nil && owner.Kind == Library && source.TypeOf(next.path).Compiled() && slices.Contains(owner.Srcs, next.path):
					owner.Textual = spec.AppendNew(owner.Textual, next.path)
					t.dependOn(owner)
				case owner != nil && owner.Kind == Library:
					t.dependOn(owner)
				default:
					t.addHeader(next.path)
					files = append(files, next.path)
				}
			}
		}
		for i, file := range in.reach(t.Srcs...) {
			direct := i < len(t.Srcs)
			for _, name := range in.load(file).Declares {
				switch found := definers[name]; {
				case slices.Contains(found, t):
				case len(found) == 1 && found[0].Kind == Library && (direct || t.Kind != Library):
					t.dependOn(found[0])
				case len(found) == 0 && direct:
					t.want(Want{Kind: WantSymbol, Name: name, Origin: file, Quiet: true})
				}
			}
		}
		if include := path.Join(in.Root.Rel, "include"); slices.ContainsFunc(t.Hdrs, func(h string) bool { return Within(include, h) }) {
			t.Includes = spec.AppendNew(t.Includes, include)
		}
	}
	// A lone module owns all that lies below it, and a lone program all that lies beside it.
	if entries := in.ofKind(Binary, Test, Extension); len(modules) == 1 && modules[0].Existing == nil {
		modules[0].dependOn(in.ofKind(Library)...)
	} else if len(modules) == 1 {
		modules[0].dependOn(in.keptDeps(modules[0])...)
	} else if len(entries) == 1 && entries[0].Kind == Binary {
		entries[0].dependOn(in.libraries[""])
		entries[0].dependOn(in.keptDeps(entries[0])...)
	}
	in.targets = mergeCycles(in.targets)
}

// keptDeps returns the new libraries of the scope, and those that t's rule names already.
func (in *inference) keptDeps(t *Target) []*Target {
	return slices.DeleteFunc(in.ofKind(Library), func(library *Target) bool {
		return library.Existing != nil && t.Existing != nil && !slices.Contains(t.Existing.AttrStrings("deps"), ":"+library.Existing.Name())
	})
}
