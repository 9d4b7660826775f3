package plan

import (
	"path"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/cmake"
	"rules_cudaext/gazelle_ext/internal/setuppy"
	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// Scope is a part of the tree that is planned as one.
type Scope struct {
	Root *Dir

	tree    *Tree
	extent  extent
	project *spec.Project // nil if targets are inferred from the sources
	// Broken means that a description could not be read, so that nothing here may change.
	Broken bool

	planned, emitted bool
	targets          []*Target
	settled          map[*Dir][]*Target
	outputs          []string // of configured headers
}

// extent says which folders below its root a scope takes.
type extent uint8

const (
	oneFolder  extent = iota
	layout            // src and include
	unclaimed         // all that have no BUILD file or binding of their own
	whole             // all but other projects
	thirdParty        // all, for its headers alone
	ignored
)

var (
	sourceFolders     = []string{"src", "csrc", "source", "cuda", "cpp"}
	layoutFolders     = []string{"src", "csrc", "include"}
	thirdPartyFolders = []string{"third_party", "third-party", "thirdparty", "3rdparty", "3rd_party", "external", "extern", "vendor"}
)

// Scope returns the scope that the folder belongs to.
func (d *Dir) Scope() *Scope {
	if d.scope == nil {
		d.scope = d.findScope()
	}
	return d.scope
}

func (d *Dir) findScope() *Scope {
	var outer *Scope
	if d.Parent != nil {
		outer = d.Parent.Scope()
	}
	own := func(e extent) *Scope { return &Scope{Root: d, tree: d.tree, extent: e} }
	grouped := d.Settings.group != "" && d.Settings.groupDir == d.Rel
	inherits := outer != nil && d.joins(outer)
	switch {
	case d.skipped:
		return own(ignored)
	case !grouped && d.thirdPartyRoot() != nil:
		if inherits {
			return outer
		}
		return own(thirdParty)
	}
	if s := own(whole); s.describe(inherits && outer.project != nil) {
		return s
	}
	switch group := d.Settings.group; {
	case grouped && group == "tree":
		return own(whole)
	case inherits && !grouped:
		return outer
	case d.hasBinding():
		return own(unclaimed)
	case group != "folder" && group != "file" && d.hasLayout():
		return own(layout)
	}
	return own(oneFolder)
}

// joins reports whether the scope of d's parent takes d too.
func (d *Dir) joins(outer *Scope) bool {
	switch outer.extent {
	case whole, thirdParty:
		return true
	case layout:
		return !d.hasRules() && (d.Parent != outer.Root || slices.Contains(layoutFolders, path.Base(d.Rel)))
	case unclaimed:
		return !d.hasRules() && (slices.Contains(sourceFolders, path.Base(d.Rel)) || !d.hasBinding())
	}
	return false
}

// hasRules reports whether the folder has C++ or CUDA targets of its own, which make it a scope.
func (d *Dir) hasRules() bool {
	return d.File != nil && slices.ContainsFunc(d.Rules(), func(e *Existing) bool {
		return e.Kind != Extension && slices.ContainsFunc(e.Files["srcs"], func(p string) bool { return source.TypeOf(p).Compiled() })
	})
}

func (d *Dir) hasBinding() bool {
	candidates := slices.DeleteFunc(d.paths(), func(p string) bool {
		t := source.TypeOf(p)
		return !t.Compiled() && t != source.Swig && t != source.Cython
	})
	d.tree.Sources.Preload(candidates)
	if slices.ContainsFunc(candidates, func(p string) bool {
		f := d.tree.Sources.Load(p)
		return len(f.Bindings) > 0 || f.Registers
	}) {
		return true
	}
	return d.Settings.group != "folder" && slices.ContainsFunc(sourceFolders, func(name string) bool {
		sub := d.child(name)
		return sub != nil && !sub.hasRules() && !sub.hasFile("setup.py", "CMakeLists.txt") && sub.hasBinding()
	})
}

// hasLayout reports whether src and include are parts of one library. A src folder alone, with
// folders in it, is more likely the top of many.
func (d *Dir) hasLayout() bool {
	return has(d.subdirs, "include") || slices.ContainsFunc(layoutFolders, func(name string) bool {
		sub := d.child(name)
		return sub != nil && len(sub.subdirs) == 0
	})
}

// thirdPartyRoot returns the top folder of the third-party tree that d lies in, or nil.
func (d *Dir) thirdPartyRoot() *Dir {
	var root *Dir
	for at := d; at.Parent != nil; at = at.Parent {
		if slices.Contains(d.Settings.thirdParty, at.Rel) {
			return at
		}
		if at.Settings.group != "" && at.Settings.groupDir == at.Rel {
			break
		}
		if slices.Contains(thirdPartyFolders, strings.ToLower(path.Base(at.Parent.Rel))) && (at.Settings.group == "" || at.Settings.groupDir != at.Parent.Rel) ||
			d.tree.isSubmodule(at.Rel) && !at.hasFile("setup.py") {
			root = at
		}
	}
	return root
}

// describe reads the build description of the scope's root, and reports whether there is one that
// builds anything. Inside another project, a CMakeLists.txt is a part of that one.
func (s *Scope) describe(nested bool) bool {
	d, t := s.Root, s.tree
	p := &spec.Project{Python: spec.Python{Root: d.Rel}}
	var err error
	if d.hasFile("setup.py") {
		p, err = setuppy.Read(t.FS, path.Join(d.Rel, "setup.py"), d.Settings.options)
	}
	if err == nil && d.hasFile("pyproject.toml") {
		err = setuppy.ReadPyproject(t.FS, d.Rel, p)
	}
	if err == nil && len(p.Targets) == 0 && !nested && d.hasFile("CMakeLists.txt") {
		python, notes := p.Python, p.Notes
		if p, err = cmake.Read(t.FS, d.Rel, d.Settings.options); err == nil {
			if p.Python = python; len(p.Targets) == 0 {
				p.Notes = append(notes, p.Notes...)
			}
		}
	}
	if err != nil {
		t.note(err.Error() + "; the BUILD files of this project are left as they are. To go by the sources alone, name the file in `# gazelle:exclude`")
		s.Broken = true
		return true
	}
	for _, note := range p.Notes {
		t.note(note)
	}
	if len(p.Targets) == 0 {
		return false
	}
	s.project = p
	for _, rel := range p.Subprojects {
		if sub := t.Dir(rel); sub != nil {
			sub.isPackage = true
		}
	}
	return true
}

// Described reports whether the scope's targets come from a build description.
func (s *Scope) Described() bool { return s.project != nil }

// folders returns the scope's folders, without third-party trees unless asked.
func (s *Scope) folders(thirdParty bool) []*Dir {
	dirs := []*Dir{s.Root}
	for i := 0; i < len(dirs) && s.extent != oneFolder; i++ {
		for _, name := range dirs[i].subdirs {
			if sub := dirs[i].child(name); sub.joins(s) && sub.Scope() == s && (thirdParty || sub.thirdPartyRoot() == nil) {
				dirs = append(dirs, sub)
			}
		}
	}
	return dirs
}

// name returns what the scope's main library is called.
func (s *Scope) name() string {
	if s.project != nil && s.project.Name != "" {
		return s.project.Name
	}
	return s.tree.baseName(s.Root.Rel)
}

func (t *Tree) baseName(rel string) string {
	if rel == "" {
		return t.name
	}
	return path.Base(rel)
}

func (s *Scope) plan() {
	if s.planned {
		return
	}
	s.planned, s.targets, s.settled = true, nil, map[*Dir][]*Target{}
	if s.Broken || s.extent == ignored {
		return
	}
	p := newPlanner(s)
	if s.project != nil { // where targets go depends on it
		s.Root.isPackage = true
	}
	switch {
	case s.extent == thirdParty:
		p.wholeThirdParty()
	case p.project != nil || p.readLoadCalls():
		p.described()
	default:
		p.inferred()
	}
	p.findRDC()
	p.python()
	if s.targets = p.targets; len(s.targets) > 0 {
		s.Root.isPackage = true
	}
}
