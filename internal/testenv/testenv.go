// Package testenv gives tests real tools from the shipped locks, and small packages of their own.
package testenv

import (
	"testing"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/store"
	"rules_cudaext/toolchains/toolkit"
)

// Toolkit returns the root of CUDA 13.0, which has bin/nvcc, include, lib and nvvm. It is in the
// shared cache, and is downloaded on first use. Do not write to it.
func Toolkit(t testing.TB) string {
	t.Helper()
	return tree(t, toolkit.Compiler) + "/nvidia/cu13"
}

// Cuobjdump returns the path of cuobjdump. nvdisasm, which it runs, is beside it.
func Cuobjdump(t testing.TB) string {
	t.Helper()
	return tree(t, "cuobjdump") + "/bin/cuobjdump"
}

func tree(t testing.TB, component string) string {
	t.Helper()
	platform, err := toolchains.HostPlatform()
	check(t, err)
	locked, err := lock.Shipped(lock.Toolkit, "13.0")
	check(t, err)
	s, err := store.Open()
	check(t, err)
	dir, err := s.Tree(t.Context(), platform, lock.Select(locked, platform, component))
	check(t, err)
	return dir
}
