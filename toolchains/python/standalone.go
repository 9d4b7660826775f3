package python

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/toolchains/store"
)

// Standalone returns a folder in the store with bin/python3, lib and pyvenv.cfg, made from the
// downloaded interpreter at home. It is fit to be the input of an action: it runs from any path, sees
// no installed package, and holds no symbolic link, which Bazel's caches refuse inside a folder.
func (i *Interpreter) Standalone(ctx context.Context, s store.Store, home string) (string, error) {
	return s.Ensure(ctx, store.Key("standalone", filepath.Base(home)), func(dir string) error {
		standard := filepath.Join("lib", "python"+i.Version()+i.ABIFlags)
		names, _ := fs.Glob(os.DirFS(home), "lib/*.so*") // Only a malformed pattern fails.
		err := fs.WalkDir(os.DirFS(home), standard, func(name string, d fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case !d.IsDir():
				names = append(names, name)
			case slices.Contains([]string{"site-packages", "__pycache__"}, d.Name()) || strings.HasPrefix(d.Name(), "config-"):
				return fs.SkipDir
			}
			return nil
		})
		if err != nil {
			return err
		}
		for _, name := range append(names, "bin/python3") {
			if err := hardLink(filepath.Join(home, name), filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		// This turns the user's own packages off. The second line changes with the lock, for Bazel does
		// not look inside a folder for changes.
		settings := "include-system-site-packages = false\nlock = " + filepath.Base(home) + "\n"
		if err := os.WriteFile(filepath.Join(dir, "pyvenv.cfg"), []byte(settings), 0o444); err != nil {
			return err
		}
		return i.compileAll(ctx, "the standard library", dir)
	})
}

func hardLink(from, to string) error {
	file, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.Link(file, to)
}

// compileAll writes bytecode that holds at any path and with any modification time. Sandboxes cannot
// write it, so every test would otherwise compile what it imports again. Files that do not compile
// are templates or for other Pythons, which pip also passes over.
func (i *Interpreter) compileAll(ctx context.Context, what, dir string) error {
	store.Progress("compiling %s to bytecode for Python %s", what, i.Version())
	_ = exec.CommandContext(ctx, i.Executable, "-I", "-m", "compileall", "-qq", "-j0",
		"--invalidation-mode=unchecked-hash", "-x", `/(tests|testing/_internal)/`, "-s", dir, dir).Run()
	return ctx.Err()
}
