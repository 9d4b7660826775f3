package compile_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rules_cudaext/internal/compile"
	"rules_cudaext/internal/objcode"
	"rules_cudaext/internal/testenv"
	"rules_cudaext/toolchains/schema"
)

const kernels = `#include <cmath>
#include <vector>
__constant__ float gain = 2;
template <typename T> __global__ void scale(T* p) {
  p[threadIdx.x] = gain * sqrtf(p[0]) + 1;
}
__global__ void fill(int* p) { p[threadIdx.x] = __popc(p[0]); }
int launch(float* p, int* q) {
  std::vector<int> blocks(3, 1);
  scale<<<blocks[0], 32>>>(p);
  fill<<<1, 32>>>(q);
  return 7;
}
`

// newUnit writes source into a new working directory.
func newUnit(t *testing.T, name, source string) (*compile.Unit, *bytes.Buffer) {
	nvcc := filepath.Join(testenv.Toolkit(t), "bin", "nvcc")
	t.Chdir(t.TempDir())
	write(t, name, source)
	diagnostics := &bytes.Buffer{}
	return &compile.Unit{
		Resolution: &schema.Resolution{
			Nvcc: nvcc, HostCompiler: "g++", NvccFlags: []string{"-Xcompiler=-fPIC"}, CxxStandard: 17, CxxStandards: []int32{17, 20},
		},
		Source: name, ID: name, Archs: []string{"sm_80"}, Pruning: compile.PruneStrict, Diagnostics: diagnostics,
	}, diagnostics
}

func write(t *testing.T, name, text string) {
	t.Helper()
	must(t, os.WriteFile(name, []byte(text), 0o644))
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	must(t, err)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// split runs the actions that the rules declare, and leaves split.o.
func split(ctx context.Context, u *compile.Unit) error {
	errs := []error{u.Preprocess(ctx, "", "host.ii"), u.Frontend(ctx, "host.ii", "host.cpp")}
	images := map[string]string{}
	for _, arch := range u.Archs {
		virtual := "compute_" + arch[strings.Index(arch, "_")+1:]
		if images[virtual] == "" {
			images[virtual] = virtual + ".ptx"
			errs = append(errs, u.Preprocess(ctx, virtual, virtual+".ii"), u.Device(ctx, virtual, virtual+".ii", virtual+".ptx", "stub.c"))
		}
		if arch != virtual {
			images[arch] = arch + ".cubin"
			errs = append(errs, u.Ptxas(ctx, arch, virtual+".ptx", arch+".cubin"))
		}
	}
	if err := errors.Join(append(errs, u.Host(ctx, "host.cpp", "stub.c", "host.s"))...); err != nil {
		return err
	}
	return u.Assemble(ctx, "host.s", images, "split.o")
}

// contents is an object's code for the host and for each GPU.
func contents(t *testing.T, object string) objcode.Code {
	t.Helper()
	code, hostErr := objcode.Host(object)
	device, deviceErr := objcode.Device(object)
	must(t, errors.Join(hostErr, deviceErr))
	maps.Copy(code, device)
	return code
}

func TestBothPathsGiveTheSameCode(t *testing.T) {
	for _, host := range []string{"g++", "clang++"} {
		t.Run(host, func(t *testing.T) {
			u, diagnostics := newUnit(t, "k.cu", kernels)
			u.Resolution.NvccFlags = append(u.Resolution.NvccFlags, "-ccbin="+host)
			u.Archs, u.Copts = []string{"sm_80", "compute_90", "sm_90"}, []string{"-O2", "--use_fast_math"}
			must(t, errors.Join(split(t.Context(), u), u.Plain(t.Context(), "-c", "plain.o")))
			write(t, "k.cu", strings.NewReplacer("+ 1;", "+ 2;", "return 7", "return 8").Replace(kernels))
			must(t, u.Plain(t.Context(), "-c", "edited.o"))
			want := contents(t, "plain.o")
			if got := fmt.Sprint(want.Differences(contents(t, "edited.o"))); got != "[image 0 _Z5scaleIfEvPT_ image 1 _Z5scaleIfEvPT_ section .text]" {
				t.Errorf("the comparison finds %s after an edit to one kernel and one host function", got)
			}
			if want["image 0 _Z4fillPi"] == "" || want["image 1 _Z5scaleIfEvPT_"] == "" {
				t.Fatal("the plain object has no machine code to compare")
			}
			if differences := want.Differences(contents(t, "split.o")); len(differences) > 0 || diagnostics.Len() > 0 {
				t.Error(differences, diagnostics)
			}
		})
	}
}

func TestEditsChangeOnlyTheirOwnSide(t *testing.T) {
	u, _ := newUnit(t, "k.cu", kernels)
	build := func(source string) (host, device string) {
		write(t, "k.cu", source)
		must(t, split(t.Context(), u))
		return read(t, "host.cpp") + read(t, "stub.c"), read(t, "compute_80.ptx")
	}
	host, device := build(kernels)
	if h, d := build(strings.Replace(kernels, "+ 1;", "+ 5; p[9] = 0;", 1)); h != host || d == device {
		t.Errorf("after an edit to a kernel: host's input changed = %v, PTX changed = %v", h != host, d != device)
	}
	if h, d := build(strings.Replace(kernels, "return 7", "return 8", 1)); h == host || d != device {
		t.Errorf("after an edit to host code: host's input changed = %v, PTX changed = %v", h != host, d != device)
	}
	u.Archs = append(u.Archs, "sm_90")
	if h, d := build(kernels); h != host || d != device {
		t.Errorf("after adding an architecture: host's input changed = %v, PTX changed = %v", h != host, d != device)
	}
}

func TestErrorsAreTheCompilersOwnAndComeOnce(t *testing.T) {
	for _, c := range []struct{ name, source, want string }{
		{"k.cu", "\n__global__ void k() { oops(); }\n", `k.cu(2): error: identifier "oops" is undefined`},
		{"k.cu", "\n\n#include \"absent.h\"\n", "k.cu:3:10: fatal error: absent.h"},
		{"k.cu", "__device__ int f();\n__global__ void k(int* p) { *p = f(); }\n", "set rdc = True"},
		{"k.cu", "__global__ void k() {\n", `error: expected a "}"`},
		{"k.cpp", "#include <vector>\nint f() { return oops; }\n", "k.cpp:2:18: error:"},
	} {
		u, diagnostics := newUnit(t, c.name, c.source)
		var err error
		if c.name == "k.cu" {
			err = split(t.Context(), u)
		} else {
			err = u.CXX(t.Context(), "k.o")
		}
		if !errors.Is(err, compile.ErrFailed) || strings.Count(diagnostics.String(), c.want) != 1 {
			t.Errorf("got %v with\n%s\nwant %q once", err, diagnostics, c.want)
		}
	}
}

func TestFallback(t *testing.T) {
	u, diagnostics := newUnit(t, "k.cu", kernels)
	ctx := t.Context()
	write(t, "broken.ii", "int x = pruned_away;\n")
	must(t, errors.Join(u.Device(ctx, "compute_80", "broken.ii", "k.ptx", "stub.c"), u.Ptxas(ctx, "sm_80", "k.ptx", "k.cubin")))
	assemble := func() error { return u.Assemble(ctx, "broken.ii", map[string]string{"sm_80": "k.cubin"}, "k.o") }

	if err := assemble(); err == nil || !strings.Contains(err.Error(), "pruned_away") {
		t.Errorf("strict: got %v, want an error with the step's own", err)
	}
	u.Pruning = compile.PruneOn
	must(t, assemble())
	if contents(t, "k.o")["image 0 _Z4fillPi"] == "" || !strings.Contains(diagnostics.String(), "fallback: k.cu") {
		t.Errorf("want the original's kernels and a report, got\n%s", diagnostics)
	}
}

func TestDefinesAndFoldersStayText(t *testing.T) {
	const text = `a, b $HOME $(id) ` + "`id`" + ` 'c' \"d\" \\ \n;*`
	const folder = "my inc,$x"
	u, _ := newUnit(t, "k.cu", "#include <h.h>\nextern const char text[] = TEXT;\n")
	must(t, os.Mkdir(folder, 0o755))
	write(t, folder+"/h.h", "")
	u.Defines, u.Includes, u.Declared = []string{`TEXT="` + text + `"`}, []string{folder}, []string{folder + "/h.h"}
	must(t, errors.Join(split(t.Context(), u), u.Plain(t.Context(), "-c", "plain.o")))
	want := strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\n`, "\n").Replace(text)
	for _, object := range []string{"split.o", "plain.o"} {
		if !strings.Contains(read(t, object), want+"\x00") {
			t.Errorf("%s does not hold %q", object, want)
		}
	}
}

func TestStandardIsAFloor(t *testing.T) {
	u, diagnostics := newUnit(t, "k.cpp", "static_assert(__cplusplus == WANT);\n")
	for _, c := range []struct {
		copts      []string
		dependency int32
		want       string
	}{{[]string{"-std=c++14"}, 0, "201703L"}, {[]string{"--std", "c++20"}, 17, "202002L"}, {[]string{"-std=c++17"}, 20, "202002L"}} {
		u.Copts, u.Standard, u.Defines = c.copts, c.dependency, []string{"WANT=" + c.want}
		if err := u.CXX(t.Context(), "k.o"); err != nil {
			t.Errorf("%+v: %v\n%s", c, err, diagnostics)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, edit := range map[string]func(*compile.Unit){
		"architectures have a setting of their own": func(u *compile.Unit) { u.Copts = []string{"-arch=sm_90"} },
		"ask for C++23":                     func(u *compile.Unit) { u.Standard = 23 },
		"includes h.h, which no dependency": func(*compile.Unit) {},
	} {
		u, _ := newUnit(t, "k.cu", "#include \"h.h\"\n")
		write(t, "h.h", "")
		edit(u)
		if err := u.Preprocess(t.Context(), "", "k.ii"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDeviceLinkTakesPrebuiltArchives(t *testing.T) {
	u, diagnostics := newUnit(t, "k.cu", "__device__ int f();\n__global__ void k(int* p) { *p = f(); }\n")
	ctx := t.Context()
	u.RDC = true
	must(t, split(ctx, u))
	write(t, "f.cu", "__device__ int f() { return 3; }\n")
	u.Source = "f.cu"
	must(t, errors.Join(u.Plain(ctx, "-c", "f.o"), exec.CommandContext(ctx, "ar", "rc", "libf.a", "f.o").Run()))

	if err := u.DeviceLink(ctx, []string{"split.o"}, nil, nil, "link.o"); !errors.Is(err, compile.ErrFailed) || !strings.Contains(diagnostics.String(), "_Z1fv") {
		t.Errorf("without the archive: got %v with\n%s", err, diagnostics)
	}
	must(t, u.DeviceLink(ctx, []string{"split.o"}, []string{"libf.a"}, nil, "link.o"))
	if contents(t, "link.o")["image 0 _Z1fv"] == "" {
		t.Error("the archive's device function is not in the linked code")
	}
}

func TestAKilledCompilerLeavesNoMarker(t *testing.T) {
	u, _ := newUnit(t, "k.cu", "")
	must(t, os.WriteFile("g++", []byte(`#!/bin/sh
case "$*" in *k.cu*) echo "g++: fatal error: Killed signal terminated program cc1plus" >&2; exit 1 ;; esac
exec /usr/bin/g++ "$@"
`), 0o755))
	compiler, err := filepath.Abs("g++")
	must(t, err)
	u.Resolution.NvccFlags = []string{"-ccbin=" + compiler}
	if err := u.Preprocess(t.Context(), "", "k.ii"); err == nil || !strings.Contains(err.Error(), "was killed") {
		t.Errorf("got %v, want an error that says so", err)
	}
}
