// Package objfile reads the parts of ELF files, static archives and CUDA fat binaries that the link
// checks need, and makes the two small edits that linking and packaging need.
//
// It reads only the sections that are asked for and shares names with their string table. debug/elf
// copies every name and sets up a reader for every section, which is too slow for the critical
// path: an unoptimised torch object has tens of thousands of each.
//
// Every size in a file is checked against the file's own before anything is allocated.
package objfile

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// ErrNotELF says that a file is something else than the 64-bit little-endian ELF that CUDA targets use.
var ErrNotELF = errors.New("not a 64-bit little-endian ELF file")

var le = binary.LittleEndian

// Sizes of ELF64 records.
const (
	headerSize  = 64
	sectionSize = 64
	symbolSize  = 24
	relaSize    = 24
	dynSize     = 16
)

// File is an ELF object, executable or shared library.
type File struct {
	Type     elf.Type
	Machine  elf.Machine
	Sections []Section

	r             *io.SectionReader
	sectionsStart uint64
	strings       map[uint32]stringTable // by section, those read so far
}

// Section is a section header.
type Section struct {
	Name         string
	Type         elf.SectionType
	Flags        elf.SectionFlag
	Offset, Size uint64
	Link, Info   uint32
}

// Open opens path for New or ReadArchive. The caller closes the returned file.
func Open(path string) (*io.SectionReader, io.Closer, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	return io.NewSectionReader(file, 0, info.Size()), file, nil
}

// With calls use with the ELF file at path, and puts the path in any error.
func With(path string, use func(*File) error) error {
	r, closer, err := Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = closer.Close() }()
	f, err := New(r)
	if err == nil {
		err = use(f)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// New reads the header and the section table.
func New(r *io.SectionReader) (*File, error) {
	h, err := readAt(r, 0, headerSize)
	if err != nil || string(h[:4]) != elf.ELFMAG ||
		elf.Class(h[elf.EI_CLASS]) != elf.ELFCLASS64 || elf.Data(h[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return nil, ErrNotELF
	}
	f := &File{Type: elf.Type(le.Uint16(h[16:])), Machine: elf.Machine(le.Uint16(h[18:])), r: r, sectionsStart: le.Uint64(h[40:])}
	f.strings = map[uint32]stringTable{}
	if f.sectionsStart == 0 {
		return nil, errors.New("it has no section table")
	}
	// Numbers that do not fit in the header are in the first section's record.
	first, err := readAt(r, f.sectionsStart, sectionSize)
	if err != nil {
		return nil, err
	}
	count, namesIndex := uint64(le.Uint16(h[60:])), uint32(le.Uint16(h[62:]))
	if count == 0 {
		count = uint64(le.Uint32(first[32:]))
	}
	if namesIndex == uint32(elf.SHN_XINDEX) {
		namesIndex = le.Uint32(first[40:])
	}
	table, err := readAt(r, f.sectionsStart, count*sectionSize)
	if err != nil {
		return nil, err
	}
	f.Sections = make([]Section, count)
	for i := range f.Sections {
		b := table[i*sectionSize:]
		f.Sections[i] = Section{
			Type: elf.SectionType(le.Uint32(b[4:])), Flags: elf.SectionFlag(le.Uint64(b[8:])),
			Offset: le.Uint64(b[24:]), Size: le.Uint64(b[32:]), Link: le.Uint32(b[40:]), Info: le.Uint32(b[44:]),
		}
	}
	names, err := f.stringTable(namesIndex)
	if err != nil {
		return nil, err
	}
	for i := range f.Sections {
		f.Sections[i].Name = names.at(uint64(le.Uint32(table[i*sectionSize:])))
	}
	return f, nil
}

// CPU names the machine as wheels and Bazel do: "x86_64" or "aarch64".
func (f *File) CPU() string {
	return strings.ToLower(strings.TrimPrefix(f.Machine.String(), "EM_"))
}

// Data reads a section.
func (f *File) Data(s *Section) ([]byte, error) {
	if s.Type == elf.SHT_NOBITS {
		return nil, nil
	}
	return readAt(f.r, s.Offset, s.Size)
}

// Named returns the first section with this name, or nil.
func (f *File) Named(name string) *Section {
	for i := range f.Sections {
		if f.Sections[i].Name == name {
			return &f.Sections[i]
		}
	}
	return nil
}

// table reads the first section of a type and the string table that it links to. The section is nil
// if there is none.
func (f *File) table(kind elf.SectionType) (*Section, []byte, stringTable, error) {
	for i := range f.Sections {
		s := &f.Sections[i]
		if s.Type != kind {
			continue
		}
		data, err := f.Data(s)
		if err != nil || kind == elf.SHT_GNU_VERSYM || kind == elf.SHT_SYMTAB_SHNDX {
			return s, data, "", err
		}
		names, err := f.stringTable(s.Link)
		return s, data, names, err
	}
	return nil, nil, "", nil
}

type stringTable string

func (f *File) stringTable(index uint32) (stringTable, error) {
	if uint64(index) >= uint64(len(f.Sections)) {
		return "", fmt.Errorf("it is damaged: there is no section %d", index)
	}
	if names, ok := f.strings[index]; ok {
		return names, nil
	}
	data, err := f.Data(&f.Sections[index])
	if err != nil {
		return "", err
	}
	f.strings[index] = stringTable(data)
	return f.strings[index], nil
}

// at returns the string that starts at offset, or "" if that is outside the table.
func (t stringTable) at(offset uint64) string {
	if offset >= uint64(len(t)) {
		return ""
	}
	name, _, _ := strings.Cut(string(t[offset:]), "\x00")
	return name
}

func readAt(r *io.SectionReader, offset, size uint64) ([]byte, error) {
	if total := uint64(r.Size()); offset > total || size > total-offset {
		return nil, fmt.Errorf("it is cut short or damaged: it has %d bytes and refers to %d at offset %d", total, size, offset)
	}
	data := make([]byte, size)
	if size == 0 {
		return data, nil
	}
	_, err := r.ReadAt(data, int64(offset))
	return data, err
}
