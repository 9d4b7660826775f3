package python

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func dump(n *Node) string {
	if n == nil {
		return "_"
	}
	if len(n.Kids) == 0 {
		return n.Text
	}
	parts := []string{n.Text}
	for _, kid := range n.Kids {
		parts = append(parts, dump(kid))
	}
	return "(" + strings.TrimSpace(strings.Join(parts, " ")) + ")"
}

func TestShapes(t *testing.T) {
	for src, want := range map[string]string{
		"a + b * -c ** d ** e":                "(+ a (* b (- (** c (** d e)))))",
		"not a in b or c < d <= e":            "(or (not (a (in b))) (c (< d) (<= e)))",
		`f"{a!r:>{w}} {{x}} {d["k"]}" '\x7a'`: "((!r a (> (w)))  {x}  ((d k)) z)",
		"x[1:, ::2]":                          "(x ((1 _ _) (_ _ 2)))",
		"def f[T](a: T = 1, /, *b): return":   "(f ((a 1) (*b _)) ((_)))",
		"type X[T] = list[T]":                 "type",
		"with (a as b, c,): pass":             "((a b) (c _) (pass))",
		"match = 1":                           "(match 1)",
		"\ufeffif a:\r\n\tb # caf\xe9\r\n":    "(a (b) _)",
		"match a:\n case 'x' | 'y' if b: c\n": "(a ((x y) (c)))",
	} {
		tree, err := Parse([]byte(src))
		if err != nil {
			t.Errorf("%q: %v", src, err)
		} else if got := dump(tree.Kids[0]); got != want {
			t.Errorf("%q parsed as %q, want %q", src, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for src, want := range map[string]string{
		"a\nb = (1,\n":                  "2: a bracket is never closed",
		"a\n'b\n":                       "2: a string is never closed",
		"if a:\n  b\n c\n":              "3: the indentation",
		"a\nimport\u00a0b":              "2: Python takes no U+00A0",
		"print 'x'":                     "1: expected the end of the line",
		"a" + strings.Repeat("+a", 1e5): "nests more than",
		"a" + strings.Repeat(".a", 1e5): "nests more than",
		strings.Repeat("-", 1e5) + "a":  "nests more than",
		strings.Repeat(`f"{`, 1e5):      "nest more than",
		strings.Repeat("lambda:", 1e4):  "nests more than",
		strings.Repeat("[", 400) + strings.Repeat("]", 400): "nests more than",
	} {
		_, err := Parse([]byte(src))
		if _, ok := errors.AsType[*SyntaxError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", src, err, want)
		}
	}
}

// For each top-level module of the standard library, CPython lists its calls of plain names with
// their lines and string arguments, its imports and its definitions.
const oracle = `
import ast, glob, json, os
out = {}
for path in glob.glob(os.path.join(os.path.dirname(os.__file__), "[a-h]*.py")):
    facts = out[path] = []
    tree = ast.parse(open(path, "rb").read())
    for n in ast.walk(tree):
        if isinstance(n, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            facts.append("def " + n.name)
            n.decorator_list = []
        if hasattr(n, "guard"):
            n.guard = None
    fields = {id(k) for n in ast.walk(tree) if isinstance(n, ast.JoinedStr) for k in ast.walk(n)}
    for n in ast.walk(tree):
        if isinstance(n, ast.alias):
            facts.append("import " + n.name)
        elif isinstance(n, ast.Call) and isinstance(n.func, ast.Name) and id(n) not in fields:
            values = [a.value for a in n.args if isinstance(a, ast.Constant) and isinstance(a.value, (str, bytes))]
            texts = [v.decode("latin-1") if isinstance(v, bytes) else v for v in values]
            facts.append("%d %s %d %s" % (n.func.lineno, n.func.id, len(n.args) + len(n.keywords), "|".join(texts)))
print(json.dumps(out))
`

func TestAgreesWithCPython(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "python3", "-W", "ignore", "-c", oracle).Output()
	var files map[string][]string
	if err = errors.Join(err, json.Unmarshal(out, &files)); err != nil || len(files) < 30 {
		t.Fatalf("python3 described %d files: %v", len(files), err)
	}
	for path, want := range files {
		src, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		tree, err := Parse(src)
		if err != nil {
			t.Errorf("%s:%v", path, err)
			continue
		}
		got := []string{}
		tree.Walk(func(n *Node) bool {
			switch {
			case n.Kind == Def || n.Kind == Class:
				got = append(got, "def "+n.Text)
			case n.Kind == Alias:
				got = append(got, "import "+n.Text)
			case n.Kind == Call && n.Kids[0].Kind == Name:
				var texts []string
				for _, arg := range n.Kids[1:] {
					if arg.Kind == Str {
						texts = append(texts, arg.Text)
					}
				}
				got = append(got, fmt.Sprintf("%d %s %d %s", n.Line, n.Kids[0].Text, len(n.Kids)-1, strings.Join(texts, "|")))
			}
			return n.Kind != FString
		})
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(want, got) {
			t.Errorf("%s: %s", path, cmp.Diff(want, got))
		}
	}
}
