package plan

import (
	"path"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// described plans a scope from its build description. Files that it does not list are left out,
// but for the headers that listed files include, and tests.
func (p *planner) described() {
	configured := p.configuredHeaders()
	byName := map[string]*Target{}
	var compiled, modules []*Target
	for _, s := range p.project.Targets {
		if t := p.describedTarget(s); t != nil {
			byName[s.Name], compiled = t, append(compiled, t)
			if t.Kind == Extension {
				modules = append(modules, t)
			}
		}
	}
	for _, t := range compiled {
		for _, name := range t.spec.Links {
			if other := byName[name]; other != nil && other.Kind == Library {
				t.link(other)
			}
		}
	}
	for _, t := range compiled {
		p.completeSources(t, compiled)
	}
	compiled = append(compiled, p.splitModules(modules)...)
	compiled = append(compiled, p.unlistedTests(compiled)...)

	users := map[string][]*Target{}
	for _, t := range compiled {
		headers := p.headersOf(t)
		for _, header := range headers {
			users[header] = append(users[header], t)
		}
		t.setFlags()
	}
	p.addUndeclaredLinks(compiled)
	for _, t := range compiled {
		t.dropInheritedDefines()
	}
	p.placeHeaders(users)
	p.targets = slices.DeleteFunc(p.targets, func(t *Target) bool {
		output, _ := t.Attrs["out"].(File)
		return slices.Contains(configured, t) && users[string(output)] == nil && !slices.ContainsFunc(compiled, func(c *Target) bool { return slices.Contains(c.Srcs, string(output)) })
	})
	for _, template := range p.project.Templates {
		for _, origin := range template.Doubts {
			if users[template.Output] != nil {
				p.tree.Notef(origin, "not-evaluated", "a configured header depends on this line, whose value is left out of it; %s", spec.Settle)
			}
		}
	}
	if cuda := p.ofType(source.CUDA); len(cuda) > 0 && !slices.ContainsFunc(compiled, (*Target).HasCUDA) && !slices.ContainsFunc(cuda, p.tree.taken) {
		p.tree.Notef(p.project.Targets[0].Origin, "no-cuda", "no target lists %s or any other .cu file; if an option turns CUDA on, set it with `# gazelle:cuda_option NAME=ON`", cuda[0])
	}
}

// link makes t depend on a library. Bazel has no cycles, so one that would close a cycle is linked
// whole instead: the linker then needs no second pass over it.
func (t *Target) link(library *Target) {
	if library.closure()[t] {
		library.Attrs["alwayslink"] = true
	} else {
		t.dependOn(library)
	}
}

func (p *planner) configuredHeaders() []*Target {
	var targets []*Target
	p.templates, p.outputs = map[string]string{}, nil
	for _, template := range p.project.Templates {
		if p.templates[template.Output] != "" || p.tree.holder(template.Input) == nil || !p.inScope(template.Input) {
			continue
		}
		p.templates[template.Output], p.outputs = template.Input, append(p.outputs, template.Output)
		t := p.add(ConfiguredHeader, DirOf(template.Output), strings.ReplaceAll(path.Base(template.Output), ".", "_"))
		t.Attrs["template"], t.Attrs["out"], t.Attrs["substitutions"] = File(template.Input), File(template.Output), template.Substitutions
		t.Described, targets = true, append(targets, t)
	}
	return targets
}

func (p *planner) describedTarget(s *spec.Target) *Target {
	var srcs []string
	var wants []Want
	for _, file := range s.Sources {
		switch kind := source.TypeOf(file); {
		case !kind.Compiled() && kind != source.Swig && kind != source.Cython:
		case kind == source.Swig && p.tree.holder(file) != nil && len(p.load(file).Bindings) == 0:
		case p.templates[file] == "" && p.tree.holder(file) == nil:
			if pyx := strings.TrimSuffix(file, path.Ext(file)) + ".pyx"; p.tree.holder(pyx) != nil {
				srcs = append(srcs, pyx)
			} else if spec.Stat(p.tree.FS, "", file) == nil {
				p.tree.Notef(s.Origin, "missing-source", "%s lists %s, which does not exist; if a tool writes it, add a rule that has it in outs", s.Name, file)
			}
		case p.inScope(file) || p.ownsAs(s, file):
			srcs = append(srcs, file)
		default:
			wants = append(wants, Want{Kind: WantFile, Name: file, Origin: s.Origin})
		}
	}
	if len(srcs) == 0 && !s.Open && (len(s.Sources) > 0 && len(wants) == 0 && s.Kind != spec.Library || s.Kind == spec.Program || s.Kind == spec.Test) {
		return nil
	}
	var t *Target
	switch s.Kind {
	case spec.Module:
		t = p.newExtension(p.describedModule(s, srcs))
		if s.LimitedAPI != "" {
			t.Attrs["limited_api"] = s.LimitedAPI
		}
		t.Flags["swig_opts"] = slices.DeleteFunc(slices.Clone(s.SwigOpts), func(o string) bool { return o == "-c++" || strings.HasPrefix(o, "-I") })
	case spec.Library:
		t = p.add(Library, s.Dir, s.Name, s.Name+"_lib")
	default:
		t = p.add(Binary, s.Dir, s.Name)
	}
	t.Srcs, t.Wants = srcs, wants
	p.describeAs(t, s)
	if s.Kind == spec.Test || t.Kind == Binary && slices.ContainsFunc(srcs, func(f string) bool { return p.hasCases(t, p.load(f)) }) {
		t.Kind = Test
	}
	return t
}

// ownsAs reports whether the rule that lists a file, and that is not ours to change, is the very target s.
func (p *planner) ownsAs(s *spec.Target, file string) bool {
	return slices.ContainsFunc(p.tree.owners(file), func(e *Existing) bool {
		return e.Kind == Extension && s.Kind == spec.Module || e.Kind == Library && e.Name() == s.Name
	})
}

func (p *planner) describeAs(t *Target, s *spec.Target) {
	settings := p.tree.Nearest(s.Dir).Settings
	t.Described, t.spec, t.roots = true, s, slices.Concat(s.IncludeDirs, settings.includes)
	for _, file := range t.Srcs {
		if kind := source.TypeOf(file); kind == source.Swig || kind == source.Cython {
			t.roots = append(t.roots, DirOf(file))
		}
	}
	t.Flags["local_defines"] = slices.Concat(s.Defines, settings.defines)
	t.define(slices.Concat(t.Flags["local_defines"], s.PublicDefines)...)
	for _, flag := range slices.Concat(s.Nvcc, s.Host) {
		if define, ok := strings.CutPrefix(flag, "-D"); ok {
			t.define(define)
		}
	}
}

// completeSources gives a target whose source list is not known in full all that no other lists.
func (p *planner) completeSources(t *Target, all []*Target) {
	if !t.spec.Open {
		return
	}
	for _, file := range p.ofType(source.CUDA, source.Host) {
		if f := p.load(file); Within(t.spec.Dir, file) && p.inScope(file) && !p.hasMain(t, f) && !p.hasCases(t, f) &&
			!slices.ContainsFunc(all, func(other *Target) bool { return slices.Contains(other.Srcs, file) }) {
			t.Srcs = append(t.Srcs, file)
		}
	}
}
