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
	// Clang asks that the host compiler compile device code too.
	Clang bool
}

// Probe asks the pair about itself, resolves it, and proves the result on a small file.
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

	facts := Facts{Toolkit: pair.Toolkit, Nvcc: pair.Nvcc, Platform: pair.Platform, Mode: pair.Mode, Host: host, Clang: pair.Clang}
	if facts.Compiler, err = ProbeCompiler(ctx, pair.HostCompiler, pair.CompilerOrigin, host.Flags); err != nil {
		return nil, err
	}
	if pair.Clang {
		return probeClang(ctx, facts, dir)
	}
	return probeNvcc(ctx, facts, dir)
}

// tryCompile compiles text as a .cu file in dir, and returns all that the compiler printed.
func tryCompile(ctx context.Context, dir, text, compiler string, args ...string) (string, error) {
	source := filepath.Join(dir, "probe.cu")
	if err := os.WriteFile(source, []byte(text), 0o644); err != nil {
		return err.Error(), err
	}
	cmd := exec.CommandContext(ctx, compiler, append(slices.Clone(args), "-c", source, "-o", filepath.Join(dir, "probe.o"))...)
	cmd.Env = append(NvccEnvironment(), "TMPDIR="+dir)
	output, err := cmd.CombinedOutput()
	if err != nil {
		output = fmt.Appendf(output, "\n%v", err)
	}
	return string(output), err
}

func standardOption(standard int32) string { return fmt.Sprintf("-std=c++%02d", standard) }

func probeNvcc(ctx context.Context, facts Facts, dir string) (*schema.Resolution, error) {
	if err := checkFamily(facts); err != nil {
		return nil, err
	}
	for _, standard := range facts.Toolkit.GetCxxStandards() {
		output, err := tryCompile(ctx, dir, "", facts.Nvcc, "--dryrun", "-ccbin="+facts.Compiler.GetPath(), standardOption(standard))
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
	flags := append(slices.Clone(resolution.GetNvccFlags()), standardOption(resolution.GetCxxStandard()))
	if output, err := tryCompile(ctx, dir, "", facts.Nvcc, flags...); err != nil {
		return nil, explainProbe(facts, output)
	}
	return resolution, nil
}

// launch needs clang's own CUDA headers, libdevice, ptxas, fatbinary and the runtime's launch calls.
const launch = "__global__ void k(float* p) { *p = sinf(*p); }\nvoid f(float* p) { k<<<1, 1>>>(p); }\n"

// probeClang does not hold clang to the toolkit's limit, which is for nvcc's own parser.
func probeClang(ctx context.Context, facts Facts, dir string) (*schema.Resolution, error) {
	if err := checkClang(facts); err != nil {
		return nil, err
	}
	for _, standard := range facts.Toolkit.GetCxxStandards() {
		if _, err := tryCompile(ctx, dir, "", facts.Compiler.GetPath(), "-x", "c++", standardOption(standard)); err == nil {
			facts.Standards = append(facts.Standards, standard)
		}
	}
	resolution, err := Resolve(facts)
	if err != nil {
		return nil, err
	}
	oldest := parseArchs(facts.Toolkit.GetArchitectures())[0]
	flags := append(slices.Clone(resolution.GetClangFlags()), standardOption(resolution.GetCxxStandard()), "--offload-arch="+oldest.cubin())
	if output, err := tryCompile(ctx, dir, launch, facts.Compiler.GetPath(), flags...); err != nil {
		return nil, explainClang(facts, output)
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
