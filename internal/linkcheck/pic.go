package linkcheck

import (
	"debug/elf"
	"fmt"
	"path"
	"slices"
	"strings"

	"rules_cudaext/internal/objfile"
)

const notPIC = `%s (%s) is not position independent, so it cannot be part of a shared object.
Compiled without -fPIC: %s.
Build it again with -fPIC. nvcc needs -Xcompiler=-fPIC, and CMake -DCMAKE_POSITION_INDEPENDENT_CODE=ON.
Or import a shared build of it, with cc_import(shared_library = ...).`

// checkPIC names the prebuilt archives whose linked members a shared object cannot hold.
func (l *Link) checkPIC(g *graph) ([]Finding, error) {
	if !l.Library {
		return nil, nil
	}
	var archives []*Input
	members := map[*Input][]string{}
	for _, u := range g.linkedUnits() {
		if u.file == nil || u.input.Kind != Archive && u.input.Kind != WholeArchive {
			continue
		}
		evidence := ""
		loaded := func(s *objfile.Section) bool { return s.Flags&elf.SHF_ALLOC != 0 && evidence == "" }
		err := u.file.Relocations(len(u.symbols), loaded, func(r objfile.Relocation) {
			if evidence == "" {
				evidence = l.fixedAddress(g, u, r)
			}
		})
		if err != nil {
			return nil, u.wrap(err)
		}
		if evidence != "" {
			if members[u.input] == nil {
				archives = append(archives, u.input)
			}
			members[u.input] = append(members[u.input], fmt.Sprintf("%s (%s)", u.name, evidence))
		}
	}
	var findings []Finding
	for _, a := range archives {
		f := found(rulePIC, notPIC, a.Path, a.Label, list(members[a]))
		f.Doubtful = l.dropsDeadCode()
		findings = append(findings, f)
	}
	return findings, nil
}

// fixedAddress names a relocation that the loader cannot apply, and returns "" for any other.
func (l *Link) fixedAddress(g *graph, u *unit, r objfile.Relocation) string {
	var kind fmt.Stringer
	var absolute, relative bool
	switch u.file.Machine {
	case elf.EM_X86_64:
		k := elf.R_X86_64(r.Type)
		kind, relative = k, k == elf.R_X86_64_PC32
		absolute = k == elf.R_X86_64_32 || k == elf.R_X86_64_32S || k == elf.R_X86_64_TPOFF32
	case elf.EM_AARCH64:
		k := elf.R_AARCH64(r.Type)
		kind, relative = k, k == elf.R_AARCH64_ADR_PREL_PG_HI21
		absolute = k == elf.R_AARCH64_ABS32 || k >= elf.R_AARCH64_MOVW_UABS_G0 && k <= elf.R_AARCH64_MOVW_UABS_G3
	}
	s := &u.symbols[r.Symbol]
	// A relative address is fixed too if the symbol may end up in another file.
	if absolute && s.Section != objfile.Absolute || relative && l.preemptible(g, s) && !u.file.IsCall(r) {
		return kind.String()
	}
	return ""
}

func (l *Link) preemptible(g *graph, s *objfile.Symbol) bool {
	if s.Bind == elf.STB_LOCAL || s.Visibility != elf.STV_DEFAULT {
		return false
	}
	if len(g.definers[s.Name]) == 0 {
		// The linker and the start-up files define names with a leading underscore.
		return s.Bind == elf.STB_GLOBAL && !g.partial && !l.hasUnseenLibraries() && (strings.HasPrefix(s.Name, "_Z") || !strings.HasPrefix(s.Name, "_"))
	}
	if s.Section == objfile.Undefined || l.hasFlag("-Bsymbolic", "--exclude-libs") {
		return false // The definition may be hidden.
	}
	if len(l.Exported) == 0 {
		return !strings.HasPrefix(s.Name, "_Z")
	}
	return slices.ContainsFunc(l.Exported, func(pattern string) bool {
		ok, _ := path.Match(pattern, s.Name)
		return ok
	})
}
