// Package repo writes the Bazel repositories behind the `cuda` module extension.
//
// Plan names the repositories. It reads only the request and its locks, because a module extension
// cannot watch the machine. Generate then fills one of them, when Bazel first needs it.
package repo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"rules_cudaext/toolchains/setup"
	"rules_cudaext/toolchains/toolkit"
)

// Spec says what one repository holds.
type Spec struct {
	Kind string `json:"kind"`
	// Index picks the toolkit, or the cuda.headers tag.
	Index int `json:"index"`
	// Part is the toolkit's component, or the Python package.
	Part string `json:"part"`
}

// Download is an archive for Bazel to fetch and unpack.
type Download struct {
	URLs   []string `json:"urls"`
	SHA256 string   `json:"sha256"`
	Output string   `json:"output"`
}

// Report tells Starlark what to do next, and what the result depends on.
type Report struct {
	Error        string          `json:"error,omitempty"`
	Repositories map[string]Spec `json:"repositories,omitempty"`
	// Downloads and Fetch, if there are any, must be done, and Generate then run again.
	Fetch     []string   `json:"fetch,omitempty"`
	Downloads []Download `json:"downloads,omitempty"`
	Warnings  []string   `json:"warnings,omitempty"`
	Variables []string   `json:"variables,omitempty"`
	Paths     []string   `json:"paths,omitempty"`
	Folders   []string   `json:"folders,omitempty"`
}

const (
	interpreterRepo = "cuda_interpreter"
	compilerRepo    = "cuda_gcc"
)

func componentRepo(index int, component string) string {
	return fmt.Sprintf("cuda_toolkit%d_%s", index, component)
}

// target is the name of a Python package's target.
func target(name string) string { return strings.ReplaceAll(name, "-", "_") }

func packageRepo(name string) string { return "cuda_python_" + target(name) }

// Plan lists the repositories that the request needs.
func Plan(s *setup.Setup) (*Report, error) {
	specs := map[string]Spec{
		"cuda":          {Kind: "toolkit hub"},
		"cuda_python":   {Kind: "python hub"},
		interpreterRepo: {Kind: "interpreter"},
		compilerRepo:    {Kind: "compiler"},
	}
	for i := range s.Toolkits {
		for _, c := range toolkit.Components {
			specs[componentRepo(i, c.Name)] = Spec{Kind: "component", Index: i, Part: c.Name}
		}
	}
	requirements, err := s.Requirements()
	if err != nil {
		return nil, err
	}
	if requirements != nil {
		for _, pin := range requirements.Pins {
			specs[packageRepo(pin.Name)] = Spec{Kind: "package", Part: pin.Name}
		}
	}
	for i, tag := range s.Headers {
		if _, taken := specs[tag.Name]; taken {
			return nil, fmt.Errorf("cuda.headers in %s: there is already a repository named %q; choose another name", s.File, tag.Name)
		}
		specs[tag.Name] = Spec{Kind: "headers", Index: i}
	}
	report := &Report{Repositories: specs}
	report.Variables, _, _ = s.Inputs()
	return report, nil
}

// generator writes one repository.
type generator struct {
	*setup.Setup
	dir    string
	build  buildFile
	report Report
}

// Generate writes the repository that spec describes into dir, an absolute path.
func Generate(ctx context.Context, s *setup.Setup, spec Spec, dir string) (*Report, error) {
	g := &generator{Setup: s, dir: dir}
	var err error
	switch spec.Kind {
	case "toolkit hub":
		g.toolkitHub(ctx)
	case "component":
		err = g.component(ctx, spec.Index, spec.Part)
	case "python hub":
		err = g.pythonHub(ctx)
	case "package":
		err = g.lockedPackage(ctx, spec.Part)
	case "interpreter":
		err = g.interpreter(ctx)
	case "compiler":
		err = g.compiler(ctx)
	case "headers":
		err = g.headers(ctx, s.Headers[spec.Index])
	default:
		err = fmt.Errorf("there is no repository of kind %q", spec.Kind)
	}
	if labels, ok := errors.AsType[setup.Unfetched](err); ok {
		return &Report{Fetch: labels}, nil
	} else if err != nil {
		return nil, err
	}
	g.report.Variables, g.report.Paths, g.report.Folders = s.Inputs()
	return &g.report, g.build.write(dir)
}

// headerLibrary adds a cc_library of the files under the repository's include folder.
func (g *generator) headerLibrary(name string, deps ...string) {
	g.build.add("cc_library", name, attrs{"textual_hdrs": glob{"include/**"}, "includes": []string{"include"}, "deps": deps})
}

func (g *generator) headers(ctx context.Context, tag setup.Headers) error {
	folder, err := g.HeaderFolder(ctx, tag)
	files := toolkit.Files{}
	if err == nil {
		err = files.AddTree("include", folder, nil)
	}
	if err != nil {
		return fmt.Errorf("cuda.headers(name = %q) in %s: %w", tag.Name, g.File, err)
	}
	g.headerLibrary(tag.Name)
	return files.Link(g.dir)
}
