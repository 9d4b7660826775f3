package nvccplan

import (
	"path/filepath"
	"slices"
	"strings"
)

// Step is one command of a plan: the program, then its arguments.
type Step []string

// Tool is the name of the step's program, without its folder.
func (s Step) Tool() string { return filepath.Base(s[0]) }

// Has reports whether arg is one of the step's words.
func (s Step) Has(arg string) bool { return slices.Contains(s, arg) }

// Option is the value of the last "name value" or "name=value" in the step, or "".
func (s Step) Option(name string) string {
	for i, arg := range slices.Backward(s) {
		if arg == name && i+1 < len(s) {
			return s[i+1]
		}
		if value, ok := strings.CutPrefix(arg, name+"="); ok {
			return value
		}
	}
	return ""
}

// Replace is a copy of the step with every word that equals old replaced by the given words.
func (s Step) Replace(old string, words ...string) Step {
	out := make(Step, 0, len(s))
	for _, arg := range s {
		if arg == old {
			out = append(out, words...)
		} else {
			out = append(out, arg)
		}
	}
	return out
}

// Image is one piece of device code that fatbinary packs.
type Image struct {
	// Arch is sm_X for machine code and compute_X for PTX.
	Arch string
	// File is where fatbinary reads it.
	File string
}

// Images lists what a fatbinary step packs.
func (s Step) Images() []Image {
	var images []Image
	for _, arg := range s {
		if image, ok := parseImage(arg); ok {
			images = append(images, image)
		}
	}
	return images
}

// WithoutImages is a copy of a fatbinary step that packs nothing.
func (s Step) WithoutImages() Step {
	return slices.DeleteFunc(slices.Clone(s), func(arg string) bool {
		_, ok := parseImage(arg)
		return ok
	})
}

// parseImage reads "--image3=kind=elf,sm=90,file=x.cubin". Another kind gives no Arch.
func parseImage(arg string) (Image, bool) {
	spec, ok := strings.CutPrefix(arg, "--image3=")
	if !ok {
		return Image{}, false
	}
	spec, file, _ := strings.Cut(spec, ",file=")
	fields := map[string]string{}
	for field := range strings.SplitSeq(spec, ",") {
		key, value, _ := strings.Cut(field, "=")
		fields[key] = value
	}
	image := Image{File: file}
	switch fields["kind"] {
	case "elf":
		image.Arch = "sm_" + fields["sm"]
	case "ptx":
		image.Arch = "compute_" + fields["sm"]
	}
	return image, true
}
