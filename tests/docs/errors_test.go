// Package docs checks the manual against the sources.
package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	checkout = os.DirFS("../..")
	// firstCell is that of a row of quoted messages.
	firstCell = regexp.MustCompile("(?m)^\\| (`[^|]*) \\|")
	quoted    = regexp.MustCompile("`([^`]+)`")
)

// product returns the text of the files that can hold a message.
func product(t *testing.T) string {
	var all strings.Builder
	for _, folder := range []string{"cmd", "cuda", "gazelle_ext", "internal", "toolchains"} {
		err := fs.WalkDir(checkout, folder, func(name string, _ fs.DirEntry, err error) error {
			isSource := slices.Contains([]string{".go", ".bzl", ".py"}, path.Ext(name))
			if err != nil || !isSource || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
				return err
			}
			text, err := fs.ReadFile(checkout, name)
			all.Write(text)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return all.String()
}

func TestQuotedMessagesExist(t *testing.T) {
	page, err := fs.ReadFile(checkout, "docs/errors.md")
	cells := firstCell.FindAllSubmatch(page, -1)
	if err != nil || len(cells) == 0 {
		t.Fatalf("docs/errors.md quotes no message: %v", err)
	}
	sources := product(t)
	for _, cell := range cells {
		for _, message := range quoted.FindAllSubmatch(cell[1], -1) {
			// "..." stands for placeholders, on the same line.
			pattern := strings.ReplaceAll(regexp.QuoteMeta(string(message[1])), `\.\.\.`, `.+`)
			if !strings.Contains(sources, string(message[1])) && !regexp.MustCompile(pattern).MatchString(sources) {
				t.Errorf("docs/errors.md quotes %q, which no source has", message[1])
			}
		}
	}
}
