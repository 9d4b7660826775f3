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

// InstallWindows lays out a Windows toolkit with NVRTC under root, with its DLLs in the folder dlls.
// The names are those of NVIDIA's CUDA 13.0 wheels, with the import library that its installer adds.
// The headers and nvcc are the real ones for Linux, and the other files are empty.
func InstallWindows(t testing.TB, root, dlls string) {
	t.Helper()
	files := map[string]string{}
	for folder, names := range map[string]string{
		"bin":      "cudafe++.exe fatbinary.exe nvlink.exe ptxas.exe nvcc.profile crt/link.stub",
		dlls + "/": "cudart64_13.dll nvrtc64_130_0.dll nvrtc64_130_0.alt.dll nvrtc-builtins64_130.dll nvvm64_40_0.dll",
		"include":  "nvrtc.h",
		"lib/x64":  "cuda.lib cudadevrt.lib cudart.lib cudart_static.lib nvrtc.lib",
		"nvvm":     "bin/cicc.exe libdevice/libdevice.10.bc",
	} {
		for name := range strings.FieldsSeq(names) {
			files[filepath.Join(folder, name)] = ""
		}
	}
	WriteFiles(t, root, files)
	for name, linux := range map[string]string{"bin/nvcc.exe": "bin/nvcc", "include/crt": "include/crt", "include/cuda_runtime.h": "include/cuda_runtime.h"} {
		check(t, os.Symlink(filepath.Join(Toolkit(t), linux), filepath.Join(root, name)))
	}
}
