package linkcheck

import (
	"bytes"
	"os"
	"testing"
)

const cuda12Stubs = "-static-global-template-stub=false"

// fakeRuntime stands in for cudart, and prints the kernel that is registered for each launch.
const fakeRuntime = `#include <cstdio>
static const void* stubs[9]; static const char* names[9]; static int count;
struct Dim { unsigned x, y, z; };
extern "C" {
void** __cudaRegisterFatBinary(void*) { static void* handle; return &handle; }
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaInitModule() {}
int __cudaPushCallConfiguration() { return 0; }
int __cudaPopCallConfiguration() { return 0; }
void __cudaRegisterFunction(void**, const void* stub, const char* name) { stubs[count] = stub; names[count++] = name; }
int __cudaGetKernel(const char** kernel, const void* stub) {
  for (int i = 0; i < count; ++i) if (stubs[i] == stub) *kernel = names[i];
  return 0;
}
int __cudaLaunchKernel(const char* kernel) { std::printf("gpu %s;", kernel); return 0; }
int cudaFuncGetAttributes() { return 0; }
}`

func TestTwins(t *testing.T) {
	w := newWorkshop(t)
	runtime := w.compile("runtime.cpp", "", fakeRuntime)
	const kernels = `template <class T> __global__ void fill(T* p) { *p = 1; }
		__global__ void clear(int* p) { *p = 0; }
		void on_gpu() { fill<int><<<1, 1>>>(nullptr); clear<<<1, 1>>>(nullptr); }`
	gpu := w.compile("gpu.cu", cuda12Stubs, kernels)
	const twin = `#include <cstdio>
		template <class T> void fill(T*) { std::printf("cpu fill;"); }
		template void fill<int>(int*);`
	cpu := w.compile("cpu.cpp", "", twin)
	const caller = `template <class T> void fill(T*); void on_gpu(); int main() { fill<int>(nullptr); on_gpu(); }`
	main := w.compile("main.cpp", "", caller)
	const right = "cpu fill;gpu _Z4fillIiEvPT_;gpu _Z5clearPi;"

	for _, order := range []string{"cpu.o gpu.o", "gpu.o cpu.o"} {
		if out := w.sh("g++ main.o runtime.o " + order + " -o plain && ./plain"); out == right {
			t.Fatalf("%s is right with no help, so this test shows nothing", order)
		}
	}
	for name, l := range map[string]*Link{
		"host first":            program(main, cpu, gpu, runtime),
		"kernel first":          program(main, gpu, cpu, runtime),
		"host in an archive":    program(main, gpu, w.archive("cpu", cpu), runtime),
		"calls through the GOT": program(w.compile("got.cpp", "-fno-plt", caller), gpu, cpu, runtime),
		"optimised, by section": program(main, cpu, w.compile("fast.cu", cuda12Stubs+" -Xcompiler=-O2,-ffunction-sections,-g", kernels), runtime),
		"not a template":        program(main, cpu, w.compile("clear.cpp", "", "void clear(int*) {}"), gpu, runtime),
	} {
		w.expect(w.link(l))
		for _, linker := range []string{"bfd", "gold", "lld"} {
			if out := w.sh(command(l) + " -fuse-ld=" + linker + " && ./out"); out != right {
				t.Errorf("%s, %s: got %q, want %q", name, linker, out, right)
			}
		}
	}

	// A host file may declare a kernel and take its handle, and two files may have one instantiation.
	handle := w.compile("handle.cpp", "", `template <class T> void fill(T*); extern "C" int cudaFuncGetAttributes(void*, void*);
		int ask() { return cudaFuncGetAttributes(nullptr, (void*)fill<int>); }`)
	again := w.compile("again.cu", cuda12Stubs, `template <class T> __global__ void fill(T* p) { *p = 1; } void again() { fill<int><<<1, 1>>>(nullptr); }`)
	w.expect(w.link(module(handle, gpu, again, runtime)))
	original, _ := os.ReadFile(gpu.Path)
	if copied, _ := os.ReadFile(gpu.Copy); len(copied) == 0 || !bytes.Equal(original, copied) {
		t.Error("an object with no twin was changed")
	}

	launcher := w.compile("launcher.cu", cuda12Stubs, `template <class T> __global__ void fill(T*); void launch() { fill<int><<<1, 1>>>(nullptr); }`)
	both := []string{"//:out: kernel-twin: void fill<int>(int*) is both a kernel in gpu.o (//:gpu) and a host function in cpu.o (//:cpu)"}
	w.expect(w.prepare(module(gpu, cpu, launcher)), append(both, "launcher.o (//:launcher) may mean either")...)
	w.expect(w.prepare(module(gpu, cpu, handle)), append(both, "handle.o (//:handle) may mean either")...)
	w.expect(w.prepare(module(gpu, cpu, as(Member, handle))))
	prebuilt := w.archive("prebuilt", gpu)
	w.expect(w.prepare(program(main, cpu, prebuilt)), "gpu.o in libprebuilt.a (//:prebuilt) and a host function in cpu.o", "the kernel is prebuilt")
	w.expect(w.prepare(module(cpu, prebuilt)))
}

func TestPIC(t *testing.T) {
	w := newWorkshop(t)
	fixed := w.compile("a_member_with_a_long_name.c", "-fno-pic", `static int cell; int* fixed(void) { return &cell; }`)
	good := w.compile("good.c", "", `int good(void) { return 1; }`)
	pie := w.compile("pie.c", "-fno-pic -fPIE", `int counter = 1; int pie(void) { return counter; }`)
	stream := w.compile("stream.c", "-fno-pic -fPIE", "#include <stdio.h>\nFILE* stream(void) { return stderr; }")
	old := w.archive("old", fixed, good, pie, stream)
	user := func(function string) Input {
		return w.compile("use_"+function+".c", "", "void "+function+"(void); void entry(void) { "+function+"(); }")
	}

	w.expect(w.refused(module(user("fixed"), old)), "non-pic: libold.a (//:old) is not position independent", "a_member_with_a_long_name.o (R_X86_64_32)", "-Xcompiler=-fPIC")
	w.expect(w.refused(module(user("good"), old, w.staticCudart())))
	w.expect(w.refused(module(as(WholeArchive, old))), "a_member_with_a_long_name.o", "pie.o", "stream.o")
	w.expect(w.refused(module(user("stream"), old)), "stream.o (R_X86_64_PC32)")
	w.expect(w.refused(module(user("pie"), old)), "pie.o (R_X86_64_PC32)")
	w.expect(w.refused(module(as(WholeArchive, w.staticCudart()))))

	// Code for a position-independent program is good enough while its data is not exported.
	w.sh("echo '{ global: entry; local: *; };' >exports")
	hidden := module(user("pie"), old)
	hidden.Exported, hidden.Flags = []string{"entry"}, []string{"-Wl,--version-script=exports"}
	w.expect(w.refused(hidden))

	collected := module(user("fixed"), old)
	collected.Flags = []string{"-Wl,--gc-sections"}
	w.expect(w.prepare(collected), "only a note: //:out: non-pic")

	w.sh(`clang --target=aarch64-linux-gnu -fno-pic -c pie.c -o arm.o && ar rcs libarm.a arm.o && ! ld.lld -shared arm.o
		clang --target=aarch64-linux-gnu -fPIC -c pie.c -o arm_pic.o && ar rcs libarm_pic.a arm_pic.o`)
	w.expect(w.prepare(module(Input{Kind: WholeArchive, Path: "libarm.a"})), "arm.o (R_AARCH64_ADR_PREL_PG_HI21)")
	w.expect(w.prepare(module(Input{Kind: WholeArchive, Path: "libarm_pic.a"})))
}

func TestWhatTheLinkerWouldRefuse(t *testing.T) {
	w := newWorkshop(t)
	kernel := w.compile("kernel.cu", "", `template <class T> __global__ void fill(T* p) { *p = 1; } template __global__ void fill<int>(int*);`)
	launcher := w.compile("launcher.cu", "", `template <class T> __global__ void fill(T*); void launch() { fill<int><<<1, 1>>>(nullptr); }`)
	w.expect(w.refused(module(launcher, kernel, w.staticCudart())), "void fill<int>(int*) is undefined, and launcher.o (//:launcher) uses it", "The kernel is in kernel.o (//:kernel). Since CUDA 13")

	half := w.compile("half.cpp", "", `template <class T> T half(T x) { return x / 2; } template float half(float);`)
	main := w.compile("main.cpp", "", `#include <iostream>
		template <class T> T half(T); int main() { std::cout << std::string(9, 'x') << half(2.0); }`)
	w.expect(w.refused(program(main, half)), "half.o (//:half) has float half<float>(float)", "template double half<double>(double);")
	doubles := w.shared("libdoubles.so", "", w.compile("doubles.cpp", "", `template <class T> T half(T x) { return x; } template double half(double);`))
	w.expect(w.refused(program(main, half, doubles)))
	byFlag := program(main, half)
	byFlag.Flags = []string{"-L.", "-ldoubles"}
	w.expect(w.refused(byFlag))

	blas := w.compile("blas.c", "", `int cublasCreate_v2(void); int main(void) { return cublasCreate_v2(); }`)
	w.expect(w.refused(program(blas)), `Add "@cuda//:cublas" to deps`)
}

func TestDamagedInputIsNamed(t *testing.T) {
	w := newWorkshop(t)
	archive := w.archive("cut", w.compile("one.c", "", "int one;"))
	w.sh("truncate -s 200 libcut.a")
	_, err := module(as(WholeArchive, archive)).Prepare()
	if err == nil {
		t.Fatal("no error")
	}
	w.expect(err.Error(), "libcut.a (//:cut): it is cut short or damaged")
}
