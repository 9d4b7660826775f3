// Package setup turns what a workspace asks for into one toolkit, compiler and Python, with the
// reason for each. The repository rules and `cudaext doctor` both go through it.
package setup

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/store"
)

// Request holds the tags of the `cuda` module extension. Paths of locks are absolute.
type Request struct {
	// File is where the tags are written: MODULE.bazel or WORKSPACE.
	File string
	// Workspace is the folder that relative paths start from.
	Workspace string
	Toolkits  []Toolkit
	Python    *Python
	Compiler  *Compiler
	Headers   []Headers
	// Fetched has the path of each label that an Unfetched has asked for.
	Fetched map[string]string
}

// Toolkit is a cuda.toolkit tag.
type Toolkit struct {
	Version, Path, Lock string
	Installed           bool
	URLs                []string
	// From says where the request came from, if not from a tag.
	From string
}

// Python is a cuda.python tag.
type Python struct {
	Requirements, Interpreter, Version, Lock string
	// InterpreterTarget and PipHub are the paths of those labels.
	InterpreterTarget string `json:"interpreter_target"`
	PipHub            string `json:"pip_hub"`
	// From says where the interpreter came from, if not from the tag.
	From string
}

// Compiler is a cuda.compiler tag.
type Compiler struct{ Version, Lock string }

// Headers is a cuda.headers tag.
type Headers struct{ Name, Lock, Include string }

// Setup answers questions about one request, and records what the answers depend on.
type Setup struct {
	Request
	Platform toolchains.Platform
	Store    store.Store
	// System is the root of the file system in which installed toolkits are looked for.
	System string

	variables, paths, folders map[string]bool
	environment               *Environment
}

// New applies the environment's overrides to the request.
func New(request Request) (*Setup, error) {
	s := &Setup{Request: request, System: "/", variables: map[string]bool{}, paths: map[string]bool{}, folders: map[string]bool{}}
	var err error
	if s.Platform, err = toolchains.HostPlatform(); err != nil {
		return nil, err
	}
	if s.Store, err = store.Open(); err != nil {
		return nil, err
	}
	for _, name := range store.Variables {
		s.Getenv(name)
	}
	if value := s.Getenv("CUDAEXT_TOOLKIT"); value != "" {
		s.UseToolkit(value, "CUDAEXT_TOOLKIT")
	}
	if value := s.Getenv("CUDAEXT_PYTHON"); value != "" {
		s.UsePython(value, "CUDAEXT_PYTHON")
	}
	switch value := s.Getenv("CUDAEXT_COMPILER"); value {
	case "":
	case "installed":
		s.Compiler = nil
	default:
		return nil, fmt.Errorf("CUDAEXT_COMPILER is %q, and its only value is `installed`. Name the compiler itself with --repo_env=CC=%s", value, value)
	}
	if len(s.Toolkits) == 0 {
		s.Toolkits = []Toolkit{{}}
	}
	return s, nil
}

var plainVersion = regexp.MustCompile(`^\d+(\.\d+)*$`)

// UseToolkit replaces the requested toolkits with a folder, a version or "installed".
func (s *Setup) UseToolkit(value, from string) {
	tag := Toolkit{From: from + "=" + value}
	switch {
	case value == "installed":
		tag.Installed = true
	case plainVersion.MatchString(value):
		tag.Version = value
	default:
		tag.Path = value
	}
	s.Toolkits = []Toolkit{tag}
}

// UsePython replaces the requested Python with an existing environment.
func (s *Setup) UsePython(interpreter, from string) {
	s.Python, s.environment = &Python{Interpreter: interpreter, From: from + "=" + interpreter}, nil
}

// Getenv reads an environment variable, and records that the result depends on it.
func (s *Setup) Getenv(name string) string {
	s.variables[name] = true
	return os.Getenv(name)
}

// Watch records that the result depends on whether each path exists, and on a file's content.
func (s *Setup) Watch(paths ...string) {
	for _, path := range paths {
		s.paths[path] = true
	}
}

// WatchEntries records that the result depends on the names in each folder.
func (s *Setup) WatchEntries(folders ...string) {
	for _, folder := range folders {
		s.folders[folder] = true
	}
}

// Inputs returns all that was recorded.
func (s *Setup) Inputs() (variables, paths, folders []string) {
	return slices.Sorted(maps.Keys(s.variables)), slices.Sorted(maps.Keys(s.paths)), slices.Sorted(maps.Keys(s.folders))
}

// Abs resolves a user's path: ~ is their home, and a relative path starts at the workspace.
func (s *Setup) Abs(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(s.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.Workspace, path)
}

// shown is a lock's path as the user knows it, and the same on every machine.
func (s *Setup) shown(path string) string {
	if relative, err := filepath.Rel(s.Workspace, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return filepath.Base(path)
}
