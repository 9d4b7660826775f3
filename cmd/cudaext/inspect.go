package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"rules_cudaext/internal/linkcheck"
)

func init() {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show what a module or program holds and needs",
		Long: `Show the GPU architectures, CUDA runtime and needed libraries of any Linux module, program or
object file, and the oldest driver and glibc that can run it. The file is read, never loaded.`,
		Example: `  cudaext inspect bazel-bin/_raymarching.cpython-312-x86_64-linux-gnu.so
  cudaext inspect --json libtorch_cuda.so`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			binary, err := linkcheck.Inspect(args[0])
			if err != nil {
				return err
			}
			if !asJSON {
				return printBinary(cmd.OutOrStdout(), binary)
			}
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(binary)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	root.AddCommand(cmd)
}

func printBinary(out io.Writer, b *linkcheck.Binary) error {
	driver := ""
	switch {
	case b.Driver != 0:
		driver = fmt.Sprintf("%d (CUDA %d)", b.Driver, b.CUDA)
	case b.CUDA != 0:
		driver = fmt.Sprintf("one for CUDA %d", b.CUDA)
	case b.Runtime != "" || len(b.Archs) > 0:
		driver = "unknown"
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range [][2]string{
		{"cpu", b.CPU},
		{"python module", strings.Join(b.Modules, " ")},
		{"architectures", strings.Join(b.Archs, " ")},
		{"cuda runtime", b.Runtime},
		{"minimum driver", driver},
		{"minimum glibc", b.Glibc},
		{"minimum GLIBCXX", b.Glibcxx},
		{"needed libraries", strings.Join(b.Needed, " ")},
		{"run path", strings.Join(b.RunPath, "\n\t")},
	} {
		_, _ = fmt.Fprintf(table, "%s\t%s\n", row[0], cmp.Or(row[1], "none"))
	}
	return table.Flush()
}
