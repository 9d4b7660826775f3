package cmake

import (
	"slices"
	"strings"
)

// split returns the items of a list. A semicolon inside a generator expression divides nothing.
func split(list string) []string {
	var items []string
	start, open := 0, 0
	for i := 0; i <= len(list); i++ {
		switch {
		case i == len(list) || list[i] == ';' && open == 0 && (i == 0 || list[i-1] != '\\'):
			if i > start {
				items = append(items, strings.ReplaceAll(list[start:i], `\;`, ";"))
			}
			start = i + 1
		case strings.HasPrefix(list[i:], "$<"):
			open++
		case list[i] == '>' && open > 0:
			open--
		}
	}
	return items
}

// expand replaces escapes and variable references.
func (in *interpreter) expand(text string) string {
	if !strings.ContainsAny(text, `$\`) {
		return text
	}
	var out []byte
	type reference struct {
		start       int
		environment bool
	}
	var open []reference
	for i := 0; i < len(text); i++ {
		switch c, rest := text[i], text[i:]; {
		case c == '\\' && i+1 < len(text):
			i++
			escaped, special := map[byte]string{'n': "\n", 't': "\t", 'r': "\r", '\n': "", ';': `\;`}[text[i]]
			if !special {
				escaped = text[i : i+1]
			}
			out = append(out, escaped...)
		case strings.HasPrefix(rest, "${") || strings.HasPrefix(rest, "$ENV{") || strings.HasPrefix(rest, "$CACHE{"):
			open = append(open, reference{len(out), rest[1] == 'E'})
			i += strings.IndexByte(rest, '{')
		case c == '}' && len(open) > 0:
			r := open[len(open)-1]
			name := string(out[r.start:])
			value := in.get(name)
			if r.environment {
				value = in.options[name]
			}
			in.spend(len(value) / 16)
			out, open = append(out[:r.start], value...), open[:len(open)-1]
		default:
			out = append(out, c)
		}
	}
	return string(out)
}

func (in *interpreter) evaluate(args []argument) []argument {
	var out []argument
	for _, arg := range args {
		switch {
		case arg.literal:
			out = append(out, arg)
		case arg.quoted:
			out = append(out, argument{text: in.expand(arg.text), quoted: true})
		default:
			for _, item := range split(in.expand(arg.text)) {
				out = append(out, argument{text: item})
			}
		}
	}
	return out
}

// arguments are the evaluated arguments of a command. Past their end they are empty.
type arguments []string

func (a arguments) at(i int) string {
	if i < 0 || i >= len(a) {
		return ""
	}
	return a[i]
}

func (a arguments) from(i int) arguments { return a[min(i, len(a)):] }

func (a arguments) has(keyword string) bool { return slices.Contains(a, keyword) }

// after returns the values that follow a keyword, up to any of the others.
func (a arguments) after(keyword string, others ...string) arguments {
	i := slices.Index(a, keyword)
	if i < 0 {
		return nil
	}
	return a[i+1:].before(others...)
}

func (a arguments) before(keywords ...string) arguments {
	if i := slices.IndexFunc(a, func(s string) bool { return slices.Contains(keywords, s) }); i >= 0 {
		return a[:i]
	}
	return a
}

func (a arguments) without(keywords ...string) arguments {
	return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return slices.Contains(keywords, s) })
}

func (in *interpreter) arguments(c *command) arguments {
	var texts arguments
	for _, arg := range in.evaluate(c.args) {
		texts = append(texts, arg.text)
	}
	return texts
}
