package spec

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"rules_cudaext/internal/textfile"

	"github.com/bmatcuk/doublestar/v4"
)

// MaxFileSize is the length of the longest file that is read.
const MaxFileSize = 64 << 20

// ReadText returns a text file with no byte order mark. Its error does not repeat the name.
func ReadText(fsys fs.FS, name string) ([]byte, error) {
	text, err := readAll(fsys, name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, err
	}
	return textfile.Decode(text)
}

func readAll(fsys fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(fsys, name) // before Open, which would wait on a pipe
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > MaxFileSize:
		return nil, fmt.Errorf("larger than the limit of %d MiB", MaxFileSize>>20)
	}
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text := make([]byte, info.Size())
	_, err = io.ReadFull(f, text)
	return text, err
}

// Stat returns what is at the path p that a description in dir wrote, or nil.
func Stat(fsys fs.FS, dir, p string) fs.FileInfo {
	rel, ok := Rel(dir, p)
	if !ok {
		return nil
	}
	info, err := fs.Stat(fsys, path.Clean(rel))
	if err != nil {
		return nil
	}
	return info
}

// Glob returns in order the absolute paths that match a pattern which a description in dir wrote.
// ** spans folders. Wildcards skip hidden names and do not follow links to folders.
func Glob(fsys fs.FS, dir, pattern string) []string {
	// Braces are plain text to Python and CMake, and so is all of the description's own folder.
	escape := strings.NewReplacer("{", `\{`, "}", `\}`, "[", `\[`, "]", `\]`)
	rel, ok := Rel(dir, pattern)
	if !ok {
		return nil
	}
	rest, below := strings.CutPrefix(rel, dir)
	if !below {
		dir, rest = "", rel
	}
	pattern = escape.Replace(dir) + strings.NewReplacer("{", `\{`, "}", `\}`).Replace(rest)
	matches, _ := doublestar.Glob(fsys, pattern, doublestar.WithNoFollow()) // a bad pattern matches nothing
	var found []string
	for _, m := range matches {
		if strings.Count("/"+m, "/.") <= strings.Count("/"+rel, "/.") {
			found = append(found, Abs(m))
		}
	}
	slices.Sort(found)
	return found
}

// AppendNew appends those items that list does not hold yet.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
