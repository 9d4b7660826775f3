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
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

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
	places, err := bazel.places(ctx)
	if err != nil {
		return nil, err
	}
	actions, err := bazel.compilations(ctx, patterns)
	if err != nil {
		return nil, err
	}
	bySource, owners := map[string][]action{}, map[string]bool{}
	for _, a := range actions {
		if source := a.source(); source != "" && !bazelFolder.MatchString(source) {
			bySource[source], owners[a.owner] = append(bySource[source], a), true
		}
	}
	if len(bySource) == 0 {
		return nil, fmt.Errorf("%s compiles no C, C++ or CUDA file of this workspace; name targets that do", strings.Join(patterns, " "))
	}
	if err := bazel.buildPrerequisites(ctx, slices.Sorted(maps.Keys(owners))); err != nil {
		return nil, err
	}
	t := &translator{places: places, system: map[string][]string{}}
	if err := t.writeStandIns(); err != nil {
		return nil, err
	}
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
		entries = append(entries, Entry{places.workspace, filepath.Join(places.workspace, source), append(arguments, "-c", source)})
	}
	return entries, nil
}

// action is one compilation, by the builder or by Bazel's own C++ rules.
type action struct {
	owner     string
	builder   bool
	arguments []string
}

// values returns those of one of the builder's flags.
func (a action) values(flag string) []string {
	var values []string
	for _, argument := range a.arguments {
		if value, ok := strings.CutPrefix(argument, "--"+flag+"="); ok {
			values = append(values, value)
		}
	}
	return values
}

func (a action) value(flag string) string { return strings.Join(a.values(flag), "") }

func (a action) source() string {
	if a.builder {
		return a.value("source")
	}
	if i := slices.Index(a.arguments, "-c"); i >= 0 && i+1 < len(a.arguments) {
		return a.arguments[i+1]
	}
	return ""
}

// unit reads the builder's command line.
func (a action) unit(p places) (*compile.Unit, error) {
	u := &compile.Unit{
		Resolution: &schema.Resolution{}, Source: a.source(), Copts: a.values("copt"), HostCopts: a.values("host-copt"),
		Archs: strings.Split(a.value("archs"), ","), RDC: strings.EqualFold(a.value("rdc"), "true"), Defines: a.values("define"),
		QuoteIncludes: a.values("quote-include"), Includes: a.values("include"), SystemIncludes: a.values("system-include"),
	}
	if _, err := fmt.Sscan(a.value("standard"), &u.Standard); err != nil {
		return nil, fmt.Errorf("--standard of its action: %w", err)
	}
	message, err := os.ReadFile(p.absolute(a.value("resolution")))
	if err != nil {
		return nil, err
	}
	return u, proto.Unmarshal(message, u.Resolution)
}
