package main

import (
	"context"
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
		Use:    "repository REPORT REQUEST [SPEC]",
		Short:  "List the repositories that a request needs, or write one into the current folder",
		Hidden: true,
		Args:   cobra.RangeArgs(2, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := answer(cmd.Context(), args[1], args[2:])
			if err != nil {
				// Bazel shows what is printed as progress, and would then show an error twice.
				report = &repo.Report{Error: err.Error()}
			}
			text, err := json.Marshal(report)
			if err != nil {
				return err
			}
			return os.WriteFile(args[0], text, 0o644)
		},
	})
}

func answer(ctx context.Context, requestText string, specText []string) (*repo.Report, error) {
	var request setup.Request
	decoder := json.NewDecoder(strings.NewReader(requestText))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		return nil, fmt.Errorf("the arguments of cuda_configure: %w; they are those of the module extension's tags", err)
	}
	s, err := setup.New(request)
	if err != nil {
		return nil, err
	}
	if len(specText) == 0 {
		return repo.Plan(s)
	}
	var spec repo.Spec
	if err := json.Unmarshal([]byte(specText[0]), &spec); err != nil {
		return nil, fmt.Errorf("the repository's description: %w", err)
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return repo.Generate(ctx, s, spec, dir)
}
