package compile

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"regexp"

	"rules_cudaext/internal/nvccplan"
)

// fatbinary writes a C file with the device code as inline assembly, which the host side includes.
// Here that code is left out until the host side is compiled, and added by the assembler.

const gap = ".quad rules_cudaext_device_code"

var (
	fatbinData = regexp.MustCompile(`(?m)(^"\.quad .*\n)+`)
	// clang lays out inline assembly anew.
	gapLine = regexp.MustCompile(`(?m)^\s*\.(quad|xword)\s+rules_cudaext_device_code$`)
)

// writeEmptyFatbin has fatbinary write its C file, and puts the gap in place of its data.
func (j *job) writeEmptyFatbin(ctx context.Context, fatbinary nvccplan.Step) error {
	if err := j.run(ctx, fatbinary.WithoutImages()...); err != nil {
		return err
	}
	file := fatbinary.Option("--embedded-fatbin")
	return rewrite(file, file, func(text []byte) []byte {
		return fatbinData.ReplaceAllLiteral(text, []byte(`"`+gap+`\n"`+"\n"))
	})
}

// embedFatbin packs images, and copies assembly to whole with the result in the gap.
func (j *job) embedFatbin(ctx context.Context, fatbinary nvccplan.Step, images map[string]string, assembly, whole string) error {
	for _, image := range fatbinary.Images() {
		file, ok := images[image.Arch]
		if !ok {
			return fmt.Errorf("%w: it packs %s too", nvccplan.ErrShape, image.Arch)
		}
		if err := link(file, image.File); err != nil {
			return err
		}
	}
	if err := j.run(ctx, fatbinary...); err != nil {
		return err
	}
	text, err := os.ReadFile(assembly)
	if err != nil {
		return err
	}
	// A plain search finds the line far sooner than the pattern alone would.
	at := bytes.Index(text, []byte("rules_cudaext_device_code\n"))
	start := bytes.LastIndexByte(text[:max(at, 0)], '\n') + 1
	line, rest, _ := bytes.Cut(text[start:], []byte("\n"))
	if at < 0 || !gapLine.Match(line) {
		return fmt.Errorf("%w: the host's assembly has no place for device code", nvccplan.ErrShape)
	}
	include := fmt.Appendf(nil, ".incbin %q\n.balign 8\n", fatbinary.Option("--create"))
	return os.WriteFile(whole, bytes.Join([][]byte{text[:start], include, rest}, nil), 0o644)
}
