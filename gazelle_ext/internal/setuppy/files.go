package setuppy

import (
	"io/fs"
	"path"
	"strings"

	"rules_cudaext/gazelle_ext/internal/spec"
)

func (e *evaluator) pathAttribute(p filePath, name string) value {
	base := path.Base(string(p))
	switch name {
	case "parent":
		return filePath(path.Dir(string(p)))
	case "parents":
		parents := &list{}
		for dir := string(p); dir != path.Dir(dir); dir = path.Dir(dir) {
			parents.items = append(parents.items, filePath(path.Dir(dir)))
		}
		return parents
	case "name":
		return base
	case "suffix":
		return path.Ext(base)
	case "stem":
		return strings.TrimSuffix(base, path.Ext(base))
	case "parts":
		return stringList(strings.Split(string(p), "/"))
	}
	return method{p, name}
}

func (e *evaluator) joinPath(parts ...value) string {
	joined := ""
	for _, part := range e.texts(listOf(parts...)) {
		if path.IsAbs(part) || joined == "" {
			joined = part
		} else {
			joined = e.join("/", []string{strings.TrimSuffix(joined, "/"), part})
		}
	}
	return joined
}

func (e *evaluator) absolute(p string) string {
	return path.Clean(e.joinPath(spec.Abs(e.dir), p))
}

func relative(from, to string) string {
	up := ""
	for ; from != "/" && to != from && !strings.HasPrefix(to, from+"/"); from = path.Dir(from) {
		up += "../"
	}
	return path.Clean(up + "./" + strings.TrimPrefix(to, from))
}

// glob matches as Python does: a relative pattern gives relative paths.
func (e *evaluator) glob(pattern string) []string {
	matches := spec.Glob(e.fsys, e.dir, pattern)
	e.spend(100 + len(matches))
	if !path.IsAbs(pattern) {
		for i, m := range matches {
			matches[i] = relative(spec.Abs(e.dir), m)
		}
	}
	return matches
}

// callFiles calls a function of os, os.path, glob or pathlib. None of them changes anything.
func (e *evaluator) callFiles(name string, args []value, named *dict) value {
	p := "."
	if len(args) > 0 {
		p = e.text(args[0])
	}
	switch name {
	case "join":
		return e.joinPath(args...)
	case "Path", "PurePath", "PosixPath":
		return filePath(path.Clean(e.joinPath(args...)))
	case "cwd":
		return filePath(e.absolute("."))
	}
	if u, open := asUnknown(p); open {
		return u
	}
	switch name {
	case "abspath", "realpath", "getcwd":
		return e.absolute(p)
	case "normpath":
		return path.Clean(p)
	case "fspath", "expanduser":
		return p
	case "isabs":
		return path.IsAbs(p)
	case "relpath":
		start := argument(args, named, 1, "start")
		if start == nil {
			start = "."
		}
		return relative(e.absolute(e.text(start)), e.absolute(p))
	case "dirname", "basename", "split":
		dir, base := path.Split(p)
		if dir != "/" {
			dir = strings.TrimSuffix(dir, "/")
		}
		return map[string]value{"dirname": dir, "basename": base, "split": listOf(dir, base)}[name]
	case "splitext":
		return listOf(strings.TrimSuffix(p, path.Ext(p)), path.Ext(p))
	case "exists", "isdir", "isfile":
		if _, inside := spec.Rel(e.dir, p); !inside {
			return strings.HasPrefix(p, spec.Outside) || strings.Contains(p, "cuda")
		}
		info := spec.Stat(e.fsys, e.dir, p)
		return info != nil && (name == "exists" || info.IsDir() == (name == "isdir"))
	case "glob", "iglob":
		if !e.truth(named.values["recursive"]) {
			p = strings.ReplaceAll(p, "**", "*")
		}
		return stringList(e.glob(p))
	case "listdir":
		dirs, files := e.listDir(p)
		return stringList(append(dirs, files...))
	case "walk":
		return listOf(e.walk(p)...)
	}
	return e.unknown()
}

func (e *evaluator) listDir(p string) (dirs, files []string) {
	rel, ok := spec.Rel(e.dir, p)
	if !ok {
		return nil, nil
	}
	entries, _ := fs.ReadDir(e.fsys, path.Clean(rel)) // a folder that cannot be listed is empty
	e.spend(10 + len(entries))
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, entry.Name())
		} else {
			files = append(files, entry.Name())
		}
	}
	return dirs, files
}

func (e *evaluator) walk(p string) []value {
	dirs, files := e.listDir(p)
	rows := []value{listOf(p, stringList(dirs), stringList(files))}
	for _, dir := range dirs {
		if !strings.HasPrefix(dir, ".") {
			rows = append(rows, e.walk(e.joinPath(p, dir))...)
		}
	}
	return rows
}
