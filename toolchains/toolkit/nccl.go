package toolkit

import (
	"debug/elf"
	"fmt"
	"os"
	"regexp"

	"rules_cudaext/toolchains"
)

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
