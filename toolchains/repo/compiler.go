package repo

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/toolchains/toolkit"
)

// compiler writes the repository of the locked gcc, as a C++ toolchain.
func (g *generator) compiler(ctx context.Context) error {
	if g.Compiler == nil {
		g.build.unavailable(errors.New("there is no cuda.compiler() in "+g.File), "gcc")
		return nil
	}
	locked, err := g.LockedCompiler(ctx)
	if err != nil {
		return err
	}
	triple := g.Platform.Triple
	files := toolkit.Files{}
	add := func(prefix, from string, keep func(string) bool) {
		if err == nil {
			err = files.AddTree(prefix, filepath.Join(locked.Home, from), keep)
		}
	}
	isLibrary := func(name string) bool { return strings.Contains(name, ".") }
	add("bin", "bin", nil)
	add("lib", "lib", func(name string) bool { return strings.Contains(name, ".so") })
	for _, folder := range []string{"lib/gcc", "libexec/gcc", triple + "/bin", triple + "/sysroot/usr/include"} {
		add(folder, folder, nil)
	}
	add(triple, triple, func(name string) bool { return name == "include" || name == "lib" })
	// gcc searches lib, which the package has only as a link to lib64.
	add(triple+"/sysroot/lib", triple+"/sysroot/lib64", isLibrary)
	add(triple+"/sysroot/usr/lib", triple+"/sysroot/usr/lib64", isLibrary)
	if err != nil {
		return err
	}
	for name, file := range files {
		own := files[triple+"/lib/"+path.Base(name)]
		switch {
		case strings.HasPrefix(name, "lib/gcc/") && path.Base(name) == "specs":
			// It adds the prefix that conda built in to every program's run-time path.
			delete(files, name)
		case strings.HasPrefix(name, "lib/gcc/") && strings.HasPrefix(path.Base(name), "libstdc++.so") && own != "":
			// This gcc's own libstdc++, and not the newest one, sets what a program needs at run time.
			files[name] = own
		case strings.Contains(name, "/sysroot/") && slices.Contains([]string{".so", ".a"}, path.Ext(name)):
			script, err := relocatedScript(file)
			if err == nil && script != "" {
				delete(files, name)
				err = g.writeFile(name, script)
			}
			if err != nil {
				return err
			}
		}
	}
	g.build.add("gcc_toolchain", "gcc", attrs{"triple": triple, "cpu": g.Platform.CPU})
	return files.Link(g.dir)
}

var scriptFolder = regexp.MustCompile(`([ (])(/usr)?/lib(64)?/`)

// relocatedScript returns a linker script, such as libc.so, with bare file names in place of
// absolute paths, or "" for any other file. ld puts the sysroot before those paths only if the
// script's real path is inside it, and in a sandbox it is not.
func relocatedScript(file string) (string, error) {
	const largestScript = 4096
	if info, err := os.Stat(file); err != nil || info.Size() > largestScript {
		return "", err
	}
	text, err := os.ReadFile(file)
	if err != nil || !strings.HasPrefix(string(text), "/* GNU ld script") {
		return "", err
	}
	return scriptFolder.ReplaceAllString(string(text), "$1"), nil
}
