package portability

import (
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/internal/cxx"
	"rules_cudaext/internal/cxx/decl"
)

// A token is a word or a mark after macro replacement.
type token struct {
	text  string
	ident bool
	at    int32 // its index in the file's tokens, or -1 if a macro made it
}

// A reader parses the types in one declaration. What it cannot read sets the view's failed.
type reader struct {
	*view
	tokens []token
	pos    int
	scope  string
	bound  map[string]*ctype // template parameters
	name   int32             // the index of the declared name
	flags  decl.Flags
}

func (v *view) reader(e *entity, within decl.Range, scope string, bound map[string]*ctype) *reader {
	r := &reader{view: v, scope: scope, bound: bound, name: e.At, flags: e.Flags}
	r.tokens = make([]token, 0, min(within.End-within.Start, maxSteps)+4)
	for i := within.Start; i < within.End && !v.failed; i++ {
		if t := e.file.Tokens[i]; t.Op == '{' {
			r.tokens, i = append(r.tokens, token{text: "{}"}), e.file.Closer(i)
		} else {
			r.expand(e.file, t, i, nil)
		}
	}
	return r
}

// expand appends a token, or the replacement of the macro that it names. Macros with parameters stay as they are.
func (r *reader) expand(file *source, t cxx.Token, at int32, open []string) {
	defer r.leave()
	if !r.enter() {
		return
	}
	if t.Op == cxx.Shr {
		r.tokens = append(r.tokens, token{text: ">", at: at}, token{text: ">", at: at})
		return
	}
	text := file.Lexed.Text(t)
	if t.Kind == cxx.Ident && at != r.name && len(r.macros[text]) > 0 && !slices.Contains(open, text) {
		// Headers define CUDA's keywords away for the compilers that lack them.
		flags, _ := decl.Specifier(text)
		if seen := r.visible(r.macros[text]); len(seen) > 0 && !seen[0].functionLike() && flags == 0 {
			for _, inner := range seen[0].macro {
				r.expand(seen[0].file, inner, -1, append(open, text))
			}
			return
		}
	}
	r.tokens = append(r.tokens, token{text, t.Kind == cxx.Ident, at})
}

func (r *reader) more() bool { return r.pos < len(r.tokens) && !r.failed }

func (r *reader) peek(n int) token {
	if r.pos+n >= len(r.tokens) || r.failed {
		return token{at: -1}
	}
	return r.tokens[r.pos+n]
}

func (r *reader) accept(text string) bool {
	if r.peek(0).text != text {
		return false
	}
	r.pos++
	return true
}

func (r *reader) expect(text string) { r.failed = !r.accept(text) || r.failed }

// until passes tokens up to one of the given marks outside brackets, and returns their text.
func (r *reader) until(marks ...string) string {
	var text strings.Builder
	for depth, angles := 0, 0; r.more(); r.pos++ {
		t := r.peek(0)
		if depth == 0 && angles == 0 && slices.Contains(marks, t.text) {
			break
		}
		switch r.steps++; {
		case t.text == "(" || t.text == "[":
			depth++
		case t.text == ")" || t.text == "]":
			if depth--; depth < 0 {
				return text.String()
			}
		case t.text == "<" && depth == 0 && r.pos > 0 && r.tokens[r.pos-1].ident:
			angles++
		case t.text == ">" && depth == 0 && angles > 0:
			angles--
		}
		if bound := r.bound[t.text]; bound != nil {
			t.text = bound.name
		} else if n, err := strconv.ParseInt(strings.TrimRight(t.text, "uUlL"), 0, 64); !t.ident && err == nil {
			t.text = strconv.FormatInt(n, 10)
		}
		text.WriteString(t.text)
	}
	r.failed = r.failed || r.steps > maxSteps
	return text.String()
}

// group passes a bracketed group if one comes next, and returns what is inside.
func (r *reader) group(open, closer string) string {
	if !r.accept(open) {
		return ""
	}
	defer r.expect(closer)
	return r.until(closer)
}

// attribute passes an attribute or a specifier that is no part of a type.
func (r *reader) attribute() bool {
	t := r.peek(0)
	if t.text == "[" && r.peek(1).text == "[" {
		r.group("[", "]")
		return true
	}
	flags, ok := decl.Specifier(t.text)
	if !ok || qualifierWords[t.text] != 0 {
		return false
	}
	r.pos, r.flags = r.pos+1, r.flags|flags
	if r.accept(`"C"`) {
		r.flags |= decl.CLinkage
	} else if !r.accept(`"C++"`) && flags == 0 && !strings.HasSuffix(t.text, "call") && t.text != "__cdecl" {
		r.group("(", ")")
	}
	return true
}

// qualifiers passes qualifiers and attributes, and adds the former to those of part.
func (r *reader) qualifiers(part *level) {
	for r.more() {
		if q := qualifierWords[r.peek(0).text]; q != 0 {
			part.quals, part.words = part.quals|q, append(part.words, r.peek(0))
			r.pos++
		} else if !r.attribute() {
			return
		}
	}
}

var builtinWords = map[string]bool{
	"void": true, "bool": true, "char": true, "wchar_t": true, "char8_t": true, "char16_t": true, "char32_t": true,
	"short": true, "int": true, "long": true, "signed": true, "unsigned": true, "float": true, "double": true,
	"auto": true, "__int64": true, "__int128": true,
}

// builtin returns the one name of the type that some keywords spell.
func builtin(words []string) *ctype {
	base, sign, size := "int", "", ""
	for _, word := range words {
		switch word {
		case "signed", "unsigned":
			sign = word + " "
		case "short", "long":
			size += word + " "
		case "__int64":
			size = "long long "
		default:
			base = word
		}
	}
	if sign == "signed " && base != "char" {
		sign = ""
	}
	if base == "int" && size != "" {
		base, size = size[:len(size)-1], ""
	}
	return &ctype{name: sign + size + base, guessed: base == "auto"}
}

// specifiers reads what comes before the declarators. It returns nil if that names no type, as a constructor's does not.
// Only at the top of a declaration may unknown macros stand among them.
func (r *reader) specifiers(top bool) (t *ctype, base level) {
	var words []string
	unsure := false
	base.first = r.peek(0)
	for r.qualifiers(&base); r.more(); r.qualifiers(&base) {
		next, typed := r.peek(0), t != nil || words != nil
		switch {
		case builtinWords[next.text]:
			r.failed = r.failed || t != nil && !top
			r.pos, t, words = r.pos+1, nil, append(words, next.text)
			continue
		case next.text == "decltype":
			r.pos++
			text := r.group("(", ")")
			t = &ctype{name: "decltype(" + text + ")", guessed: text != "nullptr"}
			continue
		case next.text == "class" || next.text == "struct" || next.text == "union" || next.text == "enum":
			t = r.elaborated()
			continue
		case !next.ident && next.text != "::" || top && r.atDeclaredName():
		case !typed:
			t = r.typeName("")
			continue
		case top && (r.peek(1).ident || r.peek(1).text == "*" || r.peek(1).text == "&" || r.peek(1).text == "::" || r.peek(1).text == "<"):
			// One of two names is a macro whose definition was not read.
			if other := r.typeName(""); words == nil && t.guessed {
				t, unsure = other, true
			}
			continue
		}
		break
	}
	if words != nil {
		t = builtin(words)
	}
	if t == nil {
		return nil, base
	}
	if unsure {
		t = guess(t.name, false, nil)
	}
	base.last = r.peek(0)
	return t.qualify(base.quals), base
}

// atDeclaredName reports whether the qualified name that starts here is the declaration's own.
func (r *reader) atDeclaredName() bool {
	n := 0
	for r.peek(n).text == "::" || r.peek(n).ident && r.peek(n+1).text == "::" {
		n++
	}
	return r.peek(n).at == r.name
}

// elaborated reads from a word such as struct.
func (r *reader) elaborated() *ctype {
	word := r.peek(0).text
	r.pos++
	_ = r.accept("class") || r.accept("struct")
	for r.attribute() {
	}
	var t *ctype
	if r.peek(0).ident || r.peek(0).text == "::" {
		t = r.typeName(word)
	}
	if r.peek(0).text == ":" {
		r.until("{}")
	}
	if r.accept("{}") && t == nil { // Its first typedef names it.
		n := 0
		for r.peek(n).text != "" && !r.peek(n).ident {
			n++
		}
		t = derive(named, nil, join(r.scope, r.peek(n).text))
	}
	if t == nil {
		r.failed, t = true, &ctype{}
	}
	return t
}

// typeName reads a qualified name with its template arguments.
func (r *reader) typeName(word string) *ctype {
	var parts []string
	var args []*ctype
	var owner *ctype // a template or a parameter that the name is a member of
	if r.accept("::") {
		parts = []string{""}
	}
	for {
		r.accept("template")
		if !r.peek(0).ident {
			r.failed = true
			return &ctype{}
		}
		parts, args = append(parts, r.peek(0).text), nil
		if r.pos++; r.accept("<") {
			args = r.arguments()
		}
		bound := r.bound[parts[0]]
		ends := r.peek(0).text != "::" || r.peek(1).text == "*" || r.peek(1).at == r.name
		switch {
		case owner != nil:
			owner = guess(owner.String()+"::"+parts[len(parts)-1], false, args)
			owner.kind = scalar
		case bound != nil && args == nil:
			owner = bound
		case bound != nil:
			owner = derive(named, nil, bound.name, args...)
		case ends || args != nil:
			owner = r.typeNamed(r.scope, word, parts, args)
		}
		if r.failed = r.failed || owner != nil && owner.size+len(owner.name) > maxSteps; r.failed {
			return &ctype{}
		}
		if ends {
			return owner
		}
		r.pos++
	}
}

// arguments reads template arguments from after the <.
func (r *reader) arguments() []*ctype {
	args := []*ctype{}
	for r.more() && !r.accept(">") {
		args = append(args, r.argument())
		if r.peek(0).text != ">" {
			r.expect(",")
		}
	}
	return args
}

func (r *reader) argument() *ctype {
	start, first := r.pos, r.peek(0)
	if first.text == "::" || first.ident && first.text != "true" && first.text != "false" && first.text != "sizeof" {
		p := r.parameter()
		if next := r.peek(0).text; !r.failed && p.name.text == "" && (next == "," || next == ">" || next == "") {
			return p.typ.canonical()
		}
		r.pos, r.failed = start, r.steps > maxSteps
	}
	return &ctype{kind: value, name: r.until(",", ">")}
}

// bind gives a template's parameters the arguments, then their defaults. It returns the values by name, and in order as
// far as they are known. A parameter with no value is a placeholder.
func (v *view) bind(e *entity, scope string, args []*ctype) (map[string]*ctype, []*ctype) {
	defer v.leave()
	if !v.enter() || e.TemplateParams.Empty() {
		return nil, args
	}
	r := v.reader(e, e.TemplateParams, scope, map[string]*ctype{})
	for i := 0; r.more() && r.peek(0).text != ">"; i++ {
		r.until(",", "=", ">")
		name := r.tokens[max(0, r.pos-1)].text
		if hasDefault := r.accept("="); hasDefault && args != nil && i == len(args) {
			args = append(slices.Clip(args), r.argument())
		}
		r.until(",", ">")
		if !r.accept(",") && r.more() && r.peek(0).text != ">" {
			r.failed = true
		}
		if builtinWords[name] || name == "class" || name == "typename" || name == "..." || r.bound[name] != nil {
			name = strconv.Itoa(-i - 1) // It has no name.
		}
		r.bound[name] = &ctype{kind: placeholder, name: placeholderName(i)}
		if i < len(args) {
			r.bound[name] = args[i]
		}
	}
	return r.bound, args
}

func placeholderName(i int) string { return "T" + strconv.Itoa(i+1) }
