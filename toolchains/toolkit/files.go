package toolkit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Files maps a path in the one layout that builds use to the file that stands there.
type Files map[string]string

func (f Files) merge(other Files) {
	for name, path := range other {
		if _, taken := f[name]; !taken {
			f[name] = path
		}
	}
}

// maxDepth bounds a tree of headers, so that a loop of links ends.
const maxDepth = 24

// AddTree puts the files below dir under prefix, following links. Keep, if set, picks among the
// entries of dir itself. Bazel's own files are left out: they would split the package.
func (f Files) AddTree(prefix, dir string, keep func(name string) bool) error {
	if strings.Count(prefix, "/") > maxDepth {
		return fmt.Errorf("%s is more than %d folders deep; remove the link that leads back up", dir, maxDepth)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if keep != nil && !keep(name) || name == "BUILD" || name == "BUILD.bazel" {
			continue
		}
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist): // A link into a package that is not installed.
		case err != nil:
			return err
		case info.IsDir():
			if err := f.AddTree(prefix+"/"+name, path, nil); err != nil {
				return err
			}
		default:
			f.merge(Files{prefix + "/" + name: path})
		}
	}
	return nil
}

// Link makes the files appear under dir.
func (f Files) Link(dir string) error {
	for name, path := range f {
		link := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
			return err
		}
		if err := os.Symlink(path, link); err != nil {
			return err
		}
	}
	return nil
}
