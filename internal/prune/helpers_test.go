package prune

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// unit returns what a preprocessor makes of a user's file that includes one system header.
func unit(header, user string) []byte {
	return fmt.Appendf(nil, "# 1 \"user.cpp\"\n# 1 \"lib.h\" 1 3\n%s\n# 2 \"user.cpp\" 2\n%s\n", header, user)
}

func mustPrune(t *testing.T, src []byte, opt Options) ([]byte, Stats) {
	t.Helper()
	out, stats := Prune(src, opt)
	if stats.Skipped != "" {
		t.Fatalf("not pruned: %s", stats.Skipped)
	}
	return out, stats
}

// compile runs a compiler on preprocessed text. It returns the path of the output, and the diagnostics as an error.
func compile(t *testing.T, compiler string, text []byte, flags ...string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	in, out := filepath.Join(dir, "unit.ii"), filepath.Join(dir, "unit")
	if err := os.WriteFile(in, text, 0o600); err != nil {
		t.Fatal(err)
	}
	if log, err := exec.Command(compiler, append([]string{in, "-o", out}, flags...)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", compiler, err, log)
	}
	return out, nil
}

// output builds a program and returns what it prints.
func output(t *testing.T, compiler string, text []byte, flags ...string) (string, error) {
	t.Helper()
	program, err := compile(t, compiler, text, flags...)
	if err != nil {
		return "", err
	}
	printed, err := exec.Command(program).Output()
	return strings.TrimSpace(string(printed)), err
}
