// Package locker resolves requests to exact files and hashes, through each source's own client.
package locker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/schema"
	"rules_cudaext/toolchains/store"
	"rules_cudaext/toolchains/toolkit"
)

// Toolkit locks a CUDA release from WHEELS or CONDA. What one source lacks comes from the other.
// Pins fixes the versions of the libraries that are released apart, by wheel name. Warn is told of
// each library that the source lacks.
func Toolkit(ctx context.Context, version string, source schema.Source, platforms []toolchains.Platform, pins map[string]string, warn func(string)) (*schema.Lock, error) {
	want := toolchains.ParseVersion(version)
	if len(want) < 2 {
		return nil, fmt.Errorf("%q is not a CUDA release; write one such as 13.0", version)
	}
	if source == schema.Source_WHEELS && want.Part(0) < 13 {
		return nil, fmt.Errorf("NVIDIA's wheels have no nvcc before CUDA 13; for %s, pass --source=conda", version)
	}
	result := &schema.Lock{FormatVersion: lock.FormatVersion, Version: version}
	for _, platform := range platforms {
		wheels := map[string]string{}
		var specs []string
		for _, c := range toolkit.Components {
			switch {
			case c.InCompiler:
			case c.Separate:
				name := fmt.Sprintf(c.Wheels[0], want.Part(0))
				wheels[name] = c.Name
				if pin := pins[name]; pin != "" {
					name += "==" + pin
				}
				specs = append(specs, name)
			case source == schema.Source_WHEELS && c.Wheels != nil:
				for _, name := range c.Wheels {
					wheels[name] = c.Name
					// This package pins every part to one release; loose pins mix minor versions.
					specs = append(specs, "cuda-toolkit["+extra(name)+"]=="+version+".*")
				}
			default:
				packages, err := condaComponent(ctx, platform, want, c)
				if errors.Is(err, store.ErrNoSolution) && c.Name != toolkit.Compiler {
					warn(fmt.Sprintf("%s is left out for %s: %v", c.Name, platform.Name(), err))
				} else if err != nil {
					return nil, err
				}
				result.Packages = append(result.Packages, packages...)
			}
		}
		packages, err := solveWheels(ctx, platform, specs)
		if err != nil {
			return nil, err
		}
		result.Packages = append(result.Packages, assign(packages, wheels)...)
	}
	return result, lock.Validate(result)
}

// extra returns the extra of cuda-toolkit that brings a wheel.
func extra(wheel string) string {
	name := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(wheel, "nvidia-"), "cuda-"), "-api")
	return strings.Replace(name, "runtime", "cudart", 1)
}

func condaComponent(ctx context.Context, platform toolchains.Platform, release toolchains.Version, c toolkit.Component) ([]*schema.Package, error) {
	exact := "cuda-version=" + release.Release()
	attempts := [][]string{append([]string{exact}, c.Conda...)}
	switch {
	case c.Name == toolkit.Compiler:
		// The compiler was split differently from release to release; cuda-nvcc-impl depends on every part.
		attempts = [][]string{{exact, "cuda-nvcc-impl", "cuda-profiler-api"}, {exact, "cuda-nvcc-impl"}}
	case c.Libraries == nil:
		// Tools and header-only libraries also work with earlier releases.
		attempts = append(attempts, append([]string{fmt.Sprintf("cuda-version>=%s,<%d", release.Release(), release.Part(0)+1)}, c.Conda...))
	}
	var packages []*schema.Package
	var err error
	for _, specs := range attempts {
		if packages, err = solveConda(ctx, platform, specs); !errors.Is(err, store.ErrNoSolution) {
			break
		}
	}
	names := map[string]string{}
	for _, name := range c.Conda {
		names[strings.Replace(name, "%s", platform.Conda, 1)] = c.Name
	}
	return assign(packages, names), err
}

// assign keeps the packages that components names, and marks each with its component.
func assign(packages []*schema.Package, components map[string]string) []*schema.Package {
	return slices.DeleteFunc(packages, func(p *schema.Package) bool {
		p.Component = components[p.GetName()]
		return p.GetComponent() == ""
	})
}

// Compiler locks a gcc from conda-forge, with its linker and a glibc 2.28 sysroot.
func Compiler(ctx context.Context, version string, platforms []toolchains.Platform) (*schema.Lock, error) {
	return condaLock(ctx, platforms, true, func(p toolchains.Platform) []string {
		return []string{"gxx_impl_" + p.Conda + "=" + version, "sysroot_" + p.Conda + "=2.28"}
	})
}

// Interpreter locks a Python from conda-forge.
func Interpreter(ctx context.Context, version string, platforms []toolchains.Platform) (*schema.Lock, error) {
	return condaLock(ctx, platforms, true, func(toolchains.Platform) []string { return []string{"python=" + version, "pip"} })
}

// Headers locks one package from conda-forge, without its dependencies.
func Headers(ctx context.Context, spec string, platforms []toolchains.Platform) (*schema.Lock, error) {
	return condaLock(ctx, platforms, false, func(toolchains.Platform) []string { return []string{spec} })
}

// Packages locks packages from conda-forge, with their dependencies.
func Packages(ctx context.Context, platform toolchains.Platform, specs ...string) (*schema.Lock, error) {
	return condaLock(ctx, []toolchains.Platform{platform}, true, func(toolchains.Platform) []string { return specs })
}

// condaLock takes its version from the first of the specs.
func condaLock(ctx context.Context, platforms []toolchains.Platform, withDeps bool, specsFor func(toolchains.Platform) []string) (*schema.Lock, error) {
	result := &schema.Lock{FormatVersion: lock.FormatVersion}
	for _, platform := range platforms {
		specs := specsFor(platform)
		packages, err := solveConda(ctx, platform, specs)
		if err != nil {
			return nil, err
		}
		name := specs[0][:strings.IndexAny(specs[0]+" ", " =<>!~")]
		for _, p := range packages {
			if p.GetName() == name {
				result.Version = p.GetVersion()
			}
			if withDeps || p.GetName() == name {
				result.Packages = append(result.Packages, p)
			}
		}
	}
	return result, lock.Validate(result)
}

func solveConda(ctx context.Context, platform toolchains.Platform, specs []string) ([]*schema.Package, error) {
	scratch, err := os.MkdirTemp("", "cudaext-lock-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	store.Progress("resolving on conda-forge for %s: %s", platform.Name(), strings.Join(specs, ", "))
	output, err := store.Micromamba(ctx, scratch, platform.Conda, nil, append([]string{"--dry-run", "--"}, specs...)...)
	if err != nil {
		return nil, err
	}
	var report struct {
		Actions struct {
			Link []struct{ Name, Version, Fn, Sha256 string }
		}
	}
	if err := json.Unmarshal(output, &report); err != nil {
		return nil, fmt.Errorf("micromamba's answer: %w", err)
	}
	var packages []*schema.Package
	for _, p := range report.Actions.Link {
		packages = append(packages, &schema.Package{
			Name: p.Name, Version: p.Version, Platform: platform.Name(), File: p.Fn, Sha256: p.Sha256, Source: schema.Source_CONDA,
		})
	}
	return packages, nil
}
