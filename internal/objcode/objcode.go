// Package objcode reduces an object file to what it does, so that two builds can be compared.
package objcode

import (
	"bytes"
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Code maps the name of each part of an object to its contents.
type Code map[string]string

// labelNumber is how compilers number local labels, clones and statics.
var labelNumber = regexp.MustCompile(`(\.L[A-Za-z_.]*|\.)\d+`)

// Host reads the host's instructions, data, static initialisers, symbols and relocations.
func Host(object string) (Code, error) {
	file, err := open(object)
	if err != nil {
		return nil, err
	}
	symbols, err := file.Symbols()
	if err != nil {
		return nil, err
	}
	names := []string{""}
	code := Code{}
	for _, symbol := range symbols {
		name := labelNumber.ReplaceAllString(symbol.Name, "$1")
		if elf.ST_TYPE(symbol.Info) == elf.STT_SECTION {
			name = file.Sections[symbol.Section].Name
		}
		names = append(names, name)
		if elf.ST_TYPE(symbol.Info) != elf.STT_FILE {
			code["symbol "+name] += fmt.Sprintln(symbol.Info, symbol.Other, symbol.Size, symbol.Section != elf.SHN_UNDEF)
		}
	}
	for _, section := range file.Sections {
		relocations := section.Type == elf.SHT_RELA && file.Sections[section.Info].Flags&elf.SHF_ALLOC != 0
		if !relocations && (section.Flags&elf.SHF_ALLOC == 0 || section.Type == elf.SHT_NOBITS || isFatbin(section)) {
			continue
		}
		data, err := section.Data()
		if err != nil {
			return nil, err
		}
		if relocations {
			data = describeRelocations(file, data, names)
		}
		code["section "+section.Name] += string(data)
	}
	return code, nil
}

// Linkage reads what no optimiser may change: the symbols that only this object may define, and how many static
// initialisers it has.
func Linkage(object string) (Code, error) {
	file, err := open(object)
	if err != nil {
		return nil, err
	}
	symbols, err := file.Symbols()
	code := Code{}
	for _, symbol := range symbols {
		if elf.ST_BIND(symbol.Info) == elf.STB_GLOBAL && symbol.Section != elf.SHN_UNDEF {
			name := symbol.Name
			if strings.Contains(name, "_GLOBAL__N_") { // It holds nvcc's module id, so these are only counted.
				name = "in an anonymous namespace"
			}
			code["symbol "+name] += "defined\n"
		}
	}
	for _, section := range file.Sections {
		if section.Type == elf.SHT_INIT_ARRAY {
			code["section "+section.Name] += fmt.Sprintln(section.Size)
		}
	}
	return code, err
}

// describeRelocations puts names in place of symbol numbers, in 64-bit ELF's entries.
func describeRelocations(file *elf.File, data []byte, names []string) []byte {
	var text []byte
	for entry := range slices.Chunk(data, 24) {
		info := file.ByteOrder.Uint64(entry[8:])
		text = fmt.Appendf(text, "%x %d %s %x\n", entry[:8], elf.R_TYPE64(info), names[elf.R_SYM64(info)], entry[16:])
	}
	return text
}

// elfVersionAt is the offset of e_version in an ELF header.
const elfVersionAt = 20

// Device reads the machine code of each kernel, for each GPU in turn. It sees only images that
// are not compressed, as nvcc leaves them for an optimised build without rdc.
func Device(object string) (Code, error) {
	file, err := open(object)
	if err != nil {
		return nil, err
	}
	code := Code{}
	i := slices.IndexFunc(file.Sections, isFatbin)
	if i < 0 {
		return code, nil
	}
	fatbin, err := file.Sections[i].Data()
	if err != nil {
		return nil, err
	}
	for i, image := range bytes.Split(fatbin, []byte(elf.ELFMAG))[1:] {
		image = slices.Concat([]byte(elf.ELFMAG), image)
		// CUDA 12 writes its own version where debug/elf wants that of the format.
		copy(image[min(len(image), elfVersionAt):], []byte{byte(elf.EV_CURRENT), 0, 0, 0})
		cubin, err := elf.NewFile(bytes.NewReader(image))
		if err != nil {
			return nil, fmt.Errorf("%s: image %d: %w", object, i, err)
		}
		for _, section := range cubin.Sections {
			if kernel, ok := strings.CutPrefix(section.Name, ".text."); ok {
				data, err := section.Data()
				if err != nil {
					return nil, err
				}
				code[fmt.Sprintf("image %d %s", i, kernel)] = string(data)
			}
		}
	}
	return code, nil
}

// Differences names the parts that are not the same in c and other.
func (c Code) Differences(other Code) []string {
	all := maps.Clone(c)
	maps.Copy(all, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		a, inC := c[name]
		b, inOther := other[name]
		return inC == inOther && a == b
	})
}

func isFatbin(section *elf.Section) bool {
	return section.Name == ".nv_fatbin" || section.Name == "__nv_relfatbin"
}

func open(object string) (*elf.File, error) {
	contents, err := os.ReadFile(object)
	if err != nil {
		return nil, err
	}
	return elf.NewFile(bytes.NewReader(contents))
}
