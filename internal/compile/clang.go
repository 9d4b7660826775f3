package compile

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// clangPhases are clang's forms of nvcc's phases. It cannot stop at a fat binary.
var clangPhases = map[string][]string{
	"-c":     {"-c"},
	"-cubin": {"--cuda-device-only", "-c", "-Qunused-arguments"},
	"-ptx":   {"--cuda-device-only", "-S", "-Qunused-arguments"},
}

// clang compiles the source with one call of clang, which does the work of nvcc and the host compiler.
func (j *job) clang(ctx context.Context, phase, output string) error {
	action, ok := clangPhases[phase]
	if !ok {
		return fmt.Errorf("%s: clang cannot make what nvcc %s does: ask for the output group cubin or ptx, %s", j.Source, phase, useNvcc)
	}
	flags, err := j.clangFlags()
	if err != nil {
		return err
	}
	return j.runChecked(ctx, slices.Concat([]string{j.Resolution.GetHostCompiler()}, flags, action, []string{j.Source, "-o", output}))
}

// clangFlags is clang's command line for u, but for the action, the source and the output.
func (u *Unit) clangFlags() ([]string, error) {
	o, err := u.cudaOptions()
	if err != nil {
		return nil, err
	}
	translated, err := translate(o.nvcc)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", u.Source, err)
	}
	// clang would derive the unit's ID from the source's absolute path. Its new driver packs
	// relocatable device code in a form that nvlink does not read.
	flags := slices.Concat(u.Resolution.GetClangFlags(), []string{o.hostStandard(), "-cuid=" + u.moduleID(), "--no-offload-new-driver", "--no-cuda-include-ptx=all"})
	for _, arch := range u.Archs {
		kind, number, _ := strings.Cut(arch, "_")
		switch flags = append(flags, "--offload-arch=sm_"+number); kind {
		case "compute":
			flags = append(flags, "--cuda-include-ptx=sm_"+number)
		case "lto":
			return nil, fmt.Errorf("%s: clang cannot make code for nvlink's link-time optimisation: set rdc = True in place of lto, %s", u.Source, useNvcc)
		}
	}
	if u.RDC {
		flags = append(flags, "-fgpu-rdc")
	}
	return slices.Concat(flags, u.preprocessorFlags(), hostSide(o.host...), translated), nil
}
