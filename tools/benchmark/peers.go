package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/internal/aquery"
	"rules_cudaext/toolchains"
)

// peer is what both peers take from our build, so that all three use the same compilers.
type peer struct {
	*ours
	nvcc, hostCompiler string
	// folder takes the peer's outputs.
	folder   string
	compiles []aquery.Action
}

func (b *ours) newPeer(ctx context.Context, name string) (builder, error) {
	resolve, err := b.actions(ctx, "CudaResolve")
	if err != nil {
		return nil, err
	}
	p := peer{b, b.Absolute(resolve[0].Value("nvcc")), b.Absolute(resolve[0].Value("host-compiler")), filepath.Join(b.scratch, name), nil}
	if p.compiles, err = b.actions(ctx, "CudaAssemble|CudaCxxCompile"); err != nil {
		return nil, err
	}
	switch name {
	case "torch":
		return &torchPeer{peer: p}, nil
	case "cmake":
		return &cmakePeer{p, resolve[0].Values("host-flag")}, nil
	}
	return nil, fmt.Errorf("no peer %q; there are torch and cmake", name)
}

func (p peer) toolkit() string { return filepath.Dir(filepath.Dir(p.nvcc)) }

// env finds ninja and cmake beside the interpreter, and lets nvcc use every core.
func (p peer) env(more ...string) []string {
	return append(more,
		"PATH="+filepath.Dir(os.Getenv("CUDAEXT_PYTHON"))+":"+os.Getenv("PATH"),
		"LIBRARY_PATH="+filepath.Join(p.toolkit(), "lib")+":"+p.folder+".lib",
		"NVCC_APPEND_FLAGS=--threads="+strconv.Itoa(runtime.NumCPU()))
}

// torchPeer runs the project's own setup.py, and so torch.utils.cpp_extension with ninja.
type torchPeer struct {
	peer
	archList string
}

func (*torchPeer) name() string { return "torch" }

func (p *torchPeer) clean(context.Context) error { return os.RemoveAll(p.folder) }

func (p *torchPeer) configure(_ context.Context, archs []string) error {
	p.archList = ""
	for _, arch := range archs {
		p.archList += " " + arch[:len(arch)-1] + "." + arch[len(arch)-1:]
	}
	// torch links with -lcudart, a name that NVIDIA's wheels lack.
	runtimes, err := filepath.Glob(filepath.Join(p.toolkit(), "lib", "libcudart.so.*"))
	if err != nil || len(runtimes) == 0 || exists(p.folder+".lib") {
		return err
	}
	return errors.Join(os.Mkdir(p.folder+".lib", 0o755), os.Symlink(runtimes[0], filepath.Join(p.folder+".lib", "libcudart.so")))
}

func (p *torchPeer) build(ctx context.Context) error {
	// The headers of cuBLAS and its kin, which torch includes, need not lie beside nvcc.
	var folders []string
	for _, folder := range p.compiles[0].Values("system-include") {
		folders = append(folders, p.Absolute(folder))
	}
	// CFLAGS stands in for the interpreter's own -g -O3: the other two write no debug information.
	env := p.env("CUDA_HOME="+p.toolkit(), "CC="+p.hostCompiler, "CFLAGS=-fPIC", "CXXFLAGS=-fPIC",
		"CPLUS_INCLUDE_PATH="+strings.Join(folders, ":"),
		"TORCH_CUDA_ARCH_LIST="+strings.TrimSpace(p.archList), "MAX_JOBS="+strconv.Itoa(runtime.NumCPU()))
	_, err := command(ctx, filepath.Join(p.root, p.pkg), env,
		os.Getenv("CUDAEXT_PYTHON"), "setup.py", "build_ext", "--build-temp", p.folder, "--build-lib", p.folder)
	return err
}

// cmakePeer compiles the same sources with the same options, and is spared the link.
type cmakePeer struct {
	peer
	// hostFlags are those of Bazel's C++ toolchain.
	hostFlags []string
}

func (*cmakePeer) name() string { return "cmake" }

func (p *cmakePeer) cmake(ctx context.Context, args ...string) error {
	_, err := command(ctx, p.scratch, p.env(), append([]string{"/usr/bin/env", "cmake"}, args...)...)
	return err
}

func (p *cmakePeer) clean(ctx context.Context) error {
	return p.cmake(ctx, "--build", p.folder, "--target", "clean")
}

func (p *cmakePeer) build(ctx context.Context) error {
	return p.cmake(ctx, "--build", p.folder, "--parallel", strconv.Itoa(runtime.NumCPU()))
}

func (p *cmakePeer) configure(ctx context.Context, archs []string) error {
	var text strings.Builder
	text.WriteString("cmake_minimum_required(VERSION 3.25)\nproject(peer CXX CUDA)\n")
	for i, compile := range p.compiles {
		fmt.Fprintf(&text, "add_library(t%d OBJECT [=[%s]=])\n", i, p.Absolute(compile.Value("source")))
		options, err := p.optionsOf(compile)
		if err != nil {
			return err
		}
		fmt.Fprintf(&text, "target_compile_options(t%d PRIVATE [=[%s]=])\n", i, strings.Join(options, "]=] [=["))
	}
	if err := os.WriteFile(filepath.Join(p.scratch, "CMakeLists.txt"), []byte(text.String()), 0o644); err != nil {
		return err
	}
	return p.cmake(ctx, "-G", "Ninja", "-S", ".", "-B", p.folder, "-DCMAKE_CUDA_COMPILER="+p.nvcc, "-DCMAKE_POSITION_INDEPENDENT_CODE=ON",
		"-DCMAKE_CXX_COMPILER="+p.hostCompiler, "-DCMAKE_CUDA_HOST_COMPILER="+p.hostCompiler, "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
		"-DCMAKE_CUDA_ARCHITECTURES="+strings.Join(archs, "-real;")+"-real")
}

func (p *cmakePeer) optionsOf(compile aquery.Action) ([]string, error) {
	device, deviceErr := toolchains.ParseHostFlags(compile.Values("copt"))
	host, hostErr := toolchains.ParseHostFlags(slices.Concat(p.hostFlags, compile.Values("host-copt")))
	floor, err := strconv.Atoi(compile.Value("standard"))
	options := []string{fmt.Sprintf("-std=c++%d", max(17, int32(floor), device.Standard, host.Standard))}
	for _, define := range compile.Values("define") {
		options = append(options, "-D"+define)
	}
	for _, kind := range [][2]string{{"quote-include", "-iquote"}, {"include", "-I"}, {"system-include", "-isystem"}} {
		for _, folder := range compile.Values(kind[0]) {
			host.Flags = append(host.Flags, kind[1]+p.Absolute(folder))
		}
	}
	if strings.HasSuffix(compile.Value("source"), ".cu") {
		for i, flag := range host.Flags {
			host.Flags[i] = toolchains.Xcompiler(flag)
		}
		options = append(options, "SHELL:-rdc="+strings.ToLower(compile.Value("rdc"))+" "+strings.Join(device.Flags, " "))
	}
	return slices.Concat(options, host.Flags), errors.Join(deviceErr, hostErr, err)
}
