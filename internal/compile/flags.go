package compile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/toolchains"
)

var archOption = regexp.MustCompile(`^(-arch|-code|-gencode|--gpu-architecture|--gpu-code|--generate-code)(=|$)`)

// options are a unit's options with the C++ standard taken out and settled.
type options struct {
	nvcc, host []string
	standard   int32
	gnu        bool
}

// options raises the standard to the highest that the toolchain, a dependency or the target names.
func (u *Unit) options() (options, error) {
	// nvcc also takes the standard as a word of its own.
	copts := slices.Clone(u.Copts)
	for i := 1; i < len(copts); i++ {
		if copts[i-1] == "-std" || copts[i-1] == "--std" {
			copts[i-1], copts[i] = "", "-std="+copts[i]
		}
	}
	nvcc, nvccErr := toolchains.ParseHostFlags(copts)
	host, hostErr := toolchains.ParseHostFlags(u.HostCopts)
	if err := errors.Join(nvccErr, hostErr); err != nil {
		return options{}, fmt.Errorf("%s: copts or host_copts: %w", u.Source, err)
	}
	o := options{nvcc.Flags, host.Flags, max(u.Resolution.GetCxxStandard(), u.Standard, nvcc.Standard, host.Standard), host.GNU}
	if u.Gcov {
		o.host = append(o.host, "--coverage")
	}
	if host.Standard == 0 {
		o.gnu = u.Resolution.GetGnuExtensions()
	}
	return o, nil
}

// hostStandard is the standard as gcc and clang spell it.
func (o options) hostStandard() string {
	if o.gnu {
		return fmt.Sprintf("-std=gnu++%02d", o.standard)
	}
	return fmt.Sprintf("-std=c++%02d", o.standard)
}

// cudaOptions is options for a file that the device compiler sees, with what it cannot do refused.
func (u *Unit) cudaOptions() (options, error) {
	if i := slices.IndexFunc(u.Copts, archOption.MatchString); i >= 0 {
		return options{}, fmt.Errorf("%s: copts has %s, but architectures have a setting of their own: remove it, "+
			`and set archs = ["sm_90"] on the target or pass --@rules_cudaext//cuda:archs=sm_90`, u.Source, u.Copts[i])
	}
	o, err := u.options()
	if err != nil {
		return o, err
	}
	if supported := u.Resolution.GetCxxStandards(); !slices.Contains(supported, o.standard) {
		return o, fmt.Errorf("%s: its options or dependencies ask for C++%d, but CUDA %s with %s has only %v: "+
			"lower -std, or choose a newer toolkit with cuda.toolkit(version = ...)",
			u.Source, o.standard, u.Resolution.GetToolkitVersion(), u.Resolution.GetHostCompiler(), supported)
	}
	if !u.msvc() {
		return o, nil
	}
	// copts can name a runtime through -Xcompiler.
	words := strings.FieldsFunc(strings.Join(o.nvcc, " "), func(r rune) bool { return strings.ContainsRune(` ,="`, r) })
	if named := toolchains.Runtimes(slices.Concat(u.Resolution.GetHostFlags(), o.host, words)); len(named) > 1 {
		return o, fmt.Errorf("%s: copts or host_copts has %s, but the rest of the build uses the C runtime %s: "+
			"remove it, and choose for the whole build with --features=static_link_msvcrt and -c", u.Source, named[1], named[0])
	}
	return o, nil
}

// nvccFlags is nvcc's command line for u, but for the action, the source and the output.
func (u *Unit) nvccFlags() ([]string, error) {
	o, err := u.cudaOptions()
	if err != nil {
		return nil, err
	}
	flags := slices.Concat(u.Resolution.GetNvccFlags(), gencode(u.Archs), []string{fmt.Sprintf("-std=c++%02d", o.standard)})
	if u.RDC {
		flags = append(flags, "-rdc=true")
	}
	escape := escapeForNvcc
	if u.msvc() {
		escape = toolchains.EscapeList // No POSIX shell follows.
	}
	// Defines go to nvcc itself, which keeps them from the host compiler's second pass over
	// text that is already expanded.
	for _, define := range u.Defines {
		flags = append(flags, "-D"+escape.Replace(define))
	}
	for _, flag := range slices.Concat(u.includeFlags(), o.host) {
		flags = append(flags, toolchains.PassToHost(u.Resolution.GetCompiler(), flag))
	}
	return append(flags, o.nvcc...), nil
}

// escapeForNvcc protects a define twice over: nvcc splits it at commas and takes off one level of
// backslashes, then hands it to a shell between double quotes.
var escapeForNvcc = strings.NewReplacer(`\`, `\\\\`, `$`, `\\$`, "`", "\\\\`", `,`, `\,`, `"`, `\"`)

// cxxFlags is the host compiler's command line for a file that nvcc does not see, without the
// flags that only preprocessing needs.
func (u *Unit) cxxFlags() ([]string, error) {
	o, err := u.options()
	return slices.Concat(u.Resolution.GetHostFlags(), []string{o.hostStandard()}, o.host), err
}

func (u *Unit) preprocessorFlags() []string {
	return append(prefixed("-D", u.Defines), u.includeFlags()...)
}

// HostFlags is all that the host compiler is told of the source, for a tool that parses it.
func (u *Unit) HostFlags() ([]string, error) {
	flags, err := u.cxxFlags()
	return append(u.preprocessorFlags(), flags...), err
}

func (u *Unit) includeFlags() []string {
	if u.msvc() {
		return prefixed("/I", slices.Concat(u.QuoteIncludes, u.Includes, u.SystemIncludes))
	}
	return slices.Concat(prefixed("-iquote", u.QuoteIncludes), prefixed("-I", u.Includes), prefixed("-isystem", u.SystemIncludes))
}

func prefixed(option string, values []string) []string {
	flags := make([]string, len(values))
	for i, value := range values {
		flags[i] = option + value
	}
	return flags
}

// virtualArch is the compute_X from which nvcc makes arch.
func virtualArch(arch string) string {
	_, number, _ := strings.Cut(arch, "_")
	return "compute_" + number
}

func gencode(archs []string) []string {
	flags := make([]string, len(archs))
	for i, arch := range archs {
		flags[i] = fmt.Sprintf("-gencode=arch=%s,code=%s", virtualArch(arch), arch)
	}
	return flags
}
