package python

import (
	"strings"
	"testing"

	"rules_cudaext/toolchains/lock"
)

var linux311 = &Interpreter{Markers: map[string]string{
	"python_version": "3.11", "python_full_version": "3.11.7", "sys_platform": "linux", "platform_machine": "x86_64",
}}

func TestMarkers(t *testing.T) {
	for marker, want := range map[string]bool{
		"":                                true,
		`python_version > "3.9"`:          true,
		`python_full_version == '3.11.*'`: true,
		`python_full_version != '3.11.*'`: false,
		`python_version ~= "3.12"`:        false,
		`"arm" not in platform_machine`:   true,
		`extra == "Opt_Einsum"`:           true,
		`sys_platform == 'linux' or sys_platform == 'win32' and extra == 'all'`:   true,
		`(sys_platform == 'linux' or sys_platform == 'win32') and extra == 'all'`: false,
	} {
		if got, err := linux311.Applies(marker, "opt-einsum"); got != want || err != nil {
			t.Errorf("%s gives %t, %v", marker, got, err)
		}
	}
	for _, marker := range []string{"python_version", "colour == 'red'", "(extra == 'a'", "extra = 'a'", "extra == 'a' 'b'", strings.Repeat("(", 1<<16)} {
		if _, err := linux311.Applies(marker, ""); err == nil {
			t.Errorf("%.40s is accepted", marker)
		}
	}
}

func TestWheelTags(t *testing.T) {
	for tag, want := range map[string]bool{
		"py2.py3-none-any": true, "cp311-cp311-manylinux_2_28_x86_64": true, "cp39-abi3-manylinux2014_x86_64": true,
		"cp312-abi3-manylinux2014_x86_64": false, "cp312-cp312-manylinux_2_28_x86_64": false,
		"py3-none-manylinux_2_28_aarch64": false, "py3-none-macosx_11_0_x86_64": false,
	} {
		if got := linux311.Fits(tag); got != want {
			t.Errorf("%s: got %t", tag, got)
		}
	}
}

func TestClosureFollowsExtrasMarkersAndCycles(t *testing.T) {
	dists := map[string]*Dist{
		"a":    {Name: "a", Requires: []string{"Meta[x, y] (==1)", "win; sys_platform == 'win32'", "absent"}},
		"meta": {Name: "meta", Requires: []string{"a", "x==1.*; extra == 'x'", "y; extra == 'y'", "z; extra == 'z'"}},
		"x":    {Name: "x"}, "y": {Name: "y"}, "z": {Name: "z"}, "win": {Name: "win"},
	}
	closure, err := linux311.Closure("a", func([]string) (map[string]*Dist, error) { return dists, nil })
	var names []string
	for _, dist := range closure {
		names = append(names, dist.Name)
	}
	if got := strings.Join(names, " "); got != "a meta x y" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestLockedTorchKnowsItsCUDA(t *testing.T) {
	for _, c := range []struct{ torch, name, runtime, want string }{
		{"2.11.0", "nvidia-cuda-runtime", "13.0.96", "13.0"},
		{"2.6.0", "nvidia-cuda-runtime-cu12", "12.4.127", "12.4"},
		{"2.9.0+cu128", "", "", "12.8"},
		{"2.9.0+cpu", "nvidia-cuda-runtime", "13.0.96", ""},
	} {
		if got := LockedTorch(map[string]lock.Pin{"torch": {Version: c.torch}, c.name: {Version: c.runtime}}, ""); got.GetCuda() != c.want {
			t.Errorf("%+v: got %q", c, got.GetCuda())
		}
	}
}
