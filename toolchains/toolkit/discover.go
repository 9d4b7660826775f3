package toolkit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/toolchains"
)

// Place is a folder that may hold a toolkit.
type Place struct {
	Root string
	// Via says what pointed there: "CUDA_HOME", "PATH" and so on.
	Via string
	// Named is set if the user meant it to hold a toolkit, so that its lacking one is worth telling.
	Named bool
}

// Places lists where to look for an installed toolkit, most deliberate first. Sites are the
// Python environment's package folders, and system is the root of the file system.
func Places(getenv func(string) string, sites []string, system string) []Place {
	var places []Place
	add := func(root, via string, named bool) {
		if root == "" {
			return
		}
		root = Root(root)
		if !slices.ContainsFunc(places, func(p Place) bool { return p.Root == root }) {
			places = append(places, Place{root, via, named})
		}
	}
	add(getenv("CUDA_HOME"), "CUDA_HOME", true)
	add(getenv("CUDA_PATH"), "CUDA_PATH", true)
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		if nvcc := find([]string{dir}, "nvcc", "nvcc.exe"); nvcc != "" && filepath.IsAbs(dir) {
			add(nvcc, "PATH", true)
		}
	}
	add(getenv("CONDA_PREFIX"), "CONDA_PREFIX", false)
	add(getenv("VIRTUAL_ENV"), "VIRTUAL_ENV", false)
	for _, site := range sites {
		add(site, "the Python environment", false)
	}
	versioned := below(system, "usr/local/cuda-*")
	slices.SortFunc(versioned, func(a, b string) int { return folderVersion(b).Compare(folderVersion(a)) })
	for _, root := range slices.Concat([]string{filepath.Join(system, "usr/local/cuda")}, versioned, []string{filepath.Join(system, "opt/cuda")}) {
		add(root, "the installer's usual place", false)
	}
	add(filepath.Join(system, "usr"), "the system's packages", false)
	return places
}

func folderVersion(dir string) toolchains.Version {
	return toolchains.ParseVersion(strings.TrimPrefix(filepath.Base(dir), "cuda-"))
}

// Root returns the root of the toolkit that path names. People name the root, its bin folder or
// nvcc itself, and conda's activation scripts name targets/<platform>.
func Root(path string) string {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		path = filepath.Dir(path)
	}
	path = filepath.Clean(path)
	if filepath.Base(path) == "bin" {
		path = filepath.Dir(path)
	}
	if filepath.Base(filepath.Dir(path)) == "targets" {
		return filepath.Dir(filepath.Dir(path))
	}
	return strings.TrimSuffix(path, string(filepath.Separator)+filepath.FromSlash(debianHome))
}
