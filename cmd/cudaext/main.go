// Command cudaext sets up, explains and checks CUDA builds that use rules_cudaext.
package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"rules_cudaext/internal/cli"
)

// version is set by the release build.
var version = "development"

// root gets one subcommand from each of the other files in this package.
var root = &cobra.Command{
	Use:     "cudaext",
	Short:   "Set up, explain and check CUDA builds under Bazel",
	Version: version,
	// `bazel run` starts a program among its runfiles, and says where the user is. The hidden commands
	// are for repository rules, which inherit that variable when such a program runs Bazel.
	PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
		if cmd.Hidden {
			return nil
		}
		return os.Chdir(cmp.Or(os.Getenv("BUILD_WORKING_DIRECTORY"), "."))
	},
	Example: `  cudaext init .                         make a CUDA project a Bazel workspace
  cudaext doctor                         show the toolkit and compiler in use, and why
  cudaext check --platform=windows src   find what would break on Windows
  cudaext compile-commands               write compile_commands.json for clangd
  cudaext inspect _raymarching.so        show what a module holds and needs`,
}

func main() {
	os.Exit(run())
}

func run() int {
	return cli.Run(context.Background(), root)
}
