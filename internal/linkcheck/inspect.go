package linkcheck

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"rules_cudaext/internal/objfile"
	"rules_cudaext/toolchains"
)

// StaticRuntime is Binary.Runtime for a file that holds its own cudart.
const StaticRuntime = "static"

// driverFloors has the oldest Linux driver that runs the machine code of each CUDA major version.
var driverFloors = map[int]int{11: 450, 12: 525, 13: 580}

// Binary is what a linked file holds and needs.
type Binary struct {
	// CPU is "x86_64" or "aarch64".
	CPU string `json:"cpu"`
	// Modules are the Python modules whose init functions it exports.
	Modules []string `json:"modules,omitempty"`
	// Archs lists its device code, as sm_X for machine code and compute_X for PTX.
	Archs []string `json:"archs,omitempty"`
	// CUDA is the major version of the toolkit that built it, or 0.
	CUDA int `json:"cuda,omitempty"`
	// Runtime is StaticRuntime, the soname of a shared cudart, or "".
	Runtime string `json:"runtime,omitempty"`
	// Driver is the oldest driver that can run it, or 0.
	Driver int `json:"driver,omitempty"`
	// Glibc and Glibcxx are the newest symbol versions that it needs.
	Glibc   string   `json:"glibc,omitempty"`
	Glibcxx string   `json:"glibcxx,omitempty"`
	Needed  []string `json:"needed,omitempty"`
	RunPath []string `json:"run_path,omitempty"`

	versions      []objfile.Version
	symbols       []objfile.Symbol
	hiddenModules []string
}

// Inspect describes a program, a shared object or an object file.
func Inspect(path string) (*Binary, error) {
	b := &Binary{}
	return b, objfile.With(path, b.inspect)
}

// read is Inspect without the device code.
func read(path string) (*Binary, error) {
	b := &Binary{}
	return b, objfile.With(path, b.readHost)
}

func (b *Binary) inspect(f *objfile.File) error {
	if err := b.readHost(f); err != nil {
		return err
	}
	images, err := f.Images()
	// PTX comes last. It tells its toolkit in its header, and a cubin only in its body.
	slices.SortStableFunc(images, func(a, b objfile.Image) int {
		return cmp.Or(cmp.Compare(b.Prefix, a.Prefix), a.Capability-b.Capability, cmp.Compare(a.Suffix, b.Suffix))
	})
	for _, image := range images {
		b.Archs = append(b.Archs, image.Arch())
	}
	b.Archs = slices.Compact(b.Archs)
	if len(images) > 0 {
		b.CUDA = max(b.CUDA, images[len(images)-1].ToolkitMajor())
	}
	b.Driver = driverFloors[b.CUDA]
	return err
}

func isCudart(soname string) bool { return hasPrefix(soname, "libcudart.so", "libcudart-") }

func (b *Binary) readHost(f *objfile.File) error {
	dynamic, err := f.Dynamic()
	if err != nil {
		return err
	}
	if b.symbols, err = f.DynamicSymbols(dynamic); err != nil {
		return err
	}
	all, err := f.Symbols()
	if err != nil {
		return err
	}
	b.CPU = f.CPU()
	b.Needed, b.versions = dynamic.Needed, dynamic.NeededVersions
	for _, entry := range dynamic.RunPath {
		// A module has an entry that is padded with slashes, as room for the run path in a wheel.
		b.RunPath = append(b.RunPath, cmp.Or(strings.TrimRight(entry, "/"), "/"))
	}
	b.Glibc, b.Glibcxx = Newest(b.versions, "GLIBC"), Newest(b.versions, "GLIBCXX")
	b.Modules, b.hiddenModules = modulesIn(b.symbols), modulesIn(all)

	if i := slices.IndexFunc(b.Needed, isCudart); i >= 0 {
		_, version, _ := strings.Cut(b.Needed[i], ".so.")
		b.Runtime, b.CUDA = b.Needed[i], toolchains.ParseVersion(version).Part(0)
	}
	if slices.ContainsFunc(all, func(s objfile.Symbol) bool { return s.Name == registerFunction && s.Section != objfile.Undefined }) {
		b.Runtime = StaticRuntime
	}
	// In a stripped file, the names of its errors give a static runtime away.
	if constants := f.Named(".rodata"); b.Runtime == "" && len(all) == 0 && constants != nil {
		data, err := f.Data(constants)
		if bytes.Contains(data, []byte("cudaErrorStubLibrary\x00")) {
			b.Runtime = StaticRuntime
		}
		return err
	}
	return nil
}

func modulesIn(symbols []objfile.Symbol) []string {
	var modules []string
	for _, s := range symbols {
		// The compiler splits off parts of functions, as in PyInit_name.cold.
		if name, ok := strings.CutPrefix(s.Name, "PyInit_"); ok && s.Section != objfile.Undefined && !strings.Contains(name, ".") {
			modules = append(modules, name)
		}
	}
	return modules
}
