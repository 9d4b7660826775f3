package python

import (
	"path/filepath"
	"strings"
	"testing"

	"rules_cudaext/internal/testenv"
)

func TestHubLeadsToTheWheelOfTheInterpreter(t *testing.T) {
	for _, c := range []struct{ hub, actual, want string }{
		{"pypi", `"@pypi_a_b//:pkg"`, "pypi_a_b"},
		{"rules_python~~pip~pypi", `{"//_config:is_cp310": "pypi_310_a_b", "//_config:is_cp311": "pypi_311_a_b"}`, "rules_python~~pip~pypi_311_a_b"},
		{"rules_python++pip+pypi", `["pypi_311_a_b_osx_x86_64", "pypi_311_a_b_linux_aarch64", "pypi_311_a_b_linux_x86_64"]`, "rules_python++pip+pypi_311_a_b_linux_x86_64"},
		{"pypi", `["pypi_311_a_b_sdist_12", "pypi_311_a_b_cp311_cp311_win_amd64_34", "pypi_311_a_b_py3_none_any_56"]`, "pypi_311_a_b_py3_none_any_56"},
		{"pypi", `["pypi_311_a_b_cp311_cp311t_manylinux_2_28_x86_64_12", "pypi_311_a_b_cp311_cp311_musllinux_1_2_x86_64_34",
			"pypi_311_a_b_cp311_cp311_manylinux_2_28_x86_64_56"]`, "pypi_311_a_b_cp311_cp311_manylinux_2_28_x86_64_56"},
		{"pypi", `"pypi_312_a_b"`, `on this machine; it has ["pypi_312_a_b"]`},
	} {
		dir := filepath.Join(t.TempDir(), c.hub)
		testenv.WriteFiles(t, dir, map[string]string{"a_b/BUILD.bazel": `pkg_aliases(name = "a_b", actual = ` + c.actual + ")"})
		if got, err := Hub(dir).WheelRepository("a-b", linux311); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s gives %q, %v; want %s", c.actual, got, err, c.want)
		}
	}
}
