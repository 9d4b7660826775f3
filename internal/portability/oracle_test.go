package portability

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var (
	oracleSeed  = flag.Uint64("oracle.seed", 1, "the seed of the generated signatures")
	oraclePairs = flag.Int("oracle.pairs", 4000, "how many pairs of signatures to generate")
)

const oracleTypes = `#pragma once
#include <stddef.h>
#include <stdint.h>
#define RESTRICT __restrict__
#define CONST const
namespace at { class Tensor { void* p; }; enum class Kind : char { a }; }
namespace torch { using namespace at; }
namespace alias = at;
namespace lib { inline namespace v1 { struct Shape { struct Dim {}; typedef Dim Axis; }; } using at::Kind; }
struct S {}; union U {}; enum E { e }; typedef struct { int x; } Plain;
template <class T, int N = 2> struct Vec {};
template <class T> using Ptr = T*;
typedef const S ConstS; using Index = int64_t; typedef float* Floats; typedef int Row[3];
typedef void Visit(const S, S); typedef void (*Callback)(S, S); using Ref = S&;
`

// leaves holds types, each in spellings that are one type on Linux.
var leaves = [][]string{
	{"int", "signed", "int32_t"}, {"unsigned", "unsigned int", "uint32_t"}, {"float"}, {"double"}, {"long double"},
	{"bool"}, {"char"}, {"unsigned char", "uint8_t"}, {"short", "short int"}, {"wchar_t"}, {"char16_t"},
	{"long long", "long long int"}, {"decltype(nullptr)"},
	{"int64_t", "int64_t", "int64_t", "Index", "ptrdiff_t", "intptr_t", "long"},
	{"size_t", "size_t", "size_t", "uint64_t", "uintptr_t", "unsigned long"},
	{"at::Tensor", "torch::Tensor", "alias::Tensor", "::at::Tensor"}, {"at::Tensor"}, {"at::Kind", "lib::Kind"},
	{"S", "struct S"}, {"S"}, {"U"}, {"E", "enum E"}, {"Plain"}, {"lib::Shape", "lib::v1::Shape"},
	{"lib::Shape::Dim", "lib::Shape::Axis"}, {"Vec<S>", "Vec<S, 2>"}, {"Vec<int64_t, 3>", "Vec<Index, 3>", "Vec<long, 3>"},
	{"Vec<Vec<float>>"}, {"Vec<void(const S, S)>", "Vec<void(S, S)>"}, {"Vec<const int* __restrict>"},
}

// aliases holds parameters, each in spellings that are one parameter on Linux.
var aliases = [][]string{
	{"ConstS %s", "S %s", "const S %s"},
	{"Floats %s", "float* %s", "const Floats %s", "Ptr<float> %s", "float %s[]", "Floats __restrict %s"},
	{"Row %s", "int* %s", "int %s[4]", "int* const %s"}, {"const Row %s", "const int* %s", "const int %s[]"},
	{"Visit %s", "Visit* %s", "Callback %s", "const Callback %s", "void (*%s)(S, S)"}, {"Ref %s", "const Ref %s", "S& %s"},
}

// A speller writes a declarator's type around a name, each time with a new choice of what gcc ignores.
type speller func(name string) string

type generator struct {
	*rand.Rand
	extra []string // more types: template parameters, and a class of the pair's own
}

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

// mostly returns a function that gives one of the options, nearly always the same one.
func (g *generator) mostly(options ...string) func() string {
	usual := g.pick(options...)
	return func() string {
		if g.IntN(5) == 0 {
			return g.pick(options...)
		}
		return usual
	}
}

func (g *generator) leaf() func() string {
	if len(g.extra) > 0 && g.IntN(2) == 0 {
		return g.mostly(g.pick(g.extra...))
	}
	return g.mostly(leaves[g.IntN(len(leaves))]...)
}

// object returns a type that can be pointed to and be an array's element.
func (g *generator) object(depth int) speller {
	quals := g.pick("", "", "const ", "volatile ")
	if depth > 0 && g.IntN(4) == 0 {
		inner, mark := g.object(depth-1), g.pick("*", "* const ", "* __restrict ")
		if g.IntN(4) == 0 {
			return func(name string) string { return inner(name + "[3]") }
		}
		return func(name string) string { return inner("(" + mark + name + ")") }
	}
	leaf := g.leaf()
	return func(name string) string { return quals + leaf() + " " + name }
}

func (g *generator) parameter(depth int) speller {
	switch g.IntN(12) {
	case 0, 1, 2:
		to, form := g.object(2), g.mostly("(*%s)", "(*%s)", "(* const %s)", "(* __restrict %s)", "(* RESTRICT %s)", "(* volatile %s)", "%s[]", "%s[2]")
		return func(name string) string { return unparenthesize(to(fmt.Sprintf(form(), name))) }
	case 3:
		to, form := g.object(1), g.mostly("%s", "%s", "%s", "__restrict %s")
		mark := g.pick("&", "&&")
		return func(name string) string { return unparenthesize(to("(" + mark + fmt.Sprintf(form(), name) + ")")) }
	case 4:
		form := g.mostly(aliases[g.IntN(len(aliases))]...)
		return func(name string) string { return fmt.Sprintf(form(), name) }
	case 5:
		if depth > 0 {
			forms := [][]string{{"(*%s)", "(* const %s)", "%s"}, {"(S::*%s)", "(S::* const %s)"}, {"(&%s)"}, {"(**%s)"}}
			list, result, form := g.parameters(depth-1, 3), g.leaf(), g.mostly(forms[g.IntN(len(forms))]...)
			return func(name string) string { return result() + " " + fmt.Sprintf(form(), name) + "(" + list(false) + ")" }
		}
	}
	leaf, form := g.leaf(), g.mostly("%s %s", "%s %s", "const %s %s", "%s const %s", "CONST %s %s", "volatile %s %s")
	return func(name string) string { return fmt.Sprintf(form(), leaf(), name) }
}

var needlessParentheses = regexp.MustCompile(`\(([*&][^()]*)\)(\)*)$`)

func unparenthesize(text string) string {
	for needlessParentheses.MatchString(text) {
		text = needlessParentheses.ReplaceAllString(text, "$1$2")
	}
	return text
}

// parameters returns a list in which types repeat, since MSVC's table is what makes qualifiers matter.
func (g *generator) parameters(depth, most int) func(named bool) string {
	list := make([]speller, g.IntN(most+1))
	for i := range list {
		if list[i] = g.parameter(depth); i > 0 && g.IntN(3) == 0 {
			list[i] = list[g.IntN(i)]
		}
	}
	return func(named bool) string {
		parts := make([]string, len(list))
		for i, p := range list {
			name := ""
			if named {
				name = "p" + strconv.Itoa(i)
			}
			parts[i] = p(name)
		}
		return strings.Join(parts, ", ")
	}
}

// A pair is the text of one function in the header that both units read, in the caller and in the definition's file.
type pair struct{ shared, caller, callee string }

func (g *generator) pair(n int) (p pair) {
	name, class := fmt.Sprintf("fn%d_", n), fmt.Sprintf("C%d", n)
	kind := g.pick("free", "free", "free", "namespace", "shared", "declared twice", "member", "copied class", "template", "template", "class key", "long")
	g.extra = map[string][]string{"template": {"T", "W"}, "class key": {"Vec<" + class + "*>"}}[kind]
	most := 4
	if kind == "long" {
		most = 18
	}
	list, leaf, form := g.parameters(2, most), g.leaf(), g.mostly("%s", "%s", "%s", "const %s")
	result := func() string { return fmt.Sprintf(form(), leaf()) }
	if g.IntN(2) == 0 {
		result = g.mostly("void", "void", "void", "void", "const void", "int")
	}
	fixed := result()
	declared, defined := name+"("+list(g.IntN(2) == 0)+")", name+"("+list(true)+")"
	const body = " { for (;;); }"
	use := func(target string) string { return fmt.Sprintf(" auto use%d = &%s;", n, target) }

	switch kind {
	case "namespace":
		open := g.pick("namespace a { namespace b { ", "namespace a::b { inline namespace c { ")
		p.caller = open + result() + " " + declared + ";" + use(name) + " }}"
		p.callee = open + result() + " " + defined + body + " }}"
	case "shared":
		p.shared = fmt.Sprintf(g.pick("%s %s;", "auto %[2]s -> %[1]s;"), fixed, declared)
		p.caller, p.callee = use(name), fixed+" "+defined+body
	case "declared twice":
		first := fmt.Sprintf(g.pick("%s %s; ", "struct "+class+" { friend %s %s; }; "), fixed, name+"("+list(true)+")")
		p.caller, p.callee = fixed+" "+declared+";"+use(name), first+fixed+" "+defined+body
	case "member":
		if strings.Contains(declared+defined, "long") { // On Windows the definition would match no member.
			defined = declared
		}
		p.shared = "struct " + class + " { " + fixed + " " + declared + " const; };"
		p.caller = use(class + "::" + name)
		p.callee = "auto " + class + "::" + defined + " const -> " + fixed + body
	case "copied class":
		access := g.mostly("public: ", "public: ", "private: ", "protected: ", "public: static ")
		p.caller = "struct " + class + " { " + access() + fixed + " " + declared + "; };" + use(class+"::"+name)
		p.callee = "struct " + class + " { " + access() + fixed + " " + defined + "; }; auto " + class + "::" + defined + " -> " + fixed + body
	case "template":
		args := "<" + g.pick("float", "S", "bool", "int*", "const S", "at::Tensor") + ", " + g.pick("int", "S", "long long") + ">"
		head := "template <class T, typename W> "
		p.caller = head + fixed + " " + declared + ";" + use(name+args)
		first, second, _ := strings.Cut(args[1:len(args)-1], ", ")
		instance := strings.NewReplacer("T", class+"T", "W", class+"W")
		spelled := func(text string) string { return templateWord.ReplaceAllStringFunc(text, instance.Replace) }
		p.callee = fmt.Sprintf("%s%s %s%s using %sT = %s; using %sW = %s; template %s %s;", head, fixed, defined, body,
			class, first, class, second, spelled(fixed), spelled(strings.Replace(defined, "(", args+"(", 1)))
	case "class key":
		word := g.mostly("class", "struct")
		p.caller = word() + " " + class + "; " + result() + " " + declared + ";" + use(name)
		p.callee = g.pick("", word()+" "+class+"; ") + word() + " " + class + " {}; " + result() + " " + defined + body
	default:
		p.caller, p.callee = result()+" "+declared+";"+use(name), result()+" "+defined+body
	}
	return p
}

var (
	templateWord = regexp.MustCompile(`\b[TW]\b`)
	symbolName   = regexp.MustCompile(`(?:\?|_Z)[\w?@$]*?fn(\d+)_[\w?@$]*`)
)

// symbols compiles a file and returns the symbol of each generated function.
func symbols(t *testing.T, file string, compiler ...string) map[int]string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), compiler[0], append(compiler[1:], "-std=c++17", "-w", "-fno-access-control", "-S", "-o-", file)...)
	var errs strings.Builder
	cmd.Stderr = &errs
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%.3000s", cmd, err, errs.String())
	}
	found := map[int]string{}
	for line := range strings.Lines(string(out)) {
		if !strings.HasPrefix(line, "de") && !strings.HasPrefix(line, "\t.quad") && !strings.HasPrefix(line, "_Z") {
			continue
		}
		if match := symbolName.FindStringSubmatch(line); match != nil {
			n, _ := strconv.Atoi(match[1])
			found[n] = match[0]
		}
	}
	if len(found) != *oraclePairs {
		t.Fatalf("%v gave %d symbols for %d functions", cmd, len(found), *oraclePairs)
	}
	return found
}

var clangMSVC = []string{"clang", "--target=x86_64-pc-windows-msvc", "-ffreestanding", "-emit-llvm"}

// TestManglingAgreesWithClang compares the rule, and then its fixes, with what two compilers name the functions.
func TestManglingAgreesWithClang(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(*oracleSeed, 0))}
	pairs := make([]pair, *oraclePairs)
	var shared, caller, callee strings.Builder
	for n := range pairs {
		pairs[n] = g.pair(n)
		fmt.Fprintln(&shared, pairs[n].shared)
		fmt.Fprintln(&caller, pairs[n].caller)
		fmt.Fprintln(&callee, pairs[n].callee)
	}
	const include = "#include \"shared.h\"\n"
	writeFiles(t, map[string]string{
		"types.h": oracleTypes, "shared.h": "#include \"types.h\"\n" + shared.String(),
		"caller.cpp": include + caller.String(), "callee.cpp": include + callee.String(),
	})
	gccUse, gccDefined := symbols(t, "caller.cpp", "g++"), symbols(t, "callee.cpp", "g++")
	compare := func(findings []Finding) (faults int) {
		use, defined := symbols(t, "caller.cpp", clangMSVC...), symbols(t, "callee.cpp", clangMSVC...)
		messages, wrong := map[int]string{}, 0
		for _, f := range findings {
			if f.Related.Path != "callee.cpp" { // Nothing calls through a declaration there, so it has no symbol to compare.
				messages[f.Line-2] = f.Message
			}
		}
		for n, p := range pairs {
			fault := gccUse[n] == gccDefined[n] && use[n] != defined[n]
			if fault {
				faults++
			}
			if fault != (messages[n] != "") {
				if wrong++; wrong <= 5 {
					t.Errorf("a fault: %v; the finding: %q\n%s\n%s\n%s\n%s\n%s", fault, messages[n], p.shared, p.caller, p.callee, use[n], defined[n])
				}
			}
		}
		if wrong > 0 {
			t.Fatalf("%d of %d pairs are judged wrongly", wrong, len(pairs))
		}
		return faults
	}
	opt := Options{Paths: []string{"."}, Platform: Windows}
	findings, err := Check(opt)
	if err != nil {
		t.Fatal(err)
	}
	faults := compare(findings)
	if faults < len(pairs)/10 || faults > len(pairs)/2 {
		t.Errorf("%d faults in %d pairs do not try both answers well", faults, len(pairs))
	}

	fixed, remaining, err := Fix(opt)
	if err != nil {
		t.Fatal(err)
	}
	left := compare(remaining)
	if len(fixed) < faults-left || len(fixed) < faults/3 {
		t.Errorf("%d findings were fixed, and %d of %d faults are left", len(fixed), left, faults)
	}
	for n, symbol := range symbols(t, "caller.cpp", "g++") {
		if symbol != gccUse[n] {
			t.Errorf("the fix changed what %s means to gcc", pairs[n].caller)
		}
	}
	t.Logf("%d pairs, %d faults, %d fixed", len(pairs), faults, len(fixed))
}
