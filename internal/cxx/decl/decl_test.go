package decl

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rules_cudaext/internal/cxx"
)

var (
	kindNames = []string{"func", "var", "record", "alias", "using", "using-namespace", "namespace-alias", "macro"}
	flagNames = strings.Fields(`global device host constant shared managed static extern inline constexpr const virtual
		friend typedef C template specialization instantiation defined local private protected`)
)

func outline(src string) []string {
	f := Parse(cxx.Lex([]byte(src)))
	var lines []string
	for _, d := range f.Decls {
		line := kindNames[d.Kind] + " " + d.QualifiedName()
		if d.Kind == Function {
			line += fmt.Sprintf("/%d", len(f.Split(d.Params)))
		}
		for bit, name := range flagNames {
			if d.Flags.Has(1 << bit) {
				line += " " + name
			}
		}
		lines = append(lines, line)
	}
	return lines
}

var outlineCases = []struct{ name, src, want string }{
	{"functions", `void a(void); int b(int x = 1 < 2, Map<int, Vec<int>> m = {1, 2}) { return 0; } int c(), *d(int);`,
		"func a/0; func b/2 defined; func c/0; func d/1"},
	{"CUDA", `template <class T, class U = V<T>> __global__ void __launch_bounds__(128, 2) k(T* p) { k2<<<1, 1>>>(p); }
		extern __device__ int counter; __constant__ float table[4] = {1, 2}; __host__ __device__ inline T h() {}`,
		"func k/1 global template defined; var counter device extern; var table constant defined; " +
			"func h/0 device host inline defined"},
	{"namespaces", `namespace a::b { inline namespace v1 { void f(); } } void a::b::g() {} namespace c = a::b;
		using namespace a::b; using a::T; namespace { int x; }`,
		"func a::b::v1::f/0; func a::b::g/0 defined; namespace-alias c; using-namespace a::b; using a::T; var x defined"},
	{"linkage", `extern "C" { void f(); extern "C++" void g(); } extern "C" int h() {} void i();`,
		"func f/0 C; func g/0 extern; func h/0 extern C defined; func i/0"},
	{"class", `class API A final : public B<int>, C { A(int) : x{1}, y(2) {} public: virtual ~A() = default;
		bool operator()(int) const noexcept; operator int() const; friend void f(A&); protected: static int n; };
		A::operator int() const {} template <class T> B<T>::B() try {} catch (...) {} void last();`,
		"record A defined; func A::A/1 inline defined private; func A::~A/0 inline virtual defined; func A::operator()/1; " +
			"func A::operator int/0; func f/1 friend; var A::n static defined protected; func A::operator int/0 defined; " +
			"func B::B/0 template defined; func last/0"},
	{"types", `struct S; typedef struct { int x; } T, *P; enum class E : int { a, b }; template <class U> using V = U*;
		typedef void (*Callback)(int); typedef int Row[3]; typedef void Fn(int); struct S* make(struct S*);`,
		"record S; var x defined; alias T typedef; alias P typedef; record E defined; alias V template; " +
			"alias Callback typedef; alias Row typedef; alias Fn typedef; func make/1"},
	{"declarators", `void (*handler(int, int))(int); int (*table)[3]; auto f(int) -> std::pair<int, int> {} Timer t(5);`,
		"func handler/2; var table defined; func f/1 defined; var t defined"},
	{"templates", `template void f<int>(int); extern template void f(long); template <> void f<char>(char) {}
		template class K<int>;`,
		"func f/1 instantiation; func f/1 extern instantiation; func f/1 specialization defined; record K instantiation"},
	{"macros", `BEGIN_NAMESPACE namespace n { INSTANTIATE(float) INSTANTIATE(double) EXPORT void f(int) NOTHROW; }
		PYBIND11_MODULE(m, x) { x.def("f", &f); } END_NAMESPACE REGISTER(a) static int g() {} CHECK(1);`,
		"func n::f/1; macro PYBIND11_MODULE defined; func g/0 static defined"},
	{"declarations in a body", `void f() { extern void g(int); void* p = h(1); if (p) { void i(); } }`,
		"func f/0 defined; func g/1 extern local; func i/0 local"},
	{"alternative heads", "#if A\nvoid f(int) {\n#else\nvoid f(int, int) {\n#endif\n}\nvoid g();",
		"func f/1 defined; func g/0"},
	{"alternative functions", "#if A\nvoid f(int) {}\n#elif 0\nit's {\n#else\nvoid f() {}\n#endif",
		"func f/1 defined; func f/0 defined"},
	{"guarded linkage", "#ifdef __cplusplus\nextern \"C\" {\n#endif\nvoid f();\n#ifdef __cplusplus\n}\n#endif\nvoid g();",
		"func f/0 C; func g/0"},
	{"broken text", `void f() { g(; } } ) int a < b; void h();`, "func f/0 defined; var b defined; func h/0"},
}

func TestOutline(t *testing.T) {
	for _, c := range outlineCases {
		if diff := cmp.Diff(strings.Split(c.want, "; "), outline(c.src)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestRanges(t *testing.T) {
	const src = "namespace { template <class T> static int f(T a, int b) const { return b; } }"
	f := Parse(cxx.Lex([]byte(src)))
	d := &f.Decls[0]
	var got []string
	for _, r := range []Range{d.TemplateParams, d.Whole, d.Params, d.Body} {
		got = append(got, src[f.Tokens[r.Start].Off:f.Tokens[r.End-1].End])
	}
	if diff := cmp.Diff([]string{"class T", "static int f(T a, int b) const", "T a, int b", "return b;"}, got); diff != "" {
		t.Error(diff)
	}
	if !d.Internal() || int(f.Offset(d)) != strings.Index(src, "f(") {
		t.Errorf("internal is %v and the offset %d", d.Internal(), f.Offset(d))
	}
}

func TestNestingLimit(t *testing.T) {
	for depth, want := range map[int]bool{MaxDepth - 1: false, MaxDepth: true, 100_000: true} {
		src := strings.Repeat("namespace a {", depth) + strings.Repeat("}", depth)
		if got := Parse(cxx.Lex([]byte(src))).TooDeep; got != want {
			t.Errorf("%d deep: TooDeep is %v", depth, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range outlineCases {
		f.Add([]byte(c.src))
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		file := Parse(cxx.Lex(src))
		for _, d := range file.Decls {
			for _, r := range []Range{d.Whole, d.TemplateParams, d.Params, d.Body, {d.At, d.At + 1}} {
				if r.Start < 0 || r.End < r.Start || int(r.End) > len(file.Tokens) {
					t.Fatalf("%+v is outside the %d tokens", d, len(file.Tokens))
				}
			}
			file.Split(d.Params)
		}
	})
}
