package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/label"

	"rules_cudaext/gazelle_ext/internal/source"
)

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
