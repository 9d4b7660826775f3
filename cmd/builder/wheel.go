package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"rules_cudaext/internal/wheel"
)

func init() {
	var specPath, folder, conda string
	cmd := &cobra.Command{
		Use:   "wheel",
		Short: "Pack a wheel, and state its requirements for conda",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := os.ReadFile(specPath)
			if err != nil {
				return err
			}
			var spec wheel.Spec
			if err := json.Unmarshal(text, &spec); err != nil {
				return fmt.Errorf("%s: %w", specPath, err)
			}
			result, err := wheel.Build(&spec, folder)
			if err != nil {
				return fmt.Errorf("%s: %w", spec.Label, err)
			}
			for _, note := range result.Notes {
				cmd.PrintErrf("%s: %s is not a manylinux wheel: %s\n", spec.Label, result.File, note)
			}
			return os.WriteFile(conda, []byte(result.Conda), 0o644)
		},
	}
	cmd.Flags().StringVar(&specPath, "spec", "", "what to pack, as JSON")
	cmd.Flags().StringVar(&folder, "out", "", "the folder for the wheel")
	cmd.Flags().StringVar(&conda, "conda", "", "the YAML file to write")
	root.AddCommand(cmd)
}
