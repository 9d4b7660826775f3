package setuppy

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"rules_cudaext/gazelle_ext/internal/spec"
)

// The machine that the description is asked about: Linux, with CUDA and a GPU.
var machine = map[string]value{
	"os.name": "posix", "os.sep": "/", "os.path.sep": "/", "os.pathsep": ":",
	"os.curdir": ".", "os.path.curdir": ".", "os.pardir": "..", "os.path.pardir": "..",
	"sys.platform": "linux", "sys.prefix": spec.Outside, "sys.executable": spec.Outside + "/python",
	"torch.version.hip": nil, "torch._C._GLIBCXX_USE_CXX11_ABI": true,
	"torch.utils.cpp_extension.CUDA_HOME": spec.Outside, "torch.utils.cpp_extension.ROCM_HOME": nil,
	"torch.utils.cpp_extension.HIP_HOME": nil, "torch.utils.cpp_extension.IS_HIP_EXTENSION": false,
	"torch.utils.cpp_extension.IS_WINDOWS": false,

	"platform.system()": "Linux", "platform.machine()": "x86_64", "sysconfig.get_platform()": "linux-x86_64",
	"torch.cuda.is_available()": true, "torch.cuda.device_count()": 1, "torch.backends.cuda.is_built()": true,
	"torch.backends.mps.is_available()": false, "torch.xpu.is_available()": false, "os.cpu_count()": 1,
}

var versions = []string{"sys.version_info", "torch.__version__", "torch.version.cuda", "torch.version.__version__"}

func (e *evaluator) attribute(v value, name string) value {
	switch v := v.(type) {
	case symbol:
		dotted := string(v) + "." + name
		if known, ok := machine[dotted]; ok {
			return known
		}
		switch {
		case slices.Contains(versions, dotted):
			return unknown{e.origin(), true}
		case dotted == "os.environ":
			return e.environ
		case dotted == "sys.argv":
			return listOf("setup.py", "bdist_wheel")
		}
		return symbol(dotted)
	case *scope:
		if found, ok := v.vars[name]; ok {
			return found
		}
	case *object:
		if _, ok := v.fields.values[name]; !ok {
			v.fields.set(name, &list{})
		}
		return v.fields.values[name]
	case filePath:
		return e.pathAttribute(v, name)
	case string, *list, *dict:
		return method{v, name}
	}
	return e.unknown(v)
}

// argument returns the argument at a position or of a name, or nil.
func argument(args []value, named *dict, position int, name string) value {
	if position < len(args) {
		return args[position]
	}
	return named.values[name]
}

func (e *evaluator) callSymbol(dotted string, args []value, named *dict) value {
	if known, ok := machine[dotted+"()"]; ok {
		return known
	}
	module, name := "", dotted
	if i := strings.LastIndexByte(dotted, '.'); i >= 0 {
		module, name = dotted[:i], dotted[i+1:]
	}
	first := argument(args, named, 0, "")
	switch {
	case strings.HasSuffix(name, "Extension") && name != "BuildExtension":
		return e.newExtension(name, args, named)
	case name == "load" && strings.HasSuffix(module, "cpp_extension"):
		return e.newExtension(name, args, named)
	case name == "setup":
		e.setup = &object{name, e.origin(), named}
		return nil
	case name == "cythonize":
		return e.cythonize(argument(args, named, 0, "module_list"))
	case name == "find_packages" || name == "find_namespace_packages":
		return symbol("find_packages")
	case name == "get_include" || name == "get_path" || name == "get_python_inc":
		return spec.Outside + "/include"
	case name == "include_paths" || name == "library_paths":
		return listOf(spec.Outside)
	case dotted == "shutil.which" && path.Base(e.text(first)) == "nvcc":
		return spec.Outside + "/bin/nvcc"
	case name == "Version" || name == "LooseVersion" || name == "parse_version" || name == "parse" && strings.HasSuffix(module, "version"):
		if _, open := asUnknown(first); open {
			return unknown{e.origin(), true}
		}
		return first
	case dotted == "os.getenv":
		return e.callMethod(method{e.environ, "get"}, args, named)
	case module == "copy":
		return e.clone(first)
	case module == "os.path" || module == "os" || module == "glob" || strings.HasPrefix(module, "pathlib"):
		return e.callFiles(name, args, named)
	case dotted == "itertools.chain":
		var all []value
		for _, part := range args {
			all = append(all, e.items(part)...)
		}
		return listOf(all...)
	case dotted == "itertools.product":
		return e.product(args)
	case module == "":
		return e.callBuiltin(name, args, named)
	}
	return e.unknown()
}

func (e *evaluator) clone(v value) value {
	defer e.nest()()
	switch v := v.(type) {
	case *list:
		return listOf(e.items(v)...)
	case *dict:
		d := newDict()
		for _, key := range v.keys {
			d.set(key, e.clone(v.values[key]))
		}
		return d
	}
	return v
}

func (e *evaluator) product(factors []value) value {
	rows := []value{listOf()}
	for _, factor := range factors {
		var longer []value
		for _, row := range rows {
			for _, item := range e.items(factor) {
				longer = append(longer, listOf(append(e.items(row), item)...))
			}
		}
		rows = longer
	}
	return listOf(rows...)
}

func (e *evaluator) callBuiltin(name string, args []value, named *dict) value {
	first := argument(args, named, 0, "")
	if u, ok := first.(unknown); ok && name != "isinstance" {
		return u
	}
	switch name {
	case "str":
		return e.text(first)
	case "bool":
		return e.truth(first)
	case "int":
		if n, err := strconv.Atoi(strings.NewReplacer("True", "1", "False", "0").Replace(e.text(first))); err == nil {
			return n
		}
	case "len":
		return len(e.items(first))
	case "list", "tuple", "iter":
		return listOf(e.items(first)...)
	case "set", "frozenset", "sorted", "reversed":
		items := e.items(first)
		if name == "reversed" {
			slices.Reverse(items)
			return listOf(items...)
		}
		order := func(a, b value) int { c, _ := e.order(a, b); return c }
		if slices.SortStableFunc(items, order); name != "sorted" {
			items = slices.CompactFunc(items, func(a, b value) bool { return e.compare("==", a, b) == true })
		}
		return listOf(items...)
	case "dict":
		d := newDict()
		d.update(first)
		d.update(named)
		return d
	case "any", "all":
		return slices.ContainsFunc(e.items(first), func(v value) bool { return e.truth(v) == (name == "any") }) == (name == "any")
	case "range", "enumerate", "zip", "map", "filter":
		return e.generate(name, args)
	case "isinstance":
		kinds := listOf(argument(args, named, 1, ""))
		if several, ok := kinds.items[0].(*list); ok {
			kinds = several
		}
		switch first.(type) {
		case string:
			return slices.Contains(kinds.items, value(symbol("str")))
		case *list:
			return slices.Contains(kinds.items, value(symbol("list")))
		case *dict:
			return slices.Contains(kinds.items, value(symbol("dict")))
		}
	}
	return e.unknown(args...)
}

func (e *evaluator) generate(name string, args []value) value {
	if len(args) == 0 {
		return e.unknown()
	}
	out := &list{}
	add := func(v value) { e.spend(1); out.items = append(out.items, v) }
	last := args[len(args)-1]
	switch name {
	case "range":
		from, ok1 := args[0].(int)
		to, ok2 := last.(int)
		if !ok1 || !ok2 || len(args) > 2 {
			return e.unknown(args...)
		}
		for i := from * (len(args) - 1); i < to; i++ {
			add(i)
		}
	case "enumerate":
		for i, item := range e.items(args[0]) {
			add(listOf(i, item))
		}
	case "zip":
		for i := range min(len(e.items(args[0])), len(e.items(last))) {
			row := &list{}
			for _, column := range args {
				row.items = append(row.items, e.index(column, i))
			}
			add(row)
		}
	default:
		for _, item := range e.items(last) {
			result := item
			if args[0] != nil {
				result = e.call(args[0], []value{item}, newDict())
			}
			if name == "map" {
				add(result)
			} else if e.truth(result) {
				add(item)
			}
		}
	}
	return out
}
