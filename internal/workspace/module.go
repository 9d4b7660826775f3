package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/bazelbuild/buildtools/build"
	"github.com/bazelbuild/buildtools/labels"
)

const rulesModule = "rules_cudaext"

// loadedModules are the modules that generated BUILD files load rules from, at the versions that
// rules_cudaext itself asks for.
var loadedModules = []struct{ name, version string }{
	{"rules_cc", "0.2.17"},
	{"rules_python", "1.7.0"},
}

// declarations is what a MODULE.bazel and the files that it includes already say.
type declarations struct {
	modules    map[string]string // module -> the name it is seen under
	overridden map[string]bool
	extensions map[string]bool   // by the label of their file
	variables  map[string]bool   // of MODULE.bazel itself
	repos      map[string]string // name in use -> the place that takes it
	files      map[string]bool
}

func (d *declarations) collect(dir string, f *file) error {
	parsed, err := f.parse()
	if err != nil {
		return err
	}
	d.files[f.name] = true
	for _, statement := range parsed.Stmt {
		if assign, ok := statement.(*build.AssignExpr); ok {
			d.variables[build.FormatString(assign.LHS)] = true
			statement = assign.RHS
		}
		call, ok := statement.(*build.CallExpr)
		if !ok {
			continue
		}
		rule := build.NewRule(call)
		place := fmt.Sprintf("%s:%d", f.path, call.ListStart.Line)
		switch kind := rule.Kind(); {
		case kind == "module" || kind == "bazel_dep":
			name := rule.AttrString("name")
			d.modules[name] = cmp.Or(rule.AttrString("repo_name"), name)
			d.repos[d.modules[name]] = place
		case strings.HasSuffix(kind, "_override"):
			d.overridden[rule.AttrString("module_name")] = true
		case kind == "use_extension":
			d.extensions[cmp.Or(rule.AttrString("extension_bzl_file"), firstString(call))] = true
		case kind == "use_repo":
			for _, argument := range call.List {
				switch argument := argument.(type) {
				case *build.StringExpr:
					d.repos[argument.Value] = place
				case *build.AssignExpr:
					d.repos[build.FormatString(argument.LHS)] = place
				}
			}
		case kind == "include":
			if err := d.include(dir, labels.Parse(firstString(call))); err != nil {
				return err
			}
		case !strings.Contains(kind, "."): // a repository rule, through use_repo_rule
			d.repos[rule.AttrString("name")] = place
		}
	}
	return nil
}

func (d *declarations) include(dir string, label labels.Label) error {
	name := path.Join(label.Package, label.Target)
	if d.files[name] {
		return nil
	}
	f, err := read(dir, name)
	if err != nil {
		return err
	}
	return d.collect(dir, f)
}

func firstString(call *build.CallExpr) string {
	if len(call.List) > 0 {
		if text, ok := call.List[0].(*build.StringExpr); ok {
			return text.Value
		}
	}
	return ""
}

// module adds the dependencies and the use of the cuda extension to MODULE.bazel.
func (p *plan) module() error {
	f, err := p.open("MODULE.bazel")
	if err != nil {
		return err
	}
	d := &declarations{
		modules: map[string]string{}, repos: map[string]string{}, overridden: map[string]bool{},
		extensions: map[string]bool{}, variables: map[string]bool{}, files: map[string]bool{},
	}
	if err := d.collect(p.dir, f); err != nil {
		return err
	}
	if !f.exists && (isFile(p.dir, "WORKSPACE") || isFile(p.dir, "WORKSPACE.bazel")) {
		p.note("This workspace has a WORKSPACE file. Bazel 7 reads the new MODULE.bazel beside it, unless " +
			"--noenable_bzlmod is set; for that case see \"WORKSPACE\" in docs/getting-started-monorepo.md.")
	}
	if err := p.dependencies(f, d); err != nil {
		return err
	}
	p.repo = "@" + cmp.Or(d.modules[rulesModule], rulesModule)
	return p.extension(f, d)
}

func (p *plan) dependencies(f *file, d *declarations) error {
	var lines []string
	for _, module := range loadedModules {
		if d.modules[module.name] == "" {
			lines = append(lines, fmt.Sprintf("bazel_dep(name = %q, version = %q)", module.name, module.version))
		}
	}
	switch {
	case d.modules[rulesModule] != "":
	case d.overridden[rulesModule]:
		lines = append(lines, fmt.Sprintf("bazel_dep(name = %q)", rulesModule))
	case p.opt.RulesPath != "":
		lines = append(lines, fmt.Sprintf("bazel_dep(name = %[1]q)\nlocal_path_override(\n    module_name = %[1]q,\n    path = %s,\n)",
			rulesModule, quote(p.opt.RulesPath)))
	case p.opt.RulesVersion != "":
		lines = append(lines, fmt.Sprintf("bazel_dep(name = %q, version = %s)", rulesModule, quote(p.opt.RulesVersion)))
	default:
		return errors.New("this cudaext is no release, so the registry has no version of its rules; name a checkout with --rules=DIR")
	}
	if len(lines) > 0 {
		f.add("%s", strings.Join(lines, "\n"))
	}
	return nil
}

func (p *plan) extension(f *file, d *declarations) error {
	const inModule = "//cuda:extensions.bzl"
	opt := p.opt
	if d.extensions[p.repo+inModule] || d.modules[rulesModule] != "" && d.extensions[inModule] {
		if opt.Toolkit != "" || opt.Interpreter != "" || opt.Requirements != "" || opt.NoPython {
			return fmt.Errorf("%s already uses the cuda extension, and init changes no line; choose the toolkit and Python in its cuda.toolkit and cuda.python tags", f.path)
		}
		return nil
	}
	repos := []string{"cuda", "cuda_python"}
	if opt.NoPython {
		repos = repos[:1]
	}
	for _, repo := range repos {
		if place := d.repos[repo]; place != "" {
			return fmt.Errorf("%s: the repository name %q is taken, and generated BUILD files need it; rename that one, as in use_repo(..., other_%[2]s = %[2]q), and run init again", place, repo)
		}
	}
	proxy := "cuda"
	for d.variables[proxy] {
		proxy += "_ext"
	}

	lines := []string{fmt.Sprintf("%s = use_extension(%s, \"cuda\")", proxy, quote(p.repo+inModule))}
	tag := func(name, attribute, value string) {
		lines = append(lines, fmt.Sprintf("%s.%s(%s = %s)", proxy, name, attribute, quote(value)))
	}
	switch {
	case opt.Interpreter != "":
		tag("python", "interpreter", opt.Interpreter)
	case opt.Requirements != "":
		tag("python", "requirements", opt.Requirements)
	case !opt.NoPython:
		lines = append(lines, proxy+".python()")
	}
	switch {
	case filepath.IsAbs(opt.Toolkit):
		tag("toolkit", "path", opt.Toolkit)
	case opt.Toolkit != "":
		tag("toolkit", "version", opt.Toolkit)
	}
	lines = append(lines, fmt.Sprintf(`use_repo(%s, "%s")`, proxy, strings.Join(repos, `", "`)))
	f.add("%s", strings.Join(lines, "\n"))
	// Only the root module's toolchains come before the defaults of rules_python and rules_cc.
	f.add(`register_toolchains("@cuda//:all")`)
	return nil
}
