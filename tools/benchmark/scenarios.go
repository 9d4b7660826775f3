package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

var scenarioNames = []string{"cold", "same-code", "kernel-edit", "kernel-grow", "cold-4", "add-arch", "no-op"}

// session measures one project.
type session struct {
	*ours
	// builders are ours, then the peers.
	builders []builder
	// times has the runs of each scenario, for each builder.
	times map[string]map[builder][]float64
	order []string
}

func (o *options) measureProject(ctx context.Context, folder string) (results []result, err error) {
	w, err := o.newWorkspace()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.close(ctx)) }()
	if err := w.adopt(folder); err != nil {
		return nil, err
	}
	s := &session{times: map[string]map[builder][]float64{}}
	err = s.setUp(ctx, w)
	for run := 0; run < o.runs && err == nil; run++ {
		err = s.runOnce(ctx, run)
	}
	return s.results(filepath.Base(folder)), err
}

// setUp times all that happens once: the server's start, downloads, probes and a first build.
func (s *session) setUp(ctx context.Context, w *workspace) (err error) {
	start := time.Now()
	if err := w.generate(ctx); err != nil {
		return err
	}
	if s.ours, err = newOurs(ctx, w); err != nil {
		return err
	}
	if err := errors.Join(s.configure(ctx, w.archs[:1]), s.build(ctx)); err != nil {
		return err
	}
	s.builders = []builder{s.ours}
	s.record("set-up", s.ours, start)
	for _, name := range w.peers {
		if name == "torch" && (!s.torch || !exists(filepath.Join(w.root, w.pkg, "setup.py"))) {
			continue
		}
		peer, err := s.newPeer(ctx, name)
		if err != nil {
			return err
		}
		s.builders = append(s.builders, peer)
	}
	return nil
}

func (s *session) record(scenario string, b builder, start time.Time) {
	if s.times[scenario] == nil {
		s.times[scenario], s.order = map[builder][]float64{}, append(s.order, scenario)
	}
	seconds := time.Since(start).Seconds()
	s.times[scenario][b] = append(s.times[scenario][b], seconds)
	fmt.Fprintf(os.Stderr, "%s: %s: %.2f s\n", scenario, b.name(), seconds)
}

// each builds with one tool after another, so that a slow spell of the machine falls on all.
func (s *session) each(ctx context.Context, scenario string, archs []string, cold bool) error {
	for _, b := range s.builders {
		if err := b.configure(ctx, archs); err != nil {
			return err
		}
		if cold {
			if err := b.clean(ctx); err != nil {
				return err
			}
		}
		start := time.Now()
		if err := b.build(ctx); err != nil {
			return err
		}
		s.record(scenario, b, start)
	}
	return nil
}

// runOnce goes through the chosen scenarios. Each cold build also prepares those that follow it.
func (s *session) runOnce(ctx context.Context, run int) error {
	wanted := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(s.scenarios, name) })
	}
	suffix := ""
	if !s.torch {
		suffix = "-plain"
	}
	edit := func(scenario, separator string) func() error {
		return func() error {
			// No launch has such a block, but the compiler cannot know that.
			statement := fmt.Sprintf("%sif (blockIdx.z == %d) return;", separator, 60000+len(separator)*100+run)
			if err := s.editKernel(ctx, statement); err != nil {
				return err
			}
			return s.each(ctx, scenario, s.archs[:1], false)
		}
	}
	for _, step := range []struct {
		wanted bool
		run    func() error
	}{
		{wanted("cold", "kernel-edit", "kernel-grow"), func() error { return s.each(ctx, "cold"+suffix, s.archs[:1], true) }},
		{wanted("same-code") && run == 0, func() error { return s.compareCode(ctx) }},
		{wanted("kernel-edit") && s.torch, edit("kernel-edit", " ")},
		{wanted("kernel-grow") && s.torch, edit("kernel-grow", "\n  ")},
		{wanted("cold-4", "add-arch"), func() error { return s.each(ctx, "cold-4"+suffix, s.archs[:4], true) }},
		{wanted("add-arch"), func() error { return s.each(ctx, "add-arch"+suffix, s.archs, false) }},
	} {
		if step.wanted {
			if err := step.run(); err != nil {
				return err
			}
		}
	}
	return nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func (s *session) results(name string) []result {
	var results []result
	for _, scenario := range s.order {
		row := result{Case: name, Scenario: scenario, Ours: median(s.times[scenario][s.ours])}
		if len(s.times[scenario]) == 1 {
			results = append(results, row)
		}
		for _, peer := range s.builders[1:] {
			if times := s.times[scenario][peer]; len(times) > 0 {
				row.Peer, row.PeerTime = peer.name(), median(times)
				row.Ratio = row.PeerTime / row.Ours
				results = append(results, row)
			}
		}
	}
	return results
}
