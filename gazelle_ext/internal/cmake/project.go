package cmake

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/spec"
)

func (in *interpreter) runFile(file string) {
	text, err := spec.ReadText(in.fsys, file)
	if err != nil {
		panic(failure{fmt.Errorf("%s: %w", file, err)})
	}
	commands, err := parse(text)
	if err != nil {
		panic(failure{fmt.Errorf("%s:%w", file, err)})
	}
	in.spend(len(text) / 64)
	previous, dir := in.get("CMAKE_CURRENT_LIST_FILE"), in.get("CMAKE_CURRENT_LIST_DIR")
	in.set("CMAKE_CURRENT_LIST_FILE", spec.Abs(file))
	in.set("CMAKE_CURRENT_LIST_DIR", path.Dir(spec.Abs(file)))
	in.run(file, commands)
	in.set("CMAKE_CURRENT_LIST_FILE", previous)
	in.set("CMAKE_CURRENT_LIST_DIR", dir)
}

// enter follows the CMakeLists.txt of a folder. Each folder is entered once, with steps of its own.
func (in *interpreter) enter(rel string) {
	if in.cache["entered "+rel] != "" {
		return
	}
	in.cache["entered "+rel] = "1"
	defer in.newScope()()
	parent, steps := in.dir, in.steps
	in.dir, in.steps = &folder{rel: rel, usage: parent.clone()}, 0
	in.set("CMAKE_CURRENT_SOURCE_DIR", spec.Abs(rel))
	in.set("CMAKE_CURRENT_BINARY_DIR", path.Join(in.get("CMAKE_BINARY_DIR"), strings.TrimPrefix(spec.Abs(rel), in.get("CMAKE_SOURCE_DIR"))))
	in.runFile(path.Join(rel, "CMakeLists.txt"))
	for _, later := range in.dir.subdirs {
		in.enter(later)
	}
	in.dir.vars = map[string]string{}
	for _, name := range flagVariables {
		in.dir.vars[name] = in.get(name)
	}
	in.dir, in.steps = parent, steps
}

// projectCommand runs the commands that shape the project.
func (in *interpreter) projectCommand(name string, args arguments) {
	switch name {
	case "project":
		top := in.get("CMAKE_CURRENT_SOURCE_DIR") == in.get("CMAKE_SOURCE_DIR")
		if top {
			in.project.Name, in.cache["CMAKE_PROJECT_NAME"] = spec.WithoutHoles(args.at(0)), args.at(0)
		} else {
			in.project.Subprojects = append(in.project.Subprojects, in.dir.rel)
		}
		in.set("PROJECT_NAME", args.at(0))
		in.set("PROJECT_IS_TOP_LEVEL", boolean(top))
		for _, prefix := range []string{"PROJECT", args.at(0)} {
			in.set(prefix+"_SOURCE_DIR", in.get("CMAKE_CURRENT_SOURCE_DIR"))
			in.set(prefix+"_BINARY_DIR", in.get("CMAKE_CURRENT_BINARY_DIR"))
			in.setVersion(prefix, args.after("VERSION").at(0))
		}
	case "add_subdirectory", "subdirs":
		if name == "add_subdirectory" {
			args = args[:min(1, len(args))]
		}
		for _, dir := range args {
			rel, inside := spec.Rel(in.dir.rel, dir)
			switch origin, open := spec.HoleOrigin(dir); {
			case open:
				in.project.Notef(origin, "not-evaluated", "a subdirectory depends on this line and is left out; %s", spec.Settle)
			case !inside || strings.HasPrefix(spec.Abs(rel), in.get("CMAKE_BINARY_DIR")):
			case spec.Stat(in.fsys, rel, "CMakeLists.txt") == nil:
				in.project.Notef(in.origin(), "missing-folder", "%s has no CMakeLists.txt; if it is a submodule, run `git submodule update --init`", rel)
			case name == "subdirs":
				in.dir.subdirs = append(in.dir.subdirs, rel)
			default:
				in.enter(rel)
			}
		}
	case "include":
		candidates := []string{args.at(0)}
		for _, dir := range split(in.get("CMAKE_MODULE_PATH")) {
			candidates = append(candidates, path.Join(dir, args.at(0)+".cmake"))
		}
		for _, file := range candidates {
			if info := spec.Stat(in.fsys, in.dir.rel, file); info != nil && !info.IsDir() {
				rel, _ := spec.Rel(in.dir.rel, file)
				in.runFile(rel)
				return
			}
		}
		if _, set := in.lookup("BUILD_TESTING"); args.at(0) == "CTest" && !set {
			in.cache["BUILD_TESTING"] = "ON"
		}
	case "configure_file":
		in.configureFile(args)
	case "add_test":
		in.tests = append(in.tests, args.from(1))
		if args.at(0) == "NAME" {
			in.tests[len(in.tests)-1] = args.after("COMMAND", "CONFIGURATIONS", "WORKING_DIRECTORY", "COMMAND_EXPAND_LISTS")
		}
	default:
		if slices.ContainsFunc(args, func(arg string) bool { return path.Ext(arg) == ".cu" }) && !slices.Contains(harmless, name) {
			in.project.Notef(in.origin(), "not-evaluated", "%s() is not defined in the project, so its sources are left out; write the target by hand", name)
		}
	}
}

// These may name a .cu file and compile nothing for a target.
var harmless = []string{"message", "install", "add_custom_command", "add_custom_target", "source_group", "mark_as_advanced"}

func (in *interpreter) setVersion(prefix, version string) {
	if version == "" {
		return
	}
	in.set(prefix+"_VERSION", version)
	for i, part := range []string{"MAJOR", "MINOR", "PATCH"} {
		in.set(prefix+"_VERSION_"+part, arguments(strings.Split(version, ".")).at(i))
	}
}
