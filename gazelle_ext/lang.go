// Package gazelle_ext is a Gazelle language that writes targets for CUDA, C++ and the Python
// modules made of them. docs/gazelle.md describes what it does.
package gazelle_ext

import (
	"context"
	"flag"
	"log"
	"path"

	"github.com/bazelbuild/bazel-gazelle/config"
	"github.com/bazelbuild/bazel-gazelle/label"
	"github.com/bazelbuild/bazel-gazelle/language"
	"github.com/bazelbuild/bazel-gazelle/repo"
	"github.com/bazelbuild/bazel-gazelle/resolve"
	"github.com/bazelbuild/bazel-gazelle/rule"

	"rules_cudaext/gazelle_ext/internal/plan"
)

// cudaLanguage fills in its rules itself, after Gazelle's own resolution, for two reasons. Which
// attributes follow the sources differs from rule to rule, where Gazelle has one list for a kind.
// And it writes py_library, a kind that it must not register: the last language to register a
// kind takes it from the others.
type cudaLanguage struct {
	language.BaseLifecycleManager

	tree     *plan.Tree
	findings int
	visited  []*plan.Dir        // whose rules are indexed
	missing  map[plan.Want]bool // Python modules that have been reported, by package
	partial  map[*plan.Dir]bool // projects of which some folders were updated, but not the top one
	written  []written
	index    *index
	// others is Gazelle's index, with the rules of other languages.
	others *resolve.RuleIndex
}

var (
	_ language.LifecycleManager    = (*cudaLanguage)(nil)
	_ language.ModuleAwareLanguage = (*cudaLanguage)(nil)
	_ resolve.CrossResolver        = (*cudaLanguage)(nil)
)

// NewLanguage returns the language, for gazelle_binary.
func NewLanguage() language.Language {
	return &cudaLanguage{missing: map[plan.Want]bool{}, partial: map[*plan.Dir]bool{}}
}

func (*cudaLanguage) Name() string { return plan.Language }

func (*cudaLanguage) RegisterFlags(*flag.FlagSet, string, *config.Config) {}

func (*cudaLanguage) CheckFlags(*flag.FlagSet, *config.Config) error { return nil }

func (*cudaLanguage) KnownDirectives() []string { return plan.Directives }

func (l *cudaLanguage) Configure(c *config.Config, rel string, f *rule.File) {
	if rel == "" {
		l.tree = plan.NewTree(c.RepoRoot)
		l.tree.Prepare = func(f *rule.File) { l.Fix(c, f) }
		l.tree.Report = func(finding string) {
			l.findings++
			log.Print(finding)
		}
	}
	if d := l.tree.Configure(c, rel, f); d != nil && c.IndexLibraries {
		d.Rules() // now, while globs can still be expanded
		l.visited = append(l.visited, d)
	}
}

var ownKinds = []string{plan.Library, plan.Binary, plan.Test, plan.Extension, plan.PyTest}

func (*cudaLanguage) Kinds() map[string]rule.KindInfo {
	kinds := map[string]rule.KindInfo{plan.ConfiguredHeader: {}}
	for _, kind := range ownKinds {
		kinds[kind] = rule.KindInfo{}
	}
	return kinds
}

func (l *cudaLanguage) Loads() []rule.LoadInfo {
	return l.ApparentLoads(func(string) string { return "" })
}

func (*cudaLanguage) ApparentLoads(apparentName func(string) string) []rule.LoadInfo {
	repository := func(module string) string {
		if name := apparentName(module); name != "" {
			return "@" + name
		}
		return "@" + module
	}
	return []rule.LoadInfo{
		{Name: repository("rules_cudaext") + "//cuda:defs.bzl", Symbols: ownKinds},
		{Name: repository("rules_cudaext") + "//gazelle_ext:configured_header.bzl", Symbols: []string{plan.ConfiguredHeader}},
		{Name: repository("rules_python") + "//python:defs.bzl", Symbols: []string{plan.PyLibrary, plan.PyBinary}},
	}
}

// Imports gives Gazelle's index nothing: it serves a rule only to the language that wrote it.
// Other languages find our rules through CrossResolve.
func (*cudaLanguage) Imports(*config.Config, *rule.Rule, *rule.File) []resolve.ImportSpec { return nil }

func (*cudaLanguage) Embeds(*rule.Rule, label.Label) []label.Label { return nil }

func (l *cudaLanguage) Resolve(_ *config.Config, ix *resolve.RuleIndex, _ *repo.RemoteCache, _ *rule.Rule, _ any, _ label.Label) {
	l.others = ix
}

func (l *cudaLanguage) DoneGeneratingRules() {
	l.tree.Walked = true
	for root := range l.partial {
		l.tree.Notef(path.Clean(root.Rel), "partial-update", "this folder's build description covers the folders below it; run Gazelle here to update all its targets")
	}
	l.index = l.buildIndex()
}

func (l *cudaLanguage) AfterResolvingDeps(context.Context) {
	resolved := make([]*resolution, len(l.written))
	for i, w := range l.written {
		resolved[i] = l.resolve(w.target, w.dir)
	}
	l.reportCycles(resolved)
	for i, w := range l.written {
		l.fill(w, resolved[i])
	}
	if l.findings > 0 && l.tree.Dir("").Config().Strict {
		log.Fatal("no file was written, since -strict is set")
	}
}
