package setup

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/python"
)

// Unfetched are the labels of files in repositories that Bazel must fetch before the request can be
// answered. It then asks again, with their paths in Request.Fetched.
type Unfetched []string

func (u Unfetched) Error() string { return fmt.Sprintf("only Bazel can fetch %q", []string(u)) }

// Hub returns the hub of pip.parse that the packages come from, or "" if they do not.
func (s *Setup) Hub() python.Hub {
	if s.Python == nil || s.Python.PipHub == "" {
		return ""
	}
	return python.Hub(filepath.Dir(s.Python.PipHub))
}

// Installed returns the distributions of an existing environment.
func (s *Setup) Installed(e *Environment) (map[string]*python.Dist, error) {
	s.WatchEntries(e.Sites...)
	dists, err := python.ReadSites(e.Sites...)
	if err != nil {
		return nil, fmt.Errorf("the packages of Python (%s) and CUDAEXT_PYTHON_PATH: %w", e.Origin, err)
	}
	return dists, nil
}

// Locked returns one locked distribution and all that it requires, and downloads them.
func (s *Setup) Locked(ctx context.Context, e *Environment, name string) (map[string]*python.Dist, error) {
	if s.Hub() != "" {
		return s.fromHub(e, name)
	}
	site, err := e.Install(ctx, s.Store, e.Requirements, name)
	if err != nil {
		return nil, err
	}
	s.Watch(site)
	return python.ReadSites(site)
}

// fromHub reads the distributions where pip.parse has unpacked them.
func (s *Setup) fromHub(e *Environment, name string) (map[string]*python.Dist, error) {
	pins, err := e.Pins(e.Requirements)
	if err != nil {
		return nil, err
	}
	dists := map[string]*python.Dist{}
	_, err = e.Closure(name, func(names []string) (map[string]*python.Dist, error) {
		var unfetched Unfetched
		for _, wanted := range names {
			if _, pinned := pins[wanted]; !pinned && wanted != name {
				continue
			}
			s.Watch(s.Hub().Aliases(wanted))
			repository, err := s.Hub().WheelRepository(wanted, e.Interpreter)
			if err != nil {
				return nil, fmt.Errorf("pip_hub of cuda.python in %s: %w", s.File, err)
			}
			label := "@@" + repository + "//:BUILD.bazel"
			if s.Fetched[label] == "" {
				unfetched = append(unfetched, label)
				continue
			}
			found, err := python.ReadSites(filepath.Join(filepath.Dir(s.Fetched[label]), "site-packages"))
			if err != nil {
				return nil, err
			}
			for _, dist := range found {
				s.Watch(filepath.Join(dist.Site, dist.Info, "RECORD"))
			}
			maps.Copy(dists, found)
		}
		if unfetched != nil {
			return nil, unfetched
		}
		return dists, nil
	})
	return dists, err
}

// site returns the folder in which the environment has a package, or "" if it has none.
func (s *Setup) site(ctx context.Context, name string) (string, error) {
	if requirements, err := s.Requirements(); err != nil || s.Python == nil ||
		requirements != nil && !slices.ContainsFunc(requirements.Pins, func(pin lock.Pin) bool { return pin.Name == name }) {
		return "", err
	}
	var dists map[string]*python.Dist
	e := s.Environment(ctx)
	err := e.Err
	if err == nil && e.Requirements != nil {
		dists, err = s.Locked(ctx, e, name)
	} else if err == nil {
		dists, err = s.Installed(e)
	}
	if err != nil || dists[name] == nil {
		return "", err
	}
	return dists[name].Site, nil
}
