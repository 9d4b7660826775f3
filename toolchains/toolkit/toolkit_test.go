package toolkit_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rules_cudaext/internal/testenv"
	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/toolkit"
)

var x86, arm = toolchains.Platforms[0], toolchains.Platforms[1]

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, output)
	}
	return string(output)
}

func TestEveryLayoutGivesAWorkingCompiler(t *testing.T) {
	for name := range testenv.Layouts {
		t.Run(name, func(t *testing.T) {
			root, dir := t.TempDir(), t.TempDir()
			testenv.Install(t, root, name, "x86_64")
			if _, err := toolkit.ReadLayout(x86, root).LinkCompiler(dir); err != nil {
				t.Fatal(err)
			}
			testenv.WriteFiles(t, dir, map[string]string{"k.cu": "__global__ void k() {}"})
			args := []string{"-ptx", dir + "/k.cu", "-o", "/dev/stdout"}
			if name == "debian" {
				args = append(args, "-isystem", root+"/include") // The host compiler's own folder on a real system.
			}
			if ptx := run(t, dir+"/bin/nvcc", args...); !strings.Contains(ptx, ".entry _Z1kv") {
				t.Errorf("got %s", ptx)
			}
		})
	}
}

func TestArmLayouts(t *testing.T) {
	for _, target := range []string{"sbsa", "aarch64"} {
		root := t.TempDir()
		testenv.Install(t, root, "installer", target)
		if _, err := toolkit.ReadLayout(arm, root).CompilerFiles(); err != nil {
			t.Errorf("%s: %v", target, err)
		}
		if _, err := toolkit.ReadLayout(x86, root).CompilerFiles(); err == nil || !strings.Contains(err.Error(), "include/cuda_runtime.h") {
			t.Errorf("%s is taken for x86-64: %v", target, err)
		}
	}
}

func TestCondaKeepsOtherHeadersApart(t *testing.T) {
	root := t.TempDir()
	testenv.Install(t, root, "installer", "x86_64")
	testenv.WriteFiles(t, root, map[string]string{"include/zlib.h": "", "targets/x86_64-linux/include/cublas_v2.h": "", "targets/x86_64-linux/bin/nvcc": ""})
	for _, path := range []string{"", "bin", "targets/x86_64-linux", "targets/x86_64-linux/bin/nvcc"} {
		files, err := toolkit.ReadLayout(x86, toolkit.Root(filepath.Join(root, path))).CompilerFiles()
		if err != nil || files["bin/nvcc"] != root+"/bin/nvcc" || files["include/zlib.h"] != "" || files["include/cublas_v2.h"] != "" {
			t.Errorf("from %q: nvcc %q, zlib %q, cuBLAS %q, %v", path, files["bin/nvcc"], files["include/zlib.h"], files["include/cublas_v2.h"], err)
		}
	}
}

func TestNCCLHeaderNewerThanLibrary(t *testing.T) {
	root := t.TempDir()
	testenv.WriteFiles(t, root, map[string]string{"lib/n.c": `const char v[] = "NCCL version 2.23.4+cuda12.6";`})
	run(t, "gcc", "-shared", "-Wl,-soname,libnccl.so.2", root+"/lib/n.c", "-o", root+"/lib/libnccl.so.2.23.4")
	nccl, _ := toolkit.FindComponent("nccl")
	for minor, refused := range map[string]bool{"9": false, "23": false, "27": true} {
		testenv.WriteFiles(t, root, map[string]string{"include/nccl.h": "#define NCCL_MAJOR 2\n#define NCCL_MINOR " + minor + "\n#define NCCL_PATCH 4\n"})
		files, err := toolkit.ReadLayout(x86, root).ComponentFiles(nccl)
		if err != nil {
			t.Fatal(err)
		}
		if err := toolkit.CheckNCCL(files); (err != nil) != refused || refused && !strings.Contains(err.Error(), "library is 2.23.4") {
			t.Errorf("header 2.%s: %v", minor, err)
		}
	}
}

func TestDriverStubHasRenamedFunctions(t *testing.T) {
	dir, root := t.TempDir(), testenv.Toolkit(t)
	source, err := toolkit.DriverStub(toolkit.ReadLayout(x86, root))
	if err != nil {
		t.Fatal(err)
	}
	testenv.WriteFiles(t, dir, map[string]string{
		"stub.c": string(source),
		"main.c": "#include <cuda.h>\nint main(void) { return cuInit(0) + cuMemAlloc(0, 0) + cuMemcpyHtoD(0, 0, 0) + cuStreamSynchronize(0); }",
	})
	run(t, "gcc", "-c", dir+"/stub.c", "-o", dir+"/stub.o")
	for _, define := range []string{"-DPLAIN", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"} {
		run(t, "gcc", define, "-I"+root+"/include", dir+"/main.c", dir+"/stub.o", "-o", dir+"/main")
	}
}

func TestLoopOfLinksEnds(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(".", dir+"/again"); err != nil {
		t.Fatal(err)
	}
	if err := (toolkit.Files{}).AddTree("include", dir, nil); err == nil || !strings.Contains(err.Error(), "folders deep") {
		t.Errorf("got %v", err)
	}
}
