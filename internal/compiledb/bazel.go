package compiledb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/internal/aquery"
)

// Bazel runs Bazel in the current folder. What it prints for the user goes to standard error.
type Bazel struct {
	Program string
	// Flags are build flags, such as --config=dbg.
	Flags []string
}

func (b Bazel) run(ctx context.Context, command string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, b.Program, slices.Concat([]string{command}, args)...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return nil, fmt.Errorf("`bazel %s` failed, for the reason above: %w", command, err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot run Bazel: %w; set CUDAEXT_BAZEL to its path", err)
	}
	return output, nil
}

// compilations lists the actions that see a source with all its options.
func (b Bazel) compilations(ctx context.Context, patterns []string) ([]aquery.Action, error) {
	query := "set()"
	for _, pattern := range patterns {
		operator := "+"
		if rest, ok := strings.CutPrefix(pattern, "-"); ok {
			operator, pattern = "-", rest
		}
		query += fmt.Sprintf(` %s "%s"`, operator, pattern)
	}
	if slices.ContainsFunc(patterns, isWildcard) {
		// A build passes over these, and they may be meant to fail. A query does not.
		query = fmt.Sprintf(`let all = %s in $all - attr(tags, "\bmanual\b", $all)`, query)
	}
	labels, err := b.run(ctx, "query", "--output=label", query)
	if err != nil {
		return nil, err
	}
	file, err := temporary(fmt.Sprintf(`mnemonic("Cuda(Assemble|Compile|CxxCompile)|CppCompile", deps(set("%s")))`, strings.Join(strings.Fields(string(labels)), `" "`)))
	if err != nil || len(labels) == 0 {
		return nil, err
	}
	defer func() { _ = os.Remove(file) }()
	output, err := b.run(ctx, "aquery", slices.Concat(b.Flags, aquery.Flags, []string{
		"--notool_deps", "--noimplicit_deps", "--skip_incompatible_explicit_targets", "--query_file=" + file,
	})...)
	if err != nil {
		return nil, err
	}
	return aquery.Parse(output)
}

var isWildcard = regexp.MustCompile(`(\.\.\.|:all|:all-targets|:\*)$`).MatchString

// buildPrerequisites builds the output group in which C++ rules, and ours, put what a compilation reads.
func (b Bazel) buildPrerequisites(ctx context.Context, labels []string) error {
	file, err := temporary(strings.Join(labels, "\n"))
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file) }()
	_, err = b.run(ctx, "build", slices.Concat(b.Flags, []string{
		"--output_groups=compilation_prerequisites_INTERNAL_", "--norun_validations", "--remote_download_toplevel",
		"--show_result=0", "--skip_incompatible_explicit_targets", "--target_pattern_file=" + file,
	})...)
	return err
}

// temporary writes a file for what may be too long for a command line.
func temporary(text string) (string, error) {
	file, err := os.CreateTemp("", "cudaext-")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}
