package linkcheck

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/internal/objfile"
)

// library is a shared library. Only its dynamic tables are read.
type library struct {
	*objfile.Dynamic
	path, origin string
	kind         Kind
	symbols      []objfile.Symbol
}

func (lib *library) String() string { return fmt.Sprintf("%s (%s)", lib.name(), lib.origin) }

// name is what a file that links the library calls it.
func (lib *library) name() string {
	if lib.Soname != "" {
		return lib.Soname
	}
	return filepath.Base(lib.path)
}

// readLibrary returns nil for a file that is missing or is not ELF, such as a linker script.
func readLibrary(path, origin string) (*library, error) {
	lib := &library{path: path, origin: origin}
	err := objfile.With(path, func(f *objfile.File) (err error) {
		if lib.Dynamic, err = f.Dynamic(); err == nil {
			lib.symbols, err = f.DynamicSymbols(lib.Dynamic)
		}
		return err
	})
	if errors.Is(err, objfile.ErrNotELF) || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return lib, err
}

// declaredLibraries reads the shared libraries among the inputs. all says that it could read each.
func (l *Link) declaredLibraries() (libraries []*library, all bool, err error) {
	all = true
	for _, input := range l.Inputs {
		if input.Kind != Shared && input.Kind != Interface {
			continue
		}
		lib, err := readLibrary(input.Path, input.Label)
		if err != nil {
			return nil, false, err
		}
		if all = all && lib != nil; lib != nil {
			lib.kind = input.Kind
			libraries = append(libraries, lib)
		}
	}
	return libraries, all, nil
}

// dropDefined removes from wanted what the libraries define.
func dropDefined(wanted map[string]bool, libraries []*library) {
	for _, lib := range libraries {
		for i := range lib.symbols {
			if s := &lib.symbols[i]; s.Provides() {
				delete(wanted, s.Name)
			}
		}
	}
}

// toolchainFolders asks the compiler where it has its libraries.
func (l *Link) toolchainFolders() ([]string, error) {
	args := []string{"-print-search-dirs"}
	for _, option := range []string{"--sysroot", "--target", "--gcc-toolchain"} {
		for _, value := range l.flagValues(option) {
			args = append(args, option+"="+value)
		}
	}
	cmd := exec.Command(l.Compiler, args...)
	cmd.Env = append(cmd.Environ(), "LC_ALL=C")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	_, text, _ := strings.Cut(string(out), "\nlibraries: =")
	text, _, _ = strings.Cut(text, "\n")
	return filepath.SplitList(text), nil
}

// pythonFolders returns the folders that the interpreter adds to the search for every module's
// libraries. A conda interpreter so brings its own libstdc++.
func (l *Link) pythonFolders() ([]string, error) {
	path, err := filepath.EvalSymlinks(l.Python)
	if l.Python == "" || err != nil {
		return nil, nil // An interpreter outside the build is not on a remote worker.
	}
	python, err := readLibrary(path, "")
	if python == nil || err != nil || !python.Inherited {
		return nil, err
	}
	folders := slices.Clone(python.RunPath)
	for i := range folders {
		folders[i] = filepath.Clean(strings.ReplaceAll(folders[i], "$ORIGIN", filepath.Dir(path)))
	}
	return folders, nil
}

// findLibrary reads the first library of this name in the folders, or returns nil.
func findLibrary(name string, folders []string, origin string) (*library, error) {
	for _, folder := range folders {
		path := folder + "/" + name // Not cleaned: the compiler's folders have ".." after symbolic links.
		if lib, err := readLibrary(path, origin+", at "+filepath.Clean(path)); lib != nil || err != nil {
			return lib, err
		}
	}
	return nil, nil
}
