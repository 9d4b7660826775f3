package portability

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/google/renameio/v2/maybe"
)

// An edit replaces Src[off:end] of a file.
type edit struct {
	file     *source
	off, end int32
	text     string
}

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// insertion adds text, and a blank if it would run into the next word.
func (s *source) insertion(off int32, text string) edit {
	if int(off) < len(s.Lexed.Src) && isWordByte(s.Lexed.Src[off]) && isWordByte(text[len(text)-1]) {
		text += " "
	}
	return edit{s, off, off, text}
}

// removal takes text out with one of the blanks around it, and keeps two words from joining.
func (s *source) removal(off, end int32) edit {
	src := s.Lexed.Src
	if off == 0 || int(end) == len(src) {
		return edit{s, off, end, ""}
	}
	switch before, after := src[off-1], src[end]; {
	case after == ' ' && (before == ' ' || before == '(' || before == '\t' || before == '\n'):
		end++
	case before == ' ' && !isWordByte(after):
		off--
	case isWordByte(before) && isWordByte(after):
		return edit{s, off, end, " "}
	}
	return edit{s, off, end, ""}
}

// Fix mends the findings that have a safe edit, and returns them and those that remain. Each file is replaced in one
// step, and keeps its encoding and its line ends.
func Fix(opt Options) (fixed, remaining []Finding, err error) {
	const rounds = 8 // Findings whose edits overlap take turns.
	for round := 0; ; round++ {
		remaining, err = Check(opt)
		edits, taken := plan(remaining)
		if len(taken) == 0 || round == rounds {
			return fixed, remaining, err
		}
		var errs []error
		failed := map[*source]bool{}
		for file, list := range edits {
			if err := file.rewrite(list); err != nil {
				errs, failed[file] = append(errs, err), true
			}
		}
		fixed = append(fixed, slices.DeleteFunc(taken, func(f Finding) bool { return failed[f.edits[0].file] })...)
		if len(errs) > 0 {
			remaining, err = Check(opt)
			return fixed, remaining, errors.Join(append(errs, err)...)
		}
	}
}

// plan takes the findings whose edits do not touch another's. Two findings may share an edit.
func plan(findings []Finding) (edits map[*source][]edit, taken []Finding) {
	type place struct {
		file *source
		off  int32
	}
	edits = map[*source][]edit{}
	planned, touched := map[edit]bool{}, map[place]bool{}
	for _, f := range findings {
		fresh := slices.DeleteFunc(slices.Clone(f.edits), func(e edit) bool { return planned[e] })
		if !f.Fixable || slices.ContainsFunc(fresh, func(e edit) bool { return touched[place{e.file, e.off}] || touched[place{e.file, e.end}] }) {
			continue
		}
		for _, e := range fresh {
			planned[e], edits[e.file] = true, append(edits[e.file], e)
			for off := e.off; off <= e.end; off++ {
				touched[place{e.file, off}] = true
			}
		}
		taken = append(taken, f)
	}
	return edits, taken
}

func (s *source) rewrite(edits []edit) error {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.off, b.off), cmp.Compare(a.end, b.end)) })
	var text []byte
	var copied int32
	for _, e := range edits {
		text = append(append(text, s.Lexed.Src[copied:max(copied, e.off)]...), e.text...)
		copied = max(copied, e.end)
	}
	text = append(text, s.Lexed.Src[copied:]...)

	info, err := os.Stat(s.resolved)
	if err != nil {
		return err
	}
	if info.Mode()&0o200 == 0 {
		return fmt.Errorf("%s is not fixed: it is read-only; make it writable and run again", s.path)
	}
	before, beforeErr := s.encoding.NewEncoder().Bytes(s.Lexed.Src)
	after, afterErr := s.encoding.NewEncoder().Bytes(text)
	if now, err := os.ReadFile(s.resolved); errors.Join(err, beforeErr, afterErr) != nil || !bytes.Equal(now, before) {
		return fmt.Errorf("%s is not fixed: it changed while it was being checked, or is not valid UTF-16", s.path)
	}
	if err := maybe.WriteFile(s.resolved, after, info.Mode().Perm()); err != nil {
		return fmt.Errorf("%s is not fixed: %w", s.path, err)
	}
	return nil
}
