package nvccplan_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rules_cudaext/internal/nvccplan"
	"rules_cudaext/internal/testenv"
)

// The device side comes first and cicc's input is in the middle, unlike in the CUDA 13.0 that
// TestCheck runs.
const reordered = `nvcc warning : something
#$ CICC_PATH=/my toolkit/nvvm/bin
#$ g++ -D__CUDA_ARCH__=900 -E -x c++ "a b.cu" -o "d.ii"
#$ "$CICC_PATH/cicc" -o "k.ptx" "d.ii" -arch compute_90 --gen_module_id_file --module_id_file_name "id" --stub_file_name "s.c"
#$ ptxas -arch=sm_90 "k.ptx" -o "k.cubin"
#$ ptxas -arch=compute_90 "k.ptx"
#$ fatbinary --create="f" "--image3=kind=elf,sm=90,file=k.cubin" "--image3=kind=ptx,sm=90,file=k,1.ptx" --embedded-fatbin="f.c"
#$ rm f
#$ g++ -E -x c++ "a b.cu" -o "h.ii"
#$ cudafe++ --gen_c_file_name "h.cpp" --stub_file_name "s.c" --module_id_file_name "id" "h.ii"
#$ g++ -c -x c++ "h.cpp" -o "k.o"
`

func TestStepsAreFoundInAnyOrder(t *testing.T) {
	plan, err := nvccplan.Parse(reordered)
	if err != nil {
		t.Fatal(err)
	}
	device := plan.Devices["compute_90"]
	got := []any{plan.Preprocess, device.Preprocess.Option("-o"), device.Compile[0], device.Assemble, plan.Fatbinary.Images()}
	want := []any{
		nvccplan.Step{"g++", "-E", "-x", "c++", "a b.cu", "-o", "h.ii"},
		"d.ii",
		"/my toolkit/nvvm/bin/cicc",
		map[string]nvccplan.Step{"sm_90": {"ptxas", "-arch=sm_90", "k.ptx", "-o", "k.cubin"}},
		[]nvccplan.Image{{Arch: "sm_90", File: "k.cubin"}, {Arch: "compute_90", File: "k,1.ptx"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestUnknownShapes(t *testing.T) {
	for name, edit := range map[string][2]string{
		"a new tool":           {"#$ rm f", "#$ tileiras k.bc"},
		"no front end":         {"#$ cudafe++", "cudafe++"},
		"two host compiles":    {"#$ rm f", `#$ g++ -c -x c++ "more.cpp" -o "more.o"`},
		"another kind of code": {"kind=ptx", "kind=nvvm"},
		"an unconnected step":  {`-o "d.ii"`, `-o "other.ii"`},
		"no module id":         {`--module_id_file_name "id" "h.ii"`, `"h.ii"`},
		"an open quote":        {`"k.o"`, `"k.o`},
	} {
		if _, err := nvccplan.Parse(strings.Replace(reordered, edit[0], edit[1], 1)); !errors.Is(err, nvccplan.ErrShape) {
			t.Errorf("%s: got %v, want ErrShape", name, err)
		}
	}
}

func TestCheck(t *testing.T) {
	t.Setenv("NVCC_PREPEND_FLAGS", "--no-such-option")
	nvcc := filepath.Join(testenv.Toolkit(t), "bin", "nvcc")
	if err := nvccplan.Check(t.Context(), nvcc, "g++"); err != nil {
		t.Error(err)
	}
	if err := nvccplan.Check(t.Context(), nvcc, "no-such-compiler"); err == nil || errors.Is(err, nvccplan.ErrShape) {
		t.Errorf("with no host compiler: got %v, want nvcc's own error", err)
	}
}
