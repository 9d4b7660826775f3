package cmake

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/spec"
)

// usage is what a folder or a target sets. The entries may hold generator expressions.
type usage struct{ sources, includes, defines, options, links []string }

func (u usage) clone() usage {
	return usage{slices.Clone(u.sources), slices.Clone(u.includes), slices.Clone(u.defines), slices.Clone(u.options), slices.Clone(u.links)}
}

func (u *usage) add(other usage) {
	u.sources, u.includes = append(u.sources, other.sources...), append(u.includes, other.includes...)
	u.defines, u.options = append(u.defines, other.defines...), append(u.options, other.options...)
	u.links = append(u.links, other.links...)
}

type folder struct {
	usage
	rel     string
	subdirs []string          // that subdirs() leaves for the end
	vars    map[string]string // the flagVariables at its end
}

var flagVariables = []string{"CMAKE_C_FLAGS", "CMAKE_CXX_FLAGS", "CMAKE_CXX_FLAGS_RELEASE", "CMAKE_CUDA_FLAGS", "CMAKE_CUDA_FLAGS_RELEASE", "CUDA_NVCC_FLAGS"}

type target struct {
	spec.Target
	dir          *folder
	own, exposed usage // for the target itself, and for those that link it
	imported     bool
	output       string
}

// objectsPrefix marks the name of an object library among sources.
const objectsPrefix = "objects of "

var makers = map[string]spec.Kind{
	"add_library": spec.Library, "cuda_add_library": spec.Library, "add_executable": spec.Program, "cuda_add_executable": spec.Program,
	"pybind11_add_module": spec.Module, "nanobind_add_module": spec.Module, "python_add_library": spec.Module,
	"python3_add_library": spec.Module, "swig_add_library": spec.Module, "swig_add_module": spec.Module,
}

var keyword = regexp.MustCompile(`^[A-Z][A-Z0-9_]*$`)

// targetCommand runs a command about targets, and reports whether name is one.
func (in *interpreter) targetCommand(name string, args arguments) bool {
	if kind, ok := makers[name]; ok {
		in.makeTarget(kind, args)
		return true
	}
	switch name {
	case "include_directories", "cuda_include_directories":
		in.dir.includes = append(in.dir.includes, in.paths(args.without("SYSTEM", "BEFORE", "AFTER"))...)
	case "add_definitions", "add_compile_options":
		in.dir.options = append(in.dir.options, args...)
	case "add_compile_definitions":
		in.dir.defines = append(in.dir.defines, args...)
	case "link_libraries":
		in.dir.links = append(in.dir.links, args...)
	case "target_sources", "target_include_directories", "target_compile_definitions", "target_compile_options",
		"target_compile_features", "target_link_libraries", "swig_link_libraries":
		if t := in.targets[args.at(0)]; t != nil {
			in.setUsage(t, name, args.from(1))
		}
	case "set_target_properties":
		for _, name := range args.before("PROPERTIES") {
			for pairs := args.after("PROPERTIES"); len(pairs) > 0; pairs = pairs.from(2) {
				in.setProperty(in.targets[name], pairs.at(0), split(pairs.at(1)))
			}
		}
	case "set_source_files_properties":
		for pairs := args.after("PROPERTIES"); len(pairs) > 0; pairs = pairs.from(2) {
			in.noteSourceProperty(pairs.at(0), pairs.from(1).at(0))
		}
	case "set_property":
		if args.at(0) == "SOURCE" {
			in.noteSourceProperty(args.after("PROPERTY").at(0), strings.Join(args.after("PROPERTY").from(1), ";"))
		}
		for _, name := range args.after("TARGET", "APPEND", "APPEND_STRING", "PROPERTY") {
			in.setProperty(in.targets[name], args.after("PROPERTY").at(0), args.after("PROPERTY").from(1))
		}
	case "gtest_discover_tests", "catch_discover_tests":
		in.tests = append(in.tests, []string{args.at(0)})
	default:
		return false
	}
	return true
}

// noteSourceProperty reports a property of single files that changes what their code means. A rule
// has one set of options for all its sources.
func (in *interpreter) noteSourceProperty(property, value string) {
	matters := property == "COMPILE_DEFINITIONS" || property == "INCLUDE_DIRECTORIES"
	if property == "COMPILE_FLAGS" || property == "COMPILE_OPTIONS" {
		matters = slices.ContainsFunc(shellWords(strings.ReplaceAll(value, ";", " ")), func(flag string) bool { return spec.Keeps(flag, true) })
	}
	if matters && value != "" {
		in.project.Notef(in.origin(), "not-evaluated", "%s of single files is left out; give it to their target, with `# keep`", property)
	}
}

// paths makes paths absolute. One that starts with a generator expression is left for later.
func (in *interpreter) paths(args arguments) []string {
	var out []string
	for _, p := range split(strings.Join(args, ";")) {
		if !strings.HasPrefix(p, "$<") {
			p = in.absolute(p)
		}
		out = append(out, p)
	}
	return out
}

func (in *interpreter) makeTarget(kind spec.Kind, args arguments) {
	name := args.at(0)
	if origin, open := spec.HoleOrigin(name); open {
		in.project.Notef(origin, "not-evaluated", "the name of a target depends on this line, so the target is left out; %s", spec.Settle)
		return
	}
	if args.at(1) == "ALIAS" {
		in.targets[name] = in.targets[args.at(2)]
		return
	}
	t := &target{Target: spec.Target{Name: name, Kind: kind, Dir: in.dir.rel, Origin: in.origin()}, dir: in.dir, imported: args.has("IMPORTED")}
	t.Installed = kind == spec.Module
	if args.has("MODULE") && kind == spec.Library {
		t.Kind, t.Installed = spec.Module, true
	}
	sources := args.from(1).before("OPTIONS")
	if sources.has("SOURCES") {
		sources = sources.after("SOURCES")
	}
	t.own.sources = in.paths(slices.DeleteFunc(slices.Clone(sources), keyword.MatchString))
	for _, option := range args.after("OPTIONS") {
		t.own.options = append(t.own.options, "$<$<COMPILE_LANGUAGE:CUDA>:"+option+">")
	}
	t.own.links = slices.Clone(in.dir.links)
	for _, language := range []string{"CXX", "CUDA"} {
		in.setProperty(t, language+"_STANDARD", split(in.get("CMAKE_"+language+"_STANDARD")))
	}
	if !isFalse(in.get("CMAKE_INCLUDE_CURRENT_DIR")) {
		t.own.includes = []string{in.get("CMAKE_CURRENT_BINARY_DIR"), in.get("CMAKE_CURRENT_SOURCE_DIR")}
	}
	if in.targets[name] = t; !t.imported && name != "" {
		in.order = append(in.order, t)
	}
}

func (in *interpreter) setUsage(t *target, command string, args arguments) {
	own, exposed := true, true
	for _, arg := range args.without("SYSTEM", "BEFORE", "AFTER") {
		var u usage
		switch one := []string{arg}; {
		case arg == "PRIVATE" || arg == "PUBLIC" || arg == "INTERFACE":
			own, exposed = arg != "INTERFACE", arg != "PRIVATE"
		case command == "target_sources":
			u.sources = in.paths(one)
		case command == "target_include_directories":
			u.includes = in.paths(one)
		case command == "target_compile_definitions":
			u.defines = one
		case command == "target_compile_options":
			u.options = one
		case command == "target_compile_features":
			if _, level, ok := strings.Cut(arg, "_std_"); ok && !strings.HasPrefix(arg, "c_") {
				u.options = []string{"-std=c++" + level}
			}
		default:
			u.links = one
		}
		if own {
			t.own.add(u)
		}
		if exposed {
			t.exposed.add(u)
		}
	}
}

func (in *interpreter) setProperty(t *target, property string, values arguments) {
	if t == nil || len(values) == 0 {
		return
	}
	switch property {
	case "OUTPUT_NAME", "LIBRARY_OUTPUT_NAME":
		t.output = values.at(0)
	case "CXX_STANDARD", "CUDA_STANDARD":
		t.own.options = append(t.own.options, "$<$<COMPILE_LANGUAGE:"+strings.TrimSuffix(property, "_STANDARD")+">:-std=c++"+values.at(0)+">")
	case "COMPILE_DEFINITIONS":
		t.own.defines = append(t.own.defines, values...)
	case "COMPILE_FLAGS":
		t.own.options = append(t.own.options, shellWords(values.at(0))...)
	case "INTERFACE_INCLUDE_DIRECTORIES":
		t.exposed.includes = append(t.exposed.includes, in.paths(values)...)
	}
}

// inherited adds to u what the linked targets expose, and what those expose that they link in turn.
func (in *interpreter) inherited(u *usage, links []string, seen map[*target]bool) {
	for _, name := range in.generate(links, "CXX") {
		if linked := in.targets[name]; linked != nil && !seen[linked] {
			seen[linked] = true
			exposed := linked.exposed
			if !linked.imported {
				exposed.links = nil
			}
			u.add(exposed)
			in.inherited(u, linked.exposed.links, seen)
		}
	}
}

// finish works out each target's settings, as CMake does once all files are read.
func (in *interpreter) finish() {
	for _, command := range in.tests {
		args := arguments(in.generate(command, "CXX"))
		if t := in.targets[path.Base(args.at(0))]; t != nil && t.Kind == spec.Program && len(args) == 1 {
			t.Kind = spec.Test
		}
	}
	for _, t := range in.order {
		in.steps = 0
		u := t.dir.clone()
		u.links = nil
		u.add(t.own)
		in.inherited(&u, t.own.links, map[*target]bool{t: true})
		for _, source := range in.generate(u.sources, "CXX") {
			if library, ok := strings.CutPrefix(source, objectsPrefix); ok {
				u.links = append(u.links, library)
			} else {
				t.Sources = append(t.Sources, source)
			}
		}
		t.IncludeDirs = slices.Concat(in.generate(u.includes, "CXX"), in.generate(u.includes, "CUDA"))
		t.PublicDefines = definitions(in.generate(t.exposed.defines, "CXX"))
		in.addFlags(t, u)
		for _, name := range in.generate(slices.Concat(u.links, t.exposed.links), "CXX") {
			in.addLink(t, name)
		}
		if t.Kind == spec.Module && t.output != "" {
			t.Name = t.output
		}
		in.project.Add(&t.Target)
	}
}

func definitions(items []string) []string {
	var out []string
	for _, item := range items {
		out = spec.AppendNew(out, strings.TrimPrefix(item, "-D"))
	}
	return out
}

func (in *interpreter) addFlags(t *target, u usage) {
	flags := func(language string, variables ...string) []string {
		var all []string
		for _, name := range variables {
			all = append(all, shellWords(strings.ReplaceAll(t.dir.vars[name], ";", " "))...)
		}
		for _, define := range definitions(in.generate(u.defines, language)) {
			if !slices.Contains(t.PublicDefines, define) {
				all = append(all, "-D"+define)
			}
		}
		for _, option := range in.generate(u.options, language) {
			if line, ok := strings.CutPrefix(option, "SHELL:"); ok || strings.Contains(option, " -") {
				all = append(all, shellWords(line)...)
			} else {
				all = append(all, option)
			}
		}
		return all
	}
	if slices.ContainsFunc(t.Sources, func(s string) bool { return slices.Contains([]string{".cpp", ".cc", ".cxx", ".i"}, path.Ext(s)) }) {
		t.AddHost(flags("CXX", "CMAKE_CXX_FLAGS", "CMAKE_CXX_FLAGS_RELEASE")...)
	} else if slices.ContainsFunc(t.Sources, func(s string) bool { return path.Ext(s) == ".c" }) {
		t.AddHost(slices.DeleteFunc(flags("C", "CMAKE_C_FLAGS"), func(f string) bool { return strings.HasPrefix(f, "-std=c++") })...)
	}
	t.AddNvcc(flags("CUDA", "CMAKE_CUDA_FLAGS", "CMAKE_CUDA_FLAGS_RELEASE", "CUDA_NVCC_FLAGS")...)
}

func (in *interpreter) addLink(t *target, name string) {
	linked := in.targets[name]
	_, open := spec.HoleOrigin(name)
	namespace, member, imported := strings.Cut(name, "::")
	switch {
	case linked != nil && !linked.imported:
		t.Links = spec.AppendNew(t.Links, linked.Name)
	case namespace == "CUDA":
		t.Libraries = spec.AppendNew(t.Libraries, member)
	case namespace == "OpenMP":
		t.AddHost("-fopenmp")
	case strings.HasPrefix(name, "-"):
		t.AddLink(shellWords(name)...)
	case linked != nil || imported || open || isFalse(name) || strings.ContainsAny(name, "/.") || slices.Contains(byHeader, name):
		// The library of a package comes with the target that its headers resolve to.
	default:
		t.Libraries = spec.AppendNew(t.Libraries, name)
	}
}

var byHeader = []string{"debug", "optimized", "general", "LINK_PRIVATE", "LINK_PUBLIC", "gtest", "gtest_main", "gmock", "gmock_main"}
