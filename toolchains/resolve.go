package toolchains

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/toolchains/schema"
)

// defaultStandard is the lowest that CCCL 3 accepts. nvcc's own default is the host compiler's.
const defaultStandard = 17

// Reasons collects the choices made.
type Reasons []*schema.Reason

// Add records one choice.
func (r *Reasons) Add(subject, choice, why string) {
	*r = append(*r, &schema.Reason{Subject: subject, Choice: choice, Why: why})
}

// Facts is what Resolve decides from.
type Facts struct {
	Toolkit  *schema.Toolkit
	Nvcc     string
	Compiler *schema.Compiler
	Platform Platform
	// Mode is Bazel's compilation mode.
	Mode string
	Host HostFlags
	// Standards are those that the toolkit supports with this compiler.
	Standards []int32
	// Clang is set if the host compiler is to compile device code too.
	Clang bool
}

// Resolve chooses the flags for a toolkit and a host compiler.
func Resolve(facts Facts) (*schema.Resolution, error) {
	why := Reasons(slices.Clone(facts.Toolkit.GetReasons()))
	why.Add("host compiler", describeCompiler(facts.Compiler), facts.Compiler.GetOrigin())

	standard, err := chooseStandard(facts, &why)
	if err != nil {
		return nil, err
	}
	hostFlags := slices.Clone(facts.Host.Flags)
	if facts.Compiler.GetFamily() == schema.Compiler_MSVC {
		if hostFlags, err = oneRuntime(hostFlags, facts.Mode, &why); err != nil {
			return nil, err
		}
	}
	for _, rule := range facts.Platform.HostFlags {
		hostFlags = append(hostFlags, rule.Flag)
		why.Add("host flag", rule.Flag, rule.Why)
	}

	nvccFlags := []string{"-ccbin=" + facts.Compiler.GetPath(), "-Wno-deprecated-gpu-targets"}
	for _, flag := range forNvcc(hostFlags, &why) {
		nvccFlags = append(nvccFlags, PassToHost(facts.Compiler, flag))
	}
	var forClang []string
	if facts.Clang {
		why.Add("device compiler", "clang, in one call a file", "--@rules_cudaext//cuda:compiler=clang")
		forClang = clangFlags(facts, hostFlags, &why)
	}
	if facts.Mode == "dbg" {
		nvccFlags = append(nvccFlags, "-G")
		why.Add("device code", "not optimised, with debug information", "-c dbg, so that cuda-gdb can stop in a kernel")
	} else {
		why.Add("device code", "optimised, with no line information",
			"line information puts the build's own paths into the output; ask for it with --@rules_cudaext//cuda:copts=-lineinfo, or -c dbg")
	}

	return &schema.Resolution{
		Nvcc:           facts.Nvcc,
		HostCompiler:   facts.Compiler.GetPath(),
		NvccFlags:      nvccFlags,
		ClangFlags:     forClang,
		HostFlags:      hostFlags,
		CxxStandard:    standard,
		GnuExtensions:  facts.Host.GNU,
		CxxStandards:   facts.Standards,
		ToolkitVersion: facts.Toolkit.GetVersion(),
		Toolkit:        facts.Toolkit,
		Compiler:       facts.Compiler,
		Reasons:        why,
	}, nil
}

func chooseStandard(facts Facts, why *Reasons) (int32, error) {
	asked := facts.Host.Standard
	switch {
	case len(facts.Standards) == 0:
		return 0, fmt.Errorf("%s and %s have no C++ standard in common.\n%s", DescribeToolkit(facts.Toolkit), describeWithOrigin(facts.Compiler), mend(facts.Compiler))
	case asked > slices.Max(facts.Standards):
		return 0, fmt.Errorf("C++%d, from the C++ toolchain or --cxxopt, is more than %s supports with %s; they have %s.\nBuild with --cxxopt=-std=c++%d, and give the newer standard only to the C++ targets that need it",
			asked, DescribeToolkit(facts.Toolkit), describeWithOrigin(facts.Compiler), describeStandards(facts.Standards), slices.Max(facts.Standards))
	case asked >= defaultStandard:
		why.Add("C++ standard", fmt.Sprintf("C++%d", asked), "from the C++ toolchain or --cxxopt; a target or a dependency may raise it")
		return asked, nil
	}
	standard := min(defaultStandard, slices.Max(facts.Standards))
	why.Add("C++ standard", fmt.Sprintf("C++%d", standard), "the floor for CUDA's own C++ headers; a target or a dependency may raise it")
	return standard, nil
}

var runtimeFlag = regexp.MustCompile(`^[-/]M[DT]d?$`)

// Runtimes lists the C runtimes of MSVC that flags name, once each.
func Runtimes(flags []string) []string {
	var named []string
	for _, flag := range flags {
		if runtimeFlag.MatchString(flag) && !slices.Contains(named, "/"+flag[1:]) {
			named = append(named, "/"+flag[1:])
		}
	}
	return named
}

// oneRuntime makes sure that flags name exactly one of MSVC's C runtimes. Left to itself, nvcc
// compiles for the static one, and its objects then do not link with the others.
func oneRuntime(flags []string, mode string, why *Reasons) ([]string, error) {
	named := Runtimes(flags)
	switch len(named) {
	case 0:
		choice := "/MD"
		if mode == "dbg" {
			choice = "/MDd"
		}
		why.Add("C runtime", choice, "Bazel's default for -c "+mode)
		return append(flags, choice), nil
	case 1:
		why.Add("C runtime", named[0], "from the C++ toolchain")
		return flags, nil
	}
	return nil, fmt.Errorf("the C++ toolchain and --copt name several C runtimes: %s.\nRemove the --copt, and choose with --features=static_link_msvcrt", strings.Join(named, " and "))
}

func describeStandards(standards []int32) string {
	names := make([]string, len(standards))
	for i, standard := range standards {
		names[i] = fmt.Sprintf("C++%02d", standard)
	}
	return strings.Join(names, ", ")
}

// DescribeToolkit names a toolkit and its origin, for a message.
func DescribeToolkit(toolkit *schema.Toolkit) string {
	return fmt.Sprintf("CUDA %s (%s)", toolkit.GetVersion(), toolkit.GetOrigin())
}

func describeCompiler(compiler *schema.Compiler) string {
	return fmt.Sprintf("%s %s at %s", strings.ToLower(compiler.GetFamily().String()), compiler.GetVersion(), compiler.GetPath())
}

func describeWithOrigin(compiler *schema.Compiler) string {
	return fmt.Sprintf("%s (%s)", describeCompiler(compiler), compiler.GetOrigin())
}
