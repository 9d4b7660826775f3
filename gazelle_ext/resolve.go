package gazelle_ext

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/label"
	"github.com/bazelbuild/bazel-gazelle/resolve"

	"rules_cudaext/gazelle_ext/internal/plan"
	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// resolution is a target's dependencies, once all that it wants has been looked up.
type resolution struct {
	target   *plan.Target
	dir      *plan.Dir
	deps     []string
	edges    []label.Label
	includes []string
}

func (r *resolution) dependOn(to label.Label) {
	if to != r.target.Label {
		r.deps, r.edges = append(r.deps, relativeLabel(r.dir, to)), append(r.edges, to)
	}
}

func (l *cudaLanguage) resolve(t *plan.Target, d *plan.Dir) *resolution {
	r := &resolution{target: t, dir: d, includes: slices.Clone(t.Includes)}
	for _, dep := range t.Deps {
		r.dependOn(dep.SettledLabel())
	}
	for _, text := range t.Labels {
		if to, err := label.Parse(text); err == nil && !redundant(t, text) {
			r.dependOn(to)
		}
	}
	seen := map[plan.Want]bool{}
	for _, w := range t.Wants {
		key := plan.Want{Kind: w.Kind, Name: w.Name, Quiet: w.Quiet, Device: w.Device}
		if seen[key] {
			continue
		}
		seen[key] = true
		switch w.Kind {
		case plan.WantFile:
			l.resolveFile(r, w)
		case plan.WantInclude:
			l.resolveInclude(r, w)
		case plan.WantSymbol:
			if definers := l.index.definers(w.Name); len(definers) == 1 {
				r.dependOn(definers[0].label)
				if w.Device {
					if t.RDC = true; definers[0].target != nil {
						definers[0].target.RDC = true
					}
				}
			}
		case plan.WantImport:
			l.resolveImport(r, w)
		}
	}
	return r
}

// redundant reports whether another of the target's dependencies, or its rule, brings what label would.
func redundant(t *plan.Target, label string) bool {
	torch := slices.Contains(t.Labels, "@cuda_python//:torch") && t.Kind != plan.PyLibrary && t.Kind != plan.PyTest && t.Kind != plan.PyBinary
	switch label {
	case "@cuda_python//:headers":
		return torch || t.Kind == plan.Extension
	case "@cuda_python//:pybind11": // torch has a copy of its own
		return torch
	case "@cuda//:cudart":
		return t.HasCUDA() || torch
	}
	linked, headers := strings.CutSuffix(label, "_headers")
	return headers && slices.Contains(t.Labels, linked)
}

// choose takes the one match there is, and reports several. A rule that names one of them already
// has chosen.
func (l *cudaLanguage) choose(r *resolution, w plan.Want, name string, matches []match) (match, bool) {
	chosen := func(m match) bool {
		return m.label == r.target.Label || r.target.Existing != nil && slices.Contains(r.target.Existing.AttrStrings("deps"), relativeLabel(r.dir, m.label))
	}
	if len(matches) > 1 {
		if i := slices.IndexFunc(matches, chosen); i >= 0 {
			matches = matches[i : i+1]
		}
	}
	if len(matches) > 1 {
		var names []string
		for _, m := range matches {
			names = append(names, strings.TrimSuffix(fmt.Sprintf("%s (%s)", m.label, m.file), " ()"))
		}
		language := "cc"
		if w.Kind == plan.WantImport || source.TypeOf(w.Name) == source.Python {
			language = "py"
		}
		l.tree.Notef(w.Origin, "ambiguous", "%s is in %s; choose with `# gazelle:resolve %s %s LABEL`", name, strings.Join(sorted(names), " and "), language, name)
		return match{}, false
	}
	m := matches[0]
	r.dependOn(m.label)
	if m.label == r.target.Label || source.TypeOf(m.file) != source.Header {
		return m, true
	}
	if m.ours && m.target != nil && m.target.RDC && r.target.HasCUDA() && len(l.tree.Sources.Load(m.file).DeviceDeclares) > 0 {
		r.target.RDC = true
	}
	// The code of a header whose folder has none lies in another, which includes the header itself.
	var implementers []label.Label
	for _, symbol := range l.index.undefined(m) {
		if definers := l.index.definers(symbol); len(definers) == 1 {
			implementers = spec.AppendNew(implementers, definers[0].label)
		}
	}
	if !slices.Contains(implementers, r.target.Label) {
		for _, to := range implementers {
			r.dependOn(to)
		}
	}
	return m, true
}

func matchesOf(providers []*provider, file string) []match {
	matches := make([]match, len(providers))
	for i, p := range providers {
		matches[i] = match{p, file}
	}
	return matches
}

// fromOthers asks the other languages for an import.
func (l *cudaLanguage) fromOthers(language, name string) []match {
	var matches []match
	if l.others != nil {
		for _, found := range l.others.FindRulesByImport(resolve.ImportSpec{Lang: language, Imp: name}, language) {
			matches = append(matches, match{provider: &provider{label: label.New("", found.Label.Pkg, found.Label.Name)}})
		}
	}
	return matches
}

func (l *cudaLanguage) resolveFile(r *resolution, w plan.Want) {
	matches := matchesOf(l.index.headers[w.Name], w.Name)
	python := source.TypeOf(w.Name) == source.Python
	switch {
	case len(matches) > 0:
	case w.Hint == "":
		matches = matchesOf(l.index.compilers[w.Name], w.Name)
	case python:
		matches = l.fromOthers("py", w.Hint)
	default:
		matches = l.fromOthers("cc", w.Name)
	}
	name := w.Name
	if w.Hint != "" {
		name = w.Hint
	}
	switch private := l.index.compilers[w.Name]; {
	case len(matches) > 0:
		l.choose(r, w, name, matches)
	case w.Quiet || !r.dir.Config().IndexLibraries:
	case len(private) > 0:
		l.tree.Notef(w.Origin, "private-header", "%s is in the srcs of %s; move it to hdrs", w.Name, private[0].label)
	default:
		l.tree.Notef(w.Origin, "unresolved", "no library has %s; run Gazelle on its folder too, or add the file to a library", w.Name)
	}
}

func (l *cudaLanguage) resolveInclude(r *resolution, w plan.Want) {
	matches, exact := l.index.include(w.Name)
	if !exact {
		if others := l.fromOthers("cc", w.Name); len(others) > 0 {
			matches, exact = others, true
		}
	}
	if len(matches) > 0 && (exact || !w.Quiet) {
		if m, ok := l.choose(r, w, w.Name, matches); ok && !exact {
			r.includes = spec.AppendNew(r.includes, plan.RootOf(m.file, w.Name))
		}
		return
	}
	if w.Quiet {
		return
	}
	// A dependency that was added by hand may be what provides it.
	r.target.Opaque = true
	advice := fmt.Sprintf("name its target with `# gazelle:resolve cc %s LABEL`, or its root with `# gazelle:cuda_include DIR`", w.Name)
	if near := l.index.byBase[path.Base(w.Name)]; len(near) > 0 {
		advice = "the nearest is " + strings.Join(sorted(near)[:min(3, len(near))], ", ") + "; " + advice
	}
	if w.Hint != "" {
		advice = w.Hint + "; or " + advice
	}
	l.tree.Notef(w.Origin, "unresolved-include", "no target provides %s; %s", w.Name, advice)
}

func (l *cudaLanguage) resolveImport(r *resolution, w plan.Want) {
	name := w.Name
	for {
		matches := matchesOf(l.index.modules[name], "")
		if len(matches) == 0 {
			matches = l.fromOthers("py", name)
		}
		if len(matches) > 0 {
			l.choose(r, w, name, matches)
			return
		}
		dot := strings.LastIndexByte(name, '.')
		if dot < 0 {
			break
		}
		name = name[:dot]
	}
	if key := (plan.Want{Name: name, Origin: r.dir.Rel}); !w.Quiet {
		r.target.Opaque = true
		if !l.missing[key] {
			l.missing[key] = true
			l.tree.Notef(w.Origin, "unresolved-import", "no target provides %s; %s", name, w.Hint)
		}
	}
}

// reportCycles reports folders whose libraries need each other, which Bazel will refuse.
func (l *cudaLanguage) reportCycles(all []*resolution) {
	byLabel := make(map[label.Label]*resolution, len(all))
	for _, r := range all {
		byLabel[r.target.Label] = r
	}
	done, depth := map[*resolution]bool{}, map[*resolution]int{}
	var trail []*resolution
	var visit func(*resolution)
	visit = func(r *resolution) {
		if r == nil || done[r] {
			return
		}
		if start, open := depth[r]; open {
			var names []string
			top := r.dir.Rel
			for _, member := range trail[start:] {
				for names = append(names, member.target.Label.String()); !plan.Within(top, member.dir.Rel); {
					top = plan.DirOf(top)
				}
			}
			l.tree.Notef(path.Join(top, "BUILD.bazel"), "cycle", "%s need each other; make them one library: delete their rules and put `# gazelle:cuda_group tree` in this file", strings.Join(names, ", "))
			return
		}
		depth[r], trail = len(trail), append(trail, r)
		for _, to := range r.edges {
			visit(byLabel[to])
		}
		done[r], trail = true, trail[:len(trail)-1]
	}
	for _, r := range all {
		visit(r)
	}
}
