package objfile

import (
	"debug/elf"
	"errors"
	"strings"
)

// Version is a symbol version, such as GLIBC_2.34.
type Version struct {
	Name string
	// Library is the soname that a needed version is expected from. It is empty for a defined one.
	Library string
}

// Dynamic is what the dynamic loader reads of a file.
type Dynamic struct {
	Soname string
	Needed []string
	// RunPath holds the entries of DT_RUNPATH or DT_RPATH.
	RunPath []string
	// Inherited says that the run path is a DT_RPATH, which also serves the libraries that this file loads.
	Inherited       bool
	NeededVersions  []Version
	DefinedVersions []Version

	versions map[uint16]*Version
}

// Dynamic reads the dynamic section and the version tables.
func (f *File) Dynamic() (*Dynamic, error) {
	_, data, names, err := f.table(elf.SHT_DYNAMIC)
	if err != nil {
		return nil, err
	}
	d := &Dynamic{versions: map[uint16]*Version{}}
	paths := map[elf.DynTag]string{}
	for ; len(data) >= dynSize && le.Uint64(data) != uint64(elf.DT_NULL); data = data[dynSize:] {
		switch tag, value := elf.DynTag(le.Uint64(data)), le.Uint64(data[8:]); tag {
		case elf.DT_SONAME:
			d.Soname = names.at(value)
		case elf.DT_NEEDED:
			d.Needed = append(d.Needed, names.at(value))
		case elf.DT_RPATH, elf.DT_RUNPATH:
			paths[tag] = names.at(value)
		}
	}
	path, modern := paths[elf.DT_RUNPATH]
	if !modern {
		path, d.Inherited = paths[elf.DT_RPATH]
	}
	d.RunPath = strings.FieldsFunc(path, func(r rune) bool { return r == ':' })
	if err := f.readNeededVersions(d); err != nil {
		return nil, err
	}
	return d, f.readDefinedVersions(d)
}

var errVersions = errors.New("it is damaged: a table of symbol versions is inconsistent")

// chain visits a list of records that each hold the distance to the next at offset next. A record
// is passed with all that follows it. budget bounds the visits, since lists may overlap.
func chain(data []byte, size, next int, budget *int, visit func([]byte) error) error {
	for {
		if *budget--; len(data) < size || *budget < 0 {
			return errVersions
		}
		if err := visit(data); err != nil {
			return err
		}
		step := le.Uint32(data[next:])
		if step == 0 {
			return nil
		}
		data = skip(data, step)
	}
}

func skip(data []byte, n uint32) []byte { return data[min(uint64(n), uint64(len(data))):] }

func (f *File) readNeededVersions(d *Dynamic) error {
	_, data, names, err := f.table(elf.SHT_GNU_VERNEED)
	if len(data) == 0 || err != nil {
		return err
	}
	budget := len(data) / 16
	return chain(data, 16, 12, &budget, func(need []byte) error {
		library := names.at(uint64(le.Uint32(need[4:])))
		return chain(skip(need, le.Uint32(need[8:])), 16, 12, &budget, func(aux []byte) error {
			v := Version{Name: names.at(uint64(le.Uint32(aux[8:]))), Library: library}
			d.versions[le.Uint16(aux[6:])] = &v
			d.NeededVersions = append(d.NeededVersions, v)
			return nil
		})
	})
}

func (f *File) readDefinedVersions(d *Dynamic) error {
	_, data, names, err := f.table(elf.SHT_GNU_VERDEF)
	if len(data) == 0 || err != nil {
		return err
	}
	budget := len(data) / 20
	return chain(data, 20, 16, &budget, func(def []byte) error {
		aux := skip(def, le.Uint32(def[12:]))
		if len(aux) < 4 {
			return errVersions
		}
		v := Version{Name: names.at(uint64(le.Uint32(aux)))}
		d.DefinedVersions = append(d.DefinedVersions, v)
		// The first definition names the file itself and stands for "no version".
		if index := le.Uint16(def[4:]); index > 1 {
			d.versions[index] = &v
		}
		return nil
	})
}

// DynamicSymbols reads the symbols that the file exports and imports, with the versions in d.
func (f *File) DynamicSymbols(d *Dynamic) ([]Symbol, error) {
	symbols, err := f.symbols(elf.SHT_DYNSYM)
	if err != nil {
		return nil, err
	}
	_, indexes, _, err := f.table(elf.SHT_GNU_VERSYM)
	if err != nil {
		return nil, err
	}
	const hiddenBit = 0x8000
	for i := range min(len(symbols), len(indexes)/2) {
		symbols[i].Version = d.versions[le.Uint16(indexes[2*i:])&^hiddenBit]
	}
	return symbols, nil
}
