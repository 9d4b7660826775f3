// Package prune drops from preprocessed C++ the declarations of dependency headers that the user's code cannot reach.
//
// It does not know the types of expressions. It splits the text into declarations, takes each name in kept code for
// everything that the name could mean there, and keeps what that leads to. docs/pruning.md gives the rules.
package prune

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"

	"rules_cudaext/internal/cxx"
)

// Options says what may be pruned.
type Options struct {
	// Prunable reports whether an included file belongs to a dependency. The path is as the line marker has it, and
	// system tells whether the compiler found it in a system directory. The main file is never pruned. If Prunable is
	// nil, system headers are.
	Prunable func(path string, system bool) bool
	// CUDA keeps what the code that nvcc generates needs.
	CUDA bool
}

// Stats describes one run.
type Stats struct {
	Tokens, KeptTokens int
	// Unclassified counts the declarations that were not understood, and so were kept with all that they might name.
	Unclassified int
	// Skipped says why the text was returned unchanged, and is empty if it was pruned.
	Skipped string
}

type pruner struct {
	*source
	table
	options Options

	decls     []*decl // all of them, each before its members
	top       []*decl // those in namespaces
	blocks    []block
	declArena arena[decl]
	overshot  bool // the last template arguments that were read ended in the first half of a >>
	scanner   scanner
	params    []parameter // room for viability
	touched   []*entity   // those whose declarations are yet to be considered
	sightings []sighting  // those yet to be seen to

	declaring     node // the second round of reach has begun
	convertsToAll node // a kept class converts to any type

	attributes                               map[sym]flags
	final, override                          sym
	rangeNames, bindingNames, coroutineNames []sym
}

// Prune takes the output of gcc -E or clang -E, with line markers, and returns text that compiles to the same code.
// Each kept token keeps its file, line and column. Text that it cannot follow is returned as it is.
func Prune(src []byte, opt Options) (out []byte, stats Stats) {
	if opt.Prunable == nil {
		opt.Prunable = func(_ string, system bool) bool { return system }
	}
	file := cxx.Lex(src)
	stats = Stats{Tokens: len(file.Tokens), KeptTokens: len(file.Tokens)}
	defer func() {
		// The text may not be valid C++, and then it is for the compiler to say what is wrong with it.
		if failure := recover(); failure != nil {
			out, stats.Skipped = src, fmt.Sprintf("%s: %v\n%s", internalError, failure, debug.Stack())
		}
	}()
	p, err := parse(file, opt)
	if err == nil {
		p.findLocalTypes()
		p.reach()
		err = p.err
	}
	if err != nil {
		stats.Skipped = err.Error()
		return src, stats
	}
	for _, d := range p.decls {
		if d.kind == kindUnknown {
			stats.Unclassified++
		}
	}
	out, stats.KeptTokens = p.emit()
	return out, stats
}

const internalError = "internal error"

func parse(file *cxx.File, opt Options) (*pruner, error) {
	if len(file.Src) >= cxx.MaxSize {
		return nil, errors.New("the text is 2 GiB or longer")
	}
	if !bytes.HasPrefix(file.Src, []byte("# ")) {
		return nil, errors.New("the text does not start with a line marker")
	}
	src, err := newSource(file, opt.Prunable)
	if err != nil {
		return nil, err
	}
	const tokensPerEntity = 32
	p := &pruner{source: src, options: opt, attributes: map[sym]flags{}}
	p.entities = make(map[uint64]*entity, len(file.Tokens)/tokensPerEntity)
	p.global = p.newScope(nil)
	for word, f := range attributeFlags {
		p.attributes[p.of(word)], p.attributes[p.of("__"+word+"__")] = f, f
	}
	p.final, p.override = p.of("final"), p.of("override")
	p.rangeNames, p.bindingNames, p.coroutineNames = p.words(rangeNames), p.words(bindingNames), p.words(coroutineNames)
	p.parseNamespace(p.global, 0, p.count())
	return p, p.err
}
