package wheel

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"rules_cudaext/internal/objfile"
)

func sh(t *testing.T, script string) string {
	t.Helper()
	out, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// project builds, in a new current folder, the module pkg._ext. It uses mocks of a framework, of
// NCCL and of cudart, and a prebuilt library that has a dependency of its own.
func project(t *testing.T) *Spec {
	t.Chdir(t.TempDir())
	suffix := sh(t, `library() { echo "$2" | gcc -shared -fPIC -Wl,-soname,$1 -o $1 -xc - -xnone $3; }
library libframe.so 'int frame(void) { return 1; }'
library libnccl.so.2 'int nccl(void) { return 20; }'
library libcudart.so.13 'int runtime(void) { return 300; }'
library libcuda.so.1 'int driver;'
library libinner.so 'int inner(void) { return 4000; }'
library libvendor.so.1 'int inner(void); int vendor(void) { return inner(); }' 'libinner.so -Wl,-rpath,/opt/vendor'
cat >module.c <<'END'
#include <Python.h>
int frame(void), nccl(void), runtime(void), vendor(void);
static int fill(PyObject* m) { return PyModule_AddIntConstant(m, "sum", frame() + nccl() + runtime() + vendor()); }
static PyModuleDef_Slot slots[] = {{Py_mod_exec, fill}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_ext", .m_slots = slots};
PyMODINIT_FUNC PyInit__ext(void) { return PyModuleDef_Init(&definition); }
END
set -- $(python3 -c 'import sysconfig as s; print(s.get_path("include"), s.get_config_var("EXT_SUFFIX"))')
gcc -shared -fPIC -I$1 module.c libframe.so libnccl.so.2 libcudart.so.13 libvendor.so.1 -Wl,-rpath,/build/$(printf %0300d 0) -o _ext$2
printf '#define NCCL_MAJOR 2\r\n#define NCCL_MINOR 27\r\n#define NCCL_PATCH 5\r\n' >nccl.h
printf '\357\273\277# Title\r\n' >README.md
mkdir tables; echo 1 >'tables/a, b.txt'; echo 'from . import _ext' >__init__.py; echo 'sum: int' >_ext.pyi
echo $2`)
	return &Spec{
		Distribution: "My.Project", Version: "1.2.0rc1", Summary: "Sums.", Readme: "README.md",
		Imported: []string{"SciPy", "pillow"}, Requires: []string{"scipy >= 1.11", `colorama; os_name == "nt"`},
		Roots: []string{"_main", "_main/src"}, Headers: []string{"nccl.h"},
		Files: []File{
			{Path: "__init__.py", Runfile: "_main/src/pkg/__init__.py"},
			{Path: "_ext.pyi", Runfile: "_main/src/pkg/_ext.pyi"},
			{Path: "tables", Runfile: "_main/src/pkg/tables"},
		},
		Extensions: []Extension{{
			Path: "_ext" + suffix, Module: "pkg._ext", Kind: "module", Cudart: "shared", Toolkit: "13.1.80", Preload: []string{"frame"},
			Libraries: []string{"libframe.so", "libnccl.so.2", "libcudart.so.13", "libvendor.so.1", "libinner.so", "libcuda.so.1"},
		}},
		Packages: []Package{{Name: "frame", Version: "2.11.0+cu130", Libraries: []string{"libframe.so"}}, {Name: "numpy", Version: "2.3.1"}},
	}
}

func build(t *testing.T, spec *Spec) (*Result, *zip.ReadCloser) {
	t.Helper()
	result, err := Build(spec, ".")
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.OpenReader(result.File)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = archive.Close() })
	return result, archive
}

func read(t *testing.T, archive fs.FS, name string) string {
	t.Helper()
	data, err := fs.ReadFile(archive, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

const info = "my_project-1.2.0rc1.dist-info/"

func TestContents(t *testing.T) {
	spec := project(t)
	result, archive := build(t, spec)
	python := sh(t, `python3 -c 'import sys; print("cp%d%d" % sys.version_info[:2])'`)
	equal(t, result.File, "my_project-1.2.0rc1-"+python+"-"+python+"-manylinux_2_17_x86_64.whl")
	var names []string
	for _, f := range archive.File {
		names = append(names, f.Name)
	}
	equal(t, names, []string{
		"my_project.libs/libinner.so", "my_project.libs/libvendor.so.1",
		"pkg/__init__.py", "pkg/" + spec.Extensions[0].Path, "pkg/_ext/__init__.py", "pkg/_ext/__init__.pyi", "pkg/tables/a, b.txt",
		info + "METADATA", info + "WHEEL", info + "RECORD",
	})
	contains(t, read(t, archive, info+"METADATA"), `
Requires-Dist: frame==2.11.0
Requires-Dist: numpy<3
Requires-Dist: nvidia-cuda-runtime>=13.1,<14
Requires-Dist: nvidia-nccl-cu13>=2.27.5,<3
Requires-Dist: pillow
Requires-Dist: scipy >= 1.11
Requires-Dist: colorama; os_name == "nt"
Description-Content-Type: text/markdown

# Title
`)
	contains(t, read(t, archive, info+"RECORD"), `"pkg/tables/a, b.txt",sha256=Q1WkaxnTSNwvV8BG-O9j1FOOu5NgAPPJ7pVKJ0YN2GU,2`)
	contains(t, result.Conda, `
    - "__glibc >=2.17"
    - "cuda-version >=13,<14"
    - "frame ==2.11.0"
    - "numpy <3"
    - "cuda-cudart >=13.1,<14"
    - "nccl >=2.27.5,<3"
    - "pillow"
    - "scipy >=1.11"
  run_exports:
    weak:
      - "my-project >=1.2.0rc1,<2"
      - "frame ==2.11.0"
      - "cuda-cudart >=13.1,<14"
      - "nccl >=2.27.5,<3"
`)

	first := []byte(read(t, os.DirFS("."), result.File))
	if err := os.Chtimes("__init__.py", time.Time{}, time.Unix(1e9, 0)); err != nil {
		t.Fatal(err)
	}
	sh(t, "chmod 755 __init__.py")
	spec.Files[0], spec.Files[2] = spec.Files[2], spec.Files[0]
	if build(t, spec); !bytes.Equal(first, []byte(read(t, os.DirFS("."), result.File))) {
		t.Error("times, modes or order changed the wheel")
	}

	spec.Extensions[0].Toolkit = "12.8.93"
	_, archive = build(t, spec)
	contains(t, read(t, archive, info+"METADATA"), "nvidia-cuda-runtime-cu12>=12.8,<13\n", "nvidia-nccl-cu12>=2.27.5,<3\n")
	contains(t, read(t, archive, "pkg/_ext/__init__.py"), `"nvidia/cuda_runtime/lib"`)

	spec.Extensions[0].Cudart, spec.Extensions[0].LimitedAPI = "dependency", "3.10"
	spec.Extensions[0].Libraries = []string{"libframe.so"}
	result, archive = build(t, spec)
	equal(t, result.File, "my_project-1.2.0rc1-cp310-abi3-linux_x86_64.whl")
	contains(t, result.Notes[0], "pkg._ext needs libvendor.so.1, which not every Linux has")
	if strings.Contains(read(t, archive, info+"METADATA"), "cuda-runtime") {
		t.Error("the wheel pins a runtime that the framework pins too")
	}
}

// TestOtherLibraries covers a soname whose number is no release, and glibc's vector mathematics,
// which gcc links by itself under -ffast-math.
func TestOtherLibraries(t *testing.T) {
	t.Chdir(t.TempDir())
	sh(t, `echo 'int cufile;' | gcc -shared -Wl,-soname,libcufile.so.0 -o libcufile.so.0 -xc -
echo 'int module;' | gcc -shared -o ops.so -xc - -xnone -Wl,--no-as-needed libcufile.so.0 -lmvec -Wl,-rpath,/$(printf %0300d 0)`)
	result, archive := build(t, &Spec{Distribution: "My.Project", Version: "1.2.0rc1", Extensions: []Extension{
		{Path: "ops.so", Module: "ops", Kind: "library", Cudart: "static", Toolkit: "13.0.88"},
	}})
	contains(t, result.File, "-manylinux_")
	contains(t, read(t, archive, info+"METADATA"), "Requires-Dist: nvidia-cufile\n")
}

func TestImport(t *testing.T) {
	result, _ := build(t, project(t))
	const site = "env/lib/python/site-packages"
	python := sh(t, "python3 -m zipfile -e "+result.File+" "+site+"; python3 -c 'import sys; print(sys.executable)'")
	root, _ := filepath.Abs(site)
	try := func(setup string) string {
		return sh(t, setup+"\nenv -i LD_LIBRARY_PATH=$PWD/wrong PYTHONPATH="+root+":$PWD/other "+python+
			" -SB -c 'import pkg; print(pkg._ext.sum, pkg._ext.__file__.endswith(\".so\"))' 2>&1 | tail -1")
	}
	equal(t, try(""), "ImportError: pkg._ext was built for frame 2.11.0, which is not installed.")
	equal(t, try("mkdir -p "+site+"/frame/lib; cp libframe.so "+site+`/frame/lib; echo '__version__ = "2.11.1+cu130"' >`+site+"/frame/__init__.py"),
		"ImportError: pkg._ext was built for frame 2.11.0, but found frame 2.11.1+cu130: install frame==2.11.0, or a build of pkg._ext for 2.11.1+cu130.")
	contains(t, try(`echo '__version__ = "2.11.0+cu128"' >`+site+"/frame/__init__.py"),
		"ImportError: pkg._ext needs libnccl.so.2, which is in none of ", root+"/nvidia/nccl/lib, ", ": install nvidia-nccl-cu13>=2.27.5,<3.")
	// One library is where conda has it, and one elsewhere on sys.path.
	equal(t, try("cp libnccl.so.2 env/lib; mkdir -p other/nvidia/cu13/lib; cp libcudart.so.13 other/nvidia/cu13/lib"), "4321 True")
	// A wrong library in LD_LIBRARY_PATH does not come before the environment's.
	equal(t, try("mkdir wrong; cp libinner.so wrong/libnccl.so.2"), "4321 True")
}

func TestRefusals(t *testing.T) {
	base := project(t)
	sh(t, `printf 'caf\351' >latin1.md; cp libcuda.so.1 renamed.bin`)
	for want, change := range map[string]func(*Spec){
		"renamed.bin is libcuda.so.1, which must come from the user's driver": func(s *Spec) { s.Files = []File{{Path: "renamed.bin", Runfile: "_main/x"}} },
		"libcudart.so.13 is a CUDA runtime":                                   func(s *Spec) { s.Files = []File{{Path: "libcudart.so.13", Runfile: "_main/x"}} },
		"nccl.h and module.c would both be x in the wheel": func(s *Spec) {
			s.Files = []File{{Path: "nccl.h", Runfile: "_main/x"}, {Path: "module.c", Runfile: "_main/src/x"}}
		},
		`version is "1.0-beta"`:     func(s *Spec) { s.Version = "1.0-beta" },
		`distribution is "../up"`:   func(s *Spec) { s.Distribution = "../up" },
		"summary has several lines": func(s *Spec) { s.Summary = "a\nRequires-Dist: b" },
		`requires has "scipy 1.11"`: func(s *Spec) { s.Requires = []string{"scipy 1.11"} },
		`metadata has "Version"`:    func(s *Spec) { s.Metadata = map[string][]string{"Version": {"2"}} },
		`scripts has "run = main"`:  func(s *Spec) { s.Scripts = map[string]string{"run": "main"} },
		"latin1.md is not UTF-8":    func(s *Spec) { s.Readme = "latin1.md" },
		"deps has nothing to pack":  func(s *Spec) { s.Files, s.Extensions = nil, nil },
	} {
		spec := *base
		change(&spec)
		if _, err := Build(&spec, "."); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPlatformTags(t *testing.T) {
	for needs, want := range map[string]string{
		"GLIBC_2.2.5":                  "manylinux_2_17_x86_64",
		"GLIBC_2.14 GLIBCXX_3.4.21":    "manylinux_2_24_x86_64",
		"GLIBC_2.34 GLIBCXX_3.4.30":    "manylinux_2_35_x86_64",
		"GLIBC_2.38 GLIBCXX_3.4.9":     "manylinux_2_38_x86_64",
		"GLIBC_2.17 CXXABI_1.3.15":     "manylinux_2_39_x86_64",
		"GLIBC_2.17 GLIBC_ABI_DT_RELR": "manylinux_2_36_x86_64",
		"GLIBC_2.17 GLIBCXX_3.4.99":    "linux_x86_64",
	} {
		w := wheel{platform: "x86_64"}
		for _, name := range strings.Fields(needs) {
			w.versions = append(w.versions, objfile.Version{Name: name})
		}
		equal(t, w.platformTag(), want)
	}
}

// TestWindows packs a DLL from lld-link, and runs its loader on mock trees with a mock of Windows.
func TestWindows(t *testing.T) {
	script, _ := filepath.Abs("testdata/windows.py")
	t.Chdir(t.TempDir())
	sh(t, `dll() { echo "$2" | clang --target=x86_64-pc-windows-msvc -c -xc - -o x.obj; lld-link /dll /noentry /out:$1 x.obj $3; }
dll cudart64_13.dll '__declspec(dllexport) void cudaFree(void) {}'
dll _ext.cp312-win_amd64.pyd 'void cudaFree(void); __declspec(dllexport) void PyInit__ext(void) { cudaFree(); }' cudart64_13.lib`)
	result, archive := build(t, &Spec{Distribution: "My.Project", Version: "1.2.0rc1", Extensions: []Extension{
		{Path: "_ext.cp312-win_amd64.pyd", Module: "pkg._ext", Kind: "module", Cudart: "shared", Toolkit: "13.0.88"},
	}})
	equal(t, result.File, "my_project-1.2.0rc1-cp312-cp312-win_amd64.whl")
	contains(t, read(t, archive, info+"METADATA"), "Requires-Dist: nvidia-cuda-runtime>=13.0,<14\n")
	sh(t, "python3 -m zipfile -e "+result.File+" site")
	equal(t, strings.Split(sh(t, "python3 -I "+script), "\n"), []string{
		"already loaded: nothing",
		"site/pkg",
		"site/nvidia/cu13/bin/x86_64",
		"conda/Library/bin",
		"toolkit/bin/x64",
		"toolkit/bin",
		"wrong CUDA_PATH: pkg._ext needs cudart64_13.dll, which is in none of site/pkg, site/nvidia/cu13/bin/x86_64, site/nvidia/cu13/bin, conda/Library/bin: install nvidia-cuda-runtime>=13.0,<14.",
		"no CUDA_PATH: conda/Library/bin",
	})
}
