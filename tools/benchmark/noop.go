package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// measureNoOp times a build with nothing to do, in a tree with one library in each package.
func (o *options) measureNoOp(ctx context.Context) (results []result, err error) {
	w, err := o.newWorkspace()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.close(ctx)) }()
	for i := range o.targets {
		folder := filepath.Join(w.root, fmt.Sprintf("group%d/kernel%d", i/50, i))
		source := fmt.Appendf(nil, "__global__ void kernel%d(int* p) { p[threadIdx.x] = %d; }\n", i, i)
		if err := errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, "kernel.cu"), source, 0o644)); err != nil {
			return nil, err
		}
	}
	s := &session{times: map[string]map[builder][]float64{}}
	alone := *o
	alone.peers, w.options = nil, &alone
	if err := s.setUp(ctx, w); err != nil {
		return nil, err
	}
	for range max(o.runs, 5) {
		start := time.Now()
		if err := s.build(ctx); err != nil {
			return nil, err
		}
		s.record("no-op", s.ours, start)
	}
	return s.results(fmt.Sprintf("%d targets", len(s.labels))), nil
}
