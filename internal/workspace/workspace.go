// Package workspace makes a folder a Bazel workspace that uses rules_cudaext.
//
// It only creates files and appends to them, so whatever a file held before stays byte for byte.
package workspace

import (
	"fmt"
	"os"
)

// Options says where the rules, the toolkit and Python come from.
type Options struct {
	// RulesPath is a checkout of rules_cudaext. If it is empty, RulesVersion comes from the registry.
	RulesPath, RulesVersion string
	// Toolkit is a version to download, or the absolute path of an installed toolkit. If it is
	// empty, the toolkit follows torch.
	Toolkit string
	// Interpreter is the absolute path of an existing environment's Python. Requirements is the
	// label of a lock file. If both are empty, Python's packages come from the shipped lock.
	Interpreter, Requirements string
	NoPython                  bool
	// Archs is the value of the archs flag for local builds.
	Archs string
}

// Change is a file that Init created or appended to.
type Change struct {
	Name    string
	Created bool
}

// Result is what Init did, and what it leaves to the user.
type Result struct {
	Changes []Change
	Notes   []string
}

// Init adds to dir what it lacks. It reads everything before it writes anything, so a refusal
// leaves dir as it was.
func Init(dir string, opt Options) (Result, error) {
	p := &plan{dir: dir, opt: opt}
	for _, step := range []func() error{p.module, p.gazelle, p.bazelrc, p.gitignore} {
		if err := step(); err != nil {
			return Result{}, err
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return Result{}, err
	}
	result := Result{Notes: p.notes}
	for _, f := range p.files {
		if len(f.additions) == 0 {
			continue
		}
		if err := f.save(); err != nil {
			return result, err
		}
		result.Changes = append(result.Changes, Change{Name: f.name, Created: !f.exists})
	}
	return result, nil
}

// plan collects additions to the files of one workspace.
type plan struct {
	dir   string
	opt   Options
	files []*file
	notes []string
	// repo is the name under which the workspace sees rules_cudaext, with its "@".
	repo string
}

func (p *plan) open(name string) (*file, error) {
	f, err := read(p.dir, name)
	if err == nil {
		p.files = append(p.files, f)
	}
	return f, err
}

func (p *plan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}
