package repo

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bazelbuild/buildtools/build"

	"rules_cudaext/internal/testenv"
	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/setup"
)

// generated is one repository, written for a test.
type generated struct {
	*Report
	t   *testing.T
	dir string
}

func generate(t *testing.T, request setup.Request, name, dir string) generated {
	t.Helper()
	return generateOn(t, "linux-x86_64", request, name, dir)
}

// generateOn writes the repository as on a machine of that platform.
func generateOn(t *testing.T, platform string, request setup.Request, name, dir string) generated {
	t.Helper()
	request.File = "MODULE.bazel"
	s, err := setup.New(request)
	if err == nil {
		s.Platform, err = toolchains.FindPlatform(platform)
	}
	if err != nil {
		t.Fatal(err)
	}
	plan, err := Plan(s)
	if err != nil {
		t.Fatal(err)
	}
	report, err := Generate(t.Context(), s, plan.Repositories[name], dir)
	if err != nil {
		t.Fatal(err)
	}
	return generated{report, t, dir}
}

// want checks that an attribute of the target, such as "bin:swig", holds each of the parts.
func (g generated) want(label, attribute string, parts ...string) string {
	g.t.Helper()
	folder, name, _ := strings.Cut(label, ":")
	text, _ := os.ReadFile(filepath.Join(g.dir, folder, "BUILD.bazel"))
	file, err := build.ParseBuild(label, text)
	if err != nil {
		g.t.Fatal(err)
	}
	rule := file.RuleNamed(name)
	if rule == nil || rule.Attr(attribute) == nil {
		g.t.Fatalf("%s has no %s:\n%s", label, attribute, text)
	}
	value := build.FormatString(rule.Attr(attribute))
	for _, part := range parts {
		if !strings.Contains(value, part) {
			g.t.Errorf("%s of %s lacks %s: %s", attribute, label, part, value)
		}
	}
	return value
}

func TestHubSelectsByVersionAndDownloadsNothing(t *testing.T) {
	testenv.OfflinePip(t)
	hub := generate(t, setup.Request{Toolkits: []setup.Toolkit{{Version: "13.0"}, {Version: "12.9"}, {Version: "12.4"}, {Version: "11.8", Path: `/no"\such`}}}, "cuda", t.TempDir())
	hub.want(":cublas", "actual", `":version_": "@cuda_toolkit0_cublas//:cublas"`, `":version_12": "@cuda_toolkit1_`, `":version_12.4": "@cuda_toolkit2_`, `":version_11.8": ":toolkit3"`)
	hub.want(":toolkit3", "message", `no CUDA toolkit at /no\"\\such`)
	hub.want(":unknown_version", "message", "13.0, 12.9, 12.4")
}

func TestHubFollowsTorchWithoutDownloadingPython(t *testing.T) {
	testenv.OfflinePip(t)
	t.Setenv("PATH", "")
	generate(t, setup.Request{Python: &setup.Python{Version: "3.12"}}, "cuda", t.TempDir()).want(":toolkit", "actual", `":version_13.0": "@cuda_toolkit0_compiler`)
}

func TestLockedCompilerIsRelocatable(t *testing.T) {
	gcc := generate(t, setup.Request{Toolkits: []setup.Toolkit{{Version: "13.0"}}, Compiler: &setup.Compiler{}}, compilerRepo, t.TempDir())
	testenv.WriteFiles(t, gcc.dir, map[string]string{"a.cpp": "#include <cmath>\n#include <string>\nint main(int n, char**) { return std::to_string(std::sqrt(n)) != \"1.000000\"; }"})
	link := exec.CommandContext(t.Context(), "/bin/sh", "-c", "bin/*-g++ -no-canonical-prefixes -Wl,--trace a.cpp -o a.out && ./a.out && */bin/readelf -d a.out")
	link.Dir, link.Env = gcc.dir, []string{"PATH=/nowhere"}
	output, err := link.CombinedOutput()
	if text := string(output); err != nil || strings.Contains(text, "PATH)") || strings.Contains(text, "\n/usr/") || strings.Contains(text, "\n/lib") {
		t.Errorf("want no run-time path and no file of the machine: %v\n%s", err, output)
	}
}

func TestInstalledToolkit(t *testing.T) {
	root := t.TempDir()
	testenv.Install(t, root, "installer", "x86_64")
	request := setup.Request{Toolkits: []setup.Toolkit{{Path: root}}}
	compiler := generate(t, request, "cuda_toolkit0_compiler", t.TempDir())
	compiler.want(":toolkit", "split", "True")
	compiler.want(":toolkit", "archs", `"9.0a+PTX"`)
	compiler.want(":headers", "includes", "include/cccl")
	compiler.want(":cudart_shared", "srcs", `"lib/libcudart.so.13"`)
	if !slices.Contains(compiler.Paths, root+"/bin/nvcc") {
		t.Errorf("nvcc is not watched: %v", compiler.Paths)
	}
	generate(t, request, "cuda_toolkit0_cufft", t.TempDir()).want(":cufft", "message", "@cuda//:cufft is not in CUDA 13.0.88", "no cufft.h")
}

func TestArchivesGoThroughBazel(t *testing.T) {
	dir, hash := t.TempDir(), strings.Repeat("a", 64)
	testenv.WriteFiles(t, dir, map[string]string{"cuda.lock": `format_version: 1 version: "13.0.2" packages { name: "cuda_nvcc" version: "13.0.88"
		component: "compiler" platform: "linux-x86_64" file: "cuda_nvcc/a.tar.xz" source: REDIST sha256: "` + hash + `" }`})
	request := setup.Request{Toolkits: []setup.Toolkit{{Lock: dir + "/cuda.lock", URLs: []string{"http://127.0.0.1:1/"}}}}
	first := generate(t, request, "cuda_toolkit0_compiler", dir)
	if len(first.Downloads) != 1 || first.Downloads[0].URLs[0] != "http://127.0.0.1:1/cuda_nvcc/a.tar.xz" || first.Downloads[0].SHA256 != hash {
		t.Fatalf("got %+v", first.Downloads)
	}
	testenv.Install(t, filepath.Join(dir, first.Downloads[0].Output, "cuda_nvcc-archive"), "archives", "")
	generate(t, request, "cuda_toolkit0_compiler", dir).want(":toolkit", "version", "13.0.88")
}

func TestLockedPackageBringsOnlyItsClosure(t *testing.T) {
	wheels := testenv.OfflinePip(t)
	pin := func(name, hash string) string { return name + "==1.0 --hash=sha256:" + hash + "\n" }
	testenv.WriteFiles(t, wheels, map[string]string{"r.lock": pin("torch", strings.Repeat("0", 64)) +
		pin("base", testenv.Wheel(t, wheels, "base", "", map[string]string{"shared/base.py": "def main(): print('ran')"})) +
		pin("tool", testenv.Wheel(t, wheels, "tool", "Requires-Dist: base\nRequires-Dist: torch; extra == 'gpu'\n", map[string]string{
			"shared/tool.py": "from .base import main", "tool/include/tool.h": "", "data/BUILD": "", "tool/api.pxd": "", "data/x y.txt": "",
			"tool-1.0.dist-info/entry_points.txt": "[console_scripts]\ntool = shared.tool:main\n",
		}))})
	request := setup.Request{Python: &setup.Python{Requirements: wheels + "/r.lock"}}

	tool := generate(t, request, "cuda_python_tool", t.TempDir())
	if data := tool.want(":tool.python", "data", `"site-packages/shared"`, `"site-packages/data/x y.txt"`, "stamps/base", "cython-declarations/tool/api.pxd"); strings.Contains(data, "BUILD") {
		t.Errorf("a BUILD file is exposed: %s", data)
	}
	tool.want(":tool.python", "deps", singleFiles, "//files")
	if _, err := os.Stat(tool.dir + "/files/site-packages/shared/base.py"); err != nil {
		t.Errorf("remote workers would lack a requirement: %v", err)
	}
	tool.want(":tool.cc", "includes", "headers/tool/include")
	script := exec.CommandContext(t.Context(), "python3", "-B", filepath.Join(tool.dir, "bin", strings.Trim(tool.want("bin:tool", "main"), `"`)))
	script.Env = append(os.Environ(), "PYTHONPATH="+tool.dir+"/site-packages")
	if output, err := script.CombinedOutput(); string(output) != "ran\n" {
		t.Errorf("the script says %s, %v", output, err)
	}
	if compiled, _ := filepath.Glob(tool.dir + "/site-packages/shared/__pycache__/*.pyc"); len(compiled) != 2 {
		t.Errorf("bytecode: %v", compiled)
	}
	generate(t, request, "cuda_python", t.TempDir()).want(":pytest", "message", "pytest is not in r.lock")
}

func TestHubPackageIsReadWherePipParseUnpackedIt(t *testing.T) {
	external, files := t.TempDir(), map[string]string{"r.txt": "tool==1\nmeta==1\nbase==1\nunused==1\n", "pypi_tool/site-packages/tool/include/tool.h": ""}
	for name, requires := range map[string]string{"tool": "meta[all]", "meta": "base; extra == 'all'", "base": "unpinned"} {
		info := "pypi_" + name + "/site-packages/" + name + "-1.dist-info/"
		files[info+"METADATA"], files[info+"RECORD"] = "Name: "+name+"\nVersion: 1\nRequires-Dist: "+requires+"\n", name+"/__init__.py,,\n"
		files["pypi/"+name+"/BUILD.bazel"] = `alias(name = "pkg", actual = "@pypi_` + name + `//:pkg")`
	}
	testenv.WriteFiles(t, external, files)
	request := setup.Request{Python: &setup.Python{PipHub: external + "/pypi/requirements.bzl", Requirements: external + "/r.txt"}, Fetched: map[string]string{}}
	for _, name := range []string{"tool", "meta", "base"} {
		label := "@@pypi_" + name + "//:BUILD.bazel"
		if got := generate(t, request, "cuda_python_tool", t.TempDir()).Fetch; !slices.Equal(got, []string{label}) {
			t.Fatalf("it asks for %q; want %s", got, label)
		}
		request.Fetched[label] = external + "/pypi_" + name + "/BUILD.bazel"
	}
	tool := generate(t, request, "cuda_python_tool", t.TempDir())
	tool.want(":tool.python", "deps", "@@pypi//tool:pkg", "@@pypi//base:pkg")
	tool.want(":tool.cc", "includes", "headers/tool/include")
}

func TestInstalledTorchCarriesItsOwnFlags(t *testing.T) {
	site := t.TempDir()
	testenv.WriteFiles(t, site, map[string]string{
		"torch-2.6.0.dist-info/METADATA":  "Name: torch\nVersion: 2.6.0\n",
		"torch-2.6.0.dist-info/RECORD":    "torch/version.py,,\n../../bin/torchrun,,\n",
		"torch/version.py":                "cuda: Optional[str] = '12.4'\n",
		"torch/include/torch/extension.h": "",
		"torch/utils/cpp_extension.py":    "\nCOMMON_NVCC_FLAGS = [\n    '-DONE',\n    '--two'\n]\n",
		"torch/lib/c10.cpp":               "#include <string>\nnamespace c10 { void f(const std::string&) {} }",
		"numpy-2.dist-info/METADATA":      "Name: numpy\nVersion: 2\n",
		"unrelated-1.dist-info/METADATA":  "Name: unrelated\nVersion: 1\n",
	})
	t.Setenv("CUDAEXT_PYTHON_PATH", site)
	request := setup.Request{Python: &setup.Python{Interpreter: "python3"}, Toolkits: []setup.Toolkit{{Version: "12.4"}, {Version: "12.9"}, {Version: "13.0"}}}
	// Releases state their standard in either way.
	for abi, config := range map[string]string{"0": "PROPERTY CXX_STANDARD 20", "1": "INTERFACE cxx_std_20"} {
		testenv.WriteFiles(t, site, map[string]string{"torch/share/cmake/Torch/TorchConfig.cmake": config})
		compile := exec.CommandContext(t.Context(), "g++", "-shared", "-fPIC", "-D_GLIBCXX_USE_CXX11_ABI="+abi, "c10.cpp", "-o", "libc10.so")
		compile.Dir = site + "/torch/lib"
		if output, err := compile.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		hub := generate(t, request, "cuda_python", t.TempDir())
		hub.want(":torch", "string_abi", abi)
		hub.want(":torch", "cxx_standard", "20")
		hub.want(":torch.python", "deps", `":numpy"`)
		hub.want(":torch", "cuda_copts", "-DONE", "--two")
		hub.want(":torch.refuses_toolkit2", "message", "built with CUDA 12.4", "CUDA 13.0.2")
		if deps := hub.want(":torch.cuda", "deps", "@cuda//:cublas_headers", "@cuda//:version_13.0"); strings.Contains(deps, "version_12") {
			t.Errorf("CUDA 12 is refused: %s", deps)
		}
		if data := hub.want(":torch.python", "data", "site-packages/torch"); strings.Contains(data, "unrelated") || strings.Contains(data, "..") {
			t.Errorf("torch exposes %s", data)
		}
		if len(hub.Warnings) != 1 || !strings.Contains(hub.Warnings[0], "CUDA 12.9") {
			t.Errorf("warnings: %q", hub.Warnings)
		}
	}
}

func TestNoPythonFailsOnlyWhatNeedsIt(t *testing.T) {
	repo := generate(t, setup.Request{Python: &setup.Python{Interpreter: "/no/python"}}, interpreterRepo, t.TempDir())
	repo.want(":headers", "message", "cannot run Python", "/no/python", "cuda.python(version")
	if text, _ := os.ReadFile(repo.dir + "/defs.bzl"); !strings.Contains(string(text), `EXTENSION_SUFFIX = ".so"`) {
		t.Errorf("defs.bzl is %s", text)
	}
}
