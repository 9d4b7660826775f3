package cmake

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/gazelle_ext/internal/spec"
)

func boolean(b bool) string {
	if b {
		return "1"
	}
	return "0"
}

// isFalse reports whether text is one of CMake's false constants. A hole is one.
func isFalse(text string) bool {
	text = strings.ToUpper(spec.WithoutHoles(text))
	return slices.Contains([]string{"", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"}, text) || strings.HasSuffix(text, "-NOTFOUND")
}

type condition struct {
	*interpreter
	args []argument
}

func (in *interpreter) condition(c *command) bool {
	in.line = c.line
	return (&condition{in, in.evaluate(c.args)}).junction()
}

func (c *condition) accept(keywords ...string) string {
	if len(c.args) > 0 && !c.args[0].quoted && slices.Contains(keywords, c.args[0].text) {
		return c.next().text
	}
	return ""
}

func (c *condition) next() argument {
	if len(c.args) == 0 {
		return argument{}
	}
	first := c.args[0]
	c.args = c.args[1:]
	return first
}

// junction reads AND and OR, which in CMake bind alike.
func (c *condition) junction() bool {
	value := c.term()
	for op := c.accept("AND", "OR"); op != ""; op = c.accept("AND", "OR") {
		if right := c.term(); op == "AND" {
			value = value && right
		} else {
			value = value || right
		}
	}
	return value
}

// operand is an argument's value: that of the variable it names, or else itself.
func (c *condition) operand(arg argument) string {
	if value, ok := c.lookup(arg.text); ok && !arg.quoted {
		return value
	}
	return arg.text
}

var comparisons = strings.Fields(`MATCHES IN_LIST PATH_EQUAL EQUAL LESS GREATER LESS_EQUAL GREATER_EQUAL STREQUAL STRLESS STRGREATER
	VERSION_EQUAL VERSION_LESS VERSION_GREATER VERSION_LESS_EQUAL VERSION_GREATER_EQUAL`)

func (c *condition) term() bool {
	defer c.nest()()
	switch c.accept("NOT", "(", "DEFINED", "EXISTS", "IS_DIRECTORY", "IS_ABSOLUTE", "TARGET", "COMMAND", "POLICY") {
	case "NOT":
		return !c.term()
	case "(":
		defer c.accept(")")
		return c.junction()
	case "DEFINED":
		_, ok := c.lookup(strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(c.next().text, "ENV{"), "CACHE{"), "}"))
		return ok
	case "EXISTS", "IS_DIRECTORY":
		p := c.next().text
		return p != "" && (strings.HasPrefix(p, spec.Outside) || spec.Stat(c.fsys, c.dir.rel, p) != nil)
	case "IS_ABSOLUTE":
		return path.IsAbs(c.next().text)
	case "TARGET":
		name := c.next().text
		return c.targets[name] != nil || strings.HasPrefix(name, "CUDA::")
	case "COMMAND":
		_, ok := c.functions[strings.ToLower(c.next().text)]
		return ok
	case "POLICY":
		c.next()
		return true
	}
	var left argument
	op := c.accept(comparisons...) // the left side may have expanded to nothing
	if op == "" {
		left = c.next()
		op = c.accept(comparisons...)
	}
	if op != "" {
		return c.compare(op, spec.WithoutHoles(c.operand(left)), c.next())
	}
	if n, err := strconv.ParseFloat(left.text, 64); err == nil {
		return n != 0
	}
	return slices.Contains([]string{"ON", "YES", "TRUE", "Y"}, strings.ToUpper(left.text)) || !left.quoted && !isFalse(c.get(left.text))
}

func (c *condition) compare(op, left string, arg argument) bool {
	right := spec.WithoutHoles(c.operand(arg))
	var order int
	switch {
	case op == "MATCHES":
		return c.match(arg.text, left) != nil
	case op == "IN_LIST":
		return slices.Contains(split(c.get(arg.text)), left)
	case strings.HasPrefix(op, "STR") || op == "PATH_EQUAL":
		order = strings.Compare(left, right)
	case strings.HasPrefix(op, "VERSION_"):
		order = slices.Compare(version(left), version(right))
	default:
		a, errA := strconv.ParseFloat(strings.TrimSuffix(left, ".0"), 64)
		b, errB := strconv.ParseFloat(right, 64)
		if errA != nil || errB != nil {
			return false
		}
		order = cmp.Compare(a, b)
	}
	return order == 0 && strings.HasSuffix(op, "EQUAL") || order < 0 && strings.Contains(op, "LESS") || order > 0 && strings.Contains(op, "GREATER")
}

func version(text string) []int {
	parts := make([]int, 4)
	for i := range parts {
		parts[i], _ = strconv.Atoi(arguments(strings.Split(text, ".")).at(i)) // what is no number is 0
	}
	return parts
}

// pattern compiles a regular expression. One that Go does not take matches nothing.
func pattern(text string) *regexp.Regexp {
	re, err := regexp.Compile(text)
	if err != nil {
		return regexp.MustCompile(`[^\s\S]`)
	}
	return re
}

func (in *interpreter) match(expression, text string) []string {
	in.spend(10 + len(text)/16)
	groups := pattern(expression).FindStringSubmatch(text)
	for i, group := range groups {
		in.set("CMAKE_MATCH_"+strconv.Itoa(i), group)
	}
	return groups
}

// generate evaluates the generator expressions in a list, for sources of one language.
func (in *interpreter) generate(items []string, language string) []string {
	var out []byte
	var open []int
	text := strings.Join(items, ";")
	for i := 0; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], "$<"):
			open = append(open, len(out))
			i++
		case text[i] == '>' && len(open) > 0:
			start := open[len(open)-1]
			in.spend((len(out) - start) / 16)
			out, open = append(out[:start], in.generator(string(out[start:]), language)...), open[:len(open)-1]
		default:
			out = append(out, text[i])
		}
	}
	return split(string(out))
}

func (in *interpreter) generator(expression, language string) string {
	name, rest, _ := strings.Cut(expression, ":")
	args := arguments(strings.Split(rest, ","))
	switch name {
	case "1", "BUILD_INTERFACE", "LINK_ONLY", "TARGET_FILE", "TARGET_NAME_IF_EXISTS", "HOST_LINK":
		return rest
	case "TARGET_OBJECTS":
		return objectsPrefix + rest
	case "BOOL":
		return boolean(!isFalse(rest))
	case "NOT":
		return boolean(rest != "1")
	case "AND":
		return boolean(len(args.without("1")) == 0)
	case "OR":
		return boolean(args.has("1"))
	case "IF":
		return args.at(1 + strings.Count(args.at(0), "0"))
	case "STREQUAL", "EQUAL":
		return boolean(args.at(0) == args.at(1))
	case "COMPILE_LANGUAGE":
		return boolean(args.has(language))
	case "COMPILE_LANG_AND_ID":
		return boolean(args.at(0) == language && args.has(in.get("CMAKE_"+language+"_COMPILER_ID")))
	case "CONFIG":
		return boolean(args.has("Release") || args.has("RELEASE"))
	case "PLATFORM_ID":
		return boolean(args.has("Linux"))
	case "C_COMPILER_ID", "CXX_COMPILER_ID", "CUDA_COMPILER_ID":
		return boolean(args.has(in.get("CMAKE_" + name)))
	}
	return map[string]string{"COMMA": ",", "SEMICOLON": ";", "ANGLE-R": ">"}[name]
}
