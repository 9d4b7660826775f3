package directive

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rules_cudaext/internal/cxx"
)

func testEnv(name string) Macro {
	if value, ok := map[string]string{"ONE": "1", "SUM": "1 + 2", "SELF": "SELF + 1"}[name]; ok {
		return Macro{True, value}
	}
	if strings.HasPrefix(name, "MAYBE") {
		return Macro{Defined: Maybe}
	}
	return Macro{}
}

func TestEvalWithUnknowns(t *testing.T) {
	for condition, want := range map[string]Truth{
		"MAYBE":                                  Maybe,
		"MAYBE && 0":                             False,
		"MAYBE || ONE":                           True,
		"!defined(MAYBE)":                        Maybe,
		"MAYBE ? 1 : 1":                          True,
		"__has_include(<a.h>) && CHECK(1, (2))":  Maybe,
		"__has_include(<a.h>) && defined ABSENT": False,
		"1 / 0":                                  Maybe,
		"(1":                                     Maybe,
		"defined":                                Maybe,
		"":                                       Maybe,
		strings.Repeat("(", 1e5) + "1":           Maybe,
		strings.Repeat("1?", 1e5):                Maybe,
	} {
		if got := Eval(condition, testEnv); got != want {
			t.Errorf("Eval(%.50q) = %d, want %d", condition, got, want)
		}
	}
}

func randomCondition(r *rand.Rand, depth int) string {
	pick := func(s ...string) string { return s[r.IntN(len(s))] }
	if depth == 0 {
		return pick("0", "1", "7u", "0x10", "010", "'a'", "ONE", "SUM", "SELF", "ABSENT", "defined ONE", "defined(ABSENT)", "true")
	}
	a, b := randomCondition(r, depth-1), randomCondition(r, r.IntN(depth))
	switch r.IntN(6) {
	case 0:
		return pick("!", "-", "~", "not ") + "(" + a + ")"
	case 1:
		return "(" + a + " ? " + b + " : -1)"
	case 2:
		return "((" + a + ")" + pick("<<", ">>", "/", "%") + "3)"
	}
	return a + " " + pick("+", "-", "*", "<", ">=", "==", "!=", "&", "|", "^", "&&", "or") + " " + b
}

func TestEvalAgreesWithGCC(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	conditions := make([]string, 2000)
	var src strings.Builder
	for i := range conditions {
		conditions[i] = randomCondition(r, 4)
		fmt.Fprintf(&src, "#if %s\n%d\n#else\n%d\n#endif\n", conditions[i], True, False)
	}
	cmd := exec.CommandContext(t.Context(), "gcc", "-xc++", "-E", "-P", "-w", "-DONE=1", "-DSUM=1 + 2", "-DSELF=SELF + 1", "-")
	cmd.Stdin = strings.NewReader(src.String())
	out, err := cmd.Output()
	answers := strings.Fields(string(out))
	if err != nil || len(answers) != len(conditions) {
		t.Fatalf("gcc gave %d answers: %v", len(answers), err)
	}
	for i, c := range conditions {
		if got := fmt.Sprint(Eval(c, testEnv)); got != answers[i] {
			t.Errorf("Eval(%q) = %s, gcc says %s", c, got, answers[i])
		}
	}
}

func TestWalk(t *testing.T) {
	f := cxx.Lex([]byte(`#ifndef MAYBE_GUARD
#define MAYBE_GUARD
#include "sub\first.h"
#if ABSENT
#include <no.h>
dead
#elif MAYBE
#define LATER 1
#include <perhaps.h>
kept
#else
#include <otherwise.h>
#endif
#undef ONE
#ifndef ONE
#include "yes.h"
#endif
#if LATER
#include "later.h"
#endif
#endif
#endif
last`))
	r := Read(f).Walk(testEnv)
	want := []Reached{
		{Include{"sub/first.h", false, 3}, True, 0},
		{Include{"no.h", true, 5}, False, 0},
		{Include{"perhaps.h", true, 9}, Maybe, 7},
		{Include{"otherwise.h", true, 12}, Maybe, 7},
		{Include{"yes.h", false, 16}, True, 0},
		{Include{"later.h", false, 19}, Maybe, 18},
	}
	if diff := cmp.Diff(want, r.Includes); diff != "" {
		t.Error(diff)
	}
	if got := spell(f, r.Tokens(f)); got != "kept last" {
		t.Errorf("tokens = %q", got)
	}
}
