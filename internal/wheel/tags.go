package wheel

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/internal/linkcheck"
	"rules_cudaext/internal/objfile"
	"rules_cudaext/toolchains"
)

// platformLibraries are those that every manylinux system has.
var platformLibraries = strings.Fields(`ld-linux-x86-64.so.2 ld-linux-aarch64.so.1 libc.so.6 libm.so.6 libmvec.so.1 libdl.so.2 librt.so.1
	libpthread.so.0 libutil.so.1 libresolv.so.2 libnsl.so.1 libanl.so.1 libgcc_s.so.1 libstdc++.so.6 libatomic.so.1 libz.so.1
	libexpat.so.1 libGL.so.1 libX11.so.6 libXext.so.6 libXrender.so.1 libICE.so.6 libSM.so.6 libglib-2.0.so.0
	libgobject-2.0.so.0 libgthread-2.0.so.0`)

// policies has the newest symbol versions that all systems with glibc 2.N have, as in auditwheel's
// policy, and the release of gcc whose libstdc++ has them.
var policies = []struct {
	glibc, gcc int
	newest     map[string]string
}{
	{17, 4, map[string]string{"GLIBCXX": "3.4.19", "CXXABI": "1.3.7", "GCC": "4.8.0", "ZLIB": "1.2.5.2"}},
	{24, 6, map[string]string{"GLIBCXX": "3.4.22", "CXXABI": "1.3.10", "GCC": "4.8.0", "ZLIB": "1.2.5.2", "LIBATOMIC": "1.2"}},
	{27, 7, map[string]string{"GLIBCXX": "3.4.24", "CXXABI": "1.3.11", "GCC": "7.0.0", "ZLIB": "1.2.9", "LIBATOMIC": "1.2"}},
	{31, 10, map[string]string{"GLIBCXX": "3.4.28", "CXXABI": "1.3.12", "GCC": "7.0.0", "ZLIB": "1.2.9", "LIBATOMIC": "1.2"}},
	{34, 11, map[string]string{"GLIBCXX": "3.4.29", "CXXABI": "1.3.13", "GCC": "7.0.0", "ZLIB": "1.2.9", "LIBATOMIC": "1.2"}},
	{35, 12, map[string]string{"GLIBCXX": "3.4.30", "CXXABI": "1.3.13", "GCC": "12.0.0", "ZLIB": "1.2.9", "LIBATOMIC": "1.2"}},
	{39, 14, map[string]string{"GLIBCXX": "3.4.33", "CXXABI": "1.3.15", "GCC": "14.0.0", "ZLIB": "1.2.12", "LIBATOMIC": "1.2"}},
}

// floors returns the oldest glibc 2.N and gcc whose libraries have the versions. If none of the
// policies has them, it names the version that is too new.
func floors(versions []objfile.Version) (glibc, gcc int, tooNew string) {
	for _, policy := range policies {
		tooNew = ""
		for _, family := range []string{"LIBATOMIC", "ZLIB", "GCC", "CXXABI", "GLIBCXX"} {
			needs := linkcheck.Newest(versions, family)
			if toolchains.ParseVersion(needs).Compare(toolchains.ParseVersion(policy.newest[family])) > 0 {
				tooNew = family + "_" + needs
			}
		}
		if glibc, gcc = policy.glibc, policy.gcc; tooNew == "" {
			break
		}
	}
	return max(glibc, glibcFloor(versions)), gcc, tooNew
}

// glibcFloor returns N for the oldest glibc 2.N that has the versions, and 17 at least.
func glibcFloor(versions []objfile.Version) int {
	floor := max(policies[0].glibc, toolchains.ParseVersion(linkcheck.Newest(versions, "GLIBC")).Part(1))
	if slices.ContainsFunc(versions, func(v objfile.Version) bool { return v.Name == "GLIBC_ABI_DT_RELR" }) {
		return max(floor, 36)
	}
	return floor
}

func (w *wheel) platformTag() string {
	if w.platform == "" {
		return "any"
	}
	if strings.HasPrefix(w.platform, "win_") {
		return w.platform
	}
	glibc, _, tooNew := floors(w.versions)
	if tooNew != "" {
		w.notes = append(w.notes, fmt.Sprintf("it needs %s, which no manylinux release is known to have. Build with an older compiler, as cuda.compiler() gives.", tooNew))
	}
	if len(w.notes) > 0 {
		return "linux_" + w.platform
	}
	return fmt.Sprintf("manylinux_2_%d_%s", glibc, w.platform)
}

var extensionSuffix = regexp.MustCompile(`\.(?:cpython-|cp)3(\d+)([a-z]*)-[\w-]+\.(?:so|pyd)$`)

// python is the interpreter that a wheel needs: 3.minor exactly if abi starts with "cp", and
// otherwise that or later.
type python struct {
	minor int
	abi   string
}

func neededPython(extensions []Extension) (python, error) {
	limited := python{loaderMinor, "none"}
	var exact python
	for _, e := range extensions {
		if e.LimitedAPI != "" {
			limited.minor = max(limited.minor, toolchains.ParseVersion(e.LimitedAPI).Part(1))
			limited.abi = "abi3"
		} else if e.Kind == "module" {
			m := extensionSuffix.FindStringSubmatch(e.Path)
			if m == nil {
				return exact, fmt.Errorf("%s is not named as a CPython module, so its wheel tag is unknown.\nBuild it for CPython, with cuda.python(version = ...)", filepath.Base(e.Path))
			}
			exact = python{toolchains.ParseVersion(m[1]).Part(0), "cp3" + m[1] + m[2]}
		}
	}
	if exact.abi != "" {
		return exact, nil
	}
	return limited, nil
}

func (p python) exact() bool { return strings.HasPrefix(p.abi, "cp") }

func (p python) tag() string {
	if p.abi == "none" {
		return "py3-none"
	}
	return fmt.Sprintf("cp3%d-%s", p.minor, p.abi)
}
