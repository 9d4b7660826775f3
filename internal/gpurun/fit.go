//go:build linux

package gpurun

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"rules_cudaext/internal/gpurun/lease"
	"rules_cudaext/internal/gpurun/machine"
)

// DefaultMemoryMiB is what a test that states no need is counted as: a CUDA context with torch's
// libraries, and small tensors.
const DefaultMemoryMiB = 2048

// request lists the GPUs that could run the test, or says why there are too few.
func (t Test) request(driver *machine.Driver) (lease.Request, error) {
	request := lease.Request{Owner: t.Label, Count: t.GPUs}
	// Within a major version, any driver runs the machine code of any toolkit.
	if driver.CUDA != (machine.Version{}) && driver.CUDA.Major < t.Toolkit.Major {
		return request, &machine.Problem{
			Kind:   machine.OldDriver,
			Cause:  fmt.Sprintf("driver %s supports CUDA %s, and %s was built with CUDA %s", driver.Version, driver.CUDA, t.Label, t.Toolkit),
			Remedy: fmt.Sprintf("Update the driver, or build with cuda.toolkit(version = \"%d\") in MODULE.bazel.", driver.CUDA.Major),
		}
	}

	gpus, offer := driver.GPUs, "this machine offers"
	if value, set := os.LookupEnv("CUDA_VISIBLE_DEVICES"); set {
		var err error
		if gpus, err = machine.Visible(gpus, value); err != nil {
			return request, err
		}
		offer = fmt.Sprintf("CUDA_VISIBLE_DEVICES=%s leaves", value)
	}

	var offered []string
	var noCode error
	archs := deviceCode(t.CodeFiles)
	for _, gpu := range gpus {
		if gpu.MemoryMiB == 0 {
			var info unix.Sysinfo_t
			if err := unix.Sysinfo(&info); err != nil {
				return request, err
			}
			gpu.MemoryMiB = int(info.Totalram * uint64(info.Unit) >> 20)
		}
		offered = append(offered, gpu.String())
		if gpu.Capability.Less(t.MinCapability) || gpu.MemoryMiB < t.MemoryMiB || gpu.Alone && t.GPUs > 1 {
			continue
		}
		if err := t.checkCode(archs, driver, gpu); err != nil {
			noCode = err
			continue
		}
		need := min(cmp.Or(t.MemoryMiB, DefaultMemoryMiB), gpu.MemoryMiB)
		if t.Exclusive || gpu.OneProcess {
			need = gpu.MemoryMiB
		}
		request.Candidates = append(request.Candidates, lease.Device{ID: gpu.UUID, Capacity: gpu.MemoryMiB, Need: need})
	}
	if len(request.Candidates) >= t.GPUs {
		return request, nil
	}
	if noCode != nil {
		return request, noCode
	}
	return request, &machine.Problem{
		Kind:   machine.Unfit,
		Cause:  fmt.Sprintf("%s asks for %s, and %s %s", t.Label, t.needs(), offer, strings.Join(offered, ", ")),
		Remedy: "Use a machine that has what it asks for, or leave it out with --test_tag_filters (tests with gpus > 1 are tagged multi-gpu).",
	}
}

// needs spells the test's needs as its BUILD file does.
func (t Test) needs() string {
	text := fmt.Sprintf("gpus = %d", t.GPUs)
	if t.MemoryMiB > 0 {
		text += fmt.Sprintf(", gpu_memory_mb = %d", t.MemoryMiB)
	}
	if t.MinCapability != (machine.Version{}) {
		text += fmt.Sprintf(", min_compute_capability = \"%s\"", t.MinCapability)
	}
	return text
}
