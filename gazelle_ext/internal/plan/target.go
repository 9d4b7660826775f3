package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/label"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// Target is a rule to write. Its paths are relative to the repository's root.
type Target struct {
	Kind string
	// Label and Existing are set when the target's package is settled.
	Label    label.Label
	Existing *Existing

	Srcs, Hdrs, Textual, Data []string
	Inputs                    []string // sources that a program, test or module includes, and that no library offers it
	Globs                     []string // patterns that stand for Hdrs
	Includes, Imports         []string // folders
	Deps, Modules             []*Target
	Labels                    []string // dependencies outside the repository, or named by a directive
	Wants                     []Want

	// Described means that a build description gives the Flags, so that they follow it.
	Described bool
	Flags     Flags
	// Attrs are the attributes that are text or truth values, and kept up to date.
	Attrs map[string]any
	// Initial are attributes of a new rule that are then the user's.
	Initial map[string]any
	// Opaque means that not all of the sources could be read, so that no dependency may be dropped.
	Opaque bool
	RDC    bool

	scope  *Scope
	names  []string // the wanted name, and others to try if it is taken
	home   string   // the target goes in the package that holds this folder
	module string   // of an Extension, the dotted name
	spec   *spec.Target
	macros map[string]string
	forced map[string]string // the file that each -include means
	roots  []string          // where includes are looked for
}

// Flags are a target's lists of options, by attribute.
type Flags map[string][]string

// WantKind says what a Want asks for.
type WantKind uint8

// The kinds of Want.
const (
	WantFile    WantKind = iota // the target that provides the file Name
	WantInclude                 // a header whose path ends in Name
	WantSymbol                  // the library that defines Name
	WantImport                  // the Python module Name, or one that it lies in
)

// Want is a dependency that lies outside the scope, if anywhere.
type Want struct {
	Kind   WantKind
	Name   string
	Origin string // file:line
	Quiet  bool   // finding nothing is no fault
	Device bool   // a symbol of device code
	Hint   string // more to say if nothing is found
}

func (t *Target) want(w Want) { t.Wants = append(t.Wants, w) }

func (t *Target) dependOn(others ...*Target) {
	for _, other := range others {
		if other != nil && other != t {
			t.Deps = spec.AppendNew(t.Deps, other)
		}
	}
}

func (t *Target) addLabel(labels ...string) { t.Labels = spec.AppendNew(t.Labels, labels...) }

func (t *Target) files() []string { return slices.Concat(t.Srcs, t.Hdrs, t.Textual) }

// HasCUDA reports whether nvcc compiles any of the sources.
func (t *Target) HasCUDA() bool { return t.hasSource(source.CUDA) }

func (t *Target) hasSource(types ...source.Type) bool {
	return slices.ContainsFunc(t.Srcs, func(p string) bool { return slices.Contains(types, source.TypeOf(p)) })
}

// addHeader lists a file that is included and not compiled.
func (t *Target) addHeader(p string) {
	switch kind := source.TypeOf(p); {
	case t.Kind != Library && kind.Compiled():
		t.Inputs = spec.AppendNew(t.Inputs, p)
	case t.Kind != Library:
		t.Srcs = append(t.Srcs, p)
	case kind.Compiled() || kind == source.Other:
		t.Textual = spec.AppendNew(t.Textual, p)
	default:
		t.Hdrs = append(t.Hdrs, p)
	}
}

// closure returns the targets that t depends on, directly or not.
func (t *Target) closure() map[*Target]bool {
	seen := map[*Target]bool{}
	for stack := slices.Clone(t.Deps); len(stack) > 0; {
		next := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; !seen[next] {
			seen[next] = true
			stack = append(stack, next.Deps...)
		}
	}
	return seen
}

// File is an attribute's value that is the path of a file.
type File string

// Gone reports whether an entry of srcs or hdrs names a source file that is no longer there.
func (d *Dir) Gone(entry string) bool {
	p, ok := d.FilePath(entry)
	return ok && d.Managed(entry) && d.tree.holder(p) == nil
}

// Managed reports whether an entry of srcs or hdrs names a source file, and not a rule or an output.
func (d *Dir) Managed(entry string) bool {
	p, ok := d.FilePath(entry)
	if !ok || d.tree.Generated(p) || slices.ContainsFunc(d.Rules(), func(e *Existing) bool { return path.Join(d.Rel, e.Name()) == p }) {
		return false
	}
	return source.TypeOf(p) != source.Other || !strings.ContainsAny(entry, ":/") || !strings.HasPrefix(entry, "//") && !strings.HasPrefix(entry, ":")
}
