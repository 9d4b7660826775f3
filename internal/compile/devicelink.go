package compile

import (
	"bytes"
	"context"
	"os"
	"slices"
)

// DeviceLink links relocatable device code into one host object that registers it.
//
// objects are known to hold such code. Of archives, which were built elsewhere, only those that
// do are used. If nothing does, the result is an empty object.
func (u *Unit) DeviceLink(ctx context.Context, objects, archives, runtime []string, output string) error {
	inputs := slices.Clone(objects)
	for _, archive := range archives {
		contents, err := os.ReadFile(archive)
		if err != nil {
			return err
		}
		if bytes.Contains(contents, []byte("__nv_relfatbin\x00")) {
			inputs = append(inputs, archive)
		}
	}
	return u.withJob(output, func(j *job) error {
		if len(inputs) == 0 {
			return j.report(j.run(ctx, j.Resolution.GetHostCompiler(), "-x", "c", "-c", os.DevNull, "-o", output))
		}
		// The device runtime is named by its path: nvcc looks for it in lib64, which not every
		// toolkit has.
		argv, err := j.nvcc(slices.Concat([]string{"-dlink", "--cudadevrt=none", "-o", output}, inputs, runtime)...)
		if err != nil {
			return err
		}
		return j.report(j.run(ctx, argv...))
	})
}
