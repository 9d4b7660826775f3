package python

import (
	"fmt"
	"regexp"
	"strings"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
)

// maxMarkerDepth bounds the parentheses of a marker.
const maxMarkerDepth = 64

var markerToken = regexp.MustCompile(`"[^"]*"|'[^']*'|[<>=!~]=?=?|[\w.]+|\S`)

// Applies evaluates a PEP 508 environment marker. An empty marker applies.
func (i *Interpreter) Applies(marker, extra string) (bool, error) {
	m := markerReader{tokens: markerToken.FindAllString(marker, -1), variables: i.Markers, extra: extra}
	if len(m.tokens) == 0 {
		return true, nil
	}
	value := m.or(0)
	if len(m.tokens) > 0 {
		m.fail("unexpected %q", m.tokens[0])
	}
	if m.err != nil {
		return false, fmt.Errorf("the marker %.200q: %w", marker, m.err)
	}
	return value, nil
}

type markerReader struct {
	tokens    []string
	variables map[string]string
	extra     string
	err       error
}

// fail keeps the first error and ends the input.
func (m *markerReader) fail(format string, args ...any) {
	if m.err == nil {
		m.err = fmt.Errorf(format, args...)
	}
	m.tokens = nil
}

func (m *markerReader) next() string {
	if len(m.tokens) == 0 {
		m.fail("it ends too soon")
		return ""
	}
	token := m.tokens[0]
	m.tokens = m.tokens[1:]
	return token
}

func (m *markerReader) accept(token string) bool {
	return len(m.tokens) > 0 && m.tokens[0] == token && m.next() == token
}

func (m *markerReader) or(depth int) bool {
	value := m.and(depth)
	for m.accept("or") {
		value = m.and(depth) || value
	}
	return value
}

func (m *markerReader) and(depth int) bool {
	value := m.term(depth)
	for m.accept("and") {
		value = m.term(depth) && value
	}
	return value
}

func (m *markerReader) term(depth int) bool {
	if depth > maxMarkerDepth {
		m.fail("it nests more than %d deep", maxMarkerDepth)
	}
	if m.accept("(") {
		value := m.or(depth + 1)
		if !m.accept(")") {
			m.fail("a parenthesis is not closed")
		}
		return value
	}
	leftName := m.next()
	negate := m.accept("not")
	op, rightName := m.next(), m.next()
	left, right := m.value(leftName), m.value(rightName)
	if leftName == "extra" || rightName == "extra" {
		left, right = lock.Normalize(left), lock.Normalize(right)
	}
	return m.compare(left, op, right) != negate
}

func (m *markerReader) value(token string) string {
	if len(token) >= 2 && (token[0] == '"' || token[0] == '\'') {
		return token[1 : len(token)-1]
	}
	if token == "extra" {
		return m.extra
	}
	value, ok := m.variables[strings.ReplaceAll(token, ".", "_")]
	if !ok {
		m.fail("%q is not a marker variable", token)
	}
	return value
}

func (m *markerReader) compare(left, op, right string) bool {
	a, b := toolchains.ParseVersion(left), toolchains.ParseVersion(right)
	order := strings.Compare(left, right)
	if a != nil && b != nil {
		if order = a.Compare(b); strings.HasSuffix(right, ".*") && a.Within(b) {
			order = 0
		}
	}
	switch op {
	case "in":
		return strings.Contains(right, left)
	case "==", "===":
		return order == 0
	case "!=":
		return order != 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "~=":
		return len(b) > 1 && order >= 0 && a.Within(b[:len(b)-1])
	}
	m.fail("%q is not an operator", op)
	return false
}
