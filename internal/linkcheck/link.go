// Package linkcheck finds, with no GPU, the faults of a link that would otherwise show at import or
// at the first kernel launch. Prepare runs before the linker and Check after it.
package linkcheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Kind says how the linker takes an input.
type Kind string

// The kinds of input.
const (
	Object       Kind = "object"    // always linked
	Member       Kind = "member"    // an object of a library: linked if something refers to it
	Archive      Kind = "archive"   // prebuilt
	WholeArchive Kind = "whole"     // prebuilt, with every member linked
	Shared       Kind = "shared"    // a shared library that goes along with the output
	Interface    Kind = "interface" // stands for a shared library that the machine provides
)

// Input is a file that the linker reads.
type Input struct {
	Kind  Kind
	Label string // the target that it comes from
	Path  string
	// Copy, for an object from a .cu file, is where Prepare writes the version to link.
	Copy string
}

// ParseInput reads "KIND<tab>LABEL<tab>PATH", with "<tab>COPY" if there is one.
func ParseInput(text string) (Input, error) {
	fields := append(strings.Split(text, "\t"), "")
	if len(fields) < 4 || !slices.Contains([]Kind{Object, Member, Archive, WholeArchive, Shared, Interface}, Kind(fields[0])) {
		return Input{}, fmt.Errorf("%q is not a kind of input, a label and a path, with tabs between them", text)
	}
	return Input{Kind: Kind(fields[0]), Label: fields[1], Path: fields[2], Copy: fields[3]}, nil
}

// Link describes one link.
type Link struct {
	Label  string
	Inputs []Input  // in the linker's order
	Flags  []string // all that the compiler driver gets besides the inputs
	// Library says that the output is a shared object.
	Library bool
	// Exported holds patterns of the symbols that a shared object exports. With none, it exports
	// all but the C++ names.
	Exported []string
	// Module is the import name of a Python module.
	Module string
	// Compiler is the driver that links, and Python the interpreter that will load the output.
	Compiler, Python string
	// Disabled names rules that are switched off.
	Disabled []string
}

// The rules.
const (
	ruleTwin      = "kernel-twin"
	rulePIC       = "non-pic"
	ruleUndefined = "undefined-symbol"
	ruleVersion   = "symbol-version"
	ruleInit      = "init-symbol"
	ruleRuntime   = "one-runtime"
	ruleRunPath   = "run-path"
	ruleDriver    = "driver-stub"
)

// maxListed bounds the findings of one rule, and the items in one message.
const maxListed = 10

// Finding is one fault.
type Finding struct {
	Rule, Message string
	// Doubtful marks a fault that the linker may yet remove with the dead code around it.
	Doubtful bool
}

func found(rule, format string, args ...any) Finding {
	return Finding{Rule: rule, Message: fmt.Sprintf(format, args...)}
}

// Report formats the findings of rules that are on. It returns the doubtful ones as text, and the
// others as an error.
func (l *Link) Report(findings []Finding) (string, error) {
	var notes, faults []string
	count := map[string]int{}
	for _, f := range findings {
		if count[f.Rule]++; slices.Contains(l.Disabled, f.Rule) || count[f.Rule] > maxListed {
			continue
		}
		text := fmt.Sprintf("%s: %s: %s\n", l.Label, f.Rule, strings.ReplaceAll(f.Message, "\n", "\n    "))
		if f.Doubtful {
			notes = append(notes, text)
		} else {
			faults = append(faults, text)
		}
	}
	if len(faults) == 0 {
		return strings.Join(notes, ""), nil
	}
	return strings.Join(notes, ""), errors.New(strings.TrimSuffix(strings.Join(faults, ""), "\n"))
}

// Prepare writes the Copy of each input that has one, with kernels kept apart from host functions
// of the same name. It reports what the linker would either accept wrongly or refuse unclearly.
func (l *Link) Prepare() ([]Finding, error) {
	g, err := load(l.Inputs)
	defer g.close()
	if err != nil {
		return nil, err
	}
	renames, findings, err := g.separateTwins()
	if err != nil {
		return nil, err
	}
	for _, u := range g.units {
		if err := u.writeCopy(renames[u]); err != nil {
			return nil, err
		}
	}
	for _, check := range []func(*graph) ([]Finding, error){l.checkPIC, l.checkUndefinedEarly} {
		more, err := check(g)
		if err != nil {
			return nil, err
		}
		findings = append(findings, more...)
	}
	return findings, nil
}

// list joins items for a message.
func list(items []string) string {
	if len(items) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxListed], ", "), len(items)-maxListed)
	}
	return strings.Join(items, ", ")
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
