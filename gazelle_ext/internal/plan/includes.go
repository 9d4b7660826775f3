package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/resolve"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
	"rules_cudaext/internal/cxx/directive"
)

// Language is the name of the Gazelle language.
const Language = "cuda"

// Override returns the label that a resolve directive gives an import of one of these languages.
func (d *Dir) Override(name string, languages ...string) (string, bool) {
	for _, language := range languages {
		if l, ok := resolve.FindRuleWithOverride(d.Config(), resolve.ImportSpec{Lang: language, Imp: name}, language); ok {
			return l.String(), true
		}
	}
	return "", false
}

// included is a file of the scope that another includes.
type included struct {
	path string
	// idle means that it is included only with macros that this target lacks. Listing it costs
	// nothing and lets --copt turn it on, but it brings no dependencies.
	idle bool
}

// follow gives t what a file needs from outside the scope, and returns what it includes from inside.
func (p *planner) follow(t *Target, file string, idle bool) []included {
	f := p.load(file)
	t.Opaque = t.Opaque || f.Err != nil || p.templates[file] == "" && p.tree.Generated(file) && f.Type.Compiled()
	var reached, possible []directive.Reached
	var computed []directive.Computed
	if f.Directives != nil {
		walk := f.Directives.Walk(p.env(t, false))
		reached, computed = walk.Includes, walk.Computed
		if slices.ContainsFunc(reached, func(r directive.Reached) bool { return r.Active == directive.False }) {
			possible = f.Directives.Walk(p.env(t, true)).Includes
		}
		if !idle && slices.ContainsFunc(f.Driver, func(i int) bool {
			active := directive.TruthAt(walk.Spans, i)
			return active == directive.True || active == directive.Maybe && f.Type.Compiled()
		}) {
			t.addLabel(toolkitLabel("driver"))
		}
	}
	for _, include := range f.Includes {
		reached = append(reached, directive.Reached{Include: include, Active: directive.True})
	}
	var inside []included
	list := func(include directive.Include) {
		if found, root, ok := p.search(t, file, include); ok && !source.TypeOf(found).Compiled() && p.inScope(found) && p.vendor(found) == nil {
			t.addRoot(root, include)
			inside = append(inside, included{found, true})
		}
	}
	expanded := map[directive.Computed]bool{}
	for _, macro := range computed {
		key := macro
		if key.Line, key.Doubt = 0, 0; expanded[key] {
			continue
		}
		expanded[key] = true
		// Which of several definitions holds is not known, and most are for other platforms.
		if headers := p.expand(macro); len(headers) == 1 && macro.Active != directive.False {
			reached = append(reached, headers...)
		} else {
			for _, header := range headers {
				list(header.Include)
			}
		}
	}
	unseen := false // a header whose macros are not known has been included
	for i, r := range reached {
		if r.Active == directive.False && possible[i].Active == directive.False {
			continue
		}
		if r.Active == directive.False && unseen {
			r.Active = directive.Maybe
		}
		if idle || r.Active == directive.False {
			list(r.Include)
			continue
		}
		wants := len(t.Wants)
		if found := p.include(t, f, file, r); found != "" {
			inside = append(inside, included{found, false})
		}
		unseen = unseen || len(t.Wants) > wants && t.Wants[wants].Kind == WantFile && !spec.IsPlatformHeader(r.Path)
	}
	inside = append(inside, p.cimports(t, f)...)
	for _, in := range inside {
		if !in.idle {
			p.edges[file] = spec.AppendNew(p.edges[file], in.path)
		}
	}
	return inside
}

// beside is the root of an include that is found next to its file, and so needs none.
const beside = "\x00"

func (t *Target) addRoot(root string, include directive.Include) {
	if root != beside && (root != "" || include.Angled) { // Bazel puts the repository's root on the path for quotes
		t.Includes = spec.AppendNew(t.Includes, root)
	}
}

// search looks for an include as a compiler would: beside the file, then in the roots.
func (p *planner) search(t *Target, file string, include directive.Include) (found, root string, ok bool) {
	try := func(dir string) bool {
		found, ok = Join(dir, include.Path)
		ok = ok && found != "" && (p.templates[found] != "" || p.tree.holder(found) != nil)
		return ok
	}
	if !include.Angled && try(DirOf(file)) {
		if p.tree.Generated(found) != p.tree.Generated(file) || (p.templates[found] == "") != (p.templates[file] == "") {
			return found, DirOf(file), true // one of the two lies in the output tree
		}
		return found, beside, true
	}
	for _, root := range t.roots {
		if try(root) {
			return found, root, true
		}
	}
	return found, "", (!include.Angled || strings.Contains(include.Path, "/")) && try("")
}

// bySuffix returns the files of the scope whose paths end in name.
func (p *planner) bySuffix(name string) []string {
	if p.byBase == nil {
		p.byBase = map[string][]string{}
		for _, d := range p.folders(true) {
			for _, file := range d.paths() {
				p.byBase[path.Base(file)] = append(p.byBase[path.Base(file)], file)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(p.byBase[path.Base(name)]), func(file string) bool { return !strings.HasSuffix("/"+file, "/"+name) })
}

// RootOf returns the folder from which name leads to file.
func RootOf(file, name string) string { return strings.TrimSuffix(strings.TrimSuffix(file, name), "/") }

// include resolves one include, and returns the file if it is the scope's to list.
func (p *planner) include(t *Target, f *source.File, file string, r directive.Reached) string {
	origin, dir := at(f.Path, r.Line), p.tree.Nearest(t.home)
	found, root, ok := p.search(t, file, r.Include)
	var labels []string
	known := false
	if !ok {
		labels, known = outsideHeader(r.Path)
	}
	free := len(labels) == 0 || labels[0] == toolkitLabel("cudart") || labels[0] == toolkitLabel("cccl") ||
		slices.Contains(t.Labels, labels[0]) || t.spec != nil && labels[0] == pythonLabel("torch") && slices.Contains(t.spec.Libraries, "torch")
	if r.Active == directive.Maybe && r.Doubt > 0 && (!ok && !free || (ok || !known) && undecidable(f, r)) {
		p.tree.Notef(at(f.Path, r.Doubt), "undecided-condition", "%s is kept, as are the includes of every branch; if the build sets a macro that decides this, say so with `# gazelle:cuda_define NAME=VALUE`", r.Path)
	}
	if l, overridden := dir.Override(r.Path, Language, "cc"); overridden {
		t.addLabel(l)
		return ""
	}
	if !ok && known {
		t.addLabel(slices.DeleteFunc(labels, func(l string) bool { return l == toolkitLabel("cudart") && t.HasCUDA() })...)
		return ""
	}
	if !ok {
		switch candidates := p.bySuffix(r.Path); len(candidates) {
		case 0:
			if !p.moduleHeader(t, r.Path, origin) {
				swigLibrary := f.Type == source.Swig && (source.TypeOf(r.Path) == source.Swig || path.Ext(r.Path) == ".swg")
				t.want(Want{Kind: WantInclude, Name: r.Path, Origin: origin, Quiet: r.Active != directive.True || swigLibrary, Hint: p.hint(t)})
			}
			return ""
		case 1:
			found, root = candidates[0], RootOf(candidates[0], r.Path)
		default:
			p.tree.Notef(origin, "ambiguous-include", "%s may be %s; name its root with `# gazelle:cuda_include DIR`", r.Path, strings.Join(candidates, " or "))
			return ""
		}
	}
	t.addRoot(root, r.Include)
	if !p.inScope(found) {
		t.want(Want{Kind: WantFile, Name: found, Origin: origin, Hint: r.Path})
		return ""
	}
	if tree := p.vendor(found); tree != nil {
		t.dependOn(p.thirdParty(t, tree, found, root))
		return ""
	}
	return found
}

// hint says why an include may be missing.
func (p *planner) hint(t *Target) string {
	for _, root := range t.roots {
		for dir := root; dir != ""; dir = DirOf(dir) {
			if d := p.tree.Dir(dir); p.tree.isSubmodule(dir) && (d == nil || len(d.files)+len(d.subdirs) == 0) {
				return "the submodule " + dir + " is empty: run `git submodule update --init`"
			}
		}
	}
	if t.spec != nil && len(t.spec.Doubts) > 0 {
		return "an include folder depends on " + t.spec.Doubts[0] + ", which was not evaluated"
	}
	return ""
}

// cimports returns the .pxd files that a Cython file reads.
func (p *planner) cimports(t *Target, f *source.File) []included {
	var found []included
	if own := strings.TrimSuffix(f.Path, "pyx") + "pxd"; f.Type == source.Cython && p.tree.holder(own) != nil {
		found = append(found, included{path: own})
	}
	for _, i := range f.Imports {
		top := i.Top()
		if f.Type != source.Cython && f.Type != source.CythonHeader {
			break
		}
		if i.C {
			if file, root := p.moduleFile(f.Path, i, ".pxd", t.roots); file != "" && p.inScope(file) {
				if found = append(found, included{path: file}); root != DirOf(f.Path) && top != "" {
					t.Includes = spec.AppendNew(t.Includes, root)
				}
				continue
			}
		}
		if name, ok := p.tree.environment().lookup(top, nil); ok && top != "cython" {
			t.addLabel(pythonLabel(name))
		}
	}
	return found
}
