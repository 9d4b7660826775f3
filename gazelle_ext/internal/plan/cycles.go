package plan

import (
	"slices"

	"rules_cudaext/gazelle_ext/internal/spec"
)

// mergeCycles makes one target of each set of libraries that depend on each other.
func mergeCycles(targets []*Target) []*Target {
	index, low, into := map[*Target]int{}, map[*Target]int{}, map[*Target]*Target{}
	position := map[*Target]int{}
	for i, t := range targets {
		position[t] = i
	}
	var stack []*Target
	var visit func(*Target)
	visit = func(t *Target) {
		index[t] = len(index) + 1
		low[t], stack = index[t], append(stack, t)
		for _, dep := range t.Deps {
			if index[dep] == 0 {
				visit(dep)
			}
			if into[dep] == nil {
				low[t] = min(low[t], low[dep])
			}
		}
		if low[t] != index[t] {
			return
		}
		at := len(stack) - 1
		for stack[at] != t {
			at--
		}
		first := slices.MinFunc(stack[at:], func(a, b *Target) int { return position[a] - position[b] })
		for _, member := range stack[at:] {
			if into[member] = first; member != first {
				first.absorb(member)
			}
		}
		stack = stack[:at]
	}
	for _, t := range targets {
		if index[t] == 0 {
			visit(t)
		}
	}
	return slices.DeleteFunc(targets, func(t *Target) bool {
		deps := t.Deps
		t.Deps = nil
		for _, dep := range deps {
			t.dependOn(into[dep])
		}
		return into[t] != t
	})
}

func (t *Target) absorb(other *Target) {
	t.Srcs, t.Hdrs, t.Textual = append(t.Srcs, other.Srcs...), append(t.Hdrs, other.Hdrs...), append(t.Textual, other.Textual...)
	t.Includes, t.Imports = spec.AppendNew(t.Includes, other.Includes...), spec.AppendNew(t.Imports, other.Imports...)
	t.Deps, t.Wants, t.Data = append(t.Deps, other.Deps...), append(t.Wants, other.Wants...), append(t.Data, other.Data...)
	t.addLabel(other.Labels...)
	t.Opaque = t.Opaque || other.Opaque
}
