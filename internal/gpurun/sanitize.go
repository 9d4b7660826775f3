//go:build linux

package gpurun

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// OptionsVariable holds more options for compute-sanitizer, as shell words.
const OptionsVariable = "CUDAEXT_SANITIZER_OPTIONS"

// summaryLine matches "ERROR SUMMARY: 0 errors" and "RACECHECK SUMMARY: 1 hazard displayed (...)".
// The count of hazards includes warnings, which is what a race within one warp is.
var summaryLine = regexp.MustCompile(`(?m)^=+ \w+ SUMMARY: (\d+) .*`)

// unsupportedLine is counted in the summary, though it is no fault of the test.
var unsupportedLine = regexp.MustCompile(`(?m)^=+ Warning: (.+) is not supported by the selected tool`)

// sanitize runs the test under compute-sanitizer, whose report must say that it found nothing.
func sanitize(test Test, env []string, held *os.File, log io.Writer) (int, error) {
	options, err := shellquote.Split(os.Getenv(OptionsVariable))
	if err != nil {
		return 0, fmt.Errorf("%s: %w", OptionsVariable, err)
	}
	// Libraries such as NCCL probe the GPU with calls that they expect to fail.
	// On a busy machine, Python can take longer to reach its first call than the sanitizer waits.
	defaults := []string{"--report-api-errors=no", "--target-processes=all", "--launch-timeout=0"}
	if sharded() {
		defaults = append(defaults, "--require-cuda-init=no") // a shard may have no case
	}
	for _, option := range defaults {
		// The sanitizer refuses an option that it is given twice.
		if name, _, _ := strings.Cut(option, "="); !slices.ContainsFunc(options, func(given string) bool { return given == name || strings.HasPrefix(given, name+"=") }) {
			options = slices.Insert(options, 0, option)
		}
	}
	file, err := os.CreateTemp(os.Getenv("TEST_TMPDIR"), "sanitizer")
	if err != nil {
		return 0, err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	command := slices.Concat([]string{test.Sanitizer, "--tool=" + test.SanitizerTool, "--log-file=" + file.Name()}, options, test.Command)
	// torch's allocator carves tensors out of large blocks, inside which no access is out of bounds.
	status, err := supervise(command, append(env, "PYTORCH_NO_CUDA_MEMORY_CACHING=1"), held)
	if err != nil {
		return 0, err
	}
	report, err := os.ReadFile(file.Name())
	if err != nil {
		return 0, err
	}
	_, _ = log.Write(report)

	if feature := unsupportedLine.FindSubmatch(report); feature != nil {
		return 0, fmt.Errorf("compute-sanitizer's %s cannot check %s, which uses %s.\nLeave the test out of this run, or use memcheck", test.SanitizerTool, test.Label, feature[1])
	}
	summaries := summaryLine.FindAllSubmatch(report, -1)
	for _, summary := range summaries {
		if string(summary[1]) != "0" {
			return 0, fmt.Errorf("compute-sanitizer's %s has findings in %s; its report is above", test.SanitizerTool, test.Label)
		}
	}
	if status == 0 && len(summaries) == 0 && !sharded() {
		return 0, fmt.Errorf("compute-sanitizer gave no summary for %s, so nothing is known to have been checked.\nIf it makes no CUDA call, give it gpus = 0", test.Label)
	}
	return status, nil
}
