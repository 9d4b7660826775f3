package toolkit

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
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
