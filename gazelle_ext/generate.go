package gazelle_ext

import (
	"path"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/label"
	"github.com/bazelbuild/bazel-gazelle/language"
	"github.com/bazelbuild/bazel-gazelle/rule"
	bzl "github.com/bazelbuild/buildtools/build"

	"rules_cudaext/gazelle_ext/internal/plan"
)

// written is a target with its rule in the BUILD file.
type written struct {
	target *plan.Target
	dir    *plan.Dir
	rule   *rule.Rule
	// kept are the entries of the rule's file lists that name rules and outputs.
	kept map[string][]string
	// globbed are the files that the target's Globs match.
	globbed []string
}

func (l *cudaLanguage) GenerateRules(args language.GenerateArgs) language.GenerateResult {
	var result language.GenerateResult
	d := l.tree.Dir(args.Rel)
	if d == nil || d.Scope().Broken {
		return result
	}
	if root := d.Scope().Root; d == root {
		delete(l.partial, root)
	} else if d.Scope().Described() {
		l.partial[root] = true
	}
	d.ReadAhead()
	d.AddOthers(args.OtherGen)
	d.Rules()
	targets := d.Settle()
	if rival := d.Rival(); rival != "" {
		if len(targets) > 0 {
			l.tree.Notef(buildFile(d), "other-rules", "this file loads CUDA rules from %s, so nothing is added to it; `gazelle fix` moves it from rules_cuda", rival)
		}
		return result
	}
	add := func(r *rule.Rule) { result.Gen, result.Imports = append(result.Gen, r), append(result.Imports, nil) }
	current := map[*plan.Existing]bool{}
	for _, t := range targets {
		w := written{target: t, dir: d, rule: rule.NewRule(t.Kind, t.Label.Name), kept: map[string][]string{}}
		add(w.rule)
		if current[t.Existing] = true; t.Existing != nil {
			w.rule = t.Existing.Rule
			for _, attr := range plan.FileAttrs {
				w.kept[attr] = slices.DeleteFunc(w.rule.AttrStrings(attr), d.Managed)
			}
		} else {
			for key, value := range t.Initial {
				if key != "visibility" || args.File == nil || !args.File.HasDefaultVisibility() {
					w.rule.SetAttr(key, value)
				}
			}
		}
		for _, pattern := range t.Globs {
			w.globbed = append(w.globbed, d.Glob(rule.GlobValue{Patterns: []string{plan.Relative(d.Rel, pattern)}})...)
		}
		l.written = append(l.written, w)
		result.RelsToIndex = append(result.RelsToIndex, foldersToIndex(t, d)...)
	}
	removeStale(d, current, targets)
	if r := exportFiles(d); r != nil {
		add(r)
	}
	return result
}

func buildFile(d *plan.Dir) string { return path.Join(d.Rel, path.Base(d.File.Path)) }

// foldersToIndex returns where lazy indexing should look for what a target wants: at the files
// themselves, and in the packages that its rule depends on already.
func foldersToIndex(t *plan.Target, d *plan.Dir) []string {
	var folders []string
	for _, w := range t.Wants {
		if w.Kind == plan.WantFile {
			folders = append(folders, plan.DirOf(w.Name))
		}
	}
	if t.Existing != nil {
		for _, dep := range t.Existing.AttrStrings("deps") {
			if to, err := label.Parse(dep); err == nil && to.Repo == "" {
				folders = append(folders, to.Abs("", d.Rel).Pkg)
			}
		}
	}
	return folders
}

// removeStale takes files that are gone out of our rules that no target stands for, and deletes
// those that are left with nothing, or whose files have all moved to other targets.
func removeStale(d *plan.Dir, current map[*plan.Existing]bool, targets []*plan.Target) {
	moved := map[string]bool{}
	for _, t := range targets {
		for _, file := range slices.Concat(t.Srcs, t.Hdrs, t.Textual) {
			moved[file] = t.Kind == plan.Library || t.Kind == plan.PyLibrary
		}
	}
	inUse := map[string]bool{}
	for _, e := range d.Rules() {
		if !current[e] || e.Foreign {
			for _, dep := range e.AttrStrings("deps") {
				inUse[strings.TrimPrefix(dep, ":")] = true
			}
		}
	}
	deleted := map[string]bool{}
	for _, e := range d.Rules() {
		python := e.Kind == plan.PyLibrary && strings.HasSuffix(e.Name(), "_py") || e.Kind == plan.PyBinary && len(targets) > 0
		if current[e] || e.Foreign || !python && !slices.Contains(ownKinds, e.Kind) {
			continue
		}
		had, left, stays := false, false, false
		for _, attr := range plan.FileAttrs {
			entries := e.AttrStrings(attr)
			had = had || len(entries) > 0
			changeList(e.Rule, attr, slices.DeleteFunc(entries, d.Gone))
			left = left || e.Attr(attr) != nil
			stays = stays || hasKeep(e.Rule, attr) || slices.ContainsFunc(e.AttrStrings(attr), func(entry string) bool {
				file, _ := d.FilePath(entry)
				return !moved[file]
			})
		}
		if had && (!left || !stays && !inUse[e.Name()] && (e.Kind == plan.Library || e.Kind == plan.PyLibrary) && !hasHandAttrs(e.Rule)) {
			e.Delete()
			deleted[":"+e.Name()] = true
			e.Files, e.Kind = nil, "" // so that the index passes it by
		}
	}
	for _, e := range d.Rules() {
		modules := e.AttrStrings("modules")
		if !e.Foreign && (e.Kind == plan.PyTest && len(modules) == 1 && deleted[modules[0]] || e.Kind == plan.ConfiguredHeader && d.Gone(e.AttrString("template"))) {
			e.Delete()
		}
	}
}

func hasKeep(r *rule.Rule, attr string) bool {
	list, ok := r.Attr(attr).(*bzl.ListExpr)
	return ok && (slices.ContainsFunc(list.List, rule.ShouldKeep) || attrKept(r, attr))
}

// hasHandAttrs reports whether a rule has an attribute that Gazelle does not write.
func hasHandAttrs(r *rule.Rule) bool {
	return slices.ContainsFunc(r.AttrKeys(), func(key string) bool {
		return !slices.Contains(slices.Concat(plan.FileAttrs, flagAttrs, []string{"name", "deps", "includes", "imports", "rdc", "alwayslink", "visibility"}), key)
	})
}

const exportsComment = "# Targets of other packages list these files."

// exportFiles keeps up to date the call that lets other packages list this one's files. It returns
// the call if it is the first of a new BUILD file.
func exportFiles(d *plan.Dir) *rule.Rule {
	files := d.Exports()
	var own *rule.Rule
	if d.File != nil {
		for _, r := range d.File.Rules {
			if r.Kind() != "exports_files" {
				continue
			}
			if slices.Contains(r.Comments(), exportsComment) {
				own = r
				continue
			}
			for _, arg := range append(slices.Clone(r.Args()), r.Attr("srcs")) {
				files = slices.DeleteFunc(files, func(file string) bool { return slices.Contains(bzl.Strings(arg), file) })
			}
		}
	}
	switch {
	case own != nil:
		if mergeList(own, "srcs", files); own.Attr("srcs") == nil {
			own.Delete()
		}
	case len(files) > 0:
		own = rule.NewRule("exports_files", "")
		own.AddComment(exportsComment)
		own.SetAttr("srcs", files)
		if d.File == nil {
			return own
		}
		own.Insert(d.File)
	}
	return nil
}
