package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bazelbuild/buildtools/build"

	"rules_cudaext/toolchains/setup"
	"rules_cudaext/toolchains/toolkit"
)

// constants are the names in @cuda_python//:defs.bzl.
var constants = []string{"ABI_TAG", "EXTENSION_SUFFIX", "PYTHON_TAG", "PYTHON_VERSION"}

// plainPath matches a path that can follow "#!": old kernels read 127 bytes, and all split at a blank.
var plainPath = regexp.MustCompile(`^[!-~]{1,125}$`)

// interpreter writes the repository of Python.h and the Python toolchain.
func (g *generator) interpreter(ctx context.Context) error {
	values := []string{"none", ".so", "py3", "3"}
	switch e := g.Environment(ctx); {
	case e.Err != nil && g.LockedInterpreter():
		return e.Err // Perhaps a failed download, which Bazel should try again.
	case e.Err != nil:
		// The rules load defs.bzl even in a workspace that has no Python.
		g.build.unavailable(e.Err, "headers", "import_libraries", "runtimes")
	default:
		values = []string{e.ABITag(), e.ExtensionSuffix, e.Tag(), e.Version()}
		if err := errors.Join(g.pythonHeaders(e), g.pythonImportLibraries(e.Include)); err != nil {
			return err
		}
		if err := g.pythonRuntime(ctx, e); err != nil {
			return err
		}
	}
	statements := make([]build.Expr, len(constants))
	for i, name := range constants {
		statements[i] = assign(name, values[i])
	}
	return writeStarlark(filepath.Join(g.dir, "defs.bzl"), statements)
}

func (g *generator) pythonHeaders(e *setup.Environment) error {
	header := filepath.Join(e.Include, "Python.h")
	g.Watch(header)
	if _, err := os.Stat(header); err != nil {
		g.build.unavailable(fmt.Errorf("there is no %s for Python %s (%s).\nInstall its development package, such as python%s-dev, or download a Python with this line in %s:\n    cuda.python(version = \"3.12\")",
			header, e.Version(), e.Origin, e.Version(), g.File), "headers")
		return nil
	}
	files := toolkit.Files{}
	// Debian's pyconfig.h only includes this one, which a compiler with its own sysroot would not find.
	config := filepath.Join(filepath.Dir(e.Include), e.Multiarch, filepath.Base(e.Include), "pyconfig.h")
	if _, err := os.Stat(config); err == nil {
		files["include/pyconfig.h"] = config
	}
	if err := files.AddTree("include", e.Include, nil); err != nil {
		return err
	}
	g.headerLibrary("headers")
	return files.Link(g.dir)
}

func (g *generator) pythonRuntime(ctx context.Context, e *setup.Environment) error {
	if !g.ProvidesToolchain() {
		return nil
	}
	describe := g.installedRuntime
	if e.Home != "" {
		describe = g.lockedRuntime
	}
	runtime, err := describe(ctx, e)
	if err != nil {
		return err
	}
	runtime["python_version"] = "PY3"
	g.build.add("py_runtime", "runtime", runtime)
	g.build.add("py_runtime_pair", "runtimes", attrs{"py3_runtime": ":runtime"})
	return nil
}

// stubStart begins the script that starts a py_binary, which is itself Python. The shell reads these
// lines, and runs the interpreter in the runfiles; to Python they are a string. A worker then needs
// no python3, and the script names no path of this machine.
const stubStart = `#!/bin/sh
''':'
for runfiles in "$0.runfiles" "${0%.runfiles/*}.runfiles" "$RUNFILES_DIR" "${PWD%.runfiles/*}.runfiles"; do
  home=$runfiles/REPOSITORY
  [ -x "$home/bin/python3" ] || continue
  [ ! -d "$home/lib" ] || exec "$home/bin/python3" "$0" "$@"
  echo "$0: Python's library did not reach this worker. For remote execution, pass --@rules_cudaext//cuda:python_inputs=files" >&2
  exit 1
done
exec python3 "$0" "$@"
'''`

// lockedRuntime makes the interpreter an input of the actions that run it. Its libraries are by default
// one input, a folder, so that a sandbox has three links to make and not thousands.
func (g *generator) lockedRuntime(ctx context.Context, e *setup.Environment) (attrs, error) {
	dir, err := e.Standalone(ctx, g.Store, e.Home)
	if err != nil {
		return nil, err
	}
	g.Watch(dir)
	names, files := []string{"bin/python3", "lib", "pyvenv.cfg"}, toolkit.Files{}
	for _, name := range names {
		files[name] = filepath.Join(dir, name)
	}
	return attrs{
		"interpreter": names[0], "files": choose{singleFiles: glob{"bin/*", "lib/**", "pyvenv.cfg"}, defaultCondition: names},
		"stub_shebang": strings.ReplaceAll(stubStart, "REPOSITORY", filepath.Base(g.dir)),
	}, files.Link(g.dir)
}

func (g *generator) installedRuntime(ctx context.Context, e *setup.Environment) (attrs, error) {
	executable := e.Executable
	if e.Requirements != nil {
		var err error
		if executable, err = e.Isolate(ctx, g.Store); err != nil {
			return nil, err
		}
		g.Watch(executable)
	}
	runtime := attrs{"interpreter_path": executable}
	if plainPath.MatchString(executable) {
		// The script that starts a py_binary then needs no python3 on PATH, which actions lack.
		runtime["stub_shebang"] = "#!" + executable
	}
	return runtime, nil
}
