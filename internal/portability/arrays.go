package portability

import (
	"fmt"
	"slices"

	"rules_cudaext/internal/cxx"
	"rules_cudaext/internal/cxx/decl"
)

// A local is a parameter or a variable of a function.
type local struct {
	until  int32 // the end of its block
	varies bool  // its value is not a constant expression
	sized  bool  // its size() is one all the same, as a std::array's is
}

// A body follows the variables of one function. A name that it does not know is taken for a constant.
type body struct {
	*project
	*source
	scope    string
	locals   map[string][]local
	findings []Finding
}

// variableArrays reports local arrays whose size is certainly not a constant.
func (p *project) variableArrays(s *source) (findings []Finding) {
	for i := range s.Decls {
		d := &s.Decls[i]
		if d.Kind != decl.Function && d.Kind != decl.MacroBlock || d.Flags.Has(decl.Local) || !s.mayDeclareArray(d.Body) {
			continue
		}
		b := body{project: p, source: s, scope: outer(d.QualifiedName()), locals: map[string][]local{}}
		b.parameters(d.Params, d.Body.End)
		b.statements(d.Body)
		findings = append(findings, b.findings...)
	}
	return findings
}

// mayDeclareArray looks for a name and a [ that start no expression, and for a bound that is more than a number.
func (s *source) mayDeclareArray(r decl.Range) bool {
	for i := r.Start + 2; i < r.End; i++ {
		if s.Tokens[i].Op != '[' || s.Tokens[i-1].Kind != cxx.Ident {
			continue
		}
		before := s.Tokens[i-2]
		if before.Kind != cxx.Ident && before.Op != '*' && before.Op != '>' && before.Op != cxx.Shr && before.Op != ',' {
			continue
		}
		after := s.op(s.Closer(i) + 1)
		if after == '[' || (after == ';' || after == ',' || after == '=' || after == '{') && (s.Closer(i) > i+2 || s.Tokens[min(i+1, r.End)].Kind == cxx.Ident) {
			return true
		}
	}
	return false
}

func (s *source) op(i int32) cxx.Op {
	if int(i) >= len(s.Tokens) {
		return 0
	}
	return s.Tokens[i].Op
}

// word returns the identifier or the keyword at i, or "".
func (s *source) word(i int32) string {
	if int(i) >= len(s.Tokens) || s.Tokens[i].Kind != cxx.Ident {
		return ""
	}
	return s.Lexed.Text(s.Tokens[i])
}

func (b *body) parameters(list decl.Range, until int32) {
	for _, part := range b.Split(list) {
		b.declaration(part.Start, part.End, until, true)
	}
}

func (b *body) statements(r decl.Range) {
	blocks := []int32{r.End}
	for i := r.Start; i < r.End; i++ {
		for len(blocks) > 1 && blocks[len(blocks)-1] < i {
			blocks = blocks[:len(blocks)-1]
		}
		switch before := b.op(i - 1); {
		case b.op(i) == '{':
			blocks = append(blocks, b.Closer(i))
		case before == '(' && b.op(i-2) == ']' && b.op(b.Closer(i-1)+1) == '{': // a lambda
			b.parameters(decl.Range{Start: i, End: b.Closer(i - 1)}, b.Closer(b.Closer(i-1)+1))
		case before == '(' && b.word(i-2) == "for":
			b.declaration(i, b.Closer(i-1), min(blocks[len(blocks)-1], b.statementEnd(b.Closer(i-1)+1, r.End)), false)
		case before == ';' || before == '{' || before == '}':
			b.declaration(i, blocks[len(blocks)-1], blocks[len(blocks)-1], false)
		}
	}
}

// statementEnd returns the end of the block that starts at i, or i.
func (b *body) statementEnd(i, end int32) int32 {
	if i < end && b.op(i) == '{' {
		return b.Closer(i)
	}
	return i
}

var statementWords = map[string]bool{
	"return": true, "delete": true, "new": true, "else": true, "do": true, "case": true, "goto": true, "throw": true,
	"using": true, "co_return": true, "co_yield": true, "sizeof": true, "if": true, "while": true, "for": true,
	"switch": true, "not": true, "and": true, "or": true,
}

// declaration reads the variables that the statement or the parameter at i declares, if it declares any.
func (b *body) declaration(i, end, until int32, parameter bool) {
	flags, sized, i := b.specifiers(i, end)
	for i >= 0 && i < end {
		plain := true
		for ; b.op(i) == '*' || b.op(i) == '&' || b.op(i) == cxx.AndAnd || qualifierWords[b.word(i)] != 0; i++ {
			plain = false
		}
		name, at := b.word(i), i
		if name == "" {
			return
		}
		var bounds []decl.Range
		for i++; b.op(i) == '['; i = b.Closer(i) + 1 {
			bounds = append(bounds, decl.Range{Start: i + 1, End: b.Closer(i)})
		}
		if next := b.op(i); i < end && next != ';' && next != ',' && next != '=' && next != '{' && next != '(' && next != ':' {
			return
		}
		start := i
		for n := 0; n < maxTokens && i < end && b.op(i) != ',' && b.op(i) != ';'; n++ {
			i = b.Closer(i) + 1
		}
		if !parameter || b.language == plainC {
			b.checkBounds(at, bounds)
		}
		l := local{until: until, varies: true, sized: sized && plain || len(bounds) > 0}
		if !parameter && b.language != plainC && flags.Has(decl.Const|decl.Constexpr) {
			l.varies = !flags.Has(decl.Constexpr) && b.varying(decl.Range{Start: start, End: min(i, end)}) != ""
		}
		b.locals[name] = append(b.locals[name], l)
		if b.op(i) != ',' {
			return
		}
		i++
	}
}

// specifiers passes the specifiers at i and returns the start of the first declarator, or -1 if there are none.
func (b *body) specifiers(i, end int32) (flags decl.Flags, sized bool, next int32) {
	typed := false
	for i < end {
		word := b.word(i)
		f, specifier := decl.Specifier(word)
		switch {
		case statementWords[word]:
			return 0, false, -1
		case specifier:
			if flags, i = flags|f, i+1; b.op(i) == '(' {
				i = b.Closer(i) + 1
			}
		case word == "struct" || word == "class" || word == "enum" || word == "union":
			i++
		case builtinWords[word]:
			typed, sized, i = true, word == "auto", i+1
		case word != "" && !typed && b.word(i+1) != "" && (b.word(i+2) != "" || b.op(i+2) == cxx.Scope) && decl.LooksLikeMacro([]byte(word)):
			flags, i = flags|decl.Constexpr, i+1 // A macro before the type may stand for that.
		case b.op(i) == cxx.Scope:
			typed, i = false, i+1
		case word != "" && !typed:
			if _, variable := b.lookupLocal(word, i); variable {
				return 0, false, -1
			}
			typed, sized, i = true, word != "vector" && word != "string" && word != "Tensor", b.SkipName(i, min(end, i+256))
		case typed:
			return flags, sized, i
		default:
			return 0, false, -1
		}
	}
	return 0, false, -1
}

func (b *body) lookupLocal(name string, at int32) (local, bool) {
	list := b.locals[name]
	for len(list) > 0 && list[len(list)-1].until < at {
		list = list[:len(list)-1]
		b.locals[name] = list
	}
	if len(list) == 0 {
		return local{}, false
	}
	return list[len(list)-1], true
}

func (b *body) checkBounds(name int32, bounds []decl.Range) {
	for _, bound := range bounds {
		if culprit := b.varying(bound); culprit != "" && b.live(b.Tokens[name].Off)&Windows != 0 {
			instead := "a std::vector"
			if b.language == plainC {
				instead = "malloc"
			}
			b.findings = append(b.findings, Finding{
				Rule: VariableArray,
				Message: fmt.Sprintf("the size of %s depends on %s, which is not a constant, and MSVC has no variable-length arrays; "+
					"use %s or a constant bound", b.word(name), culprit, instead),
				sites: []site{b.tokenSite(b.Tokens[name])},
			})
			return
		}
	}
}

// varying returns a variable that keeps an expression from being a constant, or "".
func (b *body) varying(r decl.Range) string {
	for i := r.Start; i < r.End; i++ {
		word, before := b.word(i), b.op(i-1)
		if b.op(i) == '{' && i > r.Start { // A lambda's body has statements of its own.
			i = b.Closer(i)
		}
		if word == "" || before == '.' || before == cxx.Arrow || before == cxx.Scope || b.op(i+1) == cxx.Scope {
			continue
		}
		l, isLocal := b.lookupLocal(word, i)
		// A macro may take the size of its argument, or never use it.
		unevaluated := word == "sizeof" || word == "alignof" || word == "decltype" || word == "_countof" ||
			b.op(i+1) == '(' && !isLocal && (b.macros[word] != nil && !b.evaluates(word) || b.macros[word] == nil && decl.LooksLikeMacro([]byte(word)) && word != "MAX" && word != "MIN")
		switch {
		case unevaluated:
			for i++; b.op(i) == '*' || b.op(i) == cxx.Ellipsis; {
				i++
			}
			if i < r.End {
				i = b.Closer(i)
			}
		case isLocal && l.sized && (b.op(i+1) == '.' && b.word(i+2) == "size" && b.op(i+4) == ')' || before == '(' && b.word(i-2) == "size"):
		case isLocal && l.varies, !isLocal && b.op(i+1) != '(' && b.variesOutside(word):
			return word
		}
	}
	return ""
}

// evaluates reports whether no definition of a macro holds sizeof.
func (b *body) evaluates(macro string) bool {
	return !slices.ContainsFunc(b.macros[macro], func(e *entity) bool {
		return slices.ContainsFunc(e.macro, func(t cxx.Token) bool { return e.file.Lexed.Is(t, "sizeof") })
	})
}

// variesOutside reports whether a name is a data member or a global variable that is not a constant.
func (b *body) variesOutside(name string) bool {
	v := view{project: b.project, unit: b.unit(), platform: Windows}
	for scope := b.scope; ; scope = outer(scope) {
		if seen := v.visible(b.variables[join(scope, name)]); len(seen) > 0 {
			return len(v.visible(b.macros[name])) == 0 && !slices.ContainsFunc(seen, func(e *entity) bool {
				fixed := e.Flags.Has(decl.Const|decl.Constexpr) && (!member(e) || e.Flags.Has(decl.Static)) && b.language != plainC
				// A macro may stand for constexpr, and an array's size is a constant.
				return fixed || e.file.op(e.At+1) == '[' || b.macros[e.file.word(e.Whole.Start)] != nil
			})
		}
		if scope == "" {
			return false
		}
	}
}
