package toolchains

import (
	"fmt"
	"regexp"
	"strings"

	"rules_cudaext/toolchains/schema"
)

const mendCompiler = "For a compiler and a glibc that suit the toolkit, add this line to MODULE.bazel:\n    cuda.compiler()\nor choose another compiler of this machine with --repo_env=CC=/path/to/gcc"

const mendMSVC = "Choose a Visual Studio with --repo_env=BAZEL_VC=FOLDER, and one of its compilers with --repo_env=BAZEL_VC_FULL_VERSION=VERSION"

// CheckCompiler refuses a compiler that is newer than the toolkit's own headers accept.
func CheckCompiler(toolkit *schema.Toolkit, compiler *schema.Compiler) error {
	newest := map[schema.Compiler_Family]int32{
		schema.Compiler_GCC:   toolkit.GetNewestGcc(),
		schema.Compiler_CLANG: toolkit.GetNewestClang(),
		schema.Compiler_MSVC:  toolkit.GetNewestMsvc(),
	}[compiler.GetFamily()]
	if newest == 0 || ParseVersion(compiler.GetVersion()).Part(0) <= int(newest) {
		return nil
	}
	return fmt.Errorf("%s accepts %s up to %d; found %s.\n%s",
		DescribeToolkit(toolkit), strings.ToLower(compiler.GetFamily().String()), newest, describeWithOrigin(compiler), mend(compiler))
}

// mend says how to get another host compiler than this one.
func mend(compiler *schema.Compiler) string {
	if compiler.GetFamily() == schema.Compiler_MSVC {
		return mendMSVC
	}
	return mendCompiler
}

// checkFamily refuses a compiler that nvcc does not drive on the platform.
func checkFamily(facts Facts) error {
	if facts.Platform.MSVC && facts.Compiler.GetFamily() != schema.Compiler_MSVC {
		return fmt.Errorf("on Windows nvcc needs MSVC as its host compiler; found %s.\n%s", describeWithOrigin(facts.Compiler), mendMSVC)
	}
	return CheckCompiler(facts.Toolkit, facts.Compiler)
}

var (
	mathConflict = regexp.MustCompile(`exception specification is incompatible with that of previous function "(\w+)"`)
	errorLine    = regexp.MustCompile(`(?m)^.*\b(error|fatal)\b.*$`)
)

// explainProbe turns the output of a failed compile of an empty file into a refusal.
func explainProbe(facts Facts, output string) error {
	toolkit, compiler := DescribeToolkit(facts.Toolkit), describeWithOrigin(facts.Compiler)
	if match := mathConflict.FindStringSubmatch(output); match != nil && facts.Compiler.GetGlibc() != "" {
		return fmt.Errorf("the headers of %s conflict with those of glibc %s, which %s uses: they declare %s differently. Another gcc on the same glibc does not help.\nUse a newer toolkit, or build against glibc 2.28 by adding this line to MODULE.bazel:\n    cuda.compiler()",
			toolkit, facts.Compiler.GetGlibc(), compiler, match[1])
	}
	return fmt.Errorf("%s cannot compile an empty .cu file with %s and its flags:\n    %s\nIf that names a flag of yours, remove it. %s",
		toolkit, compiler, firstErrors(output), mend(facts.Compiler))
}

// firstErrors picks from a compiler's output the lines for a refusal.
func firstErrors(output string) string {
	if lines := errorLine.FindAllString(output, 3); lines != nil {
		return strings.Join(lines, "\n    ")
	}
	return strings.TrimSpace(output)
}

// CheckTorch refuses a toolkit of another major version than torch's. A different minor version
// works, and gives a warning.
func CheckTorch(toolkit *schema.Toolkit, torch *schema.Torch) (warning string, err error) {
	if torch.GetCuda() == "" {
		return "", nil
	}
	have, want := ParseVersion(toolkit.GetVersion()), ParseVersion(torch.GetCuda())
	if have.Release() == want.Release() {
		return "", nil
	}
	text := fmt.Sprintf("torch %s (%s) was built with CUDA %s, but the toolkit is %s.\nTo match it, write this in MODULE.bazel:\n    cuda.toolkit(version = %q)",
		torch.GetVersion(), torch.GetOrigin(), torch.GetCuda(), DescribeToolkit(toolkit), want.Release())
	if have.Part(0) != want.Part(0) {
		return "", fmt.Errorf("%s", text)
	}
	return text, nil
}
