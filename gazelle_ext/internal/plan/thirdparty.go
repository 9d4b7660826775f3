package plan

import (
	"path"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// vendor returns the third-party tree that holds a file, or nil.
func (p *planner) vendor(file string) *Dir {
	if p.templates[file] != "" {
		return nil
	}
	return p.tree.Nearest(DirOf(file)).thirdPartyRoot()
}

// isVendored reports whether a rule is the header target of a third-party tree.
func isVendored(e *Existing) bool {
	return e.Kind == Library && !e.ShouldKeep() && e.Attr("srcs") == nil && !Literal(e.Attr("hdrs")) && len(e.Files["hdrs"]) > 0 &&
		e.Dir.tree.Nearest(DirOf(e.Files["hdrs"][0])).thirdPartyRoot() != nil
}

func (p *planner) vendoredTarget(tree *Dir) *Target {
	if p.vendored[tree] == nil {
		name := strings.ToLower(path.Base(tree.Rel))
		p.vendored[tree] = p.add(Library, tree.Rel, name, name+"_headers")
		p.vendored[tree].Described = true
	}
	return p.vendored[tree]
}

// thirdParty returns the one target for the headers of a tree, after making it cover a file that
// user includes through root. Headers there may have any name, so it takes each top folder of the
// tree that the includes lead into, whole.
func (p *planner) thirdParty(user *Target, tree *Dir, file, root string) *Target {
	t := p.vendoredTarget(tree)
	if root != beside {
		t.roots = spec.AppendNew(t.roots, root)
	}
	t.roots = spec.AppendNew(t.roots, user.roots...)
	for queue := []string{file}; len(queue) > 0; queue = queue[1:] {
		file := queue[0]
		if p.covered[file] {
			continue
		}
		p.covered[file] = true
		pattern := file
		if top, _, nested := strings.Cut(Relative(tree.Rel, file), "/"); root != beside && !Within(tree.Rel, root) {
			pattern = tree.Rel + "/**"
		} else if nested {
			pattern = path.Join(tree.Rel, top, "**")
		}
		if !slices.Contains(t.Globs, tree.Rel+"/**") {
			t.Globs = spec.AppendNew(t.Globs, pattern)
		}
		f := p.tree.Sources.Load(file)
		if f.Directives == nil {
			continue
		}
		for _, include := range f.Directives.Includes() {
			found, through, ok := p.search(t, file, include)
			if !ok || p.vendor(found) == nil || !p.inScope(found) {
				continue
			}
			if user.addRoot(through, include); p.vendor(found) == tree {
				queue = append(queue, found)
			} else {
				user.dependOn(p.thirdParty(user, p.vendor(found), found, through))
			}
		}
	}
	return t
}

// wholeThirdParty plans a third-party tree that lies in no project, so that any package may use it.
func (p *planner) wholeThirdParty() {
	hasHeaders := false
	for _, d := range p.folders(true) {
		if slices.ContainsFunc(d.Rules(), func(e *Existing) bool { return !isVendored(e) }) {
			return
		}
		hasHeaders = hasHeaders || slices.ContainsFunc(d.files, func(name string) bool { return source.TypeOf(name) == source.Header })
	}
	if !hasHeaders {
		return
	}
	t := p.vendoredTarget(p.Root)
	t.Globs, t.Includes = []string{p.Root.Rel + "/**"}, []string{p.Root.Rel}
	if include := p.Root.child("include"); include != nil {
		t.Globs, t.Includes = []string{include.Rel + "/**"}, []string{include.Rel}
	}
}
