package gazelle_ext

import (
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/label"
	"github.com/bazelbuild/bazel-gazelle/rule"
	bzl "github.com/bazelbuild/buildtools/build"
	"github.com/kballard/go-shellquote"

	"rules_cudaext/gazelle_ext/internal/plan"
	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

var flagAttrs = []string{"copts", "host_copts", "defines", "local_defines", "linkopts", "swig_opts"}

// merge gives an attribute a value, or with nil none, as far as `# keep` comments allow. An
// attribute that is an expression, such as a select, is the user's.
func merge(r *rule.Rule, attr string, value any) {
	if _, dict := r.Attr(attr).(*bzl.DictExpr); dict && !r.ShouldKeep() && !attrKept(r, attr) {
		r.DelAttr(attr)
	}
	if !plan.Literal(r.Attr(attr)) || value == nil && r.Attr(attr) == nil {
		return
	}
	from := rule.NewRule(r.Kind(), "")
	if value != nil {
		from.SetAttr(attr, value)
	}
	rule.MergeRules(from, r, map[string]bool{attr: true}, "")
}

// attrKept reports whether a `# keep` comment covers a whole attribute.
func attrKept(r *rule.Rule, attr string) bool {
	return rule.ShouldKeep(&bzl.Ident{Comments: *r.AttrComments(attr)})
}

func mergeList(r *rule.Rule, attr string, values []string) {
	if len(values) == 0 {
		merge(r, attr, nil)
	} else {
		merge(r, attr, values)
	}
}

// changeList is mergeList for values that were taken from the rule itself. If they are all still
// there, `gazelle fix` must not conclude that their `# keep` comments are needless.
func changeList(r *rule.Rule, attr string, values []string) {
	if !slices.Equal(values, r.AttrStrings(attr)) {
		mergeList(r, attr, values)
	}
}

func sorted(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

// fileLabel returns how the package of d names a file.
func (l *cudaLanguage) fileLabel(d *plan.Dir, file string) string {
	pkg := l.tree.PackageOf(file)
	name := plan.Relative(pkg.Rel, file)
	if pkg != d {
		return "//" + pkg.Rel + ":" + name
	}
	if name[0] == '@' {
		return ":" + name
	}
	return name
}

// word makes text one word of an attribute that Bazel expands and then splits as a shell does.
func word(text string) string {
	var words []string
	for part := range strings.SplitSeq(text, "\t") {
		if strings.ContainsAny(part, " \n\"'\\") {
			part = "'" + strings.ReplaceAll(part, "'", `'\''`) + "'"
		}
		words = append(words, part)
	}
	return strings.ReplaceAll(strings.Join(words, " "), "$", "$$")
}

// fill writes a target's attributes into its rule.
func (l *cudaLanguage) fill(w written, resolved *resolution) {
	t, d, r := w.target, w.dir, w.rule
	if r.ShouldKeep() {
		return
	}
	labels := func(files []string) (names []string) {
		for _, file := range files {
			if t.Existing == nil || !l.tree.Generated(file) || t.Described || !slices.ContainsFunc(plan.FileAttrs, func(attr string) bool { return slices.Contains(t.Existing.Files[attr], file) }) {
				names = append(names, l.fileLabel(d, file))
			}
		}
		return names
	}
	folders := func(list []string) (names []string) {
		for _, folder := range list {
			names = spec.AppendNew(names, plan.Relative(d.Rel, folder))
		}
		return names
	}
	for i, files := range [][]string{t.Srcs, t.Hdrs, t.Textual} {
		attr := plan.FileAttrs[i]
		changeList(r, attr, sorted(append(labels(files), w.kept[attr]...)))
	}
	if glob, _ := rule.ParseGlobExpr(r.Attr("hdrs")); len(t.Globs) > 0 && !hasKeep(r, "hdrs") {
		glob.Patterns = sorted(append(glob.Patterns, folders(t.Globs)...))
		r.SetAttr("hdrs", glob)
	}
	if len(t.Modules) > 0 {
		mergeList(r, "modules", []string{relativeLabel(d, t.Modules[0].SettledLabel())})
	}
	if t.Kind != plan.ConfiguredHeader {
		if t.Opaque {
			resolved.deps = append(resolved.deps, r.AttrStrings("deps")...)
		}
		// What the user has moved to implementation_deps stays there.
		mergeList(r, "deps", sorted(slices.DeleteFunc(resolved.deps, func(dep string) bool { return slices.Contains(r.AttrStrings("implementation_deps"), dep) })))
	}
	add := func(attr string, values []string) {
		changeList(r, attr, spec.AppendNew(r.AttrStrings(attr), values...))
	}
	add("data", labels(t.Data))
	changeList(r, "additional_inputs", spec.AppendNew(slices.DeleteFunc(r.AttrStrings("additional_inputs"), func(entry string) bool {
		return source.TypeOf(entry).Compiled() && d.Gone(entry)
	}), labels(t.Inputs)...))
	if includes := folders(resolved.includes); t.Described {
		mergeList(r, "includes", includes)
	} else {
		add("includes", includes)
	}
	if t.Kind == plan.PyLibrary {
		add("imports", folders(slices.DeleteFunc(t.Imports, func(root string) bool { return root == "" })))
	} else if t.Kind == plan.Extension && (t.Described || t.Existing == nil) {
		mergeList(r, "imports", slices.DeleteFunc(folders(t.Imports), func(root string) bool { return root == "." }))
		if t.Attrs["module_name"] = t.Module(); t.Module() == r.Name() {
			t.Attrs["module_name"] = nil
		}
	}
	for _, attr := range flagAttrs {
		l.fillFlags(w, attr)
	}
	if t.RDC {
		merge(r, "rdc", true)
	}
	for attr, value := range t.Attrs {
		if file, ok := value.(plan.File); ok {
			if value = l.fileLabel(d, string(file)); attr == "main" && value == r.Name()+".py" {
				continue
			}
		}
		if table, ok := value.(map[string]string); !ok || len(table) > 0 {
			merge(r, attr, value)
		}
	}
}

// fillFlags writes one list of options. Those of a description follow it; an option that a
// description could not have given, or any of a target that has none, was put there by hand and stays.
func (l *cudaLanguage) fillFlags(w written, attr string) {
	var flags []string
	for _, flag := range w.target.Flags[attr] {
		if attr != "swig_opts" {
			flag = word(flag)
		}
		flags = append(flags, flag)
	}
	before := w.rule.AttrStrings(attr)
	for _, old := range before {
		words, _ := shellquote.Split(old)
		if !w.target.Described || attr == "linkopts" && !strings.HasPrefix(old, "-l") ||
			strings.HasSuffix(attr, "copts") && (len(words) == 0 || strings.Contains(old, "$(") || !spec.Keeps(words[0], attr == "copts")) {
			flags = spec.AppendNew(flags, old)
		}
	}
	mergeList(w.rule, attr, flags)
	for _, old := range before {
		if !slices.Contains(w.rule.AttrStrings(attr), old) {
			l.tree.Notef(buildFile(w.dir), "flag-removed", "%s left %s of %s, since the build description does not give it; to have it all the same, put it back with `# keep`", old, attr, w.rule.Name())
		}
	}
}

// relativeLabel returns the shortest spelling of a label in the package of d.
func relativeLabel(d *plan.Dir, to label.Label) string { return to.Rel("", d.Rel).String() }
