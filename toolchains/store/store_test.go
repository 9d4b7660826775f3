package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"rules_cudaext/internal/testenv"
	"rules_cudaext/toolchains/schema"
	"rules_cudaext/toolchains/store"
)

func open(t *testing.T) (s store.Store, wheels string) {
	t.Helper()
	wheels = testenv.OfflinePip(t)
	s, err := store.Open()
	if err != nil {
		t.Fatal(err)
	}
	return s, wheels
}

func wantAbsent(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Stat(path); err == nil {
		t.Errorf("%s was left behind", path)
	}
}

func TestAnEntryIsWholeOrAbsentAndMadeOnce(t *testing.T) {
	s, _ := open(t)
	interrupted := errors.New("interrupted")
	dir, err := s.Ensure(t.Context(), "k", func(dir string) error {
		testenv.WriteFiles(t, dir, map[string]string{"half": ""})
		return interrupted
	})
	if wantAbsent(t, dir); !errors.Is(err, interrupted) {
		t.Errorf("got %v", err)
	}
	// What a killed process leaves.
	testenv.WriteFiles(t, s.Path("work/k/entry"), map[string]string{"half": ""})

	var fills atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if _, err := s.Ensure(t.Context(), "k", func(string) error { fills.Add(1); return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if wantAbsent(t, filepath.Join(dir, "half")); fills.Load() != 1 {
		t.Errorf("filled %d times", fills.Load())
	}
}

func TestWheel(t *testing.T) {
	s, wheels := open(t)
	pip := store.Pip{Python: "python3"}
	hash := testenv.Wheel(t, wheels, "a", "", map[string]string{"a/x.py": "x", "a-1.0.data/purelib/b.py": "b"})
	wheel, file := store.Wheel{Name: "a", Version: "1.0", Hashes: []string{strings.Repeat("0", 64), hash}}, filepath.Join(wheels, "a-1.0-py3-none-any.whl")
	whole, _ := os.ReadFile(file)

	testenv.WriteFiles(t, wheels, map[string]string{filepath.Base(file): string(whole[:len(whole)/2])})
	if _, err := s.Wheel(t.Context(), pip, wheel); err == nil || !strings.Contains(err.Error(), hash) {
		t.Errorf("a cut-off file gives %v", err)
	}
	wantAbsent(t, s.Path(hash))

	testenv.WriteFiles(t, wheels, map[string]string{filepath.Base(file): string(whole)})
	dir, err := s.Wheel(t.Context(), pip, wheel)
	if text, _ := os.ReadFile(filepath.Join(dir, "b.py")); err != nil || string(text) != "b" {
		t.Fatalf("b.py is %q: %v", text, err)
	}
	if again, err := s.Wheel(t.Context(), store.Pip{Python: "/no/pip"}, wheel); again != dir || err != nil {
		t.Errorf("the second use needs pip: %v", err)
	}
	if _, err := s.Wheel(t.Context(), store.Pip{Python: "/no/pip", Fits: func(string) bool { return false }}, wheel); err == nil {
		t.Error("a wheel for another Python was taken from the store")
	}
}

func TestWheelStaysInItsFolder(t *testing.T) {
	s, wheels := open(t)
	hash := testenv.Wheel(t, wheels, "a", "", map[string]string{"../../../outside": ""})
	_, err := s.Wheel(t.Context(), store.Pip{Python: "python3"}, store.Wheel{Name: "a", Version: "1.0", Hashes: []string{hash}})
	if wantAbsent(t, s.Path("outside")); err == nil || !strings.Contains(err.Error(), "outside the package") {
		t.Errorf("got %v", err)
	}
}

func TestCondaPackageMustHaveItsHash(t *testing.T) {
	s, _ := open(t)
	bin := t.TempDir()
	testenv.WriteFiles(t, bin, map[string]string{"micromamba": `#!/bin/sh
mkdir -p "$CONDA_PKGS_DIRS/channel/a-1-0" && cd "$CONDA_PKGS_DIRS/channel" && : >a-1-0/file && : >a-1-0.conda
`})
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	p := &schema.Package{Name: "a", Version: "1", File: "a-1-0.conda", Sha256: strings.Repeat("0", 64)}
	_, err := s.Conda(t.Context(), "linux-64", []*schema.Package{p})
	if wantAbsent(t, s.Path(p.GetSha256())); err == nil || !strings.Contains(err.Error(), "but the lock says") {
		t.Errorf("got %v", err)
	}
	p.Sha256 = store.Key() // That of an empty file.
	if _, err := s.Conda(t.Context(), "linux-64", []*schema.Package{p}); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(s.Path(p.GetSha256() + "/file")); err != nil {
		t.Error(err)
	}
}
