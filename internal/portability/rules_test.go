package portability

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"rules_cudaext/internal/testenv"
)

// writeFiles makes the files in a new folder, and goes there.
func writeFiles(t testing.TB, files map[string]string) {
	t.Helper()
	t.Chdir(testenv.WriteFiles(t, t.TempDir(), files))
}

// readCases returns the archives of testdata. In each, a line that ends in "// want RULE..." has those findings, and
// NAME.fixed is what Fix makes of NAME.
func readCases(t testing.TB) map[string]map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.txtar")
	cases := map[string]map[string]string{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files := map[string]string{}
		for _, f := range archive.Files {
			files[f.Name] = string(f.Data)
		}
		cases[filepath.Base(path)] = files
	}
	if len(cases) == 0 {
		t.Fatal("testdata has no cases")
	}
	return cases
}

var wantComment = regexp.MustCompile(` *// want (.*)`)

func places(findings []Finding) (list []string) {
	for _, f := range findings {
		list = append(list, fmt.Sprintf("%s:%d %s", filepath.ToSlash(f.Path), f.Line, f.Rule))
	}
	slices.Sort(list)
	return list
}

var savedForms = map[string]func(string) string{
	"plain":   func(text string) string { return text },
	"CRLF":    func(text string) string { return "\xef\xbb\xbf" + strings.ReplaceAll(text, "\n", "\r\n") },
	"Latin-1": func(text string) string { return "/* caf\xe9 */" + text },
	"UTF-16": func(text string) string {
		saved, _ := encodingOf([]byte{0xff, 0xfe}).NewEncoder().String("\ufeff/* é */" + text)
		return saved
	},
}

func TestRulesAndFixes(t *testing.T) {
	opt := Options{Paths: []string{"."}, Platform: All}
	for name, files := range readCases(t) {
		for form, save := range savedForms {
			t.Run(name+"/"+form, func(t *testing.T) {
				var want []string
				saved := map[string]string{}
				for path, text := range files {
					for i, line := range strings.Split(text, "\n") {
						if match := wantComment.FindStringSubmatch(line); match != nil {
							for rule := range strings.FieldsSeq(match[1]) {
								want = append(want, fmt.Sprintf("%s:%d %s", path, i+1, rule))
							}
						}
					}
					saved[path] = save(wantComment.ReplaceAllString(text, ""))
				}
				slices.Sort(want)
				writeFiles(t, saved)
				findings, err := Check(opt)
				if diff := cmp.Diff(want, places(findings)); diff != "" || err != nil {
					t.Fatalf("%v; findings (-want +got):\n%s", err, diff)
				}
				for run := range 2 {
					if fixed, _, err := Fix(opt); err != nil || run == 1 && len(fixed) > 0 {
						t.Fatalf("run %d fixed %v: %v", run+1, fixed, err)
					}
					for path, want := range saved {
						if fixed, ok := saved[path+".fixed"]; ok {
							want = fixed
						}
						if got, _ := os.ReadFile(path); string(got) != want {
							t.Fatalf("%s (-want +got):\n%s", path, cmp.Diff(want, string(got)))
						}
					}
				}
			})
		}
	}
}

func TestTargetReportsWhatNoDependencyHasAlone(t *testing.T) {
	writeFiles(t, map[string]string{
		"gpu/k.cu":  "template <class T> __global__ void step(T*) {}\nvoid run(int* const p) { ssize_t n; }",
		"cpu/k.cpp": "template <class U> void step(U*) {}",
		"main.cpp":  "void run(int*);",
	})
	for _, c := range []struct {
		own          []string
		dependencies map[int][]string
		want         []string
	}{
		{nil, map[int][]string{0: {"gpu/k.cu"}, 1: {"cpu/k.cpp"}}, []string{"gpu/k.cu:1 kernel-twin"}},
		{nil, map[int][]string{0: {"gpu/k.cu"}, 1: {"cpu/k.cpp", "gpu/k.cu"}}, nil},
		{[]string{"main.cpp", "module.pyx"}, map[int][]string{0: {"gpu/k.cu"}}, []string{"gpu/k.cu:2 msvc-mangling"}},
	} {
		findings, err := Check(Options{Paths: c.own, Dependencies: c.dependencies, Target: true, Platform: All})
		if got := places(findings); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%v with %v: got %v, %v; want %v", c.own, c.dependencies, got, err, c.want)
		}
	}
}

// checkText runs every rule on a header and a source that are only in memory.
func checkText(headerText, sourceText []byte) (findings []Finding) {
	sources := []*source{
		{parts: []string{"", "a.h"}, language: header, checked: true},
		{parts: []string{"", "a.cu"}, language: cuda, checked: true},
	}
	sources[0].parse(headerText)
	sources[1].parse(sourceText)
	for _, job := range newProject(sources, Options{Platform: All}).jobs(sources) {
		findings = append(findings, job()...)
	}
	return findings
}

func FuzzCheck(f *testing.F) {
	for _, files := range readCases(f) {
		var headers, sources []byte
		for name, text := range files {
			if languageOf(name) == header {
				headers = append(headers, text...)
			} else if languageOf(name) != 0 {
				sources = append(sources, text...)
			}
		}
		f.Add(headers, sources)
	}
	f.Fuzz(func(t *testing.T, headerText, sourceText []byte) {
		for _, finding := range checkText(headerText, sourceText) {
			finding.wanted()
			finding.locate()
			for _, e := range finding.edits {
				if e.off < 0 || e.end < e.off || int(e.end) > len(e.file.Lexed.Src) {
					t.Fatalf("%v has an edit at %d:%d", finding, e.off, e.end)
				}
			}
		}
	})
}

// Each of these would overflow the stack or take an exponential time if nothing bounded it.
func TestSignaturesPastTheLimitsAreLeftAlone(t *testing.T) {
	var macros, aliases strings.Builder
	for i := range 60 {
		fmt.Fprintf(&macros, "#define M%d M%d M%[2]d\n", i, i+1)
		fmt.Fprintf(&aliases, "using A%d = Pair<A%d, A%[2]d>;\n", i, i+1)
	}
	for _, c := range []struct{ before, parameter string }{
		{macros.String(), "M0"},
		{aliases.String(), "A0"},
		{"typedef B A; typedef A B;", "A"},
		{"template <class T> using D = Pair<T, T>;", strings.Repeat("D<", 28) + "int" + strings.Repeat(">", 28)},
		{"", strings.Repeat("V<", 50_000) + "int" + strings.Repeat(">", 50_000)},
		{"", "int" + strings.Repeat("(*", 50_000) + strings.Repeat(")", 50_000)},
	} {
		declared, defined := c.before+"void f(int*, "+c.parameter+");", c.before+"void f(int* const, "+c.parameter+") {}"
		if findings := checkText([]byte(declared), []byte(defined)); len(findings) > 0 {
			t.Errorf("%.40s: got %.200v", c.parameter, findings[0].Message)
		}
	}
}

// BenchmarkMillionLines checks 2,000 files in which every function has a declaration to compare and a body to read.
func BenchmarkMillionLines(b *testing.B) {
	const function = `template <typename T>
__global__ void kernel_%[1]d(const T* __restrict__ in, T* out, const int64_t n) {
  const int64_t i = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ T tile[BLOCK];
  if (i < n) {
    tile[threadIdx.x] = in[i];  // staged
    __syncthreads();
    out[i] = tile[BLOCK - 1 - threadIdx.x] * static_cast<T>(0.5);
  }
}

// Launches the kernel on the current stream.
void launch_%[1]d(const at::Tensor in, at::Tensor out, const int64_t n, cudaStream_t stream) {
#ifndef NDEBUG
  TORCH_CHECK(in.is_cuda(), "in must be a CUDA tensor");
#endif
  AT_DISPATCH_FLOATING_TYPES(in.scalar_type(), "launch", [&] {
    const dim3 grid((n + BLOCK - 1) / BLOCK);
    kernel_%[1]d<<<grid, BLOCK, 0, stream>>>(
        in.data_ptr<scalar_t>(), out.data_ptr<scalar_t>(), n);
  });
}

`
	files, lines := map[string]string{}, 0
	for i := range 1000 {
		h, cu := "#pragma once\n#include <torch/types.h>\n", fmt.Sprintf("#include \"ops%d.h\"\n#define BLOCK 256\n", i)
		for n := i * 40; n < (i+1)*40; n++ {
			h += fmt.Sprintf("void launch_%d(at::Tensor in, at::Tensor out, int64_t n,\n    cudaStream_t stream);\n", n)
			cu += fmt.Sprintf(function, n)
		}
		path := fmt.Sprintf("part%d/ops%d", i/20, i)
		files[path+".h"], files[path+".cu"], lines = h, cu, lines+strings.Count(h+cu, "\n")
	}
	writeFiles(b, files)
	for b.Loop() {
		if findings, err := Check(Options{Paths: []string{"."}, Platform: All}); err != nil || len(findings) > 0 {
			b.Fatal(len(findings), err)
		}
	}
	b.ReportMetric(float64(lines), "lines")
}
