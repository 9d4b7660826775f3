package repo

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/bazelbuild/buildtools/build"
)

// modules says where each rule that generated files use is loaded from.
var modules = map[string]string{
	"cc_binary":       "@rules_cc//cc:defs.bzl",
	"cc_import":       "@rules_cc//cc:defs.bzl",
	"cc_library":      "@rules_cc//cc:defs.bzl",
	"cuda_dependency": "@rules_cudaext//cuda/private/rules:cuda_dependency.bzl",
	"cuda_toolchain":  "@rules_cudaext//cuda/private/rules:cuda_toolchain.bzl",
	"gcc_toolchain":   "@rules_cudaext//cuda/private/repos:gcc_toolchain.bzl",
	"program":         "@rules_cudaext//cuda/private/repos:targets.bzl",
	"py_binary":       "@rules_python//python:py_binary.bzl",
	"py_library":      "@rules_python//python:py_library.bzl",
	"py_runtime":      "@rules_python//python:py_runtime.bzl",
	"py_runtime_pair": "@rules_python//python:py_runtime_pair.bzl",
	"unavailable":     "@rules_cudaext//cuda/private/repos:targets.bzl",
}

const defaultCondition = "//conditions:default"

// attrs are a target's attributes. Empty strings and lists are left out.
type attrs map[string]any

// glob and choose are values that become calls of glob and select.
type (
	glob   []string
	choose map[string]any
)

// buildFile is a BUILD file in which every target is public. It is made as a syntax tree, so text
// from the user's machine can only ever be a string in it.
type buildFile struct {
	loads, names map[string]bool
	rules        []build.Expr
}

func (f *buildFile) add(kind, name string, attributes attrs) {
	if f.loads == nil {
		f.loads, f.names = map[string]bool{}, map[string]bool{}
	}
	f.names[name] = true
	if modules[kind] != "" {
		f.loads[kind] = true
	}
	arguments := []build.Expr{assign("name", name)}
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		if list, isList := attributes[key].([]string); attributes[key] != "" && (!isList || len(list) > 0) {
			arguments = append(arguments, assign(key, attributes[key]))
		}
	}
	f.rules = append(f.rules, call(kind, arguments...))
}

func (f *buildFile) has(name string) bool { return f.names[name] }

func (f *buildFile) alias(name string, actual any) { f.add("alias", name, attrs{"actual": actual}) }

// unavailable adds targets that fail with the problem when something depends on them.
func (f *buildFile) unavailable(problem error, names ...string) {
	for _, name := range names {
		f.add("unavailable", name, attrs{"message": problem.Error(), "tags": []string{"manual"}})
	}
}

func (f *buildFile) write(dir string) error {
	var statements []build.Expr
	for _, kind := range slices.Sorted(maps.Keys(f.loads)) {
		statements = append(statements, load(modules[kind], kind, kind))
	}
	statements = append(statements, call("package", assign("default_visibility", []string{"//visibility:public"})))
	return writeStarlark(filepath.Join(dir, "BUILD.bazel"), append(statements, f.rules...))
}

func writeStarlark(path string, statements []build.Expr) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// No rewriting: it would sort lists whose order matters.
	return os.WriteFile(path, build.FormatWithoutRewriting(&build.File{Type: build.TypeBuild, Stmt: statements}), 0o644)
}

func load(module, symbol, as string) build.Expr {
	return &build.LoadStmt{Module: &build.StringExpr{Value: module}, From: []*build.Ident{{Name: symbol}}, To: []*build.Ident{{Name: as}}, ForceCompact: true}
}

func call(function string, arguments ...build.Expr) build.Expr {
	return &build.CallExpr{X: &build.Ident{Name: function}, List: arguments}
}

func assign(name string, value any) build.Expr {
	return &build.AssignExpr{LHS: &build.Ident{Name: name}, Op: "=", RHS: expr(value)}
}

func expr(value any) build.Expr {
	switch v := value.(type) {
	case build.Expr:
		return v
	case string:
		return &build.StringExpr{Value: v}
	case int:
		return &build.LiteralExpr{Token: strconv.Itoa(v)}
	case bool:
		return &build.Ident{Name: map[bool]string{true: "True", false: "False"}[v]}
	case nil:
		return &build.Ident{Name: "None"}
	case []string:
		list := &build.ListExpr{}
		for _, item := range v {
			list.List = append(list.List, expr(item))
		}
		return list
	case glob:
		return call("glob", expr([]string(v)), assign("allow_empty", true))
	case choose:
		return call("select", dict(v))
	case map[string]string:
		return dict(v)
	case map[string][]string:
		return dict(v)
	}
	panic(fmt.Sprintf("no Starlark form for %T", value))
}

func dict[V any](m map[string]V) build.Expr {
	result := &build.DictExpr{ForceMultiLine: true}
	for _, key := range slices.Sorted(maps.Keys(m)) {
		result.List = append(result.List, &build.KeyValueExpr{Key: expr(key), Value: expr(m[key])})
	}
	return result
}
