package toolkit

import (
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/toolchains"
)

// Layout lists the folders that hold a toolkit's files, in the order in which to search them.
type Layout struct {
	Bin, NVVM, Include, Lib []string
	// System is set for a toolkit spread over the system's own folders, as Debian's is. The host
	// compiler finds its headers unaided, and they lie among all the others.
	System bool
}

// Files maps a path in the one layout that builds use to the file that stands there.
type Files map[string]string

// debianHome is where Debian keeps the programs that /usr/bin/nvcc, a script, starts.
const debianHome = "lib/nvidia-cuda-toolkit"

// ReadLayout looks for a toolkit's folders below each root. A root is a folder of NVIDIA's
// installer, a conda or Python environment, site-packages, /usr, or one unpacked package.
func ReadLayout(platform toolchains.Platform, roots ...string) Layout {
	var l Layout
	for _, root := range roots {
		if debian := filepath.Join(root, debianHome); exists(filepath.Join(debian, "bin", "nvcc")) {
			l.System = true
			l.Bin, l.NVVM = append(l.Bin, filepath.Join(debian, "bin")), append(l.NVVM, debian)
		}
		var homes []string
		for _, target := range platform.Targets {
			homes = append(homes, below(root, "targets/"+target)...)
		}
		homes = append(homes, root)
		// Wheels use nvidia/cu13 since CUDA 13, and one folder a library before it.
		homes = append(homes, below(root, "nvidia/*", "lib/python3*/site-packages/nvidia/*", "Lib/site-packages/nvidia/*", "Library")...)
		for _, home := range homes {
			l.Bin = append(l.Bin, below(home, "compute-sanitizer", "bin")...)
			l.NVVM = append(l.NVVM, below(home, "nvvm")...)
			l.Include = append(l.Include, below(home, "include")...)
			l.Lib = append(l.Lib, below(home, "lib64", "lib/x64", "lib/"+platform.CPU+"-linux-gnu", "lib")...)
		}
	}
	return l
}

// below returns the folders under root that match the patterns.
func below(root string, patterns ...string) []string {
	var dirs []string
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(root), pattern) // Only a malformed pattern fails.
		for _, name := range names {
			if info, err := os.Stat(filepath.Join(root, name)); err == nil && info.IsDir() {
				dirs = append(dirs, filepath.Join(root, name))
			}
		}
	}
	return dirs
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// find returns the first of the dirs' files that has one of the names, or "".
func find(dirs []string, names ...string) string {
	for _, dir := range dirs {
		for _, name := range names {
			if path := filepath.Join(dir, name); exists(path) {
				return path
			}
		}
	}
	return ""
}

// Nvcc returns the compiler driver, or "". It is the copy that lies beside nvcc.profile: conda
// and Debian also have links and scripts of that name.
func (l Layout) Nvcc() string {
	for _, dir := range l.Bin {
		if nvcc := find([]string{dir}, "nvcc", "nvcc.exe"); nvcc != "" && (l.System || exists(filepath.Join(dir, "nvcc.profile"))) {
			return nvcc
		}
	}
	return ""
}

// Header returns the header with this name, or "".
func (l Layout) Header(name string) string { return find(l.Include, name) }

var (
	neededPrograms   = []string{"cudafe++", "fatbinary", "nvlink", "ptxas", "crt/link.stub"}
	optionalPrograms = []string{"__nvcc_device_query", "bin2c", "tileiras", "crt/prelink.stub"}
)

// CompilerFiles returns nvcc and what it needs: bin/, nvvm/, include/ and the runtime in lib/.
func (l Layout) CompilerFiles() (Files, error) {
	nvcc := l.Nvcc()
	if nvcc == "" {
		return nil, errors.New("it has no bin/nvcc with an nvcc.profile beside it")
	}
	files := Files{"bin/nvcc": nvcc}
	var missing []string
	add := func(name, path string, needed bool) {
		if path != "" {
			files[name] = path
		} else if needed {
			missing = append(missing, name)
		}
	}
	bins := append([]string{filepath.Dir(nvcc)}, l.Bin...)
	for _, name := range slices.Concat(neededPrograms, optionalPrograms) {
		add("bin/"+name, find(bins, name), slices.Contains(neededPrograms, name))
	}
	add("nvvm/bin/cicc", find(l.NVVM, "bin/cicc"), true)
	add("nvvm/libdevice/libdevice.10.bc", find(l.NVVM, "libdevice/libdevice.10.bc"), true)
	// nvlink loads this for link-time optimisation.
	add("nvvm/lib64/libnvvm.so", find(slices.Concat(l.NVVM, l.Lib), "lib64/libnvvm.so", "libnvvm.so.4"), false)
	for _, name := range []string{"libcudart_static.a", "libcudadevrt.a"} {
		add("lib/"+name, find(l.Lib, name), true)
	}
	if cudart := SharedLibraries(l.Lib, "cudart"); len(cudart) > 0 {
		files.merge(cudart)
	} else {
		missing = append(missing, "lib/libcudart.so")
	}
	for _, name := range []string{"cuda_runtime.h", "crt/host_config.h"} {
		add("include/"+name, l.Header(name), true)
	}
	if missing != nil {
		return nil, fmt.Errorf("it lacks %s", strings.Join(missing, ", "))
	}
	if l.System {
		delete(files, "include/cuda_runtime.h")
		delete(files, "include/crt/host_config.h")
		return files, nil
	}
	files["bin/nvcc.profile"] = filepath.Join(filepath.Dir(nvcc), "nvcc.profile")
	for _, dir := range l.Include {
		// A conda environment has an include folder for everything else too.
		if find([]string{dir}, "cuda_runtime.h", "crt/host_config.h", "cccl", "thrust", "cuda_profiler_api.h", "fatbinary_section.h") == "" {
			continue
		}
		err := files.AddTree("include", dir, func(name string) bool {
			return !slices.ContainsFunc(Components, func(c Component) bool { return c.OwnsHeader(name) })
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// HeaderFiles returns a library's headers, under include/; none if the layout lacks them.
func (l Layout) HeaderFiles(c Component) (Files, error) {
	files := Files{}
	header := l.Header(c.Headers[0])
	if header == "" {
		return files, nil
	}
	return files, files.AddTree("include", strings.TrimSuffix(header, filepath.FromSlash(c.Headers[0])), c.OwnsHeader)
}

// ComponentFiles returns a library's include/ and lib/, or a tool's bin/.
func (l Layout) ComponentFiles(c Component) (Files, error) {
	if c.Programs != nil {
		return l.toolFiles(c)
	}
	files, err := l.HeaderFiles(c)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("it has no %s", c.Headers[0])
	}
	if c.Libraries == nil {
		return files, nil
	}
	// The library that was installed with the header comes before any other copy.
	home := filepath.Dir(filepath.Dir(l.Header(c.Headers[0])))
	libraries := SharedLibraries(append(below(home, "lib64", "lib"), l.Lib...), c.Libraries...)
	if len(libraries) == 0 {
		return nil, fmt.Errorf("it has %s, but no lib%s.so", l.Header(c.Headers[0]), c.Libraries[0])
	}
	files.merge(libraries)
	return files, nil
}

func (l Layout) toolFiles(c Component) (Files, error) {
	files := Files{}
	// A tool that has a folder of its own needs all of it.
	if i := slices.IndexFunc(l.Bin, func(dir string) bool { return filepath.Base(dir) == c.Programs[0] }); i >= 0 {
		return files, files.AddTree("bin", l.Bin[i], func(name string) bool { return !slices.Contains([]string{"docs", "include", "x86"}, name) })
	}
	for i, name := range c.Programs {
		if path := find(l.Bin, name); path != "" {
			files["bin/"+name] = path
		} else if i == 0 {
			return nil, fmt.Errorf("it has no bin/%s", name)
		}
	}
	return files, nil
}

// SharedLibraries returns the libraries that match the patterns, from the first of dirs that has
// any. Each is under lib/ by its soname, which is the name that the loader looks for.
func SharedLibraries(dirs []string, patterns ...string) Files {
	files := Files{}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // An unreadable folder holds none.
		for _, entry := range entries {
			stem, _, shared := strings.Cut(strings.TrimPrefix(entry.Name(), "lib"), ".so")
			if path := filepath.Join(dir, entry.Name()); shared && matchesAny(patterns, stem) {
				if name := soname(path); name != "" {
					files.merge(Files{"lib/" + name: path})
				}
			}
		}
		if len(files) > 0 {
			break
		}
	}
	return files
}

// NeededLibraries returns, under lib/, all that the libraries at paths load from dirs.
func NeededLibraries(paths, dirs []string) Files {
	files := Files{}
	for queue := slices.Clone(paths); len(queue) > 0; queue = queue[1:] {
		needed, _ := dynamicStrings(queue[0], elf.DT_NEEDED)
		for _, name := range needed {
			if path := find(dirs, name); path != "" && files["lib/"+name] == "" && filepath.Base(name) == name {
				files["lib/"+name], queue = path, append(queue, path)
			}
		}
	}
	return files
}

// soname returns "" for a file that is not a library, such as a linker script.
func soname(path string) string {
	names, isELF := dynamicStrings(path, elf.DT_SONAME)
	if !isELF {
		return ""
	}
	return filepath.Base(append(names, path)[0])
}

func dynamicStrings(path string, tag elf.DynTag) (values []string, isELF bool) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	values, err = file.DynString(tag)
	return values, err == nil
}

func (f Files) merge(other Files) {
	for name, path := range other {
		if _, taken := f[name]; !taken {
			f[name] = path
		}
	}
}

// maxDepth bounds a tree of headers, so that a loop of links ends.
const maxDepth = 24

// AddTree puts the files below dir under prefix, following links. Keep, if set, picks among the
// entries of dir itself. Bazel's own files are left out: they would split the package.
func (f Files) AddTree(prefix, dir string, keep func(name string) bool) error {
	if strings.Count(prefix, "/") > maxDepth {
		return fmt.Errorf("%s is more than %d folders deep; remove the link that leads back up", dir, maxDepth)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if keep != nil && !keep(name) || name == "BUILD" || name == "BUILD.bazel" {
			continue
		}
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist): // A link into a package that is not installed.
		case err != nil:
			return err
		case info.IsDir():
			if err := f.AddTree(prefix+"/"+name, path, nil); err != nil {
				return err
			}
		default:
			f.merge(Files{prefix + "/" + name: path})
		}
	}
	return nil
}

// Link makes the files appear under dir.
func (f Files) Link(dir string) error {
	for name, path := range f {
		link := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
			return err
		}
		if err := os.Symlink(path, link); err != nil {
			return err
		}
	}
	return nil
}

// systemProfile stands in for Debian's nvcc.profile, which names the system's folders outright.
const systemProfile = `TOP = $(_HERE_)/..
CICC_PATH = $(TOP)/nvvm/bin
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH += $(CICC_PATH):$(_HERE_):
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/lib"
`

// LinkCompiler lays the compiler out under dir, so that dir/bin/nvcc works, and returns its files.
func (l Layout) LinkCompiler(dir string) (Files, error) {
	files, err := l.CompilerFiles()
	if err != nil {
		return nil, err
	}
	if err := files.Link(dir); err != nil || !l.System {
		return files, err
	}
	return files, os.WriteFile(filepath.Join(dir, "bin", "nvcc.profile"), []byte(systemProfile), 0o644)
}
