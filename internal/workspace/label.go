package workspace

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Label returns the label of an existing file in the workspace at dir.
func Label(dir, file string) (string, error) {
	if _, err := os.Stat(file); err != nil {
		return "", err
	}
	root, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if file, err = filepath.Abs(file); err != nil {
		return "", err
	}
	name, err := filepath.Rel(root, file)
	if err != nil || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s is outside the workspace %s; copy it there", file, root)
	}
	name = filepath.ToSlash(name)
	for pkg := path.Dir(name); pkg != "."; pkg = path.Dir(pkg) {
		if isFile(root, pkg, "BUILD.bazel") || isFile(root, pkg, "BUILD") {
			return "//" + pkg + ":" + strings.TrimPrefix(name, pkg+"/"), nil
		}
	}
	return "//:" + name, nil
}

func isFile(elements ...string) bool {
	info, err := os.Stat(filepath.Join(elements...))
	return err == nil && !info.IsDir()
}
