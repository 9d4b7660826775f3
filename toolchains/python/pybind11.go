package python

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"rules_cudaext/internal/objfile"
)

// pybind11 2 shares types only among modules with the same key, and the key names the compiler and
// its ABI level. The key of pybind11 3, which needs no help, does not match.
var pybind11Key = regexp.MustCompile(`__pybind11_internals_v\d+(_[a-z]+)(_[a-z]+)(_cxxabi\d+)__`)

// pybind11Defines returns the macros with which a module from any compiler sees the types that the
// library at path has bound, such as torch's ProcessGroup. torch's own builder passes the same.
func pybind11Defines(path string) (defines []string, err error) {
	err = objfile.With(path, func(f *objfile.File) error {
		section := f.Named(".rodata")
		if section == nil {
			return nil
		}
		constants, err := f.Data(section)
		if key := pybind11Key.FindSubmatch(constants); key != nil {
			for i, name := range []string{"COMPILER_TYPE", "STDLIB", "BUILD_ABI"} {
				// Bazel splits a define as a shell does.
				defines = append(defines, fmt.Sprintf(`PYBIND11_%s='"%s"'`, name, key[i+1]))
			}
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // A torch for C++ alone has no bindings.
	}
	return defines, err
}
