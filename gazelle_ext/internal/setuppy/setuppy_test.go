package setuppy

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const prelude = `
import glob, itertools, os, os.path as osp, sys
from pathlib import Path
from helper import suffix
def join(a, b="b", *rest, sep="-", **named):
    return sep.join([a, b, *rest] + sorted(named))
def loop():
    out = []
    for i, name in enumerate(["a", "b", "c", "d"]):
        if i == 0: continue
        if name == "d": break
        out += [name * 1 if False else name]
    else:
        out.append("never")
    return out
table = {"k": ["x"]}
table["k"].append("y")
table.setdefault("n", []).extend("uv")
`

// Each gives a list of strings, which must be what CPython makes of it.
var expressions = []string{
	`[join("a"), join("a", "c", "d", sep="+", z=1), suffix("m")]`,
	`loop() + table["k"] + table.get("n") + [k for k, v in table.items() if len(v) > 1]`,
	`[f"{a}_{n + 1}" for a, n in itertools.product("pq", range(2)) if (a, n) != ("q", 0)]`,
	`["%s-%d%%" % ("a", 2), "%(k)s" % {"k": "v"}, "{}{x}{{".format(1, x="y"), "a.b.c".split(".", 1)[-1], "abcd"[1:-1]]`,
	`sorted(glob.glob("src/*.cu") + glob.glob("src/**/*.h", recursive=True) + glob.glob("src/**/*.cu"))`,
	`sorted(str(p.relative_to(Path("src"))) for p in Path("src").rglob("*.cu") if not p.name.startswith("."))`,
	`[osp.join("a", "b/", "c"), osp.splitext("x/y.cu")[0], osp.relpath(osp.abspath("src/../z"), "src"), Path("a/b.c").with_suffix(".h").as_posix()]`,
	`sorted(osp.join(d, f) for d, _, names in os.walk("src") for f in names if f.endswith((".h", ".txt")))`,
	`[str(x) for x in (1 < 2 <= 2, "a" not in "abc", None is None, [] or "e", osp.isdir("src"), osp.exists("no"), os.getenv("UNSET_", "d"))]`,
	`list(map(str.upper if False else lambda s: s.upper(), filter(None, ["a", ""]))) + [y for x, y in zip("ab", "cd")]`,
}

func TestAgreesWithCPython(t *testing.T) {
	tree := fstest.MapFS{"helper.py": {Data: []byte("def suffix(s): return s + '.cu'\n")}}
	for _, name := range []string{"src/a.cu", "src/.hidden.cu", "src/a.h", "src/sub/b.cu", "src/sub/b.h"} {
		tree[name] = &fstest.MapFile{}
	}
	dir := filepath.Join(t.TempDir(), "project")
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "python3", "-B", "-c", prelude+"import json; print(json.dumps(["+strings.Join(expressions, ",")+"]))")
	cmd.Dir = dir
	out, err := cmd.Output()
	var want [][]string
	if err != nil || json.Unmarshal(out, &want) != nil {
		t.Fatalf("python3: %v", err)
	}
	for i, expression := range expressions {
		tree["setup.py"] = &fstest.MapFile{Data: []byte(prelude + "setup(ext_modules=[Extension('m', ['m.c'], libraries=" + expression + ")])")}
		p, err := Read(tree, "setup.py", nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Targets[0].Libraries; !slices.Equal(got, want[i]) || len(p.Notes) > 0 {
			t.Errorf("%s\n got %q %s\nwant %q", expression, got, p.Notes, want[i])
		}
	}
}

func TestAnOptionSettlesWhatIsNotKnown(t *testing.T) {
	tree := fstest.MapFS{"setup.py": {Data: []byte("fast = probe()\nextra = find()\nsetup(ext_modules=[Extension('m', ['f.cu' if fast else 's.cu'] + extra)])")}}
	p, err := Read(tree, "setup.py", nil)
	if err != nil || len(p.Notes) != 2 || !p.Targets[0].Open {
		t.Fatalf("with no option: %v, %q", err, p.Notes)
	}
	p, err = Read(tree, "setup.py", map[string]string{"fast": "True", "extra": "['e.cu']"})
	if err != nil || len(p.Notes) != 0 || !slices.Equal(p.Targets[0].Sources, []string{"f.cu", "e.cu"}) {
		t.Errorf("with options: %v, %q, %q", err, p.Notes, p.Targets[0].Sources)
	}
}

func FuzzRead(f *testing.F) {
	for _, expression := range expressions {
		f.Add(prelude + "setup(ext_modules=[Extension('m', " + expression + ")])")
	}
	f.Add("match a:\n case 'x': pass\nwith (a as b): x = f'{a!r:{b}}'\nclass E(Extension): pass\nE('a', ['b'], define_macros=[()])")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Read(fstest.MapFS{"setup.py": {Data: []byte(text)}}, "setup.py", nil)
		if (p == nil) == (err == nil) {
			t.Errorf("got %v and %v", p, err)
		}
	})
}

func TestWhatTheLinkLacksIsNamed(t *testing.T) {
	tree := fstest.MapFS{"setup.py": {Data: []byte(`setup(ext_modules=[Extension('m', ['m.cu'], extra_objects=['lib/x.a'],
	extra_link_args=['-lz', '-L', 'lib', '-s', '-O3', '-Wl,-rpath,/opt', '-Wl,-Bsymbolic'])])`)}}
	p, err := Read(tree, "setup.py", nil)
	if err != nil || len(p.Notes) != 1 || !strings.Contains(p.Notes[0], `setup.py:1: not-evaluated: the link of m lacks ["-Wl,-Bsymbolic" "lib/x.a"]`) {
		t.Errorf("got %v, %q", err, p.Notes)
	}
}
