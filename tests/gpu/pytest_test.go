// Package gpu tests GPU tests: the Python runners on their own, and the rules under a real Bazel.
package gpu

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"rules_cudaext/internal/testenv"
)

type files = map[string]string

// runner is one of cuda_py_test's main programs in runfiles as Bazel lays them out: symbolic links
// into a source tree, which here is also the folder above.
type runner struct{ source, root string }

func newRunner(t *testing.T, template string, work any, declared, undeclared files) runner {
	t.Helper()
	text, err := os.ReadFile("../../cuda/private/pytest/" + template)
	if err != nil {
		t.Fatal(err)
	}
	config, _ := json.Marshal(map[string]any{"depth": 1, "work": work})
	declared["pkg/main.py"] = strings.Replace(string(text), `"%CONFIG%"`, strconv.Quote(string(config)), 1)

	r := runner{source: t.TempDir()}
	r.root = filepath.Join(r.source, "out/t.runfiles/_main")
	testenv.WriteFiles(t, r.source, declared)
	testenv.WriteFiles(t, r.source, undeclared)
	for name := range declared {
		link := filepath.Join(r.root, name)
		if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink(filepath.Join(r.source, name), link); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

// run says whether Bazel would count the run as a pass.
func (r runner) run(env ...string) (bool, string) {
	unfinished := filepath.Join(r.source, "unfinished")
	cmd := exec.Command("python3", "pkg/main.py")
	cmd.Dir = r.root
	cmd.Env = append(os.Environ(), "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "PYTHONPATH="+r.root, "XML_OUTPUT_FILE=test.xml", "TEST_PREMATURE_EXIT_FILE="+unfinished)
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	return os.Remove(unfinished) != nil && err == nil, string(out)
}

const (
	pass = "def test_pass(): pass\n"
	fail = "def test_fail(): assert False\n"
	skip = "def test_a_skip(): pytest.skip('no GPU')\n"
)

func pytestRunner(t *testing.T, cases string, declared, undeclared files) runner {
	if declared == nil {
		declared = files{}
	}
	declared["pkg/a_test.py"] = "import os, sys, pytest\n" + cases
	return newRunner(t, "pytest_main.py", []string{"pkg/a_test.py"}, declared, undeclared)
}

func TestPytestVerdict(t *testing.T) {
	for _, c := range []struct {
		name, cases, filter  string
		declared, undeclared files
		passes               bool
		says                 string
	}{
		{name: "some skipped", cases: pass + skip, passes: true, says: "1 passed, 1 skipped"},
		{name: "failure", cases: pass + fail, says: "1 failed"},
		{name: "all skipped", cases: skip, says: "none of the 1 test case(s) ran"},
		{name: "module skipped", cases: "pytest.importorskip('absent')\n" + pass, says: "no test case was found"},
		{name: "expected failure", cases: "@pytest.mark.xfail\n" + fail, passes: true, says: "1 xfailed"},
		{name: "exit at import", cases: "sys.exit(0)\n" + fail, says: "sys.exit(0)"},
		{name: "exit halfway", cases: pass + "def test_leave(): os._exit(0)\n" + fail},
		{name: "pytest.exit halfway", cases: pass + "def test_leave(): pytest.exit('no GPU', 0)\n" + fail, says: "2 test case(s) left"},
		{name: "filter", cases: pass + fail, filter: "not fail", passes: true, says: "1 deselected"},
		{name: "filter by id", cases: pass + fail, filter: "pkg/a_test.py::test_pass", passes: true, says: "1 deselected"},
		{name: "filter matches nothing", cases: pass, filter: "other", says: "--test_filter"},
		{name: "undeclared sibling", cases: "import helper\n" + pass, undeclared: files{"pkg/helper.py": ""}, says: "No module named 'helper'"},
		{
			name: "undeclared settings", cases: "import helper\ndef test_place(): assert '.runfiles' in helper.__file__\n", declared: files{"pkg/helper.py": ""},
			undeclared: files{"pytest.ini": "[pytest]\naddopts = --wrong\n", "conftest.py": "1/0", "pkg/conftest.py": "1/0"}, passes: true,
		},
		{
			name: "declared settings", cases: "def check_it(seven): assert seven == 7\n", passes: true,
			declared: files{"pkg/setup.cfg": "[metadata]\n", "pyproject.toml": "[tool.pytest.ini_options]\npython_functions = 'check_*'\n", "conftest.py": "import pytest\n@pytest.fixture\ndef seven(): return 7\n"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			passed, out := pytestRunner(t, c.cases, c.declared, c.undeclared).run("TESTBRIDGE_TEST_ONLY=" + c.filter)
			if passed != c.passes || !strings.Contains(out, c.says) {
				t.Errorf("passed = %v, want %v and %q:\n%s", passed, c.passes, c.says, out)
			}
		})
	}
}

func TestPytestShards(t *testing.T) {
	for _, c := range []struct {
		name, cases string
		// For each shard, its verdict and the cases in its report.
		want []string
	}{
		{"more shards than cases", pass + fail, []string{"false test_fail", "true test_pass", "true"}},
		{"first shard skipped", skip + pass, []string{"true test_a_skip test_pass", "true test_pass"}},
		{"all skipped", skip + strings.Replace(skip, "_a_", "_b_", 1), []string{"false test_a_skip test_b_skip", "true test_b_skip"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := pytestRunner(t, c.cases, nil, nil)
			for shard, want := range c.want {
				passed, out := r.run(fmt.Sprint("TEST_SHARD_INDEX=", shard), fmt.Sprint("TEST_TOTAL_SHARDS=", len(c.want)), "TEST_SHARD_STATUS_FILE=sharded")
				got := strconv.FormatBool(passed)
				report, _ := os.ReadFile(filepath.Join(r.root, "test.xml"))
				for _, part := range strings.Split(string(report), ` name="test_`)[1:] {
					name, _, _ := strings.Cut(part, `"`)
					got += " test_" + name
				}
				if got != want || os.Remove(filepath.Join(r.root, "sharded")) != nil {
					t.Errorf("shard %d: got %q, want %q and a status file:\n%s", shard, got, want, out)
				}
			}
		})
	}
}

func TestImportRunner(t *testing.T) {
	module := func(name, kind, file string, preload ...string) map[string]any {
		return map[string]any{"name": name, "kind": kind, "file": file, "preload": append([]string{}, preload...)}
	}
	r := newRunner(t, "import_main.py", []any{
		module("pkg.needy", "module", "pkg/needy.py", "base"),
		module("pkg.forgetful", "module", "pkg/forgetful.py"),
		module("hidden", "module", "pkg/hidden.py"),
		module("beside", "module", "pkg/beside.py"),
		module("pkg.crash", "module", "pkg/crash.py"),
		module("ops", "library", "pkg/ops.so"),
	}, files{
		"base.py": "", "hidden.py": "", "pkg/hidden.py": "", "pkg/beside.py": "", "pkg/ops.so": "not a library",
		"pkg/needy.py": "import sys; sys.modules['base']", "pkg/forgetful.py": "import sys; sys.modules['base']", "pkg/crash.py": "import os; os.kill(os.getpid(), 9)",
	}, nil)
	passed, out := r.run()
	for _, says := range []string{
		"pkg.needy: ok", "pkg.forgetful: FAILED", "not the built pkg/hidden.py", "No module named 'beside'", "pkg.crash: FAILED with status -9", "ops: FAILED",
	} {
		if passed || !strings.Contains(out, says) {
			t.Fatalf("passed = %v, want a failure and %q:\n%s", passed, says, out)
		}
	}
}
