// Command reference prints docs/rules.md, from the docstrings of the rules and the comments on the
// flags. Run it in the root of the checkout.
package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bazelbuild/buildtools/build"
)

const introduction = "# Rules and flags\n\n" +
	"<!-- Written by `go run ./tools/reference > docs/rules.md`. Edit the docstrings, not this page. -->\n\n" +
	"Load the rules from `@rules_cudaext//cuda:defs.bzl`. As in `cc_library`, each of `copts`, `host_copts`, `defines`,\n" +
	"`local_defines` and `linkopts` has its `$(location)` and Make variables expanded, and is then split into shell words.\n"

func main() {
	page, err := render(".")
	if err != nil {
		fmt.Fprintln(os.Stderr, "reference:", err)
		os.Exit(1)
	}
	fmt.Print(page)
}

// sources holds the top-level definitions of the rules' files.
type sources struct {
	values map[string]build.Expr
	macros map[string]*build.DefStmt
}

func parse(name string) (*build.File, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return build.Parse(name, text)
}

func readSources(root string) (*sources, error) {
	s := &sources{map[string]build.Expr{}, map[string]*build.DefStmt{}}
	names, err := filepath.Glob(filepath.Join(root, "cuda/private/rules/*.bzl"))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		file, err := parse(name)
		if err != nil {
			return nil, err
		}
		for _, statement := range file.Stmt {
			switch statement := statement.(type) {
			case *build.AssignExpr:
				s.values[build.FormatString(statement.LHS)] = statement.RHS
			case *build.DefStmt:
				s.macros[statement.Name] = statement
			}
		}
	}
	return s, nil
}

func render(root string) (string, error) {
	s, err := readSources(root)
	if err != nil {
		return "", err
	}
	defs, err := parse(filepath.Join(root, "cuda/defs.bzl"))
	if err != nil {
		return "", err
	}
	page := introduction
	for _, statement := range defs.Stmt {
		if export, ok := statement.(*build.AssignExpr); ok {
			name := build.FormatString(export.LHS)
			page += "\n## `" + name + "`\n\n" + s.describe(name)
		}
	}
	flags, err := parse(filepath.Join(root, "cuda/BUILD.bazel"))
	if err != nil {
		return "", err
	}
	page += "\n## Flags\n\nWrite each as `--@rules_cudaext//cuda:NAME=VALUE`.\n\n| Name | Default | Meaning |\n|---|---|---|\n"
	for _, flag := range flags.Rules("") {
		if !strings.HasSuffix(flag.Kind(), "_flag") {
			continue
		}
		meaning := ""
		for _, comment := range flag.Call.Before {
			meaning += strings.TrimPrefix(comment.Token, "#")
		}
		page += row(flag.Name(), flag.Attr("build_setting_default"), meaning+choices(flag))
	}
	return page, nil
}

// describe prefers the rule of this name to the macro around it.
func (s *sources) describe(name string) string {
	call, ok := s.values[name].(*build.CallExpr)
	if !ok {
		return describeMacro(s.macros[name])
	}
	rule := build.NewRule(call)
	text := rule.AttrString("doc") + "\n\n| Attribute | Default | Meaning |\n|---|---|---|\n"
	attributes := s.attributes(rule.Attr("attrs"))
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		if attribute := attributes[name]; name[0] != '_' {
			text += row(name, attribute.Attr("default"), attribute.AttrString("doc")+choices(attribute))
		}
	}
	return text
}

// attributes evaluates a union of dictionaries.
func (s *sources) attributes(expr build.Expr) map[string]*build.Rule {
	found := map[string]*build.Rule{}
	switch expr := expr.(type) {
	case *build.Ident:
		return s.attributes(s.values[expr.Name])
	case *build.BinaryExpr:
		found = s.attributes(expr.X)
		maps.Copy(found, s.attributes(expr.Y))
	case *build.DictExpr:
		for _, entry := range expr.List {
			key, isString := entry.Key.(*build.StringExpr)
			if call, isCall := entry.Value.(*build.CallExpr); isString && isCall {
				found[key.Value] = build.NewRule(call)
			}
		}
	}
	return found
}

// describeMacro turns the sections of a docstring into lists.
func describeMacro(macro *build.DefStmt) string {
	docstring, _ := macro.Body[0].(*build.StringExpr)
	text, inArgs := "", false
	for line := range strings.Lines(strings.TrimSpace(docstring.Value) + "\n") {
		line = strings.TrimPrefix(line, "    ")
		name, meaning, _ := strings.Cut(strings.TrimLeft(line, " "), ": ")
		switch {
		case line == "Args:\n":
			inArgs = true
		case line == "Returns:\n":
			text, inArgs = text+"Returns:", false
		case inArgs && strings.HasPrefix(line, "  ") && line[2] != ' ':
			text += "- `" + name + "`: " + meaning
		default:
			text += strings.Replace(line, "  ", " ", 1)
		}
	}
	return text
}

func choices(rule *build.Rule) string {
	values := slices.DeleteFunc(rule.AttrStrings("values"), func(value string) bool { return value == "" })
	if len(values) == 0 {
		return ""
	}
	return " One of `" + strings.Join(values, "`, `") + "`."
}

func row(name string, defaultValue build.Expr, meaning string) string {
	shown := ""
	if defaultValue != nil {
		shown = "`" + build.FormatString(defaultValue) + "`"
	}
	return fmt.Sprintf("| `%s` | %s | %s |\n", name, shown, strings.Join(strings.Fields(meaning), " "))
}
