package setuppy

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/gazelle_ext/internal/spec"
)

func (e *evaluator) callMethod(m method, args []value, named *dict) value {
	if m.name == "copy" {
		return e.clone(m.receiver)
	}
	first := argument(args, named, 0, "")
	switch receiver := m.receiver.(type) {
	case string:
		return e.stringMethod(receiver, m.name, args, named)
	case filePath:
		return e.pathMethod(string(receiver), m.name, args)
	case *list:
		return e.listMethod(receiver, m.name, first, argument(args, named, 1, ""))
	case *dict:
		key, fallback := e.text(first), argument(args, named, 1, "default")
		found, ok := receiver.values[key]
		if receiver == e.environ && !ok {
			e.unset = spec.AppendNew(e.unset, key)
		}
		switch m.name {
		case "get", "pop", "setdefault":
			if ok {
				return found
			}
			if m.name == "setdefault" {
				receiver.set(key, fallback)
			}
			return fallback
		case "update":
			receiver.update(first)
			receiver.update(named)
			return nil
		case "keys", "values", "items":
			out := &list{}
			for _, key := range e.items(receiver) {
				v := receiver.values[key.(string)]
				out.items = append(out.items, map[string]value{"keys": key, "values": v, "items": listOf(key, v)}[m.name])
			}
			return out
		}
	}
	return e.unknown()
}

func (e *evaluator) listMethod(l *list, name string, first, second value) value {
	position := func() int {
		return slices.IndexFunc(l.items, func(v value) bool { return e.compare("==", v, first) == true })
	}
	switch name {
	case "append", "add":
		l.items = append(l.items, first)
	case "extend", "update":
		l.items = append(l.items, e.items(first)...)
	case "insert":
		at, _ := first.(int)
		e.spend(len(l.items) / 16)
		l.items = slices.Insert(l.items, min(max(at, 0), len(l.items)), second)
	case "remove", "discard":
		if at := position(); at >= 0 {
			l.items = slices.Delete(e.items(l), at, at+1)
		}
	case "index":
		if at := position(); at >= 0 {
			return at
		}
		return e.unknown()
	case "pop":
		at, given := first.(int)
		if !given || at < 0 {
			at = len(l.items) + min(at, -1)
		}
		v := e.index(l, at)
		if 0 <= at && at < len(l.items) {
			l.items = slices.Delete(l.items, at, at+1)
		}
		return v
	case "sort", "reverse":
	default:
		return e.unknown()
	}
	return nil
}

var (
	braceField   = regexp.MustCompile(`\{\{|\}\}|\{([^{}]*)\}`)
	percentField = regexp.MustCompile(`%(\([^)]*\))?[^a-zA-Z%]*[a-zA-Z%]`)
)

// fill replaces each match of field in format.
func (e *evaluator) fill(field *regexp.Regexp, format string, replace func(string) value) string {
	return field.ReplaceAllStringFunc(format, func(match string) string {
		return e.join("", []string{e.text(replace(match))})
	})
}

func (e *evaluator) percent(format string, operand value) string {
	args, ok := operand.(*list)
	if !ok {
		args = listOf(operand)
	}
	next := -1
	return e.fill(percentField, format, func(field string) value {
		if field == "%%" {
			return "%"
		}
		if name, rest, ok := strings.Cut(field[1:], ")"); ok && len(rest) == 1 {
			return e.index(operand, strings.TrimPrefix(name, "("))
		}
		if next++; field != "%s" && field != "%d" {
			return e.unknown()
		}
		return e.index(args, next)
	})
}

func (e *evaluator) stringMethod(s, name string, args []value, named *dict) value {
	first := argument(args, named, 0, "")
	switch name {
	case "join":
		return e.join(s, e.texts(first))
	case "format":
		next := -1
		return e.fill(braceField, s, func(field string) value {
			if field == "{{" || field == "}}" {
				return field[:1]
			}
			key := field[1 : len(field)-1]
			if i, err := strconv.Atoi(key); err == nil {
				return e.index(listOf(args...), i)
			} else if key != "" {
				return e.index(named, key)
			}
			next++
			return e.index(listOf(args...), next)
		})
	}
	if u, open := asUnknown(s); open {
		return u
	}
	e.spend(len(s) / 16)
	text := e.text(first)
	if first == nil {
		text = " \t\r\n"
	}
	switch name {
	case "lower":
		return strings.ToLower(s)
	case "upper":
		return strings.ToUpper(s)
	case "strip":
		return strings.Trim(s, text)
	case "lstrip":
		return strings.TrimLeft(s, text)
	case "rstrip":
		return strings.TrimRight(s, text)
	case "removeprefix":
		return strings.TrimPrefix(s, text)
	case "removesuffix":
		return strings.TrimSuffix(s, text)
	case "startswith":
		return slices.ContainsFunc(e.texts(first), func(prefix string) bool { return strings.HasPrefix(s, prefix) })
	case "endswith":
		return slices.ContainsFunc(e.texts(first), func(suffix string) bool { return strings.HasSuffix(s, suffix) })
	case "find":
		return strings.Index(s, text)
	case "replace":
		return e.join(e.text(argument(args, named, 1, "")), strings.Split(s, text))
	case "split":
		if first == nil {
			return stringList(strings.Fields(s))
		}
		limit, ok := argument(args, named, 1, "maxsplit").(int)
		if !ok || limit < 0 {
			limit = -2
		}
		return stringList(strings.SplitN(s, text, limit+1))
	}
	return e.unknown()
}

func (e *evaluator) pathMethod(p, name string, args []value) value {
	first := e.text(argument(args, newDict(), 0, ""))
	switch name {
	case "resolve", "absolute":
		return filePath(e.absolute(p))
	case "as_posix", "__str__":
		return p
	case "joinpath":
		return filePath(e.joinPath(append([]value{p}, args...)...))
	case "relative_to":
		return filePath(relative(e.absolute(first), e.absolute(p)))
	case "with_name":
		return filePath(path.Join(path.Dir(p), first))
	case "with_suffix":
		return filePath(strings.TrimSuffix(p, path.Ext(p)) + first)
	case "exists", "is_dir", "is_file":
		return e.callFiles(strings.ReplaceAll(name, "_", ""), []value{p}, newDict())
	case "glob", "rglob", "iterdir":
		if u, open := asUnknown(p); open {
			return u
		}
		found := &list{}
		for _, m := range e.glob(path.Join(p, map[string]string{"glob": first, "rglob": "**/" + first, "iterdir": "*"}[name])) {
			found.items = append(found.items, filePath(m))
		}
		return found
	}
	return e.unknown()
}
