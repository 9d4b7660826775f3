package linkcheck

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/internal/objfile"
	"rules_cudaext/toolchains"
)

// alwaysLoaded are the parts of glibc that were libraries of their own before 2.34. Python has them all.
var alwaysLoaded = []string{"libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2", "librt.so.1", "libutil.so.1"}

// linked is the result of a link, with the libraries that it will load.
type linked struct {
	*Link
	*Binary
	declared []*library
	// loaded has the libraries that the output names. complete says that none of them is missing.
	loaded    map[string]*library
	complete  bool
	toolchain []string
}

// Check looks at the output of the link. It finds nothing in one that is not ELF.
func (l *Link) Check(output string) ([]Finding, error) {
	binary, err := read(output)
	if errors.Is(err, objfile.ErrNotELF) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	out := &linked{Link: l, Binary: binary}
	if err := out.locateLibraries(); err != nil {
		return nil, err
	}
	undefined, err := out.checkUndefined()
	return slices.Concat(out.checkInit(), undefined, out.checkVersions(), out.checkRuntime(), out.checkRunPath(), out.checkDriver()), err
}

func (o *linked) locateLibraries() (err error) {
	if o.declared, _, err = o.declaredLibraries(); err != nil {
		return err
	}
	if o.toolchain, err = o.toolchainFolders(); err != nil {
		return err
	}
	python, err := o.pythonFolders()
	if err != nil {
		return err
	}
	o.loaded, o.complete = map[string]*library{}, true
	for _, name := range slices.Concat(o.Needed, alwaysLoaded) {
		lib := o.loaded[name]
		if i := slices.IndexFunc(o.declared, func(lib *library) bool { return lib.name() == filepath.Base(name) }); i >= 0 {
			lib = o.declared[i]
		}
		if lib == nil && hasPrefix(name, "libstdc++.", "libgcc_s.") {
			lib, err = findLibrary(name, python, "the Python interpreter's")
		}
		if lib == nil && err == nil {
			lib, err = findLibrary(name, append(o.flagValues("-L"), o.toolchain...), "the C++ toolchain's")
		}
		if err != nil {
			return err
		}
		if lib != nil {
			o.loaded[name] = lib
		} else if slices.Contains(o.Needed, name) {
			o.complete = false
		}
	}
	return nil
}

func (o *linked) checkInit() []Finding {
	name := o.Module[strings.LastIndex(o.Module, ".")+1:]
	if name == "" || slices.Contains(o.Modules, name) {
		return nil
	}
	cause := fmt.Sprintf("Define the module under that name, as with PYBIND11_MODULE(%s, m), in this target's srcs.\nFor a shared object that is not imported, set kind = \"library\".", name)
	if others := slices.Concat(o.Modules, o.hiddenModules); slices.Contains(others, name) {
		cause = "It is defined, but with hidden visibility. Declare it with PyMODINIT_FUNC."
	} else if len(others) > 0 {
		cause = fmt.Sprintf("The code defines the module %s. Set module_name = %q, or rename the module in the source.", list(others), strings.TrimSuffix(o.Module, name)+others[0])
	}
	return []Finding{found(ruleInit, "`import %s` needs the function PyInit_%s, which is not exported.\n%s", o.Module, name, cause)}
}

func (o *linked) checkVersions() []Finding {
	var findings []Finding
	for _, name := range o.Needed {
		lib := o.loaded[name]
		if lib == nil || len(lib.DefinedVersions) == 0 { // The loader accepts a library with no versions.
			continue
		}
		var missing, examples []string
		for _, v := range o.versions {
			if v.Library == name && !slices.Contains(lib.DefinedVersions, objfile.Version{Name: v.Name}) {
				missing = append(missing, v.Name)
			}
		}
		if len(missing) == 0 {
			continue
		}
		for _, s := range o.symbols {
			if s.Version != nil && slices.Contains(missing, s.Version.Name) {
				examples = append(examples, readable(s.Name))
			}
		}
		family, _, _ := strings.Cut(missing[0], "_")
		has := "has no such version"
		if newest := Newest(lib.DefinedVersions, family); newest != "" {
			has = "ends at " + family + "_" + newest
		}
		remedy := "Use the same release of it to link and to run."
		if hasPrefix(name, "libstdc++.", "libgcc_s.") {
			remedy = "It is older than the compiler's. Update it (in conda, the packages libstdcxx and libgcc), or use an older compiler."
		}
		findings = append(findings, found(ruleVersion, "the output needs %s, but %s %s.\nNeeded for: %s.\n%s", list(missing), lib, has, list(examples), remedy))
	}
	return findings
}

// Newest returns the highest number in a family of symbol versions: "2.34" for GLIBC.
func Newest(versions []objfile.Version, family string) string {
	newest := ""
	for _, v := range versions {
		if number, ok := strings.CutPrefix(v.Name, family+"_"); ok && toolchains.ParseVersion(number).Compare(toolchains.ParseVersion(newest)) > 0 {
			newest = number
		}
	}
	return newest
}

// checkRuntime counts the copies of cudart. Those that NVIDIA's libraries hide inside themselves
// share no state with the caller's, and do not count.
func (o *linked) checkRuntime() []Finding {
	var runtimes []string
	seen := map[string]bool{}
	add := func(name, through string) {
		if isCudart(name) && !seen[name] {
			seen[name] = true
			runtimes = append(runtimes, name+through)
		}
	}
	remedy := "Build the output and its prebuilt libraries with one CUDA major version, and one copy of its runtime."
	if o.Runtime == StaticRuntime {
		runtimes = append(runtimes, "a static one, linked in")
		remedy = `Set cudart = "shared" on this target, or build with --@rules_cudaext//cuda:cudart=shared.`
	}
	for _, name := range o.Needed {
		lib := o.loaded[name]
		if lib == nil {
			add(name, ", from linkopts")
			continue
		}
		add(name, ", from "+lib.origin)
		for _, indirect := range lib.Needed {
			add(indirect, ", through "+lib.String())
		}
	}
	if len(runtimes) < 2 {
		return nil
	}
	return []Finding{found(ruleRuntime, "the process would hold %d CUDA runtimes: %s.\nA kernel that is registered with one is unknown to another.\n%s", len(runtimes), strings.Join(runtimes, "; "), remedy)}
}

func (o *linked) checkRunPath() []Finding {
	var findings []Finding
	for _, entry := range o.RunPath {
		switch {
		case filepath.Base(entry) == "stubs":
			findings = append(findings, found(ruleDriver, "the run path has %s, where the loader may find a stub before the real driver.\nRemove that -rpath from linkopts, and add @cuda//:driver to deps.", entry))
		case filepath.IsAbs(entry) && !o.ownedByToolchain(entry):
			findings = append(findings, found(ruleRunPath, "the run path has %s, which other machines lack.\nRemove that -rpath from linkopts or --linkopt, and declare the library with cc_import(shared_library = ...).", entry))
		}
	}
	return findings
}

// ownedByToolchain says whether the compiler added a folder by itself, or has its libraries there.
// Programs from conda's and Nix's compilers find their libstdc++ in no other way.
func (o *linked) ownedByToolchain(folder string) bool {
	info, err := os.Stat(folder)
	return !o.hasFlag(folder) || err == nil && slices.ContainsFunc(o.toolchain, func(own string) bool {
		other, err := os.Stat(own)
		return err == nil && os.SameFile(info, other)
	})
}

func (o *linked) checkDriver() []Finding {
	var findings []Finding
	for _, lib := range o.declared {
		// A real driver opens the device, or loads a library that does.
		real := slices.ContainsFunc(lib.symbols, func(s objfile.Symbol) bool { return s.Name == "ioctl" || s.Name == "dlopen" })
		if lib.kind == Shared && IsDriver(lib.name()) && filepath.Base(lib.path) == lib.name() && !real {
			findings = append(findings, found(ruleDriver, "%s is a stub, and would be loaded in place of the machine's driver.\nDepend on @cuda//:driver, or import it with cc_import(interface_library = ..., system_provided = True).", lib))
		}
	}
	return findings
}

// IsDriver says whether a soname belongs to NVIDIA's driver, which only the machine can provide.
func IsDriver(soname string) bool {
	return hasPrefix(soname, "libcuda.so", "libnvidia-", "libnvcuvid.so", "libnvoptix.so")
}
