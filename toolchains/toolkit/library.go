package toolkit

import (
	"bytes"
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	"rules_cudaext/toolchains"
)

var (
	driverFunction = regexp.MustCompile(`CUDAAPI\s+(cu[A-Z]\w*)\s*\(`)
	// A macro renames a function to its current version, and maybe to a variant for per-thread streams.
	driverRename = regexp.MustCompile(`#\s*define\s+cu[A-Z]\w*\s+(?:__CUDA_API_(PT[A-Z]{2})\()?(cu[A-Z]\w*)`)
)

// DriverStub returns C source that defines every function of the driver's API, and does nothing.
func DriverStub(l Layout) ([]byte, error) {
	names := map[string]bool{}
	for _, header := range []string{"cuda.h", "cudaEGL.h", "cudaGL.h", "cudaProfiler.h", "cudaVDPAU.h"} {
		path := l.Header(header)
		if path == "" {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for _, match := range driverFunction.FindAllSubmatch(text, -1) {
			names[string(match[1])] = true
		}
		for _, match := range driverRename.FindAllSubmatch(text, -1) {
			names[string(match[2])] = true
			if match[1] != nil {
				names[fmt.Sprintf("%s_%s", match[2], bytes.ToLower(match[1]))] = true
			}
		}
	}
	source := []byte("// Each function returns CUDA_ERROR_STUB_LIBRARY.\n#pragma GCC visibility push(default)\n")
	for _, name := range slices.Sorted(maps.Keys(names)) {
		source = fmt.Appendf(source, "int %s(void);\nint %s(void) { return 34; }\n", name, name)
	}
	return source, nil
}

var (
	ncclHeaderVersion  = regexp.MustCompile(`(?s)#define NCCL_MAJOR (\d+).*?#define NCCL_MINOR (\d+).*?#define NCCL_PATCH (\d+)`)
	ncclLibraryVersion = regexp.MustCompile(`NCCL version (\d+\.\d+\.\d+)`)
)

// CheckNCCL refuses NCCL headers that are newer than the library. All of NCCL 2 has one
// soname, so nothing else would notice until a function is missing.
func CheckNCCL(files Files) error {
	header, library := files["include/nccl.h"], files["lib/libnccl.so.2"]
	if header == "" || library == "" {
		return nil
	}
	text, err := os.ReadFile(header)
	if err != nil {
		return err
	}
	file, err := elf.Open(library)
	if err != nil {
		return fmt.Errorf("%s: %w", library, err)
	}
	defer func() { _ = file.Close() }()
	var constants []byte
	if section := file.Section(".rodata"); section != nil {
		if constants, err = section.Data(); err != nil {
			return fmt.Errorf("%s: %w", library, err)
		}
	}
	declared, built := ncclHeaderVersion.FindSubmatch(text), ncclLibraryVersion.FindSubmatch(constants)
	if declared == nil || built == nil {
		return nil
	}
	want := fmt.Sprintf("%s.%s.%s", declared[1], declared[2], declared[3])
	if toolchains.ParseVersion(want).Compare(toolchains.ParseVersion(string(built[1]))) > 0 {
		return fmt.Errorf("NCCL's header is %s (%s), but its library is %s (%s).\nInstall both from one release, or add NVIDIA's NCCL wheel to the environment of cuda.python",
			want, header, built[1], library)
	}
	return nil
}
