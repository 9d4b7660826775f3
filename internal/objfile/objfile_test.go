package objfile

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// samples builds an object with a small fat binary, an archive and a versioned library.
func samples(t testing.TB) map[string][]byte {
	dir := t.TempDir()
	cmd := exec.Command("sh", "-ec", `cat >a_rather_long_file_name.c <<'END'
#include <stdio.h>
int scale(void) { return puts("x"); }
int do_scale(void) { return scale(); }
__attribute__((section(".nv_fatbin"), used)) static const unsigned code[] = {
  0xba55ed50, 0x100001, 72, 0, 0x1010002, 64, 8, 0, 8, 0, 0, 90, 0, 0, 0x108000, 0, 0, 0, 0, 0, 0xfd2fb528, 0};
END
gcc -fPIC -c a_rather_long_file_name.c && cp a_rather_long_file_name.o object && ar rcs archive a_rather_long_file_name.o
echo 'V_1 { global: scale; };' >versions
gcc -shared object -o library -Wl,--version-script=versions,-soname,libone.so.1,-z,noseparate-code,-rpath,/a/long/enough/folder:/other`)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	files := map[string][]byte{}
	for _, name := range []string{"object", "archive", "library"} {
		files[name] = must(os.ReadFile(filepath.Join(dir, name)))
	}
	return files
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func reference(data []byte) *elf.File { return must(elf.NewFile(bytes.NewReader(data))) }

func TestAgreesWithStandardLibrary(t *testing.T) {
	data := samples(t)["library"]
	f := must(Parse(data))
	d := must(f.Dynamic())
	var got, want []string
	for _, s := range must(f.DynamicSymbols(d))[1:] {
		if s.Version == nil {
			s.Version = &Version{}
		}
		got = append(got, fmt.Sprint(s.Name, s.Value, s.Bind, *s.Version))
	}
	for _, s := range must(reference(data).DynamicSymbols()) {
		want = append(want, fmt.Sprint(s.Name, s.Value, elf.ST_BIND(s.Info), Version{s.Version, s.Library}))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := fmt.Sprint(d.Soname, d.Needed, d.RunPath); got != "libone.so.1[libc.so.6] [/a/long/enough/folder /other]" {
		t.Error(got)
	}
}

func TestMoreSectionsThanTheHeaderCanCount(t *testing.T) {
	var source strings.Builder
	for i := range 66000 {
		fmt.Fprintf(&source, ".section .text.f%d,\"ax\"\n", i)
	}
	object := filepath.Join(t.TempDir(), "many.o")
	cmd := exec.Command("as", "-o", object)
	cmd.Stdin = strings.NewReader(source.String() + ".globl last\nlast: nop\n")
	must(cmd.Output())
	f := must(Parse(must(os.ReadFile(object))))
	symbols := must(f.Symbols())
	if got := f.Sections[symbols[len(symbols)-1].Section].Name; got != ".text.f65999" {
		t.Errorf("the last symbol is in %s", got)
	}
}

func TestRenameLeavesSharedTailsAlone(t *testing.T) {
	var names []string
	for _, s := range must(reference(must(RenameSymbols(samples(t)["object"], map[string]string{"scale": "scale.new"}))).Symbols()) {
		names = append(names, s.Name)
	}
	if !slices.Contains(names, "scale.new") || !slices.Contains(names, "do_scale") || slices.Contains(names, "scale") {
		t.Errorf("got %q", names)
	}
}

func TestSetRunPath(t *testing.T) {
	data := samples(t)["library"]
	if err := SetRunPath(data, strings.Repeat("x", 29)); err == nil || !strings.Contains(err.Error(), "room for 28 bytes") {
		t.Errorf("a path that is too long gives %v", err)
	}
	for path, want := range map[string]string{"$ORIGIN/lib": "[$ORIGIN/lib] [] [libc.so.6]", "": "[] [] [libc.so.6]"} {
		edited := slices.Clone(data)
		must(0, SetRunPath(edited, path))
		f := reference(edited)
		if got := fmt.Sprint(must(f.DynString(elf.DT_RPATH)), must(f.DynString(elf.DT_RUNPATH)), must(f.ImportedLibraries())); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// readAll runs every reader and editor, and counts the errors.
func readAll(data []byte) (errs int) {
	count := func(err error) bool {
		if err != nil {
			errs++
		}
		return err == nil
	}
	if a, err := ReadArchive(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))); err == nil {
		members, err := a.Members()
		count(err)
		for _, entry := range a.Index {
			members = append(members, entry.Member)
		}
		for _, member := range members {
			_, _, err := a.Member(member)
			count(err)
		}
		return errs
	}
	f, err := Parse(data)
	if !count(err) {
		return errs
	}
	symbols, err := f.Symbols()
	count(err)
	count(f.Relocations(len(symbols), func(*Section) bool { return true }, func(r Relocation) { f.IsCall(r); _ = symbols[r.Symbol] }))
	if d, err := f.Dynamic(); count(err) {
		_, err = f.DynamicSymbols(d)
		count(err)
	}
	images, err := f.Images()
	count(err)
	for _, image := range images {
		image.ToolkitMajor()
	}
	_, err = RenameSymbols(slices.Clone(data), map[string]string{"scale": "other"})
	count(err)
	count(SetRunPath(slices.Clone(data), ""))
	_ = SetRunPath(slices.Clone(data), "$ORIGIN")
	return errs
}

func TestDamagedFilesGiveErrors(t *testing.T) {
	for name, data := range samples(t) {
		if readAll(data) != 0 {
			t.Errorf("the whole %s gives an error", name)
		}
		for size := 9; size < len(data)-1; size += 7 {
			if readAll(data[:size]) == 0 && name != "archive" { // An archive may end after any member.
				t.Errorf("the %s, cut to %d bytes, gives no error", name, size)
			}
		}
		for at := range data {
			damaged := slices.Clone(data)
			damaged[at] ^= 0xff
			readAll(damaged)
		}
	}
}

func FuzzReaders(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	f.Fuzz(func(_ *testing.T, data []byte) { readAll(data) })
}
