package portability

import "slices"

// manglingEdits makes a declaration name the definition's symbol, or returns nil if it cannot. It changes only what has
// no meaning in a declaration: a parameter's own qualifiers, an array for a pointer, and class for struct.
func manglingEdits(use, defined *signature, changed []int) (edits []edit) {
	if len(use.typ.args) != len(defined.typ.args) {
		return nil
	}
	for _, class := range otherKeys(use, defined) {
		wrong, right := use.keys[class], defined.keys[class]
		if wrong.defines {
			wrong, right = right, wrong
		}
		if wrong.defines || wrong.from == nil || !right.defines || wrong.word == "union" || right.word == "union" {
			return nil
		}
		word := wrong.from.file.Tokens[wrong.from.Whole.Start]
		edits = append(edits, edit{wrong.from.file, word.Off, word.End, right.word})
	}
	args, parameters := slices.Clone(use.typ.args), use.top().parameters
	for _, i := range changed {
		if len(parameters) != len(args) { // It is declared through a typedef.
			return nil
		}
		var more []edit
		if args[i], more = respell(use.entity.file, &parameters[i], defined.typ.args[i]); more == nil {
			return nil
		}
		edits = append(edits, more...)
	}
	if use.with(derive(function, use.typ.elem, use.typ.name, args...)).symbol(defined) != defined.symbol(use) {
		return nil
	}
	return edits
}

// respell gives a parameter the qualifiers of another, or its form as an array or a pointer. It returns the new type.
func respell(file *source, p *declared, want *ctype) (*ctype, []edit) {
	top, have := p.top(), p.typ
	if top.first.at < 0 || slices.ContainsFunc(top.words, func(t token) bool { return t.at < 0 }) && have.quals&^want.quals != 0 {
		return nil, nil
	}
	first := file.Tokens[top.first.at]
	simple := len(p.levels) > 1 && have.elem != nil && have.elem.kind != array && have.elem.kind != function && p.name.at >= 0
	switch {
	case have.kind == array && want.kind == pointer:
		if !simple || top.last.at < 0 {
			return nil, nil
		}
		return have.adjusted().withQuals(want.quals), arrayToPointer(file, p, want.quals)
	case have.kind == pointer && want.kind == array:
		if !simple {
			return nil, nil
		}
		return derive(array, have.elem, ""), pointerToArray(file, p)
	case have.kind != want.kind || have.kind == array || have.kind == function || have.kind == pack:
		return nil, nil
	}
	var edits []edit
	left := have.quals &^ top.quals // those that an alias brings
	for _, word := range top.words {
		if q := qualifierWords[word.text]; want.quals&q != 0 {
			left |= q
		} else {
			edits = append(edits, file.removal(file.Tokens[word.at].Off, file.Tokens[word.at].End))
		}
	}
	switch added := want.quals &^ left; {
	case added == 0:
	case len(p.levels) > 1:
		edits = append(edits, file.insertion(first.End, " "+added.String()))
	case added&restrict == 0:
		edits = append(edits, file.insertion(first.Off, added.String()))
	case top.last.at > 0: // MSVC wants __restrict after the type.
		edits = append(edits, file.insertion(file.Tokens[top.last.at-1].End, " "+added.String()))
	default:
		return nil, nil
	}
	return have.withQuals(left | want.quals), edits
}

func arrayToPointer(file *source, p *declared, quals qualifiers) []edit {
	top, mark := p.top(), "*"
	if quals != 0 {
		mark += " " + quals.String()
	}
	start := top.first.at
	if p.name.text != "" {
		start = p.name.at
	}
	return []edit{
		file.insertion(file.Tokens[start-1].End, mark),
		{file, file.Tokens[top.first.at].Off, file.Tokens[top.last.at].End, ""},
	}
}

func pointerToArray(file *source, p *declared) []edit {
	top := p.top()
	last := top.first.at + int32(len(top.words))
	if slices.ContainsFunc(top.words, func(t token) bool { return t.at < 0 || t.at > last }) {
		return nil
	}
	star := edit{file, file.Tokens[top.first.at].Off, file.Tokens[last].End, "[]"}
	if p.name.text == "" {
		return []edit{star}
	}
	return []edit{file.removal(star.off, star.end), file.insertion(file.Tokens[p.name.at].End, "[]")}
}
