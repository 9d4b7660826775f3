// Package setuppy reads the extensions of a Python project from setup.py and pyproject.toml.
//
// Nothing is run. An interpreter of its own follows the code for a Linux machine with a GPU and
// the newest of every tool, and can only look at files. What it cannot know, it guesses; it then
// tries the opposite of each guess, and reports those that change the outcome.
package setuppy

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/gazelle_ext/internal/python"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// maxGuesses is how many guesses are tried the other way.
const maxGuesses = 64

// Read evaluates file, which is a setup.py or calls torch's cpp_extension.load. Each option is an
// environment variable, and the fixed value of any variable of its name.
func Read(fsys fs.FS, file string, options map[string]string) (*spec.Project, error) {
	base := evaluator{fsys: fsys, dir: strings.TrimSuffix(path.Dir(file), "."), options: options, trees: map[string]*python.Node{}}
	tree, err := base.parse(file)
	if _, syntax := errors.AsType[*python.SyntaxError](err); syntax {
		return nil, fmt.Errorf("%s:%w", file, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	first := base
	project, err := first.evaluate(file, tree)
	if err != nil {
		return nil, err
	}
	// A project that leaves CUDA out until it is asked for is asked, unless an option says no.
	for _, name := range first.unset[:min(maxGuesses, len(first.unset))] {
		for _, on := range []string{"1", "TRUE", "ON", "true"} {
			if hasCUDA(project) || !cudaSwitch.MatchString(name) {
				break
			}
			other := base
			other.options = map[string]string{name: on}
			maps.Copy(other.options, options)
			if p, err := other.evaluate(file, tree); err == nil && hasCUDA(p) {
				base.options, first, project = other.options, other, p
			}
		}
	}
	for _, origin := range first.guessed[:min(maxGuesses, len(first.guessed))] {
		other := base
		other.flip = origin
		if p, err := other.evaluate(file, tree); err == nil && !reflect.DeepEqual(outcome(p), outcome(project)) {
			project.Notef(origin, "not-evaluated", "what this condition tests is not known and was taken as false, which changes the extensions; %s", spec.Settle)
		}
	}
	return project, nil
}

var cudaSwitch = regexp.MustCompile(`CUDA|GPU`)

func hasCUDA(p *spec.Project) bool {
	return slices.ContainsFunc(p.Targets, func(t *spec.Target) bool {
		return slices.ContainsFunc(t.Sources, func(source string) bool { return path.Ext(source) == ".cu" })
	})
}

func outcome(p *spec.Project) []spec.Target {
	var targets []spec.Target
	for _, t := range p.Targets {
		bare := *t
		bare.Origin, bare.Doubts = "", nil
		targets = append(targets, bare)
	}
	return targets
}

func (e *evaluator) evaluate(file string, tree *python.Node) (p *spec.Project, err error) {
	defer func() {
		if r := recover(); r == (exhausted{}) {
			err = fmt.Errorf("%s: evaluation takes more than %d steps or nests more than %d deep", e.origin(), maxSteps, maxDepth)
		} else if r != nil {
			panic(r)
		}
	}()
	e.modules, e.environ = map[string]*scope{}, newDict()
	for _, name := range []string{"CUDA_HOME", "CUDA_PATH", "CUDAHOME", "PATH", "HOME"} {
		e.environ.set(name, spec.Outside)
	}
	for _, name := range slices.Sorted(maps.Keys(e.options)) {
		e.environ.set(name, e.options[name])
	}
	e.runFile(file, "__main__", tree)

	p = &spec.Project{Python: spec.Python{Root: e.dir}}
	extensions := e.extensions
	var implied []string
	if e.setup != nil {
		extensions = e.listedExtensions(p)
		e.distribution(p)
		implied = e.commandFlags()
	}
	for _, extension := range extensions {
		if t := e.target(p, extension); len(t.Sources) > 0 {
			t.AddNvcc(implied...)
			p.Add(t)
		}
	}
	return p, nil
}

// listedExtensions returns ext_modules, or if that is not known, every extension that was made.
func (e *evaluator) listedExtensions(p *spec.Project) []*object {
	var listed []*object
	for _, item := range e.items(e.setup.fields.values["ext_modules"]) {
		if extension, ok := item.(*object); ok {
			listed = append(listed, extension)
		} else if item != nil {
			p.Notef(e.unknown(item).origin, "not-evaluated", "an entry of ext_modules depends on this line; %s", spec.Settle)
			return e.extensions
		}
	}
	return listed
}

func (e *evaluator) newExtension(kind string, args []value, named *dict) value {
	positions := []string{"name", "sources", "include_dirs", "define_macros"}
	if kind == "load" {
		positions = []string{"name", "sources", "extra_cflags", "extra_cuda_cflags"}
	}
	for i, arg := range args[:min(len(args), len(positions))] {
		named.set(positions[i], arg)
	}
	extension := &object{kind, e.origin(), named}
	e.extensions = append(e.extensions, extension)
	return extension
}

// cythonize expands patterns, naming each module after its path.
func (e *evaluator) cythonize(modules value) value {
	if _, several := modules.(*list); !several {
		modules = listOf(modules)
	}
	out := &list{}
	for _, item := range e.items(modules) {
		pattern, ok := item.(string)
		if !ok {
			out.items = append(out.items, item)
			continue
		}
		for _, file := range e.glob(pattern) {
			name := strings.TrimSuffix(path.Base(file), path.Ext(file))
			for dir := path.Dir(e.absolute(file)); dir != spec.Root && spec.Stat(e.fsys, e.dir, dir+"/__init__.py") != nil; dir = path.Dir(dir) {
				name = path.Base(dir) + "." + name
			}
			out.items = append(out.items, e.newExtension("Extension", []value{name, listOf(file)}, newDict()))
		}
	}
	return out
}

var limitedAPI = regexp.MustCompile(`^(?:-D)?Py_LIMITED_API=0x03([0-9a-fA-F]{2})`)

func (e *evaluator) target(p *spec.Project, extension *object) *spec.Target {
	fields := extension.fields.values
	all := func(names ...string) (texts []string) {
		for _, name := range names {
			texts = append(texts, e.texts(fields[name])...)
		}
		return texts
	}
	t := &spec.Target{Name: e.text(fields["name"]), Kind: spec.Module, Dir: e.dir, Origin: extension.origin, Sources: all("sources")}
	if origin, open := spec.HoleOrigin(t.Name); open {
		p.Notef(origin, "not-evaluated", "the name of an extension depends on this line, so the extension is left out; %s", spec.Settle)
		return &spec.Target{}
	}
	if e.setup != nil && e.setup.fields.values["ext_package"] != nil {
		t.Name = e.text(e.setup.fields.values["ext_package"]) + "." + t.Name
	}
	t.Name = strings.ReplaceAll(t.Name, "/", ".")
	t.IncludeDirs = all("include_dirs", "extra_include_paths")
	t.Libraries, t.SwigOpts = all("libraries"), all("swig_opts")
	for _, macro := range e.items(fields["define_macros"]) {
		pair := e.items(macro)
		if len(pair) > 1 && pair[1] == nil {
			pair = pair[:1]
		}
		t.Defines = append(t.Defines, strings.Join(e.texts(listOf(pair...)), "="))
	}
	host, nvcc := all("extra_cflags"), all("extra_cuda_cflags")
	if split, ok := fields["extra_compile_args"].(*dict); ok {
		for _, key := range []string{"cxx", "gcc", "g++", "c++"} {
			host = append(host, e.texts(split.values[key])...)
		}
		nvcc = e.texts(split.values["nvcc"])
	} else if fields["extra_compile_args"] != nil {
		host = all("extra_compile_args")
		// One list goes to both compilers, but nvcc has no use for those of a host compiler.
		nvcc = slices.DeleteFunc(slices.Clone(host), func(f string) bool { return strings.HasPrefix(f, "-f") || strings.HasPrefix(f, "-m") })
		host = slices.DeleteFunc(host, func(f string) bool { return strings.HasPrefix(f, "--") && !strings.HasPrefix(f, "--param") })
	}
	for _, macro := range all("undef_macros") {
		host, nvcc = append(host, "-U"+macro), append(nvcc, "-U"+macro)
	}
	if fields["cxx_std"] != nil {
		host = append(host, "-std=c++"+e.text(fields["cxx_std"]))
	}
	t.AddHost(host...)
	t.AddNvcc(nvcc...)
	t.AddLink(all("extra_link_args", "extra_ldflags", "extra_objects")...)
	for _, flags := range []*[]string{&t.Defines, &t.Host, &t.Nvcc} {
		*flags = slices.DeleteFunc(*flags, func(flag string) bool {
			m := limitedAPI.FindStringSubmatch(flag)
			if m != nil {
				minor, _ := strconv.ParseInt(m[1], 16, 0)
				t.LimitedAPI = fmt.Sprintf("3.%d", minor)
			}
			return m != nil
		})
	}
	if slices.Contains([]string{"CUDAExtension", "CppExtension", "load"}, extension.kind) {
		t.Libraries = append(t.Libraries, "torch")
	}
	return t
}

// commandFlags returns nvcc's own options from the global lists that a custom build_ext command
// names. Such a command adds them to every compile by patching the compiler, which cannot be followed.
func (e *evaluator) commandFlags() []string {
	command, ok := e.index(e.setup.fields.values["cmdclass"], "build_ext").(*class)
	if !ok {
		return nil
	}
	var flags []string
	command.node.Walk(func(n *python.Node) bool {
		if l, ok := command.scope.vars[n.Text].(*list); ok && n.Kind == python.Name {
			for _, flag := range e.texts(l) {
				if _, open := spec.HoleOrigin(flag); !open && strings.HasPrefix(flag, "--") && strings.ContainsAny(flag[2:], "-_") && !strings.HasSuffix(flag, "-options") {
					flags = spec.AppendNew(flags, flag)
				}
			}
		}
		return true
	})
	return flags
}

func (e *evaluator) distribution(p *spec.Project) {
	fields := e.setup.fields.values
	known := func(v value) []string {
		texts := e.texts(v)
		if _, open := spec.HoleOrigin(strings.Join(texts, "")); open {
			return nil
		}
		return texts
	}
	if name := known(fields["name"]); len(name) == 1 {
		p.Name = name[0]
	}
	p.Python.Packages, p.Python.Modules = known(fields["packages"]), known(fields["py_modules"])
	addRequirements(p, known(fields["install_requires"]))
	if root := known(e.index(fields["package_dir"], "")); len(root) == 1 {
		setRoot(p, e.dir, root[0])
	}
	if data, ok := fields["package_data"].(*dict); ok {
		for _, pkg := range data.keys {
			addData(p, pkg, known(data.values[pkg]))
		}
	}
}

var requirementName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*`)

// Requirement returns the name in a line of a requirements file as @cuda_python spells it, or "".
func Requirement(line string) string {
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(requirementName.FindString(line)))
}

func addRequirements(p *spec.Project, lines []string) {
	for _, line := range lines {
		p.Python.Requires = spec.AppendNew(p.Python.Requires, Requirement(line))
	}
}

func setRoot(p *spec.Project, dir, root string) {
	if rel, ok := spec.Rel(dir, root); ok {
		p.Python.Root = rel
	}
}

func addData(p *spec.Project, pkg string, patterns []string) {
	if pkg == "" || pkg == "*" {
		pkg = "**"
	}
	for _, pattern := range patterns {
		p.Python.PackageData = append(p.Python.PackageData, path.Join(strings.ReplaceAll(pkg, ".", "/"), pattern))
	}
}
