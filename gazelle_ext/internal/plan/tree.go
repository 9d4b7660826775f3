// Package plan turns a source tree into targets.
//
// The tree is cut into scopes: a project with its build description, or else one folder. Each is
// planned by itself, from its own files and the names of others. What it needs from outside is left
// as a Want, which is settled once every scope has been seen.
package plan

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bazelbuild/bazel-gazelle/config"
	"github.com/bazelbuild/bazel-gazelle/rule"
	"github.com/bazelbuild/bazel-gazelle/walk"

	"rules_cudaext/gazelle_ext/internal/source"
)

// Tree is the repository. Its folders can be loaded only while Gazelle walks.
type Tree struct {
	FS      fs.FS
	Sources *source.Loader
	// Prepare is called on each BUILD file before it is read.
	Prepare func(*rule.File)
	// Walked means that the walk is over, so that a folder which is not loaded is not there.
	Walked bool
	// Report receives each finding once.
	Report func(string)

	name     string // of targets that would be named after the root folder
	dirs     map[string]*Dir
	configs  map[string]*config.Config
	rootFile *rule.File
	reported map[string]bool
	python   *environment
}

// NewTree returns the tree at root.
func NewTree(root string) *Tree {
	fsys := os.DirFS(root)
	return &Tree{
		FS: fsys, Sources: &source.Loader{FS: fsys}, name: path.Base(root),
		dirs: map[string]*Dir{}, configs: map[string]*config.Config{}, reported: map[string]bool{},
	}
}

// Dir is a folder, without what Gazelle was told to exclude.
type Dir struct {
	Rel      string
	Parent   *Dir
	File     *rule.File // nil if it has no BUILD file, or one that does not parse
	Settings *Settings
	// Others are the rules that other languages have generated here in this run.
	Others []*rule.Rule

	tree                      *Tree
	files, subdirs, generated []string
	submodules                []string
	readAhead                 bool
	isPackage                 bool
	skipped                   bool // a hidden folder, a build tree or another workspace
	scope                     *Scope
	rules                     []*Existing
	owners                    map[string][]*Existing
}

// Configure records Gazelle's configuration of a folder.
func (t *Tree) Configure(c *config.Config, rel string, f *rule.File) *Dir {
	if t.configs[rel] = c; rel == "" {
		t.rootFile = f
		if c.RepoName != "" {
			t.name = c.RepoName
		}
	}
	return t.Dir(rel)
}

// Config returns Gazelle's configuration of the folder, or of the nearest above that has one yet.
func (d *Dir) Config() *config.Config {
	for d.tree.configs[d.Rel] == nil {
		d = d.Parent
	}
	return d.tree.configs[d.Rel]
}

// Notef reports a finding.
func (t *Tree) Notef(origin, rule, format string, args ...any) {
	t.note(origin + ": " + rule + ": " + fmt.Sprintf(format, args...))
}

func (t *Tree) note(text string) {
	if !t.reported[text] {
		t.reported[text] = true
		t.Report(text)
	}
}

// DirOf returns the folder of a path, which is "" at the root.
func DirOf(p string) string { return p[:max(0, strings.LastIndexByte(p, '/'))] }

// Within reports whether p is dir or lies below it.
func Within(dir, p string) bool {
	return dir == "" || strings.HasPrefix(p, dir) && (len(p) == len(dir) || p[len(dir)] == '/')
}

// Relative returns the way from the folder dir to p.
func Relative(dir, p string) string {
	up := ""
	for ; !Within(dir, p); dir = DirOf(dir) {
		up += "../"
	}
	return path.Clean(up + "./" + p[len(dir):])
}

// Join joins and cleans paths, and reports whether the result is in the repository.
func Join(parts ...string) (string, bool) {
	p := path.Join(parts...)
	if p == "." {
		return "", true
	}
	return p, p != ".." && !strings.HasPrefix(p, "../") && !path.IsAbs(parts[len(parts)-1])
}

func has(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// Dir returns a folder, or nil if there is none.
func (t *Tree) Dir(rel string) *Dir {
	if d, ok := t.dirs[rel]; ok || t.Walked {
		return d
	}
	if rel == "" {
		return t.load(rel, nil, &Settings{})
	}
	parent := t.Dir(DirOf(rel))
	if parent == nil || !has(parent.subdirs, path.Base(rel)) {
		return nil
	}
	return t.load(rel, parent, parent.Settings)
}

func (t *Tree) load(rel string, parent *Dir, inherited *Settings) *Dir {
	d := &Dir{Rel: rel, Parent: parent, tree: t}
	info, _ := walk.GetDirInfo(rel) // Gazelle reports the error, and gives what it could read
	d.File, d.files, d.subdirs = info.File, info.RegularFiles, info.Subdirs
	d.generated = slices.Sorted(slices.Values(info.GenFiles))
	if rel == "" {
		d.File = t.rootFile
	}
	if d.File != nil {
		t.Prepare(d.File)
	}
	d.isPackage = d.File != nil || d.hasFile("BUILD.bazel", "BUILD")
	d.Settings = t.readSettings(inherited, d)
	if name := path.Base(rel); rel != "" {
		d.skipped = d.Parent.skipped || name[0] == '.' || d.hasFile("pyvenv.cfg", "CMakeCache.txt", "MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel") ||
			(name == "build" || name == "dist") && d.Parent.hasFile("setup.py", "pyproject.toml")
	}
	t.dirs[rel] = d
	return d
}

func (d *Dir) hasFile(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return has(d.files, name) })
}

func (d *Dir) child(name string) *Dir { return d.tree.Dir(path.Join(d.Rel, name)) }

// paths returns the folder's files whose names a label can hold.
func (d *Dir) paths() []string {
	paths := make([]string, 0, len(d.files))
	for _, name := range d.files {
		p := path.Join(d.Rel, name)
		if utf8.ValidString(p) && !strings.ContainsFunc(p, func(r rune) bool { return r < ' ' || r == ':' || r == '\\' }) {
			paths = append(paths, p)
		} else if source.TypeOf(name) != source.Other {
			d.tree.Notef(fmt.Sprintf("%q", p), "bad-name", "a label cannot hold this name, so the file is left out; rename it")
		}
	}
	return paths
}

// ReadAhead starts to read the sources of the folders that Gazelle's walk comes to next.
func (d *Dir) ReadAhead() {
	if d.Parent == nil || d.Scope().extent != oneFolder {
		return
	}
	i, _ := slices.BinarySearch(d.Parent.subdirs, path.Base(d.Rel))
	for _, name := range d.Parent.subdirs[i:min(i+4, len(d.Parent.subdirs))] {
		if next := d.Parent.child(name); !next.skipped && !next.readAhead {
			next.readAhead = true
			d.tree.Sources.Preload(slices.DeleteFunc(next.paths(), func(p string) bool {
				return !source.TypeOf(p).Compiled() && source.TypeOf(p) != source.Header
			}))
		}
	}
}

// Nearest returns the deepest loaded folder that is rel or holds it.
func (t *Tree) Nearest(rel string) *Dir {
	for t.dirs[rel] == nil {
		rel = DirOf(rel)
	}
	return t.dirs[rel]
}

// holder returns the folder that has the file or the output p, or nil if there is no such file.
func (t *Tree) holder(p string) *Dir {
	d := t.Dir(DirOf(p))
	if d != nil && has(d.files, path.Base(p)) {
		return d
	}
	if d == nil {
		d = t.Nearest(DirOf(p))
		link, _, _ := strings.Cut(strings.TrimPrefix(p[len(d.Rel):], "/"), "/")
		if has(d.files, link) && !strings.HasPrefix(link, "bazel-") {
			if info, err := fs.Stat(t.FS, p); err == nil && !info.IsDir() {
				return d
			}
		}
	}
	if t.Generated(p) {
		return d.Package()
	}
	return nil
}

// Generated reports whether p is an output of a rule.
func (t *Tree) Generated(p string) bool {
	pkg := t.Nearest(DirOf(p)).Package()
	return len(pkg.generated) > 0 && has(pkg.generated, Relative(pkg.Rel, p))
}

// Package returns the folder of the Bazel package that holds d.
func (d *Dir) Package() *Dir {
	for !d.isPackage && d.Parent != nil {
		d = d.Parent
	}
	return d
}

// PackageOf returns the Bazel package that holds a file or a folder.
func (t *Tree) PackageOf(p string) *Dir { return t.Nearest(p).Package() }
