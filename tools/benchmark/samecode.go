package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/internal/objcode"
)

// compareCode fails unless our objects have the SASS, the strong symbols and the number of static
// initialisers of CMake's, which come from plain nvcc and the plain compiler.
func (s *session) compareCode(ctx context.Context) error {
	for _, b := range s.builders {
		if cmake, ok := b.(*cmakePeer); ok {
			// Ours are there from the set-up, and so are CMake's after a cold build.
			if err := errors.Join(cmake.configure(ctx, s.archs[:1]), cmake.build(ctx)); err != nil {
				return err
			}
			return cmake.compareCode()
		}
	}
	return errors.New("same-code compares with CMake's objects; add cmake to --peers")
}

func (p *cmakePeer) compareCode() error {
	functions, host := 0, hostTally{}
	for i, compile := range p.compiles {
		ours, theirs := p.Absolute(compile.Value("out")), p.object(i)
		ourCode, ourErr := objcode.Device(ours)
		theirCode, theirErr := objcode.Device(theirs)
		ourLinkage, ourLinkageErr := objcode.Linkage(ours)
		theirLinkage, theirLinkageErr := objcode.Linkage(theirs)
		if err := errors.Join(ourErr, theirErr, ourLinkageErr, theirLinkageErr, host.add(ours, theirs)); err != nil {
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
	fmt.Fprintf(os.Stderr, "same-code: %d of the %d host functions in both have other instructions\n", host.different, host.shared)
	return nil
}

// hostTally counts host functions. A difference is no failure; docs/pruning.md says where it comes from.
type hostTally struct{ shared, different int }

// add relies on -ffunction-sections, which Bazel's optimised mode passes.
func (t *hostTally) add(ours, theirs string) error {
	ourCode, ourErr := objcode.Host(ours)
	theirCode, theirErr := objcode.Host(theirs)
	for name, code := range ourCode {
		if theirs, shared := theirCode[name]; shared && strings.HasPrefix(name, "section .text.") {
			if t.shared++; code != theirs {
				t.different++
			}
		}
	}
	return errors.Join(ourErr, theirErr)
}

// object is where CMake puts the object of one of the compiles.
func (p *cmakePeer) object(i int) string {
	below, _ := filepath.Rel(p.scratch, p.Absolute(p.compiles[i].Value("source")))
	return filepath.Join(p.folder, "CMakeFiles", fmt.Sprintf("t%d.dir", i), below+".o")
}
