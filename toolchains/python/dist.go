package python

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/toolchains/lock"
)

// Dist is an installed distribution.
type Dist struct {
	// Name is normalised.
	Name, Version string
	// Site is the folder that it is installed in, and Info the name of its metadata folder there.
	Site, Info string
	// Requires are its Requires-Dist lines.
	Requires []string
}

// ReadSites returns the distributions in the folders. Of two with one name, the first is kept.
func ReadSites(sites ...string) (map[string]*Dist, error) {
	dists := map[string]*Dist{}
	for _, site := range sites {
		entries, err := os.ReadDir(site)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name := map[string]string{".dist-info": "METADATA", ".egg-info": "PKG-INFO"}[filepath.Ext(entry.Name())]
			if name == "" {
				continue
			}
			// Interrupted installs leave folders with no metadata, which Python ignores too.
			text, _ := os.ReadFile(filepath.Join(site, entry.Name(), name))
			dist := parseMetadata(string(text))
			if dist.Name != "" && dists[dist.Name] == nil {
				dist.Site, dist.Info = site, entry.Name()
				dists[dist.Name] = dist
			}
		}
	}
	return dists, nil
}

var distName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*`)

func parseMetadata(text string) *Dist {
	dist := &Dist{}
	for line := range strings.Lines(text) {
		if strings.TrimRight(line, "\r\n") == "" {
			break // The description follows.
		}
		field, value, _ := strings.Cut(line, ":")
		switch value = strings.TrimSpace(value); field {
		case "Name":
			dist.Name = lock.Normalize(distName.FindString(value))
		case "Version":
			dist.Version = value
		case "Requires-Dist":
			dist.Requires = append(dist.Requires, value)
		}
	}
	return dist
}

// Cython prefers x.cython-30.pxd to x.pxd, and NumPy 2.5 has its declarations in that form alone.
var cythonDeclaration = regexp.MustCompile(`^[\w/]+(\.cython-\d+)?\.px[di]$`)

// Contents returns the entries of its site that hold its files, and its files for Cython's cimport.
func (d *Dist) Contents() (entries, declarations []string, err error) {
	tops, cython := map[string]bool{d.Info: true}, map[string]bool{}
	record, err := os.Open(filepath.Join(d.Site, d.Info, "RECORD"))
	if errors.Is(err, fs.ErrNotExist) {
		// System packages have no RECORD, so that pip cannot remove them.
		text, _ := os.ReadFile(filepath.Join(d.Site, d.Info, "top_level.txt"))
		for _, name := range append(strings.Fields(string(text)), strings.ReplaceAll(d.Name, "-", "_")) {
			tops[name], tops[name+".py"] = true, true
		}
		return d.existing(tops), nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer func() { _ = record.Close() }()
	reader := csv.NewReader(record)
	reader.FieldsPerRecord, reader.ReuseRecord, reader.LazyQuotes = -1, true, true
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return d.existing(tops), d.existing(cython), nil
		} else if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", record.Name(), err)
		}
		top, rest, _ := strings.Cut(row[0], "/")
		if strings.HasSuffix(top, ".data") && (strings.HasPrefix(rest, "purelib/") || strings.HasPrefix(rest, "platlib/")) {
			top = strings.Split(rest, "/")[1] // Where the store unpacks it.
		}
		tops[top] = true
		if strings.Contains(row[0], ".px") && cythonDeclaration.MatchString(row[0]) {
			cython[row[0]] = true
		}
	}
}

func (d *Dist) existing(names map[string]bool) []string {
	var tops []string
	for name := range names {
		if _, err := os.Stat(filepath.Join(d.Site, name)); err == nil && filepath.IsLocal(name) && name != "." && name != "__pycache__" {
			tops = append(tops, name)
		}
	}
	slices.Sort(tops)
	return tops
}

// Script is a command that a distribution installs.
type Script struct{ Name, Module, Function string }

var scriptLine = regexp.MustCompile(`^(\w[\w.+-]*)\s*=\s*([\w.]+)\s*:\s*([\w.]+)`)

// Scripts returns its console scripts.
func (d *Dist) Scripts() []Script {
	text, _ := os.ReadFile(filepath.Join(d.Site, d.Info, "entry_points.txt")) // Most have none.
	var scripts []Script
	section := ""
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			section = line
		} else if match := scriptLine.FindStringSubmatch(line); match != nil && section == "[console_scripts]" {
			scripts = append(scripts, Script{match[1], match[2], match[3]})
		}
	}
	return scripts
}

var requirement = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?[^;]*(?:;(.*))?$`)

// Closure returns root and all that it requires, root first. Load is given the names that each
// round finds, and returns those distributions that there are.
func (i *Interpreter) Closure(root string, load func(names []string) (map[string]*Dist, error)) ([]*Dist, error) {
	type want struct{ name, extra string }
	var closure []*Dist
	seen := map[want]bool{{root, ""}: true}
	for round := []want{{root, ""}}; len(round) > 0; {
		var names []string
		for _, w := range round {
			names = append(names, w.name)
		}
		slices.Sort(names)
		dists, err := load(slices.Compact(names))
		if err != nil {
			return nil, err
		}
		var next []want
		for _, w := range round {
			dist := dists[w.name]
			if dist == nil {
				continue
			}
			if w.extra == "" {
				closure = append(closure, dist)
			}
			for _, line := range dist.Requires {
				match := requirement.FindStringSubmatch(line)
				if match == nil {
					continue
				}
				if applies, err := i.Applies(match[3], w.extra); err != nil {
					return nil, fmt.Errorf("%s: %w", filepath.Join(dist.Site, dist.Info), err)
				} else if !applies {
					continue
				}
				for extra := range strings.SplitSeq(","+match[2], ",") {
					if found := (want{lock.Normalize(match[1]), strings.TrimSpace(extra)}); !seen[found] {
						seen[found], next = true, append(next, found)
					}
				}
			}
		}
		round = next
	}
	return closure, nil
}
