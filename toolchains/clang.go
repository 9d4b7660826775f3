package toolchains

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"rules_cudaext/toolchains/schema"
)

// ClangStandIns is the folder, beside a toolkit's bin, of empty headers that clang's own include.
const ClangStandIns = "clang"

const mendClang = "Choose a newer clang with --repo_env=CC=/path/to/clang or an older toolkit with cuda.toolkit(version = ...), " +
	"or build with --@rules_cudaext//cuda:compiler=nvcc"

// hostOnly matches the flags that clang would also apply to device code, where they have no
// run-time library or no meaning.
var hostOnly = regexp.MustCompile(`^(-f(no-)?(sanitize|stack-protector|cf-protection|profile-|coverage-mapping|test-coverage).*|--coverage|-O.*)$`)

// ForClang returns the arguments that give a host flag to the host's side of a .cu file.
func ForClang(flag string) []string {
	if hostOnly.MatchString(flag) {
		return []string{"-Xarch_host", flag}
	}
	return []string{flag}
}

// checkClang refuses a host compiler that cannot compile device code.
func checkClang(facts Facts) error {
	if facts.Compiler.GetFamily() != schema.Compiler_CLANG || facts.Platform.MSVC {
		return fmt.Errorf("--@rules_cudaext//cuda:compiler=clang needs clang on Linux as the C++ toolchain; found %s, for %s.\n"+
			"Pass --repo_env=CC=/path/to/clang, with --repo_env=CUDAEXT_COMPILER=installed if cuda.compiler() is declared, or build with --@rules_cudaext//cuda:compiler=nvcc",
			describeWithOrigin(facts.Compiler), facts.Platform.Name())
	}
	return nil
}

// clangFlags is clang's command line for a .cu file, but for the standard and the architectures.
func clangFlags(facts Facts, hostFlags []string, why *Reasons) []string {
	root := filepath.Dir(filepath.Dir(facts.Nvcc))
	// Whether clang suits the toolkit is for the probe to say, and not its table of versions.
	flags := []string{"-x", "cuda", "--cuda-path=" + root, "-Wno-unknown-cuda-version", "-idirafter", filepath.Join(root, ClangStandIns)}
	for _, flag := range hostFlags {
		if strings.HasPrefix(flag, "-flto") {
			why.Add("host flag", flag+" is left out for .cu files", "nvlink and the link checks read machine code")
		} else {
			flags = append(flags, ForClang(flag)...)
		}
	}
	if facts.Mode == "dbg" {
		return append(flags, ClangDeviceDebug...)
	}
	// nvcc optimises device code whatever the host's level.
	return append(flags, "-Xarch_device", "-O3")
}

// ClangDeviceDebug is clang's form of nvcc's -G.
var ClangDeviceDebug = []string{"-Xarch_device", "-O0", "-Xarch_device", "-g"}

// explainClang turns the output of clang's failed probe into a refusal.
func explainClang(facts Facts, output string) error {
	return fmt.Errorf("%s cannot compile a small kernel against %s:\n    %s\nIf that names a flag of yours, remove it. %s",
		describeWithOrigin(facts.Compiler), DescribeToolkit(facts.Toolkit), firstErrors(output), mendClang)
}
