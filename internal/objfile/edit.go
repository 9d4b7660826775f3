package objfile

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
)

// Parse reads an ELF file that is in memory.
func Parse(data []byte) (*File, error) {
	return New(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

// RenameSymbols gives new names to global symbols of an object. It may reuse data. A COMDAT group is
// identified by its symbol's name, so it is renamed with the symbol.
func RenameSymbols(data []byte, names map[string]string) ([]byte, error) {
	f, err := Parse(data)
	if err != nil {
		return nil, err
	}
	table, symbols, old, err := f.table(elf.SHT_SYMTAB)
	if table == nil || err != nil {
		return data, err
	}
	// Strings may share their tails, so none is changed: a longer copy of the table goes at the end.
	start := len(data)
	data = append(data, old...)
	for at := 0; at+symbolSize <= len(symbols); at += symbolSize {
		name, ok := names[old.at(uint64(le.Uint32(symbols[at:])))]
		if ok && elf.ST_BIND(symbols[at+4]) != elf.STB_LOCAL {
			le.PutUint32(data[table.Offset+uint64(at):], uint32(len(data)-start))
			data = append(append(data, name...), 0)
		}
	}
	header := data[f.sectionsStart+uint64(table.Link)*sectionSize:]
	le.PutUint64(header[24:], uint64(start))
	le.PutUint64(header[32:], uint64(len(data)-start))
	return data, nil
}

// SetRunPath overwrites the run path of a linked file, which must be at least as long as path. The
// result is a DT_RPATH: unlike DT_RUNPATH it comes before LD_LIBRARY_PATH, where another CUDA may be,
// and also serves the libraries' own needs. An empty path removes the entry.
func SetRunPath(data []byte, path string) error {
	f, err := Parse(data)
	if err != nil {
		return err
	}
	table, entries, names, err := f.table(elf.SHT_DYNAMIC)
	if err != nil {
		return err
	}
	var kept []byte
	done := path == ""
	for rest := entries; len(rest) >= dynSize; rest = rest[dynSize:] {
		tag, offset := elf.DynTag(le.Uint64(rest)), le.Uint64(rest[8:])
		if tag != elf.DT_RPATH && tag != elf.DT_RUNPATH {
			kept = append(kept, rest[:dynSize]...)
			continue
		}
		if done {
			continue
		}
		room := len(names.at(offset))
		if room < len(path) {
			return fmt.Errorf("its run path has room for %d bytes, and %q needs %d", room, path, len(path))
		}
		text := data[f.Sections[table.Link].Offset+offset:][:room]
		// Another string may share the old one's tail, so only as much as is needed is overwritten.
		copy(text, path+"\x00")
		kept = le.AppendUint64(le.AppendUint64(kept, uint64(elf.DT_RPATH)), offset)
		done = true
	}
	if !done {
		return errors.New("it has no run path to overwrite")
	}
	if len(entries) > 0 {
		clear(data[table.Offset:][:len(entries)])
		copy(data[table.Offset:], kept)
	}
	return nil
}
