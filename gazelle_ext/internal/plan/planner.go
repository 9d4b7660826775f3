package plan

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/gazelle_ext/internal/setuppy"
	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// planner holds what is needed only while one scope is planned.
type planner struct {
	*Scope
	project *spec.Project
	targets []*Target

	dirs      []*Dir
	files     []string            // every file of the scope, but for third-party trees
	byBase    map[string][]string // all of them, by base name; made on first use
	macros    map[string][]string // the replacements of each name that a file defines; made on first use
	edges     map[string][]string // the files of the scope that each includes
	templates map[string]string   // the input of each configured header
	vendored  map[*Dir]*Target    // the target of each third-party tree
	covered   map[string]bool     // the files of those trees whose includes have been followed
}

func newPlanner(s *Scope) *planner {
	p := &planner{Scope: s, project: s.project, dirs: s.folders(false), edges: map[string][]string{}, vendored: map[*Dir]*Target{}, covered: map[string]bool{}}
	for _, d := range p.dirs {
		p.files = append(p.files, d.paths()...)
	}
	return p
}

func (p *planner) add(kind, home string, names ...string) *Target {
	if !Within(p.Root.Rel, home) {
		home = p.Root.Rel
	}
	t := &Target{Kind: kind, scope: p.Scope, home: home, names: names, Flags: Flags{}, Attrs: map[string]any{}, Initial: map[string]any{}}
	if kind == Library || kind == Extension || kind == PyLibrary {
		t.Initial["visibility"] = []string{"//visibility:public"}
	}
	p.targets = append(p.targets, t)
	return t
}

func (p *planner) ofType(types ...source.Type) []string {
	return slices.DeleteFunc(slices.Clone(p.files), func(f string) bool { return !slices.Contains(types, source.TypeOf(f)) })
}

// load returns the facts of a file, and reports one that cannot be read.
func (p *planner) load(file string) *source.File {
	if input, ok := p.templates[file]; ok {
		file = input
	} else if p.tree.Generated(file) {
		return &source.File{Path: file, Type: source.TypeOf(file)}
	}
	f := p.tree.Sources.Load(file)
	if f.Err != nil {
		origin, problem := file, f.Err.Error()
		if line, rest, ok := strings.Cut(problem, ": "); ok && strings.Trim(line, "0123456789") == "" {
			origin, problem = file+":"+line, rest
		}
		p.tree.Notef(origin, "unreadable", "%s; what it includes or imports is not known, so no dependency is removed", problem)
	}
	return f
}

// inScope reports whether a file that exists is the scope's to list.
func (p *planner) inScope(file string) bool {
	if _, ok := p.templates[file]; ok {
		return true
	}
	return Within(p.Root.Rel, file) && p.tree.holder(file).Scope() == p.Scope && !p.tree.taken(file)
}

// reach returns the files and all that they include, directly or not.
func (p *planner) reach(files ...string) []string {
	seen := map[string]bool{}
	for _, f := range files {
		seen[f] = true
	}
	files = slices.Clone(files)
	for i := 0; i < len(files); i++ {
		for _, next := range p.edges[files[i]] {
			if !seen[next] {
				seen[next], files = true, append(files, next)
			}
		}
	}
	return files
}

func at(file string, line int) string { return file + ":" + strconv.Itoa(line) }

var testName = regexp.MustCompile(`(?i)^tests?($|_)|_(unit)?tests?$`)

func isTest(file string) bool { return testName.MatchString(source.Stem(file)) }

// newTest makes a test of a file. One named like fit_cpu_test says that it needs no GPU.
func (p *planner) newTest(kind, home, file string) *Target {
	stem := source.Stem(file)
	t := p.add(kind, home, stem, path.Base(DirOf(file))+"_"+stem)
	if slices.Contains(strings.Split(stem, "_"), "cpu") && !strings.Contains(stem, "gpu") && !strings.Contains(stem, "cuda") {
		t.Initial["gpus"] = 0
	}
	return t
}

// newExtension makes a module, whose import name is below the folder root, and its import test.
func (p *planner) newExtension(module, root string) *Target {
	parts := strings.Split(module, ".")
	home := path.Join(append([]string{root}, parts[:len(parts)-1]...)...)
	t := p.add(Extension, strings.TrimSuffix(home, "."), parts[len(parts)-1], strings.Join(parts, "_"))
	if root == p.Root.Rel && root != "" && len(parts) == 1 && p.Root.hasFile("__init__.py") {
		// On the import path, the package's own folder would let its modules hide others.
		root = path.Join(root, "_modules")
	}
	t.module, t.Imports = module, []string{root}
	p.addImportTest(t)
	return t
}

func (p *planner) addImportTest(module *Target) {
	name := strings.ReplaceAll(module.module, ".", "_")
	test := p.add(PyTest, module.home, name+"_import_test")
	test.Modules, test.Initial["gpus"] = []*Target{module}, 0
}

// Module returns the dotted import name of an Extension.
func (t *Target) Module() string { return t.module }

// readLoadCalls takes calls of torch's cpp_extension.load as the description of a scope that has
// no other, and reports whether there are any.
func (p *planner) readLoadCalls() bool {
	if p.extent != unclaimed {
		return false
	}
	project := &spec.Project{Python: spec.Python{Root: p.Root.Rel}}
	for _, file := range p.ofType(source.Python) {
		if !p.tree.Sources.Load(file).Compiles {
			continue
		}
		found, err := setuppy.Read(p.tree.FS, file, p.Root.Settings.options)
		if err != nil {
			p.tree.note(err.Error())
			continue
		}
		for _, t := range found.Targets {
			if !t.Open && !slices.ContainsFunc(t.Sources, func(f string) bool { return p.tree.holder(f) == nil }) &&
				!slices.ContainsFunc(project.Targets, func(other *spec.Target) bool { return other.Name == t.Name }) {
				project.Targets = append(project.Targets, t)
			}
		}
	}
	if len(project.Targets) > 0 {
		p.project = project
	}
	return p.project != nil
}

var submodulePath = regexp.MustCompile(`(?m)^\s*path\s*=\s*(.*?)\s*$`)

// isSubmodule reports whether a .gitmodules file above the folder lists it.
func (t *Tree) isSubmodule(rel string) bool {
	for d := t.Nearest(DirOf(rel)); d != nil; d = d.Parent {
		if d.submodules == nil && d.hasFile(".gitmodules") {
			text, _ := spec.ReadText(t.FS, path.Join(d.Rel, ".gitmodules")) // one that cannot be read lists none
			d.submodules = []string{}
			for _, m := range submodulePath.FindAllSubmatch(text, -1) {
				d.submodules = append(d.submodules, path.Join(d.Rel, string(m[1])))
			}
		}
		if slices.Contains(d.submodules, rel) {
			return true
		}
	}
	return false
}
