package setup

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/python"
	"rules_cudaext/toolchains/schema"
)

// Environment is a Python interpreter and its packages.
type Environment struct {
	*python.Interpreter
	// Origin says where the interpreter came from.
	Origin string
	// Home is the folder of a locked interpreter; empty for one of the machine.
	Home string
	// Requirements is set if the packages are locked. Otherwise they are those installed.
	Requirements *lock.Requirements
	// Err says why there is no usable Python. That matters only to targets that need one.
	Err error
}

// Requirements returns the locked Python packages, or nil if the request has none.
func (s *Setup) Requirements() (*lock.Requirements, error) {
	if s.Python == nil || s.Python.Interpreter != "" && s.Python.Requirements == "" {
		return nil, nil
	}
	requirements, err := lock.ReadRequirements(s.Python.Requirements)
	if err == nil && s.Python.Requirements != "" {
		s.Watch(s.Python.Requirements)
		requirements.Origin = s.shown(s.Python.Requirements)
	}
	return requirements, err
}

// Environment finds the requested Python, and downloads it if it is locked.
func (s *Setup) Environment(ctx context.Context) *Environment {
	if s.environment == nil {
		s.environment = &Environment{}
		s.environment.Err = s.findEnvironment(ctx, s.environment)
	}
	return s.environment
}

// LockedInterpreter reports whether the interpreter is downloaded.
func (s *Setup) LockedInterpreter() bool {
	return s.Python != nil && (s.Python.Version != "" || s.Python.Lock != "")
}

func (s *Setup) findEnvironment(ctx context.Context, e *Environment) (err error) {
	if e.Requirements, err = s.Requirements(); err != nil {
		return err
	}
	path := "python3"
	e.Origin = "python3 on PATH"
	switch tag := s.Python; {
	case s.LockedInterpreter() && tag.Interpreter != "":
		return fmt.Errorf("cuda.python in %s has an interpreter, and also a version or lock; keep one", s.File)
	case s.LockedInterpreter():
		e.Origin = "locked, asked for by cuda.python in " + s.File
		if e.Home, _, err = s.lockedTree(ctx, lock.Interpreter, tag.Version, tag.Lock); err != nil {
			return fmt.Errorf("cuda.python in %s: %w", s.File, err)
		}
		path = filepath.Join(e.Home, "bin", "python3")
	case tag != nil && tag.Interpreter != "":
		if e.Origin = tag.From; e.Origin == "" {
			e.Origin = "named by cuda.python in " + s.File
		}
		if path = tag.Interpreter; strings.Contains(path, "/") || strings.HasPrefix(path, ".") {
			path = s.Abs(path)
		}
	}
	if filepath.IsAbs(path) {
		s.Watch(path)
	} else {
		s.Getenv("PATH")
	}
	if e.Interpreter, err = python.Probe(ctx, path); err != nil {
		return fmt.Errorf("cannot run Python (%s): %w\nTo download one, write this in %s:\n    cuda.python(version = \"3.12\")", e.Origin, err, s.File)
	}
	s.Watch(e.Executable)
	if e.Requirements == nil {
		for _, extra := range slices.Backward(filepath.SplitList(s.Getenv("CUDAEXT_PYTHON_PATH"))) {
			e.Sites = slices.Insert(e.Sites, 0, s.Abs(extra))
		}
	}
	return nil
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

// Torch describes the environment's torch without downloading it, or returns nil if it has none.
func (s *Setup) Torch(ctx context.Context) (*schema.Torch, error) {
	if s.Python == nil {
		return nil, nil
	}
	e := s.expectedEnvironment(ctx)
	if e.Err != nil {
		return nil, e.Err
	}
	if e.Requirements != nil {
		pins, err := e.Pins(e.Requirements)
		return python.LockedTorch(pins, "from "+e.Requirements.Origin), err
	}
	dists, err := s.Installed(e)
	if err != nil || dists["torch"] == nil {
		return nil, err
	}
	return python.InstalledTorch(dists["torch"], "in "+dists["torch"].Site)
}

// expectedEnvironment is Environment without the download of a locked interpreter.
func (s *Setup) expectedEnvironment(ctx context.Context) *Environment {
	if !s.LockedInterpreter() || s.Python.Interpreter != "" {
		return s.Environment(ctx)
	}
	locked, err := s.readLock(lock.Interpreter, s.Python.Version, s.Python.Lock)
	if err != nil {
		return &Environment{Err: fmt.Errorf("cuda.python in %s: %w", s.File, err)}
	}
	e := &Environment{Interpreter: python.Expect(locked.GetVersion(), s.Platform)}
	e.Requirements, e.Err = s.Requirements()
	return e
}

// site returns the folder in which the environment has a package, or "" if it has none.
func (s *Setup) site(ctx context.Context, name string) (string, error) {
	if requirements, err := s.Requirements(); err != nil || s.Python == nil ||
		requirements != nil && !slices.ContainsFunc(requirements.Pins, func(pin lock.Pin) bool { return pin.Name == name }) {
		return "", err
	}
	e := s.Environment(ctx)
	if e.Err != nil {
		return "", e.Err
	}
	if e.Requirements != nil {
		site, err := e.Install(ctx, s.Store, e.Requirements, name)
		s.Watch(site)
		return site, err
	}
	dists, err := s.Installed(e)
	if err != nil || dists[name] == nil {
		return "", err
	}
	return dists[name].Site, nil
}
