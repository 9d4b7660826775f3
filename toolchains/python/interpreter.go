// Package python describes Python interpreters and their packages, installed or locked.
package python

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/toolchains"
)

// Interpreter is what a Python says about itself.
type Interpreter struct {
	Executable string
	// ExtensionSuffix is like ".cpython-311-x86_64-linux-gnu.so".
	ExtensionSuffix string
	// ABIFlags is "t" for a free-threaded build, and usually empty.
	ABIFlags string
	// Include is the folder of Python.h.
	Include string
	// Multiarch is the folder under /usr/include in which Debian keeps the real pyconfig.h.
	Multiarch string
	// Sites are the folders that it imports packages from.
	Sites []string
	// Markers are the variables of PEP 508.
	Markers map[string]string
}

const describe = `
import json, os, platform, sys, sysconfig
json.dump({
    "Executable": sys.executable,
    "ExtensionSuffix": sysconfig.get_config_var("EXT_SUFFIX"),
    "ABIFlags": getattr(sys, "abiflags", ""),
    "Include": sysconfig.get_path("include"),
    "Multiarch": sysconfig.get_config_var("MULTIARCH") or "",
    "Sites": [p for p in sys.path if os.path.isabs(p) and os.path.isdir(p)],
    "Markers": {
        "implementation_name": sys.implementation.name,
        "implementation_version": "%d.%d.%d" % sys.implementation.version[:3],
        "os_name": os.name,
        "platform_machine": platform.machine(),
        "platform_python_implementation": platform.python_implementation(),
        "platform_release": platform.release(),
        "platform_system": platform.system(),
        "platform_version": platform.version(),
        "python_full_version": platform.python_version(),
        "python_version": "%d.%d" % sys.version_info[:2],
        "sys_platform": sys.platform,
    },
}, sys.stdout)
`

// Probe asks the interpreter at path, which may also be a name on PATH or an environment's folder.
func Probe(ctx context.Context, path string) (*Interpreter, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "bin", "python")
	}
	// -E, because builds and tests do not inherit PYTHONPATH either.
	cmd := exec.CommandContext(ctx, path, "-E", "-c", describe)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	// `-c` imports from the current folder first, and a project may have a platform.py of its own.
	cmd.Dir = string(filepath.Separator)
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s", strings.TrimSpace(err.Error()+"\n"+stderr.String()))
	}
	interpreter := &Interpreter{}
	if err := json.Unmarshal(output, interpreter); err != nil {
		return nil, fmt.Errorf("%s does not answer as Python does: %w", path, err)
	}
	return interpreter, nil
}

// Expect describes a CPython that is not yet downloaded, well enough to evaluate markers.
func Expect(version string, platform toolchains.Platform) *Interpreter {
	return &Interpreter{Markers: map[string]string{
		"implementation_name": "cpython", "platform_python_implementation": "CPython",
		"implementation_version": version, "python_full_version": version, "python_version": toolchains.ParseVersion(version).Release(),
		"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux", "platform_machine": platform.CPU,
		"platform_release": "", "platform_version": "",
	}}
}

// Version is like "3.11".
func (i *Interpreter) Version() string { return i.Markers["python_version"] }

// Tag is like "cp311".
func (i *Interpreter) Tag() string { return "cp" + strings.ReplaceAll(i.Version(), ".", "") }

// ABITag is like "cp311", or "cp313t" for a free-threaded build.
func (i *Interpreter) ABITag() string { return i.Tag() + i.ABIFlags }

// Fits reports whether a wheel with this tag, such as "cp310-abi3-manylinux_2_28_x86_64", suits it.
func (i *Interpreter) Fits(tag string) bool {
	parts := strings.Split(tag, "-")
	if len(parts) != 3 {
		return false
	}
	pythons, abi, platform := strings.Split(parts[0], "."), parts[1], parts[2]
	if platform != "any" && (!strings.HasSuffix(platform, "_"+i.Markers["platform_machine"]) || !strings.Contains(platform, i.Markers["sys_platform"])) {
		return false
	}
	switch abi {
	case "none":
		return slices.Contains(pythons, "py3") || slices.Contains(pythons, i.Tag())
	case "abi3":
		oldest := toolchains.ParseVersion(strings.TrimPrefix(pythons[0], "cp3")).Part(0)
		return i.ABIFlags == "" && oldest <= toolchains.ParseVersion(i.Version()).Part(1)
	}
	return abi == i.ABITag()
}
