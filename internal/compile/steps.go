package compile

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"

	"rules_cudaext/internal/nvccplan"
)

// Preprocess writes the pruned text for one virtual architecture, or for the host if arch is "".
// It needs all of u.Archs, since every pass sees the whole list in __CUDA_ARCH_LIST__.
func (u *Unit) Preprocess(ctx context.Context, arch, text string) error {
	return u.step(ctx, nil, []string{text}, func(j *job, plan *nvccplan.Plan) error {
		step := plan.Preprocess
		if arch != "" {
			device, err := deviceOf(plan, arch)
			if err != nil {
				return err
			}
			step = device.Preprocess
		}
		if err := j.runChecked(ctx, step); err != nil {
			return err
		}
		return j.prune(step.Option("-o"), text, true)
	})
}

// Frontend turns the host's text into plain C++.
func (u *Unit) Frontend(ctx context.Context, text, cxx string) error {
	return u.only().step(ctx, []string{text}, []string{cxx}, func(j *job, plan *nvccplan.Plan) error {
		if err := j.runFrontEnd(ctx, plan.Frontend, plan.Preprocess, text); err != nil {
			return err
		}
		return rewrite(plan.Frontend.Option("--gen_c_file_name"), cxx, dropDeviceBodies)
	})
}

// Device compiles the text of one virtual architecture to PTX, and writes the stub that launches
// its kernels from the host.
func (u *Unit) Device(ctx context.Context, arch, text, ptx, stub string) error {
	return u.only(arch).step(ctx, []string{text}, []string{ptx, stub}, func(j *job, plan *nvccplan.Plan) error {
		device, err := deviceOf(plan, arch)
		if err != nil {
			return err
		}
		if err := j.runFrontEnd(ctx, device.Compile, device.Preprocess, text); err != nil {
			return err
		}
		if err := rewrite(device.Compile.Option("-o"), ptx, fixFileTimes); err != nil {
			return err
		}
		// Without the scratch folder's name, the stub is the same for every architecture.
		return rewrite(device.Compile.Option("--stub_file_name"), stub, func(text []byte) []byte {
			return bytes.ReplaceAll(text, []byte(j.dir+"/"), nil)
		})
	})
}

// Ptxas turns PTX into machine code for one real architecture.
func (u *Unit) Ptxas(ctx context.Context, arch, ptx, cubin string) error {
	return u.only(arch).step(ctx, []string{ptx}, []string{cubin}, func(j *job, plan *nvccplan.Plan) error {
		device := plan.Devices[virtualArch(arch)]
		step, ok := device.Assemble[arch]
		if !ok {
			return fmt.Errorf("%w: no ptxas step for %s", nvccplan.ErrShape, arch)
		}
		if err := link(ptx, device.Compile.Option("-o")); err != nil {
			return err
		}
		if err := j.run(ctx, step...); err != nil {
			return err
		}
		return os.Rename(step.Option("-o"), cubin)
	})
}

// Host compiles Frontend's C++ and a stub to assembly, with a gap where the device code goes.
// An edit to a kernel's body changes neither input.
func (u *Unit) Host(ctx context.Context, cxx, stub, assembly string) error {
	return u.only().step(ctx, []string{cxx, stub}, []string{assembly}, func(j *job, plan *nvccplan.Plan) error {
		if err := j.writeEmptyFatbin(ctx, plan.Fatbinary); err != nil {
			return err
		}
		if err := link(cxx, plan.Frontend.Option("--gen_c_file_name")); err != nil {
			return err
		}
		if err := link(stub, j.path(plan.Frontend.Option("--stub_file_name"))); err != nil {
			return err
		}
		return j.run(ctx, plan.Host.Replace("-c", "-S").Replace(plan.Host.Option("-o"), assembly)...)
	})
}

// Assemble packs the device code and joins it with Host's assembly. images has the file for each
// of u.Archs. If an earlier step gave up, it compiles the original source.
func (u *Unit) Assemble(ctx context.Context, assembly string, images map[string]string, object string) error {
	inputs := []string{assembly}
	for _, arch := range u.Archs {
		inputs = append(inputs, images[arch])
	}
	return u.withJob(object, func(j *job) error {
		cause := j.planned(ctx, inputs, func(j *job, plan *nvccplan.Plan) error {
			whole := j.path("whole.s")
			if err := j.embedFatbin(ctx, plan.Fatbinary, images, assembly, whole); err != nil {
				return err
			}
			step := plan.Host.Replace(plan.Frontend.Option("--gen_c_file_name"), "-x", "assembler", whole).Replace(plan.Host.Option("-o"), object)
			// -w: clang warns of the C++ options that assembling does not use.
			return j.run(ctx, slices.Insert(step, 1, "-w")...)
		})
		if !canFallBack(cause) {
			return j.report(cause)
		}
		return u.withJob(object, func(j *job) error {
			return j.fallBack(cause, func() error { return j.plain(ctx, "-c", object) })
		})
	})
}

// only is u with just these architectures, so that a step's result does not depend on the others.
func (u *Unit) only(archs ...string) *Unit {
	narrowed := *u
	narrowed.Archs = archs
	return &narrowed
}

func deviceOf(plan *nvccplan.Plan, arch string) (nvccplan.Device, error) {
	device, ok := plan.Devices[arch]
	if !ok {
		return device, fmt.Errorf("%w: no cicc step for %s", nvccplan.ErrShape, arch)
	}
	return device, nil
}

// dropDeviceBodies removes the "#if 0" blocks in which cudafe++ keeps the bodies of device
// functions. It restates the line number after each, and writes string literals on one line.
func dropDeviceBodies(text []byte) []byte {
	out := make([]byte, 0, len(text))
	depth := 0
	for line := range bytes.Lines(text) {
		switch {
		case depth == 0 && string(line) != "#if 0\n":
			out = append(out, line...)
		case bytes.HasPrefix(line, []byte("#if")):
			depth++
		case bytes.HasPrefix(line, []byte("#endif")):
			depth--
		}
	}
	return out
}

var fileDirective = regexp.MustCompile(`(?m)^\t\.file\t\d+ ".*"$`)

// fixFileTimes gives each source in PTX's line table a time and a size. Left without, ptxas looks
// at the file and writes its modification time into the machine code's image.
func fixFileTimes(ptx []byte) []byte {
	if !bytes.Contains(ptx, []byte("\t.file\t")) {
		return ptx
	}
	return fileDirective.ReplaceAll(ptx, []byte("$0, 1, 1"))
}
