// Package doctor resolves a request as a build would, and reports the result with its reasons.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"

	"rules_cudaext/internal/gpurun/machine"
	"rules_cudaext/internal/nvccplan"
	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/schema"
	"rules_cudaext/toolchains/setup"
	"rules_cudaext/toolchains/store"
	"rules_cudaext/toolchains/toolkit"
)

// Options are the choices that a build takes from Bazel.
type Options struct {
	// HostCompiler, if set, stands for the C++ toolchain.
	HostCompiler string
	// Archs is as for the flag of that name.
	Archs   string
	Machine machine.Machine
}

// Examine reports on the first of the requested toolkits. It goes on after a refusal as far as it can.
func Examine(ctx context.Context, s *setup.Setup, options Options) *schema.Diagnosis {
	e := examination{Setup: s, Options: options, Diagnosis: &schema.Diagnosis{}}
	driver, noGPU := options.Machine.Query(ctx)
	torchErr := e.python(ctx)
	facts, err := e.toolkit(ctx)
	// A toolkit that follows torch fails for the same reason as torch.
	if e.refuse(torchErr); !errors.Is(err, torchErr) {
		e.refuse(err)
	}
	if facts != nil {
		warning, err := toolchains.CheckTorch(facts, e.GetTorch())
		e.warn(warning)
		e.refuse(err)
		e.architectures(facts, driver)
	}
	e.gpus(facts, driver, noGPU)
	e.Reasons = append(e.why, e.rest...)
	return e.Diagnosis
}

type examination struct {
	*setup.Setup
	Options
	*schema.Diagnosis
	// why is about the toolkit and the compiler, which the report puts first.
	why, rest toolchains.Reasons
}

func (e *examination) refuse(err error) {
	if err != nil {
		e.Refusals = append(e.Refusals, err.Error())
	}
}

func (e *examination) warn(text string) {
	if text != "" {
		e.Warnings = append(e.Warnings, text)
	}
}

func (e *examination) python(ctx context.Context) (err error) {
	if e.Python == nil {
		e.rest.Add("Python", "none", "no cuda.python in "+e.File+", and no --python")
		return nil
	}
	if env := e.Environment(ctx); env.Err == nil {
		e.rest.Add("Python", env.Markers["python_full_version"]+" at "+env.Executable, env.Origin)
	}
	if e.Diagnosis.Torch, err = e.Setup.Torch(ctx); e.GetTorch() != nil {
		built := "built without CUDA"
		if e.GetTorch().GetCuda() != "" {
			built = "built with CUDA " + e.GetTorch().GetCuda()
		}
		e.rest.Add("torch", e.GetTorch().GetVersion()+", "+built, e.GetTorch().GetOrigin())
	}
	return err
}

// toolkit returns the toolkit's facts even if the host compiler is refused.
func (e *examination) toolkit(ctx context.Context) (*schema.Toolkit, error) {
	choice, err := e.ChooseToolkit(ctx, 0)
	if err != nil {
		return nil, err
	}
	e.why = choice.Reasons
	layout, err := e.Layout(ctx, choice, toolkit.Components[0], "")
	if err != nil {
		return nil, err
	}
	facts, err := toolkit.Probe(ctx, layout, choice.Origin)
	if err != nil {
		return nil, err
	}
	pair := toolchains.Pair{Toolkit: facts, Platform: e.Platform, Mode: "fastbuild", HostCompiler: e.Options.HostCompiler, CompilerOrigin: "named by --host-compiler"}
	if pair.HostCompiler == "" {
		if pair.HostCompiler, pair.CompilerOrigin, err = e.Setup.HostCompiler(ctx); err != nil {
			return facts, err
		}
	}
	if path, err := exec.LookPath(pair.HostCompiler); err == nil {
		pair.HostCompiler, _ = filepath.Abs(path)
	}
	if e.Resolution, err = e.resolve(ctx, layout, pair); err != nil {
		return facts, err
	}
	e.why = append(e.why, e.GetResolution().GetReasons()...)
	e.Resolution.Reasons = append(choice.Reasons, e.GetResolution().GetReasons()...)
	return facts, nil
}

// resolve keeps the result of the probe compile, which takes seconds, under a key that changes
// with any of the programs and with the C library.
func (e *examination) resolve(ctx context.Context, layout toolkit.Layout, pair toolchains.Pair) (*schema.Resolution, error) {
	compiler, err := toolchains.ProbeCompiler(ctx, pair.HostCompiler, pair.CompilerOrigin, nil)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	parts := []string{"doctor", string(lock.Text(pair.Toolkit)), string(lock.Text(compiler))}
	for _, path := range []string{self, layout.Nvcc(), layout.Header("crt/host_config.h"), layout.Header("crt/math_functions.h"), pair.HostCompiler} {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		parts = append(parts, fmt.Sprint(path, info.Size(), info.ModTime().UnixNano()))
	}
	const name = "resolution.txtpb"
	entry, err := e.Store.Ensure(ctx, store.Key(parts...), func(dir string) error {
		linked := filepath.Join(dir, "toolkit")
		defer func() { _ = os.RemoveAll(linked) }()
		if _, err := layout.LinkCompiler(linked); err != nil {
			return err
		}
		pair.Nvcc = filepath.Join(linked, "bin", e.Platform.Program("nvcc"))
		resolution, err := toolchains.Probe(ctx, pair)
		if err != nil {
			return err
		}
		why := toolchains.Reasons(resolution.GetReasons())
		if err := nvccplan.Check(ctx, pair.Nvcc, pair.HostCompiler); err != nil {
			why.Add("compile path", "one nvcc call a file", err.Error())
		} else {
			why.Add("compile path", "one action a step and architecture", "nvcc's plan has a known shape")
		}
		resolution.Nvcc, resolution.Reasons = layout.Nvcc(), why
		return os.WriteFile(filepath.Join(dir, name), lock.Text(resolution), 0o644)
	})
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(entry, name))
	if err != nil {
		return nil, err
	}
	resolution := &schema.Resolution{}
	return resolution, prototext.Unmarshal(text, resolution)
}

func (e *examination) architectures(facts *schema.Toolkit, driver *machine.Driver) {
	var err error
	table := toolchains.ArchSpellings(facts.GetArchitectures(), setup.NativeArchs(driver))
	if e.Diagnosis.Archs, err = toolchains.ChooseArchs(table, e.Options.Archs); err != nil {
		e.refuse(fmt.Errorf("--archs, with %s: %w", toolchains.DescribeToolkit(facts), err))
		return
	}
	why := "from --archs"
	if e.Options.Archs == "" {
		why = "the toolkit's default: machine code for each GPU generation, and PTX for the newest"
	}
	e.why.Add("architectures", strings.Join(e.GetArchs(), " "), why)
}

// gpus only warns, because a build is often for another machine.
func (e *examination) gpus(facts *schema.Toolkit, driver *machine.Driver, noGPU error) {
	if noGPU != nil {
		problem, _ := errors.AsType[*machine.Problem](noGPU)
		if problem != nil && problem.Kind == machine.NoDevice {
			e.rest.Add("GPU", "none", "GPU tests are built, and reported as skipped")
		} else {
			e.rest.Add("GPU", "not usable", "GPU tests fail")
			e.warn(noGPU.Error())
		}
		return
	}
	e.Driver = driver.Version
	e.rest.Add("driver", driver.Version, "supports CUDA up to "+driver.CUDA.String())
	release := toolchains.ParseVersion(facts.GetVersion())
	if driver.CUDA.Major != 0 && driver.CUDA.Major < release.Part(0) {
		e.warn(fmt.Sprintf("driver %s supports CUDA up to %s, so what %s builds does not run on this machine.\nUpdate the driver, or write cuda.toolkit(version = \"%d\") in %s",
			driver.Version, driver.CUDA, toolchains.DescribeToolkit(facts), driver.CUDA.Major, e.File))
	}
	// A driver compiles no PTX that is newer than itself.
	jit := !driver.CUDA.Less(machine.Version{Major: release.Part(0), Minor: release.Part(1)})
	for i, name := range setup.NativeArchs(driver) {
		gpu := driver.GPUs[i]
		e.Gpus = append(e.Gpus, &schema.Gpu{Name: gpu.Name, Architecture: name, MemoryMib: int64(gpu.MemoryMiB)})
		e.rest.Add("GPU", gpu.Name, fmt.Sprintf("%s, %d MiB", name, gpu.MemoryMiB))
		if e.GetArchs() != nil && !toolchains.RunsOn(e.GetArchs(), name, jit) {
			e.warn(fmt.Sprintf("the %s is %s, and with driver %s it can run none of %s.\nBuild with --@rules_cudaext//cuda:archs=%s", gpu.Name, name, driver.Version, strings.Join(e.GetArchs(), " "), name))
		} else if e.GetArchs() != nil && toolchains.UnsupportedOnTegra(e.GetArchs(), name) {
			e.warn(fmt.Sprintf("the %s is a Tegra chip, on which NVIDIA supports only machine code for %s itself.\nBuild with --@rules_cudaext//cuda:archs=%[2]s", gpu.Name, name))
		}
	}
}
