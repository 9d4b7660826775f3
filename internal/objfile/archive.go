package objfile

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// ErrNotArchive says that a file is not an indexed static archive that holds its own members. A
// linker script and a thin archive give this error.
var ErrNotArchive = errors.New("not a static archive with a symbol index")

const (
	archiveMagic     = "!<arch>\n"
	memberHeaderSize = 60
)

// Archive is a static library in the GNU format.
type Archive struct {
	// Index lists the symbols that members define.
	Index []IndexEntry

	r         *io.SectionReader
	longNames string
}

// IndexEntry says which member defines a symbol.
type IndexEntry struct {
	Name   string
	Member uint64 // for Archive.Member
}

// ReadArchive reads the symbol index, and none of the members.
func ReadArchive(r *io.SectionReader) (*Archive, error) {
	if magic, err := readAt(r, 0, uint64(len(archiveMagic))); err != nil || string(magic) != archiveMagic {
		return nil, ErrNotArchive
	}
	a := &Archive{r: r}
	offset := uint64(len(archiveMagic))
	if offset == uint64(r.Size()) {
		return a, nil
	}
	name, body, err := a.header(offset)
	if err != nil {
		return nil, err
	}
	width, indexed := map[string]int{"/": 4, "/SYM64/": 8}[name]
	if !indexed {
		return nil, ErrNotArchive
	}
	index, err := readAt(body, 0, uint64(body.Size()))
	if err != nil {
		return nil, err
	}
	if a.Index, err = parseIndex(index, width); err != nil {
		return nil, err
	}
	if offset = after(offset, body); offset >= uint64(r.Size()) {
		return a, nil
	}
	if name, body, err = a.header(offset); err != nil || name != "//" {
		return a, err
	}
	names, err := readAt(body, 0, uint64(body.Size()))
	a.longNames = string(names)
	return a, err
}

func parseIndex(data []byte, width int) ([]IndexEntry, error) {
	number := func(i int) (n uint64) {
		for _, b := range data[i*width : (i+1)*width] {
			n = n<<8 | uint64(b)
		}
		return n
	}
	if len(data) < width || number(0) >= uint64(len(data)/width) {
		return nil, errors.New("its symbol index is damaged")
	}
	index := make([]IndexEntry, number(0))
	names := string(data[(len(index)+1)*width:])
	for i := range index {
		index[i].Member = number(i + 1)
		index[i].Name, names, _ = strings.Cut(names, "\x00")
	}
	return index, nil
}

// Members lists every member, for Member.
func (a *Archive) Members() ([]uint64, error) {
	var members []uint64
	for offset := uint64(len(archiveMagic)); offset < uint64(a.r.Size()); {
		name, body, err := a.header(offset)
		if err != nil {
			return nil, err
		}
		if name != "/" && name != "//" && name != "/SYM64/" {
			members = append(members, offset)
		}
		offset = after(offset, body)
	}
	return members, nil
}

// Member returns the name and the contents of a member.
func (a *Archive) Member(offset uint64) (string, *io.SectionReader, error) {
	name, body, err := a.header(offset)
	if digits, long := strings.CutPrefix(name, "/"); long {
		if start, err := strconv.ParseUint(digits, 10, 64); err == nil && start < uint64(len(a.longNames)) {
			name, _, _ = strings.Cut(a.longNames[start:], "\n")
		}
	}
	return strings.TrimSuffix(name, "/"), body, err
}

func (a *Archive) header(offset uint64) (string, *io.SectionReader, error) {
	h, err := readAt(a.r, offset, memberHeaderSize)
	if err != nil {
		return "", nil, err
	}
	start := offset + memberHeaderSize
	size, err := strconv.ParseUint(strings.TrimSpace(string(h[48:58])), 10, 64)
	if err != nil || string(h[58:]) != "`\n" || size > uint64(a.r.Size())-start {
		return "", nil, fmt.Errorf("it is cut short or damaged: bad member header at offset %d", offset)
	}
	return strings.TrimSpace(string(h[:16])), io.NewSectionReader(a.r, int64(start), int64(size)), nil
}

// after returns the offset of the next member. Members start at even offsets.
func after(offset uint64, body *io.SectionReader) uint64 {
	return (offset + memberHeaderSize + uint64(body.Size()) + 1) &^ 1
}
