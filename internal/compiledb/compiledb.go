// Package compiledb writes compile_commands.json for a Bazel workspace.
//
// The build runs nvcc and gcc through the builder, and editors parse with clang. So this reads the
// compile actions from Bazel, and gives each source the clang command that means the same.
package compiledb

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"rules_cudaext/internal/aquery"
	"rules_cudaext/internal/compile"
	"rules_cudaext/toolchains/schema"
)

// Entry is one element of compile_commands.json.
type Entry struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Arguments []string `json:"arguments"`
}

// Collect returns an entry for each of the workspace's sources that the targets, or what they depend
// on, compile. It builds what those sources include, and compiles none of them.
func Collect(ctx context.Context, bazel Bazel, patterns []string) ([]Entry, error) {
	places, err := aquery.Locate(func(key string) ([]byte, error) { return bazel.run(ctx, "info", key) })
	if err != nil {
		return nil, err
	}
	actions, err := bazel.compilations(ctx, patterns)
	if err != nil {
		return nil, err
	}
	bySource, owners := map[string][]aquery.Action{}, map[string]bool{}
	for _, a := range actions {
		if source := sourceOf(a); source != "" && places.FromWorkspace(source) == source {
			bySource[source], owners[a.Owner] = append(bySource[source], a), true
		}
	}
	if len(bySource) == 0 {
		return nil, fmt.Errorf("%s compiles no C, C++ or CUDA file of this workspace; name targets that do", strings.Join(patterns, " "))
	}
	if err := bazel.buildPrerequisites(ctx, slices.Sorted(maps.Keys(owners))); err != nil {
		return nil, err
	}
	t := &translator{Places: places, system: map[string][]string{}}
	var entries []Entry
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		var arguments []string
		for _, a := range bySource[source] {
			// Under a transition, a target has actions in a configuration that was not built.
			if arguments, err = t.translate(ctx, a); !errors.Is(err, os.ErrNotExist) {
				break
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		entries = append(entries, Entry{places.Workspace, places.Absolute(source), append(arguments, "-c", source)})
	}
	return entries, nil
}

// byBuilder tells our compilations from those of Bazel's own C++ rules.
func byBuilder(a aquery.Action) bool { return a.Mnemonic != "CppCompile" }

func sourceOf(a aquery.Action) string {
	if byBuilder(a) {
		return a.Value("source")
	}
	if i := slices.Index(a.Arguments, "-c"); i >= 0 && i+1 < len(a.Arguments) {
		return a.Arguments[i+1]
	}
	return ""
}

// unitOf reads the builder's command line.
func unitOf(a aquery.Action, p aquery.Places) (*compile.Unit, error) {
	u := &compile.Unit{
		Resolution: &schema.Resolution{}, Source: sourceOf(a), Copts: a.Values("copt"), HostCopts: a.Values("host-copt"),
		Archs: strings.Split(a.Value("archs"), ","), RDC: strings.EqualFold(a.Value("rdc"), "true"), Defines: a.Values("define"),
		QuoteIncludes: a.Values("quote-include"), Includes: a.Values("include"), SystemIncludes: a.Values("system-include"),
	}
	if _, err := fmt.Sscan(a.Value("standard"), &u.Standard); err != nil {
		return nil, fmt.Errorf("--standard of its action: %w", err)
	}
	message, err := os.ReadFile(p.Absolute(a.Value("resolution")))
	if err != nil {
		return nil, err
	}
	return u, proto.Unmarshal(message, u.Resolution)
}
