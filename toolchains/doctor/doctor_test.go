package doctor

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"rules_cudaext/internal/gpurun/machine"
	"rules_cudaext/internal/testenv"
	"rules_cudaext/toolchains/schema"
	"rules_cudaext/toolchains/setup"
)

func TestCachedUntilTheCompilerIsSwapped(t *testing.T) {
	request := setup.Request{File: "MODULE.bazel", Toolkits: []setup.Toolkit{{Path: testenv.Toolkit(t)}}}
	dir := testenv.OfflinePip(t)
	examine := func(archs string) (*schema.Diagnosis, int) {
		s, err := setup.New(request)
		if err != nil {
			t.Fatal(err)
		}
		testenv.WriteFiles(t, dir, map[string]string{"calls": ""})
		diagnosis := Examine(t.Context(), s, Options{HostCompiler: dir + "/gcc", Archs: archs, Machine: machine.Machine{Root: t.TempDir(), Getenv: os.Getenv}})
		calls, _ := os.ReadFile(dir + "/calls")
		return diagnosis, len(calls)
	}
	install := func(flags string) {
		testenv.WriteFiles(t, dir, map[string]string{"gcc": "#!/bin/sh\necho >>" + dir + "/calls\nexec gcc " + flags + " \"$@\"\n"})
	}

	install("")
	first, _ := examine("9.0+PTX")
	table := Table(first)
	for _, part := range []string{"CUDA 13.0.88", "named by --host-compiler", "one action a step", "sm_90 compute_90", "reported as skipped"} {
		if !strings.Contains(table, part) || first.GetRefusals() != nil {
			t.Fatalf("want %q and no error in:\n%s", part, table)
		}
	}
	text, err := JSON(first)
	var parsed struct {
		Resolution struct {
			Version string `json:"toolkit_version"`
		}
	}
	if err != nil || json.Unmarshal([]byte(text), &parsed) != nil || parsed.Resolution.Version != "13.0.88" {
		t.Errorf("JSON: %s, %v", text, err)
	}

	if second, calls := examine("sm_35"); calls != 1 || !strings.Contains(Table(second), `error: --archs, with CUDA 13.0.88`) {
		t.Errorf("%d calls of the compiler, and:\n%s", calls, Table(second))
	}
	install("-U__GNUC__ -D__GNUC__=16")
	if third, _ := examine(""); !strings.Contains(Table(third), "accepts gcc up to 15") {
		t.Errorf("the new compiler went unnoticed:\n%s", Table(third))
	}
}

func TestDriverAndGPUWarnings(t *testing.T) {
	h100 := []machine.GPU{{Name: "H100", Capability: machine.Version{Major: 9}}}
	for _, c := range []struct {
		driver      machine.Version
		arch, wants string
	}{
		{machine.Version{Major: 13, Minor: 2}, "compute_80", ""},
		{machine.Version{Major: 13}, "sm_90", ""},
		{machine.Version{Major: 13}, "compute_80", "archs=sm_90"},
		{machine.Version{Major: 12, Minor: 4}, "sm_90", `cuda.toolkit(version = "12")`},
	} {
		e := examination{Setup: &setup.Setup{}, Diagnosis: &schema.Diagnosis{Archs: []string{c.arch}}}
		e.gpus(&schema.Toolkit{Version: "13.2.78"}, &machine.Driver{CUDA: c.driver, GPUs: h100}, nil)
		if got := strings.Join(e.GetWarnings(), ""); (got == "") != (c.wants == "") || !strings.Contains(got, c.wants) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
