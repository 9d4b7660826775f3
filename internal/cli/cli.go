// Package cli gives the project's commands one way to report errors and choose an exit status.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// Exit is an error that ends the command with this status and prints nothing more.
// Return it when the findings, or a tool's own diagnostics, are already on the screen.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// UsageError is a wrong use of a command that flag parsing cannot see. It exits with status 2.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// Run executes root and returns the exit status: 0 when all is well, 1 on a finding or a
// refusal, 2 on wrong usage.
func Run(ctx context.Context, root *cobra.Command) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	// Cobra checks commands, flags and arguments before it calls RunE, so an error from before
	// that moment is wrong usage.
	started := false
	onStart(root, func() { started = true })

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[Exit](err); ok {
		return int(exit)
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", root.Name(), err)
	if _, usage := errors.AsType[UsageError](err); usage || !started {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return 2
	}
	return 1
}

func onStart(cmd *cobra.Command, notify func()) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			notify()
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		onStart(sub, notify)
	}
}
