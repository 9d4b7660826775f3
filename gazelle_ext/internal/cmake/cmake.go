// Package cmake reads the targets of a project from its CMakeLists.txt files.
//
// Nothing is run. The commands are followed as on Linux with GCC, a CUDA toolkit and a GPU, and with
// no optional package, so that a project falls back on the copies that it carries. What a program
// would have told is a hole in the text, which is reported if it reaches a target.
package cmake

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/gazelle_ext/internal/spec"
)

// maxSteps bounds the work on one file: commands, and text in units of 16 bytes.
const maxSteps = 2_000_000

// binaryFolder stands for the build tree, below the project's folder.
const binaryFolder = "configured"

// failure is the panic that ends an evaluation.
type failure struct{ error }

type definition struct {
	*command
	file string
}

type interpreter struct {
	fsys    fs.FS
	project *spec.Project
	options map[string]string // cache entries that nothing may change

	vars      map[string]string
	outer     map[string]string // of the caller or the parent folder
	cache     map[string]string
	functions map[string]definition
	dir       *folder
	targets   map[string]*target
	order     []*target
	tests     [][]string

	file         string
	line         int
	steps, depth int
}

// Read evaluates the CMakeLists.txt in dir. Each option is a cache entry, as -D would set it.
func Read(fsys fs.FS, dir string, options map[string]string) (p *spec.Project, err error) {
	in := &interpreter{
		fsys: fsys, project: &spec.Project{}, options: options, vars: map[string]string{}, cache: maps.Clone(machine),
		functions: map[string]definition{}, targets: map[string]*target{}, dir: &folder{},
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			p, err = nil, r.error
		default:
			panic(r)
		}
	}()
	in.cache["CMAKE_SOURCE_DIR"], in.cache["CMAKE_BINARY_DIR"] = spec.Abs(dir), spec.Abs(path.Join(dir, binaryFolder))
	in.enter(dir)
	in.finish()
	return in.project, nil
}

var machine = map[string]string{
	"UNIX": "1", "LINUX": "1", "CMAKE_HOST_UNIX": "1", "CMAKE_SYSTEM_NAME": "Linux", "CMAKE_HOST_SYSTEM_NAME": "Linux",
	"CMAKE_SYSTEM_PROCESSOR": "x86_64", "CMAKE_HOST_SYSTEM_PROCESSOR": "x86_64", "CMAKE_SIZEOF_VOID_P": "8",
	"CMAKE_C_COMPILER_ID": "GNU", "CMAKE_CXX_COMPILER_ID": "GNU", "CMAKE_COMPILER_IS_GNUCXX": "1", "CMAKE_COMPILER_IS_GNUCC": "1",
	"CMAKE_CUDA_COMPILER_ID": "NVIDIA", "CMAKE_CUDA_COMPILER": spec.Outside + "/nvcc", "CMAKE_CUDA_COMPILER_LOADED": "1",
	"CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES": spec.Outside, "CMAKE_BUILD_TYPE": "Release", "CMAKE_DL_LIBS": "dl",
	"CMAKE_INSTALL_PREFIX": spec.Outside, "CMAKE_VERSION": newest, "CMAKE_CUDA_COMPILER_VERSION": newest,
	"CMAKE_CXX_COMPILER_VERSION": newest, "CMAKE_C_COMPILER_VERSION": newest,
}

// newest is the version of every tool.
const newest = "99.0.0"

func (in *interpreter) origin() string { return fmt.Sprintf("%s:%d", in.file, in.line) }

func (in *interpreter) spend(steps int) {
	if in.steps += steps; in.steps > maxSteps || in.depth > 10*maxNesting {
		panic(failure{fmt.Errorf("%s: evaluation takes more than %d steps or nests more than %d deep", in.origin(), maxSteps, 10*maxNesting)})
	}
}

func (in *interpreter) nest() func() {
	in.depth++
	in.spend(1)
	return func() { in.depth-- }
}

func (in *interpreter) lookup(name string) (string, bool) {
	for _, table := range []map[string]string{in.options, in.vars, in.cache} {
		if value, ok := table[name]; ok {
			return value, true
		}
	}
	return "", false
}

func (in *interpreter) get(name string) string {
	value, _ := in.lookup(name)
	return value
}

func (in *interpreter) set(name string, values ...string) {
	in.vars[name] = strings.Join(values, ";")
	in.spend(len(in.vars[name]) / 16)
}

func (in *interpreter) unknown(name string) { in.set(name, spec.Hole(in.origin())) }

// split returns the items of a list. A semicolon inside a generator expression divides nothing.
func split(list string) []string {
	var items []string
	start, open := 0, 0
	for i := 0; i <= len(list); i++ {
		switch {
		case i == len(list) || list[i] == ';' && open == 0 && (i == 0 || list[i-1] != '\\'):
			if i > start {
				items = append(items, strings.ReplaceAll(list[start:i], `\;`, ";"))
			}
			start = i + 1
		case strings.HasPrefix(list[i:], "$<"):
			open++
		case list[i] == '>' && open > 0:
			open--
		}
	}
	return items
}

// expand replaces escapes and variable references.
func (in *interpreter) expand(text string) string {
	if !strings.ContainsAny(text, `$\`) {
		return text
	}
	var out []byte
	type reference struct {
		start       int
		environment bool
	}
	var open []reference
	for i := 0; i < len(text); i++ {
		switch c, rest := text[i], text[i:]; {
		case c == '\\' && i+1 < len(text):
			i++
			escaped, special := map[byte]string{'n': "\n", 't': "\t", 'r': "\r", '\n': "", ';': `\;`}[text[i]]
			if !special {
				escaped = text[i : i+1]
			}
			out = append(out, escaped...)
		case strings.HasPrefix(rest, "${") || strings.HasPrefix(rest, "$ENV{") || strings.HasPrefix(rest, "$CACHE{"):
			open = append(open, reference{len(out), rest[1] == 'E'})
			i += strings.IndexByte(rest, '{')
		case c == '}' && len(open) > 0:
			r := open[len(open)-1]
			name := string(out[r.start:])
			value := in.get(name)
			if r.environment {
				value = in.options[name]
			}
			in.spend(len(value) / 16)
			out, open = append(out[:r.start], value...), open[:len(open)-1]
		default:
			out = append(out, c)
		}
	}
	return string(out)
}

func (in *interpreter) evaluate(args []argument) []argument {
	var out []argument
	for _, arg := range args {
		switch {
		case arg.literal:
			out = append(out, arg)
		case arg.quoted:
			out = append(out, argument{text: in.expand(arg.text), quoted: true})
		default:
			for _, item := range split(in.expand(arg.text)) {
				out = append(out, argument{text: item})
			}
		}
	}
	return out
}

// arguments are the evaluated arguments of a command. Past their end they are empty.
type arguments []string

func (a arguments) at(i int) string {
	if i < 0 || i >= len(a) {
		return ""
	}
	return a[i]
}

func (a arguments) from(i int) arguments { return a[min(i, len(a)):] }

func (a arguments) has(keyword string) bool { return slices.Contains(a, keyword) }

// after returns the values that follow a keyword, up to any of the others.
func (a arguments) after(keyword string, others ...string) arguments {
	i := slices.Index(a, keyword)
	if i < 0 {
		return nil
	}
	return a[i+1:].before(others...)
}

func (a arguments) before(keywords ...string) arguments {
	if i := slices.IndexFunc(a, func(s string) bool { return slices.Contains(keywords, s) }); i >= 0 {
		return a[:i]
	}
	return a
}

func (a arguments) without(keywords ...string) arguments {
	return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return slices.Contains(keywords, s) })
}

func (in *interpreter) arguments(c *command) arguments {
	var texts arguments
	for _, arg := range in.evaluate(c.args) {
		texts = append(texts, arg.text)
	}
	return texts
}

// run follows commands, and returns "return", "break" or "continue" if one of those ends them.
func (in *interpreter) run(file string, commands []*command) string {
	defer in.nest()()
	for _, c := range commands {
		in.file, in.line = file, c.line
		in.spend(1)
		exit := ""
		switch c.name {
		case "return", "break", "continue":
			return c.name
		case "if":
			for c != nil && c.name != "else" && !in.condition(c) {
				c = c.next
			}
			if c != nil {
				exit = in.run(file, c.body)
			}
		case "block":
			exit = in.run(file, c.body)
		case "foreach", "while":
			exit = in.loop(file, c)
		case "function", "macro":
			in.functions[strings.ToLower(in.arguments(c).at(0))] = definition{c, file}
		default:
			exit = in.call(c.name, in.arguments(c))
		}
		if exit != "" {
			return exit
		}
	}
	return ""
}

func (in *interpreter) loop(file string, c *command) string {
	args := in.arguments(c)
	items := args.from(1)
	switch args.at(1) {
	case "RANGE":
		bounds := []int{0, 0, 1}
		for i, text := range args.from(2)[:min(3, len(args)-2)] {
			bounds[i], _ = strconv.Atoi(text)
		}
		if items = nil; len(args) == 3 {
			bounds[0], bounds[1] = 0, bounds[0]
		}
		for i := bounds[0]; i <= bounds[1]; i += max(1, bounds[2]) {
			in.spend(1)
			items = append(items, strconv.Itoa(i))
		}
	case "IN":
		items = nil
		for _, name := range args.after("LISTS", "ITEMS") {
			items = append(items, split(in.get(name))...)
		}
		items = append(items, args.after("ITEMS")...)
	}
	for i := 0; c.name == "while" && in.condition(c) || c.name == "foreach" && i < len(items); i++ {
		if c.name == "foreach" {
			in.set(args.at(0), items[i])
		}
		if exit := in.run(file, c.body); exit == "return" {
			return exit
		} else if exit == "break" {
			break
		}
	}
	return ""
}

func (in *interpreter) call(name string, args arguments) string {
	f, defined := in.functions[name]
	if !defined {
		if name = strings.TrimPrefix(name, "_"); !in.variableCommand(name, args) && !in.searchCommand(name, args) && !in.targetCommand(name, args) {
			in.projectCommand(name, args)
		}
		return ""
	}
	parameters := in.arguments(f.command).from(1)
	bound := map[string]string{"ARGC": strconv.Itoa(len(args)), "ARGV": strings.Join(args, ";"), "ARGN": strings.Join(args.from(len(parameters)), ";")}
	for i := range max(len(args), len(parameters)) {
		bound["ARGV"+strconv.Itoa(i)], bound[parameters.at(i)] = args.at(i), args.at(i)
	}
	if f.name == "macro" {
		var pairs []string
		for name, value := range bound {
			pairs = append(pairs, "${"+name+"}", value)
		}
		return in.run(f.file, in.substitute(f.body, strings.NewReplacer(pairs...)))
	}
	defer in.newScope()()
	maps.Copy(in.vars, bound)
	in.run(f.file, f.body)
	return ""
}

// substitute returns the body of a macro with its arguments in place.
func (in *interpreter) substitute(commands []*command, r *strings.Replacer) []*command {
	var out []*command
	for _, c := range commands {
		in.spend(1)
		copied := &command{name: c.name, line: c.line, body: in.substitute(c.body, r)}
		for _, arg := range c.args {
			if !arg.literal {
				arg.text = r.Replace(arg.text)
			}
			in.spend(len(arg.text) / 16)
			copied.args = append(copied.args, arg)
		}
		if c.next != nil {
			copied.next = in.substitute([]*command{c.next}, r)[0]
		}
		out = append(out, copied)
	}
	return out
}

func (in *interpreter) newScope() func() {
	vars, outer := in.vars, in.outer
	in.spend(len(vars) / 16)
	in.vars, in.outer = maps.Clone(vars), vars
	return func() { in.vars, in.outer = vars, outer }
}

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
var harmless = []string{"message", "install", "add_custom_command", "add_custom_target", "source_group", "mark_as_advanced", "set_source_files_properties"}

func (in *interpreter) setVersion(prefix, version string) {
	if version == "" {
		return
	}
	in.set(prefix+"_VERSION", version)
	for i, part := range []string{"MAJOR", "MINOR", "PATCH"} {
		in.set(prefix+"_VERSION_"+part, arguments(strings.Split(version, ".")).at(i))
	}
}
