package plan

import (
	"maps"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// addUndeclaredLinks adds the links between libraries that a description leaves out. CMake gets by
// without them where a program happens to name the libraries in a working order; Bazel's order
// follows the dependencies alone.
func (p *planner) addUndeclaredLinks(targets []*Target) {
	var libraries []*Target
	together := map[*Target]map[*Target]bool{}
	for _, t := range targets {
		if t.Kind == Library && t.spec.Kind == spec.Library && len(t.Srcs) > 0 {
			libraries, together[t] = append(libraries, t), map[*Target]bool{}
		}
	}
	for _, t := range targets {
		if t.Kind != Library && len(libraries) > 1 {
			linked := t.closure()
			for library := range linked {
				if together[library] != nil {
					maps.Copy(together[library], linked)
				}
			}
		}
	}
	definers := map[string][]*Target{}
	for _, library := range libraries {
		for _, src := range library.Srcs {
			for _, name := range p.load(src).Defines {
				definers[name] = append(definers[name], library)
			}
		}
	}
	for _, t := range libraries {
		if len(together[t]) == 0 {
			continue
		}
		linked := t.closure()
		for _, name := range p.used(t) {
			if slices.ContainsFunc(definers[name], func(d *Target) bool { return d == t || linked[d] }) {
				continue
			}
			if i := slices.IndexFunc(definers[name], func(d *Target) bool { return together[t][d] }); i >= 0 {
				t.link(definers[name][i])
				linked = t.closure()
			}
		}
	}
	// A library that is linked whole must not repeat an object of one below it.
	for _, t := range libraries {
		for dep := range t.closure() {
			if t.Attrs["alwayslink"] != nil && dep.Attrs["alwayslink"] != nil {
				t.Srcs = slices.DeleteFunc(t.Srcs, func(src string) bool { return slices.Contains(dep.Srcs, src) })
			}
		}
	}
}

// used returns what a target's sources both see declared and name.
func (p *planner) used(t *Target) []string {
	var names []string
	for _, src := range t.Srcs {
		mentioned := p.tree.Sources.Words(src)
		for _, file := range p.reach(src) {
			for _, name := range p.load(file).Declares {
				outer, inner, qualified := strings.Cut(name, "::")
				if !qualified && mentioned[name] || qualified && mentioned[inner] && (mentioned[outer] || outer != inner && len(inner) > 8) {
					names = append(names, name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// findRDC turns on relocatable device code where the sources need it: device code launches a kernel,
// or a .cu file sees a device function or variable declared that another file defines.
func (p *planner) findRDC() {
	type unit struct {
		target *Target
		src    string
	}
	var units []unit
	definers := map[string][]unit{}
	for _, t := range p.targets {
		for _, src := range t.Srcs {
			if source.TypeOf(src) == source.CUDA {
				units = append(units, unit{t, src})
				for _, name := range p.load(src).DeviceDefines {
					definers[name] = append(definers[name], unit{t, src})
				}
			}
		}
	}
	for _, u := range units {
		var declared, defined []string
		for _, file := range p.reach(u.src) {
			f := p.load(file)
			u.target.RDC = u.target.RDC || f.DeviceLaunch
			declared, defined = append(declared, f.DeviceDeclares...), append(defined, f.DeviceDefines...)
		}
		own := p.load(u.src)
		for _, name := range declared {
			if slices.Contains(defined, name) {
				// With no description, a header that declares it is there for other folders to use.
				u.target.RDC = u.target.RDC || p.project == nil && slices.Contains(own.DeviceDefines, name)
				continue
			}
			for _, d := range definers[name] {
				if p.project == nil || d.target == u.target || p.linkedTogether(u.target, d.target) {
					u.target.RDC, d.target.RDC = true, true
				}
			}
			if len(definers[name]) == 0 && slices.Contains(own.DeviceDeclares, name) {
				u.target.want(Want{Kind: WantSymbol, Name: name, Origin: u.src, Quiet: true, Device: true})
			}
		}
	}
}

func (p *planner) linkedTogether(a, b *Target) bool {
	return slices.ContainsFunc(p.targets, func(t *Target) bool {
		linked := t.closure()
		return (t == a || linked[a]) && (t == b || linked[b])
	})
}
