package wheel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/internal/objfile"
	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
)

// requirement is a package that must be installed with the wheel.
type requirement struct {
	name, conda, versions string
	// pin says that the wheel's binaries are linked with it.
	pin bool
}

// condaNames has the distributions that conda-forge knows under another name.
var condaNames = map[string]string{"torch": "pytorch"}

func (w *wheel) requirePackages() {
	for _, name := range w.spec.Imported {
		name = lock.Normalize(name)
		w.requirements[name] = requirement{name: name}
	}
	for _, pkg := range w.spec.Packages {
		// Headers alone, as NumPy's, give a C interface that holds until the next major version.
		// A C++ library has no stable interface at all.
		r := requirement{name: lock.Normalize(pkg.Name)}
		if version := toolchains.ParseVersion(pkg.Version); len(version) > 0 && len(pkg.Libraries) > 0 {
			r.versions, r.pin = "=="+release(pkg.Version), true
		} else if len(version) > 0 {
			r.versions = fmt.Sprintf("<%d", version[0]+1)
		}
		w.requirements[r.name] = r
	}
}

// derived returns the requirements that follow from the build. A bare name gives way to the user's
// own requirement of that package; a range stays beside it, and the installer honours both.
func (w *wheel) derived() []requirement {
	all := maps.Clone(w.requirements)
	for _, text := range w.spec.Requires {
		m := validRequirement.FindStringSubmatch(text)
		if name := lock.Normalize(m[1]); all[name].versions == "" {
			delete(all, name)
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b requirement) int { return cmp.Compare(a.name, b.name) })
}

func (w *wheel) requiresDist() []string {
	var lines []string
	for _, r := range w.derived() {
		lines = append(lines, r.name+r.versions)
	}
	return append(lines, w.spec.Requires...)
}

func (r requirement) forConda() string {
	return strings.TrimSpace(cmp.Or(r.conda, condaNames[r.name], r.name) + " " + r.versions)
}

// conda returns the run requirements and run_exports of a recipe, as YAML.
func (w *wheel) conda(p python) string {
	run := []string{fmt.Sprintf("python >=3.%d", p.minor)}
	if p.exact() {
		run = []string{fmt.Sprintf("python 3.%d.*", p.minor), fmt.Sprintf("python_abi 3.%d.* *_%s", p.minor, p.abi)}
	}
	if w.platform != "" && !strings.HasPrefix(w.platform, "win_") {
		run = append(run, fmt.Sprintf("__glibc >=2.%d", glibcFloor(w.versions)))
		for _, pair := range [][2]string{{"libgcc_s.so.1", "libgcc"}, {"libstdc++.so.6", "libstdcxx"}} {
			its := slices.DeleteFunc(slices.Clone(w.versions), func(v objfile.Version) bool { return v.Library != pair[0] })
			if _, gcc, tooNew := floors(its); tooNew != "" {
				run = append(run, fmt.Sprintf("%s >=%d", pair[1], gcc+1))
			} else if len(its) > 0 {
				run = append(run, fmt.Sprintf("%s >=%d", pair[1], gcc))
			}
		}
	}
	// What builds against this package needs it, and the libraries that it is linked with.
	exports := []string{lock.Normalize(w.spec.Distribution) + " " + fromVersion(release(w.spec.Version))}
	if w.runtime != "" || slices.ContainsFunc(w.derived(), func(r requirement) bool { return r.conda != "" }) {
		// All of an environment's CUDA packages follow this one. They keep to one major version.
		run = append(run, "cuda-version "+fromVersion(strconv.Itoa(w.toolkit.Part(0))))
	}
	for _, r := range w.derived() {
		if run = append(run, r.forConda()); r.pin {
			exports = append(exports, r.forConda())
		}
	}
	for _, text := range w.spec.Requires {
		// conda has no markers or extras.
		if m := validRequirement.FindStringSubmatch(text); m[4] == "" {
			run = append(run, requirement{name: lock.Normalize(m[1]), versions: strings.ReplaceAll(m[3], " ", "")}.forConda())
		}
	}
	items := func(indent string, specs []string) (text string) {
		for _, spec := range specs {
			text += fmt.Sprintf("%s- %q\n", indent, spec)
		}
		return text
	}
	return "requirements:\n  run:\n" + items("    ", run) + "  run_exports:\n    weak:\n" + items("      ", exports)
}
