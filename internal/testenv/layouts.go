package testenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Layouts say where each kind of installation keeps a toolkit's bin, nvvm, include and lib.
var Layouts = map[string][4]string{
	"installer": {"bin", "nvvm", "targets/CPU-linux/include", "targets/CPU-linux/lib"},
	"archives":  {"bin", "nvvm", "include", "lib"},
	"venv":      {"lib/python3.12/site-packages/nvidia/cu13/bin", "lib/python3.12/site-packages/nvidia/cu13/nvvm", "lib/python3.12/site-packages/nvidia/cu13/include", "lib/python3.12/site-packages/nvidia/cu13/lib"},
	"debian":    {"lib/nvidia-cuda-toolkit/bin", "lib/nvidia-cuda-toolkit", "include", "lib/CPU-linux-gnu"},
}

// Install lays the real toolkit out under root, as links, in one of the Layouts. Cpu is the
// processor's name in the folders' names.
func Install(t testing.TB, root, layout, cpu string) {
	t.Helper()
	from := Toolkit(t)
	for _, folder := range []struct {
		name  string
		index int
		below string
	}{{"bin", 0, ""}, {"nvvm/bin", 1, "bin"}, {"nvvm/libdevice", 1, "libdevice"}, {"include", 2, ""}, {"lib", 3, ""}} {
		to := filepath.Join(root, strings.ReplaceAll(Layouts[layout][folder.index], "CPU", cpu), folder.below)
		check(t, os.MkdirAll(to, 0o755))
		entries, err := os.ReadDir(filepath.Join(from, folder.name))
		check(t, err)
		for _, entry := range entries {
			check(t, os.Symlink(filepath.Join(from, folder.name, entry.Name()), filepath.Join(to, entry.Name())))
		}
	}
}

// Relabel makes the toolkit that Install put in the "installer" layout report another version.
func Relabel(t testing.TB, root, version string) {
	t.Helper()
	check(t, os.Remove(filepath.Join(root, "bin", "nvcc")))
	WriteFiles(t, root, map[string]string{
		"bin/nvcc": "#!/bin/sh\n'" + Toolkit(t) + "/bin/nvcc' \"$@\" | /bin/sed s/V13.0.88/V" + version + "/\n",
	})
}
