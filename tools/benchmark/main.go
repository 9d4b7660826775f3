// Command benchmark times builds beside other tools. Run it through tools/bench.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"rules_cudaext/internal/cli"
)

// options are the command's flags.
type options struct {
	checkout, bazel  string
	mode             string
	scenarios, peers []string
	archs            []string
	runs, targets    int
	quick, json      bool
}

// result is one row of the output. The times are medians, in seconds.
type result struct {
	Case     string  `json:"case"`
	Scenario string  `json:"scenario"`
	Ours     float64 `json:"ours_s"`
	Peer     string  `json:"peer,omitempty"`
	PeerTime float64 `json:"peer_s,omitempty"`
	Ratio    float64 `json:"ratio,omitempty"`
}

var examples = []string{"raymarching", "lietorch", "registration", "tomography", "basics/cublas"}

func main() {
	os.Exit(runCommand())
}

func runCommand() int {
	var o options
	cmd := &cobra.Command{
		Use:   "bench [FOLDER...]",
		Short: "Time builds of the examples, or of the given projects, beside torch's builder and CMake",
		Example: `  tools/bench --quick
  tools/bench --json --scenarios=cold,kernel-edit --runs=5 ~/src/my-extension`,
		RunE: func(cmd *cobra.Command, folders []string) error { return o.run(cmd.Context(), folders) },
	}
	f := cmd.Flags()
	f.StringVar(&o.checkout, "checkout", ".", "the checkout of rules_cudaext")
	f.StringVar(&o.bazel, "bazel", "", "the Bazel to run (default: the checkout's bazelw)")
	f.StringSliceVar(&o.scenarios, "scenarios", slices.Clone(scenarioNames), "what to measure")
	f.StringSliceVar(&o.peers, "peers", []string{"torch", "cmake"}, "what to compare with")
	f.StringSliceVar(&o.archs, "archs", []string{"90", "80", "86", "89", "75"}, "five compute capabilities: the one, three more, and the added one")
	f.StringVar(&o.mode, "mode", "opt", "Bazel's compilation mode")
	f.IntVar(&o.runs, "runs", 3, "runs of each measurement")
	f.IntVar(&o.targets, "targets", 1000, "targets in the no-op scenario")
	f.BoolVar(&o.quick, "quick", false, "raymarching alone: cold and kernel-edit, once")
	f.BoolVar(&o.json, "json", false, "print a JSON list")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return cli.Run(ctx, cmd)
}

func (o *options) run(ctx context.Context, folders []string) (err error) {
	if len(o.archs) != 5 || o.runs < 1 {
		return cli.UsageError("--archs takes five numbers, and --runs at least 1")
	}
	for _, name := range o.scenarios {
		if !slices.Contains(scenarioNames, name) {
			return cli.UsageError(fmt.Sprintf("no scenario %q; there are %v", name, scenarioNames))
		}
	}
	if o.checkout, err = filepath.Abs(o.checkout); err != nil {
		return err
	}
	if o.bazel == "" {
		o.bazel = filepath.Join(o.checkout, "bazelw")
	}
	noOp := len(folders) == 0 && !o.quick && slices.Contains(o.scenarios, "no-op")
	if len(folders) == 0 {
		for _, name := range examples {
			folders = append(folders, filepath.Join(o.checkout, "examples", name))
		}
		if o.quick {
			folders, o.scenarios, o.runs = folders[:1], []string{"cold", "kernel-edit"}, 1
		}
	}
	if slices.Equal(o.scenarios, []string{"no-op"}) {
		folders = nil
	}

	results := []result{}
	var errs []error
	for _, folder := range folders {
		rows, err := o.measureProject(ctx, folder)
		results, errs = append(results, rows...), append(errs, err)
	}
	if noOp {
		rows, err := o.measureNoOp(ctx)
		results, errs = append(results, rows...), append(errs, err)
	}
	return errors.Join(append(errs, o.print(results))...)
}

func (o *options) print(results []result) error {
	if o.json {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", " ")
		return encoder.Encode(results)
	}
	text := "case\tscenario\tours (s)\tpeer\tpeer (s)\tratio\n"
	for _, r := range results {
		text += fmt.Sprintf("%s\t%s\t%.2f", r.Case, r.Scenario, r.Ours)
		if r.Peer != "" {
			text += fmt.Sprintf("\t%s\t%.2f\t%.1fx", r.Peer, r.PeerTime, r.Ratio)
		} else {
			text += "\t\t\t"
		}
		text += "\n"
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, err := table.Write([]byte(text))
	return errors.Join(err, table.Flush())
}
