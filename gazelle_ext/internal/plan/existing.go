package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/label"
	"github.com/bazelbuild/bazel-gazelle/rule"
	bzl "github.com/bazelbuild/buildtools/build"
	"github.com/bmatcuk/doublestar/v4"

	"rules_cudaext/gazelle_ext/internal/source"
)

// The kinds of rule that are written.
const (
	Library          = "cuda_library"
	Binary           = "cuda_binary"
	Test             = "cuda_test"
	Extension        = "python_extension"
	PyTest           = "cuda_py_test"
	ConfiguredHeader = "configured_header"
	PyLibrary        = "py_library"
	PyBinary         = "py_binary"
)

// FileAttrs are the attributes that give a rule its files.
var FileAttrs = []string{"srcs", "hdrs", "textual_hdrs"}

// Existing is a rule that is in a BUILD file already, or that another language is adding.
type Existing struct {
	*rule.Rule
	Dir *Dir
	// Kind is the rule's kind before map_kind and alias_kind, or "" if it has the name of one of
	// ours and comes from other rules.
	Kind string
	// Files are the paths in each of FileAttrs, through globs, selects and the outputs of rules.
	Files map[string][]string
	// Foreign means that the rule is not ours to change, and its files not ours to take.
	Foreign bool
}

// Label returns the rule's label.
func (e *Existing) Label() label.Label { return label.New("", e.Dir.Rel, e.Name()) }

// Literal reports whether an attribute is absent, or plain enough to be rewritten.
func Literal(expr bzl.Expr) bool {
	switch expr := expr.(type) {
	case nil, *bzl.StringExpr:
		return true
	case *bzl.Ident:
		return expr.Name == "True" || expr.Name == "False"
	case *bzl.ListExpr:
		return !slices.ContainsFunc(expr.List, func(item bzl.Expr) bool { _, ok := item.(*bzl.StringExpr); return !ok })
	}
	return false
}

// Rival returns the file from which the folder's BUILD file loads a rule named like one of ours.
func (d *Dir) Rival() string {
	if d.File == nil {
		return ""
	}
	mapped := map[string]bool{}
	for _, m := range d.Config().KindMap {
		mapped[m.KindLoad] = true
	}
	for _, load := range d.File.Loads {
		if ours := d.tree.DefsFile(); load.Name() != ours && load.Name() != "//cuda:defs.bzl" && !mapped[load.Name()] &&
			slices.ContainsFunc([]string{Library, Binary, Test, Extension}, load.Has) {
			return load.Name()
		}
	}
	return ""
}

// Repository returns the name by which the workspace knows a Bazel module, and whether it does.
func (t *Tree) Repository(module string) (string, bool) {
	if name := t.configs[""].ModuleToApparentName(module); name != "" {
		return "@" + name, true
	}
	return "@" + module, false
}

// DefsFile returns the label of the file that has the rules.
func (t *Tree) DefsFile() string {
	repository, _ := t.Repository("rules_cudaext")
	return repository + "//cuda:defs.bzl"
}

// HasPlugin reports whether the Gazelle language of this name is at work in the folder.
func (d *Dir) HasPlugin(name string) bool {
	c := d.Config()
	return c.Exts[name] != nil && (len(c.Langs) == 0 || slices.Contains(c.Langs, name))
}

// AddOthers records what other languages have generated in the folder.
func (d *Dir) AddOthers(rules []*rule.Rule) {
	if len(rules) == 0 {
		return
	}
	d.Others, d.isPackage, d.rules, d.owners = rules, true, nil, nil
	if !slices.ContainsFunc(rules, func(r *rule.Rule) bool { return r.Kind() == "cc_library" }) {
		return
	}
	s := d.Scope()
	s.planned = s.planned && s.emitted
	// It would part a kernel from its header, or a module from its binding.
	if s.extent == unclaimed || s.Described() || slices.ContainsFunc(d.files, func(name string) bool { return source.TypeOf(name) == source.CUDA }) {
		d.tree.Notef(path.Join(s.Root.Rel, "BUILD.bazel"), "shared-folder", "the C++ language takes files of %s that belong with its CUDA code; put `# gazelle:cc_generate false` in this file", path.Clean(d.Rel))
	}
}

// Rules returns the named rules of the folder, as they were when it was first called.
func (d *Dir) Rules() []*Existing {
	if d.owners != nil {
		return d.rules
	}
	d.owners = map[string][]*Existing{}
	var rules []*rule.Rule
	if d.File != nil {
		rules = d.File.Rules
	}
	rules = slices.Concat(rules, d.Others)
	outputs := map[string][]string{}
	for _, r := range rules {
		if outs := append(r.AttrStrings("outs"), r.AttrString("out")); len(outs) > 1 || outs[0] != "" {
			outputs[r.Name()] = outs
		}
	}
	rival := d.Rival() != ""
	for _, r := range rules {
		if r.Name() == "" {
			continue
		}
		e := &Existing{Rule: r, Dir: d, Kind: d.kindOf(r), Files: map[string][]string{}, Foreign: r.ShouldKeep()}
		switch e.Kind {
		case Library, Binary, Test, Extension:
			if rival {
				e.Kind, e.Foreign = "", true
			}
		case PyLibrary, PyBinary:
			e.Foreign = e.Foreign || d.HasPlugin("py")
		case PyTest, ConfiguredHeader:
		default:
			e.Foreign = true
		}
		for _, attr := range FileAttrs {
			e.Foreign = e.Foreign || !Literal(r.Attr(attr))
			if notOwners[e.Kind] {
				continue
			}
			e.Files[attr] = d.expand(r.Attr(attr), outputs, 0)
			for _, p := range e.Files[attr] {
				d.owners[p] = append(d.owners[p], e)
			}
		}
		e.Foreign = e.Foreign && !isVendored(e)
		d.rules = append(d.rules, e)
	}
	return d.rules
}

// These rules list files without compiling them.
var notOwners = map[string]bool{"filegroup": true, "genrule": true, "pkg_tar": true, "pkg_files": true, "sh_test": true, "sh_binary": true}

func (d *Dir) kindOf(r *rule.Rule) string {
	c, kind := d.Config(), r.Kind()
	if wrapped, ok := c.AliasMap[kind]; ok {
		kind = wrapped
	}
	for range c.KindMap {
		for from, to := range c.KindMap {
			if to.KindName == kind {
				kind = from
			}
		}
	}
	return kind
}

// FilePath returns the path that an entry of srcs would have if it named a file, and whether it
// is in this repository.
func (d *Dir) FilePath(entry string) (string, bool) {
	if rest, absolute := strings.CutPrefix(entry, "//"); absolute {
		return Join(strings.SplitN(rest, ":", 2)...)
	}
	return path.Join(d.Rel, strings.TrimPrefix(entry, ":")), !strings.HasPrefix(entry, "@")
}

// expand returns the files that an expression may stand for.
func (d *Dir) expand(expr bzl.Expr, outputs map[string][]string, depth int) []string {
	var files []string
	if expr == nil || depth > 8 {
		return nil
	}
	more := func(exprs ...bzl.Expr) {
		for _, x := range exprs {
			files = append(files, d.expand(x, outputs, depth+1)...)
		}
	}
	switch expr := expr.(type) {
	case *bzl.StringExpr:
		name := strings.TrimPrefix(expr.Value, ":")
		entries, generated := outputs[name]
		if !generated {
			entries = []string{expr.Value}
		}
		for _, entry := range entries {
			if p, ok := d.FilePath(entry); ok && entry != "" {
				files = append(files, p)
			}
		}
		if d.File != nil && source.TypeOf(name) == source.Other {
			for _, r := range d.File.Rules {
				if r.Kind() == "filegroup" && r.Name() == name {
					more(r.Attr("srcs"))
				}
			}
		}
	case *bzl.ListExpr:
		more(expr.List...)
	case *bzl.BinaryExpr:
		files = d.expand(expr.X, outputs, depth)
		more(expr.Y)
	case *bzl.DictExpr:
		for _, entry := range expr.List {
			more(entry.Value)
		}
	case *bzl.Ident:
		if d.File == nil {
			break
		}
		for _, statement := range d.File.File.Stmt {
			if assign, ok := statement.(*bzl.AssignExpr); ok && bzl.FormatString(assign.LHS) == expr.Name {
				more(assign.RHS)
			}
		}
	case *bzl.CallExpr:
		if glob, ok := rule.ParseGlobExpr(expr); ok {
			return d.Glob(glob)
		}
		more(expr.List...)
	}
	return files
}

// Glob returns the files that a glob of this package matches.
func (d *Dir) Glob(glob rule.GlobValue) []string {
	var files []string
	matches := func(patterns []string, name string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
	}
	var visit func(*Dir)
	visit = func(at *Dir) {
		for _, name := range at.files {
			p := path.Join(at.Rel, name)
			if rel := Relative(d.Rel, p); matches(glob.Patterns, rel) && !matches(glob.Excludes, rel) {
				files = append(files, p)
			}
		}
		for _, name := range at.subdirs {
			if sub := at.child(name); sub != nil && !sub.isPackage {
				visit(sub)
			}
		}
	}
	visit(d)
	return files
}

// owners returns the rules of the file's own package that list it.
func (t *Tree) owners(p string) []*Existing {
	pkg := t.PackageOf(p)
	pkg.Rules()
	return pkg.owners[p]
}

// taken reports whether a rule that is not ours lists the file.
func (t *Tree) taken(p string) bool {
	return slices.ContainsFunc(t.owners(p), func(e *Existing) bool { return e.Foreign })
}
