package compile

import (
	"regexp"
	"slices"
	"strings"
)

// remedies add the line that mends a diagnostic whose cause lies in the BUILD file.
var remedies = []struct {
	diagnostic *regexp.Regexp
	// option, if set, has to be among the nvcc options for the remedy to apply.
	option string
	text   string
}{
	{
		diagnostic: regexp.MustCompile(`Unresolved extern function|requires separate compilation mode`),
		text:       "this code uses a device function from another file, or launches a kernel from a kernel: set rdc = True on the targets on both sides",
	},
	{
		diagnostic: regexp.MustCompile(`(?i)unsupported CUDA gpu architecture`),
		text:       "this clang does not know one of the architectures: name others in archs or --@rules_cudaext//cuda:archs, choose a newer clang, " + useNvcc,
	},
	{
		diagnostic: regexp.MustCompile(`#20280-D`),
		text: "a template kernel is launched from another file than the one that defines it: move the launch beside the definition, " +
			`set rdc = True, or add "-static-global-template-stub=false" to copts`,
	},
	{
		diagnostic: regexp.MustCompile(`operand types are: .*\b(__half2?|half2?|__nv_bfloat16)\b|no suitable (constructor|conversion|user-defined conversion).*"(const )?(__half|half|__nv_bfloat16)"`),
		option:     "-D__CUDA_NO_HALF_OPERATORS__",
		text: "a dependency turns off the operators and conversions of half types, as torch does: to get them back, add " +
			`"-U__CUDA_NO_HALF_OPERATORS__", "-U__CUDA_NO_HALF_CONVERSIONS__", "-U__CUDA_NO_HALF2_OPERATORS__" and "-U__CUDA_NO_BFLOAT16_CONVERSIONS__" to copts`,
	},
}

// advice is the remedies that fit what a compiler printed, one on each line.
func (u *Unit) advice(output []byte) string {
	var text strings.Builder
	for _, remedy := range remedies {
		if remedy.diagnostic.Match(output) && (remedy.option == "" || slices.Contains(u.Copts, remedy.option)) {
			text.WriteString("rules_cudaext: " + u.Source + ": " + remedy.text + "\n")
		}
	}
	return text.String()
}
