package toolchains_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rules_cudaext/internal/testenv"
	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/toolkit"
)

func realPair(t *testing.T, compiler string, flags ...string) toolchains.Pair {
	t.Helper()
	platform, err := toolchains.HostPlatform()
	if err != nil {
		t.Fatal(err)
	}
	layout := toolkit.ReadLayout(platform, testenv.Toolkit(t))
	facts, err := toolkit.Probe(t.Context(), layout, "under test")
	if err != nil {
		t.Fatal(err)
	}
	return toolchains.Pair{Toolkit: facts, Nvcc: layout.Nvcc(), HostCompiler: compiler, CompilerOrigin: "from the test", HostFlags: flags, Platform: platform}
}

func TestXcompilerSurvivesNvcc(t *testing.T) {
	source := filepath.Join(t.TempDir(), "a.cpp")
	values := []string{`"a,b"`, `"it's"`, `"$HOME; \\ \"x\" *"`, "f(1, 2)", "\"`id`\""}
	args, text := []string{"-E", source}, ""
	for i, value := range values {
		name := "V" + string(rune('A'+i))
		args, text = append(args, toolchains.Xcompiler("-D"+name+"="+value)), text+"got "+name+"\n"
	}
	if err := os.WriteFile(source, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	output, err := exec.CommandContext(t.Context(), realPair(t, "gcc").Nvcc, args...).CombinedOutput()
	for _, value := range values {
		if !strings.Contains(string(output), "got "+value+"\n") {
			t.Errorf("%s did not reach the compiler: %v\n%s", value, err, output)
		}
	}
}

func TestProbeAcceptsARealPair(t *testing.T) {
	t.Setenv("NVCC_PREPEND_FLAGS", "-ccbin=/no/such/compiler --no-such-flag")
	got, err := toolchains.Probe(t.Context(), realPair(t, "gcc", `-DWHEN="redacted"`, "-pedantic-errors"))
	if err != nil {
		t.Fatal(err)
	}
	facts := got.GetToolkit()
	if facts.GetVersion() != "13.0.88" || facts.GetNewestGcc() != 15 || facts.GetNewestClang() != 20 || facts.GetNewestMsvc() != 1949 ||
		!slices.Contains(facts.GetArchitectures(), "sm_100f") || slices.Contains(facts.GetArchitectures(), "sm_70") {
		t.Errorf("toolkit: %v", facts)
	}
	if got.GetCompiler().GetGlibc() == "" || !slices.Contains(got.GetCxxStandards(), 20) {
		t.Errorf("compiler %v with standards %v", got.GetCompiler(), got.GetCxxStandards())
	}
}

func TestProbeRefusals(t *testing.T) {
	// glibc 2.42 declares rsqrt with an exception specification, and CUDA 13.0 without one.
	header := filepath.Join(t.TempDir(), "bits", "mathcalls-helper-functions.h")
	if err := os.MkdirAll(filepath.Dir(header), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(header, []byte("extern double rsqrt(double) noexcept(true);\n#include_next <bits/mathcalls-helper-functions.h>\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	for want, pair := range map[string]toolchains.Pair{
		"accepts gcc up to 15; found gcc 16.": realPair(t, "gcc", "-U__GNUC__", "-D__GNUC__=16"),
		"/no/such/cc (from the test)":         realPair(t, "/no/such/cc"),
		"-fno-such-flag":                      realPair(t, "gcc", "-fno-such-flag"),
		"they declare rsqrt differently":      realPair(t, "gcc", "-isystem", filepath.Dir(filepath.Dir(header))),
	} {
		if _, err := toolchains.Probe(t.Context(), pair); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestDeviceCompilerRefusals(t *testing.T) {
	// No clang can compile this header, as none before 22 can those of CUDA 13.
	broken := t.TempDir()
	testenv.WriteFiles(t, broken, map[string]string{"cuda.h": "#error another toolkit\n"})
	for _, c := range []struct {
		pair toolchains.Pair
		want []string
	}{
		{realPair(t, "gcc"), []string{"needs clang on Linux as the C++ toolchain; found gcc", "CC=/path/to/clang"}},
		{realPair(t, "clang", "-I"+broken), []string{"(from the test) cannot compile a small kernel against CUDA 13.0.88", "another toolkit", "compiler=nvcc"}},
	} {
		c.pair.Clang = true
		_, err := toolchains.Probe(t.Context(), c.pair)
		for _, want := range c.want {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("want %q, got %v", want, err)
			}
		}
	}
}

func TestWindowsNeedsMSVC(t *testing.T) {
	pair := realPair(t, "gcc")
	pair.Platform, _ = toolchains.FindPlatform("windows-x86_64")
	for want, flags := range map[string][]string{
		"needs MSVC as its host compiler; found gcc": nil,
		"accepts msvc up to 1949; found msvc 1950":   {"-U__GNUC__", "-D_MSC_VER=1950", "-nostdinc", "-I" + emptyHeader(t, "climits")},
	} {
		pair.HostFlags = flags
		if _, err := toolchains.Probe(t.Context(), pair); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "BAZEL_VC") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func emptyHeader(t *testing.T, name string) string {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{name: ""})
	return dir
}
