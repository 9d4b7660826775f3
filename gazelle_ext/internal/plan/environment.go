package plan

import (
	_ "embed"
	"slices"
	"strings"

	bzl "github.com/bazelbuild/buildtools/build"

	"rules_cudaext/cuda/locks"
	"rules_cudaext/gazelle_ext/internal/setuppy"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// stdlib.txt is sys.stdlib_module_names of Python 3.9 to 3.14, without the private names.
//
//go:embed stdlib.txt
var stdlibNames string

var stdlib = spec.Set(stdlibNames + " __future__ __main__ _thread")

// distributions are the packages that are imported by another name.
var distributions = map[string][]string{
	"PIL": {"pillow"}, "yaml": {"pyyaml"}, "sklearn": {"scikit_learn"}, "skimage": {"scikit_image"}, "attr": {"attrs"},
	"cv2": {"opencv_python", "opencv_python_headless"}, "dateutil": {"python_dateutil"}, "mpl_toolkits": {"matplotlib"},
	"cupy": {"cupy", "cupy_cuda13x", "cupy_cuda12x"}, "pkg_resources": {"setuptools"}, "pynvml": {"nvidia_ml_py"}, "cuda": {"cuda_bindings", "cuda_python"},
}

// environment is what the workspace's set-up says is there.
type environment struct {
	packages map[string]bool // of @cuda_python
	lock     string          // the file that lists them; "" for the shipped lock
	// open means that the packages are those of an interpreter, which may differ between machines.
	open         bool
	repositories map[string]bool // that use_repo or WORKSPACE names
}

func (t *Tree) environment() *environment {
	if t.python != nil {
		return t.python
	}
	e := &environment{packages: map[string]bool{}, repositories: map[string]bool{}}
	t.python = e
	for _, name := range []string{"MODULE.bazel", "WORKSPACE.bazel", "WORKSPACE"} {
		text, _ := spec.ReadText(t.FS, name) // Bazel and Gazelle report a bad one
		if f, err := bzl.Parse(name, text); err == nil {
			for _, r := range f.Rules("") {
				e.read(t, r)
			}
		}
	}
	text, err := spec.ReadText(t.FS, e.lock)
	if err != nil {
		text, _ = locks.Files.ReadFile("requirements.lock")
	}
	for line := range strings.Lines(string(text)) {
		e.packages[setuppy.Requirement(line)] = true
	}
	return e
}

func (e *environment) read(t *Tree, r *bzl.Rule) {
	switch kind := r.Kind(); {
	case kind == "use_repo":
		for _, name := range bzl.Strings(&bzl.ListExpr{List: slices.DeleteFunc(slices.Clone(r.Call.List), func(x bzl.Expr) bool { return !Literal(x) })}) {
			e.repositories[name] = true
		}
	case strings.HasSuffix(kind, "python") && strings.Contains(kind, "cuda"):
		e.open = r.Attr("interpreter") != nil
		if lock := r.AttrString("requirements"); lock != "" {
			e.lock, _ = t.Dir("").FilePath(lock)
		}
	default:
		e.repositories[r.AttrString("name")] = true
	}
}

// lookup returns the package of @cuda_python that has a top-level module, and whether there is one.
// An interpreter is taken to have what the project requires.
func (e *environment) lookup(module string, required []string) (string, bool) {
	names := append(slices.Clone(distributions[module]), setuppy.Requirement(module))
	for _, name := range names {
		if name != "" && (e.packages[name] || e.open && slices.Contains(required, name)) {
			return name, true
		}
	}
	return names[0], false
}

// missing says how to get a package that lookup did not find.
func (e *environment) missing(module, name string) string {
	switch {
	case e.open:
		return "if the interpreter has it, add `# gazelle:resolve py " + module + " " + pythonLabel(name) + "`"
	case e.lock == "":
		return "the shipped lock has no " + name + ": lock the project's own requirements, and name the file in cuda.python(requirements = ...)"
	}
	return "add " + name + " to " + e.lock
}
