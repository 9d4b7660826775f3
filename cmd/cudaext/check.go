package main

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"rules_cudaext/internal/cli"
	"rules_cudaext/internal/portability"
)

func init() {
	var opt portability.Options
	var platform, format string
	var fix bool
	cmd := &cobra.Command{
		Use:   "check [--platform=windows] [--fix] PATH...",
		Short: "Find C++ and CUDA code that breaks on Windows, and kernels with a host twin",
		Long: `Find C++ and CUDA code that breaks on Windows, and kernels with a host twin.

It reads the files and folders as text and needs no compiler. Give it a whole project, since some
faults lie between two files. It exits 1 if a finding remains. To silence one, write
"// cudaext:ignore RULE" on its line or on the line above.`,
		Example: `  cudaext check .
  cudaext check --fix -I third_party/include src
  cudaext check --format=sarif . > cudaext.sarif`,
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			write := map[string]func(io.Writer, []portability.Finding) error{
				"text": portability.WriteText, "json": portability.WriteJSON, "sarif": portability.WriteSARIF,
			}[format]
			opt.Paths = paths
			opt.Platform = map[string]portability.Platform{
				"all": portability.All, "windows": portability.Windows, "linux": portability.Linux,
			}[platform]
			switch {
			case len(paths) == 0:
				return cli.UsageError("name the files or folders to check, as in: cudaext check .")
			case write == nil:
				return cli.UsageError(fmt.Sprintf("--format is %q: use text, json or sarif", format))
			case opt.Platform == 0:
				return cli.UsageError(fmt.Sprintf("--platform is %q: use windows, linux or all", platform))
			}
			for _, folder := range opt.Includes {
				if info, err := os.Stat(folder); err != nil || !info.IsDir() {
					return cli.UsageError(fmt.Sprintf("--include names %s, which is not a folder", folder))
				}
			}

			var fixed, findings []portability.Finding
			if fix {
				fixed, findings, err = portability.Fix(opt)
			} else {
				findings, err = portability.Check(opt)
			}
			for _, f := range fixed {
				cmd.PrintErrf("%v: fixed %s\n", f.Location, f.Rule)
			}
			if err := write(cmd.OutOrStdout(), findings); err != nil {
				return err
			}
			if format == "text" && !fix && slices.ContainsFunc(findings, func(f portability.Finding) bool { return f.Fixable }) {
				cmd.PrintErrln("Run again with --fix to mend those that have a safe edit.")
			}
			if err == nil && len(findings) > 0 {
				return cli.Exit(1)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&platform, "platform", "all", "the `system` to check for: windows, linux (kernel-twin only) or all")
	flags.StringVar(&format, "format", "text", "the `form` of the report: text, json or sarif")
	flags.BoolVar(&fix, "fix", false, "edit the files where that is safe, and report what remains")
	flags.StringArrayVarP(&opt.Includes, "include", "I", nil, "a `folder` of headers to read, but not to check")
	root.AddCommand(cmd)
}
