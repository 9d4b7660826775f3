package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/schema"
)

// Parallel is how many downloads run at once.
const Parallel = 4

// Packages returns the folder in which each locked package is unpacked. NVIDIA's archives come
// through Bazel's downloader, which must have put each in archives, under its hash.
func (s Store) Packages(ctx context.Context, platform toolchains.Platform, packages []*schema.Package, archives string) ([]string, error) {
	entries := make([]string, len(packages))
	var conda []*schema.Package
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(Parallel)
	for i, p := range packages {
		switch p.GetSource() {
		case schema.Source_WHEELS:
			group.Go(func() (err error) {
				entries[i], err = s.Wheel(groupCtx, Pip{Python: "python3"}, Wheel{p.GetName(), p.GetVersion(), []string{p.GetSha256()}})
				return err
			})
		case schema.Source_CONDA:
			conda, entries[i] = append(conda, p), s.Path(p.GetSha256())
		default:
			group.Go(func() (err error) {
				entries[i], err = archiveRoot(archives, p)
				return err
			})
		}
	}
	group.Go(func() error {
		_, err := s.Conda(groupCtx, platform.Conda, conda)
		return err
	})
	return entries, group.Wait()
}

// archiveRoot returns the one folder that each of NVIDIA's archives holds.
func archiveRoot(archives string, p *schema.Package) (string, error) {
	if archives == "" {
		return "", fmt.Errorf("%s is one of NVIDIA's archives, which only Bazel downloads", p.GetFile())
	}
	dir := filepath.Join(archives, p.GetSha256())
	top, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	if len(top) != 1 {
		return "", fmt.Errorf("%s holds %d entries at its top; NVIDIA's archives hold one folder", p.GetFile(), len(top))
	}
	return filepath.Join(dir, top[0].Name()), nil
}

// Tree returns one folder that holds all the packages, as their own installer would lay them out.
func (s Store) Tree(ctx context.Context, platform toolchains.Platform, packages []*schema.Package) (string, error) {
	parts := []string{"tree"}
	for _, p := range packages {
		parts = append(parts, p.GetSha256())
	}
	return s.Ensure(ctx, Key(parts...), func(dir string) error {
		entries, err := s.Packages(ctx, platform, packages, "")
		if err != nil {
			return err
		}
		if err := Merge(dir, entries); err != nil {
			return err
		}
		// A conda package for any Python, such as pip, has its files in site-packages at the top.
		noarch := filepath.Join(dir, "site-packages")
		sites, _ := filepath.Glob(filepath.Join(dir, "lib", "python*", "site-packages"))
		if _, err := os.Stat(noarch); err == nil && len(sites) > 0 {
			return errors.Join(Merge(sites[0], []string{noarch}), os.RemoveAll(noarch))
		}
		return nil
	})
}
