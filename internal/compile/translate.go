package compile

import (
	"fmt"
	"slices"
	"strings"

	"rules_cudaext/toolchains"
)

const useNvcc = "or build with --@rules_cudaext//cuda:compiler=nvcc"

// translation gives clang's form of one nvcc option. Exactly one of flags, each and values applies.
type translation struct {
	// names are the option's spellings. A name of one letter may have its value attached.
	names []string
	// flags stand for an option that takes no value.
	flags []string
	// each stands for one item of an option's comma-separated value.
	each func(item string) []string
	// values lists what stands for each value that has a meaning.
	values map[string][]string
	// parsed says that the option's flags can change how a source is parsed.
	parsed bool
	// macro is one that nvcc defines under the option.
	macro string
}

func after(words ...string) func(string) []string {
	return func(item string) []string { return append(slices.Clone(words), item) }
}

func nothing(string) []string { return nil }

func hostSide(flags ...string) []string {
	var words []string
	for _, flag := range flags {
		words = append(words, toolchains.ForClang(flag)...)
	}
	return words
}

// translations are all the nvcc options that mean something to clang. docs/toolchains.md lists them.
var translations = []translation{
	{names: []string{"-D", "--define-macro"}, each: after("-D"), parsed: true},
	{names: []string{"-U", "--undefine-macro"}, each: after("-U"), parsed: true},
	{names: []string{"-I", "--include-path"}, each: after("-I"), parsed: true},
	{names: []string{"-isystem", "--system-include"}, each: after("-isystem"), parsed: true},
	{names: []string{"-include", "--pre-include"}, each: after("-include"), parsed: true},

	{names: []string{"-O", "--optimize"}, each: func(level string) []string { return hostSide("-O" + level) }},
	{names: []string{"-g", "--debug"}, flags: []string{"-Xarch_host", "-g"}},
	{names: []string{"-G", "--device-debug"}, flags: toolchains.ClangDeviceDebug},
	{names: []string{"-lineinfo", "--generate-line-info"}, flags: []string{"-Xarch_device", "-gline-directives-only"}},

	// Not -ffast-math, which also assumes that there is no infinity and no NaN.
	{names: []string{"-use_fast_math", "--use_fast_math"}, flags: []string{"-fgpu-flush-denormals-to-zero", "-fgpu-approx-transcendentals", "-Xarch_device", "-fapprox-func"}},
	{names: []string{"-ftz", "--ftz"}, values: map[string][]string{"true": {"-fgpu-flush-denormals-to-zero"}, "false": {"-fno-gpu-flush-denormals-to-zero"}}},
	{names: []string{"-fmad", "--fmad"}, values: map[string][]string{"true": nil, "false": {"-Xarch_device", "-ffp-contract=off", "-Xcuda-ptxas", "--fmad=false"}}},
	{names: []string{"-default-stream", "--default-stream"}, values: map[string][]string{"legacy": nil, "null": nil, "per-thread": {"-Xclang", "-fgpu-default-stream=per-thread", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"}}},
	{names: []string{"-maxrregcount", "--maxrregcount"}, each: after("-Xcuda-ptxas", "--maxrregcount", "-Xcuda-ptxas")},
	{names: []string{"-res-usage", "--resource-usage"}, flags: []string{"-Xcuda-ptxas", "-v"}},

	{names: []string{"-Xcompiler", "--compiler-options"}, each: func(item string) []string { return hostSide(strings.Fields(item)...) }, parsed: true},
	{names: []string{"-Xptxas", "--ptxas-options"}, each: after("-Xcuda-ptxas")},
	{names: []string{"-Xfatbin", "--fatbin-options"}, each: after("-Xcuda-fatbinary")},
	{names: []string{"-w", "--disable-warnings"}, flags: []string{"-w"}},
	{names: []string{"-Werror", "--Werror"}, values: map[string][]string{"all-warnings": {"-Werror"}}},
	{names: []string{"-Wno-deprecated-declarations", "--Wno-deprecated-declarations"}, flags: []string{"-Wno-deprecated-declarations"}},

	// clang always does what these ask for.
	{names: []string{"-expt-relaxed-constexpr", "--expt-relaxed-constexpr"}, macro: "__CUDACC_RELAXED_CONSTEXPR__"},
	{names: []string{"-extended-lambda", "--extended-lambda", "-expt-extended-lambda", "--expt-extended-lambda"}, macro: "__CUDACC_EXTENDED_LAMBDA__"},
	{names: []string{"-static-global-template-stub", "--static-global-template-stub"}, values: map[string][]string{"false": nil}},
	// These change only nvcc's own messages and speed.
	{names: []string{"-Wno-deprecated-gpu-targets", "--Wno-deprecated-gpu-targets"}},
	{names: []string{"-diag-suppress", "--diag-suppress", "-t", "--threads"}, each: nothing},
}

// findTranslation looks up one word of nvcc's command line, and returns the value that it holds.
func findTranslation(word string) (t translation, value string, found bool) {
	name, value, _ := strings.Cut(word, "=")
	for _, t := range translations {
		if slices.Contains(t.names, name) {
			return t, value, true
		}
	}
	for _, t := range translations {
		if value, attached := strings.CutPrefix(word, t.names[0]); attached && len(t.names[0]) == 2 && t.each != nil {
			return t, value, true
		}
	}
	return translation{}, "", false
}

// translateFirst gives clang's flags for the first of nvcc's options, and returns the other options.
func translateFirst(options []string) (t translation, flags, rest []string, err error) {
	option, rest := options[0], options[1:]
	t, value, known := findTranslation(option)
	if value == "" && (t.each != nil || t.values != nil) {
		if len(rest) == 0 {
			return t, nil, nil, fmt.Errorf("the nvcc option %s lacks its value: add it to copts", option)
		}
		value, rest = rest[0], rest[1:]
		option += " " + value
	}
	flags = t.flags
	switch {
	case t.values != nil:
		flags, known = t.values[value]
	case t.each != nil:
		for _, item := range splitList(value) {
			flags = append(flags, t.each(item)...)
		}
	case value != "":
		known = false
	}
	if !known {
		err = fmt.Errorf("the nvcc option %s, from copts or a dependency, has no meaning for clang: "+
			`put it in a select() on "@rules_cudaext//cuda:compiler_nvcc", give clang's own options in host_copts, %s`, option, useNvcc)
	}
	return t, flags, rest, err
}

// translate turns nvcc's options into clang's, and refuses by name one that has no translation.
func translate(options []string) ([]string, error) {
	var all []string
	for len(options) > 0 {
		_, flags, rest, err := translateFirst(options)
		if err != nil {
			return nil, err
		}
		all, options = append(all, flags...), rest
	}
	return all, nil
}

// ParserFlags returns the flags under which clang sees a source as nvcc does under options.
// It passes over the options that do not bear on that, and over those that it does not know.
func ParserFlags(options []string) []string {
	var all []string
	for len(options) > 0 {
		t, flags, rest, _ := translateFirst(options)
		if options = rest; t.parsed {
			all = append(all, flags...)
		} else if t.macro != "" {
			all = append(all, "-D", t.macro)
		}
	}
	return all
}

// splitList reads a value as nvcc does: commas part it, except between double quotes, and a
// backslash protects the next character.
func splitList(value string) []string {
	items, quoted := []string{""}, false
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '"':
			quoted = !quoted
		case c == ',' && !quoted:
			items = append(items, "")
		case c == '\\' && i+1 < len(value):
			i++
			fallthrough
		default:
			items[len(items)-1] += value[i : i+1]
		}
	}
	return items
}
