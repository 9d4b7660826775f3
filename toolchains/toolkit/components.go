// Package toolkit finds CUDA toolkits, whatever their layout, and asks them about themselves.
package toolkit

import (
	"path"
	"slices"
)

// Component is a part of a toolkit that is downloaded on its own.
type Component struct {
	Name string
	// Headers are patterns for its entries in an include folder. The first is a header that
	// every version has.
	Headers []string
	// Libraries are patterns for its shared libraries, without "lib" and ".so". Those that the
	// first loads by name at run time are among them, so that they stay beside it.
	Libraries []string
	// Programs are its executables, for a component that is a tool. The first is the one to run.
	Programs []string
	// Needs names the components that it loads.
	Needs []string
	// IncludesNeeds is set if its headers include theirs too.
	IncludesNeeds bool
	// Wheels, Conda and Redist name its packages at each source. In Conda, "%s" is the platform.
	Wheels, Conda, Redist []string
	// Separate marks a library that has releases of its own, apart from the toolkit's.
	Separate bool
	// InCompiler marks a library that has no packages of its own, since the compiler's hold it.
	InCompiler bool
}

// Compiler is the component that every build needs: nvcc, the runtime and CCCL.
const Compiler = "compiler"

// Components lists the parts of a toolkit. A source need not have every package named.
var Components = []Component{
	{
		Name:   Compiler,
		Wheels: []string{"nvidia-cuda-nvcc", "nvidia-cuda-crt", "nvidia-nvvm", "nvidia-cuda-runtime", "nvidia-cuda-cccl", "nvidia-cuda-profiler-api"},
		Conda: []string{
			"cuda-nvcc-tools", "cuda-nvcc-impl", "cuda-nvcc-dev_%s", "cuda-nvvm-tools", "cuda-nvvm-impl", "cuda-crt-tools", "cuda-crt-dev_%s",
			"cuda-cudart_%s", "cuda-cudart-dev_%s", "cuda-cudart-static_%s", "cuda-cccl_%s", "cuda-cccl-impl", "cccl", "cuda-profiler-api",
		},
		Redist: []string{"cuda_nvcc", "cuda_crt", "libnvvm", "cuda_cudart", "cuda_cccl", "cccl", "cuda_profiler_api"},
	},
	library("cublas", []string{"cublas_v2.h", "cublas*"}, []string{"cublas", "cublasLt"}),
	library("cufft", []string{"cufft.h", "cufft*", "cudalibxt.h"}, []string{"cufft", "cufftw"}, "nvjitlink"),
	library("cufile", []string{"cufile.h"}, []string{"cufile"}),
	library("curand", []string{"curand.h", "curand*"}, []string{"curand"}),
	{
		Name: "cusolver", Headers: []string{"cusolverDn.h", "cusolver*"}, Libraries: []string{"cusolver"}, Needs: []string{"cublas", "cusparse"}, IncludesNeeds: true,
		Wheels: []string{"nvidia-cusolver"}, Conda: []string{"libcusolver", "libcusolver-dev"}, Redist: []string{"libcusolver"},
	},
	library("cusparse", []string{"cusparse.h", "cusparse_*"}, []string{"cusparse"}, "nvjitlink"),
	library("nvjitlink", []string{"nvJitLink.h"}, []string{"nvJitLink"}),
	library("npp", []string{"npp.h", "npp*"}, []string{"npp*"}),
	library("nvjpeg", []string{"nvjpeg.h"}, []string{"nvjpeg"}),
	{Name: "nvvm", Headers: []string{"nvvm.h"}, Libraries: []string{"nvvm"}, InCompiler: true},
	{
		Name: "nvrtc", Headers: []string{"nvrtc.h"}, Libraries: []string{"nvrtc", "nvrtc-builtins"},
		Wheels: []string{"nvidia-cuda-nvrtc"}, Conda: []string{"cuda-nvrtc", "cuda-nvrtc-dev"}, Redist: []string{"cuda_nvrtc"},
	},
	{
		Name: "nvtx", Headers: []string{"nvtx3/nvToolsExt.h", "nvtx3", "nvToolsExt*"},
		Wheels: []string{"nvidia-nvtx"}, Conda: []string{"cuda-nvtx-dev"}, Redist: []string{"cuda_nvtx"},
	},
	{
		Name: "nccl", Headers: []string{"nccl.h", "nccl_*"}, Libraries: []string{"nccl"}, Separate: true,
		Wheels: []string{"nvidia-nccl-cu%d"},
	},
	{
		Name: "cudnn", Headers: []string{"cudnn.h", "cudnn_*"}, Libraries: []string{"cudnn", "cudnn_*"}, Needs: []string{"cublas", "nvrtc"}, Separate: true,
		Wheels: []string{"nvidia-cudnn-cu%d"},
	},
	// NVIDIA's wheels have no whole copy of these two.
	{
		Name: "cuobjdump", Programs: []string{"cuobjdump", "nvdisasm"},
		Conda: []string{"cuda-cuobjdump", "cuda-nvdisasm"}, Redist: []string{"cuda_cuobjdump", "cuda_nvdisasm"},
	},
	{
		Name: "compute-sanitizer", Programs: []string{"compute-sanitizer"},
		Conda: []string{"cuda-sanitizer-api"}, Redist: []string{"cuda_sanitizer_api"},
	},
}

// library describes a component whose packages are named after it in the usual way.
func library(name string, headers, libraries []string, needs ...string) Component {
	return Component{
		Name: name, Headers: headers, Libraries: libraries, Needs: needs,
		Wheels: []string{"nvidia-" + name}, Conda: []string{"lib" + name, "lib" + name + "-dev"}, Redist: []string{"lib" + name},
	}
}

// FindComponent looks a component up by name.
func FindComponent(name string) (Component, bool) {
	i := slices.IndexFunc(Components, func(c Component) bool { return c.Name == name })
	if i < 0 {
		return Component{}, false
	}
	return Components[i], true
}

// LockedAs returns the component under which a lock lists the packages that hold c.
func (c Component) LockedAs() string {
	if c.InCompiler {
		return Compiler
	}
	return c.Name
}

// OwnsHeader reports whether an entry of an include folder belongs to c.
func (c Component) OwnsHeader(name string) bool { return matchesAny(c.Headers, name) }

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // The patterns are the constants above.
		return ok
	})
}
