package prune

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	programs  = flag.Int("programs", 24, "how many programs TestDifferential generates")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first of them")
)

// TestDifferential compares what pruned and plain builds of generated programs print.
func TestDifferential(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+uint64(*programs); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			header, user := generate(seed, "lib")
			src := unit(header, user+"int main() { lib_user::run(); }")
			flags := []string{"-std=c++17", "-w", "-fno-rtti", "-fno-exceptions"}
			want, err := output(t, "gcc", src, flags...)
			if err != nil {
				t.Fatalf("the generated program is wrong: %v", err)
			}
			pruned, stats := mustPrune(t, src, Options{})
			if stats.KeptTokens == stats.Tokens {
				t.Errorf("nothing was dropped")
			}
			if got, err := output(t, "gcc", pruned, flags...); err != nil || got != want {
				t.Errorf("pruned: %s\nplain:  %s\n%v\n%s", got, want, err, src)
			}
		})
	}
}

// generator writes a library whose few names are overloaded across namespaces and classes, and a user's file that
// probes it. Every function returns a number of its own, and a probe prints -1 for an expression that is ill-formed,
// so a change in what is found, viable, best or ambiguous shows in the output.
type generator struct {
	*rand.Rand
	header, user strings.Builder

	root       string
	namespaces []string
	classes    []string // qualified, as are the next
	types      []string // classes, enums, aliases and built-in types
	templates  []string
	functions  []string
	written    map[string]bool // what must not be defined twice
	last       int
}

func generate(seed uint64, root string) (header, user string) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), root: root, written: map[string]bool{}, types: []string{"int", "double"}}
	fmt.Fprintf(&g.header, `extern "C" int printf(const char*, ...);
namespace %s { inline int noted; inline int note(int n) { noted += n; return n; }
namespace a { namespace b {} inline namespace v {} } namespace c {} namespace d {}
template <class T> struct Trait { static int get() { return 0; } };
template <class T> struct Registry { static int id; }; template <class T> int Registry<T>::id = note(1000 * sizeof(T)); }
`, root)
	for _, name := range []string{"", "::a", "::a::b", "::a::v", "::c", "::d"} {
		g.namespaces = append(g.namespaces, root+name)
	}
	g.class(g.namespaces[1])
	g.template(g.namespaces[4])
	steps := []func(string){
		g.class, g.class, g.class, g.template, g.enum, g.alias, g.using, g.specialisation, g.specialisation, g.initialiser,
		g.function, g.function, g.function, g.function, g.function, g.operator, g.operator, g.operator,
	}
	for range 90 {
		choose(g, steps...)(choose(g, g.namespaces...))
	}
	g.probes()
	return g.header.String(), g.user.String()
}

func choose[T any](g *generator, list ...T) T { return list[g.IntN(len(list))] }

func (g *generator) number() int { g.last++; return g.last }

func (g *generator) once(parts ...string) bool {
	key := strings.Join(parts, " ")
	defer func() { g.written[key] = true }()
	return !g.written[key]
}

func (g *generator) in(namespace, format string, args ...any) {
	fmt.Fprintf(&g.header, "namespace %s { %s }\n", namespace, fmt.Sprintf(format, args...))
}

func (g *generator) name(namespace, prefix string) (plain, qualified string) {
	plain = fmt.Sprint(prefix, g.number())
	return plain, "::" + namespace + "::" + plain
}

func (g *generator) class(namespace string) {
	name, qualified := g.name(namespace, "C")
	base, body, after := "", name+"() {} ", ""
	if len(g.classes) > 0 && g.IntN(3) == 0 {
		base = " : " + choose(g, g.classes...)
	}
	for range g.IntN(5) {
		member, other := choose(g, "f", "g"), choose(g, g.types...)
		params := choose(g, "", "int", "int, int = 0")
		switch kind := g.IntN(8); {
		case kind == 0 && g.once(name, "constructor"):
			body += fmt.Sprintf("%s%s(%s) {} ", choose(g, "", "", "explicit "), name, other)
		case kind == 1 && g.once(name, "conversion"):
			body += fmt.Sprintf("operator %s() const { return {}; } ", other)
		case kind == 2 && g.once(name, "type"):
			body += fmt.Sprintf("using type = %s; ", other)
		case kind == 3 && g.once(name, "friend") && g.once(namespace, member, "const "+qualified+"&"):
			body += fmt.Sprintf("friend int %s(const %s&) { return %d; } ", choose(g, member, "operator-"), name, g.number())
		case kind == 4 && g.once(name, member, params):
			body += fmt.Sprintf("int %s(%s); ", member, params)
			after += fmt.Sprintf("inline int %s::%s(%s) { return %d; } ", name, member, strings.TrimSuffix(params, " = 0"), g.number())
		case kind > 4 && g.once(name, member, params):
			body += fmt.Sprintf("%sint %s(%s) { return %d; } ", choose(g, "", "", "virtual "), member, params, g.number())
		}
	}
	g.in(namespace, "struct %s%s { %s}; %s", name, base, body, after)
	g.classes, g.types = append(g.classes, qualified), append(g.types, qualified)
}

func (g *generator) template(namespace string) {
	name, qualified := g.name(namespace, "W")
	g.in(namespace, "template <class T> struct %[1]s { %[1]s() {} %[2]s%[1]s(T) {} int f() { return %[3]d + ::%[4]s::Trait<T>::get(); } };",
		name, choose(g, "", "explicit "), g.number(), g.root)
	g.templates = append(g.templates, qualified)
}

func (g *generator) enum(namespace string) {
	name, qualified := g.name(namespace, "E")
	g.in(namespace, "enum %s%s { e%s };", choose(g, "", "class "), name, name)
	g.types = append(g.types, qualified)
}

// alias names a specialisation that no other type in the list is, so that signatures differ when their text does.
func (g *generator) alias(namespace string) {
	name, qualified := g.name(namespace, "A")
	target := choose(g, g.templates...) + "<" + choose(g, g.types...) + ">"
	if g.once(target) {
		g.in(namespace, choose(g, "using %[1]s = %[2]s;", "typedef %[2]s %[1]s;"), name, target)
		g.types = append(g.types, qualified)
	}
}

func (g *generator) using(namespace string) {
	if len(g.functions) == 0 || g.IntN(2) == 0 {
		g.in(namespace, "using namespace ::%s;", choose(g, g.namespaces[1:]...))
		return
	}
	name, qualified := g.name(namespace, "u")
	function := choose(g, g.functions...)
	g.in(namespace, "namespace %s { using %s; }", name, function)
	g.functions = append(g.functions, qualified+function[strings.LastIndex(function, "::"):])
}

func (g *generator) specialisation(string) {
	header, pattern := "", choose(g, g.types...)
	if g.IntN(4) == 0 {
		header, pattern = "class T", choose(g, g.templates...)+"<T>"
	}
	if g.once("Trait", pattern) {
		g.in(g.root, "template <%s> struct Trait<%s> { static int get() { return %d; } };", header, pattern, g.number())
	}
}

func (g *generator) initialiser(namespace string) {
	name, _ := g.name(namespace, "i")
	g.in(namespace, choose(g,
		"static int %[1]s = ::%[2]s::note(%[3]d);",
		"inline const int %[1]s{::%[2]s::note(%[3]d)};",
		"struct %[1]s { static inline int v = ::%[2]s::note(%[3]d); };",
		"static struct %[1]s { %[1]s() { ::%[2]s::note(%[3]d); } } %[1]s_;",
		"inline int %[1]s() { return ::%[2]s::Registry<char[%[3]d]>::id; }",
	), name, g.root, g.number())
}

// parameter returns a parameter's type, which may depend on T.
func (g *generator) parameter(types []string) string {
	return fmt.Sprintf(choose(g, "%s", "const %s&", "const %s&", "%s&"), choose(g, choose(g, types...), choose(g, types...), choose(g, g.templates...)+"<T>"))
}

func (g *generator) define(namespace, name string, params []string, tail string) bool {
	list, header := strings.Join(params, ", "), "inline"
	if strings.Contains(list, "<T>") {
		header = "template <class T>"
	}
	if !g.once(namespace, name, list) {
		return false
	}
	g.in(namespace, "%s int %s(%s%s) { return %d; }", header, name, list, tail, g.number())
	return true
}

func (g *generator) function(namespace string) {
	name, params := choose(g, "f", "g"), []string{g.parameter(g.types)}
	switch g.IntN(6) {
	case 0, 1:
		params = append(params, g.parameter(g.types))
	case 2:
		params[0] = choose(g, g.types...) + "*"
	}
	if g.define(namespace, name, params, choose(g, "", "", "", ", char = 0")) {
		g.functions = append(g.functions, "::"+namespace+"::"+name)
	}
}

func (g *generator) operator(namespace string) {
	params := []string{g.parameter(g.types[2:]), g.parameter(g.types)}
	if g.IntN(2) == 0 {
		slices.Reverse(params)
	}
	g.define(namespace, "operator"+choose(g, "+", "==", "<<"), params, "")
}

// probes writes the user's file. It names few types, so that most of the library can go.
func (g *generator) probes() {
	types := []string{"int", choose(g, g.types...), choose(g, g.types...), choose(g, g.classes...)}
	trait := "::" + g.root + "::Trait"
	var calls strings.Builder
	fmt.Fprintf(&g.user, "namespace %s_user {\n", g.root)
	if g.IntN(2) == 0 {
		fmt.Fprintf(&g.user, "using namespace ::%s;\n", choose(g, g.namespaces...))
	}
	for i := range 1 + g.IntN(6) {
		name := choose(g, "f", "g")
		qualified := choose(g, append(g.functions, name)...)
		expression := choose(g, name+"(x)", name+"(x, y)", qualified+"(x)", qualified+"(x, y)", qualified+"({x})", qualified+"(&x)", qualified+"(nullptr, y)", name+"(&x)",
			"x."+name+"()", "x."+name+"(y)",
			"x + y", "x == y", "x << y", "-x", trait+"<X>::get()", trait+"<typename X::type>::get()")
		fmt.Fprintf(&g.user, "template <class X, class Y> auto p%[1]d(X x, Y y, int) -> decltype(int(%[2]s)) { return int(%[2]s); }\n"+
			"template <class X, class Y> int p%[1]d(X, Y, long) { return -1; }\n", i, expression)
		for _, x := range types {
			for _, y := range types {
				fmt.Fprintf(&calls, "printf(\"%%d \", p%d(%s(), %s(), 0));\n", i, x, y)
			}
		}
	}
	fmt.Fprintf(&g.user, "void run() {\n%sprintf(\"%%d\", ::%s::noted); } }\n", &calls, g.root)
}
