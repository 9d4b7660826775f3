package nvccplan

import (
	"context"
	"fmt"
	"os"
	"os/exec"
)

// Check reports whether this nvcc's plan can be run as separate steps. It compiles nothing.
// The error wraps ErrShape when nvcc ran and the answer is no.
func Check(ctx context.Context, nvcc, hostCompiler string) error {
	cmd := exec.CommandContext(ctx, nvcc, "--dryrun", "--keep", "-ccbin", hostCompiler, "-c", "probe.cu", "-o", "probe.o")
	// NVCC_PREPEND_FLAGS and its kin must not reach nvcc: build actions do not see them either.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	text, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s --dryrun: %w: %s", nvcc, err, text)
	}
	_, err = Parse(string(text))
	return err
}
