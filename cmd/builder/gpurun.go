//go:build linux

package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"rules_cudaext/internal/cli"
	"rules_cudaext/internal/gpurun"
)

func init() {
	var test gpurun.Test
	var codeList string
	cmd := &cobra.Command{
		Use:   "gpurun [flags] -- PROGRAM [ARGUMENT...]",
		Short: "Run a test on leased GPUs",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			test.Command, test.CodeFiles = args, args[:1:1]
			if codeList != "" {
				text, err := os.ReadFile(codeList)
				if err != nil {
					return err
				}
				for line := range strings.Lines(string(text)) {
					test.CodeFiles = append(test.CodeFiles, strings.TrimSuffix(line, "\n"))
				}
			}
			status, err := gpurun.Run(cmd.Context(), test, os.Stderr)
			if err == nil && status != 0 {
				return cli.Exit(status)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&test.Label, "label", "the test", "the test's name in messages")
	flags.IntVar(&test.GPUs, "gpus", 1, "how many GPUs it needs")
	flags.IntVar(&test.MemoryMiB, "memory-mb", 0, "how much memory it needs on each")
	flags.BoolVar(&test.Exclusive, "exclusive", false, "keep other tests off its GPUs")
	flags.Var(&test.MinCapability, "min-capability", "the oldest compute capability that it runs on")
	flags.Var(&test.Toolkit, "toolkit", "the CUDA version that it was built with")
	flags.StringVar(&codeList, "code-list", "", "a file that names the shared objects it loads, one a line")
	flags.StringVar(&test.SanitizerTool, "sanitize", "", "the tool of compute-sanitizer to run it under")
	flags.StringVar(&test.Sanitizer, "sanitizer", "", "the path of compute-sanitizer")
	cmd.MarkFlagsRequiredTogether("sanitize", "sanitizer")
	root.AddCommand(cmd)
}
