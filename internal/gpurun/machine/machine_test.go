//go:build linux

package machine_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rules_cudaext/internal/gpurun/machine"
	"rules_cudaext/internal/gpurun/mock"
	"rules_cudaext/internal/testenv"
)

type files = map[string]string

// healthy returns a machine with one GPU, less the files that start with a prefix in without, plus with.
func healthy(t *testing.T, with files, without ...string) machine.Machine {
	all := mock.Files("13.0", mock.GPU(0, "9.0", 81559))
	for _, prefix := range without {
		maps.DeleteFunc(all, func(name, _ string) bool { return strings.HasPrefix(name, prefix) })
	}
	maps.Copy(all, with)
	return machine.Machine{Root: testenv.WriteFiles(t, t.TempDir(), all), Getenv: func(string) string { return "" }}
}

func failingSMI(text, status string) files {
	return files{"usr/bin/nvidia-smi": "#!/bin/sh\necho '" + text + "'\nexit " + status + "\n"}
}

func TestProblems(t *testing.T) {
	for _, c := range []struct {
		name    string
		with    files
		without []string
		kind    machine.Kind
		says    string
	}{
		{"bare machine", nil, []string{"dev", "sys", "proc", "usr"}, machine.NoDevice, "no /dev/nvidia0"},
		{"driver but no card", files{"dev/nvidiactl": ""}, []string{"dev", "sys"}, machine.NoDevice, "no NVIDIA GPU"},
		{"NVIDIA audio function", files{"sys/bus/pci/devices/0000:01:00.0/class": "0x040300\n"}, []string{"dev"}, machine.NoDevice, ""},
		{"another maker's GPU", files{"sys/bus/pci/devices/0000:01:00.0/vendor": "0x1002\n"}, []string{"dev"}, machine.NoDevice, ""},
		{"WSL with another maker's GPU", files{"dev/dxg": ""}, []string{"dev", "sys"}, machine.NoDevice, ""},
		{"no kernel module", nil, []string{"dev", "proc"}, machine.NoDriver, "0000:01:00.0"},
		{"no library", nil, []string{"usr/lib"}, machine.NoDriver, "libcuda.so.1"},
		{"no nvidia-smi", nil, []string{"usr/bin"}, machine.NoDriver, "NVIDIA_DRIVER_CAPABILITIES"},
		{"container without the device", nil, []string{"dev"}, machine.Hidden, "--gpus=all"},
		{"sandbox without /dev and /sys", files{"proc/driver/nvidia/gpus/0000:07:00.0/information": ""}, []string{"dev", "sys"}, machine.Hidden, "0000:07:00.0"},
		{"control group without the device", failingSMI("No devices were found", "6"), nil, machine.Hidden, "No devices were found"},
		{"prohibited", files{"smi/gpus": "GPU-1, 580.1, 9.0, 100, Prohibited, Disabled, H100\n"}, nil, machine.Hidden, "Prohibited"},
		{"updated but not rebooted", failingSMI("Failed to initialize NVML: Driver/library version mismatch", "18"), nil, machine.BrokenDriver, "version mismatch"},
		{"fallen off the bus", files{"smi/gpus": "GPU-1, 580.1, [Unknown Error], 100, Default, Disabled, H100\n"}, nil, machine.BrokenDriver, "Unknown Error"},
		{"too old to ask", failingSMI(`Field "compute_cap" is not a valid field to query.`, "2"), nil, machine.OldDriver, "compute_cap"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := healthy(t, c.with, c.without...)
			_, err := m.Query(t.Context())
			problem, ok := errors.AsType[*machine.Problem](err)
			if !ok || problem.Kind != c.kind || !strings.Contains(err.Error(), c.says) {
				t.Errorf("got %v\nwant kind %q and the words %q", err, c.kind, c.says)
			}
			// Only the lack of a device may skip tests.
			if got, want := m.Present(), c.kind != machine.NoDevice; got != want {
				t.Errorf("Present() = %v, want %v", got, want)
			}
		})
	}
}

func TestLibraryPlaces(t *testing.T) {
	for _, c := range []struct {
		name, libraryPath string
		with              files
		without           []string
		unlisted          string
	}{
		{name: "loader cache", with: files{"opt/d/libcuda.so.1": "", "etc/ld.so.cache": "glibc-ld.so.cache1.1\x00libcuda.so.1\x00/gone/libcuda.so.1\x00/opt/d/libcuda.so.1\x00"}},
		{name: "LD_LIBRARY_PATH", libraryPath: "/a:/opt/d", with: files{"opt/d/libcuda.so.1": ""}},
		{name: "Kubernetes", libraryPath: "/a", with: files{"usr/local/nvidia/lib64/libcuda.so.1": ""}, unlisted: "/usr/local/nvidia/lib64"},
		{name: "WSL", libraryPath: "/a", with: files{"usr/lib/wsl/lib/libcuda.so.1": "", "dev/dxg": ""}, without: []string{"dev", "sys", "proc"}, unlisted: "/usr/lib/wsl/lib"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := healthy(t, c.with, append(c.without, "usr/lib")...)
			m.Getenv = func(name string) string { return map[string]string{"LD_LIBRARY_PATH": c.libraryPath}[name] }
			driver, err := m.Query(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			want := c.libraryPath
			if c.unlisted != "" {
				want += ":" + m.Path(c.unlisted)
			}
			if got := driver.Library.SearchPath(c.libraryPath); got != want {
				t.Errorf("SearchPath = %q, want %q", got, want)
			}
		})
	}
}

func TestQuery(t *testing.T) {
	driver, err := healthy(t, files{
		"smi/report": "KMD Version      : 615.71.09\nCUDA UMD Version : 13.4\n",
		"smi/gpus": `GPU-a, 615.71.09, 9.0, 81559, Exclusive_Process, Disabled, NVIDIA H100 80GB HBM3
GPU-b, 615.71.09, 8.0, 40960, Default, Enabled, A100
GPU-c, 615.71.09, 8.0, 40960, Default, Enabled, A100
GPU-d, 615.71.09, 12.1, [N/A], Default, [N/A], GB10, rev. 2
WARNING: infoROM is corrupted at gpu 0000:00:04.0
`,
		"smi/list": `GPU 0: NVIDIA H100 80GB HBM3 (UUID: GPU-a)
GPU 1: A100 (UUID: GPU-b)
  MIG 3g.20gb     Device  0: (UUID: MIG-1)
  MIG 1g.5gb+me   Device  1: (UUID: MIG-2)
GPU 2: A100 (UUID: GPU-c)
  MIG 7g.40gb     Device  0: (UUID: MIG-3)
GPU 3: GB10 (UUID: GPU-d)
`,
	}).Query(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	ampere := machine.Version{Major: 8}
	want := &machine.Driver{Version: "615.71.09", CUDA: machine.Version{Major: 13, Minor: 4}, Library: driver.Library, GPUs: []machine.GPU{
		{UUID: "GPU-a", Name: "NVIDIA H100 80GB HBM3", Capability: machine.Version{Major: 9}, MemoryMiB: 81559, OneProcess: true},
		{UUID: "MIG-1", Name: "A100 MIG 3g.20gb", Capability: ampere, MemoryMiB: 19073},
		{UUID: "MIG-2", Name: "A100 MIG 1g.5gb+me", Capability: ampere, MemoryMiB: 4768},
		{UUID: "MIG-3", Name: "A100 MIG 7g.40gb", Capability: ampere, MemoryMiB: 38146},
		{UUID: "GPU-d", Name: "GB10, rev. 2", Capability: machine.Version{Major: 12, Minor: 1}},
	}}
	if diff := cmp.Diff(want, driver); diff != "" {
		t.Error(diff)
	}
}

func TestQueryCached(t *testing.T) {
	m, folder := healthy(t, nil), t.TempDir()
	expect := func(when string, queries int) {
		t.Helper()
		driver, err := m.QueryCached(t.Context(), folder)
		if err != nil || driver.GPUs[0].MemoryMiB != 81559 || driver.Library.Path == "" {
			t.Fatalf("%s: got %+v, %v", when, driver, err)
		}
		calls, _ := os.ReadFile(m.Path("calls"))
		if got := strings.Count(string(calls), "--query-gpu"); got != queries {
			t.Errorf("%s: nvidia-smi was asked %d times, want %d", when, got, queries)
		}
	}
	expect("at first", 1)
	expect("unchanged", 1)
	for i, change := range []files{{"usr/lib/libcuda.so.1": "newer"}, {"dev/nvidia1": ""}, {"proc/sys/kernel/random/boot_id": "2"}, {"proc/self/cgroup": "0::/job2"}} {
		testenv.WriteFiles(t, m.Root, change)
		expect("after a change", i+2)
	}
	entries, _ := filepath.Glob(folder + "/*")
	testenv.WriteFiles(t, "/", files{entries[0]: `{"Key": "cut sho`})
	expect("after a writer was killed", 6)

	if err := os.Remove(m.Path("usr/lib/libcuda.so.1")); err != nil {
		t.Fatal(err)
	}
	if _, err := m.QueryCached(t.Context(), folder); err == nil {
		t.Error("the cache hid the loss of the driver")
	}
}

func TestVisible(t *testing.T) {
	gpus := []machine.GPU{{UUID: "GPU-aa1"}, {UUID: "GPU-aa2"}, {UUID: "MIG-b"}}
	for value, want := range map[string]string{
		"1": "GPU-aa2", "2, 0": "MIG-b GPU-aa1", "0,0": "GPU-aa1", "0,-1,1": "GPU-aa1", "1,7,0": "GPU-aa2", "GPU-aa2,MIG-b": "GPU-aa2 MIG-b",
		"": "", "-1": "", "3": "", "GPU-aa": "", "MIG-": "", "NoDevFiles": "",
	} {
		chosen, err := machine.Visible(gpus, value)
		var got []string
		for _, gpu := range chosen {
			got = append(got, gpu.UUID)
		}
		if strings.Join(got, " ") != want || (err != nil) != (want == "") {
			t.Errorf("Visible(%q) = %v, %v; want %q", value, got, err, want)
		}
	}
}
