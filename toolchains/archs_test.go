package toolchains

import (
	"strings"
	"testing"
)

var supported = strings.Fields("sm_100 sm_100a sm_100f sm_103 sm_120 sm_121 sm_75 sm_80 sm_86 sm_89 sm_90 sm_90a")

func TestArchSpellings(t *testing.T) {
	table := ArchSpellings(supported, []string{"sm_90", "sm_87", "sm_90", "sm_130"})
	for list, want := range map[string]string{
		"":                                  "sm_75 sm_80 sm_90 sm_100 sm_120 compute_120",
		"all-major":                         "sm_75 sm_80 sm_90 sm_100 sm_120 compute_120",
		"sm_90a,compute_100f":               "sm_90a compute_100f",
		"8.0;8.6 9.0a+PTX 10.0":             "sm_80 sm_86 sm_90a compute_90a sm_100",
		"80;86-real;100f-virtual":           "sm_80 compute_80 sm_86 compute_100f",
		"compute_80:sm_80,sm_86,compute_80": "sm_80 sm_86 compute_80",
		"Ampere":                            "sm_80 sm_86 compute_86",
		"sm_90 9.0":                         "sm_90",
		"native":                            "sm_86 sm_90 compute_121",
	} {
		if got, err := ChooseArchs(table, list); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q gives %v, %v; want %s", list, got, err, want)
		}
	}
	for _, list := range []string{"sm_70", "sm_80a", "compute_90:sm_80", "Volta"} {
		_, err := ChooseArchs(table, list)
		wantError(t, err, list, "sm_75, sm_80")
	}
	for _, gpus := range [][]string{nil, {"sm_61"}} {
		_, err := ChooseArchs(ArchSpellings(supported, gpus), "native")
		wantError(t, err, "needs a GPU")
	}
}

func TestTegra(t *testing.T) {
	table := ArchSpellings([]string{"sm_80", "sm_87", "sm_110", "sm_110a"}, nil)
	got, err := ChooseArchs(table, "Ampere+Tegra;Blackwell+Tegra")
	if strings.Join(got, " ") != "sm_87 sm_110" || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if !UnsupportedOnTegra(table[""], "sm_87") || UnsupportedOnTegra(got, "sm_87") || UnsupportedOnTegra(table[""], "sm_86") || UnsupportedOnTegra([]string{"sm_110a"}, "sm_110") {
		t.Error("only a Tegra chip needs code of its own")
	}
}

func TestRunsOn(t *testing.T) {
	for _, c := range []struct {
		code, gpu string
		jit, want bool
	}{
		{"sm_80", "sm_86", false, true}, {"sm_86", "sm_80", true, false}, {"sm_80", "sm_90", true, false},
		{"compute_80", "sm_90", true, true}, {"compute_80", "sm_90", false, false},
		{"sm_100a", "sm_103", true, false}, {"sm_100f", "sm_103", true, true}, {"compute_100f", "sm_120", true, false},
	} {
		if got := RunsOn([]string{c.code}, c.gpu, c.jit); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
