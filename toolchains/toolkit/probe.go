package toolkit

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/schema"
)

var (
	nvccVersion = regexp.MustCompile(`release [\d.]+, V([\d.]+)`)
	// The help text is the only place where nvcc lists the "a" and "f" architectures.
	allowedArch     = regexp.MustCompile(`'(sm_\d+[a-z]?)'`)
	allowedStandard = regexp.MustCompile(`'c\+\+(\d\d)'`)
	gccLimit        = regexp.MustCompile(`#if __GNUC__ > (\d+)`)
	// The check for plain clang is the one whose message starts this way; others are for its variants.
	clangLimit = regexp.MustCompile(`__clang_major__ >= (\d+)[^\n]*\s*#error -- unsupported clang version`)
	msvcLimit  = regexp.MustCompile(`#if _MSC_VER < \d+ \|\| _MSC_VER >= (\d+)`)
)

// Probe asks a toolkit about itself. Origin says where it came from, in the user's terms.
func Probe(ctx context.Context, l Layout, origin string) (*schema.Toolkit, error) {
	nvcc := func(flag string) (string, error) {
		cmd := exec.CommandContext(ctx, l.Nvcc(), flag)
		cmd.Env = toolchains.NvccEnvironment()
		output, err := cmd.CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("`%s %s` failed: %w\n%s", l.Nvcc(), flag, err, strings.TrimSpace(string(output)))
		}
		return string(output), nil
	}
	version, err := nvcc("--version")
	if err != nil {
		return nil, err
	}
	match := nvccVersion.FindStringSubmatch(version)
	if match == nil {
		return nil, fmt.Errorf("`%s --version` names no release: %.200q", l.Nvcc(), version)
	}
	facts := &schema.Toolkit{Version: match[1], Origin: origin}

	help, err := nvcc("--help")
	if err != nil {
		return nil, err
	}
	for _, list := range strings.Split(help, "Allowed values for this option:")[1:] {
		list, _, _ = strings.Cut(list, "'.")
		for _, arch := range allowedArch.FindAllStringSubmatch(list+"'", -1) {
			facts.Architectures = append(facts.Architectures, arch[1])
		}
		for _, standard := range allowedStandard.FindAllStringSubmatch(list+"'", -1) {
			facts.CxxStandards = append(facts.CxxStandards, small(standard[1]))
		}
	}
	slices.Sort(facts.Architectures)
	facts.Architectures = slices.Compact(facts.Architectures)
	if facts.Architectures == nil || facts.CxxStandards == nil {
		return nil, fmt.Errorf("`%s --help` lists no architectures or no C++ standards", l.Nvcc())
	}

	config, err := os.ReadFile(l.Header("crt/host_config.h"))
	if err != nil {
		return nil, err
	}
	if limit := gccLimit.FindSubmatch(config); limit != nil {
		facts.NewestGcc = small(string(limit[1]))
	}
	if limit := clangLimit.FindSubmatch(config); limit != nil {
		facts.NewestClang = small(string(limit[1])) - 1
	}
	if limit := msvcLimit.FindSubmatch(config); limit != nil {
		facts.NewestMsvc = small(string(limit[1])) - 1
	}
	return facts, nil
}

// small parses digits; a number too large for a version gives the largest int32.
func small(digits string) int32 {
	n, _ := strconv.ParseInt(digits, 10, 32)
	return int32(n)
}
