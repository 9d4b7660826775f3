package lock

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/cuda/locks"
)

// Requirements is a pip requirements file in which everything is pinned and hashed.
type Requirements struct {
	// Origin names the file, for messages.
	Origin string
	Pins   []Pin
	// Options are the file's own options for pip, such as an extra index.
	Options []string
}

// Pin is one requirement.
type Pin struct {
	// Name is normalised.
	Name, Version string
	// Marker is the condition under which it applies; empty for always.
	Marker string
	Hashes []string
}

const mendRequirements = "Pin and hash every package with `cudaext lock --requirements=requirements.in --out=requirements.lock`"

var (
	comment     = regexp.MustCompile(`(^|\s)#.*`)
	hashOption  = regexp.MustCompile(`\s--hash[= ]\s*(\S+)`)
	pinned      = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*===?\s*(\w[\w.+!-]*)\s*(?:;(.*))?$`)
	addressed   = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*@\s*(?:\S*/[\w.]+-([\w.+!]+)-[^/\s]+\.whl)?\S*\s*(?:;(.*))?$`)
	indexOption = regexp.MustCompile(`^(-i|-f|--index-url|--extra-index-url|--find-links|--trusted-host)[=\s]\s*(\S+)$`)
	separators  = regexp.MustCompile(`[-_.]+`)
)

// Normalize returns the form of a distribution's name under which equal names compare equal.
func Normalize(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "-") }

// ReadRequirements reads the file at path, or the shipped one if path is empty.
func ReadRequirements(path string) (*Requirements, error) {
	if path == "" {
		text, err := locks.Files.ReadFile("requirements.lock")
		if err != nil {
			return nil, err
		}
		return parseRequirements("the shipped requirements.lock", string(text), (*Requirements).add)
	}
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return parseRequirements(path, text, (*Requirements).add)
}

// ReadPins reads the names and versions in a file whose packages another program installs, so it
// needs no hashes, and takes any option and addresses too.
func ReadPins(path string) (*Requirements, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return parseRequirements(path, text, (*Requirements).addPin)
}

func parseRequirements(origin, text string, add func(*Requirements, string) error) (*Requirements, error) {
	file := &Requirements{Origin: origin}
	var joined strings.Builder
	start := 0
	for i, line := range strings.Split(text+"\n", "\n") {
		if joined.Len() == 0 {
			start = i + 1
		}
		line, more := strings.CutSuffix(strings.TrimSpace(comment.ReplaceAllString(line, "")), `\`)
		if joined.WriteString(line + " "); more {
			continue
		}
		if err := add(file, strings.TrimSpace(joined.String())); err != nil {
			return nil, fmt.Errorf("%s:%d: %w.\n%s", origin, start, err, mendRequirements)
		}
		joined.Reset()
	}
	return file, nil
}

func (r *Requirements) addPin(line string) error {
	line = strings.TrimSpace(hashOption.ReplaceAllString(line, ""))
	if line == "" || strings.HasPrefix(line, "-") {
		return nil
	}
	match := pinned.FindStringSubmatch(line)
	if match == nil {
		match = addressed.FindStringSubmatch(strings.NewReplacer("%2B", "+", "%2b", "+").Replace(line))
	}
	if match == nil {
		return fmt.Errorf("%.80q is not of the form name==version or name @ address", line)
	}
	r.Pins = append(r.Pins, Pin{Name: Normalize(match[1]), Version: match[2], Marker: strings.TrimSpace(match[3])})
	return nil
}

func (r *Requirements) add(line string) error {
	if option := indexOption.FindStringSubmatch(line); option != nil {
		r.Options = append(r.Options, option[1], option[2])
		return nil
	}
	switch {
	case line == "--no-index":
		r.Options = append(r.Options, line)
		return nil
	case line == "" || slices.Contains([]string{"--require-hashes", "--prefer-binary", "--pre"}, line) || strings.HasPrefix(line, "--only-binary"):
		return nil // These change nothing when every package is a pinned wheel.
	}
	requirement := strings.TrimSpace(hashOption.ReplaceAllString(line, ""))
	match := pinned.FindStringSubmatch(requirement)
	if match == nil {
		return fmt.Errorf("%.80q is not of the form name==version", requirement)
	}
	pin := Pin{Name: Normalize(match[1]), Version: match[2], Marker: strings.TrimSpace(match[3])}
	for _, option := range hashOption.FindAllStringSubmatch(line, -1) {
		hash, ok := strings.CutPrefix(strings.ToLower(option[1]), "sha256:")
		if !ok || !sha256Hex.MatchString(hash) {
			return fmt.Errorf("the hash %.80q of %s is not sha256: and 64 hexadecimal digits", option[1], pin.Name)
		}
		pin.Hashes = append(pin.Hashes, hash)
	}
	if pin.Hashes == nil {
		return fmt.Errorf("%s has no --hash", requirement)
	}
	r.Pins = append(r.Pins, pin)
	return nil
}
