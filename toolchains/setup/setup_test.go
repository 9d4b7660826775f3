package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rules_cudaext/internal/testenv"
)

// bare returns a set-up on a machine that has no toolkit but those that the test installs.
func bare(t *testing.T, request Request) *Setup {
	t.Helper()
	for _, name := range []string{"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "CUDAEXT_TOOLKIT", "CUDAEXT_PYTHON", "CC"} {
		t.Setenv(name, "")
	}
	t.Setenv("PATH", strings.Join(slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, "nvcc"))
		return err == nil
	}), ":"))
	request.File, request.Workspace = "MODULE.bazel", t.TempDir()
	s, err := New(request)
	if err != nil {
		t.Fatal(err)
	}
	s.System = t.TempDir()
	return s
}

func torchLock(t *testing.T, version string) *Python {
	t.Helper()
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"r.lock": "torch==" + version + " --hash=sha256:" + strings.Repeat("0", 64)})
	return &Python{Requirements: dir + "/r.lock"}
}

func TestToolkitFollowsTorch(t *testing.T) {
	for torch, want := range map[string]string{"2.11.0+cu130": "13.0.2", "2.9.0+cu128": "12.8", "2.3.0+cu121": "12.4", "2.12.0+cu131": "13.0.2"} {
		choice, err := bare(t, Request{Python: torchLock(t, torch)}).ChooseToolkit(t.Context(), 0)
		if err != nil || choice.Version != want || !strings.Contains(choice.Origin, "torch "+torch) {
			t.Errorf("torch %s: %+v, %v; want %s", torch, choice, err, want)
		}
	}
}

func TestChoosesAmongInstalledToolkits(t *testing.T) {
	s := bare(t, Request{Python: torchLock(t, "2.11.0+cu130"), Toolkits: []Toolkit{{Installed: true}}})
	install := func(root, version string) string {
		testenv.Install(t, root, "installer", "x86_64")
		testenv.Relabel(t, root, version)
		return root
	}
	t.Setenv("CUDA_HOME", install(t.TempDir(), "12.4.131"))
	t.Setenv("CUDA_PATH", "/no/such/folder")
	install(s.System+"/usr/local/cuda-13.1", "13.1.80")
	want := install(s.System+"/usr/local/cuda-13.0", "13.0.88")

	choice, err := s.ChooseToolkit(t.Context(), 0)
	if err != nil || choice.Root != want {
		t.Fatalf("got %+v, %v", choice, err)
	}
	var text string
	for _, reason := range choice.Reasons {
		text += reason.GetChoice() + ": " + reason.GetWhy() + "\n"
	}
	for _, part := range []string{"(CUDA_HOME): torch 2.11.0+cu130", "(CUDA_PATH): there is no such folder", "CUDA 13.1.80 would also do"} {
		if !strings.Contains(text, part) {
			t.Errorf("the reasons lack %q:\n%s", part, text)
		}
	}
	if variables, paths, _ := s.Inputs(); !slices.Contains(variables, "CUDA_HOME") || !slices.Contains(paths, want+"/bin/nvcc") {
		t.Errorf("a change would not be noticed: %v, %v", variables, paths)
	}
}

func TestRefusedRequests(t *testing.T) {
	empty := t.TempDir()
	for want, tag := range map[string]Toolkit{
		"none is installed":                   {},
		"no CUDA toolkit at /no/such (from":   {Path: "/no/such"},
		"it has no bin/nvcc":                  {Path: empty},
		"no lock for cuda 10.2":               {Version: "10.2"},
		`asks for version "latest"`:           {Version: "latest"},
		"more than one of":                    {Path: empty, Installed: true},
		"version 12.9, but the toolkit is CU": {Path: testenv.Toolkit(t), Version: "12.9"},
	} {
		if _, err := bare(t, Request{Toolkits: []Toolkit{tag}}).ChooseToolkit(t.Context(), 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: want %q, got %v", tag, want, err)
		}
	}
}

func TestEnvironmentBeatsTheTags(t *testing.T) {
	t.Setenv("CUDAEXT_TOOLKIT", "/opt/t")
	t.Setenv("CUDAEXT_PYTHON", "/opt/p")
	t.Setenv("CUDAEXT_COMPILER", "installed")
	s, err := New(Request{Toolkits: []Toolkit{{Version: "13.0"}, {Version: "12.9"}}, Python: &Python{Version: "3.12"}, Compiler: &Compiler{}})
	if err != nil {
		t.Fatal(err)
	}
	want := Request{Toolkits: []Toolkit{{Path: "/opt/t", From: "CUDAEXT_TOOLKIT=/opt/t"}}, Python: &Python{Interpreter: "/opt/p", From: "CUDAEXT_PYTHON=/opt/p"}}
	if diff := cmp.Diff(want, s.Request); diff != "" {
		t.Error(diff)
	}
}

func TestReadModule(t *testing.T) {
	dir := t.TempDir()
	text := `V = "12.9"
other = use_extension("@rules_cuda//cuda:extensions.bzl", "toolchain")
other.toolkit(name = "cuda")
c = use_extension("@rules_cudaext//cuda:extensions.bzl", "cuda")
c.toolkit(version = V)
c.toolkit(installed = True)
c.python(requirements = "//py:r.lock")
c.compiler()
`
	testenv.WriteFiles(t, dir, map[string]string{"MODULE.bazel": text, "sub/BUILD": ""})
	got, err := ReadModule(dir + "/sub")
	want := Request{
		File: "MODULE.bazel", Workspace: dir, Toolkits: []Toolkit{{Version: "12.9"}, {Installed: true}},
		Python: &Python{Requirements: dir + "/py/r.lock"}, Compiler: &Compiler{},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	testenv.WriteFiles(t, dir, map[string]string{"MODULE.bazel": text + `c.toolkit(version = V + ".1")`})
	if _, err := ReadModule(dir); err == nil || !strings.Contains(err.Error(), "MODULE.bazel:9:21: ") {
		t.Errorf("got %v", err)
	}
}
