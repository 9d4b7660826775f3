package wheel

import (
	"cmp"
	"debug/elf"
	"debug/pe"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/internal/objfile"
)

// binary is what packaging needs to know of an ELF file or a DLL.
type binary struct {
	path, name string
	// platform is "x86_64" or "aarch64" on Linux, and "win_amd64" or "win_arm64" on Windows.
	platform string
	needed   []string
	versions []objfile.Version
}

func (b *binary) windows() bool { return strings.HasPrefix(b.platform, "win_") }

// readBinary returns nil for a file that the host does not load.
func readBinary(path string) (*binary, error) {
	b := &binary{path: path, name: filepath.Base(path)}
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".pyd" || ext == ".dll" {
		return b, b.readDLL()
	}
	err := objfile.With(path, func(f *objfile.File) error {
		b.platform = f.CPU()
		if f.Type == elf.ET_REL || f.Machine == elf.EM_CUDA {
			return objfile.ErrNotELF
		}
		d, err := f.Dynamic()
		if err == nil {
			b.name, b.needed, b.versions = cmp.Or(d.Soname, b.name), d.Needed, d.NeededVersions
		}
		return err
	})
	if errors.Is(err, objfile.ErrNotELF) {
		return nil, nil
	}
	return b, err
}

func (b *binary) readDLL() (err error) {
	// debug/pe documents that it may panic on a damaged file.
	defer func() {
		if damage := recover(); damage != nil {
			err = fmt.Errorf("%s is damaged: %v", b.path, damage)
		}
	}()
	f, err := pe.Open(b.path)
	if err != nil {
		return fmt.Errorf("%s: %w", b.path, err)
	}
	defer f.Close()
	b.platform = "win_amd64"
	if f.Machine == pe.IMAGE_FILE_MACHINE_ARM64 {
		b.platform = "win_arm64"
	}
	imports, err := f.ImportedSymbols()
	for _, symbol := range imports {
		b.needed = append(b.needed, symbol[strings.LastIndex(symbol, ":")+1:])
	}
	slices.Sort(b.needed)
	b.needed = slices.Compact(b.needed)
	return err
}
