// Package gazelle runs the Gazelle command on the workspaces in testdata.
//
// In a workspace, each BUILD.bazel is the expected output, and a BUILD.in is what was there before.
// findings.txt is the expected standard error, and args.txt holds any arguments. The consumer test
// gazelle.txtar builds testdata/plain with Bazel. To rewrite the expected files: go test -update.
package gazelle

import (
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"log"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bazel-contrib/bazel-gazelle/v2/cmd/gazelle/update"
	"github.com/bazelbuild/bazel-gazelle/language"
	"github.com/google/go-cmp/cmp"

	"rules_cudaext/gazelle_ext"
)

var rewrite = flag.Bool("update", false, "rewrite the expected files")

type files map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, root string, keep func(name string) bool) files {
	found := files{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !keep(name) {
			return err
		}
		text, err := os.ReadFile(filepath.Join(root, name))
		found[name] = string(text)
		return err
	}))
	return found
}

func write(t testing.TB, root string, all files) {
	for name, text := range all {
		name = filepath.Join(root, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666)))
	}
}

func workspace(t *testing.T, all files) string {
	root := filepath.Join(t.TempDir(), "project")
	write(t, root, files{"MODULE.bazel": ""})
	write(t, root, all)
	return root
}

func isBuildFile(name string) bool { return path.Base(name) == "BUILD.bazel" }

// runWith runs Gazelle, and returns the BUILD files and what it printed.
func runWith(t *testing.T, others []language.Language, root string, args ...string) (files, string) {
	t.Helper()
	var printed bytes.Buffer
	log.SetOutput(&printed)
	log.SetFlags(0)
	must(t, update.Run(t.Context(), append(others, gazelle_ext.NewLanguage()), root, args))
	return read(t, root, isBuildFile), printed.String()
}

func run(t *testing.T, root string, args ...string) (files, string) {
	t.Helper()
	return runWith(t, nil, root, args...)
}

// savings are ways in which people save a source file.
var savings = map[string]func(name, text string) string{
	"clean":            func(_, text string) string { return text },
	"CRLF and BOM":     func(_, text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	"no last line end": func(_, text string) string { return strings.TrimSuffix(text, "\n") },
	"Latin-1 and GBK": func(name, text string) string {
		comment := "// "
		if strings.Contains(".py .pyx .pxd .toml .txt .cmake .lock .gitmodules", path.Ext(name)) {
			comment = "# "
		}
		return text + comment + "caf\xe9 \xb2\xe2\xca\xd4\n"
	},
}

func TestGoldens(t *testing.T) {
	cases, err := os.ReadDir("testdata")
	must(t, err)
	for _, c := range cases {
		dir := filepath.Join("testdata", c.Name())
		all := read(t, dir, func(string) bool { return true })
		args := strings.Fields(all["args.txt"])
		for saving, save := range savings {
			t.Run(c.Name()+"/"+saving, func(t *testing.T) {
				inputs := files{}
				for name, text := range all {
					if path.Base(name) == "BUILD.in" {
						inputs[path.Join(path.Dir(name), "BUILD.bazel")] = text
					} else if name == "MODULE.bazel" {
						inputs[name] = text
					} else if !isBuildFile(name) {
						inputs[name] = save(name, text)
					}
				}
				root := workspace(t, inputs)
				got, findings := run(t, root, args...)
				if *rewrite {
					write(t, dir, got)
					write(t, dir, files{"findings.txt": findings})
					return
				}
				if diff := cmp.Diff(read(t, dir, isBuildFile), got) + cmp.Diff(all["findings.txt"], findings); diff != "" {
					t.Fatal(diff)
				}
				if again, _ := run(t, root); !maps.Equal(got, again) {
					t.Errorf("a second run changed the files: %s", cmp.Diff(got, again))
				}
			})
		}
	}
}
