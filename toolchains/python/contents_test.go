package python

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestContentsHaveCythonDeclarationsOfEveryVersion(t *testing.T) {
	dist := &Dist{Site: t.TempDir(), Info: "pkg-1.dist-info"}
	want := []string{"pkg/__init__.cython-30.pxd", "pkg/__init__.pxd"}
	files := append([]string{dist.Info + "/RECORD", "pkg/__init__.py"}, want...)
	for _, name := range files {
		path := filepath.Join(dist.Site, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(strings.Join(files, ",,\n")), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	_, got, err := dist.Contents()
	if slices.Sort(got); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
