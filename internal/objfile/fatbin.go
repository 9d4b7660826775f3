package objfile

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// The layout of fat binaries is not documented. It is read here as nvcc 12 and 13 write it, and the
// tests compare the result with what nvcc was asked for.
const (
	fatbinMagic      = 0xba55ed50
	fatbinHeaderSize = 16
	imageHeaderSize  = 64

	kindPTX   = 1
	kindCubin = 2
	kindLTO   = 8

	flagLZ4          = 0x2000
	flagZstd         = 0x8000
	flagArchSpecific = 0x100000
	flagFamily       = 0x200000

	// maxCubin bounds what is read of one cubin to find the toolkit that made it.
	maxCubin = 64 << 20
)

var errFatbin = errors.New("its device code is damaged")

// Image is the device code of one source file for one architecture.
type Image struct {
	// Prefix is "sm" for machine code, "compute" for PTX and "lto" for intermediate code.
	Prefix string
	// Capability is 90 for sm_90.
	Capability int
	// Suffix is "a" or "f" for code that needs one architecture or family.
	Suffix string

	header []byte
	body   *io.SectionReader
}

// Arch is the image's architecture as nvcc spells it.
func (i Image) Arch() string { return fmt.Sprintf("%s_%d%s", i.Prefix, i.Capability, i.Suffix) }

// Images lists the device code that the file can load, or the relocatable device code of an object.
func (f *File) Images() ([]Image, error) {
	s := f.Named(".nv_fatbin")
	if s == nil && f.Type == elf.ET_REL {
		s = f.Named("__nv_relfatbin")
	}
	if s == nil || s.Type == elf.SHT_NOBITS {
		return nil, nil
	}
	if total := uint64(f.r.Size()); s.Offset > total || s.Size > total-s.Offset {
		return nil, errFatbin
	}
	var images []Image
	for at, end := s.Offset, s.Offset+s.Size; at+fatbinHeaderSize <= end; {
		h, err := readAt(f.r, at, fatbinHeaderSize)
		if err != nil {
			return nil, err
		}
		if le.Uint64(h) == 0 { // alignment between two files' code
			at += 8
			continue
		}
		start, size := at+uint64(le.Uint16(h[6:])), le.Uint64(h[8:])
		if le.Uint32(h) != fatbinMagic || start < at+fatbinHeaderSize || start > end || size > end-start {
			return nil, errFatbin
		}
		if images, err = f.appendImages(images, start, start+size); err != nil {
			return nil, err
		}
		at = start + size
	}
	return images, nil
}

func (f *File) appendImages(images []Image, at, end uint64) ([]Image, error) {
	for at < end {
		h, err := readAt(f.r, at, imageHeaderSize)
		if err != nil {
			return nil, err
		}
		start, size := at+uint64(le.Uint32(h[4:])), le.Uint64(h[8:])
		if start < at+imageHeaderSize || start > end || size > end-start {
			return nil, errFatbin
		}
		at = start + size
		prefix, known := map[uint16]string{kindPTX: "compute", kindCubin: "sm", kindLTO: "lto"}[le.Uint16(h)]
		if !known {
			continue
		}
		images = append(images, Image{
			Prefix:     prefix,
			Capability: int(le.Uint32(h[28:])),
			Suffix:     map[uint64]string{flagArchSpecific: "a", flagFamily: "f"}[le.Uint64(h[40:])&(flagArchSpecific|flagFamily)],
			header:     h,
			body:       io.NewSectionReader(f.r, int64(start), int64(size)),
		})
	}
	return images, nil
}

var releaseNote = regexp.MustCompile(`^Cuda compilation tools, release (\d{1,3})\.`)

// ToolkitMajor is the major version of the CUDA toolkit that made the image, or 0 if it does not say.
func (i Image) ToolkitMajor() int {
	if i.Prefix == "compute" {
		// PTX ISA 7 came with CUDA 11, 8 with 12, and 9 with 13.
		return int(le.Uint16(i.header[26:])) + 4
	}
	cubin := i.contents()
	if at := bytes.Index(cubin, []byte("Cuda compilation tools")); at >= 0 {
		if m := releaseNote.FindSubmatch(cubin[at:]); m != nil {
			major, _ := strconv.Atoi(string(m[1]))
			return major
		}
	}
	if len(cubin) < headerSize || string(cubin[:4]) != elf.ELFMAG {
		return 0
	}
	// Cubins without that note have the toolkit in e_version: 129 for 12.9.
	return int(le.Uint32(cubin[20:]) / 10)
}

// contents returns the image uncompressed, or as much of it as can be had.
func (i Image) contents() []byte {
	flags, packedSize, size := le.Uint64(i.header[40:]), le.Uint32(i.header[16:]), le.Uint64(i.header[56:])
	var r io.Reader = io.NewSectionReader(i.body, 0, i.body.Size())
	switch {
	case flags&flagZstd != 0:
		decoder, err := zstd.NewReader(io.LimitReader(r, int64(packedSize)), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxCubin))
		if err != nil {
			return nil
		}
		defer decoder.Close()
		r = decoder
	case flags&flagLZ4 != 0:
		packed, err := readAt(i.body, 0, uint64(packedSize))
		if err != nil || size > maxCubin {
			return nil
		}
		data := make([]byte, size)
		if _, err := lz4.UncompressBlock(packed, data); err != nil {
			return nil
		}
		return data
	}
	data, _ := io.ReadAll(io.LimitReader(r, maxCubin))
	return data
}
