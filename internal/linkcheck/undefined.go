package linkcheck

import (
	"debug/elf"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// fromProcess holds the prefixes of what the interpreter, or a sanitizer's runtime, provides.
var fromProcess = []string{"Py", "_Py", "__Py", "__asan_", "__hwasan_", "__lsan_", "__msan_", "__tsan_", "__ubsan_", "__sanitizer_", "__sancov_"}

// checkUndefined finds what a shared object needs and its own libraries lack. That another library
// in the process happens to have it does not count.
func (o *linked) checkUndefined() ([]Finding, error) {
	if !o.complete {
		return nil, nil // A library that was not found may define anything.
	}
	missing := map[string]bool{}
	for _, s := range o.symbols {
		// The linker found each symbol that has a version, and checkVersions covers the rest.
		if s.Requires() && s.Version == nil && !hasPrefix(s.Name, fromProcess...) {
			missing[s.Name] = true
		}
	}
	var libraries []*library
	for _, name := range slices.Sorted(maps.Keys(o.loaded)) {
		libraries = append(libraries, o.loaded[name])
	}
	if dropDefined(missing, libraries); len(missing) == 0 {
		return nil, nil
	}
	g, err := load(o.Inputs)
	defer g.close()
	if err != nil {
		return nil, err
	}
	e := explainer{g, g.users(), o.declared}
	names := slices.Sorted(maps.Keys(missing))
	var findings []Finding
	for _, name := range names[:min(len(names), maxListed)] {
		cause := e.cause(name)
		if cause == "" {
			cause = "Add the library that defines it to deps, or its source file to srcs."
		}
		findings = append(findings, e.finding(name, cause))
	}
	if more := len(names) - maxListed; more > 0 {
		findings[maxListed-1].Message += fmt.Sprintf("\n%d more symbols are undefined.", more)
	}
	return findings, nil
}

// fromToolchain holds the prefixes of C++ names that the toolchain's libraries define: those in std
// and the ABI's namespaces, operators new and delete, and type information.
var fromToolchain = []string{"_ZS", "_ZNS", "_ZNKS", "_ZNVS", "_ZNRS", "_ZNOS", "_ZNKRS", "_ZN9__gnu", "_ZNK9__gnu", "_ZN11__gnu", "_ZNK11__gnu", "_ZN10__cxx", "_ZNK10__cxx", "_Zn", "_Zd", "_ZT", "_ZG"}

// checkUndefinedEarly covers what the linker itself refuses, so that checkUndefined never sees it:
// all that a program lacks, and hidden symbols. It speaks only where it knows the cause.
func (l *Link) checkUndefinedEarly(g *graph) ([]Finding, error) {
	if g.partial || l.hasUnseenLibraries() || l.hasFlag("unresolved-symbols", "--wrap") {
		return nil, nil
	}
	missing := map[string]bool{}
	for _, u := range g.linkedUnits() {
		for i := range u.symbols {
			s := &u.symbols[i]
			if !s.Requires() || l.Library && s.Visibility == elf.STV_DEFAULT || len(g.definers[s.Name]) > 0 {
				continue
			}
			if strings.HasPrefix(s.Name, "_Z") && !hasPrefix(s.Name, fromToolchain...) || cudaTarget(s.Name) != "" || hasPrefix(s.Name, deviceLinkSymbol) {
				missing[s.Name] = true
			}
		}
	}
	if len(missing) == 0 {
		return nil, nil
	}
	libraries, all, err := l.declaredLibraries()
	if err != nil || !all {
		return nil, err
	}
	dropDefined(missing, libraries)
	e := explainer{g, g.users(), libraries}
	names := slices.Sorted(maps.Keys(missing))
	var findings []Finding
	for _, name := range names[:min(len(names), maxListed)] {
		if cause := e.cause(name); cause != "" {
			f := e.finding(name, cause)
			f.Doubtful = l.dropsDeadCode() || l.hasFlag(name)
			findings = append(findings, f)
		}
	}
	return findings, nil
}
