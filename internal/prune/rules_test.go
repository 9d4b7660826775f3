package prune

import (
	"bytes"
	"strings"
	"testing"
)

// A rule is a header, a user's file whose run() returns want, and words that pruning must remove. In most of them the
// program would still compile, and return something else, if too much were dropped.
type rule struct{ name, header, user, want, gone string }

const printRun = `
extern "C" int printf(const char*, ...);
int main() { printf("%d", run()); }`

var lookupRules = []rule{
	{"qualified names", `namespace a { inline int f() { return 1; } } namespace b { inline int f() { return 777; } }`,
		`int run() { return a::f(); }`, "1", "777"},
	{"using-directives and inline namespaces",
		`namespace a { inline namespace v { inline int f(int) { return 1; } } }
		namespace b { using namespace a; } namespace c = b; inline int f(long) { return 2; }`,
		`int run() { using namespace c; return f(0); }`, "1", ""},
	{"a local namespace alias", `namespace a::b { inline int f() { return 1; } }`,
		`int run() { namespace x = a::b; return x::f(); }`, "1", ""},
	{"a using-declaration passes uses on",
		`namespace a { inline int f(int) { return 1; } inline int f(int, int, int) { return 777; } } namespace b { using a::f; inline int f(long) { return 2; } }`,
		`int run() { return b::f(0); }`, "1", "777"},
	{"look-up by arguments",
		`namespace a { struct S {}; inline int f(S) { return 1; } } namespace b { inline int f(int) { return 777; } }
		template <class T> int f(T) { return 2; } inline a::S make() { return {}; }`,
		`int run() { return f(make()); }`, "1", "777"},
	{"look-up by a lambda's namespace",
		`namespace a { inline auto make() { return [] {}; } template <class T> int f(T) { return 1; } } inline int f(...) { return 2; }`,
		`int run() { return f(a::make()); }`, "1", ""},
	{"a local using-declaration turns look-up by arguments back on",
		`namespace a { struct S {}; inline int f(S) { return 1; } } namespace b { template <class T> int f(T) { return 2; } }
		struct C { int f() { using b::f; return f(a::S()); } };`,
		`int run() { return C().f(); }`, "1", ""},
	{"an overload that fits no call still hides others",
		`inline int f(int) { return 0; }
		namespace a { struct Unused {}; void f(Unused, Unused);
		template <class T> auto test(T x) -> decltype(f(x)) { return 2; } inline int test(...) { return 1; } }`,
		`int run() { return a::test(0) + f(0); }`, "1", ""},
	{"a later declaration hides nothing",
		`inline int f() { return 1; } namespace a { inline int g() { return f(); } inline int f() { return 2; } }`,
		`int run() { return a::g(); }`, "1", ""},
	{"a name stays declared from where it is first looked up",
		`struct A {}; struct B {}; namespace a { void f(A, A); } namespace b { using a::f; } namespace a { inline int f(B) { return 1; } }`,
		`int run() { using b::f; return a::f(B()); }`, "1", ""},
	{"a template argument in an enumerator declares nothing",
		`constexpr int n = 1; template <int, int V, int> struct W { enum { v = V }; }; struct S { enum { a = W<0, n, 0>::v }; static int f() { return n; } };`,
		`int run() { return S::f(); }`, "1", ""},
	{"a return type is looked up outside the function's namespace",
		`struct R { int v = 1; }; namespace a { struct R; ::R f(); typedef int T; } typedef R T; inline T a::f() { return {}; }`,
		`int run() { return a::f().v; }`, "1", ""},
	{"the name of a base class",
		`struct B {}; namespace a { struct B {}; } struct D : a::B { int f(B) { return 1; } int f(...) { return 2; } };`,
		`int run() { return D().f(a::B()); }`, "1", ""},
	{"a function as the last template argument",
		`template <class> int f() { return 1; } template <int (*P)()> struct W { static int g() { return P(); } };`,
		`int run() { return W<f<int>>::g(); }`, "1", ""},
	{"a local variable hides only within its block",
		`inline int f() { return 1; } inline int call(int (*p)()) { return p(); } inline int g() { { int f = 0; (void)f; } return call(f); }`,
		`int run() { return g(); }`, "1", ""},
	{"a type named like a namespace", `namespace a {} struct S { static int f() { return 1; } }; template <class a> int g() { return a::f(); }`,
		`int run() { return g<S>(); }`, "1", ""},
	{"a local class with a base", `struct B { int f() { return 1; } }; inline int f() { return 2; }`,
		`int run() { struct L : B { int g() { return f(); } }; return L().g(); }`, "1", ""},
	{"hidden friends", `namespace a { struct S { friend int f(S) { return 1; } friend int g(S) { return 777; } }; } inline int f(...) { return 2; }`,
		`int run() { return f(a::S()); }`, "1", "777"},
	{"a friend defined in a class that nothing names", `int f(); struct S { friend int f() { return 1; } };`,
		`int run() { return f(); }`, "1", ""},
	{"enumerators", `enum { one = 1 }; enum Unused { other }; typedef enum { two = 2 } E;`,
		`int run() { return two - one; }`, "1", "Unused"},
	{"a comparison among template parameters",
		`constexpr int n = 1; template <bool B = n < 2> struct S { static const int v = B; }; struct Unused {};`,
		`int run() { return S<>::v; }`, "1", "Unused"},
	{"declarators of all shapes",
		`typedef int (*F)(int), Row[2]; inline int (id)(int x) { return x; } inline int (*pick(int))(int) { return id; }
		struct S { int m = 1; }; static int S::*const member = &S::m; inline int (*unused(int))(int) { return 0; }`,
		`int run() { F f = pick(0); Row r = {S().*member}; return f(r[0]); }`, "1", "unused"},
}

var overloadRules = []rule{
	{"default arguments from another declaration",
		`struct D {}; inline int f(int, D = D()); inline int f(int, D) { return 1; } inline int f(long) { return 2; }`,
		`int run() { return f(0); }`, "1", ""},
	{"packs", `inline int f(int, int, int) { return 1; } inline int f(...) { return 2; } template <class... T> int g(T... x) { return f(x...); }`,
		`int run() { return g(1, 2, 3); }`, "1", ""},
	{"commas in template arguments", `template <int, int> constexpr int v = 0; inline int f(int) { return 1; } inline int f(...) { return 2; }`,
		`int run() { return f(v<1, 2>); }`, "1", ""},
	{"conversion to a class that nothing names",
		`struct W { W(int) {} }; struct E { explicit E(int) {} }; inline int f(W) { return 1; } inline int f(E) { return 777; } inline int f(...) { return 2; }`,
		`int run() { return f(0); }`, "1", "777"},
	{"inherited constructors", `struct B { B(int) {} }; struct W : B { using B::B; }; inline int f(W) { return 1; } inline int f(...) { return 2; }`,
		`int run() { return f(0); }`, "1", ""},
	{"braced lists", `struct P { int x, y; }; inline int f(P) { return 1; } inline int f(char) { return 2; }`,
		`int run() { return f({1, 2}); }`, "1", ""},
	{"explicit template arguments allow conversions",
		`template <class T> struct W { W(T) {} }; template <class T> int f(W<T>) { return 1; } template <class T> int f(...) { return 2; }`,
		`int run() { return f<int>(0); }`, "1", ""},
	{"deduction allows none",
		`template <class T> struct Unused { Unused(T) {} }; template <class T> int f(Unused<T>) { return 2; } inline int f(long) { return 1; }`,
		`int run() { return f(0); }`, "1", "Unused"},
	{"a class that converts to anything",
		`struct Any { template <class T> operator T() const { return T(); } }; struct S {}; inline int f(S) { return 1; } inline int f(...) { return 2; }`,
		`int run() { return f(Any()); }`, "1", ""},
	{"the address of a function", `struct S {}; inline int f(S) { return 0; }`, `int run() { auto p = &f; return p != nullptr; }`, "1", ""},
	{"operators by their operands",
		`namespace a { struct S {}; struct Unused {}; struct W { W(S) {} };
		inline int operator+(W, W) { return 1; } inline int operator-(Unused, S) { return 2; } }`,
		`int run() { return a::S() + a::S(); }`, "1", "Unused"},
	{"operators on enums", `enum E { e }; inline int operator|(E, E) { return 1; }`, `int run() { return e | e; }`, "1", ""},
	{"operator new", `inline int used; inline void* operator new(decltype(sizeof 0), int x) { used = x; return &used; }`,
		`int run() { new (1) char; return used; }`, "1", ""},
	{"literal suffixes", `constexpr int operator""_a(unsigned long long) { return 1; } constexpr int operator"" _b(char) { return 777; }`,
		`int run() { return 5_a; }`, "1", "777"},
	{"specialisations",
		`struct A {}; struct Unused {}; template <class> struct W {}; using Alias = W<A>;
		template <class T> struct Trait { enum { v = 2 }; }; template <> struct Trait<Alias> { enum { v = 1 }; };
		template <> struct Trait<W<Unused>> { enum { v = 3 }; };`,
		`int run() { return Trait<W<A>>::v; }`, "1", "Unused"},
	{"a specialisation whose arguments are computed",
		`template <class> struct Is { using type = void; }; template <class T, class = void> struct Trait { enum { v = 2 }; };
		template <class T> struct Trait<T, typename Is<T>::type> { enum { v = 1 }; };`,
		`int run() { return Trait<int>::v; }`, "1", ""},
	{"a template parameter named like a class",
		`struct T {}; template <class> struct Trait { enum { v = 2 }; }; template <class T> struct Trait<T*> { enum { v = 1 }; };`,
		`int run() { return Trait<int*>::v; }`, "1", ""},
	{"specialisations of functions, members and variables",
		`namespace a { template <class T> int f(T) { return 0; } template <class T> struct S { int g() { return 0; } }; template <class> constexpr int v = 0; }
		template <> inline int a::f(int) { return 1; } template <> inline int a::S<int>::g() { return 2; } template <> constexpr int a::v<int> = 4;`,
		`int run() { return a::f(0) + a::S<int>().g() + a::v<int>; }`, "7", ""},
	{"deduction guides", `template <class T> struct S { S(T) {} enum { size = sizeof(T) }; }; S(int) -> S<char>;`,
		`int run() { S s(0); return s.size; }`, "1", ""},
	{"concepts", `template <class T> concept Small = sizeof(T) == 1; template <class T> concept Unused = true;
		template <class T> requires Small<T> && requires(T x) { +x; } int f(T) { return 1; } template <class T> int f(T) { return 2; }`,
		`int run() { return f('a'); }`, "1", "Unused"},
}

var memberRules = []rule{
	{"uncalled members keep their declarations alone",
		`struct Big { int secret; }; inline int helper() { return 777; }
		struct S { int f() { return 1; } Big g(Big) { return {helper()}; } };`,
		`int run() { return S().f(); }`, "1", "helper secret"},
	{"detection of members",
		`struct S { using type = int; int f(int) const; }; template <class T> auto has(T x) -> decltype(typename T::type(x.f(0))) { return 1; }
		inline int has(...) { return 2; }`, `int run() { return has(S()); }`, "1", ""},
	{"a member that fits no call still hides its base's",
		`struct B { int f() { return 2; } }; struct D : B { int f(int, int) { return 0; } };
		template <class T> auto test(T x) -> decltype(x.f()) { return 2; } inline int test(...) { return 1; }`,
		`int run() { return test(D()); }`, "1", ""},
	{"virtual functions",
		`struct B { virtual int unnamed() { return 0; } virtual int f() { return 2; } }; struct D : B { int unnamed(); int f() { return 1; } };
		inline int D::unnamed() { return 3; }`, `int run() { D d; B& b = d; return b.f(); }`, "1", ""},
	{"members defined outside their class",
		`template <class T> struct S { struct In; int f(); int g(); static int v; }; template <class T> struct S<T>::In { int h(); };
		template <class T> int S<T>::In::h() { return v; } template <class T> int S<T>::f() { return In().h(); }
		template <class T> int S<T>::g() { return 777; } template <class T> int S<T>::v = 1;`,
		`int run() { return S<int>().f(); }`, "1", "777"},
	{"every way to call a member",
		`struct B { int a() { return 1; } int b() { return 2; } int c() { return 4; } template <int N> int d() { return N; } int e() { return 16; } };
		struct D : B { using B::e; };`,
		`int run() { D x; auto p = &B::a; return (x.*p)() + (x.b)() + x.B::c() + x.d<8>() + x.e(); }`, "31", ""},
	{"constant expressions in uncalled members",
		`constexpr int n() { return 1; } inline auto deduced() { return 'a'; } template <int> struct W {};
		struct M { static constexpr int m() { return n(); } }; struct S { W<M::m()> f(decltype(deduced()) = deduced()); };`,
		`int run() { return sizeof(S); }`, "1", ""},
	{"range-for and structured bindings",
		`namespace std { template <class> struct tuple_size; template <decltype(sizeof 0), class> struct tuple_element; }
		namespace a { struct R { int v[1] = {1}; }; inline int* begin(R& r) { return r.v; } inline int* end(R& r) { return r.v + 1; }
		struct T { int x = 0; template <int> int get() { return 2; } }; }
		template <> struct std::tuple_size<a::T> { static const int value = 1; }; template <> struct std::tuple_element<0, a::T> { using type = int; };`,
		`int run() { a::R r; auto [sum] = a::T(); for (int x : r) sum += x; return sum; }`, "3", ""},
	{"layout", "#pragma pack(push, 1)\nstruct Unused {}; struct S { char a; int : 8; union { int u; }; struct { char z; } n; };\n#pragma pack(pop)",
		`int run() { return sizeof(S); }`, "7", "Unused"},
}

// abstract has a table of virtual functions in no file, so a program that makes one does not link.
const abstract = `struct Secret { int secret = 0; }; inline int helper() { return 777; }
	struct Abstract { Abstract() : s{helper()} {} virtual int pure() = 0; virtual int key(); virtual int other() { return helper(); }
	int operator()() { return helper(); } int get() { return n + 1; } int n = 1; Secret* unused; Secret s; };
	inline Abstract* pointer() { alignas(8) static char room[64]; return reinterpret_cast<Abstract*>(room); }`

var abstractRules = []rule{
	{"a pointer to an abstract class runs only the named members", abstract, `int run() { return pointer()->get(); }`, "1", "777"},
	{"an idle parameter's class is only declared",
		`struct Big { int secret; }; struct S { virtual int f(Big&, Big* unused) { return 2; } virtual int g() { return 1; } };`,
		`int run() { return S().g(); }`, "1", "secret"},
	{"a parameter that is used is not idle",
		`struct Big { int get() { return 1; } }; inline int f(Big* p) { return p ? p->get() : sizeof(*p); }`,
		`int run() { return f(nullptr); }`, "1", ""},
	{"an alias may make a reference bind a temporary",
		`struct W { W(int) {} }; typedef const W Constant; inline int f(Constant&) { return 1; } inline int f(...) { return 2; }`,
		`int run() { return f(0); }`, "1", ""},
	{"no parameter is idle in a function whose type is taken apart",
		`struct Big { char a[3]; }; inline void f(Big*) {} inline void first() { f(nullptr); }
		template <class T, int = sizeof(T)> int size(void (*)(T*)) { return sizeof(T); } inline int size(...) { return 0; }
		inline int later() { return size(f); } inline int last() { return later(); }`,
		`int run() { first(); return last(); }`, "3", ""},
}

const counter = `inline int count; inline int note() { return ++count; } struct Note { Note(int = 0) { note(); } };`

var effectRules = []rule{
	{"initialisers",
		counter + `static int a = note(); inline int b = note(); namespace { Note c; } const Note d{}; static const int one = 1, e = note();
		static Note f(one); static Note g(int(1)); struct S { static inline int h = note(); }; static const int unused[] = {1, 2};`,
		`int run() { return count; }`, "8", "unused"},
	{"tables of addresses", `inline int f() { return 777; } struct Entry { int (*p)(); }; static Entry table[] = {{f}, {nullptr}};`,
		`int run() { return 1; }`, "1", "777"},
	{"a member's default initialiser", counter + `struct S { int x = note(); }; static S s;`, `int run() { return count; }`, "1", ""},
	{"constructor attributes", counter + `__attribute__((constructor)) static inline void start() { note(); }`,
		`int run() { return count; }`, "1", ""},
	{"a static member that unused code instantiates",
		counter + `template <class T> struct Registry { static int id; static Note n; }; template <class T> int Registry<T>::id = note();
		template <class T> Note Registry<T>::n; template <class T> int idOf() { return (void)&Registry<T>::n, Registry<T>::id; }
		inline int unused() { return idOf<char>(); } struct Plain { int f() { return idOf<long>(); } }; inline int other() { return 777; }`,
		`int run() { return count; }`, "4", "777"},
	{"a specialisation for such a template",
		counter + `template <class T> struct Registry { static inline int id = note(); }; template <class T> struct Trait { static int f() { return 0; } };
		template <class T> struct Trait<Registry<T>> { static int f() { return Registry<T>::id; } };
		inline int unused() { return Trait<Registry<int>>::f(); } inline int other() { return Trait<int>::f() + 777; }`,
		`int run() { return count; }`, "1", "777"},
	{"explicit instantiations", `template <class T> struct S { int f() { return 1; } }; template struct S<int>;`,
		`extern "C" int _ZN1SIiE1fEv(void*); int run() { return _ZN1SIiE1fEv(nullptr); }`, "1", ""},
	{"definitions with external linkage", `extern "C" int defined() { return 1; } extern "C" { int variable = 2; extern const int constant; const int constant = 4; }`,
		`extern int f() asm("defined"); extern int v asm("variable"); extern int c asm("constant"); int run() { return f() + v + c; }`, "7", ""},
}

func TestRules(t *testing.T) {
	for _, rules := range [][]rule{lookupRules, overloadRules, memberRules, abstractRules, effectRules} {
		for _, r := range rules {
			t.Run(r.name, func(t *testing.T) {
				t.Parallel()
				src := unit(r.header, r.user+printRun)
				pruned, stats := mustPrune(t, src, Options{})
				if stats.Unclassified != 0 {
					t.Errorf("%d declarations were not understood", stats.Unclassified)
				}
				for word := range strings.FieldsSeq(r.gone) {
					if bytes.Contains(pruned, []byte(word)) {
						t.Errorf("%s is still in\n%s", word, pruned)
					}
				}
				if got, err := output(t, "gcc", pruned, "-std=c++20", "-fno-rtti", "-fno-exceptions"); err != nil || got != r.want {
					plain, _ := output(t, "g++", src, "-std=c++20")
					t.Errorf("got %q, want %q (unpruned: %q): %v\n%s", got, r.want, plain, err, pruned)
				}
			})
		}
	}
}
