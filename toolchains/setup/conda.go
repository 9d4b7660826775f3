package setup

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/schema"
)

// readLock reads the lock at path, or else the shipped one of that kind and version.
func (s *Setup) readLock(kind, version, path string) (*schema.Lock, error) {
	if path == "" {
		return lock.Shipped(kind, version)
	}
	s.Watch(path)
	return lock.Read(path)
}

// lockedTree fetches the packages of a lock, which is named as for readLock.
func (s *Setup) lockedTree(ctx context.Context, kind, version, path string) (dir string, locked *schema.Lock, err error) {
	if locked, err = s.readLock(kind, version, path); err != nil {
		return "", nil, err
	}
	packages := lock.Select(locked, s.Platform, "")
	if len(packages) == 0 {
		return "", nil, fmt.Errorf("the lock has no %s for %s; write one with `cudaext lock --%s=... --platform=%s`", kind, s.Platform.Name(), kind, s.Platform.Name())
	}
	dir, err = s.Store.Tree(ctx, s.Platform, packages)
	s.Watch(dir)
	return dir, locked, err
}

// LockedCompiler is a downloaded gcc with its sysroot.
type LockedCompiler struct{ Home, Version, Origin string }

// Tool returns the path of one of its programs, such as "gcc" or "ar", below Home.
func (s *Setup) Tool(name string) string { return "bin/" + s.Platform.Triple + "-" + name }

// LockedCompiler fetches the gcc that cuda.compiler asks for.
func (s *Setup) LockedCompiler(ctx context.Context) (*LockedCompiler, error) {
	version, why := s.Compiler.Version, "asked for by cuda.compiler in "+s.File
	if version == "" && s.Compiler.Lock == "" {
		var releases []string
		for i := range s.Toolkits {
			// A toolkit that cannot be settled is reported by the targets that need it.
			if choice, err := s.ChooseToolkit(ctx, i); err == nil {
				releases = append(releases, choice.Version)
			}
		}
		version, why = strconv.Itoa(GCCFor(releases)), "chosen by cuda.compiler in "+s.File+" to suit the toolkit"
	}
	home, locked, err := s.lockedTree(ctx, lock.Compiler, version, s.Compiler.Lock)
	if err != nil {
		return nil, fmt.Errorf("cuda.compiler in %s: %w", s.File, err)
	}
	return &LockedCompiler{Home: home, Version: locked.GetVersion(), Origin: "locked, " + why}, nil
}

// HostCompiler returns the locked gcc if there is one, and else the machine's compiler.
func (s *Setup) HostCompiler(ctx context.Context) (path, origin string, err error) {
	if s.Compiler == nil {
		return s.InstalledCompiler(), "the machine's compiler: CC, or else gcc on PATH", nil
	}
	locked, err := s.LockedCompiler(ctx)
	if err != nil {
		return "", "", err
	}
	return filepath.Join(locked.Home, s.Tool("gcc")), locked.Origin, nil
}

// GCCFor returns a major version of gcc that all these CUDA releases accept. It is needed before
// any download, so it cannot come from the toolkits' headers. It is not the newest possible: code
// from gcc 13 needs a newer libstdc++ than Debian 12 and Ubuntu 22.04 have.
func GCCFor(releases []string) int {
	if slices.ContainsFunc(releases, func(release string) bool { return toolchains.ParseVersion(release).Part(0) < 12 }) {
		return 11
	}
	return 12
}

// HeaderFolder fetches the headers of a cuda.headers tag, unless the environment names a folder.
func (s *Setup) HeaderFolder(ctx context.Context, tag Headers) (string, error) {
	if folder := s.Getenv("CUDAEXT_HEADERS_" + strings.ToUpper(strings.ReplaceAll(tag.Name, "-", "_"))); folder != "" {
		s.WatchEntries(s.Abs(folder))
		return s.Abs(folder), nil
	}
	home, _, err := s.lockedTree(ctx, "headers", "", tag.Lock)
	return filepath.Join(home, tag.Include), err
}
