package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"rules_cudaext/internal/gpurun/machine"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:    "gpu-presence",
		Short:  "Tell a repository rule whether this machine has an NVIDIA GPU, and which folders to watch",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			m := machine.Local()
			return json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]any{"present": m.Present(), "watch": m.PresenceFolders()})
		},
	})
}
