package main

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/internal/aquery"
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
	aquery.Places
	labels, flags []string
	// torch says whether the project is a torch extension. If not, only its libraries are built.
	torch bool
	bin   string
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
	b.Places, err = aquery.Locate(func(key string) ([]byte, error) {
		place, err := w.run(ctx, "info", key)
		return []byte(place), err
	})
	if err != nil {
		return nil, err
	}
	b.bin, err = w.run(ctx, "info", "bazel-bin")
	return b, err
}

func (*ours) name() string { return "ours" }

func (b *ours) clean(ctx context.Context) error {
	// Analysis is Bazel's configuring, and other architectures discard it.
	if _, err := b.run(ctx, "build", slices.Concat([]string{"--nobuild"}, b.flags, b.labels)...); err != nil {
		return err
	}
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

// actions lists the actions with the given mnemonics, so that a peer can use the same flags.
func (b *ours) actions(ctx context.Context, mnemonics string) ([]aquery.Action, error) {
	query := fmt.Sprintf(`mnemonic("%s", deps(set(%s)))`, mnemonics, strings.Join(b.labels, " "))
	out, err := b.run(ctx, "aquery", slices.Concat(b.flags, aquery.Flags, []string{query})...)
	if err != nil {
		return nil, err
	}
	return aquery.Parse([]byte(out))
}
