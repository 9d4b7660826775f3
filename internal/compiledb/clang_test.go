package compiledb

import (
	"strings"
	"testing"

	"rules_cudaext/internal/aquery"
)

func TestFlagsForClang(t *testing.T) {
	clang := &translator{Places: aquery.Places{Workspace: "/w", OutputBase: "/o", Execroot: "/e"}}
	for gcc, want := range map[string]string{
		"-iquote . -isystem external/a -Ibazel-out/k8/bin --sysroot external/gcc -I/usr/external/b": "-iquote. -isystem/o/external/a -I/e/bazel-out/k8/bin --sysroot=/o/external/gcc -I/usr/external/b",
		"-fno-canonical-system-headers -Wall -Werror -Werror=vla -Wa,-x -MD -MF a.d -c a.cc -o a.o": "-Wall",
		"-std=c++20 -fno-exceptions -mavx2 -O2 -UA -DB=1":                                           "-std=c++20 -fno-exceptions -mavx2 -O2 -UA -DB=1",
	} {
		if got := strings.Join(clang.portable(strings.Fields(gcc)), " "); got != want {
			t.Errorf("%s gives %s; want %s", gcc, got, want)
		}
	}
}
