package plan

import (
	"maps"
	"path"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/source"
	"rules_cudaext/internal/cxx/directive"
)

// headersOf follows all of a target's includes, and returns the scope's files that they lead to.
func (p *planner) headersOf(t *Target) []string {
	var queue []included
	for _, file := range t.Srcs {
		queue = append(queue, included{path: file})
	}
	for _, flag := range slices.Concat(t.spec.Nvcc, t.spec.Host) {
		if name, ok := strings.CutPrefix(flag, "-include\t"); ok {
			if file := p.forcedInclude(t, name); file != "" && p.inScope(file) {
				queue = append(queue, included{path: file})
			}
		}
	}
	for _, file := range t.spec.Sources {
		if t.Kind == Library && len(t.Srcs) == 0 && source.TypeOf(file) == source.Header && p.tree.holder(file) != nil && p.inScope(file) {
			queue = append(queue, included{path: file})
		}
	}
	var headers []string
	wasIdle := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		next := queue[i]
		idle, seen := wasIdle[next.path]
		// A compilation sees no other file of srcs, so one that is also included is listed twice.
		if i >= len(t.Srcs) && (!seen || source.TypeOf(next.path).Compiled() && !slices.Contains(headers, next.path)) {
			headers = append(headers, next.path)
		}
		if !seen || idle && !next.idle {
			wasIdle[next.path] = next.idle
			queue = append(queue, p.follow(t, next.path, next.idle)...)
		}
	}
	// The order of the description decides between two headers of one name.
	slices.SortStableFunc(t.Includes, func(a, b string) int { return slices.Index(t.roots, a) - slices.Index(t.roots, b) })
	return headers
}

// forcedInclude returns the file of the repository that -include names, or "".
func (p *planner) forcedInclude(t *Target, name string) string {
	for _, from := range []string{t.spec.Dir, ""} {
		if file, _, ok := p.search(t, path.Join(from, "_"), directive.Include{Path: name}); ok {
			if t.forced == nil {
				t.forced = map[string]string{}
			}
			t.forced[name] = file
			return file
		}
	}
	return ""
}

// placeHeaders gives each header to the user that all its other users depend on. If there is none,
// the header goes in one target for its package. That has no dependencies, so it can close no cycle:
// each user has all that the header needs among its own.
func (p *planner) placeHeaders(users map[string][]*Target) {
	shared := map[*Dir]*Target{}
	closures := map[*Target]map[*Target]bool{}
	for _, header := range slices.Sorted(maps.Keys(users)) {
		pkg := p.tree.PackageOf(header)
		if !Within(p.Root.Rel, pkg.Rel) {
			pkg = p.Root
		}
		i := slices.IndexFunc(users[header], func(owner *Target) bool {
			return !slices.ContainsFunc(users[header], func(user *Target) bool {
				if closures[user] == nil {
					closures[user] = user.closure()
				}
				return user != owner && !closures[user][owner]
			}) && p.tree.PackageOf(owner.home) == p.tree.PackageOf(header)
		})
		if i >= 0 && users[header][i].Kind == Extension && len(p.load(header).Declares) > 0 {
			// It is the interface of the library below, even if the library does not include it.
			for _, library := range users[header][i].Deps {
				if len(library.Srcs) > 0 && library.home == p.Root.Rel && slices.ContainsFunc(library.Srcs, func(src string) bool { return source.Stem(src) == source.Stem(header) }) {
					users[header][i] = library
				}
			}
		}
		// In srcs, an interface would be compiled.
		if kind := source.TypeOf(header); i >= 0 && (users[header][i].Kind == Library || kind != source.Swig && kind != source.Cython) {
			users[header][i].addHeader(header)
			continue
		}
		if shared[pkg] == nil {
			name := p.tree.baseName(pkg.Rel)
			if pkg == p.Root {
				name = p.name()
			}
			shared[pkg] = p.add(Library, pkg.Rel, name+"_headers")
			shared[pkg].Described = true
		}
		shared[pkg].addHeader(header)
		for _, user := range users[header] {
			user.dependOn(shared[pkg])
		}
	}
}
