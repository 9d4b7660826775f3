//go:build linux

package gpurun

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"rules_cudaext/internal/gpurun/machine"
	"rules_cudaext/internal/objfile"
	"rules_cudaext/toolchains"
)

// deviceCode lists the architectures that files hold code for. It is empty if that is not known:
// the format is not documented, and a file that cannot be read is no reason to fail a test.
func deviceCode(files []string) []string {
	var archs []string
	for _, file := range files {
		err := objfile.With(file, func(f *objfile.File) error {
			images, err := f.Images()
			for _, image := range images {
				if image.Prefix != "lto" {
					archs = append(archs, image.Arch())
				}
			}
			return err
		})
		if err != nil && !errors.Is(err, objfile.ErrNotELF) {
			return nil
		}
	}
	slices.Sort(archs)
	return slices.Compact(archs)
}

// checkCode refuses a GPU that can run none of the test's code. Where it can run a part, the test
// may well choose its kernels by GPU.
func (t Test) checkCode(archs []string, driver *machine.Driver, gpu machine.GPU) error {
	arch := gpu.Arch()
	compilesPTX := driver.CUDA == machine.Version{} || !driver.CUDA.Less(t.Toolkit)
	if len(archs) == 0 || toolchains.RunsOn(archs, arch, compilesPTX) {
		return nil
	}
	problem := &machine.Problem{
		Kind:   machine.NoCode,
		Cause:  fmt.Sprintf("%s has code for %s, and %s is %s", t.Label, strings.Join(archs, ", "), gpu.Name, arch),
		Remedy: fmt.Sprintf("Pass --@rules_cudaext//cuda:archs=%s, or add it to the archs of the targets that set their own.", arch),
	}
	if toolchains.RunsOn(archs, arch, true) {
		problem.Kind = machine.OldDriver
		problem.Cause += fmt.Sprintf("; driver %s compiles PTX up to CUDA %s, not that of CUDA %s", driver.Version, driver.CUDA, t.Toolkit)
		problem.Remedy += " Or update the driver."
	}
	return problem
}
