package machine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Visible returns the GPUs that a value of CUDA_VISIBLE_DEVICES selects. As in CUDA, an entry is an
// index or the unique start of a UUID, and the list ends at the first entry that names no GPU.
// Indices count as nvidia-smi does.
func Visible(gpus []GPU, value string) ([]GPU, error) {
	var chosen []GPU
	for entry := range strings.SplitSeq(value, ",") {
		gpu, ok := named(gpus, strings.TrimSpace(entry))
		if !ok {
			break
		}
		if !slices.Contains(chosen, gpu) {
			chosen = append(chosen, gpu)
		}
	}
	if len(chosen) == 0 {
		return nil, &Problem{Hidden, fmt.Sprintf("CUDA_VISIBLE_DEVICES=%q selects none of this machine's %d GPU(s)", value, len(gpus)),
			"Unset it, or set it to 0. It comes from the shell that ran Bazel, from --test_env or from the test's env."}
	}
	return chosen, nil
}

func named(gpus []GPU, entry string) (GPU, bool) {
	if index, err := strconv.Atoi(entry); err == nil && index >= 0 && index < len(gpus) {
		return gpus[index], true
	}
	matches := slices.DeleteFunc(slices.Clone(gpus), func(gpu GPU) bool { return !strings.HasPrefix(gpu.UUID, entry) })
	if len(entry) <= len("GPU-") || len(matches) != 1 {
		return GPU{}, false
	}
	return matches[0], true
}
