package prune

import (
	"bytes"
	"strconv"

	"rules_cudaext/internal/cxx"
)

// fate is what becomes of a token.
type fate uint8

const (
	omitted fate = iota
	copied
	trapped   // copied after trapAttribute
	trapBody  // the first token of a dropped body, which trapBodyText replaces
	semicolon // the first token of a dropped body, which ; replaces
)

// Traps make the compile fail, and so fall back to the whole text, if code is generated for a function whose body is
// gone. Without them the call would be left to the linker, or to the loader. The attribute suits members, since it
// must be on the first declaration, and the body suits other functions, since it needs no initialisers.
const (
	trapAttribute = `__attribute__((__error__("pruned"))) `
	trapBodyText  = `{ __asm__ __volatile__(".error \"pruned\""); __builtin_unreachable(); }`
)

// fates decides for each token.
func (p *pruner) fates() []fate {
	fates := make([]fate, p.count()+1)
	for _, d := range p.top {
		p.mark(fates, d)
	}
	// Inner blocks come after outer ones, so going backwards settles them first and looks at few tokens twice.
	for i := len(p.blocks) - 1; i >= 0; i-- {
		b := p.blocks[i]
		needed := b.pinned
		for at := b.open.hi; at < b.close && !needed; at++ {
			needed = fates[at] != omitted
		}
		if needed {
			fill(fates, b.open, copied)
			fates[b.close] = copied
		}
	}
	return fates
}

func fill(fates []fate, r span, f fate) {
	for i := r.lo; i < r.hi; i++ {
		fates[i] = f
	}
}

func (p *pruner) mark(fates []fate, d *decl) {
	switch {
	case d.kind == kindFixed && (p.syms[d.lo] != ';' || d.has(isOwn)):
		fill(fates, d.span, copied)
	case d.extent == dropped || d.kind == kindFixed:
	case d.extent < whole && d.kind == kindClass:
		fill(fates, span{d.lo, d.nameAt + 1}, copied)
		fates[d.nameAt+1] = semicolon
	case d.extent < whole && d.hasFunctionBody():
		fill(fates, span{d.lo, d.body}, copied)
		if fates[d.body] = trapBody; d.parent != nil && !p.isDormantVirtual(d) {
			fates[d.body], fates[d.specifiers] = semicolon, trapped
		}
	case d.parent != nil && !d.runs && p.mayBeDefinedElsewhere(d):
		fill(fates, d.span, copied)
		fates[d.specifiers] = trapped
	case d.inner != nil && d.kind != kindUnknown:
		fill(fates, span{d.lo, d.body + 1}, copied)
		for _, m := range d.members {
			p.mark(fates, m)
		}
		fill(fates, span{p.after[d.body] - 1, d.hi}, copied)
	default:
		fill(fates, d.span, copied)
	}
}

// mayBeDefinedElsewhere reports whether d declares a member function whose body, outside the class, may be dropped.
func (p *pruner) mayBeDefinedElsewhere(d *decl) bool {
	return d.kind == kindFunction && d.body == 0 && p.canTrap(d) && !d.has(hasValue|isMultiple) && d.entities[0].defined
}

// writer copies pieces of the source, in order, each to the file, line and column that it had.
type writer struct {
	src []byte
	out []byte

	at        int32  // how far the source has been read
	in        marker // where that is
	lineStart int32

	written marker // where the output is
	column  int32
	last    int32 // the offset of the last piece written
}

// seek reads the source up to an offset.
func (w *writer) seek(off int32) {
	passed := w.src[w.at:off]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		w.in.line += bytes.Count(passed, []byte{'\n'})
		w.lineStart = w.at + int32(last) + 1
	}
	w.at = off
}

func (w *writer) endLine() {
	if w.column > 0 {
		w.out = append(w.out, '\n')
		w.written.line++
		w.column = 0
	}
}

// write puts text where the source has the given offset.
func (w *writer) write(off int32, text []byte) {
	const maxBlankLines = 8
	w.seek(off)
	gap := w.in.line - w.written.line
	// A marker can split one line in two, and then nothing but the line end may separate two words.
	overlaps := gap == 0 && w.column > 0 && (w.column > off-w.lineStart || w.column == off-w.lineStart && w.last < w.lineStart)
	if gap < 0 || gap > maxBlankLines || overlaps ||
		w.in.system != w.written.system || w.in.externC != w.written.externC || !bytes.Equal(w.in.path, w.written.path) {
		w.writeMarker()
	}
	for ; w.written.line < w.in.line; w.written.line++ {
		w.out, w.column = append(w.out, '\n'), 0
	}
	for ; w.column < off-w.lineStart; w.column++ {
		w.out = append(w.out, ' ')
	}
	w.out, w.last = append(w.out, text...), off
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		w.written.line += bytes.Count(text, []byte{'\n'})
		w.column = int32(len(text) - last - 1)
	} else {
		w.column += int32(len(text))
	}
}

func (w *writer) writeMarker() {
	w.endLine()
	w.out = strconv.AppendInt(append(w.out, "# "...), int64(w.in.line), 10)
	w.out = append(append(w.out, ' '), w.in.path...)
	if w.in.system {
		w.out = append(w.out, " 3"...)
	}
	if w.in.externC {
		w.out = append(w.out, " 4"...)
	}
	w.out = append(w.out, '\n')
	w.written = w.in
}

// emit writes the kept tokens, and returns how many there are.
func (p *pruner) emit() ([]byte, int) {
	fates, tokens := p.fates(), p.file.Tokens
	w := writer{src: p.file.Src, out: make([]byte, 0, len(p.file.Src)/4)}
	next, kept := int32(0), 0
	copyUpTo := func(end int32) {
		for next < end {
			first := next
			next++
			switch fates[first] {
			case semicolon:
				w.write(tokens[first].Off, []byte{';'})
			case trapBody:
				w.write(tokens[first].Off, []byte(trapBodyText))
			case trapped, copied:
				for next < end && fates[next] == copied {
					next++
				}
				text := w.src[tokens[first].Off:tokens[next-1].End]
				if fates[first] == trapped {
					text = append([]byte(trapAttribute), text...)
				}
				w.write(tokens[first].Off, text)
			default:
				continue
			}
			kept += int(next - first)
		}
	}
	for i, d := range p.file.Directives {
		copyUpTo(d.Next)
		if m, ok := p.marker(d); ok {
			w.seek(d.End)
			// The compiler takes the name of the unit from the first marker, and its directory from the second.
			if w.in = m; i == 0 || i == 1 && bytes.HasSuffix(m.path, []byte(`//"`)) {
				w.writeMarker()
			}
			w.in.line--
			// What is left of a dependency would draw warnings, such as for a static function whose callers are gone.
			w.in.system = m.system || d.Next < p.count() && !p.isOwn(d.Next, d.Next+1)
		} else if p.keepsDirective(d, fates) {
			w.endLine()
			w.write(d.Off, w.src[d.Off:d.End])
			w.endLine()
		}
	}
	copyUpTo(p.count())
	w.endLine()
	return w.out, kept
}

func (p *pruner) keepsDirective(d cxx.Directive, fates []fate) bool {
	switch role := p.role(d); {
	case role == pragmaState || fates[d.Next] == copied || fates[d.Next] == trapped:
		return true
	case role == pragmaUnknown:
		return declAt(p.top, d.Next) == nil
	}
	return false
}
