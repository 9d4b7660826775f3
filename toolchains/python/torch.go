package python

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/schema"
)

var (
	localCUDA   = regexp.MustCompile(`\+cu(\d+)(\d)\b`)
	versionCUDA = regexp.MustCompile(`(?m)^cuda\b[^=\n]*=\s*['"]([\d.]+)['"]`)
	cxxStandard = regexp.MustCompile(`(?:CXX_STANDARD\s+|cxx_std_)(\d+)`)
	nvccFlags   = regexp.MustCompile(`(?s)\nCOMMON_NVCC_FLAGS[^=\n]*= \[(.*?)\]`)
	quotedFlag  = regexp.MustCompile(`['"](-[^'"]+)['"]`)
)

// LockedTorch describes the torch among the pins without downloading it, or returns nil.
func LockedTorch(pins map[string]lock.Pin, origin string) *schema.Torch {
	pin, ok := pins["torch"]
	if !ok {
		return nil
	}
	torch := &schema.Torch{Version: pin.Version, Origin: origin}
	if match := localCUDA.FindStringSubmatch(pin.Version); match != nil {
		torch.Cuda = match[1] + "." + match[2]
	} else if !strings.Contains(pin.Version, "+") {
		// torch pins the runtime that it was built with.
		for _, name := range []string{"nvidia-cuda-runtime", "nvidia-cuda-runtime-cu12", "nvidia-cuda-runtime-cu11"} {
			if runtime, ok := pins[name]; ok && torch.GetCuda() == "" {
				torch.Cuda = toolchains.ParseVersion(runtime.Version).Release()
			}
		}
	}
	return torch
}

// InstalledTorch describes an installed torch without importing it.
func InstalledTorch(dist *Dist, origin string) (*schema.Torch, error) {
	text, err := os.ReadFile(filepath.Join(dist.Site, "torch", "version.py"))
	if err != nil {
		return nil, fmt.Errorf("torch %s is not whole: %w; install it again", dist.Version, err)
	}
	torch := &schema.Torch{Version: dist.Version, Origin: origin}
	if match := versionCUDA.FindSubmatch(text); match != nil {
		torch.Cuda = string(match[1])
	}
	return torch, nil
}

// TorchFlags is how code that uses one build of torch must be compiled.
type TorchFlags struct {
	CxxStandard int
	// StringABI is the value of _GLIBCXX_USE_CXX11_ABI.
	StringABI int
	NvccFlags []string
	Defines   []string
}

// ReadTorchFlags takes the flags from the files of the torch at dir, so that a new release needs no table.
func ReadTorchFlags(dir string) (TorchFlags, error) {
	var flags TorchFlags
	find := func(name string, pattern *regexp.Regexp, what string) (string, error) {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if match := pattern.FindSubmatch(text); match != nil {
			return string(match[1]), nil
		} else if err != nil {
			return "", err
		}
		return "", fmt.Errorf("%s does not state %s; this torch needs a newer rules_cudaext", filepath.Join(dir, name), what)
	}
	standard, err := find("share/cmake/Torch/TorchConfig.cmake", cxxStandard, "a C++ standard")
	if err != nil {
		return flags, err
	}
	if flags.CxxStandard, err = strconv.Atoi(standard); err != nil {
		return flags, err
	}
	list, err := find("utils/cpp_extension.py", nvccFlags, "COMMON_NVCC_FLAGS")
	if err != nil {
		return flags, err
	}
	for _, match := range quotedFlag.FindAllStringSubmatch(list, -1) {
		flags.NvccFlags = append(flags.NvccFlags, match[1])
	}
	if flags.Defines, err = pybind11Defines(filepath.Join(dir, "lib", "libtorch_python.so")); err != nil {
		return flags, err
	}
	flags.StringABI, err = stringABI(filepath.Join(dir, "lib", "libc10.so"))
	return flags, err
}

// stringABI reads the ABI from the library's own symbols: builds of one release have differed in it.
func stringABI(path string) (int, error) {
	file, err := elf.Open(path)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	defer func() { _ = file.Close() }()
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	for _, symbol := range symbols {
		// Only c10's own functions count: a static libstdc++ has both kinds of string.
		if strings.HasPrefix(symbol.Name, "_ZN3c10") && strings.Contains(symbol.Name, "St7__cxx1112basic_string") {
			return 1, nil
		}
	}
	return 0, nil
}
