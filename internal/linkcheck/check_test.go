package linkcheck

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestUndefinedSymbols(t *testing.T) {
	w := newWorkshop(t)
	const header = "#include <string>\n"
	provider := w.compile("provider.cpp", "-D_GLIBCXX_USE_CXX11_ABI=0", header+`
		namespace ns { template <class T> void launch(T*) {} template void launch(float*); }
		void greet(const std::string&) {}
		std::string title() { return ""; }
		void resize(int) {}
		extern "C" void plain() {}
		static void secret() {} void keep() { secret(); }`)
	report := w.link(module(provider, w.compile("user.cpp", "", header+`
		namespace ns { template <class T> void launch(T*); }
		void greet(const std::string&), resize(long), plain(), secret(), nowhere();
		std::string title();
		extern "C" void curandCreateGenerator(), GOMP_barrier();
		void use() { ns::launch<double>(nullptr); greet(title()); resize(1); plain(); secret(); nowhere(); curandCreateGenerator(); GOMP_barrier(); }`)))
	const uses = " is undefined, and user.o (//:user) uses it.\n    "
	w.expect(report,
		"void ns::launch<double>(double*)"+uses+"An instantiation is missing: provider.o (//:provider) has void ns::launch<float>(float*)",
		"> const&)"+uses+"provider.o (//:provider) defines it with the other string ABI: it was compiled with -D_GLIBCXX_USE_CXX11_ABI=0, and its user with 1",
		"title[abi:cxx11]()"+uses+"provider.o (//:provider) defines it with the other string ABI",
		"resize(long)"+uses+"provider.o (//:provider) defines resize(int), with other parameters",
		"plain()"+uses+`provider.o (//:provider) defines plain. One side has extern "C"`,
		"secret()"+uses+"provider.o (//:provider) defines it, but as static",
		"nowhere()"+uses+"Add the library that defines it to deps",
		"curandCreateGenerator"+uses+`Add "@cuda//:curand" to deps`,
		"GOMP_barrier"+uses+"It is part of OpenMP",
	)

	relocatable := w.compile("relocatable.cu", "-rdc=true", "__global__ void empty() {}")
	w.expect(w.link(module(relocatable, w.staticCudart())), "__cudaRegisterLinkedBinary_", "is not part of the device link")

	nccl := w.shared("libnccl.so.2", "", w.compile("nccl.c", "", "void ncclAllReduce(void) {}"))
	newer := w.compile("newer.c", "", "void ncclAllReduce(void), ncclAlltoAll(void); void use(void) { ncclAllReduce(); ncclAlltoAll(); }")
	w.expect(w.link(module(newer, nccl)), "ncclAlltoAll is undefined", "libnccl.so.2 (//:nccl) lacks it, and so is older than the header")

	// A library that only another library needs is not a dependency.
	reduce := w.compile("reduce.c", "", "void ncclAllReduce(void); void use(void) { ncclAllReduce(); }")
	w.expect(w.link(module(reduce, w.shared("libframework.so", "libnccl.so.2", reduce))), `Add "@cuda//:nccl" to deps`)

	fine := w.compile("fine.cpp", "", `#include <cmath>
		#include <iostream>
		#include <thread>
		extern "C" { void PyErr_Clear(), _Py_Dealloc(); __attribute__((weak)) void optional(); }
		thread_local int count;
		void work(double x) { std::thread([=] { std::cout << std::sin(x) << ++count; }).join(); PyErr_Clear(); _Py_Dealloc(); optional(); }`)
	w.expect(w.link(module(fine, reduce, nccl)))
	byFlag := module(reduce)
	byFlag.Flags = []string{"-L", ".", "-l:libnccl.so.2"}
	w.expect(w.link(byFlag))
}

func TestOlderLibstdcxxOfTheInterpreter(t *testing.T) {
	w := newWorkshop(t)
	w.compile("python.c", "", "int main(void) {}")
	w.sh(`mkdir -p env/bin env/lib && gcc python.o -o env/bin/python -Wl,--disable-new-dtags,-rpath,'$ORIGIN/../lib'
		echo 'GLIBCXX_3.4 {}; GLIBCXX_3.4.19 {};' >versions
		gcc -shared python.o -Wl,--version-script=versions -o env/lib/libstdc++.so.6`)
	l := module(w.compile("text.cpp", "-fno-exceptions", "#include <string>\nvoid add(std::string& s) { s.append(9, 'x'); }"))
	w.expect(w.link(l))
	l.Python = "env/bin/python"
	w.expect(w.link(l), "symbol-version: the output needs GLIBCXX_3.4.21, but libstdc++.so.6 (the Python interpreter's, at env/lib/libstdc++.so.6) ends at GLIBCXX_3.4.19", "::append(")
}

func TestInitSymbol(t *testing.T) {
	w := newWorkshop(t)
	w.sh("echo '{ global: PyInit__fast; local: *; };' >exports")
	for source, want := range map[string][]string{
		"void PyInit__fast(void) {}": nil,
		"void PyInit__slow(void) {}": {"init-symbol: `import pkg._fast` needs the function PyInit__fast", `Set module_name = "pkg._slow"`},
		"void other(void) {}":        {"PYBIND11_MODULE(_fast, m)"},
		`__attribute__((visibility("hidden"))) void PyInit__fast(void) {}`: {"hidden visibility"},
	} {
		l := module(w.compile("init.c", "", source))
		l.Module, l.Flags = "pkg._fast", []string{"-Wl,--version-script=exports"}
		w.expect(w.link(l), want...)
	}
}

func TestOneRuntime(t *testing.T) {
	w := newWorkshop(t)
	user := w.compile("user.c", "", "void cudaFree(void); void use(void) { cudaFree(); }")
	framework := w.shared("libframework.so", w.sharedCudart().Path, user)
	w.expect(w.link(module(user, w.staticCudart())))
	w.expect(w.link(module(user, framework, w.sharedCudart())))
	w.expect(w.link(module(user, framework, w.staticCudart())), "2 CUDA runtimes: a static one, linked in; libcudart.so.13, through libframework.so (//:user)", `cudart = "shared"`)
	renamed := w.shared("libcudart-0a1b2c3d.so.13", "", w.compile("copy.c", "", "void cudaFree(void) {}"))
	w.expect(w.link(module(user, framework, renamed)), "libcudart.so.13, through libframework.so (//:user); libcudart-0a1b2c3d.so.13, from //:copy")
}

func TestRunPathAndDriver(t *testing.T) {
	w := newWorkshop(t)
	user := w.compile("user.c", "", "void use(void) {}")
	with := func(flag string) *Link {
		l := module(user)
		l.Flags = []string{flag}
		return l
	}
	w.expect(w.link(with(`'-Wl,-rpath,$ORIGIN/../lib'`)))
	w.expect(w.link(with("-Wl,-rpath,/usr/lib")))
	w.expect(w.link(with("-Wl,-rpath,/opt/vendor/lib")), "run-path: the run path has /opt/vendor/lib")
	w.expect(w.link(with(`'-Wl,-rpath,$ORIGIN/lib64/stubs/'`)), "driver-stub: the run path has $ORIGIN/lib64/stubs")
	allowed := with("-Wl,-rpath,/opt/vendor/lib")
	allowed.Disabled = []string{"run-path"}
	w.expect(w.link(allowed))

	stub := w.shared("libcuda.so.1", "", w.compile("stub.c", "", "int cuInit(void) { return 34; }"))
	w.expect(w.link(module(user, as(Interface, stub))))
	w.expect(w.link(module(user, stub)), "driver-stub: libcuda.so.1 (//:stub) is a stub")
}

func TestInspect(t *testing.T) {
	w := newWorkshop(t)
	const source = `__global__ void one(int* p) { *p = 1; } extern "C" void PyInit__one() {}`
	w.compile("many.cu", "-gencode=arch=compute_100f,code=sm_100f -gencode=arch=compute_90a,code=sm_90a", source)
	w.sh(`nvcc -c -Xcompiler=-fPIC -gencode=arch=compute_80,code=sm_80 -Xfatbin=-compress-all many.cu -o packed.o
		g++ -shared many.o -o shared.so -Wl,-rpath,'$ORIGIN/lib' $CUDA/lib/libcudart.so.13
		g++ -shared packed.o -s -o stripped.so $CUDA/lib/libcudart_static.a`)
	for file, want := range map[string]Binary{
		"shared.so":   {Archs: []string{"sm_90", "sm_90a", "sm_100f", "compute_90"}, Runtime: "libcudart.so.13", RunPath: []string{"$ORIGIN/lib"}},
		"stripped.so": {Archs: []string{"sm_80"}, Runtime: StaticRuntime},
	} {
		got, err := Inspect(file)
		if err != nil {
			t.Fatal(err)
		}
		want.CPU, want.Modules, want.CUDA, want.Driver = "x86_64", []string{"_one"}, 13, 580
		want.Glibc = w.sh(`printf %s $(readelf -V ` + file + ` | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1 | cut -d_ -f2)`)
		if diff := cmp.Diff(want, *got, cmpopts.IgnoreUnexported(Binary{}), cmpopts.IgnoreFields(Binary{}, "Needed", "Glibcxx")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", file, diff)
		}
	}
}
