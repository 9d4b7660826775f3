package plan

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/spec"
	"rules_cudaext/toolchains/toolkit"
)

func toolkitLabel(name string) string { return "@cuda//:" + name }

func pythonLabel(name string) string { return "@cuda_python//:" + name }

var (
	runtimeHeader = regexp.MustCompile(`^(cuda(_[a-z0-9_]+|[A-Z][A-Za-z0-9]+)?|cuComplex|cooperative_groups|mma|builtin_types|library_types|common_functions|` +
		`channel_descriptor|(device|driver|vector|math|host|texture|surface|sm)_(launch_parameters|[a-z0-9_]*(functions|types|constants|defines|config|intrinsics)))\.h(pp)?$`)

	pythonFolders = map[string]string{
		"torch": "torch", "ATen": "torch", "c10": "torch", "THC": "torch", "TH": "torch", "caffe2": "torch",
		"pybind11": "pybind11", "nanobind": "nanobind", "numpy": "numpy",
	}
)

// outsideHeader returns the targets for a header of the system, the toolkit or a Python package,
// and whether it is one.
func outsideHeader(name string) (labels []string, known bool) {
	first, _, nested := strings.Cut(name, "/")
	switch {
	case spec.IsPlatformHeader(name):
		return nil, true
	case nested && pythonFolders[first] != "":
		return []string{pythonLabel(pythonFolders[first])}, true
	case name == "Python.h" || name == "structmember.h":
		return []string{pythonLabel("headers")}, true
	case nested && (first == "thrust" || first == "cub" || first == "cuda" || first == "nv"):
		return []string{toolkitLabel("cccl")}, true
	case nested && (first == "cooperative_groups" || first == "crt"), name == "nvfunctional", runtimeHeader.MatchString(name):
		return []string{toolkitLabel("cudart")}, true
	}
	for _, c := range toolkit.Components {
		if !c.OwnsHeader(first) {
			continue
		}
		// Device code in these needs no library.
		if strings.HasSuffix(name, "_kernel.h") || strings.HasPrefix(name, "curand_") && name != "curand_mtgp32_host.h" {
			return []string{toolkitLabel(c.Name + "_headers")}, true
		}
		return []string{toolkitLabel(c.Name)}, true
	}
	return nil, false
}

// bazelModules are libraries of the central registry, by the first folder of their headers.
var bazelModules = map[string]struct{ module, library, withMain string }{
	"gtest":  {"googletest", "gtest", "gtest_main"},
	"gmock":  {"googletest", "gtest", "gtest_main"},
	"catch2": {"catch2", "catch2", "catch2_main"},
	"Eigen":  {"eigen", "eigen", ""},
}

// moduleHeader gives t the Bazel module that has a header, and reports whether there is one.
func (p *planner) moduleHeader(t *Target, name, origin string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(name, "unsupported/"), "/")
	m, ok := bazelModules[first]
	repository, declared := p.tree.Repository(m.module)
	declared = declared || p.tree.environment().repositories[m.module]
	if !ok || !declared && m.withMain == "" {
		return false
	}
	if !declared && p.tree.Dir("").hasFile("MODULE.bazel") {
		p.tree.Notef(origin, "missing-module", "%s is in %s; add a bazel_dep on it to MODULE.bazel", name, m.module)
	}
	t.addLabel(repository + "//:" + m.library)
	if m.withMain != "" && t.Kind == Test && !slices.ContainsFunc(t.Srcs, func(src string) bool { return p.hasMain(t, p.load(src)) }) {
		t.addLabel(repository + "//:" + m.withMain)
	}
	return true
}

// addLibrary gives t a library that its description links by name.
func (t *Target) addLibrary(name string) {
	name = strings.TrimSuffix(name, "_static")
	switch name {
	case "cudart", "cudadevrt", "culibos", "m", "c", "pthread", "stdc++", "gomp":
		return
	case "cuda", "cuda_driver":
		t.addLabel(toolkitLabel("driver"))
		return
	case "torch", "torch_python", "torch_cpu", "torch_cuda", "c10", "c10_cuda":
		t.addLabel(pythonLabel("torch"))
		return
	case "nvToolsExt", "nvtx3":
		t.addLabel(toolkitLabel("nvtx"))
		return
	}
	for _, c := range toolkit.Components {
		if slices.ContainsFunc(c.Libraries, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }) {
			t.addLabel(toolkitLabel(c.Name))
			return
		}
	}
	t.Flags["linkopts"] = append(t.Flags["linkopts"], "-l"+name)
}
