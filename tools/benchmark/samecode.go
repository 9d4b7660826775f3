package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"rules_cudaext/internal/objcode"
)

// compareCode fails unless the objects that were just built hold the same code as unpruned ones,
// and the same SASS as CMake's, which come from plain nvcc.
func (s *session) compareCode(ctx context.Context) error {
	compiles, err := s.actions(ctx, "CudaAssemble|CudaCxxCompile")
	if err != nil {
		return err
	}
	pruned := make([]objcode.Code, len(compiles))
	kernels := 0
	for i, compile := range compiles {
		object := s.absolute(compile.get("--out"))
		if pruned[i], err = allCode(object); err != nil {
			return err
		}
		count, err := s.compareWithPeer(compile.get("--source"), object)
		if err != nil {
			return err
		}
		kernels += count
	}
	// An optimiser's choices depend on code that is never used, so host code is the same only without one.
	if s.mode != "fastbuild" {
		fmt.Fprintf(os.Stderr, "same-code: %d device functions equal CMake's\n", kernels)
		return nil
	}
	s.flags = append(s.flags, flagPrefix+"prune=false")
	if err := s.build(ctx); err != nil {
		return err
	}
	var errs []error
	for i, compile := range compiles {
		whole, err := allCode(s.absolute(compile.get("--out")))
		if differences := pruned[i].Differences(whole); err == nil && len(differences) > 0 {
			err = fmt.Errorf("%s: pruning changes %d of %d parts, among them %q", compile.get("--source"), len(differences), len(whole), differences[:min(8, len(differences))])
		}
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "same-code: %d objects equal unpruned ones, and %d device functions equal CMake's\n", len(compiles), kernels)
	return nil
}

func allCode(object string) (objcode.Code, error) {
	code, err := objcode.Host(object)
	if err != nil {
		return nil, err
	}
	device, err := objcode.Device(object)
	maps.Copy(code, device)
	return code, err
}

// compareWithPeer returns how many device functions it compared. Their names are left aside, for
// those in an anonymous namespace hold the module id.
func (s *session) compareWithPeer(source, object string) (int, error) {
	for _, b := range s.builders {
		cmake, ok := b.(*cmakePeer)
		if !ok {
			continue
		}
		ourCode, ourErr := objcode.Device(object)
		theirCode, theirErr := objcode.Device(cmake.object(source))
		if err := errors.Join(ourErr, theirErr); err != nil {
			return 0, err
		}
		if !slices.Equal(slices.Sorted(maps.Values(ourCode)), slices.Sorted(maps.Values(theirCode))) {
			return 0, fmt.Errorf("%s: the SASS differs from CMake's in %q", source, ourCode.Differences(theirCode))
		}
		return len(ourCode), nil
	}
	return 0, nil
}

// object is where CMake puts the object of one of the workspace's sources.
func (p *cmakePeer) object(source string) string {
	i := slices.IndexFunc(p.compiles, func(compile action) bool { return compile.get("--source") == source })
	below, _ := filepath.Rel(p.scratch, p.absolute(source))
	return filepath.Join(p.folder, "CMakeFiles", fmt.Sprintf("t%d.dir", i), below+".o")
}
