package plan

import (
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// setFlags sorts the description's options into attributes.
func (t *Target) setFlags() {
	s, cuda, host := t.spec, t.HasCUDA(), t.hasSource(source.Host, source.Cython, source.Swig)
	if t.Kind == Library {
		t.Flags["defines"] = s.PublicDefines
	} else {
		t.Flags["local_defines"] = append(t.Flags["local_defines"], s.PublicDefines...)
	}
	if !cuda && !host {
		t.Flags["local_defines"] = nil
	}
	add := func(attr string, flags []string, everywhere func(flag string) bool) {
		for _, flag := range flags {
			name, forced := strings.CutPrefix(flag, "-include\t")
			if define, ok := strings.CutPrefix(flag, "-D"); ok && everywhere(flag) {
				t.Flags["local_defines"] = append(t.Flags["local_defines"], define)
			} else if forced && t.forced[name] != "" {
				t.Flags[attr] = spec.AppendNew(t.Flags[attr], "-include\t"+t.forced[name])
			} else {
				t.Flags[attr] = spec.AppendNew(t.Flags[attr], flag)
			}
		}
	}
	if cuda {
		add("copts", s.Nvcc, func(flag string) bool { return !host || slices.Contains(s.Host, flag) })
	}
	hostFlags := s.Host
	if !host { // macros and the standard are nvcc's to set
		hostFlags = slices.DeleteFunc(slices.Clone(hostFlags), func(f string) bool {
			return !cuda || strings.HasPrefix(f, "-D") || strings.HasPrefix(f, "-U") || strings.HasPrefix(f, "-std")
		})
	}
	add("host_copts", hostFlags, func(flag string) bool { return !cuda || slices.Contains(s.Nvcc, flag) })
	t.Flags["local_defines"] = spec.AppendNew(nil, t.Flags["local_defines"]...)
	t.Flags["linkopts"] = slices.Clone(s.Link)
	for _, name := range s.Libraries {
		t.addLibrary(name)
	}
}

func (t *Target) dropInheritedDefines() {
	for dep := range t.closure() {
		t.Flags["local_defines"] = slices.DeleteFunc(t.Flags["local_defines"], func(d string) bool { return slices.Contains(dep.Flags["defines"], d) })
	}
}
