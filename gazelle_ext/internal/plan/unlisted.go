package plan

import (
	"slices"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// unlistedTests makes tests of the C++ tests that lie beside Python extensions, since setup.py has
// no place for them. One that needs more than the modules' libraries is left out.
func (p *planner) unlistedTests(listed []*Target) []*Target {
	if slices.ContainsFunc(p.project.Targets, func(s *spec.Target) bool { return s.Kind != spec.Module || s.Installed }) {
		return nil
	}
	var tests []*Target
	for _, file := range p.ofType(source.CUDA, source.Host) {
		if !isTest(file) || !p.inScope(file) || slices.ContainsFunc(listed, func(t *Target) bool { return slices.Contains(t.Srcs, file) }) {
			continue
		}
		f := p.load(file)
		if len(f.Mains)+len(f.TestCases) == 0 {
			continue
		}
		for _, module := range listed {
			if module.Kind != Extension || !slices.ContainsFunc(module.Deps, func(library *Target) bool { return p.declaresAnyOf(module, f, library) }) {
				continue
			}
			t := p.newTest(Test, DirOf(file), file)
			t.Srcs, t.Deps = []string{file}, slices.Clone(module.Deps)
			p.describeAs(t, module.spec)
			tests = append(tests, t)
			break
		}
	}
	return tests
}

// declaresAnyOf reports whether a file, or a header that it includes directly as like would find
// it, declares something that the library defines.
func (p *planner) declaresAnyOf(like *Target, f *source.File, library *Target) bool {
	declared := slices.Clone(f.Declares)
	for _, include := range f.Directives.Includes() {
		if found, _, ok := p.search(like, f.Path, include); ok {
			declared = append(declared, p.load(found).Declares...)
		} else if candidates := p.bySuffix(include.Path); len(candidates) == 1 {
			declared = append(declared, p.load(candidates[0]).Declares...)
		}
	}
	return slices.ContainsFunc(library.Srcs, func(src string) bool {
		return slices.ContainsFunc(p.load(src).Defines, func(name string) bool { return slices.Contains(declared, name) })
	})
}
