package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bazelbuild/buildtools/build"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/python"
	"rules_cudaext/toolchains/toolkit"
)

const pythonHeaders = "@" + interpreterRepo + "//:headers"

// headerFolders are where packages keep C and C++ headers, below their own folder.
var headerFolders = []string{"include", "_core/include", "core/include"}

// nativeTargets adds <package>.cc for a package that ships headers, and returns the attributes of
// its cuda_dependency. It returns nil for any other package.
func (s *site) nativeTargets(ctx context.Context, closure []*python.Dist) (attrs, error) {
	dist := closure[0]
	top := topFolder(dist)
	i := slices.IndexFunc(headerFolders, func(folder string) bool {
		info, err := os.Stat(filepath.Join(dist.Site, top, folder))
		return err == nil && info.IsDir()
	})
	if top == "" || i < 0 {
		return nil, nil
	}
	home := headersFolder + "/" + top
	s.links[home] = filepath.Join(dist.Site, top)
	include := home + "/" + headerFolders[i]
	cc := attrs{"textual_hdrs": glob{include + "/**"}, "includes": []string{include}, "deps": []string{pythonHeaders}}
	dependency := attrs{"package": dist.Name, "version": dist.Version}
	switch dist.Name {
	case "torch":
		if s.Platform.MSVC {
			s.build.unavailable(errors.New("torch's libraries and flags are read only from its builds for Linux.\nOn Windows, declare its headers and import libraries with cc_library and cc_import"), "torch.cc")
			return dependency, nil
		}
		if err := s.torch(ctx, closure, cc, dependency); err != nil {
			return nil, err
		}
	case "nanobind":
		// Its run-time part is compiled into each module.
		cc["textual_hdrs"] = glob{include + "/**", home + "/ext/**", home + "/src/**"}
		cc["includes"] = []string{include, home + "/ext/robin_map/include"}
		s.build.add("cc_library", "nanobind.runtime", attrs{
			"srcs": []string{home + "/src/nb_combined.cpp"}, "deps": []string{":nanobind.cc"}, "linkstatic": true,
			"local_defines": []string{"NB_BUILD"}, "copts": []string{"-std=c++17", "-fvisibility=hidden", "-fno-strict-aliasing", "-w"},
		})
		dependency = attrs{"cxx_standard": 17, "module_deps": []string{":nanobind.runtime"}}
	case "pybind11":
		dependency = attrs{} // A module needs nothing of it at run time.
	}
	s.build.add("cc_library", target(dist.Name)+".cc", cc)
	return dependency, nil
}

func (s *site) torch(ctx context.Context, closure []*python.Dist, cc, dependency attrs) error {
	dist := closure[0]
	dir, home := filepath.Join(dist.Site, "torch"), headersFolder+"/torch"
	origin := "in " + dist.Site
	if s.env.Requirements != nil {
		origin = "from " + s.env.Requirements.Origin
	}
	torch, err := python.InstalledTorch(dist, origin)
	if err != nil {
		return err
	}
	flags, err := python.ReadTorchFlags(dir)
	if err != nil {
		return err
	}
	libraries := func(names ...string) []string {
		files := toolkit.SharedLibraries([]string{filepath.Join(dir, "lib")}, names...)
		for name, path := range files {
			s.links[name] = path
		}
		return under(files, "lib/")
	}
	linked := libraries("c10", "c10_cuda", "torch", "torch_cpu", "torch_cuda")
	cc["srcs"] = linked
	cc["includes"] = []string{home + "/include", home + "/include/torch/csrc/api/include"}
	cc["defines"] = append(flags.Defines, "TORCH_API_INCLUDE_EXTENSION_H")
	s.build.add("cc_library", "torch.bindings", attrs{"srcs": libraries("torch_python")})
	for name, value := range (attrs{
		"cxx_standard": flags.CxxStandard, "string_abi": flags.StringABI, "cuda_copts": flags.NvccFlags,
		"module_name_macro": "TORCH_EXTENSION_NAME", "preload": []string{"torch"}, "module_deps": []string{":torch.bindings"},
	}) {
		dependency[name] = value
	}
	var sites []string
	for _, required := range closure {
		if !slices.Contains(sites, required.Site) {
			sites = append(sites, required.Site)
		}
	}
	wheels := toolkit.ReadLayout(s.Platform, sites...)
	folders := append([]string{filepath.Join(dir, "lib")}, wheels.Lib...)
	if name, path := torchCudart(folders, torch.GetCuda()); name != "" {
		s.links[name] = path
		s.build.add("cc_library", "torch.cudart", attrs{"srcs": []string{name}, "deps": []string{"@cuda//:headers"}})
		dependency["cudart"] = ":torch.cudart"
	}
	s.libtorch(linked, folders)
	if torch.GetCuda() == "" {
		return nil
	}
	headers, err := s.torchCUDAHeaders(wheels)
	if err != nil {
		return err
	}
	refusals := choose{defaultCondition: []string{}}
	for i, slot := range s.slots(ctx) {
		if slot.err != nil {
			continue
		}
		warning, err := toolchains.CheckTorch(slot.choice.Facts(), torch)
		if warning != "" {
			s.report.Warnings = append(s.report.Warnings, warning)
		} else if err != nil {
			name := fmt.Sprintf("torch.refuses_toolkit%d", i)
			s.build.unavailable(err, name)
			for _, value := range slot.values {
				refusals["@cuda//:"+versionSetting(value)] = []string{":" + name}
			}
		}
	}
	s.build.add("cc_library", "torch.cuda", attrs{"deps": &build.BinaryExpr{X: expr(headers), Op: "+", Y: expr(refusals)}})
	cc["deps"] = &build.BinaryExpr{
		X: expr([]string{pythonHeaders}), Op: "+",
		Y: expr(choose{"@rules_cudaext//cuda:is_enabled": []string{":torch.cuda"}, defaultCondition: []string{}}),
	}
	return nil
}

// libtorch adds torch for a program. Python loads torch from its own folder, where it finds the
// libraries that it needs. A program loads it through Bazel's links, so it must bring them itself.
func (s *site) libtorch(linked, folders []string) {
	paths := make([]string, len(linked))
	for i, name := range linked {
		paths[i] = s.links[name]
	}
	var srcs []string
	for name, path := range toolkit.NeededLibraries(paths, folders) {
		if s.links[name] == "" {
			s.links[name], srcs = path, append(srcs, name)
		}
	}
	slices.Sort(srcs)
	deps := []string{":torch"}
	if s.build.has("torch.cudart") {
		deps = append(deps, ":torch.cudart")
	}
	s.build.add("cc_library", "torch.program", attrs{"srcs": srcs, "deps": deps})
}

// torchCUDAHeaders returns the targets of the toolkit headers that ATen/cuda includes. Those of the
// wheels that came with torch match its libraries, and need no download.
func (s *site) torchCUDAHeaders(wheels toolkit.Layout) ([]string, error) {
	deps := []string{"@cuda//:headers", ":torch.wheel_headers"}
	for _, name := range []string{"cublas", "cusolver", "cusparse"} {
		c, _ := toolkit.FindComponent(name)
		files, err := wheels.HeaderFiles(c)
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			deps = append(deps, "@cuda//:"+name+"_headers")
		}
		for name, path := range files {
			s.links[name] = path
		}
	}
	s.headerLibrary("torch.wheel_headers")
	return deps, nil
}

// torchCudart finds the runtime that torch loads. An environment may hold those of several releases.
func torchCudart(dirs []string, release string) (name, path string) {
	for _, dir := range dirs {
		for name, path := range toolkit.SharedLibraries([]string{dir}, "cudart", "cudart-*") {
			if _, version, _ := strings.Cut(name, ".so."); toolchains.ParseVersion(version).Part(0) == toolchains.ParseVersion(release).Part(0) {
				return name, path
			}
		}
	}
	return "", ""
}
