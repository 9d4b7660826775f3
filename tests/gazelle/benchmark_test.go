package gazelle

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

var rival = flag.String("rival", "", "a Gazelle binary with a C++ language, to measure on the same tree in .cc files")

const filesPerFolder = 20

func folderName(i int) string { return fmt.Sprintf("area%d/part%d", i/100, i%100) }

// writeTree writes pairs of a source and a header, about 1 KiB each. A source includes its own
// header, two of the toolkit and the system, and three of other folders.
func writeTree(b *testing.B, root string, count int, extension string) {
	write(b, root, files{"MODULE.bazel": ""})
	for folder := range count / filesPerFolder {
		for pair := range filesPerFolder / 2 {
			stem := fmt.Sprintf("%s/unit%d", folderName(folder), pair)
			var header, source strings.Builder
			header.WriteString("#pragma once\n#include <cstddef>\n")
			fmt.Fprintf(&source, "#include \"%s.h\"\n#include <cuda_runtime.h>\n#include <vector>\n", stem)
			for i := 1; i <= 3 && folder > 0; i++ {
				fmt.Fprintf(&source, "#include \"%s/unit%d.h\"\n", folderName((folder*31+pair*i*7919)/37%folder), pair)
			}
			for i := range 5 {
				name := fmt.Sprintf("scale_%d_%d_%d", folder, pair, i)
				fmt.Fprintf(&header, "// Multiplies each of the n values by a factor, on the device, and waits for nothing.\nvoid %s(float* values, std::size_t n, float factor);\n", name)
				fmt.Fprintf(&source, "__global__ void %s_kernel(float* v, std::size_t n, float f) {\n  std::size_t i = blockIdx.x * blockDim.x + threadIdx.x;\n  if (i < n) v[i] *= f;\n}\n"+
					"void %[1]s(float* v, std::size_t n, float f) { %[1]s_kernel<<<(n + 255) / 256, 256>>>(v, n, f); }\n", name)
			}
			write(b, root, files{stem + ".h": header.String(), stem + extension: source.String()})
		}
	}
}

func measure(b *testing.B, program, root string, args ...string) {
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), program, args...)
		cmd.Dir = root
		must(b, cmd.Run())
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "CPU-s")
		b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10), "MiB")
	}
}

// BenchmarkTree is meant for -benchtime=1x: only the first run on a tree finds no BUILD files.
func BenchmarkTree(b *testing.B) {
	ours := filepath.Join(b.TempDir(), "gazelle")
	must(b, exec.CommandContext(b.Context(), "go", "build", "-o", ours, "../../gazelle_ext/cmd/gazelle").Run())
	for _, count := range []int{10_000, 100_000} {
		for _, c := range []struct{ name, program, extension string }{{"cuda", ours, ".cu"}, {"rival", *rival, ".cc"}} {
			if c.program == "" {
				continue
			}
			b.Run(fmt.Sprint(c.name, "/", count), func(b *testing.B) {
				root := b.TempDir()
				writeTree(b, root, count, c.extension)
				last := folderName(count/filesPerFolder - 1)
				b.Run("first", func(b *testing.B) { measure(b, c.program, root) })
				b.Run("again", func(b *testing.B) { measure(b, c.program, root) })
				b.Run("folder", func(b *testing.B) { measure(b, c.program, root, last) })
				b.Run("folder-lazy", func(b *testing.B) { measure(b, c.program, root, "-r=false", "-index=lazy", last) })
				text, err := os.ReadFile(filepath.Join(root, last, "BUILD.bazel"))
				if err != nil || c.program == ours && !strings.Contains(string(text), `"//area`) {
					b.Fatalf("%s has no dependencies: %v", last, err)
				}
			})
		}
	}
}
