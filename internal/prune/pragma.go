package prune

import (
	"sort"

	"rules_cudaext/internal/cxx"
)

// pragmaRole says what becomes of a directive that is not a line marker.
type pragmaRole int

const (
	pragmaUnknown pragmaRole = iota // stays, with the declaration after it and all that it names, unless it lies inside what is dropped
	pragmaState                     // changes how the text after it is read, and so always stays
	pragmaPrefix                    // belongs to the token after it
)

var pragmaRoles = map[string]pragmaRole{
	"GCC diagnostic": pragmaState, "GCC visibility": pragmaState, "GCC system_header": pragmaState,
	"GCC push_options": pragmaState, "GCC pop_options": pragmaState, "GCC reset_options": pragmaState,
	"GCC target": pragmaState, "GCC optimize": pragmaState,
	"clang diagnostic": pragmaState, "clang attribute": pragmaState, "clang system_header": pragmaState,
	"nv_diagnostic": pragmaState, "nv_diag_suppress": pragmaState, "nv_diag_default": pragmaState,
	"nv_diag_warning": pragmaState, "nv_diag_error": pragmaState, "nv_diag_once": pragmaState,
	"diag_suppress": pragmaState, "diag_default": pragmaState, "diag_warning": pragmaState, "diag_error": pragmaState,
	"pack": pragmaState, "warning": pragmaState, "message": pragmaState, "once": pragmaState,
	"push_macro": pragmaState, "pop_macro": pragmaState,

	"nv_exec_check_disable": pragmaPrefix, "hd_warning_disable": pragmaPrefix,
}

func (p *pruner) role(d cxx.Directive) pragmaRole {
	if p.file.Name(d) != "pragma" || len(d.Tokens) < 2 {
		return pragmaState
	}
	word := p.file.Text(d.Tokens[1])
	if (word == "GCC" || word == "clang") && len(d.Tokens) > 2 {
		word += " " + p.file.Text(d.Tokens[2])
	}
	return pragmaRoles[word]
}

// arrangePragmas keeps what pragmas such as weak and omp threadprivate refer to.
func (p *pruner) arrangePragmas() {
	for _, pragma := range p.file.Directives {
		if p.role(pragma) != pragmaUnknown {
			continue
		}
		d := declAt(p.top, pragma.Next)
		for d != nil && d.inner != nil && declAt(d.members, pragma.Next) != nil {
			d = declAt(d.members, pragma.Next)
		}
		if d != nil && d.lo == pragma.Next {
			d.flags |= isPinned
		} else if d != nil && !d.has(isOwn) && p.file.Text(pragma.Tokens[1]) != "omp" {
			continue // A hint about a loop.
		}
		if d != nil && d.parent == nil {
			p.signal(&d.reached)
		}
		for _, t := range pragma.Tokens[2:] {
			if t.Kind == cxx.Ident {
				p.useEverywhere(p.intern(p.file.Bytes(t)))
			}
		}
	}
}

// declAt returns the declaration in a list that holds a token, or nil.
func declAt(list []*decl, token int32) *decl {
	i := sort.Search(len(list), func(i int) bool { return list[i].hi > token })
	if i == len(list) || list[i].lo > token {
		return nil
	}
	return list[i]
}
