package repo

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/setup"
	"rules_cudaext/toolchains/toolkit"
)

// slot is one requested toolkit.
type slot struct {
	choice *setup.Choice
	err    error
	// values are those of //cuda:version that select it.
	values []string
}

// slots settles every toolkit. A value that would select several selects the first.
func (g *generator) slots(ctx context.Context) []slot {
	slots := make([]slot, len(g.Toolkits))
	var taken []string
	for i, tag := range g.Toolkits {
		s := &slots[i]
		version := tag.Version
		if s.choice, s.err = g.ChooseToolkit(ctx, i); s.err == nil {
			version = s.choice.Version
		}
		values := []string{""}
		if v := toolchains.ParseVersion(version); v != nil {
			values = append(values, strconv.Itoa(v.Part(0)), v.Release(), version)
		}
		for _, value := range values {
			if !slices.Contains(taken, value) {
				taken, s.values = append(taken, value), append(s.values, value)
			}
		}
	}
	return slots
}

func versionSetting(value string) string { return "version_" + value }

// toolkitHub writes @cuda: the toolchains, and an alias for each target of the selected toolkit.
// It downloads nothing, because Bazel reads it for every build.
func (g *generator) toolkitHub(ctx context.Context) {
	slots := g.slots(ctx)
	var known []string
	for i, s := range slots {
		if s.err != nil {
			g.build.unavailable(s.err, fmt.Sprintf("toolkit%d", i))
		}
		for _, value := range s.values {
			g.build.add("config_setting", versionSetting(value), attrs{"flag_values": map[string]string{"@rules_cudaext//cuda:version": value}})
		}
		if s.err == nil {
			known = append(known, toolchains.ParseVersion(s.choice.Version).Release())
		}
	}
	g.build.unavailable(fmt.Errorf("--@rules_cudaext//cuda:version names no declared toolkit; the versions are: %s.\nAdd a cuda.toolkit(version = ...) for it to %s", strings.Join(known, ", "), g.File), "unknown_version")

	forward := func(name, component, actual string) {
		branches := choose{defaultCondition: ":unknown_version"}
		for i, s := range slots {
			label := "@" + componentRepo(i, component) + "//:" + actual
			if s.err != nil {
				label = fmt.Sprintf(":toolkit%d", i)
			}
			for _, value := range s.values {
				branches[":"+versionSetting(value)] = label
			}
		}
		g.build.alias(name, branches)
	}
	for _, c := range toolkit.Components {
		for _, name := range componentTargets(c) {
			forward(name, c.Name, name)
		}
	}
	g.build.alias("cudart", "@rules_cudaext//cuda/private:cudart")

	host := []string{"@platforms//os:" + g.Platform.OS, "@platforms//cpu:" + g.Platform.CPU}
	register := func(name, kind, actual string, settings ...string) {
		g.build.add("toolchain", name, attrs{
			"toolchain": actual, "toolchain_type": kind, "target_settings": settings,
			"exec_compatible_with": host, "target_compatible_with": host,
		})
	}
	register("cuda_toolchain", "@rules_cudaext//cuda:toolchain_type", ":toolkit", "@rules_cudaext//cuda:is_enabled")
	if g.ProvidesToolchain() {
		register("python_toolchain", "@bazel_tools//tools/python:toolchain_type", "@"+interpreterRepo+"//:runtimes")
	}
	if g.Compiler != nil {
		register("cc_toolchain", "@bazel_tools//tools/cpp:toolchain_type", "@"+compilerRepo+"//:gcc")
	}
	g.build.add("config_setting", "no_sanitizer", attrs{"flag_values": map[string]string{"@rules_cudaext//cuda:sanitize": ""}})
}

// componentTargets lists the public targets of a component's repository.
func componentTargets(c toolkit.Component) []string {
	switch {
	case c.Name == toolkit.Compiler:
		return []string{"toolkit", "headers", "cccl", "driver", "driver_headers"}
	case c.Programs != nil:
		return []string{c.Name}
	}
	return []string{c.Name, c.Name + "_headers"}
}
