package wheel

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/toolkit"
)

// cudart is a part of the toolkit's compiler, and a package of its own at run time.
var cudart = toolkit.Component{Name: "cudart", Libraries: []string{"cudart"}, Wheels: []string{"nvidia-cuda-runtime"}, Conda: []string{"cuda-cudart"}}

// libraryName finds the stem and the major version in "libcublas.so.13" and "cublas64_13.dll".
var libraryName = regexp.MustCompile(`^lib([\w-]+?)(?:-[0-9a-f]{8})?\.so(?:\.(\d+)[\d.]*)?$|^([\w-]+?)(?:64)?_(\d+)[\d_]*\.dll$`)

// nvidiaComponent tells which of NVIDIA's packages has a library.
func nvidiaComponent(name string) (c toolkit.Component, major string, ok bool) {
	m := libraryName.FindStringSubmatch(name)
	if m == nil {
		return c, "", false
	}
	for _, c := range append([]toolkit.Component{cudart}, toolkit.Components...) {
		for _, pattern := range c.Libraries {
			if ok, _ := path.Match(pattern, m[1]+m[3]); ok && !c.InCompiler {
				return c, m[2] + m[4], true
			}
		}
	}
	return c, "", false
}

// nvidiaWheel returns the distribution that has a component for a CUDA major version, and the
// folders of its libraries in site-packages. From CUDA 13 on, the toolkit's wheels share one.
func nvidiaWheel(c toolkit.Component, cuda int, windows bool) (name string, folders []string) {
	base := strings.TrimSuffix(c.Wheels[0], "-cu%d")
	name, folder := base, fmt.Sprintf("nvidia/cu%d", cuda)
	if cuda < 13 || c.Separate {
		name = fmt.Sprintf("%s-cu%d", base, cuda)
		folder = "nvidia/" + strings.ReplaceAll(strings.TrimPrefix(base, "nvidia-"), "-", "_")
	}
	if windows {
		return name, []string{folder + "/bin/x86_64", folder + "/bin"}
	}
	return name, []string{folder + "/lib"}
}

// followsToolkit names the components whose versions are the toolkit's.
var followsToolkit = []string{"cudart", "nvrtc", "nvjitlink"}

var versionMacro = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*define[ \t]+([A-Z]+)(?:_VER)?_(MAJOR|MINOR|PATCH)(?:LEVEL)?[ \t]+(\d+)\b`)

// headerVersions reads the versions that were built against, by component.
func headerVersions(headers []string) (map[string]string, error) {
	versions := map[string]string{}
	for _, header := range headers {
		text, err := os.ReadFile(header)
		if err != nil {
			return nil, err
		}
		parts := map[[2]string]string{}
		for _, m := range versionMacro.FindAllStringSubmatch(string(text), -1) {
			name := strings.ToLower(m[1])
			parts[[2]string{name, m[2]}] = m[3]
			numbers := []string{parts[[2]string{name, "MAJOR"}], parts[[2]string{name, "MINOR"}], parts[[2]string{name, "PATCH"}]}
			version := strings.Join(numbers, ".")
			if !slices.Contains(numbers, "") && toolchains.ParseVersion(version).Compare(toolchains.ParseVersion(versions[name])) > 0 {
				versions[name] = version
			}
		}
	}
	return versions, nil
}

// fromVersion accepts a version and all later ones with the same major version.
func fromVersion(version string) string {
	return fmt.Sprintf(">=%s,<%d", version, toolchains.ParseVersion(version).Part(0)+1)
}
