package plan

import (
	"slices"
	"sync"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/internal/cxx/directive"
)

// lastCompiled returns the index of the last of the places that the compiler may come to, or -1.
// It has the macros of t, or if t is nil, those of the file's folder.
func (p *planner) lastCompiled(t *Target, f *source.File, places []source.Place) int {
	walk := sync.OnceValue(func() directive.Result {
		if t == nil {
			t = &Target{}
			t.define(p.tree.Nearest(f.Path).Settings.defines...)
		}
		return f.Directives.Walk(p.env(t, false))
	})
	for i, at := range slices.Backward(places) {
		if at == source.Anywhere || directive.TruthAt(walk().Spans, at) != directive.False {
			return i
		}
	}
	return -1
}

func (p *planner) compiles(t *Target, f *source.File, places []source.Place) bool {
	return p.lastCompiled(t, f, places) >= 0
}

// hasMain reports whether the file is a program.
func (p *planner) hasMain(t *Target, f *source.File) bool {
	return f.Type.Compiled() && p.compiles(t, f, f.Mains)
}

// hasCases reports whether the file is a test. One that is named as a test stays so when a condition
// leaves it no case, so that it fails and is not silently left out.
func (p *planner) hasCases(t *Target, f *source.File) bool {
	return len(f.TestCases) > 0 && isTest(f.Path) || p.compiles(t, f, f.TestCases)
}

// binding returns the last definition of a module that the compiler may come to, or nil.
func (p *planner) binding(t *Target, f *source.File) *source.Binding {
	var places []source.Place
	for _, b := range f.Bindings {
		places = append(places, b.At)
	}
	if i := p.lastCompiled(t, f, places); i >= 0 {
		return &f.Bindings[i]
	}
	return nil
}
