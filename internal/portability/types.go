package portability

import (
	"slices"
	"strconv"
	"strings"
)

type kind uint8

const (
	scalar        kind = iota // a built-in type, or a name taken for one
	named                     // a class or an enum
	placeholder               // a template parameter
	value                     // a template argument that is no type
	pointer                   // T*
	memberPointer             // T C::*, with C in args
	lvalue                    // T&
	rvalue                    // T&&
	array                     // with the bound in name
	function                  // with the result in elem, the parameters in args, and what follows them in name
	pack                      // T...
)

type qualifiers uint8

const (
	constant qualifiers = 1 << iota
	volatile
	restrict
)

var qualifierWords = map[string]qualifiers{"const": constant, "volatile": volatile, "__restrict": restrict, "__restrict__": restrict}

func (q qualifiers) String() string {
	var words []string
	for bit, word := range []string{"const", "volatile", "__restrict"} {
		if q&(1<<bit) != 0 {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// A ctype is a type with its aliases replaced, and with its functions' parameters as they were written. It is never
// changed once it is made.
type ctype struct {
	kind    kind
	quals   qualifiers
	guessed bool // it holds a name whose declaration was not read
	size    int  // how many nodes lie below it
	name    string
	elem    *ctype
	args    []*ctype
}

func derive(k kind, elem *ctype, name string, args ...*ctype) *ctype {
	if (k == lvalue || k == rvalue) && (elem.kind == lvalue || elem.kind == rvalue) {
		k, elem = min(k, elem.kind), elem.elem
	}
	t := &ctype{kind: k, name: name, elem: elem, args: args}
	if elem != nil {
		t.size, t.guessed = elem.size+1, elem.guessed
	}
	for _, arg := range args {
		t.size, t.guessed = t.size+arg.size+1, t.guessed || arg.guessed
	}
	return t
}

func (t *ctype) withQuals(q qualifiers) *ctype {
	if t.quals == q {
		return t
	}
	c := *t
	c.quals = q
	return &c
}

// qualify adds qualifiers as the language does: an array's go to its elements, and some types take none.
func (t *ctype) qualify(q qualifiers) *ctype {
	switch {
	case q == 0 || t.kind == function:
		return t
	case t.kind == array:
		return derive(array, t.elem.qualify(q), t.name)
	case t.kind == lvalue || t.kind == rvalue:
		q &= restrict
	}
	return t.withQuals(t.quals | q)
}

// adjusted returns what a parameter of this type adds to its function's type.
func (t *ctype) adjusted() *ctype {
	switch t.kind {
	case array:
		return derive(pointer, t.elem, "")
	case function:
		return derive(pointer, t, "")
	case pack:
		return derive(pack, t.elem.adjusted(), "")
	}
	return t.withQuals(0)
}

// canonical returns the type with nothing left of how it was written.
func (t *ctype) canonical() *ctype {
	if t.size == 0 {
		return t
	}
	c := *t
	if c.args = slices.Clone(t.args); t.elem != nil {
		c.elem = t.elem.canonical()
	}
	for i, arg := range t.args {
		if t.kind == function {
			arg = arg.adjusted()
		}
		c.args[i] = arg.canonical()
	}
	return &c
}

// key returns a text that two types share only if they are the same type.
func (t *ctype) key() string {
	var e encoder
	e.write(t)
	return string(e.text)
}

// An encoder spells types. With msvc set, two functions get the same text exactly if MSVC gives them the same symbol.
// The text is not that symbol: it leaves out MSVC's abbreviation of repeated names, which loses nothing.
type encoder struct {
	text []byte
	msvc bool
	seen []string // MSVC's table of parameter types
}

func (e *encoder) write(t *ctype) {
	e.text = append(append(e.text, '(', 'a'+byte(t.kind), '0'+byte(t.quals)), t.name...)
	if t.elem != nil {
		e.write(t.elem)
	}
	for _, arg := range t.args {
		switch {
		case t.kind != function: // A template argument is spelled in canonical form, and stays out of the table.
			inner := encoder{text: e.text}
			inner.write(arg)
			e.text = inner.text
		case e.msvc:
			e.parameter(arg)
		default:
			e.write(arg.adjusted())
		}
	}
	e.text = append(e.text, ')')
}

// oneLetter holds the types whose code is too short for MSVC to put in its table.
var oneLetter = map[string]bool{
	"char": true, "signed char": true, "unsigned char": true, "short": true, "unsigned short": true, "int": true,
	"unsigned int": true, "long": true, "unsigned long": true, "float": true, "double": true, "long double": true,
}

// parameter follows MSVC. A parameter that repeats one of the first ten types is spelled as that type's number, and the
// table tells T from const T and an array from a pointer. A pointer or a reference keeps its own qualifiers, and an
// array is a const pointer.
func (e *encoder) parameter(t *ctype) {
	if t.kind == scalar && (oneLetter[t.name] || t.guessed) || t.kind == placeholder {
		e.write(t.withQuals(0))
		return
	}
	spelled := t
	switch t.kind {
	case scalar, named:
		spelled = t.withQuals(0)
	case function:
		spelled = t.adjusted()
	case array:
		t, spelled = derive(array, t.elem, ""), t.adjusted().withQuals(constant)
	}
	key := t.key()
	if i := slices.Index(e.seen, key); i >= 0 {
		e.text = strconv.AppendInt(e.text, int64(i), 10)
		return
	}
	e.write(spelled)
	if len(e.seen) < 10 {
		e.seen = append(e.seen, key)
	}
}

// deduce matches a type that holds placeholders with one that holds none, and adds to args what they stand for.
func deduce(pattern, t *ctype, args map[string]*ctype) {
	switch {
	case pattern.kind == placeholder:
		if args[pattern.name] == nil {
			args[pattern.name] = t.withQuals(t.quals &^ pattern.quals)
		}
	case pattern.kind == t.kind && len(pattern.args) == len(t.args):
		if pattern.elem != nil {
			deduce(pattern.elem, t.elem, args)
		}
		for i, arg := range pattern.args {
			deduce(arg, t.args[i], args)
		}
	}
}

// String spells a type for a message.
func (t *ctype) String() string { return t.declare("") }

func (t *ctype) declare(inner string) string {
	list := func() string {
		parts := make([]string, len(t.args))
		for i, arg := range t.args {
			parts[i] = arg.String()
		}
		return strings.Join(parts, ", ")
	}
	switch t.kind {
	case pointer, memberPointer, lvalue, rvalue:
		mark := map[kind]string{pointer: "*", memberPointer: " " + list() + "::*", lvalue: "&", rvalue: "&&"}[t.kind]
		inner = strings.TrimRight(mark+" "+t.quals.String(), " ") + inner
		if t.elem.kind == array || t.elem.kind == function {
			inner = "(" + strings.TrimSpace(inner) + ")"
		}
		return t.elem.declare(inner)
	case array:
		return t.elem.declare(inner + "[" + t.name + "]")
	case function:
		return t.elem.declare(inner + "(" + list() + ")" + t.name)
	case pack:
		return t.elem.declare(inner + "...")
	}
	name := t.name
	if len(t.args) > 0 {
		name += "<" + list() + ">"
	}
	return strings.TrimSpace(t.quals.String()+" "+name) + inner
}
