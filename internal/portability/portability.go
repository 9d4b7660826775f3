// Package portability finds C++ and CUDA code that builds with gcc on Linux and breaks on Windows, or that links and
// then launches the wrong function. It reads source text and needs no compiler.
package portability

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Rule names a kind of finding.
type Rule string

// The rules.
const (
	Mangling         Rule = "msvc-mangling"
	KernelTwin       Rule = "kernel-twin"
	TensorLong       Rule = "tensor-long"
	VariableArray    Rule = "variable-length-array"
	SsizeT           Rule = "ssize-t"
	DirectiveInMacro Rule = "directive-in-macro"
)

var summaries = map[Rule]string{
	Mangling:         "A declaration and a definition are one function to gcc and two symbols to MSVC.",
	KernelTwin:       "A kernel and a host function in another file have the same name and signature.",
	TensorLong:       "A tensor is read as long, which has 32 bits on Windows.",
	VariableArray:    "An array's size is not a constant.",
	SsizeT:           "ssize_t is not defined on Windows.",
	DirectiveInMacro: "A preprocessing directive stands in a macro's argument.",
}

// Platform is a set of systems that code is built for.
type Platform uint8

// The platforms.
const (
	Windows Platform = 1 << iota
	Linux
	All = Windows | Linux
)

// Options says what to check.
type Options struct {
	Paths    []string // the files and folders to check
	Includes []string // where to look for headers that are neither among Paths nor beside their includer
	Platform Platform

	// Target says that Paths are the files of one build target. They then belong to one program, and nothing is read
	// but them and Dependencies.
	Target bool
	// Dependencies has the files of each direct dependency, with those below it. What lies wholly within one of them
	// is not reported.
	Dependencies map[int][]string
}

// Location is a place in a file. Lines and columns count from 1, and columns count bytes.
type Location struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Column int    `json:"column"`

	character int // the column in code points
}

func (l Location) String() string { return fmt.Sprintf("%s:%d:%d", l.Path, l.Line, l.Column) }

// Finding is one fault.
type Finding struct {
	Location
	Rule    Rule      `json:"rule"`
	Message string    `json:"message"`
	Related *Location `json:"related,omitempty"` // the declaration, or the twin
	Fixable bool      `json:"fixable"`

	sites []site // the finding's own, then the related one
	edits []edit
}

// A site is the code that a finding is about, from off to end, and the place to point at.
type site struct {
	file         *source
	off, at, end int32
}

func (s site) String() string {
	l := s.file.location(s.at)
	return fmt.Sprintf("%s:%d", l.Path, l.Line)
}

// Check returns the findings in the order of their locations. A file that cannot be read gives an error, and the
// findings in the others are returned with it.
func Check(opt Options) ([]Finding, error) {
	sources, err := load(opt)
	jobs := newProject(sources, opt).jobs(sources)
	results := make([][]Finding, len(jobs))
	inParallel(len(jobs), func(i int) { results[i] = jobs[i]() })

	findings := slices.DeleteFunc(slices.Concat(results...), func(f Finding) bool { return !f.wanted() })
	for i := range findings {
		findings[i].locate()
	}
	order := func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	}
	slices.SortStableFunc(findings, order)
	return slices.CompactFunc(findings, func(a, b Finding) bool { return order(a, b) == 0 }), err
}

// jobs splits the work: one for each function name, and one for each file.
func (p *project) jobs(sources []*source) (jobs []func() []Finding) {
	for _, group := range p.functionGroups() {
		jobs = append(jobs, func() []Finding {
			if p.Platform&Windows == 0 {
				return p.kernelTwins(group)
			}
			return append(p.kernelTwins(group), p.mangling(group)...)
		})
	}
	for _, s := range sources {
		if s.checked && p.Platform&Windows != 0 {
			jobs = append(jobs, func() []Finding { return slices.Concat(p.words(s), p.directivesInMacros(s), p.variableArrays(s)) })
		}
	}
	return jobs
}

// wanted reports whether a finding concerns the files that were asked about, and no comment silences it.
func (f *Finding) wanted() bool {
	if slices.ContainsFunc(f.sites, func(s site) bool { return s.silences(f.Rule) }) {
		return false
	}
	a, b := f.sites[0].file, f.sites[len(f.sites)-1].file
	if a.checked || b.checked {
		return true
	}
	together := slices.ContainsFunc(a.dependencies, func(i int) bool { return slices.Contains(b.dependencies, i) })
	return len(a.dependencies) > 0 && !together
}

func (f *Finding) locate() {
	f.Location = f.sites[0].file.location(f.sites[0].at)
	if len(f.sites) > 1 {
		f.Related = new(f.sites[1].file.location(f.sites[1].at))
	}
	f.Fixable = len(f.edits) > 0 && !slices.ContainsFunc(f.edits, func(e edit) bool { return !e.file.checked })
}

func inParallel(n int, do func(i int)) {
	var workers sync.WaitGroup
	var next atomic.Int64
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := next.Add(1); i <= int64(n); i = next.Add(1) {
				do(int(i - 1))
			}
		})
	}
	workers.Wait()
}
