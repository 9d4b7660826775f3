// Command matrix checks the resolver against real compilers. For each toolkit and host compiler,
// the resolver must accept the pair exactly when plain nvcc compiles an ordinary file with it.
//
// The whole matrix unpacks about 5 GB into the cache; set CUDAEXT_CACHE to keep that apart.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"rules_cudaext/internal/cli"
	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/locker"
	"rules_cudaext/toolchains/schema"
	"rules_cudaext/toolchains/setup"
)

const sample = `#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <memory>
#include <string>
#include <vector>
#include <cuda_fp16.h>
#include <cuda/std/type_traits>

template <class T> __global__ void scale(T* x, float k) { x[threadIdx.x] = T(float(x[threadIdx.x]) * sqrtf(k)); }

std::string run(__half* x, std::vector<float> k) {
  std::sort(k.begin(), k.end());
  auto first = std::make_shared<float>(k[0]);
  std::function<void()> launch = [=] { scale<<<1, 32>>>(x, *first); };
  launch();
  return std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
}
`

type matrix struct {
	*setup.Setup
	cuda, gcc, clang, paths []string
	dir                     string
}

type compiler struct{ name, path string }

func main() {
	m := &matrix{}
	cmd := &cobra.Command{
		Use:   "matrix",
		Short: "Check the resolver's verdicts against real compiles",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return m.run(cmd.Context()) },
	}
	cmd.Flags().StringSliceVar(&m.cuda, "cuda", []string{"12.0", "12.4", "12.9", "13.0", "13.5"}, "CUDA releases")
	cmd.Flags().StringSliceVar(&m.gcc, "gcc", []string{"9", "12", "13", "14", "15", "16"}, "versions of gcc from conda-forge")
	cmd.Flags().StringSliceVar(&m.clang, "clang", []string{"21"}, "versions of clang from conda-forge")
	cmd.Flags().StringSliceVar(&m.paths, "compiler", []string{"clang"}, "compilers of this machine")
	os.Exit(cli.Run(context.Background(), cmd))
}

func (m *matrix) run(ctx context.Context) (err error) {
	if m.Setup, err = setup.New(setup.Request{}); err != nil {
		return err
	}
	if m.dir, err = os.MkdirTemp("", "cudaext-matrix-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(m.dir) }()
	if err := os.WriteFile(filepath.Join(m.dir, "sample.cu"), []byte(sample), 0o644); err != nil {
		return err
	}
	compilers, err := m.compilers(ctx)
	if err != nil {
		return err
	}
	wrong := 0
	for _, release := range m.cuda {
		locked, err := lock.Shipped(lock.Toolkit, release)
		if err != nil {
			// It warns of missing libraries, which are not used here.
			if locked, err = locker.Toolkit(ctx, release, schema.Source_CONDA, []toolchains.Platform{m.Platform}, nil, func(string) {}); err != nil {
				return err
			}
		}
		root := filepath.Join(m.dir, release)
		facts, _, err := m.Probe(ctx, &setup.Choice{Version: release, Origin: "locked", Lock: locked}, root, "")
		if err != nil {
			return err
		}
		for _, c := range compilers {
			if !m.agrees(ctx, facts, filepath.Join(root, "bin", "nvcc"), c) {
				wrong++
			}
		}
	}
	if wrong > 0 {
		return fmt.Errorf("the resolver is wrong about %d of %d pairs", wrong, len(m.cuda)*len(compilers))
	}
	return nil
}

func (m *matrix) compilers(ctx context.Context) ([]compiler, error) {
	var compilers []compiler
	add := func(name, program string, locked *schema.Lock, err error) error {
		if err != nil {
			return err
		}
		home, err := m.Store.Tree(ctx, m.Platform, lock.Select(locked, m.Platform, ""))
		compilers = append(compilers, compiler{name + " " + locked.GetVersion(), filepath.Join(home, program)})
		return err
	}
	for _, version := range m.gcc {
		locked, err := lock.Shipped(lock.Compiler, version)
		if err != nil {
			locked, err = locker.Compiler(ctx, version, []toolchains.Platform{m.Platform})
		}
		if err := add("gcc", m.Tool("gcc"), locked, err); err != nil {
			return nil, err
		}
	}
	for _, version := range m.clang {
		// This package has no sysroot, so it uses the machine's own libstdc++ and glibc.
		locked, err := locker.Packages(ctx, m.Platform, "clang-"+version)
		if err := add("clang", "bin/clang-"+version, locked, err); err != nil {
			return nil, err
		}
	}
	for _, path := range m.paths {
		facts, err := toolchains.ProbeCompiler(ctx, path, "from --compiler", nil)
		if err != nil {
			return nil, err
		}
		compilers = append(compilers, compiler{strings.ToLower(facts.GetFamily().String()) + " " + facts.GetVersion(), path})
	}
	return compilers, nil
}

// agrees prints one row.
func (m *matrix) agrees(ctx context.Context, facts *schema.Toolkit, nvcc string, c compiler) bool {
	_, refusal := toolchains.Probe(ctx, toolchains.Pair{Toolkit: facts, Nvcc: nvcc, HostCompiler: c.path, CompilerOrigin: "the matrix", Platform: m.Platform})
	compile := exec.CommandContext(ctx, nvcc, "-ccbin="+c.path, "-std=c++17", "-O2", "-c", "sample.cu")
	compile.Dir, compile.Env = m.dir, toolchains.NvccEnvironment()
	output, failure := compile.CombinedOutput()

	verdict := "accepted"
	if refusal != nil {
		verdict = "refused"
	}
	fmt.Printf("CUDA %-9s %-13s %s\n", facts.GetVersion(), c.name, verdict)
	switch {
	case refusal == nil && failure != nil:
		fmt.Printf("    WRONG: nvcc fails:\n%.1500s\n", output)
	case refusal != nil && failure == nil:
		fmt.Printf("    WRONG: nvcc succeeds, but: %v\n", refusal)
	}
	return (refusal == nil) == (failure == nil)
}
