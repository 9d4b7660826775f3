package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"rules_cudaext/internal/linkcheck"
)

func init() {
	root.AddCommand(linkCommand("prepare-link", "Keep kernels apart from host functions, and explain what the linker would refuse",
		(*linkcheck.Link).Prepare))

	var output string
	check := linkCommand("check-link", "Check a linked program or module", func(link *linkcheck.Link) ([]linkcheck.Finding, error) {
		return link.Check(output)
	})
	check.Flags().StringVar(&output, "linked", "", "the linker's output")
	root.AddCommand(check)
}

func linkCommand(name, summary string, run func(*linkcheck.Link) ([]linkcheck.Finding, error)) *cobra.Command {
	var link linkcheck.Link
	var inputs []string
	var stamp string
	cmd := &cobra.Command{
		Use:   name,
		Short: summary,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, text := range inputs {
				input, err := linkcheck.ParseInput(text)
				if err != nil {
					return err
				}
				link.Inputs = append(link.Inputs, input)
			}
			findings, err := run(&link)
			if err != nil {
				return err
			}
			notes, err := link.Report(findings)
			_, _ = fmt.Fprint(cmd.ErrOrStderr(), notes)
			if err != nil {
				return err
			}
			return os.WriteFile(stamp, nil, 0o644)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&link.Label, "label", "", "the target")
	flags.StringArrayVar(&inputs, "input", nil, "the kind, the label and the path of an input, with tabs between them")
	flags.StringArrayVar(&link.Flags, "flag", nil, "an option of the link")
	flags.BoolVar(&link.Library, "library", false, "the output is a shared object")
	flags.StringArrayVar(&link.Exported, "exported", nil, "a pattern of exported symbols")
	flags.StringVar(&link.Module, "module", "", "the import name")
	flags.StringVar(&link.Compiler, "compiler", "", "the compiler driver that links")
	flags.StringVar(&link.Python, "python", "", "the interpreter")
	flags.StringArrayVar(&link.Disabled, "disable", nil, "a rule to switch off")
	flags.StringVar(&stamp, "out", "", "an empty file to write if all is well")
	return cmd
}
