// Package toolchains decides how a CUDA toolkit, a host compiler and torch are used together.
//
// The deciding functions are pure: they take probed facts and give a choice with its reason.
// The packages below this one find, fetch and probe the things that the facts describe.
package toolchains

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/toolchains/schema"
)

var (
	shellWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	// EscapeList protects one item of an nvcc option's comma-separated value.
	EscapeList = strings.NewReplacer(`\`, `\\`, `,`, `\,`, `"`, `\"`)
)

// Xcompiler returns the nvcc argument that hands flag, unchanged, to the host compiler.
//
// nvcc reads the value twice: as a comma-separated list with backslash escapes, and then,
// pasted into a command line, through the shell.
func Xcompiler(flag string) string {
	if !shellWord.MatchString(flag) {
		flag = "'" + strings.ReplaceAll(flag, "'", `'\''`) + "'"
	}
	return "-Xcompiler=" + EscapeList.Replace(flag)
}

// quoteRun is a double quote or the end of a word, with the backslashes that would escape it.
var quoteRun = regexp.MustCompile(`(\\*)("|$)`)

// PassToHost is Xcompiler for any host compiler. A Windows program splits its own command line,
// and knows only double quotes.
func PassToHost(compiler *schema.Compiler, flag string) string {
	if compiler.GetFamily() != schema.Compiler_MSVC || shellWord.MatchString(flag) {
		return Xcompiler(flag)
	}
	escaped := quoteRun.ReplaceAllStringFunc(flag, EscapeList.Replace)
	return "-Xcompiler=" + EscapeList.Replace(`"`+escaped+`"`)
}

// HostFlags is a C++ toolchain's command line with the language standard taken out.
type HostFlags struct {
	Flags []string
	// Standard is 0 if the command line names none.
	Standard int32
	GNU      bool
}

var (
	standardFlag = regexp.MustCompile(`^(?:--?std=|[-/]std:)(c|gnu)\+\+(\w+)$`)
	// standards maps each name that compilers have for a standard to its number.
	standards = map[string]int32{
		"98": 3, "03": 3, "0x": 11, "11": 11, "1y": 14, "14": 14, "1z": 17, "17": 17,
		"2a": 20, "20": 20, "2b": 23, "23": 23, "2c": 26, "26": 26, "latest": 23,
	}
)

// ParseHostFlags takes the standard out of flags; the last one named wins, as in the compiler.
func ParseHostFlags(flags []string) (HostFlags, error) {
	var parsed HostFlags
	for _, flag := range flags {
		match := standardFlag.FindStringSubmatch(flag)
		switch {
		case match != nil:
			standard, ok := standards[match[2]]
			if !ok {
				return HostFlags{}, fmt.Errorf("%s names no C++ standard; write one such as -std=c++17", flag)
			}
			parsed.Standard, parsed.GNU = standard, match[1] == "gnu"
		case flag != "":
			parsed.Flags = append(parsed.Flags, flag)
		}
	}
	return parsed, nil
}

// notThroughNvcc lists the host flags that suit C++ files but break the code that nvcc generates.
var notThroughNvcc = []struct {
	flag *regexp.Regexp
	why  string
}{
	{regexp.MustCompile(`^(-W?pedantic|-pedantic-errors|-Werror=pedantic)$`), "nvcc's generated code has line markers, which it rejects"},
	{regexp.MustCompile(`^-W(error=)?old-style-cast$`), "nvcc rewrites casts in the old style"},
	{regexp.MustCompile(`^(-flto(=.*)?|/GL)$`), "each object defines its device code under one local name, and those collide when objects are merged"},
	{regexp.MustCompile(`^/showIncludes$`), "nvcc lists the headers itself"},
}

// forNvcc returns the flags that nvcc may pass on, and adds a reason for each one left out.
func forNvcc(flags []string, why *Reasons) []string {
	return slices.DeleteFunc(slices.Clone(flags), func(flag string) bool {
		for _, rule := range notThroughNvcc {
			if rule.flag.MatchString(flag) {
				why.Add("host flag", flag+" is left out for .cu files", rule.why)
				return true
			}
		}
		return false
	})
}
