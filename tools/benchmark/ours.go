package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// builder is one tool that builds the project.
type builder interface {
	name() string
	// clean removes the outputs, but not what the tool found out while setting up.
	clean(ctx context.Context) error
	// configure does the untimed part of changing the architectures.
	configure(ctx context.Context, archs []string) error
	build(ctx context.Context) error
}

// ours builds with these rules.
type ours struct {
	*workspace
	labels, flags []string
	// torch says whether the project is a torch extension. If not, only its libraries are built.
	torch         bool
	execroot, bin string
}

const flagPrefix = "--@rules_cudaext//cuda:"

func newOurs(ctx context.Context, w *workspace) (*ours, error) {
	b := &ours{workspace: w}
	all := "//" + strings.TrimPrefix(path.Join(w.pkg, "..."), "./")
	users, err := w.run(ctx, "query", fmt.Sprintf(`attr(deps, ":torch\b", %s)`, all))
	if err != nil {
		return nil, err
	}
	kind := "cuda_library"
	if b.torch = users != ""; b.torch {
		kind = "python_extension"
	}
	labels, err := w.run(ctx, "query", fmt.Sprintf("kind(%s, %s)", kind, all))
	if err != nil {
		return nil, err
	}
	b.labels = strings.Fields(labels)
	if len(b.labels) == 0 {
		return nil, fmt.Errorf("%s has no %s", all, kind)
	}
	if b.execroot, err = w.run(ctx, "info", "execution_root"); err != nil {
		return nil, err
	}
	b.bin, err = w.run(ctx, "info", "bazel-bin")
	return b, err
}

func (*ours) name() string { return "ours" }

func (b *ours) clean(context.Context) error {
	outputs, err := filepath.Glob(filepath.Join(b.bin, b.pkg, "*"))
	for _, output := range outputs {
		if name := filepath.Base(output); err == nil && name != "external" && !strings.HasPrefix(name, "_solib") {
			err = os.RemoveAll(output)
		}
	}
	return err
}

func (b *ours) configure(_ context.Context, archs []string) error {
	// strict: a fallback would be a failure to report, not a time.
	b.flags = []string{flagPrefix + "prune=strict", flagPrefix + "archs=sm_" + strings.Join(archs, ",sm_")}
	if slices.Contains(b.scenarios, "same-code") {
		// nvcc compresses a large image, and the comparison would then find no code in it.
		b.flags = append(b.flags, flagPrefix+"copts=-Xfatbin=-compress=false")
	}
	return nil
}

func (b *ours) build(ctx context.Context) error {
	_, err := b.run(ctx, "build", append(b.flags, b.labels...)...)
	return err
}

// action holds the flags of one of the builder's command lines, by name.
type action map[string][]string

func (a action) get(flag string) string { return strings.Join(a[flag], "") }

// actions lists the actions with the given mnemonics, so that a peer can use the same flags.
func (b *ours) actions(ctx context.Context, mnemonics string) ([]action, error) {
	query := fmt.Sprintf(`mnemonic("%s", deps(set(%s)))`, mnemonics, strings.Join(b.labels, " "))
	out, err := b.run(ctx, "aquery", append(b.flags, "--output=jsonproto", "--noinclude_artifacts", query)...)
	if err != nil {
		return nil, err
	}
	var graph struct {
		Actions []struct{ Arguments []string }
	}
	if err := json.Unmarshal([]byte(out), &graph); err != nil {
		return nil, err
	}
	actions := make([]action, len(graph.Actions))
	for i, found := range graph.Actions {
		actions[i] = action{}
		for _, argument := range found.Arguments {
			flag, value, _ := strings.Cut(argument, "=")
			actions[i][flag] = append(actions[i][flag], value)
		}
	}
	return actions, nil
}

// absolute turns a path of an action into one that holds anywhere.
func (b *ours) absolute(name string) string {
	switch {
	case filepath.IsAbs(name):
		return name
	case strings.HasPrefix(name, "external/"):
		return filepath.Join(b.scratch, "output", name)
	case strings.HasPrefix(name, "bazel-out/"):
		return filepath.Join(b.execroot, name)
	}
	return filepath.Join(b.root, name)
}
