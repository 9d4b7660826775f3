package portability

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"rules_cudaext/internal/cxx/decl"
)

const maxFileSize = 64 << 20

type language uint8

const (
	header language = iota + 1
	plainC
	cPlusPlus
	cuda
)

var languages = map[string]language{
	".c": plainC, ".C": cPlusPlus, ".cc": cPlusPlus, ".cpp": cPlusPlus, ".cxx": cPlusPlus, ".c++": cPlusPlus, ".cu": cuda,
	".h": header, ".hh": header, ".hpp": header, ".hxx": header, ".h++": header, ".cuh": header,
	".inl": header, ".inc": header, ".ipp": header, ".tpp": header, ".tcc": header,
}

func languageOf(path string) language {
	if l, ok := languages[filepath.Ext(path)]; ok {
		return l
	}
	return languages[strings.ToLower(filepath.Ext(path))]
}

// A loader collects files, each once whatever links lead to it.
type loader struct {
	sources []*source
	byPath  map[string]*source // by real path
	errs    []error
}

// load reads the files that opt names, and the headers that they include.
func load(opt Options) ([]*source, error) {
	l := loader{byPath: map[string]*source{}}
	for _, path := range opt.Paths {
		if !opt.Target || languageOf(path) != 0 {
			l.addChecked(path)
		}
	}
	for _, i := range slices.Sorted(maps.Keys(opt.Dependencies)) {
		for _, path := range opt.Dependencies[i] {
			if languageOf(path) == 0 {
				continue
			}
			if s := l.add(path); s != nil {
				s.dependencies = append(s.dependencies, i)
			}
		}
	}
	for done := 0; done < len(l.sources); {
		batch := l.sources[done:]
		done = len(l.sources)
		errs := make([]error, len(batch))
		inParallel(len(batch), func(i int) { errs[i] = batch[i].read() })
		l.errs = append(l.errs, errs...)
		if !opt.Target {
			l.addIncluded(batch, opt.Includes)
		}
	}
	return slices.DeleteFunc(l.sources, func(s *source) bool { return s.File == nil }), errors.Join(l.errs...)
}

func (l *loader) add(path string) *source {
	abs, err := filepath.Abs(path)
	var resolved string
	if err == nil {
		resolved, err = filepath.EvalSymlinks(abs)
	}
	if err != nil {
		l.errs = append(l.errs, fmt.Errorf("cannot read %s: %w", path, err))
		return nil
	}
	s := l.byPath[resolved]
	if s == nil {
		s = &source{path: filepath.Clean(path), resolved: resolved, parts: pathParts(abs), language: languageOf(path)}
		l.byPath[resolved], l.sources = s, append(l.sources, s)
	}
	return s
}

// pathParts splits a path as Windows compares it.
func pathParts(path string) []string {
	return strings.Split(strings.ToLower(filepath.ToSlash(path)), "/")
}

func (l *loader) addChecked(root string) {
	info, err := os.Stat(root)
	if err != nil {
		l.errs = append(l.errs, fmt.Errorf("cannot read %s: %w", root, errors.Unwrap(err)))
		return
	}
	var paths []string
	if info.IsDir() {
		paths = l.walk(root)
	} else if languageOf(root) != 0 {
		paths = []string{root}
	}
	if len(paths) == 0 {
		l.errs = append(l.errs, fmt.Errorf("found no C, C++ or CUDA source in %s: name files such as *.cu, *.cpp and *.h, or a folder that holds them", root))
	}
	for _, path := range paths {
		if s := l.add(path); s != nil {
			s.checked = true
		}
	}
}

// walk lists the sources below a folder. It leaves out what is hidden, linked folders such as Bazel's, and Python
// environments.
func (l *loader) walk(folder string) (paths []string) {
	entries, err := os.ReadDir(folder)
	l.errs = append(l.errs, err)
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "pyvenv.cfg" || e.Name() == "conda-meta" }) {
		return nil
	}
	for _, e := range entries {
		switch path := filepath.Join(folder, e.Name()); {
		case strings.HasPrefix(e.Name(), "."):
		case e.IsDir():
			paths = append(paths, l.walk(path)...)
		case languageOf(path) != 0 && (e.Type().IsRegular() || isFile(path)):
			paths = append(paths, path)
		}
	}
	return paths
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (l *loader) addIncluded(batch []*source, folders []string) {
	found := map[string]*source{}
	for _, s := range batch {
		search := append([]string{filepath.Dir(s.path)}, folders...)
		for i := range s.includes {
			include := &s.includes[i]
			for j, folder := range search {
				if j == 0 && include.Angled {
					continue
				}
				path := filepath.Join(folder, include.Path)
				if _, tried := found[path]; !tried {
					if found[path] = nil; languageOf(path) != 0 && isFile(path) {
						found[path] = l.add(path)
					}
				}
				if include.file = found[path]; include.file != nil {
					break
				}
			}
		}
	}
}

func (s *source) read() error {
	info, err := os.Stat(s.resolved)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return fmt.Errorf("%s is not checked: it is not a plain file of at most %d MiB", s.path, maxFileSize>>20)
	}
	data, err := os.ReadFile(s.resolved)
	if err != nil {
		return err
	}
	s.encoding = encodingOf(data)
	text, err := s.encoding.NewDecoder().Bytes(data)
	if err != nil {
		return fmt.Errorf("%s is not checked: %w", s.path, err)
	}
	if bytes.IndexByte(text[:min(len(text), 16)], 0) >= 0 {
		return fmt.Errorf("%s is not checked: it is binary, or UTF-16 with no byte order mark; save it as UTF-8", s.path)
	}
	if s.parse(text); s.TooDeep {
		return fmt.Errorf("%s is checked only in part: its namespaces and classes nest more than %d deep", s.path, decl.MaxDepth)
	}
	return nil
}

// encodingOf is the UTF-16 that data's byte order mark names. Any other text is read, and written
// back, byte for byte.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}
