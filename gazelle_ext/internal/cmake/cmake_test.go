package cmake

import (
	"strings"
	"testing"
	"testing/fstest"
)

// Each script sets out. The expected values are those that `cmake -P` 4 prints.
var scripts = map[string]string{
	"set(a x)\nset(x_y [=[${a}]=])\nset(out \"${${a}_y}\" a\\ b)":                                                                                         "${a}|a b",
	"set(l c a b a)\nlist(REMOVE_DUPLICATES l)\nlist(SORT l)\nlist(GET l -1 z)\nlist(TRANSFORM l PREPEND p)\nset(out ${l} ${z})":                          "pa|pb|pc|c",
	"string(REGEX REPLACE \"([a-z]+)([0-9])\" \"\\\\2\\\\1\" out ab1)\nstring(REPLACE . _ r 1.2)\nlist(APPEND out ${r})":                                  "1ab|1_2",
	"set(v 12.10)\nif(v VERSION_GREATER 12.9 AND NOT unset)\nset(out yes)\nelse()\nset(out no)\nendif()":                                                  "yes",
	"set(x lib-NOTFOUND)\nif(x)\nset(out a)\nelseif(\"x\")\nset(out b)\nelseif(x MATCHES \"^(l.b)\")\nset(out ${CMAKE_MATCH_1})\nendif()":                 "lib",
	"foreach(i RANGE 1 7 2)\nif(i EQUAL 3)\ncontinue()\nendif()\nmath(EXPR j \"${i} * (1 + 1)\")\nlist(APPEND out ${j})\nendforeach()":                    "2|10|14",
	"function(f a)\nset(out ${ARGN} ${a} PARENT_SCOPE)\nset(hidden 1)\nendfunction()\nF(1 2 3)\nlist(APPEND out ${hidden})":                               "2|3|1",
	"macro(m a)\nif(${a})\nset(out ${a}${ARGC})\nendif()\nendmacro()\nm(ON x) # m(OFF)":                                                                   "ON2",
	"get_filename_component(out a/b.tar.gz NAME_WE)\ncmake_parse_arguments(P F \"\" M r M x y F)\nlist(APPEND out ${P_M} ${P_F} ${P_UNPARSED_ARGUMENTS})": "b|x|y|TRUE|r",
}

func read(text string) (string, error) {
	p, err := Read(fstest.MapFS{"CMakeLists.txt": {Data: []byte(text)}}, "", nil)
	if err != nil || len(p.Targets) == 0 {
		return "", err
	}
	return strings.Join(p.Targets[0].Sources, "|"), nil
}

func TestScripts(t *testing.T) {
	for script, want := range scripts {
		if got, err := read(script + "\nlist(TRANSFORM out PREPEND ./)\nadd_library(l ${out})"); got != want || err != nil {
			t.Errorf("%s\n got %q, %v; want %q", script, got, err, want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for text, want := range map[string]string{
		"\nset(a":                      "CMakeLists.txt:2: the bracket of set is never closed",
		"if(a)\nendforeach()":          "CMakeLists.txt:1: if() has no endif()",
		"endif()":                      "CMakeLists.txt:1: endif() closes no block",
		strings.Repeat("if(a)\n", 1e4): "blocks nest more than 200 deep",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for script := range scripts {
		f.Add(script + "\nadd_library(l ${out})\ntarget_compile_options(l PUBLIC $<$<BOOL:1>:-Xcompiler>)")
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := read(text); err != nil && !strings.HasPrefix(err.Error(), "CMakeLists.txt:") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
