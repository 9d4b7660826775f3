package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"rules_cudaext/internal/objcode"
)

// compareCode fails unless the objects that were just built have the SASS, the strong symbols and
// the number of static initialisers of CMake's, which come from plain nvcc and the plain compiler.
func (s *session) compareCode() error {
	for _, b := range s.builders {
		if cmake, ok := b.(*cmakePeer); ok {
			return cmake.compareCode()
		}
	}
	return errors.New("same-code compares with CMake's objects; add cmake to --peers")
}

func (p *cmakePeer) compareCode() error {
	functions := 0
	for i, compile := range p.compiles {
		ours, theirs := p.Absolute(compile.Value("out")), p.object(i)
		ourCode, ourErr := objcode.Device(ours)
		theirCode, theirErr := objcode.Device(theirs)
		ourLinkage, ourLinkageErr := objcode.Linkage(ours)
		theirLinkage, theirLinkageErr := objcode.Linkage(theirs)
		if err := errors.Join(ourErr, theirErr, ourLinkageErr, theirLinkageErr); err != nil {
			return err
		}
		differences := ourLinkage.Differences(theirLinkage)
		// Names are left aside, for those in an anonymous namespace hold the module id.
		if !slices.Equal(slices.Sorted(maps.Values(ourCode)), slices.Sorted(maps.Values(theirCode))) {
			differences = append(differences, ourCode.Differences(theirCode)...)
		}
		if len(differences) > 0 {
			return fmt.Errorf("%s: the object differs from CMake's in %q", compile.Value("source"), differences)
		}
		functions += len(ourCode)
	}
	if functions == 0 {
		return errors.New("same-code found no device function to compare")
	}
	fmt.Fprintf(os.Stderr, "same-code: %d objects, with %d device functions, agree with CMake's\n", len(p.compiles), functions)
	return nil
}

// object is where CMake puts the object of one of the compiles.
func (p *cmakePeer) object(i int) string {
	below, _ := filepath.Rel(p.scratch, p.Absolute(p.compiles[i].Value("source")))
	return filepath.Join(p.folder, "CMakeFiles", fmt.Sprintf("t%d.dir", i), below+".o")
}
