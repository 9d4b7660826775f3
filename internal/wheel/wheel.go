package wheel

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"rules_cudaext/internal/objfile"
	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
)

// wheel collects members and what they need.
type wheel struct {
	spec *Spec
	// name is the distribution as it is spelled in file names.
	name         string
	members      map[string]member
	requirements map[string]requirement
	// built has the versions of NVIDIA's libraries that were built against.
	built    map[string]string
	platform string
	versions []objfile.Version
	toolkit  toolchains.Version
	// runtime is the shared cudart that members need.
	runtime string
	// shadowed lists the modules, as paths, that have a loader.
	shadowed []string
	// notes are the reasons why the wheel is not a manylinux one.
	notes []string
}

// Result is what Build has to tell.
type Result struct {
	// File is the name of the wheel.
	File string
	// Conda is the part of a conda recipe that states the same requirements.
	Conda string
	// Notes say why the wheel suits only machines like this one, if that is so.
	Notes []string
}

// Build writes a wheel into a folder. The same inputs give the same bytes.
func Build(spec *Spec, folder string) (*Result, error) {
	if err := spec.validate(); err != nil {
		return nil, err
	}
	built, err := headerVersions(spec.Headers)
	if err != nil {
		return nil, err
	}
	interpreter, err := neededPython(spec.Extensions)
	if err != nil {
		return nil, err
	}
	w := &wheel{
		spec: spec, name: strings.ReplaceAll(lock.Normalize(spec.Distribution), "-", "_"),
		members: map[string]member{}, requirements: map[string]requirement{}, built: built,
	}
	w.requirePackages()
	packed := map[string]bool{}
	for _, e := range spec.Extensions {
		packed[e.Path] = true
		if err := w.addExtension(e); err != nil {
			return nil, err
		}
	}
	for _, f := range spec.Files {
		if packed[f.Path] {
			continue
		}
		if err := w.addData(spec.place(f), f.Path); err != nil {
			return nil, err
		}
	}
	tag := interpreter.tag() + "-" + w.platformTag()
	info := w.name + "-" + spec.Version + ".dist-info/"
	if err := w.addMetadata(info, tag, interpreter); err != nil {
		return nil, err
	}
	result := &Result{File: fmt.Sprintf("%s-%s-%s.whl", w.name, spec.Version, tag), Conda: w.conda(interpreter), Notes: w.notes}
	return result, writeZip(filepath.Join(folder, result.File), w.members, info)
}

func (w *wheel) add(name string, m member) error {
	if old, taken := w.members[name]; taken && old.source != m.source {
		describe := func(m member) string { return cmp.Or(m.source, "a generated file") }
		return fmt.Errorf("%s and %s would both be %s in the wheel.\nRename one, or change the imports of its target", describe(old), describe(m), name)
	}
	w.members[name] = m
	return nil
}

func (w *wheel) addText(name, text string) error { return w.add(name, member{text: text}) }

func (w *wheel) addBinary(name string, b *binary, runPath string) error {
	m := member{source: b.path, executable: true}
	if !b.windows() {
		m.edit = func(data []byte) error { return objfile.SetRunPath(data, runPath) }
	}
	return w.add(name, m)
}

// addData adds a file as it is, or all the files in a folder.
func (w *wheel) addData(name, source string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return fs.WalkDir(os.DirFS(source), ".", func(below string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			return w.addData(path.Join(name, below), filepath.Join(source, below))
		})
	}
	b, err := readBinary(source)
	if err == nil && b != nil {
		err = w.admit(b)
	}
	if err != nil {
		return err
	}
	// Type checkers, like Python, prefer the loader's package to a module of the same name.
	if module, isStub := strings.CutSuffix(name, ".pyi"); isStub && slices.Contains(w.shadowed, module) {
		name = module + "/__init__.pyi"
	}
	return w.add(name, member{source: source, executable: b != nil})
}

func (w *wheel) addMetadata(info, tag string, interpreter python) error {
	var text strings.Builder
	field := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				fmt.Fprintf(&text, "%s: %s\n", name, value)
			}
		}
	}
	field("Metadata-Version", "2.4")
	field("Name", w.spec.Distribution)
	field("Version", w.spec.Version)
	field("Summary", w.spec.Summary)
	for _, name := range slices.Sorted(maps.Keys(w.spec.Metadata)) {
		field(name, w.spec.Metadata[name]...)
	}
	if !strings.Contains(strings.ToLower(text.String()), "\nrequires-python: ") {
		field("Requires-Python", fmt.Sprintf(">=3.%d", interpreter.minor))
	}
	field("Requires-Dist", w.requiresDist()...)

	description, kind := []byte(cmp.Or(w.spec.Summary, w.spec.Distribution)+"\n"), "text/plain"
	if w.spec.Readme != "" {
		var err error
		if description, err = os.ReadFile(w.spec.Readme); err != nil {
			return err
		}
		if !utf8.Valid(description) {
			return fmt.Errorf("the readme %s is not UTF-8, which a wheel's metadata must be. Save it as UTF-8", w.spec.Readme)
		}
		kind = cmp.Or(map[string]string{".md": "text/markdown", ".rst": "text/x-rst"}[strings.ToLower(path.Ext(w.spec.Readme))], kind)
	}
	field("Description-Content-Type", kind)
	text.WriteString("\n" + strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(string(description)))

	files := map[string]string{
		"METADATA": text.String(),
		"WHEEL":    fmt.Sprintf("Wheel-Version: 1.0\nGenerator: rules_cudaext\nRoot-Is-Purelib: %t\nTag: %s\n", w.platform == "", tag),
	}
	if scripts := w.spec.scriptLines(); len(scripts) > 0 {
		files["entry_points.txt"] = "[console_scripts]\n" + strings.Join(scripts, "\n") + "\n"
	}
	for name, text := range files {
		if err := w.addText(info+name, text); err != nil {
			return err
		}
	}
	return nil
}
