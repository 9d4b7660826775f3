// Package spec is what a build description, such as setup.py or CMakeLists.txt, says about a project.
//
// Paths are relative to the repository's root, with forward slashes. The root itself is "".
package spec

import (
	"encoding/hex"
	"fmt"
	"path"
	"regexp"
	"strings"
)

// Kind is what a target builds.
type Kind int

// The kinds of target.
const (
	Library Kind = iota
	Program
	Test
	Module // for Python to import or load
)

// Target is one library, program or module.
type Target struct {
	Name    string // of a Module, the dotted import name
	Kind    Kind
	Dir     string // the folder of the description that declares it
	Origin  string // file:line
	Sources []string
	// Open means that the source list could not be evaluated in full.
	Open bool
	// Installed means that a Module has only its last name, since the package is chosen at installation.
	Installed bool
	Options
	PublicDefines []string
	Links         []string // names of other targets
	LimitedAPI    string
	SwigOpts      []string
	// Doubts are the origins of include folders that could not be evaluated.
	Doubts []string
}

// Template is a file that the description writes from another by replacing text.
type Template struct {
	Input, Output string
	Substitutions map[string]string
	// Doubts are the origins of values that could not be evaluated, and are empty.
	Doubts []string
}

// Python says which Python files make up the distribution.
type Python struct {
	Root        string   // the folder of the top-level packages
	Packages    []string // dotted; nil if they are not listed
	Modules     []string
	PackageData []string // patterns below Root
	Requires    []string // distribution names
}

// Project is an evaluated description.
type Project struct {
	Name      string
	Targets   []*Target
	Templates []Template
	Python    Python
	// Subprojects are folders that can be built on their own.
	Subprojects []string
	// Notes say what could not be evaluated, as "file:line: rule: message".
	Notes []string
}

// Root stands for the repository's root while a description is evaluated, and Outside for any
// place that is not in it, such as the toolkit.
const (
	Root    = "/__workspace__"
	Outside = "/__outside__"
)

// Abs returns the path that a description sees for a path of the repository.
func Abs(rel string) string { return path.Join(Root, rel) }

// Rel returns the repository's path for p, as a description in dir wrote it, and whether p is in
// the repository.
func Rel(dir, p string) (string, bool) {
	if p = strings.ReplaceAll(p, `\`, "/"); !path.IsAbs(p) {
		p = path.Join(Root, dir, p)
	}
	rest, ok := strings.CutPrefix(path.Clean(p)+"/", Root+"/")
	return strings.TrimSuffix(rest, "/"), ok
}

// Hole returns the text that stands for a value that was not evaluated at origin.
func Hole(origin string) string { return "\x00" + hex.EncodeToString([]byte(origin)) + "\x00" }

var hole = regexp.MustCompile("\x00([0-9a-fA-F]*)\x00?")

// HoleOrigin returns the origin of the first hole in s, and whether there is one.
func HoleOrigin(s string) (string, bool) {
	if strings.IndexByte(s, 0) < 0 {
		return "", false
	}
	origin, _ := hex.DecodeString(hole.FindStringSubmatch(s)[1]) // a hole that was cut gives a part
	return string(origin), true
}

// WithoutHoles returns s with each hole as empty text.
func WithoutHoles(s string) string {
	if strings.IndexByte(s, 0) < 0 {
		return s
	}
	return hole.ReplaceAllString(s, "")
}

// Plain returns s as a build should see it: with no holes, and with paths from the repository's root.
func Plain(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(WithoutHoles(s), Root+"/", ""), Root, ".")
}

// Notef records something that the user should know.
func (p *Project) Notef(origin, rule, format string, args ...any) {
	p.Notes = append(p.Notes, origin+": "+rule+": "+fmt.Sprintf(format, args...))
}

// Settle is the advice that ends a note about a value that was not evaluated.
const Settle = "give the variable a value with `# gazelle:cuda_option NAME=VALUE`"

// Add appends a target whose paths are as the description in t.Dir wrote them. It makes them
// relative to the repository, and deals with the holes in them and in the flags.
func (p *Project) Add(t *Target) {
	sources, dirs := t.Sources, t.IncludeDirs
	t.Sources, t.IncludeDirs = nil, nil
	for _, source := range sources {
		if origin, ok := HoleOrigin(source); ok {
			t.Open = true
			p.Notef(origin, "not-evaluated", "a source of %s depends on this line, so it takes the sources that no other target lists; %s", t.Name, Settle)
		} else if rel, ok := Rel(t.Dir, source); ok {
			t.Sources = AppendNew(t.Sources, rel)
		} else {
			p.Notef(t.Origin, "outside-workspace", "%s lists %s, which is not in the workspace; make a target of it and add that to deps with `# keep`", t.Name, path.Base(source))
		}
	}
	for _, dir := range dirs {
		if origin, ok := HoleOrigin(dir); ok {
			t.Doubts = AppendNew(t.Doubts, origin)
		} else if rel, ok := Rel(t.Dir, dir); ok {
			t.IncludeDirs = AppendNew(t.IncludeDirs, rel)
		}
	}
	for _, list := range []*[]string{&t.Defines, &t.PublicDefines, &t.Nvcc, &t.Host, &t.Link, &t.Libraries, &t.LeftOut, &t.SwigOpts} {
		var kept []string
		for _, flag := range *list {
			origin, open := HoleOrigin(flag)
			flag = Plain(flag)
			name, _, assigns := strings.Cut(flag, "=")
			switch {
			case open && assigns && (list == &t.Defines || list == &t.PublicDefines || strings.HasPrefix(flag, "-D")):
				p.Notef(origin, "not-evaluated", "the macro %s depends on this line, whose value is left out of it; %s", strings.TrimPrefix(name, "-D"), Settle)
			case open:
				p.Notef(origin, "not-evaluated", "a flag depends on this line and is left out; %s", Settle)
				continue
			case strings.Contains(flag, Outside):
				continue
			}
			kept = append(kept, flag)
		}
		*list = kept
	}
	if len(t.LeftOut) > 0 {
		p.Notef(t.Origin, "not-evaluated", "the link of %s lacks %q; if it needs them, add flags to linkopts and a cc_import of each file to deps, with `# keep`", t.Name, t.LeftOut)
	}
	p.Targets = append(p.Targets, t)
}
