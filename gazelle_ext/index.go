package gazelle_ext

import (
	"path"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/config"
	"github.com/bazelbuild/bazel-gazelle/label"
	"github.com/bazelbuild/bazel-gazelle/resolve"

	"rules_cudaext/gazelle_ext/internal/plan"
	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// provider is a rule that others can depend on.
type provider struct {
	label  label.Label
	ours   bool
	target *plan.Target // nil if this run does not write it
	srcs   []string
	roots  []string // its includes
}

// index finds the rule that provides a file, an include, a symbol or a Python module.
type index struct {
	sources   *source.Loader
	libraries []*provider
	headers   map[string][]*provider // by path
	compilers map[string][]*provider // by the path of a source
	byBase    map[string][]string    // the paths of headers
	virtual   map[string][]*provider // by the name that strip_include_prefix and include_prefix give
	modules   map[string][]*provider // by dotted name
	symbols   map[string][]*provider // made on first use
}

func (l *cudaLanguage) buildIndex() *index {
	ix := &index{
		sources: l.tree.Sources, headers: map[string][]*provider{}, compilers: map[string][]*provider{}, byBase: map[string][]string{},
		virtual: map[string][]*provider{}, modules: map[string][]*provider{},
	}
	replaced := map[*plan.Existing]bool{}
	for _, w := range l.written {
		t := w.target
		p := &provider{label: t.Label, ours: true, target: t, srcs: t.Srcs, roots: t.Includes}
		replaced[t.Existing] = t.Existing != nil && !t.Existing.Foreign
		switch {
		case t.Existing != nil && t.Existing.Foreign:
		case t.Kind == plan.Library:
			ix.addLibrary(p, slices.Concat(t.Hdrs, t.Textual, w.globbed), t.Existing)
		case t.Kind == plan.PyLibrary:
			ix.addPython(p, t.Imports)
		case t.Kind == plan.Extension:
			ix.addModule(p, t.Module(), t.Imports[0])
		}
	}
	for _, d := range l.visited {
		for _, e := range d.Rules() {
			p := &provider{label: e.Label(), ours: slices.Contains(ownKinds, e.Kind), srcs: e.Files["srcs"], roots: e.Folders("includes")}
			switch {
			case replaced[e]:
			case e.Kind == plan.Extension:
				module, roots := plan.ModuleOf(e)
				ix.addModule(p, module, roots[0])
			case e.Kind == plan.PyLibrary:
				ix.addPython(p, e.Folders("imports"))
			case !strings.HasSuffix(e.Rule.Kind(), "_test") && !strings.HasSuffix(e.Rule.Kind(), "_binary") && e.Kind != plan.Binary && e.Kind != plan.Test:
				ix.addLibrary(p, slices.Concat(e.Files["hdrs"], e.Files["textual_hdrs"]), e)
			}
		}
	}
	return ix
}

func add(m map[string][]*provider, key string, p *provider) {
	if !slices.ContainsFunc(m[key], func(other *provider) bool { return other.label == p.label }) {
		m[key] = append(m[key], p)
	}
}

func (ix *index) addLibrary(p *provider, headers []string, e *plan.Existing) {
	ix.libraries = append(ix.libraries, p)
	for _, file := range p.srcs {
		add(ix.compilers, file, p)
	}
	strip, prefix := "", ""
	if e != nil {
		p.roots = slices.Concat(p.roots, e.Folders("includes"))
		strip, prefix = e.AttrString("strip_include_prefix"), e.AttrString("include_prefix")
	}
	for _, file := range headers {
		if ix.headers[file] == nil {
			ix.byBase[path.Base(file)] = append(ix.byBase[path.Base(file)], file)
		}
		add(ix.headers, file, p)
		if strip != "" || prefix != "" {
			root, absolute := strings.CutPrefix(strip, "/")
			if !absolute {
				root, _ = plan.Join(e.Dir.Rel, "./"+strip)
			}
			add(ix.virtual, path.Join(prefix, plan.Relative(root, file)), p)
		}
	}
}

func (ix *index) addPython(p *provider, roots []string) {
	for _, file := range p.srcs {
		add(ix.headers, file, p)
		for _, root := range append([]string{""}, roots...) {
			if plan.Within(root, file) {
				add(ix.modules, dotted(strings.TrimSuffix(strings.TrimSuffix(plan.Relative(root, file), ".py"), "/__init__")), p)
			}
		}
	}
}

func dotted(p string) string { return strings.ReplaceAll(p, "/", ".") }

func (ix *index) addModule(p *provider, module, root string) {
	add(ix.modules, module, p)
	add(ix.modules, dotted(path.Join(root, module)), p)
}

// match is a header that an include may mean.
type match struct {
	*provider
	file string // "" if it is known by a virtual name
}

// include returns the headers that rules provide under this name. If there is none, it returns
// those whose paths end in it, and exact is false.
func (ix *index) include(name string) (matches []match, exact bool) {
	for _, p := range ix.virtual[name] {
		matches = append(matches, match{p, ""})
	}
	var loose []match
	for _, file := range ix.byBase[path.Base(name)] {
		if file != name && !strings.HasSuffix(file, "/"+name) {
			continue
		}
		for _, p := range ix.headers[file] {
			if root := plan.RootOf(file, name); root == "" || slices.Contains(p.roots, root) {
				matches = append(matches, match{p, file})
			} else {
				loose = append(loose, match{p, file})
			}
		}
	}
	if len(matches) > 0 {
		return matches, true
	}
	return loose, false
}

// definers returns the libraries of ours that define a function or a variable.
func (ix *index) definers(name string) []*provider {
	if ix.symbols == nil {
		ix.symbols = map[string][]*provider{}
		var files []string
		for file, providers := range ix.compilers {
			if providers[0].ours && source.TypeOf(file).Compiled() {
				files = append(files, file)
			}
		}
		ix.sources.Preload(files)
		for _, file := range files {
			for _, symbol := range ix.sources.Load(file).Defines {
				for _, p := range ix.compilers[file] {
					add(ix.symbols, symbol, p)
				}
			}
		}
	}
	return ix.symbols[name]
}

// undefined returns what a header declares, if its library has no source to define it.
func (ix *index) undefined(m match) []string {
	if !m.ours || m.file == "" || len(m.srcs) > 0 || m.target != nil && m.target.Described {
		return nil
	}
	return ix.sources.Load(m.file).Declares
}

// CrossResolve lets the C++ and Python languages depend on our rules.
func (l *cudaLanguage) CrossResolve(c *config.Config, _ *resolve.RuleIndex, imp resolve.ImportSpec, _ string) []resolve.FindResult {
	var providers []*provider
	switch imp.Lang {
	case "cc":
		if matches, exact := l.index.include(imp.Imp); exact {
			for _, m := range matches {
				providers = spec.AppendNew(providers, m.provider)
			}
		}
	case "py":
		providers = l.index.modules[imp.Imp]
	}
	var results []resolve.FindResult
	for _, p := range providers {
		if p.ours {
			results = append(results, resolve.FindResult{Label: label.New(c.RepoName, p.label.Pkg, p.label.Name)})
		}
	}
	return results
}
