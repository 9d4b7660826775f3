package toolchains

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// arch is a compute capability, such as 90 or 100, with its "a" or "f" suffix if it has one.
type arch struct {
	number int
	suffix string
}

var archName = regexp.MustCompile(`^sm_(\d+)([a-z]?)$`)

func (a arch) String() string { return strconv.Itoa(a.number) + a.suffix }
func (a arch) cubin() string  { return "sm_" + a.String() }
func (a arch) ptx() string    { return "compute_" + a.String() }

func parseArchs(names []string) []arch {
	var archs []arch
	for _, name := range names {
		if match := archName.FindStringSubmatch(name); match != nil {
			n, _ := strconv.Atoi(match[1])
			archs = append(archs, arch{n, match[2]})
		}
	}
	slices.SortFunc(archs, func(a, b arch) int { return cmp.Or(a.number-b.number, cmp.Compare(a.suffix, b.suffix)) })
	return slices.Compact(archs)
}

// generations are the names that TORCH_CUDA_ARCH_LIST accepts. The last of each also gets PTX.
var generations = map[string][]int{
	"Maxwell": {50, 52}, "Pascal": {60, 61}, "Volta": {70}, "Turing": {75},
	"Ampere": {80, 86}, "Ada": {89}, "Hopper": {90}, "Blackwell": {100, 103, 120, 121},
}

// tegra has the Tegra chips, by their names in TORCH_CUDA_ARCH_LIST. CUDA 13 renames sm_101 to sm_110.
var tegra = map[int]string{53: "Maxwell", 62: "Pascal", 72: "Volta", 87: "Ampere", 101: "Blackwell", 110: "Blackwell"}

// ArchSpellings maps every accepted spelling of an architecture to canonical names: sm_X for a
// cubin and compute_X for PTX. The key "" gives the default. Supported holds the toolkit's sm_
// names, and native those of this machine's GPUs.
func ArchSpellings(supported, native []string) map[string][]string {
	archs := parseArchs(supported)
	table := map[string][]string{}
	var plain, majors []arch
	for _, a := range archs {
		cubin, ptx, both := []string{a.cubin()}, []string{a.ptx()}, []string{a.cubin(), a.ptx()}
		dotted := fmt.Sprintf("%d.%d%s", a.number/10, a.number%10, a.suffix)
		table[a.cubin()], table[a.ptx()] = cubin, ptx
		// torch
		table[dotted], table[dotted+"+PTX"] = cubin, both
		// CMake
		table[a.String()], table[a.String()+"-real"], table[a.String()+"-virtual"] = both, cubin, ptx
		// rules_cuda, whose "compute_80:sm_80,sm_86" is split at the comma before it is looked up
		table[a.ptx()+":"+a.ptx()] = ptx
		for _, code := range archs {
			if code == a || a.suffix == "" && code.number >= a.number {
				table[a.ptx()+":"+code.cubin()] = []string{code.cubin()}
			}
		}
		if a.suffix == "" {
			// A cubin also runs on the later members of its generation.
			if len(plain) == 0 || plain[len(plain)-1].number/10 != a.number/10 {
				majors = append(majors, a)
			}
			plain = append(plain, a)
			if name := tegra[a.number]; name != "" {
				table[name+"+Tegra"] = cubin
			}
		}
	}
	if len(plain) == 0 {
		return table
	}
	newest := majors[len(majors)-1]
	table["all"] = append(cubins(plain), newest.ptx())
	table["all-major"] = append(cubins(majors), newest.ptx())
	table[""] = table["all-major"]
	for name, numbers := range generations {
		members := slices.DeleteFunc(slices.Clone(plain), func(a arch) bool { return !slices.Contains(numbers, a.number) })
		if len(members) > 0 {
			table[name] = append(cubins(members), members[len(members)-1].ptx())
		}
	}
	if names := nativeArchs(plain, parseArchs(native)); names != nil {
		table["native"] = names
	}
	return table
}

// nativeArchs gives each GPU the best code that the toolkit can make for it: a cubin of its
// generation, or else the newest PTX. It gives nil if some GPU can run neither.
func nativeArchs(plain, gpus []arch) []string {
	var names []string
	for _, gpu := range gpus {
		best := ""
		for _, a := range plain {
			if a.number <= gpu.number {
				best = a.ptx()
				if a.number/10 == gpu.number/10 {
					best = a.cubin()
				}
			}
		}
		if best == "" {
			return nil
		}
		names = append(names, best)
	}
	return slices.Compact(names)
}

func cubins(archs []arch) []string {
	names := make([]string, len(archs))
	for i, a := range archs {
		names[i] = a.cubin()
	}
	return names
}

// ChooseArchs expands a user's list with a table from ArchSpellings.
func ChooseArchs(table map[string][]string, list string) ([]string, error) {
	words := strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(";, \t", r) })
	if len(words) == 0 {
		return table[""], nil
	}
	var names []string
	for _, word := range words {
		found, ok := table[word]
		if !ok && word == "native" {
			return nil, fmt.Errorf("%q needs a GPU in this machine that the toolkit supports; name the architecture, as in sm_90", word)
		} else if !ok {
			all := table["all"]
			return nil, fmt.Errorf("%q is not an architecture of this toolkit, which has %s", word, strings.Join(all[:max(len(all)-1, 0)], ", "))
		}
		for _, name := range found {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// RunsOn reports whether any of the canonical names is code that the GPU, such as sm_86, can run.
// PTX counts only if jit is set.
func RunsOn(names []string, gpu string, jit bool) bool {
	device := parseArchs([]string{gpu})
	return len(device) == 1 && slices.ContainsFunc(names, func(name string) bool {
		number, isPTX := strings.CutPrefix(name, "compute_")
		code := parseArchs([]string{"sm_" + strings.TrimPrefix(number, "sm_")})
		if len(code) != 1 || isPTX && !jit || code[0].number > device[0].number {
			return false
		}
		if code[0].suffix == "a" {
			return code[0].number == device[0].number
		}
		return code[0].number/10 == device[0].number/10 || isPTX && code[0].suffix == ""
	})
}

// UnsupportedOnTegra reports whether the GPU is a Tegra chip and none of the names is its own
// architecture. NVIDIA promises no binary compatibility there, though other code often runs.
func UnsupportedOnTegra(names []string, gpu string) bool {
	device := parseArchs([]string{gpu})
	return len(device) == 1 && tegra[device[0].number] != "" && !slices.ContainsFunc(names, func(name string) bool {
		name = strings.TrimRight(name, "af")
		return name == device[0].cubin() || name == device[0].ptx()
	})
}
