package plan

import (
	"fmt"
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

// Settle returns the targets that belong in the BUILD file of d, with their labels.
func (d *Dir) Settle() []*Target {
	s := d.Scope()
	if d != s.Root && !d.isPackage {
		return nil
	}
	targets := s.settle(d)
	s.emitted = s.emitted || len(targets) > 0
	return targets
}

// SettledLabel returns the target's label, whether or not its package is being updated.
func (t *Target) SettledLabel() label.Label {
	if t.Label.Name == "" {
		t.scope.settle(t.scope.tree.PackageOf(t.home))
	}
	return t.Label
}

// Exports returns the files in the package of d that targets of other packages list.
func (d *Dir) Exports() []string {
	var files []string
	if s := d.Scope(); d.isPackage && s.extent != oneFolder {
		for _, t := range s.targets {
			if d.tree.PackageOf(t.home) == d {
				continue
			}
			template, _ := t.Attrs["template"].(File)
			for _, p := range append(slices.Concat(t.files(), t.Inputs, t.Data), string(template)) {
				if p != "" && Within(d.Rel, p) && d.tree.PackageOf(p) == d && !d.tree.Generated(p) && !slices.Contains(s.outputs, p) {
					files = append(files, Relative(d.Rel, p))
				}
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// File is an attribute's value that is the path of a file.
type File string

var kindOrder = []string{ConfiguredHeader, Library, Extension, Binary, Test, PyLibrary, PyBinary, PyTest}

func (s *Scope) settle(d *Dir) []*Target {
	s.plan()
	if targets, ok := s.settled[d]; ok {
		return targets
	}
	var targets []*Target
	for _, t := range s.targets {
		if t.Label.Name == "" && s.tree.PackageOf(t.home) == d {
			targets = append(targets, t)
		}
	}
	slices.SortStableFunc(targets, func(a, b *Target) int { return slices.Index(kindOrder, a.Kind) - slices.Index(kindOrder, b.Kind) })
	s.settled[d] = targets
	adopt(d, targets)
	taken := map[string]bool{"all": true}
	for _, e := range d.Rules() {
		taken[e.Name()] = true
	}
	// Programs and modules choose first, since users call them by name.
	for _, libraries := range []bool{false, true} {
		for _, t := range targets {
			if (t.Kind == Library || t.Kind == PyLibrary) != libraries {
				continue
			}
			name := ""
			if t.Existing != nil {
				name = t.Existing.Name()
			}
			for i := 0; t.Existing == nil && (name == "" || taken[name] || d.hasFile(name)); i++ {
				name = t.candidate(i)
			}
			taken[name], t.Label = true, label.New("", d.Rel, name)
		}
	}
	return targets
}

// candidate returns the i-th choice for the target's name.
func (t *Target) candidate(i int) string {
	name := t.names[min(i, len(t.names)-1)]
	if i >= len(t.names) {
		name = fmt.Sprintf("%s_%d", name, i-len(t.names)+2)
	}
	return targetName(name)
}

// targetName replaces the characters that would be awkward in a target's name.
func targetName(name string) string {
	return strings.Map(func(r rune) rune {
		if r < 0x80 && (r == '-' || r == '.' || r == '+' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z') {
			return r
		}
		return '_'
	}, name)
}

// adopt pairs targets with the rules that are there already: by name, or else by what they hold.
func adopt(d *Dir, targets []*Target) {
	used := map[*Existing]bool{}
	for _, t := range targets {
		used[t.Existing] = true
	}
	shares := func(t *Target, e *Existing) bool {
		for _, module := range t.Modules {
			if module.Existing != nil && slices.Equal(e.AttrStrings("modules"), []string{":" + module.Existing.Name()}) {
				return true
			}
		}
		if len(t.Srcs) == 0 {
			return len(e.Files["srcs"]) == 0 && slices.ContainsFunc(t.files(), func(p string) bool { return slices.Contains(d.owners[p], e) })
		}
		return slices.ContainsFunc(t.Srcs, func(p string) bool { return source.TypeOf(p) != source.Header && slices.Contains(e.Files["srcs"], p) })
	}
	named := func(t *Target, e *Existing) bool { return e.Name() == t.candidate(0) }
	for _, matches := range []func(*Target, *Existing) bool{named, shares} {
		for _, t := range targets {
			for _, e := range d.Rules() {
				// A target may be a rule that is kept, or whose files are a glob: only the rest of it is updated.
				if t.Existing == nil && !used[e] && e.Kind == t.Kind && (!e.Foreign || t.Described || len(t.Modules) > 0) && matches(t, e) {
					t.Existing, used[e] = e, true
				}
			}
		}
	}
}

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

// mergeCycles makes one target of each set of libraries that depend on each other.
func mergeCycles(targets []*Target) []*Target {
	index, low, into := map[*Target]int{}, map[*Target]int{}, map[*Target]*Target{}
	position := map[*Target]int{}
	for i, t := range targets {
		position[t] = i
	}
	var stack []*Target
	var visit func(*Target)
	visit = func(t *Target) {
		index[t] = len(index) + 1
		low[t], stack = index[t], append(stack, t)
		for _, dep := range t.Deps {
			if index[dep] == 0 {
				visit(dep)
			}
			if into[dep] == nil {
				low[t] = min(low[t], low[dep])
			}
		}
		if low[t] != index[t] {
			return
		}
		at := len(stack) - 1
		for stack[at] != t {
			at--
		}
		first := slices.MinFunc(stack[at:], func(a, b *Target) int { return position[a] - position[b] })
		for _, member := range stack[at:] {
			if into[member] = first; member != first {
				first.absorb(member)
			}
		}
		stack = stack[:at]
	}
	for _, t := range targets {
		if index[t] == 0 {
			visit(t)
		}
	}
	return slices.DeleteFunc(targets, func(t *Target) bool {
		deps := t.Deps
		t.Deps = nil
		for _, dep := range deps {
			t.dependOn(into[dep])
		}
		return into[t] != t
	})
}

func (t *Target) absorb(other *Target) {
	t.Srcs, t.Hdrs, t.Textual = append(t.Srcs, other.Srcs...), append(t.Hdrs, other.Hdrs...), append(t.Textual, other.Textual...)
	t.Includes, t.Imports = spec.AppendNew(t.Includes, other.Includes...), spec.AppendNew(t.Imports, other.Imports...)
	t.Deps, t.Wants, t.Data = append(t.Deps, other.Deps...), append(t.Wants, other.Wants...), append(t.Data, other.Data...)
	t.addLabel(other.Labels...)
	t.Opaque = t.Opaque || other.Opaque
}
