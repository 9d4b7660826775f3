// Package consumer runs the scripts in testdata with a real Bazel, in a workspace outside the checkout.
//
// The scripts take turns in one folder, so that they share a Bazel server and its fetched
// repositories. Besides the caller's environment, each has:
//
//	bazel, cudaext, gazelle  on PATH; bazel is ./bazelw, and uses prebuilt programs
//	$CHECKOUT                this checkout, which is also at ../rules_cudaext
//	$TOOLKIT                 the locked CUDA toolkit, to use as an installed one
//	$SCRATCH                 an empty folder outside the workspace
package consumer

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/testscript"

	"rules_cudaext/internal/testenv"
)

func TestScripts(t *testing.T) {
	s := openSite(t)
	testscript.RunT(inTurn{t}, testscript.Params{
		Dir:   "testdata",
		Setup: s.setup,
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"docs": s.docs},
	})
}

// inTurn keeps testscript from running scripts in parallel.
type inTurn struct{ *testing.T }

func (inTurn) Parallel()     {}
func (inTurn) Verbose() bool { return testing.Verbose() }
func (t inTurn) Run(name string, f func(testscript.T)) {
	t.T.Run(name, func(t *testing.T) { f(inTurn{t}) })
}

// site is a folder in the cache that holds the workspace, and that one test process owns at a time.
type site struct {
	checkout, workspace string
	env                 []string
}

func openSite(t *testing.T) *site {
	checkout, err := filepath.Abs("../..")
	must(t, err)
	cache := shell(t, checkout, `echo "$cache"`)

	var dir string
	for n, locked := 0, false; !locked; n++ {
		dir = filepath.Join(cache, "consumer", fmt.Sprint(n))
		must(t, os.MkdirAll(filepath.Join(dir, "workspace"), 0o777))
		lock := flock.New(filepath.Join(dir, "lock"))
		locked, err = lock.TryLock()
		must(t, err)
		t.Cleanup(func() { must(t, lock.Close()) })
	}

	programs := os.Getenv("CUDAEXT_PREBUILT")
	if programs == "" {
		programs = filepath.Join(dir, "programs")
		shell(t, checkout, `build_programs "$1"`, programs)
	}
	bazel := filepath.Join(checkout, "bazelw")
	link(t, checkout, filepath.Join(dir, "rules_cudaext"))
	link(t, bazel, filepath.Join(dir, "bazel"))

	s := &site{checkout: checkout, workspace: filepath.Join(dir, "workspace")}
	s.env = append(os.Environ(),
		"PATH="+strings.Join([]string{dir, programs, os.Getenv("PATH")}, string(filepath.ListSeparator)),
		"CUDAEXT_PREBUILT="+programs,
		"CHECKOUT="+checkout,
		"TOOLKIT="+testenv.Toolkit(t),
		"WORK="+s.workspace,
	)
	t.Cleanup(func() {
		must(t, os.WriteFile(filepath.Join(s.workspace, "MODULE.bazel"), nil, 0o666))
		shell(t, checkout, `cd "$1" && "$2" shutdown`, s.workspace, bazel)
	})
	return s
}

// setup replaces the workspace's files with the script's. The folder itself stays, since it is the
// Bazel server's current directory.
func (s *site) setup(env *testscript.Env) error {
	old, err := os.ReadDir(s.workspace)
	for _, entry := range old {
		err = errors.Join(err, os.RemoveAll(filepath.Join(s.workspace, entry.Name())))
	}
	err = errors.Join(err, os.CopyFS(s.workspace, os.DirFS(env.WorkDir)))
	scratch, mkErr := os.MkdirTemp(env.WorkDir, "scratch")
	env.Cd = s.workspace
	env.Vars = append([]string{"SCRATCH=" + scratch, "$=$"}, s.env...)
	return errors.Join(err, mkErr)
}

// shell runs a command with the names of tools/common.sh, and returns its output.
func shell(t *testing.T, checkout, command string, args ...string) string {
	t.Helper()
	common := filepath.Join(checkout, "tools", "common.sh")
	cmd := exec.Command("bash", append([]string{"-ec", `source "$0"; ` + command, common}, args...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func link(t *testing.T, target, name string) {
	t.Helper()
	must(t, os.RemoveAll(name))
	must(t, os.Symlink(target, name))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
