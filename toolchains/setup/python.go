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
	read := lock.ReadRequirements
	switch tag := s.Python; {
	case s.Hub() != "" && tag.Requirements == "":
		return nil, fmt.Errorf("cuda.python in %s has a pip_hub and no requirements; name the file that pip.parse reads", s.File)
	case s.Hub() != "":
		read = lock.ReadPins
	case tag == nil || tag.Interpreter+tag.InterpreterTarget != "" && tag.Requirements == "":
		return nil, nil
	}
	requirements, err := read(s.Python.Requirements)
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

// ProvidesToolchain reports whether the interpreter becomes Bazel's Python toolchain. A workspace
// that has its interpreter or its packages from rules_python has a toolchain already.
func (s *Setup) ProvidesToolchain() bool {
	return s.LockedInterpreter() || s.Python != nil && s.Python.InterpreterTarget == "" && s.Hub() == ""
}

func (s *Setup) findEnvironment(ctx context.Context, e *Environment) (err error) {
	if e.Requirements, err = s.Requirements(); err != nil {
		return err
	}
	path := "python3"
	e.Origin = "python3 on PATH"
	switch tag := s.Python; {
	case tag == nil:
	case s.LockedInterpreter() && tag.Interpreter+tag.InterpreterTarget != "":
		return fmt.Errorf("cuda.python in %s has an interpreter, and also a version or lock; keep one", s.File)
	case tag.Interpreter != "" && tag.InterpreterTarget != "":
		return fmt.Errorf("cuda.python in %s has both interpreter and interpreter_target; keep one", s.File)
	case tag.InterpreterTarget != "":
		path, e.Origin = tag.InterpreterTarget, "interpreter_target of cuda.python in "+s.File
	case s.LockedInterpreter():
		e.Origin = "locked, asked for by cuda.python in " + s.File
		if e.Home, _, err = s.lockedTree(ctx, lock.Interpreter, tag.Version, tag.Lock); err != nil {
			return fmt.Errorf("cuda.python in %s: %w", s.File, err)
		}
		path = filepath.Join(e.Home, "bin", "python3")
	case tag.Interpreter != "":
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
	if !s.LockedInterpreter() || s.Python.Interpreter+s.Python.InterpreterTarget != "" {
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
