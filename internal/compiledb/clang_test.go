package compiledb

import (
	"strings"
	"testing"
)

func TestFlagsForClang(t *testing.T) {
	clang := &translator{places: places{workspace: "/w", outputBase: "/o", execroot: "/e"}}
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

func TestNvccOptions(t *testing.T) {
	for nvcc, want := range map[string]string{
		`-DA=1,B -D C --define-macro=D=f(1\,2) -UE`:              "-DA=1 -DB -DC -DD=f(1,2) -UE",
		"-I a,b --pre-include c.h -isystem=d":                    "-Ia -Ib -includec.h -isystemd",
		"-Xcompiler -fopenmp,-Wall --compiler-options=-DA":       "-fopenmp -Wall -DA",
		"--extended-lambda --use_fast_math -Xptxas -O1 -G -O3 -": "-D__CUDACC_EXTENDED_LAMBDA__",
	} {
		if got := strings.Join(fromNvcc(strings.Fields(nvcc)), " "); got != want {
			t.Errorf("%s gives %s; want %s", nvcc, got, want)
		}
	}
}
