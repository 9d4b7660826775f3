package prune

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestOnlyDependenciesArePruned(t *testing.T) {
	src := []byte(`# 1 "user.cpp"
inline void inMain() {}
# 1 "own.h" 1
inline void inOwn() {}
# 2 "own.h" 3
inline void fromSystemMacro() {}
# 9 "lib/renamed.h"
inline void afterLineDirective() {}
# 2 "user.cpp" 2
# 1 "lib/a.h" 1
inline void inLibrary() {}
struct Extended {
# 1 "plugin.h" 1
void inPlugin() {}
# 4 "lib/a.h" 2
};
# 3 "user.cpp" 2
`)
	out, _ := mustPrune(t, src, Options{Prunable: func(path string, system bool) bool { return system || strings.HasPrefix(path, "lib/") }})
	for _, kept := range []string{"inMain() {}", "inOwn() {}", "fromSystemMacro() {}", "afterLineDirective() {}", "inPlugin() {}"} {
		if !bytes.Contains(out, []byte(kept)) {
			t.Errorf("%s is missing from\n%s", kept, out)
		}
	}
	if bytes.Contains(out, []byte("inLibrary")) {
		t.Errorf("inLibrary is still in\n%s", out)
	}
}

func TestTokensKeepTheirPlaces(t *testing.T) {
	header := "inline void a() {\n}\n" + strings.Repeat("\n", 20) + "inline auto b = R\"(\n)\"; int c(); inline int f() { return missing; }"
	out, _ := mustPrune(t, unit(header, "int x = f() + absent;"), Options{})
	_, err := compile(t, "g++", out, "-c", "-std=c++17")
	for _, place := range []string{"lib.h:24:38: error", "user.cpp:2:15: error"} {
		if err == nil || !strings.Contains(err.Error(), place) {
			t.Errorf("no %s in %v", place, err)
		}
	}
}

func TestWordsThatAMarkerSplitStayApart(t *testing.T) {
	out, _ := mustPrune(t, unit("typedef\n# 1 \"lib.h\"\n       int\n# 1 \"lib.h\" 3\n          T;", "T x;"), Options{})
	if _, err := compile(t, "g++", out, "-c"); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestPruningAddsNoWarningsAndKeepsTheUsers(t *testing.T) {
	src := bytes.Replace(unit("static int helper() { return 1; } inline int unused() { return helper(); }", "int f(int mine) { return 0; }"),
		[]byte(`"lib.h" 1 3`), []byte(`"lib.h" 1`), 1)
	out, _ := mustPrune(t, src, Options{Prunable: func(string, bool) bool { return true }})
	if _, err := compile(t, "g++", out, "-c", "-g", "-Wall", "-Werror"); err != nil {
		t.Error(err)
	}
	if _, err := compile(t, "g++", out, "-c", "-Wall", "-Wextra", "-Werror"); err == nil || !strings.Contains(err.Error(), "mine") {
		t.Errorf("no warning of the user's parameter: %v", err)
	}
}

func TestAnEditToABodyChangesOnlyItsLine(t *testing.T) {
	const header = "inline int f(int x) { return x; }\ninline int g() { return 2; }"
	before, _ := mustPrune(t, unit(header, "int k(int x) {\nreturn f(x) + 1;\n}"), Options{})
	after, _ := mustPrune(t, unit(header, "int k(int x) {\nreturn 20 * f(x);\n}"), Options{})
	if want := bytes.Replace(before, []byte("f(x) + 1"), []byte("20 * f(x)"), 1); !bytes.Equal(after, want) {
		t.Errorf("got\n%s\nwant\n%s", after, want)
	}
}

func TestPragmas(t *testing.T) {
	out, _ := mustPrune(t, unit(`#pragma nv_exec_check_disable
inline void dropped() {
#pragma unroll
#pragma GCC diagnostic push
}
#pragma hd_warning_disable
inline void kept() {}
void weakly();
#pragma weak weakly
`, "void f() { kept(); }"), Options{})
	for text, want := range map[string]bool{
		"nv_exec_check_disable": false, "unroll": false, "diagnostic push": true,
		"hd_warning_disable\ninline void kept": true, "void weakly();": true, "weak weakly": true,
	} {
		if bytes.Contains(out, []byte(text)) != want {
			t.Errorf("%q kept: want %v in\n%s", text, want, out)
		}
	}
}

func TestWhatCUDAEmits(t *testing.T) {
	out, _ := mustPrune(t, unit(`template <class T> __attribute__((global)) void kernel() {}
inline void launcher() { kernel<int><<<1, 1>>>(); }
static __attribute__((global)) void plainKernel() {}
static __attribute__((constant)) const int table[2] = {};
struct Tag {}; inline constexpr Tag deviceInOtherPass;
extern "C" unsigned __cudaPushCallConfiguration(int);
inline __attribute__((device)) void unused() {}
inline Tag early() { int mine; return (void)mine, Tag(); }`,
		"template <class T> __attribute__((global)) void mine() {}"), Options{CUDA: true})
	for word, want := range map[string]bool{
		"launcher": true, "plainKernel": true, "table": true, "deviceInOtherPass": true, "__cudaPush": true, "unused": false,
		"early": false,
	} {
		if bytes.Contains(out, []byte(word)) != want {
			t.Errorf("%s kept: want %v in\n%s", word, want, out)
		}
	}
}

func TestWhatIsNotUnderstoodStays(t *testing.T) {
	out, stats := mustPrune(t, unit("namespace a { void f(); void g(); } __future_keyword int x y(f);", ""), Options{})
	if stats.Unclassified != 1 || !bytes.Contains(out, []byte("y(f)")) || !bytes.Contains(out, []byte("f()")) || bytes.Contains(out, []byte("g()")) {
		t.Errorf("%+v\n%s", stats, out)
	}
}

func TestAssertionsStayWithTheirClasses(t *testing.T) {
	out, _ := mustPrune(t, unit(`struct A {}; struct B {}; static_assert(sizeof(A) == 2); static_assert(sizeof(B) == 3); static_assert(1 == 4);`, "A a;"), Options{})
	if !bytes.Contains(out, []byte("== 2")) || bytes.Contains(out, []byte("== 3")) || !bytes.Contains(out, []byte("== 4")) {
		t.Errorf("got\n%s", out)
	}
}

func TestTextThatCannotBeFollowedIsUnchanged(t *testing.T) {
	var crowd strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&crowd, "inline namespace n%d { int v; }", i)
	}
	for reason, src := range map[string][]byte{
		"1024 others":     unit(crowd.String(), "int w = v;"),
		"line marker":     []byte("int x;"),
		"pair up":         unit("void f() {", ""),
		"not a C++ token": unit("@", ""),
		"#include":        unit("#include <a>", ""),
		"namespace":       unit("using namespace nowhere;", ""),
		"1024 deep":       unit(strings.Repeat("(", 2000)+strings.Repeat(")", 2000), ""),
	} {
		if out, stats := Prune(src, Options{}); !bytes.Equal(out, src) || !strings.Contains(stats.Skipped, reason) {
			t.Errorf("%s: got %+v", reason, stats)
		}
	}
}

// An operator that only a conversion to a large class could reach is declared, so that overload resolution is right.
// If it is picked after all, the compile must fail rather than leave a symbol undefined.
func TestFarFetchedCandidatesAreTrapped(t *testing.T) {
	var members strings.Builder
	for i := range 100 {
		fmt.Fprintf(&members, "void m%d();", i)
	}
	header := "struct S {}; struct Large { Large(S) {} " + members.String() + "}; inline char operator+(const Large&, const Large&) { return -7; }"
	for _, compiler := range []string{"g++", "clang++"} {
		out, _ := mustPrune(t, unit(header, `static_assert(sizeof(S() + S()) == 1, "");`), Options{})
		if _, err := compile(t, compiler, out, "-c"); err != nil || bytes.Contains(out, []byte("-7")) {
			t.Errorf("unevaluated: %v\n%s", err, out)
		}
		out, _ = mustPrune(t, unit(header, "int f() { return S() + S(); }"), Options{})
		if _, err := compile(t, compiler, out, "-c", "-O2"); err == nil || !strings.Contains(err.Error(), "pruned") {
			t.Errorf("evaluated: %v", err)
		}
	}
}

// Each way to wake an abstract class must keep all that its table of virtual functions needs. Where the guess that it
// sleeps is wrong, the compile must fail rather than leave a symbol undefined.
func TestAbstractClasses(t *testing.T) {
	const base = `inline int helper() { return 777; }
	struct A { virtual int pure() = 0; virtual int key(); virtual int other() { return helper(); } int operator()() { return helper(); } };
	A* pointer(); template <class B> struct Mixin : B { int pure() { return 1; } };`
	for name, c := range map[string]struct {
		header, user string
		trapped      bool
	}{
		"a derived class":      {"struct D : A { int pure() { return 1; } };", "void* f() { return new D; }", false},
		"through an alias":     {"using B = A; struct D : B { int pure() { return 1; } };", "void* f() { return new D; }", false},
		"through a using":      {"namespace n { using ::A; struct D : A { int pure() { return 1; } }; }", "void* f() { return new n::D; }", false},
		"a local class":        {"inline void* g() { struct D : A { int pure() { return 1; } }; return new D; }", "void* f() { return g(); }", false},
		"the user names it":    {"", "int f(A& a) { return a(); }", false},
		"a mixin":              {"inline void* g() { return new Mixin<A>; }", "void* f() { return g(); }", true},
		"an unnamed operator":  {"", "int f() { return (*pointer())(); }", true},
		"its table is in here": {"int A::key() { return 1; }", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out, _ := mustPrune(t, unit(base+c.header, c.user), Options{})
			_, err := compile(t, "g++", out, "-c", "-O2")
			if trapped := err != nil && strings.Contains(err.Error(), "pruned"); trapped != c.trapped || !trapped && (err != nil || !bytes.Contains(out, []byte("777"))) {
				t.Errorf("trapped is %t: %v\n%s", trapped, err, out)
			}
		})
	}
}

func TestStandardLibrary(t *testing.T) {
	for compiler, standard := range map[string]string{"g++": "-std=c++20", "clang++": "-std=c++17"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			src, err := exec.Command(compiler, standard, "-E", "testdata/standard_library.cpp").Output()
			if err != nil {
				t.Fatal(err)
			}
			pruned, stats := mustPrune(t, src, Options{})
			if stats.KeptTokens > stats.Tokens*2/3 {
				t.Errorf("little was dropped: %+v", stats)
			}
			const want = "a=3 b=1 | 2.5 text | 1500 | (0,2) | caught"
			if got, err := output(t, compiler, pruned, standard); err != nil || got != want {
				t.Errorf("got %q, want %q: %v", got, want, err)
			}
		})
	}
}

// FuzzPrune checks that no text makes Prune fail, grow the user's code or give two answers.
func FuzzPrune(f *testing.F) {
	for _, rules := range [][]rule{lookupRules, overloadRules, memberRules, effectRules} {
		for _, r := range rules {
			f.Add(r.header, r.user)
		}
	}
	f.Fuzz(func(t *testing.T, header, user string) {
		first, stats := Prune(unit(header, user), Options{CUDA: true})
		if strings.HasPrefix(stats.Skipped, internalError) || stats.KeptTokens > stats.Tokens {
			t.Fatalf("%+v", stats)
		}
		if second, _ := Prune(unit(header, user), Options{CUDA: true}); !bytes.Equal(first, second) {
			t.Fatalf("two runs differ:\n%s\n%s", first, second)
		}
	})
}

// BenchmarkPrune prunes generated headers of about 3 million tokens, as many as torch's, and of ten times that.
func BenchmarkPrune(b *testing.B) {
	for _, libraries := range []int{1000, 10000} {
		var header, user strings.Builder
		for i := range libraries {
			// The seeds repeat, so that the same share of each text is reached.
			h, u := generate(uint64(i%1000), fmt.Sprint("lib", i))
			if header.WriteString(h); i%20 == 0 {
				user.WriteString(u)
			}
		}
		src := unit(header.String(), user.String())
		b.Run(fmt.Sprint(libraries), func(b *testing.B) {
			var stats Stats
			for b.Loop() {
				_, stats = Prune(src, Options{})
			}
			b.ReportMetric(float64(stats.Tokens), "tokens")
			b.ReportMetric(float64(stats.KeptTokens), "kept")
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(stats.Tokens), "ns/token")
		})
	}
}

// NVIDIA's front end instantiates the parameters of a candidate before it finds that deduction fails.
func TestCandidatesHaveCompleteTypes(t *testing.T) {
	out, _ := mustPrune(t, unit(`struct In { int inside; }; struct Out { int outside; }; template <class T> struct Pair {}; template <class T> struct Box { T held; };
struct S { void f(int, int); template <class T> void f(Pair<T>, Box<In>); void g(Box<Out>); };`, "void use(S s) { s.f(0, 0); }"), Options{})
	if !bytes.Contains(out, []byte("inside")) || bytes.Contains(out, []byte("outside")) {
		t.Errorf("got\n%s", out)
	}
}
