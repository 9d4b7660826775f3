package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"rules_cudaext/toolchains/repo"
	"rules_cudaext/toolchains/setup"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:    "repository REQUEST [SPEC]",
		Short:  "List the repositories that a request needs, or write one into the current folder",
		Hidden: true,
		Args:   cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			var request setup.Request
			decoder := json.NewDecoder(strings.NewReader(args[0]))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&request); err != nil {
				return fmt.Errorf("the arguments of cuda_configure: %w; they are those of the module extension's tags", err)
			}
			s, err := setup.New(request)
			if err != nil {
				return err
			}
			var report *repo.Report
			if len(args) == 1 {
				report, err = repo.Plan(s)
			} else {
				report, err = generate(cmd, s, args[1])
			}
			if err != nil {
				return err
			}
			return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
		},
	})
}

func generate(cmd *cobra.Command, s *setup.Setup, text string) (*repo.Report, error) {
	var spec repo.Spec
	if err := json.Unmarshal([]byte(text), &spec); err != nil {
		return nil, fmt.Errorf("the repository's description: %w", err)
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return repo.Generate(cmd.Context(), s, spec, dir)
}
