package toolkit

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// SharedLibraries returns the libraries that match the patterns, from the first of dirs that has
// any. Each is under lib/ by its soname, which is the name that the loader looks for.
func SharedLibraries(dirs []string, patterns ...string) Files {
	files := Files{}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // An unreadable folder holds none.
		for _, entry := range entries {
			stem, _, shared := strings.Cut(strings.TrimPrefix(entry.Name(), "lib"), ".so")
			if path := filepath.Join(dir, entry.Name()); shared && matchesAny(patterns, stem) {
				if name := soname(path); name != "" {
					files.merge(Files{"lib/" + name: path})
				}
			}
		}
		if len(files) > 0 {
			break
		}
	}
	return files
}

// NeededLibraries returns, under lib/, all that the libraries at paths load from dirs.
func NeededLibraries(paths, dirs []string) Files {
	files := Files{}
	for queue := slices.Clone(paths); len(queue) > 0; queue = queue[1:] {
		needed, _ := dynamicStrings(queue[0], elf.DT_NEEDED)
		for _, name := range needed {
			if path := find(dirs, name); path != "" && files["lib/"+name] == "" && filepath.Base(name) == name {
				files["lib/"+name], queue = path, append(queue, path)
			}
		}
	}
	return files
}

// soname returns "" for a file that is not a library, such as a linker script.
func soname(path string) string {
	names, isELF := dynamicStrings(path, elf.DT_SONAME)
	if !isELF {
		return ""
	}
	return filepath.Base(append(names, path)[0])
}

func dynamicStrings(path string, tag elf.DynTag) (values []string, isELF bool) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	values, err = file.DynString(tag)
	return values, err == nil
}
