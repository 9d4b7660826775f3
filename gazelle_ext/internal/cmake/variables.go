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

// provided are the packages that the rules or the central registry supply.
var provided = strings.Fields(`cuda cudatoolkit threads openmp git python python3 pythoninterp pythonlibs pybind11 nanobind swig torch
	gtest catch2 nccl cudnn thrust cub cccl libcudacxx`)

// searchCommand answers a command that looks at the machine, and reports whether name is one.
func (in *interpreter) searchCommand(name string, args arguments) bool {
	first := args.at(0)
	switch {
	case name == "find_package":
		found := args.has("REQUIRED") || slices.Contains(provided, strings.ToLower(first))
		for _, prefix := range []string{first, strings.ToUpper(first)} {
			if in.set(prefix+"_FOUND", boolean(found)); found {
				in.setVersion(prefix, newest)
				in.set(prefix+"_INCLUDE_DIRS", spec.Outside)
			}
		}
		switch first {
		case "OpenMP":
			for _, language := range []string{"C", "CXX"} {
				in.set("OpenMP_"+language+"_FLAGS", "-fopenmp")
				in.set("OpenMP_"+language+"_FOUND", "1")
			}
		case "Torch":
			in.set("TORCH_LIBRARIES", "torch")
		case "CUDA":
			for _, library := range []string{"cublas", "cufft", "curand", "cusolver", "cusparse", "cuda"} {
				in.set("CUDA_"+strings.ToUpper(library)+"_LIBRARIES", library)
				in.set("CUDA_"+strings.ToUpper(library)+"_LIBRARY", library)
				in.set("CUDA_"+library+"_LIBRARY", library)
			}
		}
	case name == "find_library" || name == "find_path" || name == "find_file" || name == "find_program":
		wanted := args.from(1).without("NAMES").at(0)
		if _, set := in.lookup(first); set {
			break
		}
		in.cache[first] = first + "-NOTFOUND"
		if name == "find_library" && (args.has("REQUIRED") || slices.Contains([]string{"m", "rt", "dl"}, wanted) || strings.HasPrefix(wanted, "cu") && !strings.HasPrefix(wanted, "cudla") || wanted == "nccl") {
			in.cache[first] = wanted
		}
		for _, dir := range args.from(2) {
			if file := path.Join(dir, wanted); name != "find_library" && spec.Stat(in.fsys, in.dir.rel, file) != nil {
				in.cache[first] = in.absolute(map[bool]string{true: dir, false: file}[name == "find_path"])
			}
		}
	case name == "try_run":
		in.set(first, "0")
		in.set(args.at(1), "TRUE")
		in.unknown(args.after("RUN_OUTPUT_VARIABLE").at(0))
	case name == "try_compile":
		in.set(first, "TRUE")
	case name == "check_include_file" || name == "check_include_file_cxx" || name == "check_include_files":
		in.set(args.at(1), boolean(spec.IsPlatformHeader(first)))
	case strings.HasPrefix(name, "check_") && (strings.HasSuffix(name, "_exists") || strings.HasSuffix(name, "_compiler_flag")):
		in.set(args.at(len(args)-1), "1")
	default:
		return false
	}
	return true
}

var (
	templateVariable = regexp.MustCompile(`@[\w./+-]+@|\$\{[\w./+-]+\}`)
	templateDefine   = regexp.MustCompile(`(?m)#[ \t]*cmakedefine(01)?[ \t]+(\w+)([^\r\n]*)`)
)

// configureFile records what configure_file would replace in a template.
func (in *interpreter) configureFile(args arguments) {
	input, inside := spec.Rel(in.dir.rel, args.at(0))
	output := args.at(1)
	if !path.IsAbs(output) {
		output = path.Join(in.get("CMAKE_CURRENT_BINARY_DIR"), output)
	}
	if output == in.get("CMAKE_CURRENT_BINARY_DIR") || strings.HasSuffix(args.at(1), "/") {
		output = path.Join(output, path.Base(input))
	}
	output, written := spec.Rel("", output)
	_, open := spec.HoleOrigin(output)
	text, err := spec.ReadText(in.fsys, input)
	// A copy that an earlier build left in the source tree would clash with the output.
	if !inside || !written || open || err != nil || spec.Stat(in.fsys, "", output) != nil {
		return
	}
	t := spec.Template{Input: input, Output: output, Substitutions: map[string]string{}}
	value := func(reference string) string {
		if reference[0] == '$' && args.has("@ONLY") {
			return reference
		}
		value := in.get(strings.Trim(reference, "@${}"))
		if origin, open := spec.HoleOrigin(value); open {
			t.Doubts = spec.AppendNew(t.Doubts, origin)
		}
		return spec.Plain(value)
	}
	if !args.has("COPYONLY") {
		for _, reference := range templateVariable.FindAllString(string(text), -1) {
			if replacement := value(reference); replacement != reference {
				t.Substitutions[reference] = replacement
			}
		}
		for _, m := range templateDefine.FindAllStringSubmatch(string(text), -1) {
			switch on := !isFalse(in.get(m[2])); {
			case m[1] != "":
				t.Substitutions[m[0]] = "#define " + m[2] + " " + boolean(on)
			case on:
				t.Substitutions[m[0]] = "#define " + m[2] + templateVariable.ReplaceAllStringFunc(m[3], value)
			default:
				t.Substitutions[m[0]] = "/* #undef " + m[2] + " */"
			}
		}
	}
	in.project.Templates = append(in.project.Templates, t)
}
