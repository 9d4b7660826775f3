package compile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"rules_cudaext/internal/nvccplan"
)

// A marker is a file that starts with markerPrefix and goes on with the reason why a step gave up.
const markerPrefix = "rules_cudaext: no output: "

// gaveUp is the reason that a marker holds.
type gaveUp string

func (e gaveUp) Error() string { return string(e) }

// findMarker returns gaveUp if one of the files is a marker.
func findMarker(files []string) error {
	for _, name := range files {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		head, err := io.ReadAll(io.LimitReader(file, 1<<14))
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		if reason, ok := bytes.CutPrefix(head, []byte(markerPrefix)); ok {
			return gaveUp(reason)
		}
	}
	return nil
}

// canFallBack reports whether compiling the original source might get past err.
func canFallBack(err error) bool {
	_, failed := errors.AsType[*toolError](err)
	_, marked := errors.AsType[gaveUp](err)
	return failed || marked || errors.Is(err, nvccplan.ErrShape)
}

// planned runs work with nvcc's plan, unless one of the inputs is a marker.
func (j *job) planned(ctx context.Context, inputs []string, work func(*job, *nvccplan.Plan) error) error {
	if err := findMarker(inputs); err != nil {
		return err
	}
	plan, err := j.plan(ctx)
	if err != nil {
		return err
	}
	return work(j, plan)
}

// step runs one of the actions before Assemble. Where that cannot be done, it succeeds in
// silence, with markers as its outputs.
func (u *Unit) step(ctx context.Context, inputs, outputs []string, work func(*job, *nvccplan.Plan) error) error {
	return u.withJob(outputs[0], func(j *job) error {
		cause := j.planned(ctx, inputs, work)
		if !canFallBack(cause) {
			return j.report(cause)
		}
		for _, output := range outputs {
			if err := os.WriteFile(output, []byte(markerPrefix+cause.Error()), 0o644); err != nil {
				return err
			}
		}
		return nil
	})
}

// fallBack compiles the original source with plain, after the faster way failed with cause.
func (j *job) fallBack(cause error, plain func() error) error {
	j.warnings.Reset()
	if err := j.report(plain()); err != nil {
		return err
	}
	message := fmt.Sprintf("%s compiles as it is, but not by the faster path: %s", j.Source, summary(cause))
	if j.Pruning == PruneStrict {
		return fmt.Errorf("%s\n--@rules_cudaext//cuda:prune=strict makes that an error; =true would use the original source", message)
	}
	_, err := fmt.Fprintf(j.Diagnostics, "rules_cudaext: fallback: %s\nThe result is right, only slower to build.\n", message)
	return err
}

// summary is the first line of err, and the first few after it that are a compiler's errors.
func summary(err error) string {
	first, rest, _ := strings.Cut(err.Error(), "\n")
	lines := []string{first}
	for line := range strings.Lines(rest) {
		if len(lines) < 4 && (strings.Contains(line, "error") || strings.Contains(line, "fatal")) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return strings.Join(lines, "\n")
}
