//go:build linux

// Package gpurun launches a GPU test: it checks that the machine can run it, leases GPUs, runs it
// on them and makes sure that a test which did nothing does not pass.
package gpurun

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"rules_cudaext/internal/gpurun/lease"
	"rules_cudaext/internal/gpurun/machine"
)

// Test is a program and what it needs.
type Test struct {
	Label   string
	Command []string
	GPUs    int
	// MemoryMiB is its need on each GPU, or 0 for DefaultMemoryMiB.
	MemoryMiB int
	// Exclusive keeps other tests off its GPUs.
	Exclusive     bool
	MinCapability machine.Version
	// Toolkit is the CUDA version that it was built with.
	Toolkit machine.Version
	// CodeFiles are the binaries that hold its device code.
	CodeFiles []string
	// Sanitizer is the path of compute-sanitizer, and SanitizerTool its tool or "" for a plain run.
	Sanitizer, SanitizerTool string
}

const (
	// LedgerVariable overrides the folder of leases.
	LedgerVariable = "CUDAEXT_GPU_LEASES"
	// /dev/shm is the one folder that Bazel's sandboxes leave both shared and writable.
	defaultLedger = "/dev/shm/rules_cudaext"
)

// openLedger opens the machine's folder of leases and returns its path too.
func openLedger(m machine.Machine) (lease.Ledger, string, error) {
	folder := cmp.Or(m.Getenv(LedgerVariable), m.Path(defaultLedger))
	ledger, err := lease.Open(folder)
	if err != nil {
		err = fmt.Errorf("cannot keep GPU leases in %s: %w.\nChoose a folder that all tests on this machine share, with --test_env=%s=FOLDER --sandbox_writable_path=FOLDER",
			folder, err, LedgerVariable)
	}
	return ledger, folder, err
}

// Run runs the test with this process's environment and streams, and returns its exit status.
// An error means that it could not run, or that its pass does not count. Notes go to log.
func Run(ctx context.Context, test Test, log io.Writer) (int, error) {
	if test.GPUs == 0 {
		// Seeing no GPU anywhere, it behaves the same on every machine and disturbs no lease.
		return supervise(test.Command, []string{"CUDA_VISIBLE_DEVICES="}, nil)
	}

	m := machine.Local()
	if !m.Present() {
		// Ahead of the ledger, so that a machine with neither is told about the GPU.
		_, err := m.Query(ctx)
		return 0, withSkipHint(err)
	}
	ledger, folder, err := openLedger(m)
	if err != nil {
		return 0, err
	}
	driver, err := m.QueryCached(ctx, folder)
	if err != nil {
		return 0, withSkipHint(err)
	}
	request, err := test.request(driver)
	if err != nil {
		return 0, err
	}
	held, err := ledger.Acquire(ctx, request, reportLongWait(log))
	if err != nil {
		return 0, fmt.Errorf("leasing GPUs in %s: %w", folder, err)
	}
	defer held.Release() //nolint:errcheck // the next test clears away a ticket that stays

	env := []string{"CUDA_VISIBLE_DEVICES=" + strings.Join(held.GPUs, ",")}
	if driver.Library.Unlisted {
		env = append(env, "LD_LIBRARY_PATH="+driver.Library.SearchPath(os.Getenv("LD_LIBRARY_PATH")))
	}
	var status int
	if test.SanitizerTool == "" {
		status, err = supervise(test.Command, env, held.File)
	} else {
		status, err = sanitize(test, env, held.File, log)
	}
	if status != 0 || err != nil {
		return status, err
	}
	return 0, checkCasesRan()
}

func withSkipHint(err error) error {
	return fmt.Errorf("%w\nTo build GPU tests here and skip them, pass --@rules_cudaext//cuda:gpu=off", err)
}

// reportLongWait explains a wait once, since it counts towards the test's timeout.
func reportLongWait(log io.Writer) func([]lease.Ticket) {
	start, told := time.Now(), false
	return func(holders []lease.Ticket) {
		if told || time.Since(start) < time.Second {
			return
		}
		told = true
		owners := make([]string, len(holders))
		for i, holder := range holders {
			owners[i] = holder.Owner
		}
		_, _ = fmt.Fprintf(log, "Waiting for a GPU, in use by %s. If this test times out, lower --local_test_jobs.\n", strings.Join(owners, ", "))
	}
}
