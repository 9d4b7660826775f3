// Command builder is what build actions and GPU tests run. Users do not call it.
package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"rules_cudaext/internal/cli"
)

// root gets one subcommand from each of the other files in this package.
var root = &cobra.Command{
	Use:   "rules_cudaext",
	Short: "Build actions of rules_cudaext",
}

func main() {
	os.Exit(run())
}

func run() int {
	args := os.Args[1:]
	// Actions pass "COMMAND @FILE", with one argument a line in FILE.
	if len(args) == 2 && strings.HasPrefix(args[1], "@") {
		text, err := os.ReadFile(args[1][1:])
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", root.Name(), err)
			return 1
		}
		args = append(args[:1], strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")...)
	}
	root.SetArgs(args)
	return cli.Run(context.Background(), root)
}
