package setuppy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/gazelle_ext/internal/python"
	"rules_cudaext/gazelle_ext/internal/spec"
)

// A value is nil for None, a bool, an int, a string, or one of the types below.
type value = any

type (
	// filePath is a pathlib.Path.
	filePath string
	// symbol is something imported, by its dotted name.
	symbol string
	// unknown is what only running the file would tell.
	unknown struct {
		origin  string
		version bool // of Python, torch or the toolkit, and so taken to be newer than any other
	}
	// list is also a tuple, a set or a generator.
	list struct{ items []value }
	dict struct {
		keys   []string
		values map[string]value
	}
	function struct {
		node     *python.Node
		defaults []value
		scope    *scope
	}
	class struct {
		node  *python.Node
		bases []value
		scope *scope
	}
	method struct {
		receiver value
		name     string
	}
	// object is an Extension, or the arguments of setup().
	object struct {
		kind, origin string
		fields       *dict
	}
	// scope holds variables. As a value it is a module of the project.
	scope struct {
		file    string
		vars    map[string]value
		parent  *scope
		globals []string
	}
)

func newDict() *dict { return &dict{values: map[string]value{}} }

func (d *dict) set(key string, v value) {
	if _, ok := d.values[key]; !ok {
		d.keys = append(d.keys, key)
	}
	d.values[key] = v
}

func (d *dict) update(from value) {
	if other, ok := from.(*dict); ok {
		for _, key := range other.keys {
			d.set(key, other.values[key])
		}
	}
}

func listOf(items ...value) *list { return &list{items} }

func stringList(items []string) *list {
	l := &list{}
	for _, item := range items {
		l.items = append(l.items, item)
	}
	return l
}

// text is str(v). What is not known leaves a hole.
func (e *evaluator) text(v value) string {
	switch v := v.(type) {
	case nil:
		return "None"
	case bool:
		if v {
			return "True"
		}
		return "False"
	case int:
		return strconv.Itoa(v)
	case string:
		return v
	case filePath:
		return string(v)
	case unknown:
		return spec.Hole(v.origin)
	}
	return spec.Hole(e.origin())
}

// items is list(v). What is not known has one item that is not known.
func (e *evaluator) items(v value) []value {
	var items []value
	switch v := v.(type) {
	case nil:
	case *list:
		items = slices.Clone(v.items)
	case *dict:
		items = stringList(v.keys).items
	case string:
		items = stringList(strings.Split(v, "")).items
	default:
		items = []value{e.unknown(v)}
	}
	e.spend(len(items))
	return items
}

// texts returns the text of each item of a list, or of a value that is no list.
func (e *evaluator) texts(v value) []string {
	switch v.(type) {
	case string, filePath:
		v = listOf(v)
	}
	var texts []string
	for _, item := range e.items(v) {
		texts = append(texts, e.text(item))
	}
	return texts
}

// unknown returns the result of an operation that cannot be done on these operands.
func (e *evaluator) unknown(operands ...value) unknown {
	for _, v := range operands {
		if u, ok := asUnknown(v); ok {
			return u
		}
	}
	return unknown{origin: e.origin()}
}

func asUnknown(v value) (unknown, bool) {
	switch v := v.(type) {
	case unknown:
		return v, true
	case string:
		origin, ok := spec.HoleOrigin(v)
		return unknown{origin: origin}, ok
	case filePath:
		return asUnknown(string(v))
	}
	return unknown{}, false
}

func (e *evaluator) truth(v value) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case int:
		return v != 0
	case string:
		return v != ""
	case *list:
		return len(v.items) > 0
	case *dict:
		return len(v.keys) > 0
	case unknown:
		return v.version || e.guess()
	case symbol:
		return e.guess()
	}
	return true
}

// order compares a with b, and reports whether that is known.
func (e *evaluator) order(a, b value) (int, bool) {
	defer e.nest()()
	ua, unknownA := asUnknown(a)
	ub, unknownB := asUnknown(b)
	switch {
	case ua.version && ub.version:
		return 0, true
	case ua.version:
		return 1, true
	case ub.version:
		return -1, true
	case unknownA || unknownB:
		return 0, false
	}
	switch a := a.(type) {
	case symbol:
		return 0, a == b
	case int:
		if b, ok := b.(int); ok {
			return cmp.Compare(a, b), true
		}
	case *list:
		if b, ok := b.(*list); ok {
			for i := range min(len(a.items), len(b.items)) {
				if c, known := e.order(a.items[i], b.items[i]); c != 0 || !known {
					return c, known
				}
			}
			return cmp.Compare(len(a.items), len(b.items)), true
		}
	case nil, bool, string, filePath:
		if fmt.Sprintf("%T", a) == fmt.Sprintf("%T", b) {
			return strings.Compare(e.text(a), e.text(b)), true
		}
	}
	_, imported := b.(symbol)
	return 1, !imported
}

func (e *evaluator) compare(op string, a, b value) value {
	switch op {
	case "is", "is not":
		if a == nil || b == nil {
			return (a == nil && b == nil) == (op == "is")
		}
	case "in", "not in":
		found := e.contains(b, a)
		if known, ok := found.(bool); ok {
			return known == (op == "in")
		}
		return found
	}
	c, known := e.order(a, b)
	if !known {
		return e.unknown(a, b)
	}
	return map[string]bool{"==": c == 0, "is": c == 0, "!=": c != 0, "is not": c != 0, "<": c < 0, "<=": c <= 0, ">": c > 0, ">=": c >= 0}[op]
}

func (e *evaluator) contains(container, item value) value {
	if u, ok := asUnknown(item); ok {
		return unknown{origin: u.origin}
	}
	switch c := container.(type) {
	case string:
		return strings.Contains(c, e.text(item))
	case *list, *dict:
		return slices.ContainsFunc(e.items(c), func(v value) bool {
			order, known := e.order(v, item)
			return known && order == 0
		})
	}
	return unknown{origin: e.unknown(container).origin}
}

func (e *evaluator) binary(op string, a, b value) value {
	x, leftInt := a.(int)
	y, rightInt := b.(int)
	_, leftText := a.(string)
	_, rightText := b.(string)
	_, leftList := a.(*list)
	_, rightList := b.(*list)
	_, leftPath := a.(filePath)
	_, rightPath := b.(filePath)
	switch {
	case leftInt && rightInt && (op == "+" || op == "-" || op == "*"):
		return map[string]int{"+": x + y, "-": x - y, "*": x * y}[op]
	case leftInt && rightInt && x >= 0 && y > 0 && (op == "//" || op == "%"):
		return map[string]int{"//": x / y, "%": x % y}[op]
	case op == "+" && (leftList || rightList):
		return listOf(append(e.items(a), e.items(b)...)...)
	case op == "+" && (leftText || rightText):
		return e.join("", []string{e.text(a), e.text(b)})
	case op == "/" && (leftPath || rightPath):
		return filePath(e.joinPath(a, b))
	case op == "%" && leftText:
		return e.percent(a.(string), b)
	case op == "*" && leftList && rightInt:
		repeated := &list{}
		for range y {
			e.spend(1)
			repeated.items = append(repeated.items, e.items(a)...)
		}
		return repeated
	}
	if left, ok := a.(*dict); ok && op == "|" {
		merged := newDict()
		merged.update(left)
		merged.update(b)
		return merged
	}
	return e.unknown(a, b)
}

// join is strings.Join, charged to the budget so that text cannot double without end.
func (e *evaluator) join(separator string, parts []string) string {
	for _, part := range parts {
		e.spend((len(part) + len(separator)) / 16)
	}
	return strings.Join(parts, separator)
}

func (e *evaluator) index(container, key value) value {
	if d, ok := container.(*dict); ok {
		if v, ok := d.values[e.text(key)]; ok {
			return v
		}
	}
	_, isText := container.(string)
	_, isList := container.(*list)
	if i, ok := key.(int); ok && (isText || isList) {
		items := e.items(container)
		if i < 0 {
			i += len(items)
		}
		if 0 <= i && i < len(items) {
			return items[i]
		}
	}
	return e.unknown(container, key)
}

func (e *evaluator) slice(container, from, to, step value) value {
	_, isText := container.(string)
	_, isList := container.(*list)
	if _, open := asUnknown(container); open || step != nil || !isText && !isList {
		return e.unknown(container)
	}
	items := e.items(container)
	bounds := []int{0, len(items)}
	for i, bound := range []value{from, to} {
		if n, ok := bound.(int); ok && n < 0 {
			bounds[i] = max(0, n+len(items))
		} else if ok {
			bounds[i] = min(n, len(items))
		} else if bound != nil {
			return e.unknown(bound)
		}
	}
	part := listOf(items[bounds[0]:max(bounds[0], bounds[1])]...)
	if isText {
		return e.join("", e.texts(part))
	}
	return part
}
