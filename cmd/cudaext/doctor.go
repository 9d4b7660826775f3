package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"rules_cudaext/internal/cli"
	"rules_cudaext/internal/gpurun/machine"
	"rules_cudaext/toolchains/doctor"
	"rules_cudaext/toolchains/setup"
)

func init() {
	var toolkit, python string
	var asJSON bool
	options := doctor.Options{}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show the toolkit, compiler and Python that a build would use, and why",
		Long: `Show the toolkit, compiler and Python that a build would use, and why.

Inside a workspace it follows the cuda tags of MODULE.bazel, and downloads a locked compiler that
is not yet in the cache. It never downloads torch. It exits 1 if a build would be refused.`,
		Example: `  cudaext doctor
  cudaext doctor --toolkit=/usr/local/cuda --host-compiler=clang++
  cudaext doctor --python=.venv/bin/python --archs=sm_90 --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			request, err := setup.ReadModule(dir)
			if err != nil {
				return err
			}
			s, err := setup.New(request)
			if err != nil {
				return err
			}
			if toolkit != "" {
				s.UseToolkit(fromFolder(dir, toolkit), "--toolkit")
			}
			if python != "" {
				s.UsePython(fromFolder(dir, python), "--python")
			}
			options.Machine = machine.Local()
			diagnosis := doctor.Examine(cmd.Context(), s, options)
			text := doctor.Table(diagnosis)
			if asJSON {
				if text, err = doctor.JSON(diagnosis); err != nil {
					return err
				}
			}
			if _, err := fmt.Fprint(cmd.OutOrStdout(), text); err != nil || len(diagnosis.GetRefusals()) == 0 {
				return err
			}
			return cli.Exit(1)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	flags.StringVar(&toolkit, "toolkit", "", "use the toolkit in this `folder`, or a version, or \"installed\"")
	flags.StringVar(&options.HostCompiler, "host-compiler", "", "use the C++ compiler at this `path`")
	flags.StringVar(&python, "python", "", "use the Python at this `path`, with its packages")
	flags.StringVar(&options.Archs, "archs", "", "check this `list` of architectures")
	root.AddCommand(cmd)
}

// fromFolder makes a flag's path absolute. Other values, such as a version, stay as they are.
func fromFolder(dir, value string) string {
	if filepath.IsAbs(value) || strings.HasPrefix(value, "~/") {
		return value
	}
	if _, err := os.Stat(value); err != nil && !strings.Contains(value, "/") {
		return value
	}
	return filepath.Join(dir, value)
}
