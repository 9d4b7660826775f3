package python

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/store"
)

// Pins returns the requirements that apply to the interpreter, by name.
func (i *Interpreter) Pins(requirements *lock.Requirements) (map[string]lock.Pin, error) {
	pins := map[string]lock.Pin{}
	for _, pin := range requirements.Pins {
		applies, err := i.Applies(pin.Marker, "")
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", requirements.Origin, pin.Name, err)
		}
		if other, twice := pins[pin.Name]; applies && twice && other.Version != pin.Version {
			return nil, fmt.Errorf("%s pins %s to both %s and %s; remove one", requirements.Origin, pin.Name, other.Version, pin.Version)
		}
		if applies {
			pins[pin.Name] = pin
		}
	}
	return pins, nil
}

// Install returns a site-packages folder in the store that holds one locked package and all that
// it requires, and nothing else. They share the folder because native packages find each other's
// libraries by relative path.
func (i *Interpreter) Install(ctx context.Context, s store.Store, requirements *lock.Requirements, name string) (string, error) {
	pins, err := i.Pins(requirements)
	if err != nil {
		return "", err
	}
	if _, ok := pins[name]; !ok {
		return "", fmt.Errorf("the marker of %s in %s excludes Python %s on this platform; lock it for this one, or remove it from deps", name, requirements.Origin, i.Version())
	}
	pip := store.Pip{Python: i.Executable, Options: requirements.Options, Fits: i.Fits}
	closure, err := i.Closure(name, func(names []string) (map[string]*Dist, error) {
		names = slices.DeleteFunc(names, func(name string) bool { return pins[name].Name == "" })
		entries := make([]string, len(names))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(store.Parallel)
		for n, name := range names {
			group.Go(func() (err error) {
				entries[n], err = s.Wheel(ctx, pip, store.Wheel{Name: name, Version: pins[name].Version, Hashes: pins[name].Hashes})
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, fmt.Errorf("from %s, for Python %s: %w", requirements.Origin, i.Version(), err)
		}
		return ReadSites(entries...)
	})
	if err != nil {
		return "", err
	}
	entries, hashes := map[string]bool{}, []string{}
	for _, dist := range closure {
		entries[dist.Site], hashes = true, append(hashes, filepath.Base(dist.Site))
	}
	slices.Sort(hashes)
	return s.Ensure(ctx, store.Key(append(hashes, "site", i.ABITag())...), func(dir string) error {
		if err := store.Merge(dir, slices.Sorted(maps.Keys(entries))); err != nil {
			return err
		}
		return i.compileAll(ctx, name, dir)
	})
}

// Isolate returns an interpreter that is this one without its installed packages, so that a
// locked build cannot come to depend on them.
func (i *Interpreter) Isolate(ctx context.Context, s store.Store) (string, error) {
	dir, err := s.Ensure(ctx, store.Key("venv", i.Executable, i.Markers["python_full_version"]), func(dir string) error {
		if output, err := exec.CommandContext(ctx, i.Executable, "-I", "-m", "venv", "--without-pip", dir).CombinedOutput(); err != nil {
			return fmt.Errorf("`%s -m venv` failed: %w\n%s", i.Executable, err, output)
		}
		return nil
	})
	return filepath.Join(dir, "bin", "python3"), err
}
