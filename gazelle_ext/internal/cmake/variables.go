package cmake

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"rules_cudaext/gazelle_ext/internal/spec"
	"rules_cudaext/internal/cxx/directive"
)

// variableCommand runs a command that only sets variables, and reports whether name is one.
func (in *interpreter) variableCommand(name string, args arguments) bool {
	variable := args.at(0)
	setCache := func(value string, force bool) {
		if _, set := in.cache[variable]; force || !set {
			in.cache[variable] = value
		}
	}
	switch name {
	case "set":
		switch values := args.from(1); {
		case values.has("CACHE"):
			setCache(strings.Join(values.before("CACHE"), ";"), values.has("FORCE") || values.has("INTERNAL"))
		case values.has("PARENT_SCOPE"):
			in.outer[variable] = strings.Join(values.before("PARENT_SCOPE"), ";")
		case len(values) == 0:
			delete(in.vars, variable)
		default:
			in.set(variable, values...)
		}
	case "unset":
		if delete(in.vars, variable); args.has("CACHE") {
			delete(in.cache, variable)
		}
	case "option":
		setCache(map[bool]string{true: "OFF", false: "ON"}[isFalse(args.at(2))], false)
	case "cmake_dependent_option":
		holds := !slices.ContainsFunc(split(args.at(3)), func(text string) bool {
			commands, err := parse([]byte("_(" + text + ")"))
			return err != nil || !(&condition{in, in.evaluate(commands[0].args)}).junction()
		})
		setCache(map[bool]string{true: args.at(2), false: args.at(4)}[holds], false)
	case "list":
		in.list(args)
	case "string":
		in.stringCommand(args)
	case "file":
		in.fileCommand(args)
	case "aux_source_directory":
		for _, file := range spec.Glob(in.fsys, in.dir.rel, path.Join(variable, "*.c*")) {
			in.set(args.at(1), append(split(in.get(args.at(1))), file)...)
		}
	case "math":
		in.math(args.at(1), args.at(2))
	case "separate_arguments":
		text := in.get(variable)
		if len(args) > 2 {
			text = args[len(args)-1]
		}
		in.set(variable, shellWords(text)...)
	case "get_filename_component":
		file, base := args.at(1), path.Base(args.at(1))
		stem, _, _ := strings.Cut(base, ".")
		in.set(variable, map[string]string{
			"DIRECTORY": strings.TrimSuffix(file[:strings.LastIndexByte(file, '/')+1], "/"), "PATH": path.Dir(file), "NAME": base,
			"NAME_WE": stem, "NAME_WLE": strings.TrimSuffix(base, path.Ext(base)), "EXT": base[len(stem):], "LAST_EXT": path.Ext(base),
			"ABSOLUTE": in.absolute(file), "REALPATH": in.absolute(file),
		}[args.at(2)])
	case "cmake_path":
		if variable == "GET" {
			mode := map[string]string{"STEM": "NAME_WE", "FILENAME": "NAME", "EXTENSION": "EXT", "PARENT_PATH": "DIRECTORY"}[args.at(2)]
			in.variableCommand("get_filename_component", arguments{args[len(args)-1], in.get(args.at(1)), mode})
		}
	case "cmake_parse_arguments":
		in.parseArguments(args)
	case "execute_process":
		for _, keyword := range []string{"OUTPUT_VARIABLE", "ERROR_VARIABLE"} {
			in.unknown(args.after(keyword).at(0))
		}
		in.set(args.after("RESULT_VARIABLE").at(0), "0")
	case "get_target_property", "get_property", "get_directory_property", "get_cmake_property", "site_name":
		in.unknown(variable)
	default:
		return false
	}
	delete(in.vars, "")
	return true
}

func shellWords(text string) []string {
	words, err := shellquote.Split(text)
	if err != nil {
		return strings.Fields(text)
	}
	return words
}

func (in *interpreter) absolute(p string) string {
	if _, open := spec.HoleOrigin(p); path.IsAbs(p) || open && p[0] == 0 {
		return path.Clean(p)
	}
	return path.Join(spec.Abs(in.dir.rel), p)
}

// math evaluates an integer expression, which has the operators of C.
func (in *interpreter) math(variable, expression string) {
	if n, ok := directive.Value(expression); ok {
		in.set(variable, strconv.FormatInt(n, 10))
	} else {
		in.unknown(variable)
	}
}

func (in *interpreter) list(args arguments) {
	name, values := args.at(1), args.from(2)
	items, last := arguments(split(in.get(name))), values.at(len(values)-1)
	in.spend(len(items))
	position := func(text string) int {
		i, _ := strconv.Atoi(text) // what is no number is 0
		if i < 0 {
			i += len(items)
		}
		return min(max(i, 0), len(items))
	}
	switch args.at(0) {
	case "APPEND":
		items = append(items, values...)
	case "PREPEND":
		items = slices.Concat(values, items)
	case "INSERT":
		items = slices.Insert(items, position(values.at(0)), values.from(1)...)
	case "REMOVE_ITEM":
		items = items.without(values...)
	case "REMOVE_AT":
		items = items.without(items.at(position(values.at(0))))
	case "REMOVE_DUPLICATES":
		items = spec.AppendNew(nil, items...)
	case "SORT":
		slices.Sort(items)
	case "REVERSE":
		slices.Reverse(items)
	case "POP_FRONT":
		in.set(values.at(0), items.at(0))
		items = items.from(1)
	case "POP_BACK":
		in.set(values.at(0), items.at(len(items)-1))
		items = items[:max(0, len(items)-1)]
	case "FILTER":
		re := pattern(last)
		items = slices.DeleteFunc(items, func(item string) bool { return re.MatchString(item) == (values.at(0) == "EXCLUDE") })
	case "TRANSFORM":
		for i, item := range items {
			switch values.at(0) {
			case "PREPEND":
				items[i] = values.at(1) + item
			case "APPEND":
				items[i] = item + values.at(1)
			case "REPLACE":
				items[i] = in.replaceAll(values.at(1), values.at(2), item)
			}
		}
		if values.has("OUTPUT_VARIABLE") {
			name = last
		}
	case "LENGTH":
		name, items = last, arguments{strconv.Itoa(len(items))}
	case "GET":
		name, items = last, arguments{items.at(position(values.at(0)))}
	case "FIND":
		name, items = last, arguments{strconv.Itoa(slices.Index(items, values.at(0)))}
	case "JOIN":
		name, items = last, arguments{strings.Join(items, values.at(0))}
	default:
		in.unknown(last)
		return
	}
	in.set(name, items...)
}

var groupReference = regexp.MustCompile(`\\(\d)`)

func (in *interpreter) replaceAll(expression, replacement, text string) string {
	in.spend(10 + len(text)*(1+len(replacement))/256)
	return pattern(expression).ReplaceAllString(text, groupReference.ReplaceAllString(strings.ReplaceAll(replacement, "$", "$$"), "$${$1}"))
}

func (in *interpreter) stringCommand(args arguments) {
	rest := func(i int) string { return strings.Join(args.from(i), "") }
	mode := args.at(0)
	if mode == "REGEX" {
		args, mode = args.from(1), "REGEX "+args.at(1)
	}
	_, open := spec.HoleOrigin(rest(1))
	switch mode {
	case "APPEND":
		in.set(args.at(1), in.get(args.at(1))+rest(2))
	case "PREPEND":
		in.set(args.at(1), rest(2)+in.get(args.at(1)))
	case "CONCAT":
		in.set(args.at(1), rest(2))
	case "JOIN":
		in.set(args.at(2), strings.Join(args.from(3), args.at(1)))
	case "REPLACE":
		in.set(args.at(3), in.replaceAll(regexp.QuoteMeta(args.at(1)), args.at(2), rest(4)))
	case "REGEX REPLACE":
		if in.set(args.at(3), in.replaceAll(args.at(1), args.at(2), rest(4))); open {
			in.set(args.at(3), rest(4))
		}
	case "REGEX MATCH":
		if in.set(args.at(2), arguments(in.match(args.at(1), rest(3))).at(0)); open {
			in.set(args.at(2), rest(3))
		}
	case "REGEX MATCHALL":
		in.set(args.at(2), pattern(args.at(1)).FindAllString(rest(3), -1)...)
	case "TOUPPER":
		in.set(args.at(2), strings.ToUpper(args.at(1)))
	case "TOLOWER":
		in.set(args.at(2), strings.ToLower(args.at(1)))
	case "STRIP":
		in.set(args.at(2), strings.TrimSpace(args.at(1)))
	case "LENGTH":
		in.set(args.at(2), strconv.Itoa(len(args.at(1))))
	case "FIND":
		in.set(args.at(3), strconv.Itoa(strings.Index(args.at(1), args.at(2))))
	case "SUBSTRING":
		from, _ := strconv.Atoi(args.at(2))
		text := args.at(1)[min(max(from, 0), len(args.at(1))):]
		if length, err := strconv.Atoi(args.at(3)); err == nil && length >= 0 {
			text = text[:min(length, len(text))]
		}
		if in.set(args.at(4), text); open {
			in.set(args.at(4), args.at(1))
		}
	case "TIMESTAMP":
		in.unknown(args.at(1))
	default:
		in.unknown(args.at(len(args) - 1))
	}
}

func (in *interpreter) fileCommand(args arguments) {
	switch mode := args.at(0); mode {
	case "GLOB", "GLOB_RECURSE":
		var found []string
		base := args.after("RELATIVE").at(0)
		for _, p := range args.from(2).without("CONFIGURE_DEPENDS", "FOLLOW_SYMLINKS", "LIST_DIRECTORIES", "RELATIVE", base) {
			if p = strings.ReplaceAll(p, "**", "*"); mode == "GLOB_RECURSE" {
				p = path.Join(path.Dir(p), "**", path.Base(p))
			}
			in.spend(100)
			for _, file := range spec.Glob(in.fsys, in.dir.rel, p) {
				if base != "" {
					file = strings.TrimPrefix(file, path.Clean(base)+"/")
				}
				found = append(found, file)
			}
		}
		in.set(args.at(1), found...)
	case "READ", "STRINGS":
		rel, inside := spec.Rel(in.dir.rel, args.at(1))
		text, err := spec.ReadText(in.fsys, rel)
		if !inside || err != nil {
			in.unknown(args.at(2))
			return
		}
		lines := []string{strings.ReplaceAll(string(text), "\r\n", "\n")}
		if re := pattern(args.after("REGEX").at(0)); mode == "STRINGS" {
			lines = slices.DeleteFunc(strings.Split(lines[0], "\n"), func(line string) bool { return line == "" || !re.MatchString(line) })
		}
		in.set(args.at(2), lines...)
	case "RELATIVE_PATH":
		in.set(args.at(1), strings.TrimPrefix(path.Clean(args.at(3)), path.Clean(args.at(2))+"/"))
	case "TO_CMAKE_PATH", "TO_NATIVE_PATH":
		in.set(args.at(2), args.at(1))
	case "REAL_PATH":
		in.set(args.at(2), in.absolute(args.at(1)))
	}
}

func (in *interpreter) parseArguments(args arguments) {
	rest := args.from(4)
	if args.at(0) == "PARSE_ARGV" {
		skip, _ := strconv.Atoi(args.at(1))
		args, rest = args.from(2), arguments(split(in.get("ARGV"))).from(max(skip, 0))
	}
	prefix, flags, single, multiple := args.at(0)+"_", split(args.at(1)), split(args.at(2)), split(args.at(3))
	for _, keyword := range slices.Concat(single, multiple, []string{"UNPARSED_ARGUMENTS"}) {
		delete(in.vars, prefix+keyword)
	}
	for _, flag := range flags {
		in.set(prefix+flag, strings.ToUpper(strconv.FormatBool(rest.has(flag))))
	}
	current := "UNPARSED_ARGUMENTS"
	for _, arg := range rest {
		switch {
		case slices.Contains(flags, arg):
			current = "UNPARSED_ARGUMENTS"
		case slices.Contains(single, arg) || slices.Contains(multiple, arg):
			current = arg
		default:
			if in.set(prefix+current, append(split(in.vars[prefix+current]), arg)...); slices.Contains(single, current) {
				current = "UNPARSED_ARGUMENTS"
			}
		}
	}
}
