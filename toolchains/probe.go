package toolchains

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/toolchains/schema"
)

// Pair is a toolkit and a host compiler that are to work together.
type Pair struct {
	Toolkit *schema.Toolkit
	Nvcc    string
	// HostCompiler is a path, and CompilerOrigin says who chose it.
	HostCompiler, CompilerOrigin string
	HostFlags                    []string
	Platform                     Platform
	Mode                         string
}

// Probe asks the pair about itself, resolves it, and proves the result on an empty file.
func Probe(ctx context.Context, pair Pair) (*schema.Resolution, error) {
	host, err := ParseHostFlags(pair.HostFlags)
	if err != nil {
		return nil, fmt.Errorf("the C++ toolchain or --cxxopt: %w", err)
	}
	dir, err := os.MkdirTemp("", "cudaext-probe-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	facts := Facts{Toolkit: pair.Toolkit, Nvcc: pair.Nvcc, Platform: pair.Platform, Mode: pair.Mode, Host: host}
	if facts.Compiler, err = ProbeCompiler(ctx, pair.HostCompiler, pair.CompilerOrigin, host.Flags); err != nil {
		return nil, err
	}
	if err := CheckCompiler(facts.Toolkit, facts.Compiler); err != nil {
		return nil, err
	}

	source := filepath.Join(dir, "empty.cu")
	if err := os.WriteFile(source, nil, 0o644); err != nil {
		return nil, err
	}
	nvcc := func(args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, pair.Nvcc, append(slices.Clone(args), "-c", source, "-o", filepath.Join(dir, "empty.o"))...)
		cmd.Env = append(NvccEnvironment(), "TMPDIR="+dir)
		output, err := cmd.CombinedOutput()
		if err != nil {
			output = fmt.Appendf(output, "\n%v", err)
		}
		return string(output), err
	}
	for _, standard := range pair.Toolkit.GetCxxStandards() {
		output, err := nvcc("--dryrun", "-ccbin="+pair.HostCompiler, fmt.Sprintf("-std=c++%02d", standard))
		// nvcc only warns when it drops a standard that the host compiler lacks.
		if err == nil && !strings.Contains(output, "flag is not supported with the configured host compiler") {
			facts.Standards = append(facts.Standards, standard)
		} else if err != nil && standard == defaultStandard {
			return nil, explainProbe(facts, output)
		}
	}
	resolution, err := Resolve(facts)
	if err != nil {
		return nil, err
	}
	if output, err := nvcc(append(slices.Clone(resolution.GetNvccFlags()), fmt.Sprintf("-std=c++%d", resolution.GetCxxStandard()))...); err != nil {
		return nil, explainProbe(facts, output)
	}
	return resolution, nil
}

// NvccEnvironment is this process's environment without the variables through which nvcc takes
// flags. An activated conda environment sets them.
func NvccEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "NVCC_") })
}

// identify expands to one line that names the compiler and the C library.
const identify = `#include <climits>
#if defined(__clang__)
cudaext_compiler CLANG __clang_major__ __clang_minor__ __clang_patchlevel__
#elif defined(__GNUC__)
cudaext_compiler GCC __GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__
#elif defined(_MSC_VER)
cudaext_compiler MSVC _MSC_VER
#endif
#ifdef __GLIBC__
cudaext_glibc __GLIBC__ __GLIBC_MINOR__
#endif
`

var (
	compilerLine = regexp.MustCompile(`cudaext_compiler (\w+)((?: \d+)+)`)
	glibcLine    = regexp.MustCompile(`cudaext_glibc\s+(\d+)\s+(\d+)`)
	lineMarker   = regexp.MustCompile(`(?m)^#.*$`)
)

// ProbeCompiler asks the host compiler at path what it is. Origin says who chose it.
func ProbeCompiler(ctx context.Context, path, origin string, flags []string) (*schema.Compiler, error) {
	dir, err := os.MkdirTemp("", "cudaext-probe-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	source := filepath.Join(dir, "identify.cpp")
	if err := os.WriteFile(source, []byte(identify), 0o644); err != nil {
		return nil, err
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, path, append(slices.Clone(flags), "-E", source)...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("the host compiler %s (%s) cannot preprocess C++: %w\n%s%s", path, origin, err, stderr.String(), mendCompiler)
	}
	// gcc breaks a line around each macro that comes from a system header.
	text := strings.Join(strings.Fields(lineMarker.ReplaceAllString(string(output), "")), " ")
	match := compilerLine.FindStringSubmatch(text)
	if match == nil {
		return nil, fmt.Errorf("the host compiler %s (%s) is not gcc, clang or MSVC.\n%s", path, origin, mendCompiler)
	}
	compiler := &schema.Compiler{
		Path:    path,
		Family:  schema.Compiler_Family(schema.Compiler_Family_value[match[1]]),
		Version: strings.Join(strings.Fields(match[2]), "."),
		Origin:  origin,
	}
	if glibc := glibcLine.FindStringSubmatch(text); glibc != nil {
		compiler.Glibc = glibc[1] + "." + glibc[2]
	}
	return compiler, nil
}
