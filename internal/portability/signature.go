package portability

import (
	"strconv"
	"strings"

	"rules_cudaext/internal/cxx/decl"
)

// A signature is a function's declaration as one unit reads it.
type signature struct {
	declared
	entity    *entity
	unit      *unit
	flags     decl.Flags // with those that macros give
	keys      map[string]key
	templated int    // how many template parameters it has
	varies    bool   // it may read otherwise on another platform
	identity  string // equal for two declarations that one compiler takes for the same function
}

// signature reads a function's declaration, for a template with the given arguments. It returns nil if it cannot.
func (p *project) signature(e *entity, u *unit, platform Platform, args []*ctype) *signature {
	if e.Whole.End-e.Whole.Start > maxTokens {
		return nil
	}
	v := &view{project: p, unit: u, platform: platform}
	scope := outer((&decl.Decl{Scope: e.Scope, Qualifier: e.Qualifier, Name: "f"}).QualifiedName())
	bound, _ := v.bind(e, scope, args)
	r := v.reader(e, e.Whole, scope, bound)
	d := r.declaration(e)
	if v.failed || d.typ.kind != function {
		return nil
	}
	// Whether a function throws is part of a pointer's type, and not of its own symbol.
	d.typ = derive(function, d.typ.elem, strings.TrimSuffix(d.typ.name, " noexcept"), d.typ.args...)
	s := &signature{declared: d, entity: e, unit: u, flags: r.flags, keys: v.keys, templated: len(bound), varies: v.varies}
	if e.file.language == plainC {
		s.flags |= decl.CLinkage
	}
	if s.templated > 0 {
		s.identity = strconv.Itoa(s.templated) + s.typ.key()
	} else {
		s.identity = derive(function, nil, s.typ.name, s.typ.args...).key()
	}
	return s
}

// on returns the signature as another platform reads it, or nil.
func (p *project) on(platform Platform, s *signature) *signature {
	if !s.varies {
		return s
	}
	return p.signature(s.entity, s.unit, platform, nil)
}
