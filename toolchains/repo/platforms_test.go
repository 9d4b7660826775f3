package repo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rules_cudaext/internal/testenv"
	"rules_cudaext/toolchains/setup"
)

const windows = "windows-x86_64"

// wantWindowsFiles checks that the repository has each file, and that its BUILD file has no word of ELF's.
func (g generated) wantWindowsFiles(names ...string) {
	g.t.Helper()
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(g.dir, name)); err != nil {
			g.t.Error(err)
		}
	}
	text, _ := os.ReadFile(filepath.Join(g.dir, "BUILD.bazel"))
	for _, word := range []string{"linkopts", ".so", `.a"`, ".alt.dll"} {
		if strings.Contains(string(text), word) {
			g.t.Errorf("the BUILD file has %s:\n%s", word, text)
		}
	}
}

func TestWindowsToolkit(t *testing.T) {
	for _, dlls := range []string{"bin", "bin/x64", "bin/x86_64"} {
		root := t.TempDir()
		testenv.InstallWindows(t, root, dlls)
		request := setup.Request{Toolkits: []setup.Toolkit{{Path: root}}}
		generateOn(t, windows, request, "cuda", t.TempDir()).want(":cuda_toolchain", "target_compatible_with", "os:windows")

		compiler := generateOn(t, windows, request, "cuda_toolkit0_compiler", t.TempDir())
		compiler.want(":toolkit", "nvcc", "bin/nvcc.exe")
		compiler.want(":toolkit", "split", "False")
		compiler.want(":cudart_static", "srcs", "lib/cudart_static.lib")
		compiler.want(":cudart_shared", "deps", ":cudart.lib")
		compiler.want(":cudart.lib", "shared_library", "lib/cudart64_13.dll")
		compiler.want(":driver_stub", "interface_library", "lib/cuda.lib")
		compiler.wantWindowsFiles("bin/ptxas.exe", "nvvm/bin/cicc.exe", "nvvm/bin/nvvm64_40_0.dll", "lib/cudart.lib", "lib/cudart64_13.dll", "lib/cuda.lib", "lib/cudadevrt.lib")

		nvrtc := generateOn(t, windows, request, "cuda_toolkit0_nvrtc", t.TempDir())
		nvrtc.want(":nvrtc.lib", "shared_library", "lib/nvrtc64_130_0.dll")
		nvrtc.want(":nvrtc", "data", "lib/nvrtc-builtins64_130.dll")
		nvrtc.wantWindowsFiles("include/nvrtc.h", "lib/nvrtc.lib")

		if err := os.Remove(root + "/lib/x64/nvrtc.lib"); err != nil {
			t.Fatal(err)
		}
		generateOn(t, windows, request, "cuda_toolkit0_nvrtc", t.TempDir()).want(":nvrtc", "message", "no nvrtc.lib", "NVIDIA's installer")
	}
}

func TestToolkitOfAnotherPlatformIsRefused(t *testing.T) {
	root := t.TempDir()
	testenv.InstallWindows(t, root, "bin")
	generate(t, setup.Request{Toolkits: []setup.Toolkit{{Path: root}}}, "cuda", t.TempDir()).want(":toolkit0", "message", "no bin/nvcc with")
	generateOn(t, windows, setup.Request{Toolkits: []setup.Toolkit{{Version: "13.0"}}}, "cuda", t.TempDir()).want(":toolkit0", "message", "no compiler for windows-x86_64")
}

func TestWindowsPython(t *testing.T) {
	home := t.TempDir()
	testenv.WriteFiles(t, home, map[string]string{
		"python.exe": `#!/bin/sh
echo '{"Executable": "python.exe", "Include": "` + home + `/Include", "Sites": ["` + home + `/site"], "Markers": {"python_version": "3.11"}}'`,
		"Include/Python.h": "", "libs/python3.lib": "", "libs/python311.lib": "",
		"site/torch-2.6.0.dist-info/METADATA":  "Name: torch\nVersion: 2.6.0\n",
		"site/torch-2.6.0.dist-info/RECORD":    "torch/version.py,,\n",
		"site/torch/include/torch/extension.h": "",
	})
	request := setup.Request{Python: &setup.Python{Interpreter: home + "/python.exe"}}
	interpreter := generateOn(t, windows, request, interpreterRepo, t.TempDir())
	interpreter.want(":import_libraries", "srcs", "libs/python3*.lib")
	interpreter.wantWindowsFiles("libs/python3.lib", "libs/python311.lib")
	generateOn(t, windows, request, "cuda_python", t.TempDir()).want(":torch.cc", "message", "only from its builds for Linux")
}

func TestArmToolkit(t *testing.T) {
	for _, target := range []string{"sbsa", "aarch64"} {
		root := t.TempDir()
		testenv.Install(t, root, "installer", target)
		request := setup.Request{Toolkits: []setup.Toolkit{{Path: root}}}
		generateOn(t, "linux-aarch64", request, "cuda", t.TempDir()).want(":cuda_toolchain", "target_compatible_with", "cpu:aarch64")
		compiler := generateOn(t, "linux-aarch64", request, "cuda_toolkit0_compiler", t.TempDir())
		compiler.want(":toolkit", "archs", `"sm_87"`, `"sm_110"`)
		if link, _ := os.Readlink(compiler.dir + "/lib/libcudart_static.a"); !strings.Contains(link, "targets/"+target+"-linux") {
			t.Errorf("%s: the runtime is %q", target, link)
		}
	}
}
