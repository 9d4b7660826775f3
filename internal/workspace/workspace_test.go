package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bazelbuild/buildtools/build"
	"github.com/google/go-cmp/cmp"

	"rules_cudaext/internal/testenv"
)

type tree = map[string]string

var defaults = Options{RulesVersion: "1.2.3", Archs: "sm_90"}

func readTree(t *testing.T, dir string) tree {
	t.Helper()
	files := tree{}
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[strings.TrimPrefix(path, dir+"/")] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// initTree runs Init and checks what holds for every workspace: no byte is lost, and a second run
// changes nothing. It returns the text that each file gained, and the notes.
func initTree(t *testing.T, before tree, opt Options) (tree, string) {
	t.Helper()
	dir := testenv.WriteFiles(t, t.TempDir(), before)
	result, err := Init(dir, opt)
	if err != nil {
		t.Fatal(err)
	}
	gained := readTree(t, dir)
	for name, text := range before {
		if !strings.HasPrefix(gained[name], text) {
			t.Fatalf("%s lost its text and is now:\n%s", name, gained[name])
		}
		gained[name] = gained[name][len(text):]
	}
	maps.DeleteFunc(gained, func(_, text string) bool { return text == "" })
	if again, err := Init(dir, defaults); err != nil || len(again.Changes) > 0 {
		t.Errorf("the second run gave %v, %v", again.Changes, err)
	}
	return gained, strings.Join(result.Notes, "\n")
}

func TestNewWorkspace(t *testing.T) {
	got, _ := initTree(t, nil, defaults)
	want := tree{
		"MODULE.bazel": `bazel_dep(name = "rules_cc", version = "0.2.17")
bazel_dep(name = "rules_python", version = "1.7.0")
bazel_dep(name = "rules_cudaext", version = "1.2.3")

cuda = use_extension("@rules_cudaext//cuda:extensions.bzl", "cuda")
cuda.python()
use_repo(cuda, "cuda", "cuda_python")

register_toolchains("@cuda//:all")
`,
		"BUILD.bazel": `alias(
    name = "gazelle",
    actual = "@rules_cudaext//tools:gazelle",
    tags = ["manual"],
)
`,
		".bazelrc": `test --test_output=errors

# Naming a GPU test on a machine with no GPU then skips it, as a pattern does.
test --skip_incompatible_explicit_targets

try-import %workspace%/user.bazelrc
`,
		"user.bazelrc": `# One architecture keeps local builds quick. Without this line, every GPU generation is built.
build --@rules_cudaext//cuda:archs=sm_90
`,
		".gitignore": "/bazel-*\n/compile_commands.json\n/user.bazelrc\n",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAddsOnlyWhatIsMissing(t *testing.T) {
	for name, test := range map[string]struct {
		before    tree
		opt       Options
		file      string
		has, lack string
		note      string
	}{
		"module present":        {before: tree{"MODULE.bazel": `bazel_dep(name = "rules_cc", version = "0.1.1")`}, file: "MODULE.bazel", has: "rules_python", lack: "rules_cc"},
		"module in a comment":   {before: tree{"MODULE.bazel": `# bazel_dep(name = "rules_cc")`}, file: "MODULE.bazel", has: "\nbazel_dep(name = \"rules_cc\""},
		"module included":       {before: tree{"MODULE.bazel": `include("//deps:cc.MODULE.bazel")`, "deps/cc.MODULE.bazel": `bazel_dep(name = "rules_cc")`}, file: "MODULE.bazel", has: "rules_python", lack: "rules_cc"},
		"override present":      {before: tree{"MODULE.bazel": `git_override(module_name = "rules_cudaext")`}, opt: Options{RulesPath: "/r"}, file: "MODULE.bazel", has: `bazel_dep(name = "rules_cudaext")`, lack: "override"},
		"other repository name": {before: tree{"MODULE.bazel": `bazel_dep(name = "rules_cudaext", repo_name = "cx")`}, file: "user.bazelrc", has: "--@cx//cuda:archs"},
		"variable taken":        {before: tree{"MODULE.bazel": `cuda = use_extension("@x//:x.bzl", "x")`}, file: "MODULE.bazel", has: "cuda_ext.python()"},
		"BUILD":                 {before: tree{"BUILD": "filegroup(name = 'a')"}, file: "BUILD", has: `name = "gazelle"`},
		"folder named BUILD":    {before: tree{"BUILD/a": ""}, file: "BUILD.bazel", has: `name = "gazelle"`},
		"own gazelle":           {before: tree{"BUILD": "gazelle(name = 'gazelle')"}, file: "BUILD", lack: "alias", note: `Add "@rules_cudaext//gazelle_ext"`},
		"archs shared":          {before: tree{".bazelrc": "build --@rules_cudaext//cuda:archs=sm_80"}, file: "user.bazelrc", lack: "archs"},
		"ignored":               {before: tree{".gitignore": "bazel-*\n!user.bazelrc\n"}, file: ".gitignore", has: "/user.bazelrc", lack: "bazel-*"},
		"WORKSPACE":             {before: tree{"WORKSPACE": ""}, file: "MODULE.bazel", has: "use_extension", note: "--noenable_bzlmod"},
		"path stays text":       {opt: Options{RulesPath: `/a "b"\%s`}, file: "MODULE.bazel", has: `path = "/a \"b\"\\%s",`},
		"archs stay one word":   {opt: Options{RulesPath: "/r", Archs: "8.0 9.0"}, file: "user.bazelrc", has: "build '--@rules_cudaext//cuda:archs=8.0 9.0'"},
		"installed":             {opt: Options{RulesPath: "/r", Toolkit: "/opt/cuda", Interpreter: "/v/python"}, file: "MODULE.bazel", has: "cuda.python(interpreter = \"/v/python\")\ncuda.toolkit(path = \"/opt/cuda\")"},
		"no Python":             {opt: Options{RulesPath: "/r", Toolkit: "12.9", NoPython: true}, file: "MODULE.bazel", has: "cuda.toolkit(version = \"12.9\")\nuse_repo(cuda, \"cuda\")", lack: "cuda.python"},
	} {
		t.Run(name, func(t *testing.T) {
			if test.opt == (Options{}) {
				test.opt = defaults
			}
			gained, notes := initTree(t, test.before, test.opt)
			got := gained[test.file]
			if !strings.Contains(got, test.has) || test.lack != "" && strings.Contains(got, test.lack) {
				t.Errorf("%s should gain %q and not %q, and gained:\n%s", test.file, test.has, test.lack, got)
			}
			if !strings.Contains(notes, test.note) || test.note == "" && notes != "" {
				t.Errorf("notes are %q, want %q", notes, test.note)
			}
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := tree{"MODULE.bazel": "bazel_dep(name = \"rules_cc\")\n# Jos\u00e9\n", ".gitignore": "/bazel-*\n", "BUILD": "# a\n"}
	want, _ := initTree(t, clean, defaults)
	for name, save := range map[string]func(string) string{
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"byte order mark":  func(s string) string { return "\uFEFF" + s },
		"Latin-1":          func(s string) string { return strings.ReplaceAll(s, "\u00e9", "\xe9") },
		"no final newline": strings.TrimSpace,
	} {
		saved := tree{}
		for file, text := range clean {
			saved[file] = save(text)
		}
		got, _ := initTree(t, saved, defaults)
		for file := range clean {
			expected := want[file]
			switch name {
			case "CRLF":
				expected = save(expected)
			case "no final newline":
				expected = "\n" + expected
			}
			if got[file] != expected {
				t.Errorf("%s: %s gained %q, want %q", name, file, got[file], expected)
			}
		}
	}
}

func TestRefusalChangesNothing(t *testing.T) {
	const configured = "bazel_dep(name = 'rules_cudaext')\nc = use_extension('@rules_cudaext//cuda:extensions.bzl', 'cuda')"
	for _, test := range []struct {
		before tree
		opt    Options
		want   string
	}{
		{tree{"BUILD": "\nfilegroup(]"}, defaults, "BUILD:2:"},
		{tree{"MODULE.bazel": "\nuse_repo(other, 'cuda')"}, defaults, `MODULE.bazel:2: the repository name "cuda" is taken`},
		{tree{".gitignore": "\xff\xfea\x00"}, defaults, "save it as UTF-8"},
		{tree{".bazelrc/a": ""}, defaults, "not a regular file"},
		{tree{"BUILD": strings.Repeat("\n", maxFileSize+1)}, defaults, "reads at most"},
		{tree{"MODULE.bazel": configured}, Options{Toolkit: "12.9"}, "already uses the cuda extension"},
		{tree{}, Options{}, "--rules=DIR"},
	} {
		dir := testenv.WriteFiles(t, t.TempDir(), test.before)
		if _, err := Init(dir, test.opt); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
		if !maps.Equal(readTree(t, dir), test.before) {
			t.Errorf("%q: the folder changed", test.want)
		}
	}
}

func TestLabel(t *testing.T) {
	dir := testenv.WriteFiles(t, t.TempDir(), tree{"a/r.txt": "", "b/BUILD": "", "b/c/r.txt": ""})
	for file, want := range (tree{"a/r.txt": "//:a/r.txt", "b/c/r.txt": "//b:c/r.txt"}) {
		if got, err := Label(dir, filepath.Join(dir, file)); got != want {
			t.Errorf("%s: got %q, %v; want %q", file, got, err, want)
		}
	}
	if _, err := Label(filepath.Join(dir, "b"), filepath.Join(dir, "a/r.txt")); err == nil {
		t.Error("a file outside the workspace got a label")
	}
}

func TestVersionsAreThoseOfOurModule(t *testing.T) {
	f, err := read("../..", "MODULE.bazel")
	if err != nil {
		t.Fatal(err)
	}
	var parsed *build.File
	if parsed, err = f.parse(); err != nil {
		t.Fatal(err)
	}
	for _, module := range loadedModules {
		if want := parsed.RuleNamed(module.name).AttrString("version"); module.version != want {
			t.Errorf("init writes %s %s, and MODULE.bazel has %s", module.name, module.version, want)
		}
	}
}
