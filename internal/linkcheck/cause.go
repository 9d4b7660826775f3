package linkcheck

import (
	"debug/elf"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"rules_cudaext/internal/objfile"
)

const deviceLinkSymbol = "__cudaRegisterLinkedBinary"

const crossFileLaunch = `Since CUDA 13, a template kernel can be launched only in a file that has its definition.
Move the launch there, or set rdc = True on both targets, or add -static-global-template-stub=false to the copts of both.`

// cudaFunctions maps the names of CUDA's C functions to the targets in @cuda that have them.
var cudaFunctions = regexp.MustCompile(`^(?:(?P<cublas>cublas)|(?P<cusolver>cusolver)|(?P<cusparse>cusparse)|(?P<cufft>cufft)|(?P<curand>curand)|` +
	`(?P<cudnn>cudnn)|(?P<nccl>nccl)|(?P<nvrtc>nvrtc)|(?P<nvjpeg>nvjpeg)|(?P<npp>npp[is]?)|(?P<nvjitlink>(?:__)?nvJitLink)|(?P<cufile>cuFile)|` +
	`(?P<cudart>(?:__)?cuda)|(?P<driver>cu))[A-Z]`)

func cudaTarget(symbol string) string {
	for i, group := range cudaFunctions.FindStringSubmatch(symbol) {
		if i > 0 && group != "" {
			return cudaFunctions.SubexpNames()[i]
		}
	}
	return ""
}

// readable demangles a symbol. Names are cut at 4 KiB, since they can grow exponentially.
func readable(symbol string, options ...demangle.Option) string {
	return demangle.Filter(symbol, append(options, demangle.MaxLength(12))...)
}

var abiTag = regexp.MustCompile(`\[abi:\w+\]`)

// baseName is a qualified name with no template arguments, parameters or ABI tags.
func baseName(symbol string) string {
	return abiTag.ReplaceAllString(readable(symbol, demangle.NoParams, demangle.NoTemplateParams), "")
}

// explainer finds the likely cause of an undefined symbol in what else the link has.
type explainer struct {
	graph     *graph
	users     map[string][]*unit
	libraries []*library
}

func (e explainer) finding(name, cause string) Finding {
	usedBy := ""
	if users := e.users[name]; len(users) > 0 {
		usedBy = fmt.Sprintf(", and %s uses it", users[0])
	}
	return found(ruleUndefined, "%s is undefined%s.\n%s", readable(name), usedBy, cause)
}

// relative is a definition with the same base name as an undefined symbol.
type relative struct {
	symbol string
	where  fmt.Stringer
	local  bool
}

func (e explainer) relatives(name string) []relative {
	base := baseName(name)
	word := strings.TrimPrefix(base[strings.LastIndex(base, ":")+1:], "~")
	var relatives []relative
	scan := func(symbols []objfile.Symbol, where fmt.Stringer) {
		for _, s := range symbols {
			// Demangling is slow, and few names hold the word.
			if s.Section != objfile.Undefined && s.Type != elf.STT_FILE && strings.Contains(s.Name, word) && baseName(s.Name) == base {
				relatives = append(relatives, relative{s.Name, where, s.Bind == elf.STB_LOCAL})
			}
		}
	}
	for _, u := range e.graph.units {
		// An unreadable member only gives no hint. One that the link needs was reported before.
		if u.read() == nil {
			scan(u.symbols, u)
		}
	}
	for _, lib := range e.libraries {
		scan(lib.symbols, lib)
	}
	return relatives
}

// cause returns "" if nothing points to one.
func (e explainer) cause(name string) string {
	if hasPrefix(name, deviceLinkSymbol) {
		return "That file was compiled as relocatable device code, and is not part of the device link.\nBuild it in a cuda_library with rdc = True, or import it as an archive, with cc_import(static_library = ...)."
	}
	launched := slices.ContainsFunc(e.users[name], func(u *unit) bool {
		return u.imports(pushLaunch) && slices.ContainsFunc(u.symbols, func(s objfile.Symbol) bool { return s.Name == name && s.Visibility == elf.STV_HIDDEN })
	})
	if cause := compare(name, e.relatives(name), launched); cause != "" {
		return cause
	}
	if target := cudaTarget(name); target != "" {
		for _, lib := range e.libraries {
			if strings.HasPrefix(strings.ToLower(lib.name()), "lib"+target+".so") {
				return fmt.Sprintf("%s lacks it, and so is older than the header that declares it.\nTake the header and the library from one release.", lib)
			}
		}
		return fmt.Sprintf("Add \"@cuda//:%s\" to deps.", target)
	}
	if hasPrefix(name, "GOMP_", "omp_", "__kmpc_") {
		return "It is part of OpenMP. Add -fopenmp to linkopts."
	}
	return ""
}

// withoutABI spells a demangled name the same under both of libstdc++'s string ABIs.
func withoutABI(symbol string) string {
	return strings.NewReplacer("__cxx11::", "", "[abi:cxx11]", "", " ", "").Replace(readable(symbol, demangle.Verbose))
}

// compare explains a symbol by the closest of its relatives.
func compare(name string, relatives []relative, launched bool) string {
	first := func(is func(relative) bool) (relative, bool) {
		if i := slices.IndexFunc(relatives, is); i >= 0 {
			return relatives[i], true
		}
		return relative{}, false
	}
	if r, ok := first(func(r relative) bool { return readable(r.symbol) == readable(name) }); ok {
		switch {
		case r.local && launched:
			return fmt.Sprintf("The kernel is in %s. %s", r.where, crossFileLaunch)
		case r.local:
			return fmt.Sprintf("%s defines it, but as static.", r.where)
		}
		return fmt.Sprintf("%s defines it, but comes too early in the link. Add that target to the deps of the one that uses it.", r.where)
	}
	if r, ok := first(func(r relative) bool { return withoutABI(r.symbol) == withoutABI(name) }); ok {
		theirs := 0
		if strings.Contains(r.symbol, "cxx11") {
			theirs = 1
		}
		return fmt.Sprintf("%s defines it with the other string ABI: it was compiled with -D_GLIBCXX_USE_CXX11_ABI=%d, and its user with %d.\nCompile both with the same value.", r.where, theirs, 1-theirs)
	}
	if r, ok := first(func(r relative) bool { return hasPrefix(r.symbol, "_Z") != hasPrefix(name, "_Z") && !r.local }); ok {
		return fmt.Sprintf("%s defines %s. One side has extern \"C\" and the other does not: declare it in a header that both include.", r.where, readable(r.symbol))
	}
	if r, ok := first(func(r relative) bool {
		return readable(r.symbol, demangle.NoParams) == readable(name, demangle.NoParams) && !r.local
	}); ok {
		return fmt.Sprintf("%s defines %s, with other parameters.\nMake the declaration and the definition agree. If that is a prebuilt library, its headers may be from another release.", r.where, readable(r.symbol))
	}
	if r, ok := first(func(r relative) bool { return !r.local || launched }); ok {
		cause := fmt.Sprintf("An instantiation is missing: %s has %s.\nAdd this line after the template's definition: template %s;", r.where, readable(r.symbol), readable(name))
		if launched {
			cause += "\n" + crossFileLaunch
		}
		return cause
	}
	return ""
}
