package wheel

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/internal/linkcheck"
	"rules_cudaext/internal/objfile"
	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/toolkit"
)

// packer adds one extension to a wheel, with what it needs.
type packer struct {
	*wheel
	Extension
	// declared holds the shared libraries of its link, by the name under which they are needed.
	declared map[string]*binary
	seen     map[string]bool
	loader   loaderSettings
}

func (w *wheel) addExtension(e Extension) error {
	module, err := readBinary(e.Path)
	if module == nil || err != nil {
		return cmp.Or(err, fmt.Errorf("%s is not a shared object", e.Path))
	}
	p := &packer{wheel: w, Extension: e, declared: map[string]*binary{}, seen: map[string]bool{}}
	p.loader = loaderSettings{File: filepath.Base(e.Path), Preload: e.Preload, CUDA: toolchains.ParseVersion(e.Toolkit).Part(0)}
	for _, file := range e.Libraries {
		library, err := readBinary(file)
		if err != nil {
			return err
		}
		if library != nil {
			p.declared[library.name] = library
		}
	}
	if e.Cudart != "none" && p.loader.CUDA != 0 {
		w.toolkit = toolchains.ParseVersion(e.Toolkit)
	}
	if err := p.follow(module); err != nil {
		return err
	}

	packageFolder := strings.ReplaceAll(e.Module, ".", "/")
	folder := path.Dir(packageFolder)
	if e.Kind == "module" && len(p.loader.Preload)+len(p.loader.Libraries)+len(p.loader.Releases) > 0 {
		// Python prefers a package to an extension of the same name, so the loader needs no help
		// from the user's code, and the extension stays where it is.
		if err := w.addText(packageFolder+"/__init__.py", p.loader.source()); err != nil {
			return err
		}
		w.shadowed = append(w.shadowed, packageFolder)
	}
	return w.addBinary(path.Join(folder, p.loader.File), module, p.runPath(strings.Count(e.Module, ".")))
}

// runPath leads from the module, depth folders below site-packages, to its libraries.
func (p *packer) runPath(depth int) string {
	site := "$ORIGIN" + strings.Repeat("/..", depth)
	var entries []string
	for _, folder := range p.loader.Folders {
		entries = append(entries, site+"/"+folder)
	}
	if len(p.loader.Libraries) > 0 {
		// In conda, site-packages is lib/python3.N/site-packages.
		entries = append(entries, site+"/../..")
	}
	return strings.Join(entries, ":")
}

// follow finds a source for each library that a binary needs.
func (p *packer) follow(b *binary) error {
	if err := p.admit(b); err != nil {
		return err
	}
	for _, name := range b.needed {
		if p.seen[name] || slices.Contains(platformLibraries, name) || linkcheck.IsDriver(name) {
			continue
		}
		p.seen[name] = true
		if c, major, ok := nvidiaComponent(name); ok {
			if err := p.useNVIDIA(name, c, major, b.windows()); err != nil {
				return err
			}
		} else if owner, ok := p.packageOf(name); ok {
			p.usePackage(name, owner)
		} else if library := p.declared[name]; library != nil {
			// With no run path of its own, it uses the module's.
			folder := p.name + ".libs"
			p.loader.add(name, p.spec.Distribution, folder)
			if err := p.addBinary(folder+"/"+name, library, ""); err != nil {
				return err
			}
			if err := p.follow(library); err != nil {
				return err
			}
		} else if !b.windows() { // Windows has no list of the libraries that it provides.
			p.notes = append(p.notes, fmt.Sprintf("%s needs %s, which not every Linux has. To pack it, declare it with cc_import(shared_library = ...).", p.Module, name))
		}
	}
	return nil
}

// packageOf finds the distribution that brings a library, or whose own libraries load it.
func (p *packer) packageOf(name string) (Package, bool) {
	for _, pkg := range p.spec.Packages {
		for _, library := range p.declared {
			if slices.Contains(pkg.Libraries, library.path) && (library.name == name || slices.Contains(library.needed, name)) {
				return pkg, true
			}
		}
	}
	return Package{}, false
}

func (p *packer) usePackage(library string, pkg Package) {
	name := lock.Normalize(pkg.Name)
	p.loader.add(library, name+"=="+release(pkg.Version), strings.ReplaceAll(name, "-", "_")+"/lib")
	if p.loader.Releases == nil {
		p.loader.Releases = map[string]string{}
	}
	p.loader.Releases[name] = release(pkg.Version)
}

// release drops the local part of a version. Indexes differ in it, as with torch's +cu130.
func release(version string) string {
	public, _, _ := strings.Cut(version, "+")
	return public
}

func (p *packer) useNVIDIA(library string, c toolkit.Component, major string, windows bool) error {
	if p.loader.CUDA == 0 {
		return fmt.Errorf("%s needs %s, but is built with CUDA disabled, so the package that has that library is unknown.\nBuild the wheel with --@rules_cudaext//cuda:enable=true, or put that dependency in if_cuda([...])", p.Module, library)
	}
	name, folders := nvidiaWheel(c, p.loader.CUDA, windows)
	if c.Name == cudart.Name {
		if p.runtime != "" && p.runtime != library {
			return fmt.Errorf("the wheel would load two CUDA runtimes, %s and, for %s, %s.\nBuild all of it with one CUDA major version", p.runtime, p.Module, library)
		}
		p.runtime = library
		if p.Cudart == "dependency" { // That package pins its own copy.
			p.loader.add(library, fmt.Sprintf("a build of %s for CUDA %d", strings.Join(p.Preload, " and "), p.loader.CUDA), folders...)
			return nil
		}
	}
	version := cmp.Or(p.built[c.Name], major)
	if slices.Contains(followsToolkit, c.Name) {
		version = toolchains.ParseVersion(p.Toolkit).Release()
	}
	r := requirement{name: name, conda: c.Name, pin: true}
	if len(c.Conda) > 0 {
		r.conda = c.Conda[0]
	}
	if version != "" && version != "0" { // libcufile.so.0 is the soname of cuFile 1, whose header states no version.
		r.versions = fromVersion(version)
	}
	p.requirements[name] = r
	p.loader.add(library, r.name+r.versions, folders...)
	return nil
}

// admit refuses what must not be in a wheel, and notes what a binary needs of the platform.
func (w *wheel) admit(b *binary) error {
	if c, _, ok := nvidiaComponent(b.name); ok && c.Name == cudart.Name {
		return fmt.Errorf("%s is a CUDA runtime, and would be a second one beside the user's.\nTake it out of data, and set cudart = \"shared\" on the extension: the wheel then requires NVIDIA's package", b.path)
	}
	if linkcheck.IsDriver(b.name) || strings.EqualFold(b.name, "nvcuda.dll") {
		return fmt.Errorf("%s is %s, which must come from the user's driver.\nTake it out of data, and add @cuda//:driver to the extension's deps", b.path, b.name)
	}
	if w.platform != "" && w.platform != b.platform {
		return fmt.Errorf("%s is for %s, and the rest of the wheel for %s.\nTake it out of data, or choose it by platform with select()", b.path, b.platform, w.platform)
	}
	w.platform = b.platform
	w.versions = append(w.versions, slices.DeleteFunc(slices.Clone(b.versions), func(v objfile.Version) bool {
		return !slices.Contains(platformLibraries, v.Library)
	})...)
	return nil
}
