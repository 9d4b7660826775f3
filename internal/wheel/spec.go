// Package wheel packs extensions and Python files into a wheel whose tags and requirements follow
// from the binaries in it, and states the same requirements for conda.
package wheel

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Spec is what the cuda_wheel rule knows.
type Spec struct {
	Label        string
	Distribution string
	Version      string
	Summary      string
	Readme       string // a path
	// Metadata holds further fields of the core metadata.
	Metadata map[string][]string
	// Scripts maps commands to "module:function".
	Scripts map[string]string
	// Requires has the user's own requirements, and Imported the distributions that the Python code depends on.
	Requires, Imported []string
	// Roots are the import folders, as paths in runfiles.
	Roots      []string
	Files      []File
	Extensions []Extension
	// Packages are the distributions that the extensions were compiled against.
	Packages []Package
	// Headers are those in which NVIDIA's libraries state their versions.
	Headers []string
}

// File is a Python source or a data file.
type File struct {
	Path, Runfile string
	// Roots are the import folders of the target that has the file. They come before all others.
	Roots []string
}

// Extension is a python_extension.
type Extension struct {
	Path       string
	Module     string // dotted
	Kind       string
	LimitedAPI string
	Cudart     string // static, shared, dependency or none
	Toolkit    string // its version
	Preload    []string
	// Libraries are the shared libraries that it was linked with.
	Libraries []string
}

// Package is a distribution with C++ headers.
type Package struct {
	Name, Version string
	// Libraries are the shared libraries that it brings.
	Libraries []string
}

var (
	validName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$`)
	// validVersion is the normal form of PEP 440, which a wheel's file name must have.
	validVersion     = regexp.MustCompile(strings.ReplaceAll(`^([1-9]\d*!)?N(\.N)*((a|b|rc)N)?(\.postN)?(\.devN)?(\+[a-z0-9]+(\.[a-z0-9]+)*)?$`, "N", `(0|[1-9]\d*)`))
	validRequirement = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9._-]*) *(\[[^\]]*\])? *((?:[<>]=?|[=!~]=)[^;\r\n]*)?(;[^\r\n]+)?$`)
	validField       = regexp.MustCompile(`^[A-Za-z][A-Za-z-]*$`)
	validScript      = regexp.MustCompile(`^\w[\w.-]* = [\w.]+:[\w.]+$`)
)

// ownFields are written from the rule's other attributes.
var ownFields = []string{"metadata-version", "name", "version", "summary", "requires-dist", "description", "description-content-type"}

func (s *Spec) validate() error {
	var errs []error
	refuse := func(format string, args ...any) { errs = append(errs, fmt.Errorf(format, args...)) }
	if !validName.MatchString(s.Distribution) {
		refuse("distribution is %q: use letters and digits, with '.', '_' or '-' between them", s.Distribution)
	}
	if !validVersion.MatchString(s.Version) {
		refuse(`version is %q: write it in the normal form of PEP 440, such as "1.2.0", "1.2.0rc1" or "1.2.0+cu130"`, s.Version)
	}
	if strings.ContainsAny(s.Summary, "\r\n") {
		refuse("summary has several lines: put the long text in a file, and name that in readme")
	}
	for _, requirement := range s.Requires {
		if !validRequirement.MatchString(requirement) {
			refuse(`requires has %q: write a name and its versions, such as "scipy>=1.11"`, requirement)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(s.Metadata)) {
		if !validField.MatchString(field) || strings.ContainsAny(strings.Join(s.Metadata[field], ""), "\r\n") {
			refuse(`metadata has %q: write a field of the core metadata, such as "Author", with values of one line`, field)
		} else if slices.Contains(ownFields, strings.ToLower(field)) {
			refuse("metadata has %q: use the attributes distribution, version, summary, requires and readme", field)
		}
	}
	for _, script := range s.scriptLines() {
		if !validScript.MatchString(script) {
			refuse(`scripts has %q: write {"command": "module:function"}`, script)
		}
	}
	if len(s.Files)+len(s.Extensions) == 0 {
		refuse("deps has nothing to pack: name a py_library or a python_extension")
	}
	return errors.Join(errs...)
}

func (s *Spec) scriptLines() []string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(s.Scripts)) {
		lines = append(lines, name+" = "+s.Scripts[name])
	}
	return lines
}

// place returns the file's path in the wheel: below the innermost import folder that holds it, or
// else below its repository.
func (s *Spec) place(f File) string {
	for _, roots := range [][]string{f.Roots, s.Roots} {
		best := ""
		for _, root := range roots {
			if strings.HasPrefix(f.Runfile, root+"/") && len(root) > len(best) {
				best = root
			}
		}
		if best != "" {
			return f.Runfile[len(best)+1:]
		}
	}
	_, path, _ := strings.Cut(f.Runfile, "/")
	return path
}
