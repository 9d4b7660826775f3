package compile_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rules_cudaext/internal/compile"
	"rules_cudaext/internal/testenv"
	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/schema"
	"rules_cudaext/toolchains/toolkit"
)

// resolve gives u the resolution of the real toolkit with a compiler, as a build would.
func resolve(t *testing.T, u *compile.Unit, pair toolchains.Pair) {
	t.Helper()
	var err error
	pair.Platform, err = toolchains.HostPlatform()
	must(t, err)
	layout, dir := toolkit.ReadLayout(pair.Platform, testenv.Toolkit(t)), t.TempDir()
	_, err = layout.LinkCompiler(dir)
	must(t, err)
	pair.Nvcc = dir + "/bin/nvcc"
	pair.Toolkit, err = toolkit.Probe(t.Context(), layout, "under test")
	must(t, err)
	u.Resolution, err = toolchains.Probe(t.Context(), pair)
	must(t, err)
}

func output(t *testing.T, name string, args ...string) string {
	t.Helper()
	text, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, text)
	}
	return string(text)
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == ok {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestModesAndSanitizersReachTheHostCompiler(t *testing.T) {
	u, diagnostics := newUnit(t, "k.cu", `#if !defined(NDEBUG) || !defined(__OPTIMIZE__) || FROM_COPT != 3
#error a flag is lost
#endif
__global__ void k() {}
int get(int* p) { return *p + 1; }
`)
	resolve(t, u, toolchains.Pair{HostCompiler: "gcc", HostFlags: []string{"-O2", "-DNDEBUG", "-g", "-fsanitize=address,undefined", "-DFROM_COPT=3"}})
	if err := errors.Join(split(t.Context(), u), u.Plain(t.Context(), "-c", "plain.o")); err != nil {
		t.Fatal(err, diagnostics)
	}
	for _, object := range []string{"split.o", "plain.o"} {
		wantAll(t, read(t, object), "__asan_report_load4", "__ubsan_handle_add_overflow", ".debug_info")
	}
}

func TestCoverageCountsTheLinesOfHostCode(t *testing.T) {
	u, _ := newUnit(t, "k.cu", "void launch();\nint main(int n, char**) {\n  if (n > 1)\n    launch();\n  return 0;\n}\n__global__ void k() {}\nvoid launch() { k<<<1, 1>>>(); }\n")
	u.Gcov = true
	must(t, u.Plain(t.Context(), "-c", "k.cu.o"))
	output(t, "g++", "--coverage", "k.cu.o", testenv.Toolkit(t)+"/lib/libcudart_static.a", "-o", "program")
	output(t, "./program")
	wantAll(t, output(t, "gcov", "--stdout", "k.cu.gcno"), "1:    3:  if (n > 1)", "#####:    4:    launch();")
}

// recorder is a compiler that writes its arguments to the file "arguments", and lists no header.
func recorder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"cc": `#!/bin/sh
printf '%s ' "$@" >arguments
while [ $# -gt 1 ]; do [ "$1" != -MF ] || : >"$2"; shift; done
`})
	return filepath.Join(dir, "cc")
}

func clangUnit(t *testing.T) *compile.Unit {
	t.Helper()
	u, _ := newUnit(t, "k.cu", "")
	u.Resolution.HostCompiler, u.Resolution.ClangFlags = recorder(t), []string{"-x", "cuda"}
	return u
}

func TestClangCommandLine(t *testing.T) {
	u := clangUnit(t)
	u.Archs, u.RDC, u.Defines, u.HostCopts = []string{"sm_80", "compute_90a"}, true, []string{"A=1,2"}, []string{"-O1"}
	u.Copts = []string{
		"-std=c++20", "-UA", "-DB=1,C", `-DD=f(1\,2)`, "-Xcompiler", "-Wall,-fsanitize=address", "-Xptxas=-v", "--maxrregcount", "32",
		"--expt-relaxed-constexpr", "--threads", "4", "-fmad=false", "-O3",
	}
	must(t, u.Plain(t.Context(), "-c", "k.o"))
	wantAll(t, read(t, "arguments"), "-x cuda -std=c++20 -cuid=", "--offload-arch=sm_80 --offload-arch=sm_90a --cuda-include-ptx=sm_90a -fgpu-rdc "+
		"-DA=1,2 -Xarch_host -O1 -U A -D B=1 -D C -D D=f(1,2) -Wall -Xarch_host -fsanitize=address -Xcuda-ptxas -v -Xcuda-ptxas --maxrregcount -Xcuda-ptxas 32 "+
		"-Xarch_device -ffp-contract=off -Xcuda-ptxas --fmad=false -Xarch_host -O3 -c k.cu -o k.o")
}

func TestClangRefusesByName(t *testing.T) {
	for want, copts := range map[string][]string{
		"option -Xcudafe, from copts":         {"-Xcudafe", "--display_error_number"},
		"option --prec-div=false, from":       {"--prec-div=false"},
		"option -Werror cross-execution-spac": {"-Werror", "cross-execution-space-call"},
		"option -lineinfo=1, from":            {"-lineinfo=1"},
		"option -Xptxas lacks its value":      {"-Xptxas"},
		"a setting of their own":              {"-arch=sm_90"},
	} {
		u := clangUnit(t)
		u.Copts = copts
		if err := u.Plain(t.Context(), "-c", "k.o"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	u := clangUnit(t)
	fatbin := u.Plain(t.Context(), "-fatbin", "k.fatbin")
	u.Archs = []string{"lto_90"}
	wantAll(t, errors.Join(errors.New("refused:"), fatbin, u.Plain(t.Context(), "-c", "k.o")).Error(), "output group cubin or ptx", "rdc = True in place of lto")
}

func TestClangCompilesAndLinks(t *testing.T) {
	clang, err := exec.LookPath("clang-22")
	if err != nil {
		t.Skip("clang-22, the first that can use CUDA 13, is not on PATH")
	}
	cuobjdump := testenv.Cuobjdump(t)
	u, diagnostics := newUnit(t, "k.cu", kernels)
	resolve(t, u, toolchains.Pair{HostCompiler: clang, Clang: true})
	ctx := t.Context()
	check := func(err error) {
		t.Helper()
		if err != nil || diagnostics.Len() > 0 {
			t.Fatal(err, diagnostics)
		}
	}
	u.Archs, u.Copts = []string{"sm_80", "compute_90", "sm_90"}, []string{"--use_fast_math", "-lineinfo", "--default-stream=per-thread", "-maxrregcount=32"}
	check(u.Plain(ctx, "-c", "k.o"))
	wantAll(t, output(t, cuobjdump, "-lelf", "-lptx", "k.o"), "sm_80.cubin", "sm_90.cubin", "sm_90.ptx", "!sm_80.ptx")
	wantAll(t, read(t, "k.o"), "cudaLaunchKernel_ptsz")
	u.Archs = []string{"compute_90"}
	check(u.Plain(ctx, "-ptx", "k.ptx"))
	wantAll(t, read(t, "k.ptx"), ".entry _Z4fillPi", "sqrt.approx.ftz", ".loc")

	u.Archs, u.Copts, u.RDC = []string{"sm_80"}, nil, true
	for name, text := range map[string]string{
		"a": "__device__ int f();\n__global__ void k(int* p) { *p = f(); }\nint main() {}\n",
		"b": "__device__ int f() { return 3; }\n",
	} {
		u.Source, u.ID = name+".cu", name
		write(t, u.Source, text)
		check(u.Plain(ctx, "-c", name+".o"))
	}
	check(u.DeviceLink(ctx, []string{"a.o", "b.o"}, nil, nil, "link.o"))
	output(t, "g++", "a.o", "b.o", "link.o", testenv.Toolkit(t)+"/lib/libcudart_static.a", "-o", "program")
	wantAll(t, output(t, cuobjdump, "-symbols", "link.o"), "_Z1fv", "_Z1kPi")
}

func TestMSVCCommandLine(t *testing.T) {
	u, _ := newUnit(t, "a.cpp", "")
	u.Resolution.Nvcc, u.Resolution.HostFlags, u.Resolution.NvccFlags = recorder(t), []string{"/MD"}, []string{"-Xcompiler=/MD"}
	u.Resolution.Compiler = &schema.Compiler{Family: schema.Compiler_MSVC}
	u.Archs, u.Defines, u.QuoteIncludes, u.SystemIncludes, u.Copts = nil, []string{"A=$x"}, []string{"."}, []string{"my inc"}, []string{"-std=c++20", "-lineinfo"}
	must(t, u.CXX(t.Context(), "a.obj"))
	wantAll(t, read(t, "arguments"), `-Xcompiler=/MD -std=c++20 -DA=$x -Xcompiler=/I. -Xcompiler=\"/Imy inc\"`, "-x c++ -c a.cpp -o a.obj", "!-lineinfo")

	for _, edit := range []func(){
		func() { u.Copts, u.HostCopts = nil, []string{"/MT"} },
		func() { u.Copts, u.HostCopts = []string{"-Xcompiler=/W3,/MT"}, nil },
	} {
		edit()
		if err := u.Plain(t.Context(), "-c", "k.obj"); err == nil || !strings.Contains(err.Error(), "has /MT, but the rest of the build uses the C runtime /MD") {
			t.Errorf("got %v", err)
		}
	}
}
