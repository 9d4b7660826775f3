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
