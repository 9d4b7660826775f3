package portability

import (
	"fmt"
	"slices"

	"rules_cudaext/internal/cxx/decl"
)

// kernelTwins finds kernels whose launch stub is one symbol with a host function.
func (p *project) kernelTwins(group []*entity) (findings []Finding) {
	group = slices.DeleteFunc(slices.Clone(group), func(e *entity) bool {
		return e.Kind != decl.Function || !e.Flags.Has(decl.Defined) || e.Internal() || member(e)
	})
	// A macro may stand for __global__, and only the signature tells.
	if len(group) < 2 || !slices.ContainsFunc(group, func(e *entity) bool { return e.Flags.Has(decl.Global) || e.file.roots()[0].language == cuda }) {
		return nil
	}
	for _, platform := range []Platform{Windows, Linux} {
		if p.Platform&platform == 0 {
			continue
		}
		var kernels []*signature
		hosts := map[string][]*signature{}
		for _, e := range group {
			s := p.signature(e, e.file.unit(), platform, nil)
			switch {
			case s == nil || e.live&platform == 0 || s.flags.Has(decl.Static):
			case s.flags.Has(decl.Global):
				kernels = append(kernels, s)
			case !s.flags.Has(decl.Device) || s.flags.Has(decl.Host):
				hosts[s.linkName()] = append(hosts[s.linkName()], s)
			}
		}
		for _, kernel := range kernels {
			twins := hosts[kernel.linkName()]
			if i := slices.IndexFunc(twins, func(host *signature) bool { return p.linked(kernel, host, platform) }); i >= 0 {
				findings = append(findings, twinFinding(kernel.entity, twins[i].entity))
			}
		}
	}
	return findings
}

func (s *signature) linkName() string {
	if s.flags.Has(decl.CLinkage) {
		return "C"
	}
	name := s.identity
	for _, arg := range s.args {
		name += arg.key()
	}
	return name
}

// linked reports whether two definitions may end up in one program. Two in one unit do not: they could not be compiled.
func (p *project) linked(a, b *signature, platform Platform) bool {
	x, y := a.entity.file, b.entity.file
	return !a.unit.sees(y) && !b.unit.sees(x) && !p.apart(x, y) && !exclusive(a.entity.site(), b.entity.site(), platform)
}

func twinFinding(kernel, host *entity) Finding {
	return Finding{
		Rule: KernelTwin,
		Message: fmt.Sprintf("kernel %s and the host function at %v have the same name and signature, so they are one symbol "+
			"and a launch can call the wrong one; rename one of them, or make the host function static", kernel.QualifiedName(), host.site()),
		sites: []site{kernel.site(), host.site()},
	}
}
