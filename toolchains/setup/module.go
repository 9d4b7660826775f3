package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bazelbuild/buildtools/build"
	"github.com/bazelbuild/buildtools/labels"

	"rules_cudaext/toolchains/lock"
)

const moduleFile = "MODULE.bazel"

// ReadModule returns the request in the MODULE.bazel of the workspace that holds dir, for use
// outside Bazel. Outside a workspace, the request is empty.
func ReadModule(dir string) (Request, error) {
	for root := dir; ; root = filepath.Dir(root) {
		path := filepath.Join(root, moduleFile)
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return readTags(path)
		}
		if root == filepath.Dir(root) {
			return Request{File: moduleFile, Workspace: dir}, nil
		}
	}
}

func readTags(path string) (Request, error) {
	request := Request{File: moduleFile, Workspace: filepath.Dir(path)}
	text, err := lock.ReadText(path)
	if err != nil {
		return request, err
	}
	file, err := build.ParseModule(path, []byte(text))
	if err != nil {
		return request, err
	}
	r := tagReader{path: path, proxies: map[string]bool{}, constants: map[string]build.Expr{}}
	for _, statement := range file.Stmt {
		if assignment, ok := statement.(*build.AssignExpr); ok {
			r.assign(build.FormatString(assignment.LHS), assignment.RHS)
		}
		call, ok := statement.(*build.CallExpr)
		if !ok {
			continue
		}
		proxy, kind, _ := strings.Cut(build.FormatString(call.X), ".")
		if !r.proxies[proxy] {
			continue
		}
		switch tag := build.NewRule(call); kind {
		case "toolkit":
			request.Toolkits = append(request.Toolkits, Toolkit{
				Version: r.text(tag, "version"), Path: r.text(tag, "path"), Lock: r.file(tag, "lock"), Installed: tag.AttrLiteral("installed") == "True",
			})
		case "python":
			request.Python = &Python{
				Requirements: r.file(tag, "requirements"), Interpreter: r.text(tag, "interpreter"), Version: r.text(tag, "version"), Lock: r.file(tag, "lock"),
				// Only Bazel can find the hub and an interpreter_target. The lock says enough of the packages.
				PipHub: r.text(tag, "pip_hub"),
			}
		case "compiler":
			request.Compiler = &Compiler{Version: r.text(tag, "version"), Lock: r.file(tag, "lock")}
		}
	}
	return request, r.err
}

type tagReader struct {
	path string
	// proxies are the names that the extension is bound to.
	proxies   map[string]bool
	constants map[string]build.Expr
	err       error
}

func (r *tagReader) assign(name string, value build.Expr) {
	r.constants[name] = value
	if call, ok := value.(*build.CallExpr); ok && build.FormatString(call.X) == "use_extension" && len(call.List) > 0 {
		module, _ := call.List[0].(*build.StringExpr)
		// rules_cuda has a file of the same name, but no extension called "cuda" in it.
		r.proxies[name] = module != nil && strings.HasSuffix(module.Value, "//cuda:extensions.bzl") && strings.Contains(build.FormatString(call), `"cuda"`)
	}
}

func (r *tagReader) refuse(value build.Expr, problem string) {
	start, _ := value.Span()
	r.err = errors.Join(r.err, fmt.Errorf("%s:%d:%d: %s", r.path, start.Line, start.LineRune, problem))
}

func (r *tagReader) text(tag *build.Rule, name string) string {
	value := tag.Attr(name)
	if ident, ok := value.(*build.Ident); ok && r.constants[ident.Name] != nil {
		value = r.constants[ident.Name]
	}
	if literal, ok := value.(*build.StringExpr); ok {
		return literal.Value
	} else if value != nil {
		r.refuse(value, "only Bazel can work out this "+name+"; write it as a plain string")
	}
	return ""
}

func (r *tagReader) file(tag *build.Rule, name string) string {
	text := r.text(tag, name)
	if text == "" {
		return ""
	}
	label := labels.ParseRelative(text, "")
	if label.Repository != "" {
		r.refuse(tag.Attr(name), "only Bazel can find "+text+"; copy it into this workspace")
	}
	return filepath.Join(filepath.Dir(r.path), label.Package, label.Target)
}
