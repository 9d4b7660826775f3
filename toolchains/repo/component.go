package repo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/internal/gpurun/machine"
	"rules_cudaext/internal/nvccplan"
	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/schema"
	"rules_cudaext/toolchains/setup"
	"rules_cudaext/toolchains/toolkit"
)

// archivesFolder is where Bazel unpacks NVIDIA's archives.
const archivesFolder = "archives"

// component writes the repository of one part of one toolkit.
func (g *generator) component(ctx context.Context, index int, name string) error {
	c, ok := toolkit.FindComponent(name)
	if !ok {
		return fmt.Errorf("a toolkit has no component %q", name)
	}
	choice, err := g.ChooseToolkit(ctx, index)
	if err != nil {
		return err
	}
	if g.askForArchives(choice, index, c); g.report.Downloads != nil {
		return nil
	}
	archives := filepath.Join(g.dir, archivesFolder)
	if c.Name == toolkit.Compiler {
		return g.compilerComponent(ctx, index, choice, archives)
	}
	find := g.Layout
	if c.Separate {
		find = g.SeparateLayout
	}
	layout, err := find(ctx, choice, c, archives)
	if err != nil {
		return err
	}
	files, err := layout.ComponentFiles(c)
	if err != nil {
		g.build.unavailable(g.absent(choice, c, err), componentTargets(c)...)
		return nil
	}
	if err := toolkit.CheckNCCL(files); err != nil {
		g.build.unavailable(err, componentTargets(c)...)
		return nil
	}
	if c.Programs != nil {
		g.build.add("program", c.Name, attrs{"executable": "bin/" + g.Platform.Program(c.Programs[0]), "data": glob{"bin/**"}})
		return files.Link(g.dir)
	}
	headers, libraries := []string{"@" + componentRepo(index, toolkit.Compiler) + "//:headers"}, []string{":" + c.Name + "_headers"}
	for _, need := range c.Needs {
		libraries = append(libraries, "@"+componentRepo(index, need)+"//:"+need)
		if c.IncludesNeeds {
			headers = append(headers, "@"+componentRepo(index, need)+"//:"+need+"_headers")
		}
	}
	g.headerLibrary(c.Name+"_headers", headers...)
	g.sharedLibrary(c.Name, files, libraries, "-ldl")
	return files.Link(g.dir)
}

func under(files toolkit.Files, prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

func (g *generator) absent(choice *setup.Choice, c toolkit.Component, problem error) error {
	mend := fmt.Sprintf("Install it there, or download a whole toolkit with this line in %s:\n    cuda.toolkit(version = %q)", g.File, toolchains.ParseVersion(choice.Version).Release())
	if c.Separate {
		mend = "Add " + fmt.Sprintf(c.Wheels[0], toolchains.ParseVersion(choice.Version).Part(0)) + " to the environment of cuda.python"
	} else if g.Platform.MSVC {
		mend = "Install it with NVIDIA's installer, and name that toolkit in cuda.toolkit(path = ...)"
	} else if choice.Lock != nil {
		mend = "Write a lock that has it with `cudaext lock --cuda=" + choice.Version + "`"
	}
	return fmt.Errorf("@cuda//:%s is not in %s: %w.\n%s", c.Name, toolchains.DescribeToolkit(choice.Facts()), problem, mend)
}

func (g *generator) askForArchives(choice *setup.Choice, index int, c toolkit.Component) {
	bases := g.Toolkits[index].URLs
	if len(bases) == 0 {
		bases = []string{toolchains.RedistURL}
	}
	for _, p := range lock.Select(choice.Lock, g.Platform, c.LockedAs()) {
		download := Download{SHA256: p.GetSha256(), Output: archivesFolder + "/" + p.GetSha256()}
		if _, err := os.Stat(filepath.Join(g.dir, download.Output)); err == nil || p.GetSource() != schema.Source_REDIST {
			continue
		}
		for _, base := range bases {
			download.URLs = append(download.URLs, strings.TrimSuffix(base, "/")+"/"+p.GetFile())
		}
		g.report.Downloads = append(g.report.Downloads, download)
	}
}

func (g *generator) compilerComponent(ctx context.Context, index int, choice *setup.Choice, archives string) error {
	facts, layout, err := g.Probe(ctx, choice, g.dir, archives)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(g.dir, "facts.txtpb"), lock.Text(facts), 0o644); err != nil {
		return err
	}
	split, err := g.canSplit(ctx, facts)
	if err != nil {
		return err
	}
	local := machine.Local()
	g.Getenv(machine.RootVariable)
	g.WatchEntries(local.PresenceFolders()...)
	driver, _ := local.Query(ctx) // Without a GPU, `native` is simply not a spelling.

	g.build.add("filegroup", "compiler_files", attrs{"srcs": glob{"bin/**", toolchains.ClangStandIns + "/**", "nvvm/**"}})
	g.build.add("filegroup", "header_files", attrs{"srcs": glob{"include/**"}})
	g.build.add("cuda_toolchain", "toolkit", attrs{
		"version": facts.GetVersion(), "nvcc": "bin/" + g.Platform.Program("nvcc"), "facts": "facts.txtpb",
		"compiler_files": ":compiler_files", "headers": ":header_files",
		"archs": toolchains.ArchSpellings(facts.GetArchitectures(), setup.NativeArchs(driver)), "split": split,
		"cudart_static": ":cudart_static", "cudart_shared": ":cudart_shared", "cudadevrt": ":cudadevrt",
		"sanitizer": choose{"@cuda//:no_sanitizer": nil, defaultCondition: "@" + componentRepo(index, "compute-sanitizer") + "//:compute-sanitizer"},
	})
	// CUDA 13 moved CCCL to a folder that only nvcc adds by itself.
	includes := []string{"include"}
	if layout.Header("cccl") != "" {
		includes = append(includes, "include/cccl")
	}
	g.build.add("cc_library", "headers", attrs{"textual_hdrs": []string{":header_files"}, "includes": includes})
	g.build.alias("cccl", ":headers")
	return g.runtimeLibraries(layout)
}

// canSplit reports whether nvcc's plan can be run as separate actions, which need gcc or clang.
func (g *generator) canSplit(ctx context.Context, facts *schema.Toolkit) (bool, error) {
	if g.Platform.MSVC {
		return false, nil
	}
	hostCompiler, _, err := g.HostCompiler(ctx)
	if err != nil {
		return false, err
	}
	// If this compiler cannot be tried, the action that checks Bazel's own says what is wrong.
	planErr := nvccplan.Check(ctx, filepath.Join(g.dir, "bin", "nvcc"), hostCompiler)
	if errors.Is(planErr, nvccplan.ErrShape) {
		g.report.Warnings = append(g.report.Warnings, fmt.Sprintf("%s compiles each file in one step, which is slower: %v", toolchains.DescribeToolkit(facts), planErr))
	}
	return planErr == nil, nil
}
