package linkcheck

import (
	"debug/elf"
	"maps"
	"os"
	"slices"

	"rules_cudaext/internal/objfile"
)

// nvcc gives each kernel a host function of the same name, the stub. Calling it launches the
// kernel, and its address is the kernel's handle. A host function with the kernel's name and
// signature, its twin, is the same symbol, and a linker keeps only one of the two.

// stubSuffix is added to the name of a stub that has a twin. Demanglers show it as "[clone .kernel]".
const stubSuffix = ".kernel"

const (
	registerFunction = "__cudaRegisterFunction"
	pushLaunch       = "__cudaPushCallConfiguration"
)

// takesHandle holds the prefixes of the runtime's functions that take a kernel's address.
var takesHandle = []string{"cudaLaunch", "cudaFunc", "cudaOccupancy", "cudaGetFuncBySymbol", "cudaGetKernel", "cudaGraphAddKernelNode", "cudaGraphAddNode"}

// stubs returns the global functions that the unit registers as kernels: those to which a function
// that calls __cudaRegisterFunction refers.
func (u *unit) stubs() (map[string]bool, error) {
	if u.kernels != nil {
		return u.kernels, nil
	}
	if err := u.read(); err != nil || !u.imports(registerFunction) {
		u.kernels = map[string]bool{}
		return u.kernels, err
	}
	// The registering function is static, and so in no COMDAT group.
	ungroupedCode := func(s *objfile.Section) bool {
		return s.Flags&(elf.SHF_EXECINSTR|elf.SHF_GROUP) == elf.SHF_EXECINSTR
	}
	var calls, functions []objfile.Relocation
	err := u.file.Relocations(len(u.symbols), ungroupedCode, func(r objfile.Relocation) {
		if s := &u.symbols[r.Symbol]; s.Name == registerFunction {
			calls = append(calls, r)
		} else if s.Provides() && s.Type == elf.STT_FUNC {
			functions = append(functions, r)
		}
	})
	u.kernels = map[string]bool{}
	if len(calls) == 0 {
		return u.kernels, u.wrap(err)
	}
	for _, s := range u.symbols {
		inside := func(r objfile.Relocation) bool {
			return r.Section == s.Section && r.Offset >= s.Value && r.Offset-s.Value < s.Size
		}
		// nvcc writes one such function in a file.
		if s.Type != elf.STT_FUNC || !inside(calls[0]) {
			continue
		}
		for _, r := range functions {
			if inside(r) && !u.file.IsCall(r) {
				u.kernels[u.symbols[r.Symbol].Name] = true
			}
		}
		break
	}
	return u.kernels, u.wrap(err)
}

// twin is a symbol that is a stub in some units and a host function in others.
type twin struct{ kernels, hosts []*unit }

func (g *graph) findTwins() (map[string]twin, error) {
	twins := map[string]twin{}
	for _, u := range g.units {
		if !u.linked && u.input.Copy == "" {
			continue
		}
		stubs, err := u.stubs()
		if err != nil {
			return nil, err
		}
		for name := range stubs {
			if _, done := twins[name]; done {
				continue
			}
			var t twin
			for _, definer := range g.definers[name] {
				its, err := definer.stubs()
				if err != nil {
					return nil, err
				}
				if its[name] {
					t.kernels = append(t.kernels, definer)
				} else if definer.file != nil {
					t.hosts = append(t.hosts, definer)
				}
			}
			twins[name] = t
		}
	}
	maps.DeleteFunc(twins, func(_ string, t twin) bool { return len(t.hosts) == 0 || len(t.kernels) == 0 })
	return twins, nil
}

// separateTwins decides which stubs to rename in which units. A renamed stub keeps the uses in its
// own file, and every other use gets the host function. So that is safe only if no other use can
// mean the kernel.
func (g *graph) separateTwins() (map[*unit]map[string]string, []Finding, error) {
	twins, err := g.findTwins()
	if len(twins) == 0 {
		return nil, nil, err
	}
	doubts := map[string]*unit{}
	for _, u := range g.linkedUnits() {
		if err := u.doubtfulUses(twins, doubts); err != nil {
			return nil, nil, err
		}
	}
	users := g.users()
	renames := map[*unit]map[string]string{}
	var findings []Finding
	for _, name := range slices.Sorted(maps.Keys(twins)) {
		t := twins[name]
		const clash = "%s is both a kernel in %s and a host function in %s, and the linker would keep only one.\n"
		const remedy = "\nRename one of the two, or put the host function in a namespace of its own."
		if user := doubts[name]; user != nil {
			findings = append(findings, found(ruleTwin, clash+"They cannot be kept apart, since %s may mean either."+remedy, readable(name), t.kernels[0], t.hosts[0], user))
			continue
		}
		// A host function in a library is not linked while the stub stands in for it.
		hostUsed := slices.ContainsFunc(t.hosts, isLinked) ||
			slices.ContainsFunc(users[name], func(u *unit) bool { return !u.imports(pushLaunch) && !u.imports(takesHandle...) })
		for _, u := range t.kernels {
			if u.input.Copy != "" {
				if renames[u] == nil {
					renames[u] = map[string]string{}
				}
				renames[u][name] = name + stubSuffix
			} else if u.linked && hostUsed {
				findings = append(findings, found(ruleTwin, clash+"They cannot be kept apart, since the kernel is prebuilt."+remedy, readable(name), u, t.hosts[0]))
			}
		}
	}
	return renames, findings, nil
}

// doubtfulUses records the twins of which the unit, with no stub of its own, may mean the kernel.
func (u *unit) doubtfulUses(twins map[string]twin, doubts map[string]*unit) error {
	mentions := func(s objfile.Symbol) bool {
		_, ok := twins[s.Name]
		return ok && s.Bind != elf.STB_LOCAL && !u.kernels[s.Name]
	}
	if !slices.ContainsFunc(u.symbols, mentions) {
		return nil
	}
	launches, handles := u.imports(pushLaunch), u.imports(takesHandle...)
	loaded := func(s *objfile.Section) bool { return s.Flags&elf.SHF_ALLOC != 0 && s.Name != ".eh_frame" }
	return u.wrap(u.file.Relocations(len(u.symbols), loaded, func(r objfile.Relocation) {
		s := u.symbols[r.Symbol]
		if !mentions(s) {
			return
		}
		// A file that only declares the name may launch it, or pass its address to one that does.
		// A file that defines the host function means that one, unless it gives addresses to CUDA.
		declared, address := s.Section == objfile.Undefined, !u.file.IsCall(r)
		if declared && (launches || address) || address && handles {
			doubts[s.Name] = u
		}
	}))
}

func (u *unit) writeCopy(renames map[string]string) error {
	if u.input.Copy == "" {
		return nil
	}
	data, err := os.ReadFile(u.input.Path)
	if err == nil && len(renames) > 0 {
		data, err = objfile.RenameSymbols(data, renames)
	}
	if err != nil {
		return u.wrap(err)
	}
	return os.WriteFile(u.input.Copy, data, 0o644)
}
