package portability

import (
	"slices"

	"rules_cudaext/internal/cxx/decl"
)

// A level is one step from the specifiers to the declared type, such as a * or a parameter list, or is the specifiers.
type level struct {
	kind        kind
	quals       qualifiers
	words       []token // that spell quals
	first, last token   // for the specifiers, last is the token after them
	text        string  // an array's bound, or what follows a parameter list
	class       *ctype
	result      *ctype // after ->
	parameters  []declared
}

// declared is what one declarator says.
type declared struct {
	typ    *ctype
	name   token
	args   []*ctype // the template arguments after the name
	levels []level  // the specifiers first
}

func (d *declared) top() *level { return &d.levels[len(d.levels)-1] }

// declaration reads specifiers and declarators up to the one of the entity's name.
func (r *reader) declaration(e *entity) declared {
	t, base := r.specifiers(true)
	if t == nil {
		r.failed = r.failed || e.Kind != decl.Function
		t = &ctype{name: "void"}
	}
	for {
		d := r.declarator(t, base)
		if d.name.at == e.At && d.name.text != "" || r.failed {
			return d
		}
		r.until(",")
		r.expect(",")
	}
}

// parameter reads a parameter or a type with no name.
func (r *reader) parameter() declared {
	defer r.leave()
	flags := r.flags
	defer func() { r.flags = flags }()
	if r.enter() {
		if t, base := r.specifiers(false); t != nil {
			return r.declarator(t, base)
		}
	}
	r.failed = true
	return declared{typ: &ctype{}, levels: []level{{}}}
}

func (r *reader) declarator(t *ctype, base level) declared {
	d := declared{levels: []level{base}}
	d.levels = r.levels(&d, d.levels)
	for _, l := range d.levels[1:] {
		switch l.kind {
		case function:
			args := make([]*ctype, len(l.parameters))
			for i, p := range l.parameters {
				args[i] = p.typ
			}
			if l.result != nil {
				t = l.result
			}
			if t.name == "void" {
				t = t.withQuals(0)
			}
			t = derive(function, t, l.text, args...)
		case memberPointer:
			t = derive(memberPointer, t, "", l.class).qualify(l.quals)
		default:
			t = derive(l.kind, t, l.text).qualify(l.quals)
		}
	}
	if d.typ = t; t.size > maxSteps {
		r.failed, d.typ = true, &ctype{}
	}
	return d
}

// levels appends a declarator's steps in the order in which they apply.
func (r *reader) levels(d *declared, levels []level) []level {
	defer r.leave()
	if !r.enter() {
		return levels
	}
	for r.attribute() {
	}
	for l, ok := r.prefix(); ok; l, ok = r.prefix() {
		levels = append(levels, l)
	}
	expands := r.peek(0).text == "..." && r.bound != nil
	if expands {
		r.pos++
	}
	var inner []level
	if r.peek(0).text == "(" && r.opensDeclarator() {
		r.pos++
		inner = r.levels(d, nil)
		r.expect(")")
	} else {
		r.declaredName(d)
	}
	start := len(levels)
	for l, ok := r.suffix(); ok; l, ok = r.suffix() {
		levels = append(levels, l)
	}
	slices.Reverse(levels[start:])
	if levels = append(levels, inner...); expands {
		levels = append(levels, level{kind: pack})
	}
	return levels
}

// memberPointerAt reports whether C::* starts n tokens ahead.
func (r *reader) memberPointerAt(n int) bool {
	for r.peek(n).ident && r.peek(n+1).text == "::" {
		if n += 2; r.peek(n).text == "*" {
			return true
		}
	}
	return false
}

func (r *reader) opensDeclarator() bool {
	next := r.peek(1)
	if _, convention := decl.Specifier(next.text); convention && qualifierWords[next.text] == 0 {
		return r.peek(2).text == "*"
	}
	return next.text == "*" || next.text == "&" || next.text == "&&" || next.at == r.name || r.memberPointerAt(1)
}

func (r *reader) prefix() (l level, ok bool) {
	switch l.first = r.peek(0); {
	case r.accept("*"):
		l.kind = pointer
	case r.accept("&"):
		l.kind = lvalue
	case r.accept("&&"):
		l.kind = rvalue
	case r.memberPointerAt(0):
		l.kind, l.class = memberPointer, r.typeName("")
		r.expect("::")
		l.first = r.peek(0)
		r.expect("*")
	default:
		return l, false
	}
	r.qualifiers(&l)
	return l, true
}

func (r *reader) declaredName(d *declared) {
	if r.peek(0).ident && r.peek(1).at == r.name {
		r.pos++ // a calling convention's macro
	}
	if !r.atDeclaredName() {
		if r.peek(0).ident {
			d.name = r.peek(0)
			r.pos++
		}
		return
	}
	for r.peek(0).at != r.name {
		r.pos++
	}
	d.name = r.peek(0)
	switch r.pos++; d.name.text {
	case "~":
		r.pos++
	case "operator":
		for r.pos++; r.more() && r.peek(0).text != "("; {
			r.pos++
		}
	}
	if r.accept("<") {
		d.args = r.arguments()
	}
}

func (r *reader) suffix() (l level, ok bool) {
	for r.peek(0).text != "noexcept" && r.attribute() {
	}
	switch l.first = r.peek(0); l.first.text {
	case "[":
		l.kind, l.text = array, r.group("[", "]")
		l.last = r.tokens[min(r.pos, len(r.tokens))-1]
	case "(":
		r.pos++
		l.kind = function
		r.parameters(&l)
	default:
		return l, false
	}
	return l, true
}

// parameters reads from after a function's ( to the end of what qualifies the function.
func (r *reader) parameters(l *level) {
	l.parameters = make([]declared, 0, 4)
	for r.more() && r.peek(0).text != ")" {
		if r.accept("...") {
			l.text = " ..."
			break
		}
		l.parameters = append(l.parameters, r.parameter())
		if r.accept("=") {
			r.until(",", ")")
		}
		if next := r.peek(0).text; next != ")" && next != "..." {
			r.expect(",")
		}
	}
	r.expect(")")
	if len(l.parameters) == 1 && l.parameters[0].typ.kind == scalar && l.parameters[0].typ.name == "void" {
		l.parameters = nil
	}
	var quals qualifiers
	for ; qualifierWords[r.peek(0).text] != 0; r.pos++ {
		quals |= qualifierWords[r.peek(0).text]
	}
	if quals != 0 {
		l.text += " " + quals.String()
	}
	if r.accept("&") || r.accept("&&") {
		l.text += " " + r.tokens[r.pos-1].text
	}
	if r.accept("noexcept") && r.group("(", ")") != "false" {
		l.text += " noexcept"
	}
	for r.attribute() {
	}
	if r.accept("->") {
		l.result = r.parameter().typ
	}
}
