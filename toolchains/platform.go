package toolchains

import (
	"fmt"
	"runtime"
	"strings"
)

// Platform holds everything that differs between the platforms that CUDA runs on.
type Platform struct {
	OS, CPU string
	// Conda, Wheel and Redist are its names at conda-forge, in wheel tags and in NVIDIA's manifests.
	Conda, Wheel, Redist string
	// Triple is the prefix of conda-forge's compilers.
	Triple string
	// Targets are its folders under a toolkit's targets/. Arm has one for servers and one for Tegra.
	Targets []string
	// MSVC is set where the host compiler is Microsoft's, with its options, its C runtimes and its
	// files: programs end in .exe, and a shared library is a DLL with an import library.
	MSVC bool
	// HostFlags go to the host compiler, for .cu and C++ files alike, after the toolchain's own.
	HostFlags []PlatformFlag
}

// PlatformFlag is a host flag that a platform needs.
type PlatformFlag struct{ Flag, Why string }

var elfFlags = []PlatformFlag{{"-fPIC", "any object may end up in a shared library or a Python module"}}

// Platforms lists the supported platforms.
var Platforms = []Platform{
	{
		OS: "linux", CPU: "x86_64", Conda: "linux-64", Wheel: "x86_64", Redist: "linux-x86_64",
		Triple: "x86_64-conda-linux-gnu", Targets: []string{"x86_64-linux"}, HostFlags: elfFlags,
	},
	{
		OS: "linux", CPU: "aarch64", Conda: "linux-aarch64", Wheel: "aarch64", Redist: "linux-sbsa",
		Triple: "aarch64-conda-linux-gnu", Targets: []string{"sbsa-linux", "aarch64-linux"}, HostFlags: elfFlags,
	},
	{
		OS: "windows", CPU: "x86_64", Conda: "win-64", Wheel: "win_amd64", Redist: "windows-x86_64", MSVC: true,
		HostFlags: []PlatformFlag{
			{"/permissive-", "without conforming mode, MSVC rejects the operators and, or and not"},
			{"/Zc:__cplusplus", "headers read the C++ standard from __cplusplus"},
			{"/D_USE_MATH_DEFINES", "nvcc includes <math.h> before the source's first line, so the source cannot ask for M_PI"},
			{"/bigobj", "template-heavy files pass the limit on sections in an object"},
		},
	},
}

// Name is the platform's name in a lock.
func (p Platform) Name() string { return p.OS + "-" + p.CPU }

// Program is the name of a program's file.
func (p Platform) Program(name string) string {
	if p.MSVC {
		return name + ".exe"
	}
	return name
}

// FindPlatform looks a platform up by its name in a lock, such as "linux-x86_64".
func FindPlatform(name string) (Platform, error) {
	var names []string
	for _, p := range Platforms {
		if p.Name() == name {
			return p, nil
		}
		names = append(names, p.Name())
	}
	return Platform{}, fmt.Errorf("there is no CUDA toolkit for %s; the platforms are %s. To build without CUDA, pass --@rules_cudaext//cuda:enable=false", name, strings.Join(names, ", "))
}

// HostPlatform returns the platform that this program runs on.
func HostPlatform() (Platform, error) {
	return FindPlatform(runtime.GOOS + "-" + strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64").Replace(runtime.GOARCH))
}

// RedistURL is the folder in which NVIDIA publishes its redistributable archives.
const RedistURL = "https://developer.download.nvidia.com/compute/cuda/redist/"
