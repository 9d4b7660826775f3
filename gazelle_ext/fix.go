package gazelle_ext

import (
	"path"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/config"
	"github.com/bazelbuild/bazel-gazelle/label"
	"github.com/bazelbuild/bazel-gazelle/rule"
	bzl "github.com/bazelbuild/buildtools/build"

	"rules_cudaext/gazelle_ext/internal/plan"
)

// Fix moves a file from rules_cuda to these rules, if the command is `fix`.
func (l *cudaLanguage) Fix(c *config.Config, f *rule.File) {
	if !c.ShouldFix {
		return
	}
	old, _ := l.tree.Repository("rules_cuda")
	for _, load := range f.Loads {
		if load.Name() != old+"//cuda:defs.bzl" {
			continue
		}
		// A file loads a name once, so its rules move together or not at all.
		if slices.ContainsFunc(f.Rules, func(r *rule.Rule) bool { return load.Has(r.Kind()) && r.ShouldKeep() }) {
			l.tree.Notef(path.Join(f.Pkg, path.Base(f.Path)), "not-moved", "a rule of rules_cuda is marked `# keep`, so this file stays as it is")
			return
		}
		ours := rule.NewLoad(l.tree.DefsFile())
		for _, pair := range load.SymbolPairs() {
			kind, ok := successors[pair.From]
			if !ok {
				continue
			}
			for _, r := range f.Rules {
				if r.Kind() == pair.To {
					r.SetKind(kind)
					l.moveRule(f, r, old, pair.From == "cuda_objects")
				}
			}
			if load.Remove(pair.To); pair.From == "requires_cuda" {
				ours.AddAlias(kind, pair.To)
			} else {
				ours.Add(kind)
			}
		}
		if !ours.IsEmpty() {
			ours.Insert(f, load.Index())
		}
		if load.IsEmpty() {
			load.Delete()
		}
		f.Sync()
		return
	}
}

var (
	successors = map[string]string{
		"cuda_library": plan.Library, "cuda_objects": plan.Library, "cuda_binary": plan.Binary, "cuda_test": plan.Test,
		"requires_cuda": "requires_cuda",
	}
	// The toolkit's targets that have another name here.
	toolkitSuccessors = map[string]string{
		"cuda_runtime": "cudart", "cuda_runtime_static": "cudart", "cuda_headers": "headers", "cuda": "driver",
		"thrust": "cccl", "cub": "cccl", "libcudacxx": "cccl",
	}
)

func (l *cudaLanguage) moveRule(f *rule.File, r *rule.Rule, old string, relocatable bool) {
	if options := r.Attr("linkopts"); options != nil {
		text := strings.Join(strings.Fields(bzl.FormatString(options)), " ")
		r.AddComment("# Options for the device link, under rules_cuda: " + text)
		r.DelAttr("linkopts")
		l.tree.Notef(path.Join(f.Pkg, path.Base(f.Path)), "not-moved", "the linkopts of %s were for the device link, which takes none here; they are in a comment above it", r.Name())
	}
	if options := r.Attr("ptxasopts"); options != nil {
		each := &bzl.Ident{Name: "option"}
		var wrapped bzl.Expr = &bzl.Comprehension{
			Body:    &bzl.BinaryExpr{X: &bzl.StringExpr{Value: "-Xptxas="}, Op: "+", Y: each},
			Clauses: []bzl.Expr{&bzl.ForClause{Vars: each, X: options}},
		}
		if plan.Literal(options) {
			wrapped = rule.MapExprStrings(options, func(option string) string { return "-Xptxas=" + option })
		}
		r.SetAttr("ptxasopts", wrapped)
	}
	renames := [][2]string{{"host_linkopts", "linkopts"}, {"host_defines", "defines"}, {"host_local_defines", "local_defines"}, {"ptxasopts", "copts"}}
	if r.Kind() != plan.Library {
		renames = append(renames, [2]string{"hdrs", "srcs"})
		r.DelAttr("alwayslink")
	}
	for _, rename := range renames {
		if from := r.Attr(rename[0]); from != nil {
			r.SetAttr(rename[1], concatenate(r.Attr(rename[1]), from))
			r.DelAttr(rename[0])
		}
	}
	if relocatable {
		r.SetAttr("rdc", true)
	}
	for _, attr := range r.AttrKeys() {
		bzl.Walk(r.Attr(attr), func(x bzl.Expr, _ []bzl.Expr) {
			if text, ok := x.(*bzl.StringExpr); ok && strings.HasPrefix(text.Value, "@") {
				text.Value = l.successorLabel(text.Value, old)
			}
		})
		// These were chosen by hand. The merge takes the comment off those that the sources bear out.
		if list, ok := r.Attr(attr).(*bzl.ListExpr); ok && (attr == "deps" || slices.Contains(flagAttrs, attr)) {
			for _, item := range list.List {
				if comments := item.Comment(); len(comments.Suffix) == 0 {
					comments.Suffix = []bzl.Comment{{Token: "# keep"}}
				}
			}
		}
	}
}

func concatenate(a, b bzl.Expr) bzl.Expr {
	first, ok1 := a.(*bzl.ListExpr)
	second, ok2 := b.(*bzl.ListExpr)
	switch {
	case a == nil:
		return b
	case ok1 && ok2:
		return &bzl.ListExpr{List: slices.Concat(first.List, second.List)}
	}
	return &bzl.BinaryExpr{X: a, Op: "+", Y: b}
}

func (l *cudaLanguage) successorLabel(text, old string) string {
	to, err := label.Parse(text)
	switch {
	case err != nil:
	case text == old+"//cuda:runtime":
		return "@cuda//:cudart"
	case text == old+"//cuda:is_enabled":
		repository, _ := l.tree.Repository("rules_cudaext")
		return repository + "//cuda:is_enabled"
	case (to.Repo == "local_cuda" || to.Repo == "cuda") && to.Pkg == "":
		if name, ok := toolkitSuccessors[to.Name]; ok {
			to.Name = name
		}
		return "@cuda//:" + to.Name
	}
	return text
}
