package python

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestPybind11Defines(t *testing.T) {
	// The keys are those of torch 2.6 and 2.11.
	for key, want := range map[string]string{
		"v4_gcc_libstdcpp_cxxabi1011":                       `PYBIND11_COMPILER_TYPE='"_gcc"' PYBIND11_STDLIB='"_libstdcpp"' PYBIND11_BUILD_ABI='"_cxxabi1011"'`,
		"v11_system_libstdcpp_gxx_abi_1xxx_use_cxx11_abi_1": "",
	} {
		library := filepath.Join(t.TempDir(), "bindings.so")
		gcc := exec.CommandContext(t.Context(), "gcc", "-shared", "-xc", "-", "-o", library)
		gcc.Stdin = strings.NewReader(fmt.Sprintf(`const char key[] = "__pybind11_internals_%s__";`, key))
		if output, err := gcc.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		if got, err := pybind11Defines(library); strings.Join(got, " ") != want || err != nil {
			t.Errorf("%s gives %q, %v; want %s", key, got, err, want)
		}
	}
}
