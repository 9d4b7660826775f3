package repo

import (
	"context"
	"errors"
	"path/filepath"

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
	files := toolkit.Files{}
	for _, name := range []string{"bin", "lib", "libexec", g.Platform.Triple} {
		files[name] = filepath.Join(locked.Home, name)
	}
	g.build.add("gcc_toolchain", "gcc", attrs{"triple": g.Platform.Triple, "cpu": g.Platform.CPU})
	return files.Link(g.dir)
}
