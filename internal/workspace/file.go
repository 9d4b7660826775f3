package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bazelbuild/buildtools/build"
)

// maxFileSize is the size of the largest file that Init reads.
const maxFileSize = 16 << 20

// file is a text file of the workspace, with the paragraphs that are to be appended to it.
type file struct {
	name, path string
	exists     bool
	text       string // with no byte order mark
	additions  []string
}

func read(dir, name string) (*file, error) {
	f := &file{name: name, path: filepath.Join(dir, name)}
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file; move it aside and run init again", f.path)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s has %d bytes, and init reads at most %d", f.path, info.Size(), maxFileSize)
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, fmt.Errorf("%s is UTF-16 or binary, which neither Bazel nor git reads; save it as UTF-8", f.path)
	}
	f.exists, f.text = true, strings.TrimPrefix(string(data), "\uFEFF")
	return f, nil
}

func (f *file) add(format string, args ...any) {
	f.additions = append(f.additions, fmt.Sprintf(format, args...))
}

// mentions reports whether a line that is not a comment holds text.
func (f *file) mentions(text string) bool {
	for line := range strings.Lines(f.text) {
		if code, _, _ := strings.Cut(line, "#"); strings.Contains(code, text) {
			return true
		}
	}
	return false
}

func (f *file) parse() (*build.File, error) {
	parsed, err := build.Parse(f.path, []byte(strings.ReplaceAll(f.text, "\r\n", "\n")))
	if err != nil {
		return nil, fmt.Errorf("%w; mend that line and run init again", err)
	}
	return parsed, nil
}

// save appends the additions, with the line ends that the file already has.
func (f *file) save() error {
	text := strings.Join(f.additions, "\n\n") + "\n"
	if f.text != "" {
		text = "\n" + text
		if !strings.HasSuffix(f.text, "\n") {
			text = "\n" + text
		}
	}
	if strings.Contains(f.text, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	out, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = out.WriteString(text)
	return errors.Join(err, out.Close())
}

// quote returns text as a Starlark string.
func quote(text string) string {
	return build.FormatString(&build.StringExpr{Value: text})
}
