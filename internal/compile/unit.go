// Package compile runs the steps that turn one source file into an object file.
//
// A .cu file takes several build actions, so that each is cached and scheduled on its own:
//
//	Preprocess (host) ------> Frontend --------> Host ---+
//	                                     stub /          +--> Assemble
//	Preprocess (each arch) -> Device --------+-> Ptxas --+
//
// Each asks nvcc for its plan and runs its own part of it. Preprocess also prunes, and the later
// steps see only that text. A step that fails writes a marker in place of its outputs; Assemble
// then compiles the original source with one nvcc call, so every error is the compiler's own.
//
// With clang as device compiler, and on Windows, a file is one call.
package compile

import (
	"crypto/sha256"
	"fmt"
	"io"

	"rules_cudaext/toolchains/schema"
)

// Pruning says whether to prune, and what to do when the pruned text does not compile.
type Pruning string

// The values of --//cuda:prune.
const (
	PruneOff    Pruning = "false"
	PruneOn     Pruning = "true"
	PruneStrict Pruning = "strict"
)

// Unit is one source file with its options. Each step needs only some of the fields, and is given
// no others, because every field is part of its cache key.
type Unit struct {
	Resolution *schema.Resolution
	Source     string
	// ID tells this compilation from all others that may be linked with it.
	ID string

	// Copts are nvcc's options and HostCopts the host compiler's. A -std in either is a floor.
	Copts, HostCopts []string
	// Standard is the floor that dependencies set.
	Standard int32
	// Archs are sm_X for machine code, compute_X for PTX and lto_X for link-time optimisation.
	Archs []string
	RDC   bool
	// Gcov instruments host code. The compiler writes its notes beside the object.
	Gcov bool

	Defines                                 []string
	QuoteIncludes, Includes, SystemIncludes []string
	// OwnFiles are the target's own sources and headers, which are never pruned.
	OwnFiles []string
	// Declared are the headers outside external repositories that the source may include.
	Declared []string
	Pruning  Pruning

	// Diagnostics receives what the compilers print.
	Diagnostics io.Writer
}

func (u *Unit) msvc() bool { return u.Resolution.GetCompiler().GetFamily() == schema.Compiler_MSVC }

// moduleID is the unit's ID as a part of a symbol.
func (u *Unit) moduleID() string {
	sum := sha256.Sum256([]byte(u.ID))
	return fmt.Sprintf("_%x_cu", sum[:12])
}
