package spec

import (
	"regexp"
	"slices"
	"strings"
)

// Options are the settings of a target that change what its code means. Each entry of Nvcc and
// Host is one flag, with its value after "=" or, if the flag takes none that way, after a tab.
type Options struct {
	Defines     []string // NAME or NAME=VALUE, for every source
	IncludeDirs []string
	Nvcc        []string
	Host        []string
	Link        []string
	Libraries   []string // as -l would name them
	LeftOut     []string // what was meant for the linker, and has no place in a generated target
}

// Architectures, optimisation, debugging, warnings, parallelism and PIC are the build's business.
// So is relocatable device code, which is turned on by evidence in the sources.
var (
	dropped = regexp.MustCompile(`^(/[A-Za-z][^/]*|-(O.*|g\d?|ggdb\d?|G|w|W.*|c|v|t\d+|pipe|pthread|pedantic.*|shared|m64|MM?D?` +
		`|f(PIC|pic|PIE|diagnostics.*|color.*|visibility.*|lto.*|no-omit-frame-pointer)|m(arch|tune|cpu)=native` +
		`|std=(c|gnu)(\+\+)?(0x|1y|03|11|14|89|90|98|99))|-std=(c|gnu)\d+)$`)
	droppedNvcc = Set(`lineinfo generate-line-info debug device-debug verbose dc dlink dlto device-c resource-usage res-usage keep
		allow-unsupported-compiler forward-unknown-to-host-compiler forward-unknown-to-host-linker use-local-env source-in-ptx src-in-ptx`)
	droppedWithValue = Set(`gencode generate-code arch gpu-architecture code gpu-code threads t ccbin compiler-bindir rdc
		relocatable-device-code Xfatbin fatbin-options Xcudafe diag-suppress cudart x o optimize split-compile compress-mode
		keep-dir Werror L library-path machine offload-arch`)
	keptWithValue = Set(`maxrregcount default-stream fmad ftz prec-div prec-sqrt std static-global-template-stub
		device-entity-has-hidden-visibility Xptxas ptxas-options`)
	droppedLink = regexp.MustCompile(`^(|/[A-Za-z][^/]*|-(s|g|O.*|std=.*|shared|pthread|fPIC|flto.*|Wl,-(s|O\d|-(no-)?as-needed|rpath[,=].*)))$`)
	quietPtxas  = regexp.MustCompile(`^(-v|--verbose|-O\d|--?warn.*|-Werror)$`)
)

// Set returns the words of a text as a set.
func Set(words string) map[string]bool {
	s := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

type arguments []string

func (a *arguments) next() string {
	if len(*a) == 0 {
		return ""
	}
	first := (*a)[0]
	*a = (*a)[1:]
	return first
}

// short returns the value of a flag such as -I, which may be joined to it or follow it.
func (a *arguments) short(flag, prefix string) (string, bool) {
	value, ok := strings.CutPrefix(flag, prefix)
	if ok && value == "" {
		value = a.next()
	}
	return strings.TrimPrefix(value, "="), ok
}

// common takes the flags that nvcc and host compilers share.
func (o *Options) common(flag string, rest *arguments, to *[]string) bool {
	for _, prefix := range []string{"-I", "-isystem", "-iquote", "--include-path"} {
		if dir, ok := rest.short(flag, prefix); ok {
			o.IncludeDirs = append(o.IncludeDirs, dir)
			return true
		}
	}
	for _, prefix := range []string{"-D", "-U"} {
		if macro, ok := rest.short(flag, prefix); ok {
			*to = append(*to, prefix+macro)
			return true
		}
	}
	if flag == "-include" || flag == "--pre-include" {
		*to = append(*to, "-include\t"+rest.next())
		return true
	}
	return false
}

// AddHost takes flags of the host compiler.
func (o *Options) AddHost(flags ...string) {
	for rest := arguments(flags); len(rest) > 0; {
		switch flag := strings.TrimSpace(rest.next()); {
		case flag == "" || o.common(flag, &rest, &o.Host) || dropped.MatchString(flag):
		case strings.HasPrefix(flag, "-l") || strings.HasPrefix(flag, "-L"):
			o.AddLink(flag)
		default:
			if o.Host = AppendNew(o.Host, flag); flag == "-fopenmp" {
				o.AddLink(flag)
			}
		}
	}
}

// AddNvcc takes flags of nvcc.
func (o *Options) AddNvcc(flags ...string) {
	for rest := arguments(flags); len(rest) > 0; {
		flag := strings.TrimSpace(rest.next())
		if flag == "" || o.common(flag, &rest, &o.Nvcc) {
			continue
		}
		spelled, value, joined := strings.Cut(strings.Replace(flag, " ", "=", 1), "=")
		name := strings.TrimLeft(spelled, "-")
		forwarded := name == "Xcompiler" || name == "compiler-options" || name == "Xlinker" || name == "linker-options"
		if !joined && (forwarded || droppedWithValue[name] || keptWithValue[name]) {
			value = rest.next()
		}
		values := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(`, "'`, r) })
		switch {
		case name == "Xcompiler" || name == "compiler-options":
			o.AddHost(values...)
		case forwarded || droppedWithValue[name] || droppedNvcc[name] || dropped.MatchString(flag):
		case name == "Xptxas" || name == "ptxas-options":
			if values = slices.DeleteFunc(values, quietPtxas.MatchString); len(values) > 0 {
				o.Nvcc = AppendNew(o.Nvcc, "-Xptxas="+strings.Join(values, ","))
			}
		case name == "std":
			if flag = "-std=" + value; !dropped.MatchString(flag) {
				o.Nvcc = AppendNew(o.Nvcc, flag)
			}
		case keptWithValue[name]:
			o.Nvcc = AppendNew(o.Nvcc, spelled+"="+value)
		case strings.HasPrefix(flag, "-l"):
			o.AddLink(flag)
		default:
			o.Nvcc = AppendNew(o.Nvcc, flag)
		}
	}
}

// AddLink takes flags of the linker. Search paths are dropped: libraries come from targets.
func (o *Options) AddLink(flags ...string) {
	for rest := arguments(flags); len(rest) > 0; {
		flag := rest.next()
		if library, ok := rest.short(flag, "-l"); ok {
			o.Libraries = AppendNew(o.Libraries, library)
		} else if flag == "-fopenmp" || strings.HasPrefix(flag, "-Wl,--wrap") {
			o.Link = AppendNew(o.Link, flag)
		} else if _, search := rest.short(flag, "-L"); !search && !droppedLink.MatchString(flag) {
			o.LeftOut = AppendNew(o.LeftOut, flag)
		}
	}
}

// Keeps reports whether a description that gave nvcc, or else the host compiler, this flag would
// have it in its Options.
func Keeps(flag string, nvcc bool) bool {
	var o Options
	if nvcc {
		o.AddNvcc(flag)
	} else {
		o.AddHost(flag)
	}
	return len(o.Nvcc)+len(o.Host) > 0 && strings.HasPrefix(flag, "-")
}
