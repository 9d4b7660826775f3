package linkcheck

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"rules_cudaext/internal/objfile"
)

// unit is an object file or a member of an archive.
type unit struct {
	input  *Input
	name   string
	linked bool
	// file is nil until the unit is read, and stays nil if it is not ELF, as with LTO.
	file    *objfile.File
	symbols []objfile.Symbol
	// open is nil once the unit is read.
	open    func() (string, *io.SectionReader, error)
	kernels map[string]bool
}

func (u *unit) String() string {
	if u.input.Kind == Archive || u.input.Kind == WholeArchive {
		return fmt.Sprintf("%s in %s (%s)", u.name, u.input.Path, u.input.Label)
	}
	return fmt.Sprintf("%s (%s)", u.name, u.input.Label)
}

func (u *unit) read() error {
	if u.open == nil {
		return nil
	}
	name, r, err := u.open()
	u.name, u.open = name, nil
	if err == nil {
		u.file, err = objfile.New(r)
	}
	if err == nil {
		u.symbols, err = u.file.Symbols()
	}
	if errors.Is(err, objfile.ErrNotELF) {
		return nil
	}
	return u.wrap(err)
}

func (u *unit) wrap(err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", u, err)
	}
	return nil
}

// imports says whether the unit refers to a symbol, defined elsewhere, that starts with one of the prefixes.
func (u *unit) imports(prefixes ...string) bool {
	return slices.ContainsFunc(u.symbols, func(s objfile.Symbol) bool {
		return s.Section == objfile.Undefined && hasPrefix(s.Name, prefixes...)
	})
}

// graph is the static part of a link, with the members of libraries chosen as a linker does.
type graph struct {
	units []*unit
	// definers lists, in link order, the units that define each global symbol.
	definers map[string][]*unit
	// partial says that some input could not be read, and may define anything.
	partial bool
	closers []io.Closer
}

func load(inputs []Input) (*graph, error) {
	g := &graph{definers: map[string][]*unit{}}
	seen := map[string]bool{}
	for i := range inputs {
		input := &inputs[i]
		if input.Kind == Shared || input.Kind == Interface || seen[input.Path] {
			continue
		}
		seen[input.Path] = true
		r, closer, err := objfile.Open(input.Path)
		if err != nil {
			return g, err
		}
		g.closers = append(g.closers, closer)
		if input.Kind == Object || input.Kind == Member {
			err = g.addObject(input, r)
		} else if err = g.addArchive(input, r); err != nil {
			err = fmt.Errorf("%s (%s): %w", input.Path, input.Label, err)
		}
		if err != nil {
			return g, err
		}
	}
	return g, g.choose()
}

func (g *graph) close() {
	for _, closer := range g.closers {
		_ = closer.Close()
	}
}

func (g *graph) addObject(input *Input, r *io.SectionReader) error {
	u := &unit{input: input, linked: input.Kind == Object}
	u.open = func() (string, *io.SectionReader, error) { return filepath.Base(input.Path), r, nil }
	g.units = append(g.units, u)
	if err := u.read(); err != nil {
		return err
	}
	g.partial = g.partial || u.file == nil
	for i := range u.symbols {
		if s := &u.symbols[i]; s.Provides() {
			g.definers[s.Name] = append(g.definers[s.Name], u)
		}
	}
	return nil
}

// addArchive reads only the index. Members are read when they turn out to matter.
func (g *graph) addArchive(input *Input, r *io.SectionReader) error {
	archive, err := objfile.ReadArchive(r)
	if errors.Is(err, objfile.ErrNotArchive) {
		g.partial = true
		return nil
	}
	if err != nil {
		return err
	}
	members := map[uint64]*unit{}
	member := func(offset uint64) *unit {
		if members[offset] == nil {
			u := &unit{input: input, linked: input.Kind == WholeArchive}
			u.open = func() (string, *io.SectionReader, error) { return archive.Member(offset) }
			members[offset], g.units = u, append(g.units, u)
		}
		return members[offset]
	}
	for _, entry := range archive.Index {
		g.definers[entry.Name] = append(g.definers[entry.Name], member(entry.Member))
	}
	if input.Kind != WholeArchive {
		return nil
	}
	all, err := archive.Members()
	for _, offset := range all {
		member(offset)
	}
	return err
}

// choose links the first definer of every symbol that linked code needs and does not have.
func (g *graph) choose() error {
	queue := g.linkedUnits()
	settled := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		if err := queue[i].read(); err != nil {
			return err
		}
		for _, s := range queue[i].symbols {
			if !s.Requires() || settled[s.Name] {
				continue
			}
			settled[s.Name] = true
			if definers := g.definers[s.Name]; len(definers) > 0 && !slices.ContainsFunc(definers, isLinked) {
				definers[0].linked = true
				queue = append(queue, definers[0])
			}
		}
	}
	return nil
}

func isLinked(u *unit) bool { return u.linked }

func (g *graph) linkedUnits() []*unit {
	return slices.DeleteFunc(slices.Clone(g.units), func(u *unit) bool { return !u.linked })
}

// users maps each symbol that linked code needs from elsewhere to the units that need it.
func (g *graph) users() map[string][]*unit {
	users := map[string][]*unit{}
	for _, u := range g.linkedUnits() {
		for i := range u.symbols {
			if s := &u.symbols[i]; s.Requires() {
				users[s.Name] = append(users[s.Name], u)
			}
		}
	}
	return users
}
