package objfile

import (
	"debug/elf"
	"errors"
	"math"
)

// Special values of Symbol.Section.
const (
	Undefined = 0
	Absolute  = math.MaxUint32
	Common    = math.MaxUint32 - 1
)

// Symbol is an entry of a symbol table.
type Symbol struct {
	Name        string
	Value, Size uint64
	Section     uint32
	Bind        elf.SymBind
	Type        elf.SymType
	Visibility  elf.SymVis
	// Version is the version that a dynamic symbol has or needs, or nil.
	Version *Version
}

// Provides says whether other files can use the symbol.
func (s *Symbol) Provides() bool { return s.Section != Undefined && s.Bind != elf.STB_LOCAL }

// Requires says whether another file must define the symbol.
func (s *Symbol) Requires() bool { return s.Section == Undefined && s.Bind == elf.STB_GLOBAL }

// Symbols reads the full symbol table, which is empty in a stripped file. Relocations index the result.
func (f *File) Symbols() ([]Symbol, error) { return f.symbols(elf.SHT_SYMTAB) }

func (f *File) symbols(kind elf.SectionType) ([]Symbol, error) {
	_, data, names, err := f.table(kind)
	if err != nil {
		return nil, err
	}
	_, wide, _, err := f.table(elf.SHT_SYMTAB_SHNDX)
	if err != nil {
		return nil, err
	}
	symbols := make([]Symbol, len(data)/symbolSize)
	for i := range symbols {
		b := data[i*symbolSize:]
		section := uint32(le.Uint16(b[6:]))
		switch index := elf.SectionIndex(section); {
		case index == elf.SHN_XINDEX && len(wide) >= 4*i+4:
			section = le.Uint32(wide[4*i:])
		case index == elf.SHN_ABS:
			section = Absolute
		case index >= elf.SHN_LORESERVE:
			section = Common
		}
		symbols[i] = Symbol{
			Name: names.at(uint64(le.Uint32(b))), Value: le.Uint64(b[8:]), Size: le.Uint64(b[16:]), Section: section,
			Bind: elf.ST_BIND(b[4]), Type: elf.ST_TYPE(b[4]), Visibility: elf.ST_VISIBILITY(b[5]),
		}
	}
	return symbols, nil
}

// Relocation is a use of a symbol in an object.
type Relocation struct {
	Section uint32 // index of the section that is patched
	Offset  uint64
	Type    uint32
	Symbol  uint32 // index in Symbols
}

// Relocations calls visit for each relocation of each section that keep accepts. Symbol indexes
// are below symbols, the length of the symbol table.
func (f *File) Relocations(symbols int, keep func(*Section) bool, visit func(Relocation)) error {
	for i := range f.Sections {
		s := &f.Sections[i]
		if s.Type != elf.SHT_RELA || uint64(s.Info) >= uint64(len(f.Sections)) || !keep(&f.Sections[s.Info]) { //nolint:misspell // An ELF name.
			continue
		}
		data, err := f.Data(s)
		if err != nil {
			return err
		}
		for ; len(data) >= relaSize; data = data[relaSize:] {
			r := Relocation{Section: s.Info, Offset: le.Uint64(data), Type: le.Uint32(data[8:]), Symbol: le.Uint32(data[12:])}
			if uint64(r.Symbol) >= uint64(symbols) {
				return errors.New("it is damaged: a relocation refers to no symbol")
			}
			visit(r)
		}
	}
	return nil
}

// IsCall says whether a relocation is the target of a call or jump, and so does not take an address.
func (f *File) IsCall(r Relocation) bool {
	s := &f.Sections[r.Section]
	if s.Flags&elf.SHF_EXECINSTR == 0 {
		return false
	}
	if f.Machine == elf.EM_AARCH64 {
		kind := elf.R_AARCH64(r.Type)
		return kind == elf.R_AARCH64_CALL26 || kind == elf.R_AARCH64_JUMP26
	}
	if f.Machine != elf.EM_X86_64 {
		return false
	}
	kind := elf.R_X86_64(r.Type)
	if kind == elf.R_X86_64_PLT32 {
		return true
	}
	op, err := readAt(f.r, s.Offset+r.Offset-2, 2)
	if err != nil {
		return false
	}
	if kind == elf.R_X86_64_PC32 { // call and jmp, from assemblers before binutils 2.31
		return op[1] == 0xe8 || op[1] == 0xe9
	}
	// call and jmp through the GOT, from -fno-plt.
	return (kind == elf.R_X86_64_GOTPCREL || kind == elf.R_X86_64_GOTPCRELX) && op[0] == 0xff && (op[1] == 0x15 || op[1] == 0x25)
}
