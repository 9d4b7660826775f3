package gazelle

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/bazelbuild/bazel-gazelle/config"
	"github.com/bazelbuild/bazel-gazelle/label"
	"github.com/bazelbuild/bazel-gazelle/language"
	"github.com/bazelbuild/bazel-gazelle/repo"
	"github.com/bazelbuild/bazel-gazelle/resolve"
	"github.com/bazelbuild/bazel-gazelle/rule"
	"github.com/google/go-cmp/cmp"
)

// expect checks that text has each part, or with a leading ! lacks it.
func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if rest, absent := strings.CutPrefix(part, "!"); strings.Contains(text, rest) == absent {
			t.Errorf("want %s in:\n%s", part, text)
		}
	}
}

const binding = "PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {}\n"

func TestOnlyCompiledCodeDecidesAKind(t *testing.T) {
	const (
		operators = "TORCH_LIBRARY(m, m) {}\n"
		onWindows = "#ifdef _WIN32\nPyMODINIT_FUNC PyInit__m(void) { return NULL; }\n#endif\n"
		byMacro   = "#ifdef BIND\n" + binding + "#endif\n"
		cases     = "#ifdef CHECKS\nTEST(A, B) {}\n#endif\n"
		library   = `kind = "library"`
	)
	setup := func(macros string) string {
		return "setup(ext_modules=[CUDAExtension('_m', ['m.cu'], define_macros=[" + macros + "])])"
	}
	program := func(defines string) string {
		return "project(p CUDA)\nadd_executable(m m.cu)\ntarget_compile_definitions(m PRIVATE " + defines + ")\n"
	}
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"an init function for Windows alone": {files{"setup.py": setup(""), "m.cu": onWindows + operators}, library},
		"the same with no description":       {files{"m.cu": onWindows + operators}, library},
		"a binding that is off":              {files{"setup.py": setup(""), "m.cu": byMacro + operators}, library},
		"a binding that is on":               {files{"setup.py": setup("('BIND', None)"), "m.cu": byMacro + operators}, "!" + library},
		"a condition that is not known":      {files{"setup.py": setup(""), "m.cu": "#if PY_MAJOR_VERSION >= 3\n" + binding + "#endif\n"}, "!" + library},
		"a binding inside a macro":           {files{"setup.py": setup(""), "m.cu": "#define INIT(x) PyInit_##x\n#if 0\nint i;\n#endif\n"}, "!" + library},
		"one of two names":                   {files{"m.cu": "#ifndef OTHER\nNB_MODULE(a, m) {}\n#else\nNB_MODULE(b, m) {}\n#endif\n"}, `name = "a"`},
		"one of two mains":                   {files{"m.cu": "#ifndef _WIN32\nint main() {}\n#else\nint main() {}\n#endif\n"}, "cuda_binary("},
		"one main with two heads":            {files{"m.cu": "#ifdef _WIN32\nint main(int, char**) {\n#else\nint main() {\n#endif\n}\n"}, "cuda_binary("},
		"a library with cases that are off":  {files{"m.cu": cases}, "cuda_library("},
		"a test with cases that are off":     {files{"m_test.cu": cases}, "cuda_test("},
		"a program with cases that are off":  {files{"CMakeLists.txt": program("A"), "m.cu": cases}, "cuda_binary("},
		"a program with cases that are on":   {files{"CMakeLists.txt": program("CHECKS"), "m.cu": cases}, "cuda_test("},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := run(t, workspace(t, c.files))
			expect(t, got["BUILD.bazel"], c.want)
		})
	}

	t.Run("a binding that is turned off later", func(t *testing.T) {
		root := workspace(t, files{"m.cu": byMacro + operators})
		for _, step := range [][2]string{{"('BIND', None)", "!" + library}, {"", library}} {
			write(t, root, files{"setup.py": setup(step[0])})
			got, _ := run(t, root)
			expect(t, got["BUILD.bazel"], step[1])
		}
	})
}

func TestAnIncludeOfAMacro(t *testing.T) {
	for name, c := range map[string]struct {
		source, defines string
		want            []string
	}{
		"defined in the file":   {"#define CONFIG <conf/a.h>\n", "A", []string{"conf/a.h", "conf/deep.h", ":cublas", "!conf/b.h"}},
		"defined by the target": {"#ifndef CONFIG\n#define CONFIG <conf/a.h>\n#endif\n", `CONFIG="conf/b.h"`, []string{`"conf/b.h",`, "!conf/a.h"}},
		"chosen in a header":    {"#include \"choose.h\"\n", "A", []string{"conf/a.h", "conf/deep.h", "conf/b.h", "!:cublas"}},
		"defined again":         {"#define CONFIG <conf/a.h>\n#include CONFIG\n#undef CONFIG\n#define CONFIG <conf/b.h>\n", "A", []string{"conf/b.h", ":cublas"}},
		"not a header's name":   {"#define CONFIG 1\n", "A", []string{"m.cu", "!conf/"}},
	} {
		t.Run(name, func(t *testing.T) {
			project := files{
				"CMakeLists.txt": "project(p CUDA)\ninclude_directories(.)\nadd_executable(m m.cu)\ntarget_compile_definitions(m PRIVATE " + c.defines + ")\n",
				"m.cu":           c.source + "#include CONFIG\n",
				"conf/a.h":       "#include <cublas_v2.h>\n#include \"deep.h\"\n",
				"conf/b.h":       "",
				"conf/deep.h":    "",
			}
			if strings.Contains(c.source, "choose.h") {
				project["choose.h"] = "#if __GNUC__ > 9\n#define CONFIG \"conf/a.h\"\n#else\n#define CONFIG \"conf/b.h\"\n#endif\n"
			}
			got, findings := run(t, workspace(t, project))
			expect(t, got["BUILD.bazel"], c.want...)
			expect(t, findings, "!unresolved")
		})
	}
}

func TestADescriptionThatChanges(t *testing.T) {
	setup := func(sources, flags string) string {
		return "setup(ext_modules=[CUDAExtension('_m', [" + sources + "], extra_compile_args={'nvcc': [" + flags + "]})])"
	}
	root := workspace(t, files{"setup.py": setup("'m.cpp', 'a.cu', 'b.cu'", "'--use_fast_math', '-UA'"), "m.cpp": binding, "a.cu": "", "b.cu": ""})
	got, _ := run(t, root)
	edited := strings.NewReplacer(`"-UA",`, `"-UA", "-lineinfo",`, `name = "m",`, `name = "mine", tags = ["x"],`).Replace(got["BUILD.bazel"])
	write(t, root, files{"BUILD.bazel": edited, "setup.py": setup("'m.cpp', 'a.cu'", "'-UA'")})
	got, findings := run(t, root)
	expect(t, got["BUILD.bazel"], `":mine"`, `tags = ["x"]`, "-lineinfo", "-UA", "!b.cu", "!fast_math", `!name = "m"`)
	expect(t, findings, "flag-removed: --use_fast_math")

	write(t, root, files{"setup.py": "setup(\n"})
	after, findings := run(t, root)
	expect(t, findings, "setup.py:1: a bracket is never closed")
	if !maps.Equal(got, after) {
		t.Errorf("a description that does not parse changed the files: %s", cmp.Diff(got, after))
	}

	write(t, root, files{"setup.py": "", "pyproject.toml": "[project]\nname =\u00a0'm'\n"})
	_, findings = run(t, root)
	expect(t, findings, "pyproject.toml:2: expected value")

	for _, name := range []string{"pyproject.toml", "setup.py", "m.cpp", "a.cu", "b.cu"} {
		must(t, os.Remove(filepath.Join(root, name)))
	}
	if got, _ = run(t, root); strings.TrimSpace(got["BUILD.bazel"]) != "" {
		t.Errorf("rules outlived their files:\n%s", got["BUILD.bazel"])
	}
}

func TestFilesThatCannotBeRead(t *testing.T) {
	root := workspace(t, files{"k/a.cu": "#include <cublas_v2.h>\n", "k/large.cu": "", "k/a:b.cu": ""})
	before, findings := run(t, root)
	expect(t, findings, `"k/a:b.cu": bad-name`)
	file := filepath.Join(root, "k/a.cu")
	must(t, os.Remove(file))
	must(t, syscall.Mkfifo(file, 0o666))
	must(t, os.Truncate(filepath.Join(root, "k/large.cu"), 65<<20))
	after, findings := run(t, root)
	expect(t, findings, "k/a.cu: unreadable: not a regular file", "k/large.cu: unreadable: larger than the limit of 64 MiB")
	expect(t, after["k/BUILD.bazel"], "@cuda//:cublas")
	if !maps.Equal(before, after) {
		t.Error(cmp.Diff(before, after))
	}
}

func TestLinksSpacesAndAccents(t *testing.T) {
	root := workspace(t, files{
		"real/shared.h": "", "my kernels/plain.txt": "#include <cufft.h>\n",
		"my kernels/é b.cu": "#inc\\\nlude \"linked/shared.h\"\nauto s = R\"(\n#include <nccl.h>\n)\";\n",
	})
	must(t, os.Symlink("../real", filepath.Join(root, "my kernels/linked")))
	must(t, os.Symlink("plain.txt", filepath.Join(root, "my kernels/link.cu")))
	got, findings := run(t, root)
	expect(t, got["my kernels/BUILD.bazel"]+findings, `name = "my_kernels"`, ` b.cu"`, `"link.cu"`, `"linked/shared.h"`, "cufft", "!nccl", "!unresolved")
}

func TestEndlessDescriptionsAreRefused(t *testing.T) {
	for name, text := range map[string]string{
		"a/setup.py":       "def f(): return f()\nf()",
		"b/setup.py":       "s = 'x'\nfor i in range(99): s += s",
		"c/setup.py":       "l = [1]\nfor i in range(99): l = l + l",
		"d/CMakeLists.txt": "function(f)\nf()\nendfunction()\nf()",
		"e/CMakeLists.txt": "set(s x)\nwhile(1)\nset(s ${s}${s})\nendwhile()",
		"f/CMakeLists.txt": "include(CMakeLists.txt)",
	} {
		got, findings := run(t, workspace(t, files{name: text, name[:2] + "k.cu": ""}))
		if expect(t, findings, name+":", "evaluation takes more than"); len(got) > 0 {
			t.Errorf("%s: wrote %v", name, got)
		}
	}
}

func TestLazyIndexing(t *testing.T) {
	root := workspace(t, files{"lib/k.cu": "", "lib/k.h": "", "app/main.cu": "#include \"lib/k.h\"\nint main() {}\n"})
	want, _ := run(t, root)
	must(t, os.Remove(filepath.Join(root, "app/BUILD.bazel")))
	write(t, root, files{"unvisited/BUILD.bazel": "not ( Starlark"})
	got, findings := run(t, root, "-r=false", "-index=lazy", "app")
	expect(t, got["app/BUILD.bazel"], `"//lib"`)
	if got["app/BUILD.bazel"] != want["app/BUILD.bazel"] || findings != "" {
		t.Error(got, findings)
	}
}

// neighbour is a language that takes theirs.h, and asks for imports as the C++ and Python languages do.
type neighbour struct{ language.BaseLang }

func (*neighbour) Name() string { return "cc" }

func (*neighbour) Kinds() map[string]rule.KindInfo {
	return map[string]rule.KindInfo{"cc_library": {ResolveAttrs: map[string]bool{"deps": true}}}
}

func (*neighbour) GenerateRules(args language.GenerateArgs) language.GenerateResult {
	if args.Rel != "mixed" {
		return language.GenerateResult{}
	}
	r := rule.NewRule("cc_library", "mixed")
	r.SetAttr("hdrs", []string{"theirs.h"})
	return language.GenerateResult{Gen: []*rule.Rule{r}, Imports: []any{nil}}
}

func (*neighbour) Resolve(c *config.Config, ix *resolve.RuleIndex, _ *repo.RemoteCache, r *rule.Rule, _ any, _ label.Label) {
	var deps []string
	for _, imp := range []resolve.ImportSpec{{Lang: "cc", Imp: "ext/k.h"}, {Lang: "py", Imp: "fast"}} {
		for _, found := range ix.FindRulesByImportWithConfig(c, imp, imp.Lang) {
			deps = append(deps, found.Label.String())
		}
	}
	r.SetAttr("deps", deps)
}

func TestBesideAnotherLanguage(t *testing.T) {
	root := workspace(t, files{"mixed/theirs.h": "", "mixed/k.cu": "#include \"theirs.h\"\n", "ext/k.h": "", "ext/m.cpp": "NB_MODULE(fast, m) {}\n"})
	got, _ := runWith(t, []language.Language{&neighbour{}}, root)
	theirs, ours, _ := strings.Cut(got["mixed/BUILD.bazel"], "cuda_library(\n")
	expect(t, theirs, `"//ext"`, `"//ext:fast"`)
	expect(t, ours, `name = "mixed_lib"`, `deps = [":mixed"]`, "!theirs.h")
}
