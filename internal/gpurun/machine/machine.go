// Package machine finds a Linux machine's NVIDIA GPUs and their driver, and says what is missing
// when there are none to use. It loads no library, so it works from a static binary.
package machine

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// RootVariable names a folder that stands for "/". Tests put a mock driver there.
const RootVariable = "CUDAEXT_MACHINE_ROOT"

// Machine is a file system and the environment that a CUDA program would start in.
type Machine struct {
	Root   string
	Getenv func(string) string
}

// Local returns the machine that this process runs on.
func Local() Machine {
	return Machine{Root: cmp.Or(os.Getenv(RootVariable), "/"), Getenv: os.Getenv}
}

// Path returns where this process finds the machine's file name.
func (m Machine) Path(name string) string { return filepath.Join(m.Root, name) }

func (m Machine) exists(name string) bool {
	_, err := os.Stat(m.Path(name))
	return err == nil
}

// read returns a file's text, and nothing for a file that a container or a sandbox leaves out.
func (m Machine) read(name string) string {
	text, _ := os.ReadFile(m.Path(name))
	return string(bytes.TrimSpace(text))
}

func (m Machine) list(folder string) []string {
	entries, _ := os.ReadDir(m.Path(folder))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = path.Join(folder, entry.Name())
	}
	return names
}

const (
	devFolder  = "/dev"
	pciFolder  = "/sys/bus/pci/devices"
	procFolder = "/proc/driver/nvidia"
	wslFolder  = "/usr/lib/wsl/lib"
)

// PresenceFolders lists the folders whose entries change when the answer of Present does.
func (m Machine) PresenceFolders() []string {
	return []string{m.Path(devFolder), m.Path(pciFolder), m.Path(wslFolder)}
}

// Present reports whether the machine has an NVIDIA GPU at all, usable or not.
func (m Machine) Present() bool { return len(m.nodes()) > 0 || len(m.cards()) > 0 }

// nodes lists the device files through which programs reach a GPU.
func (m Machine) nodes() []string {
	return slices.DeleteFunc(m.list(devFolder), func(name string) bool {
		switch name {
		case "/dev/nvgpu", "/dev/nvhost-gpu": // Tegra
			return false
		case "/dev/dxg": // WSL has this file for every maker's GPU
			return !m.exists(wslFolder + "/libcuda.so.1")
		}
		_, err := strconv.Atoi(strings.TrimPrefix(name, "/dev/nvidia"))
		return err != nil
	})
}

// cards lists the PCI addresses of NVIDIA GPUs, which show with no driver too.
func (m Machine) cards() []string {
	var addresses []string
	for _, device := range m.list(pciFolder) {
		// Class 03 is display controllers. NVIDIA also makes audio functions, bridges and switches.
		if m.read(device+"/vendor") == "0x10de" && strings.HasPrefix(m.read(device+"/class"), "0x03") {
			addresses = append(addresses, path.Base(device))
		}
	}
	for _, device := range m.list(procFolder + "/gpus") {
		addresses = append(addresses, path.Base(device))
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// checkNodes explains why no GPU can be opened, if that is so.
func (m Machine) checkNodes() error {
	nodes := m.nodes()
	if slices.ContainsFunc(nodes, func(node string) bool { return mayOpen(m.Path(node)) }) {
		return nil
	}
	if len(nodes) > 0 {
		return &Problem{Hidden, fmt.Sprintf("user %d may not open %s", os.Getuid(), strings.Join(nodes, ", ")),
			"Add this user to the group that `ls -l " + nodes[0] + "` shows."}
	}
	cards := strings.Join(m.cards(), ", ")
	switch {
	case cards == "":
		return &Problem{NoDevice, "there is no NVIDIA GPU in " + pciFolder + " and no /dev/nvidia0",
			"Use a machine that has one."}
	case m.exists(procFolder) || m.exists("/sys/module/nvidia"):
		return &Problem{Hidden, "the driver is loaded for the GPU at " + cards + ", but there is no /dev/nvidia0 here",
			"Start a container with --gpus=all. Give a hermetic sandbox --sandbox_add_mount_pair for each /dev/nvidia* file.\n" +
				"On a machine that has just booted, run nvidia-smi once outside Bazel: it creates those files."}
	default:
		return &Problem{NoDriver, "there is an NVIDIA GPU at " + cards + ", but the kernel module nvidia is not loaded",
			"Install NVIDIA's driver, or load it with `sudo modprobe nvidia`."}
	}
}

// Library is the driver's libcuda.so.1.
type Library struct {
	Path string
	// Unlisted says that the dynamic loader finds it only with its folder in LD_LIBRARY_PATH.
	Unlisted bool
}

// Kubernetes device plug-ins, WSL and NixOS keep the driver in these folders and announce it by
// environment variables, which Bazel does not pass to tests.
var (
	unlistedLibraryFolders = []string{"/usr/local/nvidia/lib64", "/usr/local/nvidia/lib", wslFolder, "/run/opengl-driver/lib"}
	programFolders         = []string{"/usr/bin", "/usr/sbin", "/usr/local/nvidia/bin", wslFolder, "/run/current-system/sw/bin"}
)

func (m Machine) find(name string, folders []string) string {
	for _, folder := range folders {
		if file := path.Join(folder, name); path.IsAbs(file) && m.exists(file) {
			return m.Path(file)
		}
	}
	return ""
}

// library looks for the driver's library in the dynamic loader's order, then where it does not look.
func (m Machine) library() (Library, error) {
	const name = "libcuda.so.1"
	folders := filepath.SplitList(m.Getenv("LD_LIBRARY_PATH"))
	// Every layout of the loader's cache holds its paths as C strings.
	for entry := range strings.SplitSeq(m.read("/etc/ld.so.cache"), "\x00") {
		if folder, ok := strings.CutSuffix(entry, "/"+name); ok {
			folders = append(folders, folder)
		}
	}
	triple := map[string]string{"amd64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"}[runtime.GOARCH]
	folders = append(folders, "/usr/lib/"+triple, "/usr/lib64", "/usr/lib")
	if file := m.find(name, folders); file != "" {
		return Library{Path: file}, nil
	}
	if file := m.find(name, unlistedLibraryFolders); file != "" {
		return Library{Path: file, Unlisted: true}, nil
	}
	return Library{}, &Problem{NoDriver, "there is a GPU, but " + name + " is not in LD_LIBRARY_PATH, /etc/ld.so.cache or the system's folders",
		"Install the driver's libraries and run ldconfig, or name their folder with --test_env=LD_LIBRARY_PATH=FOLDER."}
}

// SearchPath returns the LD_LIBRARY_PATH with which programs find the library, given the present one.
func (l Library) SearchPath(present string) string {
	if !l.Unlisted {
		return present
	}
	return strings.Join(append(filepath.SplitList(present), filepath.Dir(l.Path)), ":")
}
