package repo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bazelbuild/buildtools/build"

	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/python"
	"rules_cudaext/toolchains/setup"
	"rules_cudaext/toolchains/store"
	"rules_cudaext/toolchains/toolkit"
)

// An action cannot have both a folder and a file in it among its inputs. So a package, which is
// one input in siteFolder, appears again for those who need single files of it.
const (
	siteFolder    = "site-packages"
	headersFolder = "headers"
	cythonFolder  = "cython-declarations"
)

// singleFiles is the setting under which Python's inputs are files and not folders.
const singleFiles = "@rules_cudaext//cuda:python_inputs_files"

// expected are the packages that the rules and Gazelle name by themselves. One that is absent gets
// a target that says how to add it.
var expected = []string{"cython", "nanobind", "numpy", "pybind11", "pytest", "swig", "torch"}

// site writes the targets of Python packages.
type site struct {
	*generator
	env   *setup.Environment
	dists map[string]*python.Dist
	bin   buildFile
	// links are the entries of the repository's site-packages, and data their labels by distribution.
	links toolkit.Files
	data  map[string][]string
}

// pythonHub writes @cuda_python. Locked packages have repositories of their own, fetched on first
// use; installed ones cost nothing, and are here.
func (g *generator) pythonHub(ctx context.Context) error {
	g.build.alias("headers", "@"+interpreterRepo+"//:headers")
	g.build.alias("headers.import_libraries", "@"+interpreterRepo+"//:import_libraries")
	var loads, exports []build.Expr
	for _, name := range constants {
		loads = append(loads, load("@"+interpreterRepo+"//:defs.bzl", name, "_"+name))
		exports = append(exports, assign(name, &build.Ident{Name: "_" + name}))
	}
	if err := writeStarlark(filepath.Join(g.dir, "defs.bzl"), append(loads, exports...)); err != nil {
		return err
	}
	requirements, err := g.Requirements()
	if err != nil {
		return err
	}
	s := &site{generator: g}
	present := map[string]bool{"headers": true}
	absent := func(name string) error {
		return fmt.Errorf("@cuda_python//:%s needs a Python environment. For the shipped one, which has torch, add this line to %s:\n    cuda.python()", name, g.File)
	}
	switch {
	case requirements != nil:
		for _, pin := range requirements.Pins {
			if !present[pin.Name] {
				present[pin.Name] = true
				g.build.alias(target(pin.Name), "@"+packageRepo(pin.Name)+"//:"+target(pin.Name))
				s.bin.alias(pin.Name, "@"+packageRepo(pin.Name)+"//bin:"+pin.Name)
			}
		}
		if present["torch"] {
			g.build.alias("torch.program", "@"+packageRepo("torch")+"//:torch.program")
		}
		absent = func(name string) error {
			return fmt.Errorf("%s is not in %s.\nAdd it to your requirements.in, and run `cudaext lock --requirements=requirements.in --out=requirements.lock`", name, requirements.Origin)
		}
	case g.Python != nil:
		if s.env = g.Environment(ctx); s.env.Err != nil {
			absent = func(string) error { return s.env.Err }
			break
		}
		if s.dists, err = g.Installed(s.env); err != nil {
			return err
		}
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.dists)), func(name string) bool { return present[name] })
		for _, name := range names {
			present[name] = true
		}
		if err := s.addPackages(ctx, names); err != nil {
			return err
		}
		absent = func(name string) error {
			return fmt.Errorf("%s is not installed in %s (%s).\nRun `%s -m pip install %s`", name, s.env.Executable, s.env.Origin, s.env.Executable, name)
		}
	}
	for _, name := range expected {
		if !present[name] {
			g.build.unavailable(absent(name), name)
			if !s.bin.has(name) {
				s.bin.unavailable(absent(name), name)
			}
		}
	}
	return s.bin.write(filepath.Join(g.dir, "bin"))
}

// lockedPackage writes the repository of one locked package.
func (g *generator) lockedPackage(ctx context.Context, name string) error {
	s := &site{generator: g, env: g.Environment(ctx)}
	if s.env.Err != nil {
		return s.env.Err
	}
	var err error
	if s.dists, err = g.Locked(ctx, s.env, name); err != nil {
		return err
	}
	if err := s.addPackages(ctx, []string{name}); err != nil {
		return err
	}
	if !s.bin.has(name) {
		s.bin.unavailable(fmt.Errorf("the package %s has no command of its own name", name), name)
	}
	return s.bin.write(filepath.Join(g.dir, "bin"))
}

func (s *site) addPackages(ctx context.Context, names []string) error {
	s.links, s.data = toolkit.Files{}, map[string][]string{}
	for _, name := range names {
		if err := s.addPackage(ctx, name); err != nil {
			// One broken package in a large environment must not take the others with it.
			s.build.unavailable(err, target(name))
		}
	}
	return s.links.Link(s.dir)
}

func (s *site) addPackage(ctx context.Context, name string) error {
	closure, err := s.env.Closure(name, func([]string) (map[string]*python.Dist, error) { return s.dists, nil })
	if err != nil {
		return err
	}
	if len(closure) == 0 {
		return fmt.Errorf("the wheel of %s holds no package of that name", name)
	}
	library, err := s.library(closure)
	if err != nil {
		return err
	}
	dist, public := closure[0], target(name)
	tags := []string{"pypi_name=" + name, "pypi_version=" + dist.Version}
	library["tags"] = tags
	native, err := s.nativeTargets(ctx, closure)
	if err != nil {
		return err
	}
	importable := public
	if native != nil {
		importable = public + ".python"
		native["deps"], native["tags"] = []string{":" + public + ".cc", ":" + importable}, tags
		s.build.add("cuda_dependency", public, native)
	}
	s.build.add("py_library", importable, library)
	return s.addScripts(dist, "//:"+importable)
}

// companions are packages that another loads by itself wherever they are installed, though it does
// not require them. Without NumPy, torch warns at import and Tensor.numpy fails.
var companions = map[string]string{"torch": "numpy"}

// companion returns the label of a package's companion, or "" if the environment has none.
func (s *site) companion(name string) string {
	other := companions[name]
	switch locked := s.env.Requirements; {
	case locked == nil && s.dists[other] != nil:
		return ":" + target(other)
	case locked != nil && slices.ContainsFunc(locked.Pins, func(pin lock.Pin) bool { return pin.Name == other }):
		return "@" + packageRepo(other) + "//:" + target(other)
	}
	return ""
}

// library returns the attributes of a package's py_library. Each top-level folder is one entry of
// the runfiles: torch alone has 12,000 files, and a sandbox would link each for every test. Its
// libraries also find their neighbours only through their real folder.
func (s *site) library(closure []*python.Dist) (attrs, error) {
	var deps []string
	if companion := s.companion(closure[0].Name); companion != "" {
		deps = append(deps, companion)
	}
	if hub := s.Hub(); hub != "" {
		// The hub's own targets lack what a package requires through another's extras, as torch does
		// CUDA's libraries, unless the requirements file repeats those extras.
		for _, dist := range closure {
			deps = append(deps, hub.Library(dist.Name))
		}
		return attrs{"deps": deps}, nil
	}
	var data []string
	for _, dist := range closure {
		labels, err := s.expose(dist)
		if err != nil {
			return nil, err
		}
		data = append(data, labels...)
	}
	slices.Sort(data)
	imports := []string{siteFolder}
	if slices.ContainsFunc(data, func(label string) bool { return strings.HasPrefix(label, cythonFolder+"/") }) {
		imports = append(imports, cythonFolder)
	}
	if data = slices.Compact(data); s.env.Requirements == nil {
		return attrs{"data": data, "deps": deps, "imports": imports}, nil
	}
	return attrs{
		"data": choose{singleFiles: []string{}, defaultCondition: data}, "imports": imports,
		"deps": choose{singleFiles: append([]string{"//files"}, deps...), defaultCondition: deps},
	}, s.writeSingleFiles()
}

// writeSingleFiles offers a locked package's site-packages again, file by file. It is a Bazel package
// of its own, so that only a build that asks for it pays for the glob.
func (s *site) writeSingleFiles() error {
	links := maps.Clone(s.links)
	maps.DeleteFunc(links, func(name, _ string) bool { return !strings.HasPrefix(name, siteFolder+"/") })
	// No label can name these.
	nameable := call("glob", expr([]string{siteFolder + "/**"}), assign("exclude", []string{"**/*:*/**", `**/*\*/**`}))
	var files buildFile
	files.add("py_library", "files", attrs{"data": nameable, "imports": []string{siteFolder}})
	dir := filepath.Join(s.dir, "files")
	return errors.Join(links.Link(dir), files.write(dir))
}

// expose links a distribution's files into site-packages, and returns their labels.
func (s *site) expose(dist *python.Dist) ([]string, error) {
	if labels, done := s.data[dist.Name]; done {
		return labels, nil
	}
	tops, declarations, err := dist.Contents()
	if err != nil {
		return nil, err
	}
	// Bazel does not look inside a folder for changes, so this file changes with the package.
	record, _ := os.ReadFile(filepath.Join(dist.Site, dist.Info, "RECORD"))
	stamp := "stamps/" + dist.Name
	if err := s.writeFile(stamp, store.Key(dist.Version, string(record))); err != nil {
		return nil, err
	}
	if s.env.Requirements == nil {
		s.Watch(filepath.Join(dist.Site, dist.Info, "RECORD"))
	}
	labels := []string{stamp}
	for _, top := range tops {
		labels = append(labels, s.link(dist.Site, top)...)
	}
	for _, name := range declarations {
		s.links[cythonFolder+"/"+name] = filepath.Join(dist.Site, name)
		labels = append(labels, cythonFolder+"/"+name)
	}
	s.data[dist.Name] = labels
	return labels, nil
}

func (s *site) link(root, name string) []string {
	path, label := filepath.Join(root, name), siteFolder+"/"+name
	isBuildFile := func(name string) bool { return name == "BUILD" || name == "BUILD.bazel" }
	if strings.ContainsAny(name, `:\`) || isBuildFile(filepath.Base(name)) {
		return nil // No label can name these.
	}
	entries, _ := os.ReadDir(path) // A file has none.
	if !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return isBuildFile(e.Name()) }) {
		if s.links[label] == "" {
			s.links[label] = path
		}
		return []string{label}
	}
	// Bazel would take this folder for a package of its own.
	var labels []string
	for _, entry := range entries {
		labels = append(labels, s.link(root, name+"/"+entry.Name())...)
	}
	return labels
}

func (s *site) addScripts(dist *python.Dist, library string) error {
	for _, script := range dist.Scripts() {
		if s.bin.has(script.Name) {
			continue
		}
		// In a folder of its own, which Python searches first, so that it hides no module.
		main := script.Name + ".main/run.py"
		first, _, _ := strings.Cut(script.Function, ".")
		text := fmt.Sprintf("import sys\n\nfrom %s import %s\n\nif __name__ == \"__main__\":\n    sys.exit(%s())\n", script.Module, first, script.Function)
		if err := s.writeFile("bin/"+main, text); err != nil {
			return err
		}
		s.bin.add("py_binary", script.Name, attrs{"srcs": []string{main}, "main": main, "deps": []string{library}, "legacy_create_init": 0})
	}
	return nil
}

func (g *generator) writeFile(name, text string) error {
	path := filepath.Join(g.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

// topFolder returns the entry of the distribution's site that is named after it, or "".
func topFolder(dist *python.Dist) string {
	tops, _, _ := dist.Contents() // A package that cannot be listed has no headers to offer.
	if i := slices.IndexFunc(tops, func(top string) bool { return lock.Normalize(top) == dist.Name }); i >= 0 {
		return tops[i]
	}
	return ""
}
