package toolkit

import (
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
	Platform                toolchains.Platform
	Bin, NVVM, Include, Lib []string
	// DLL is where Windows keeps shared libraries; Lib then has their import libraries.
	DLL []string
	// System is set for a toolkit spread over the system's own folders, as Debian's is. The host
	// compiler finds its headers unaided, and they lie among all the others.
	System bool
}

// debianHome is where Debian keeps the programs that /usr/bin/nvcc, a script, starts.
const debianHome = "lib/nvidia-cuda-toolkit"

// ReadLayout looks for a toolkit's folders below each root. A root is a folder of NVIDIA's
// installer, a conda or Python environment, site-packages, /usr, or one unpacked package.
func ReadLayout(platform toolchains.Platform, roots ...string) Layout {
	l := Layout{Platform: platform}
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
			l.Include = append(l.Include, below(home, "include", "nvvm/include")...)
			l.Lib = append(l.Lib, below(home, "lib64", "lib/x64", "lib/"+platform.CPU+"-linux-gnu", "lib")...)
			// They are in bin before CUDA 13; since then in bin/x64, or bin/x86_64 in wheels.
			l.DLL = append(l.DLL, below(home, "bin/x64", "bin/"+platform.CPU, "bin", "nvvm/bin/x64", "nvvm/bin")...)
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
		if nvcc := find([]string{dir}, l.Platform.Program("nvcc")); nvcc != "" && (l.System || exists(filepath.Join(dir, "nvcc.profile"))) {
			return nvcc
		}
	}
	return ""
}

// Header returns the header with this name, or "".
func (l Layout) Header(name string) string { return find(l.Include, name) }

// Archive is the name, among Files, of a static or an import library.
func (l Layout) Archive(name string) string {
	if l.Platform.MSVC {
		return "lib/" + name + ".lib"
	}
	return "lib/lib" + name + ".a"
}

// libraries returns the shared libraries that match the patterns, or the name of the file that
// the linker would lack. dirs come before the layout's own.
func (l Layout) libraries(dirs []string, patterns ...string) (files Files, lacking string) {
	if !l.Platform.MSVC {
		if files = SharedLibraries(slices.Concat(dirs, l.Lib), patterns...); len(files) == 0 {
			return nil, "lib" + patterns[0] + ".so"
		}
		return files, ""
	}
	files = l.dlls(patterns...)
	for name := range files {
		if files[ImportLibrary(name)] != "" {
			return files, ""
		}
	}
	if len(files) > 0 {
		return nil, patterns[0] + ".lib, which NVIDIA's wheels for Windows leave out"
	}
	return nil, patterns[0] + "64_*.dll"
}

// Cudart returns the shared runtime.
func (l Layout) Cudart() Files {
	files, _ := l.libraries(nil, "cudart")
	return files
}

var (
	neededPrograms   = []string{"cudafe++", "fatbinary", "nvlink", "ptxas"}
	optionalPrograms = []string{"__nvcc_device_query", "bin2c", "tileiras"}
)

// CompilerFiles returns nvcc and what it needs: bin/, nvvm/, include/ and the runtime in lib/.
func (l Layout) CompilerFiles() (Files, error) {
	nvcc, program := l.Nvcc(), l.Platform.Program
	if nvcc == "" {
		return nil, fmt.Errorf("it has no bin/%s with an nvcc.profile beside it", program("nvcc"))
	}
	files := Files{"bin/" + program("nvcc"): nvcc}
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
		add("bin/"+program(name), find(bins, program(name)), slices.Contains(neededPrograms, name))
	}
	add("bin/crt/link.stub", find(bins, "crt/link.stub"), true)
	add("bin/crt/prelink.stub", find(bins, "crt/prelink.stub"), false)
	add("nvvm/bin/"+program("cicc"), find(l.NVVM, "bin/"+program("cicc")), true)
	add("nvvm/libdevice/libdevice.10.bc", find(l.NVVM, "libdevice/libdevice.10.bc"), true)
	// nvlink loads this for link-time optimisation.
	add("nvvm/lib64/libnvvm.so", find(slices.Concat(l.NVVM, l.Lib), "lib64/libnvvm.so", "libnvvm.so.4"), false)
	archives := []string{"cudart_static", "cudadevrt"}
	if l.Platform.MSVC {
		archives = append(archives, "cuda")
		for _, dll := range l.dlls("nvvm") {
			add("nvvm/bin/"+filepath.Base(dll), dll, false)
		}
	}
	for _, name := range archives {
		add(l.Archive(name), find(l.Lib, filepath.Base(l.Archive(name))), true)
	}
	cudart, lacking := l.libraries(nil, "cudart")
	if files.merge(cudart); lacking != "" {
		missing = append(missing, "lib/"+lacking)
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
	libraries, lacking := l.libraries(below(home, "lib64", "lib"), c.Libraries...)
	if lacking != "" {
		return nil, fmt.Errorf("it has %s, but no %s", l.Header(c.Headers[0]), lacking)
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
		name = l.Platform.Program(name)
		if path := find(l.Bin, name); path != "" {
			files["bin/"+name] = path
		} else if i == 0 {
			return nil, fmt.Errorf("it has no bin/%s", name)
		}
	}
	return files, nil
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
	// clang's own headers include these: cuRAND is a package of its own, and CUDA 13 dropped the other.
	// It finds them last, so the real ones win.
	standIns := filepath.Join(dir, toolchains.ClangStandIns)
	err = errors.Join(files.Link(dir), os.MkdirAll(standIns, 0o755))
	for _, name := range []string{"curand_mtgp32_kernel.h", "texture_fetch_functions.h"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(standIns, name), nil, 0o644))
	}
	if err != nil || !l.System {
		return files, err
	}
	return files, os.WriteFile(filepath.Join(dir, "bin", "nvcc.profile"), []byte(systemProfile), 0o644)
}
