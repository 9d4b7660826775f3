package cmake

import (
	"path"
	"slices"
	"strings"

	"rules_cudaext/gazelle_ext/internal/spec"
)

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
