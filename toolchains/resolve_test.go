package toolchains

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rules_cudaext/toolchains/schema"
)

func facts(t *testing.T, platform string, family schema.Compiler_Family, flags ...string) Facts {
	t.Helper()
	host, err := ParseHostFlags(flags)
	if err != nil {
		t.Fatal(err)
	}
	p, err := FindPlatform(platform)
	if err != nil {
		t.Fatal(err)
	}
	return Facts{
		Toolkit:  &schema.Toolkit{Version: "12.4.131", Origin: "from CUDA_HOME", NewestGcc: 13, NewestClang: 17},
		Compiler: &schema.Compiler{Path: "/bin/cc", Family: family, Version: "13.2.0", Origin: "from CC"},
		Platform: p, Mode: "fastbuild", Host: host, Standards: []int32{11, 14, 17, 20},
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v lacks %q", err, part)
		}
	}
}

func TestToolchainFlagsReachNvcc(t *testing.T) {
	for _, platform := range []string{"linux-x86_64", "linux-aarch64"} {
		got, err := Resolve(facts(t, platform, schema.Compiler_GCC,
			"--sysroot=s", "-std=c++11", "-O2", "-fsanitize=address,undefined", "--coverage", "-flto=auto", "-Wpedantic", "-std=gnu++2a"))
		if err != nil {
			t.Fatal(err)
		}
		want := []string{
			"-ccbin=/bin/cc", "-Wno-deprecated-gpu-targets", "-Xcompiler=--sysroot=s", "-Xcompiler=-O2",
			`-Xcompiler=-fsanitize=address\,undefined`, "-Xcompiler=--coverage", "-Xcompiler=-fPIC",
		}
		if diff := cmp.Diff(want, got.GetNvccFlags()); diff != "" {
			t.Error(diff)
		}
		if !slices.Contains(got.GetHostFlags(), "-flto=auto") || got.GetCxxStandard() != 20 || !got.GetGnuExtensions() {
			t.Errorf("C++ files get %v, standard %d, GNU %t", got.GetHostFlags(), got.GetCxxStandard(), got.GetGnuExtensions())
		}
	}
}

func TestOnlyDebugModeDebugsDeviceCode(t *testing.T) {
	for mode, want := range map[string]bool{"dbg": true, "fastbuild": false, "opt": false} {
		f := facts(t, "linux-x86_64", schema.Compiler_GCC)
		f.Mode = mode
		if got, err := Resolve(f); err != nil || slices.Contains(got.GetNvccFlags(), "-G") != want {
			t.Errorf("-c %s gives %v, %v", mode, got.GetNvccFlags(), err)
		}
	}
}

func TestStandardIsAFloor(t *testing.T) {
	for flag, want := range map[string]int32{"-O0": 17, "-std=c++98": 17, "-std=c++14": 17, "-std=c++20": 20} {
		if got, err := Resolve(facts(t, "linux-x86_64", schema.Compiler_GCC, flag)); err != nil || got.GetCxxStandard() != want {
			t.Errorf("%s gives C++%d, %v; want C++%d", flag, got.GetCxxStandard(), err, want)
		}
	}
	_, err := Resolve(facts(t, "linux-x86_64", schema.Compiler_GCC, "-std=c++23"))
	wantError(t, err, "C++23", "CUDA 12.4.131 (from CUDA_HOME)", "from CC", "--cxxopt=-std=c++20")
	_, err = ParseHostFlags([]string{"-std=c++19"})
	wantError(t, err, "-std=c++19")
}

func TestWindowsHasOneRuntimeAndNoPIC(t *testing.T) {
	for _, c := range []struct{ mode, flag, want string }{{"opt", "/O2", "/MD"}, {"dbg", "/Od", "/MDd"}, {"dbg", "/MTd", "/MTd"}} {
		f := facts(t, "windows-x86_64", schema.Compiler_MSVC, c.flag)
		f.Mode = c.mode
		got, err := Resolve(f)
		if err != nil {
			t.Fatal(err)
		}
		runtimes := slices.DeleteFunc(slices.Clone(got.GetHostFlags()), func(flag string) bool { return !strings.HasPrefix(flag, "/M") })
		if !slices.Equal(runtimes, []string{c.want}) || slices.Contains(got.GetHostFlags(), "-fPIC") {
			t.Errorf("%+v gives %v", c, got.GetHostFlags())
		}
		for _, flag := range []string{c.want, "/permissive-", "/D_USE_MATH_DEFINES"} {
			if !slices.Contains(got.GetNvccFlags(), "-Xcompiler="+flag) {
				t.Errorf("%+v: nvcc lacks %s: %v", c, flag, got.GetNvccFlags())
			}
		}
	}
	_, err := Resolve(facts(t, "windows-x86_64", schema.Compiler_MSVC, "/MD", "-MT"))
	wantError(t, err, "/MD and /MT")
}

func TestCompilerLimit(t *testing.T) {
	f := facts(t, "linux-x86_64", schema.Compiler_GCC)
	if err := CheckCompiler(f.Toolkit, f.Compiler); err != nil {
		t.Errorf("the newest accepted gcc is refused: %v", err)
	}
	f.Compiler.Version = "14.1.0"
	wantError(t, CheckCompiler(f.Toolkit, f.Compiler), "from CUDA_HOME", "gcc up to 13", "gcc 14.1.0 at /bin/cc (from CC)", "cuda.compiler()")
	f.Compiler.Family = schema.Compiler_CLANG
	if err := CheckCompiler(f.Toolkit, f.Compiler); err != nil {
		t.Errorf("clang is held to gcc's limit: %v", err)
	}
}

func TestGlibcConflictIsNamed(t *testing.T) {
	f := facts(t, "linux-x86_64", schema.Compiler_GCC)
	f.Compiler.Glibc = "2.41"
	output := `/usr/include/bits/mathcalls.h(79): error: exception specification is incompatible with that of previous function "cospi" (declared at line 2601 of crt/math_functions.h)`
	wantError(t, explainProbe(f, output), "glibc 2.41", "cospi", "cuda.compiler()")
}

func TestTorchAgainstToolkit(t *testing.T) {
	toolkit := &schema.Toolkit{Version: "12.4.131", Origin: "from PATH"}
	check := func(cuda string) (string, error) {
		return CheckTorch(toolkit, &schema.Torch{Version: "2.9.0", Cuda: cuda, Origin: "in venv"})
	}
	for _, cuda := range []string{"", "12.4"} {
		if warning, err := check(cuda); warning != "" || err != nil {
			t.Errorf("torch with CUDA %q: %q, %v", cuda, warning, err)
		}
	}
	if warning, err := check("12.8"); !strings.Contains(warning, `version = "12.8"`) || err != nil {
		t.Errorf("another minor version: %q, %v", warning, err)
	}
	_, err := check("13.0")
	wantError(t, err, "torch 2.9.0 (in venv)", "CUDA 12.4.131 (from PATH)", `cuda.toolkit(version = "13.0")`)
}

func TestWindowsQuotesForAProgramAndNotAShell(t *testing.T) {
	got, err := Resolve(facts(t, "windows-x86_64", schema.Compiler_MSVC, "/showIncludes", `-D__DATE__="x"`, `/IC:\a b\`))
	if err != nil {
		t.Fatal(err)
	}
	want := []string{`-Xcompiler=\"-D__DATE__=\\\"x\\\"\"`, `-Xcompiler=\"/IC:\\a b\\\\\"`, "-Xcompiler=/MD"}
	if diff := cmp.Diff(want, got.GetNvccFlags()[2:5]); diff != "" {
		t.Error(diff)
	}
}

func TestClangKeepsHostFlagsFromDeviceCode(t *testing.T) {
	for mode, device := range map[string]string{"opt": "-Xarch_device -O3", "dbg": "-Xarch_device -O0 -Xarch_device -g"} {
		f := facts(t, "linux-x86_64", schema.Compiler_CLANG, "-O1", "-fsanitize=address", "-flto=thin", "-pedantic")
		f.Nvcc, f.Clang, f.Mode = "cuda/bin/nvcc", true, mode
		got, err := Resolve(f)
		want := "-x cuda --cuda-path=cuda -Wno-unknown-cuda-version -idirafter cuda/clang -Xarch_host -O1 -Xarch_host -fsanitize=address -pedantic -fPIC " + device
		if diff := cmp.Diff(want, strings.Join(got.GetClangFlags(), " ")); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
}
