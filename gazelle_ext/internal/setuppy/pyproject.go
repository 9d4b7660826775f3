package setuppy

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"rules_cudaext/gazelle_ext/internal/spec"
)

// ReadPyproject adds to p what the pyproject.toml in dir says: the name, the requirements, the
// place of the Python packages, and setuptools' ext-modules.
func ReadPyproject(fsys fs.FS, dir string, p *spec.Project) error {
	file := path.Join(dir, "pyproject.toml")
	text, err := spec.ReadText(fsys, file)
	var table map[string]any
	if err == nil {
		err = toml.Unmarshal([]byte(strings.ToValidUTF8(string(text), "?")), &table)
	}
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		return fmt.Errorf("%s:%d: %s", file, syntax.Position.Line, syntax.Message)
	} else if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	e := &evaluator{fsys: fsys, dir: dir, file: file, line: 1}
	top := fromTOML(table)
	get := func(keys ...string) value {
		v := top
		for _, key := range keys {
			d, ok := v.(*dict)
			if !ok {
				return nil
			}
			v = d.values[key]
		}
		return v
	}
	if name, ok := get("project", "name").(string); ok {
		p.Name = name
	}
	addRequirements(p, e.texts(get("project", "dependencies")))
	for _, root := range slices.Concat(
		e.texts(get("tool", "setuptools", "package_dir", "")),
		e.texts(get("tool", "setuptools", "packages", "find", "where")),
	) {
		setRoot(p, dir, root)
	}
	for _, pkg := range e.texts(get("tool", "scikit_build", "wheel", "packages")) {
		setRoot(p, dir, path.Dir(pkg))
	}
	if packages, ok := get("tool", "setuptools", "packages").(*list); ok {
		p.Python.Packages = e.texts(packages)
	}
	p.Python.Modules = append(p.Python.Modules, e.texts(get("tool", "setuptools", "py_modules"))...)
	if data, ok := get("tool", "setuptools", "package_data").(*dict); ok {
		for _, pkg := range data.keys {
			addData(p, pkg, e.texts(data.values[pkg]))
		}
	}
	for _, item := range e.items(get("tool", "setuptools", "ext_modules")) {
		if fields, ok := item.(*dict); ok {
			if t := e.target(p, &object{"Extension", e.origin(), fields}); len(t.Sources) > 0 {
				p.Add(t)
			}
		}
	}
	return nil
}

// fromTOML converts a value, spelling keys as setup() spells its arguments.
func fromTOML(v any) value {
	l := &list{}
	switch v := v.(type) {
	case map[string]any:
		d := newDict()
		for _, key := range slices.Sorted(maps.Keys(v)) {
			d.set(strings.ReplaceAll(key, "-", "_"), fromTOML(v[key]))
		}
		return d
	case []map[string]any:
		for _, item := range v {
			l.items = append(l.items, fromTOML(item))
		}
	case []any:
		for _, item := range v {
			l.items = append(l.items, fromTOML(item))
		}
	default:
		return fmt.Sprint(v)
	}
	return l
}
