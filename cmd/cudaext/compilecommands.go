package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"rules_cudaext/internal/cli"
	"rules_cudaext/internal/compiledb"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "compile-commands [PATTERN...] [--BAZEL_FLAG=VALUE...]",
		Short: "Write compile_commands.json for clangd",
		Long: `Write compile_commands.json for clangd, at the root of the workspace.

It covers the C, C++ and CUDA files that the targets (by default //...) and their dependencies
compile. It builds generated headers and compiles nothing. Flags go to Bazel, which is the program
in CUDAEXT_BAZEL or else "bazel".`,
		Example: `  bazel run @rules_cudaext//tools:compile_commands
  cudaext compile-commands //kernels/... -//kernels/old/... --config=dbg`,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Contains(args, "--help") || slices.Contains(args, "-h") {
				return cmd.Help()
			}
			bazel := compiledb.Bazel{Program: cmp.Or(os.Getenv("CUDAEXT_BAZEL"), "bazel")}
			var patterns []string
			for _, arg := range args {
				switch {
				case arg == "--":
				case strings.HasPrefix(arg, "--"):
					bazel.Flags = append(bazel.Flags, arg)
				case len(arg) == 2 && arg[0] == '-':
					return cli.UsageError(arg + " is a short flag; write Bazel's flags in full, as in --compilation_mode=dbg")
				default:
					patterns = append(patterns, arg)
				}
			}
			if patterns == nil {
				patterns = []string{"//..."}
			}
			entries, err := compiledb.Collect(cmd.Context(), bazel, patterns)
			if err != nil {
				return err
			}
			text, err := json.MarshalIndent(entries, "", "  ")
			if err != nil {
				return err
			}
			path := filepath.Join(entries[0].Directory, "compile_commands.json")
			if err := maybe.WriteFile(path, append(text, '\n'), 0o644); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "wrote %s, for %d files\n", path, len(entries))
			return err
		},
	})
}
