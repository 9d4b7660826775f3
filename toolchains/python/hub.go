package python

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bazelbuild/buildtools/build"
)

// Hub is the folder of the repository that rules_python's pip.parse makes. It holds only aliases;
// each wheel is unpacked in a repository of its own. The folder has the hub's canonical name.
type Hub string

func hubFolder(name string) string { return strings.ReplaceAll(name, "-", "_") }

// Library is the label of a package's py_library.
func (h Hub) Library(name string) string {
	return "@@" + filepath.Base(string(h)) + "//" + hubFolder(name) + ":pkg"
}

// Aliases is the BUILD file that says where a package is.
func (h Hub) Aliases(name string) string {
	return filepath.Join(string(h), hubFolder(name), "BUILD.bazel")
}

// WheelRepository returns the canonical name of the repository that holds a package for the
// interpreter. Bazel follows aliases only in analysis, too late to read a package's files, so this
// follows them as text.
func (h Hub) WheelRepository(name string, i *Interpreter) (string, error) {
	canonical := filepath.Base(string(h))
	split := strings.LastIndexAny(canonical, "~+") + 1
	extension, hub := canonical[:split], canonical[split:]
	text, err := os.ReadFile(h.Aliases(name))
	if err != nil {
		return "", fmt.Errorf("there is no @%s//%s.\nGive cuda.python and pip.parse the same requirements file; before rules_python 0.27, also set incompatible_generate_aliases = True", hub, hubFolder(name))
	}
	file, err := build.ParseBuild(h.Aliases(name), text)
	if err != nil {
		return "", err
	}
	// As in pypi_torch, pypi_311_torch_linux_x86_64 and pypi_311_torch_cp311_cp311_manylinux_2_28_x86_64_1a2b3c4d.
	pattern := regexp.MustCompile(`^@?(` + regexp.QuoteMeta(hub) + `_(?:(3[\d_]+)_)?` + regexp.QuoteMeta(hubFolder(name)) + `(_\w+)?)(?://.*)?$`)
	var all, fitting []string
	build.Walk(file, func(x build.Expr, _ []build.Expr) {
		literal, ok := x.(*build.StringExpr)
		if !ok {
			return
		}
		if match := pattern.FindStringSubmatch(literal.Value); match != nil && !slices.Contains(all, match[1]) {
			if all = append(all, match[1]); i.suits(match[2], match[3]) {
				fitting = append(fitting, match[1])
			}
		}
	})
	// A wheel for this platform comes before one for any, and both before a source archive.
	for _, preferred := range []string{"_" + i.Markers["platform_machine"], "_none_any", ""} {
		if n := slices.IndexFunc(fitting, func(name string) bool { return strings.Contains(name, preferred) }); n >= 0 {
			return extension + fitting[n], nil
		}
	}
	return "", fmt.Errorf("@%s//%s has no wheel for Python %s (%s) on this machine; it has %q.\nGive cuda.python the interpreter of pip.parse's python_version",
		hub, hubFolder(name), i.Version(), i.Executable, all)
}

var (
	namesPlatform = regexp.MustCompile(`linux|osx|_win`)
	freeThreaded  = regexp.MustCompile(`_cp\d+t_|_freethreaded`)
)

// suits reports whether a wheel's repository is for the interpreter, from the Python version and
// the tags in its name. Either may be absent.
func (i *Interpreter) suits(version, tags string) bool {
	if version != "" && !strings.HasPrefix(strings.ReplaceAll(version, "_", ""), strings.TrimPrefix(i.Tag(), "cp")) {
		return false
	}
	return !namesPlatform.MatchString(tags) ||
		strings.Contains(tags, "linux") && !strings.Contains(tags, "musllinux") &&
			strings.Contains(tags, "_"+i.Markers["platform_machine"]) && freeThreaded.MatchString(tags) == (i.ABIFlags == "t")
}
