package lock

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"rules_cudaext/cuda/locks"
)

var hash = strings.Repeat("ab", 32)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.lock")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestShippedLocksAreNormalAndHoldNoAddress(t *testing.T) {
	names, _ := fs.Glob(locks.Files, "*.lock")
	for _, name := range names {
		text, _ := locks.Files.ReadFile(name)
		if strings.Contains(string(text), "://") {
			t.Errorf("%s holds an address", name)
		}
		if name == "requirements.lock" {
			continue
		}
		if parsed, err := parse(name, string(text)); err != nil || string(Format(parsed)) != string(text) {
			t.Errorf("%s is not what Format writes: %v", name, err)
		}
	}
}

func TestShippedVersion(t *testing.T) {
	for ask, want := range map[string]string{"12": "12.9", "12.4": "12.4", "13.0": "13.0.2", "13.0.2": "13.0.2"} {
		if got, err := Shipped(Toolkit, ask); err != nil || got.GetVersion() != want {
			t.Errorf("%s gives %s, %v; want %s", ask, got.GetVersion(), err, want)
		}
	}
	for _, ask := range []string{"1", "12.5", "13.0.1", "latest"} {
		if _, err := Shipped(Toolkit, ask); err == nil || !strings.Contains(err.Error(), "cudaext lock --cuda="+ask) {
			t.Errorf("%s gives %v", ask, err)
		}
	}
}

func TestBadLocks(t *testing.T) {
	good := `format_version: 1 packages { name: "a" version: "1" file: "a.whl" source: WHEELS sha256: "` + hash + `" }`
	if _, err := Read(write(t, good)); err != nil {
		t.Fatal(err)
	}
	for want, text := range map[string]string{
		"format_version 2":      `format_version: 2 future: "x"`,
		"is not a lock":         good[:len(good)-20],
		"unknown field: sha512": strings.Replace(good, "sha256", "sha512", 1),
		"64 hexadecimal":        strings.Replace(good, hash, "abc", 1),
		"a plain name":          strings.Replace(good, `"a"`, `"--index-url=x"`, 1),
		"version and file":      strings.Replace(good, "a.whl", "a/../../b", 1),
		"names no package":      "format_version: 1",
		"larger than 32 MiB":    strings.Repeat("#", maxSize+1),
	} {
		if _, err := Read(write(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestRequirementsAsEditorsSaveThem(t *testing.T) {
	text := "# café\n--extra-index-url http://127.0.0.1/simple\nTyping_Extensions[a]==4.1 ; os_name == 'posix' \\\n    --hash=sha256:" + hash +
		" \\\n    --hash=sha256:" + hash + "\n    # via torch\ntorch==2.9.0+cu128 --hash sha256:" + hash
	want := &Requirements{
		Options: []string{"--extra-index-url", "http://127.0.0.1/simple"},
		Pins:    []Pin{{"typing-extensions", "4.1", "os_name == 'posix'", []string{hash, hash}}, {"torch", "2.9.0+cu128", "", []string{hash}}},
	}
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
	for name, saved := range map[string]string{
		"plain": text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "BOM": "\ufeff" + text,
		"Latin-1": strings.Replace(text, "é", "\xe9", 1), "UTF-16": string(wide),
	} {
		want.Origin = write(t, saved)
		got, err := ReadRequirements(want.Origin)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestLooseRequirementsAreRefusedWithTheirLine(t *testing.T) {
	for _, line := range []string{"torch", "torch>=2", "torch==2.*", "torch==2.9.0", "-r other.txt", "-e .", "torch==2 --hash=md5:00"} {
		_, err := ReadRequirements(write(t, "a==1 \\\n --hash=sha256:"+hash+"\n"+line))
		if err == nil || !strings.Contains(err.Error(), "a.lock:3: ") || !strings.Contains(err.Error(), "cudaext lock") {
			t.Errorf("%s gives %v", line, err)
		}
	}
}

func TestPinsOfAnotherInstaller(t *testing.T) {
	got, err := ReadPins(write(t, "--no-binary a\nA==1\ntorch @ file:///w/torch-2.9.0%2Bcu128-cp312-cp312-linux_x86_64.whl#sha256=0 ; os_name == 'posix' \\\n --hash=sha256:"+hash+"\nb[x] @ git+file:///b@main\n"))
	if err != nil {
		t.Fatal(err)
	}
	want := []Pin{{Name: "a", Version: "1"}, {Name: "torch", Version: "2.9.0+cu128", Marker: "os_name == 'posix'"}, {Name: "b"}}
	if diff := cmp.Diff(want, got.Pins); diff != "" {
		t.Error(diff)
	}
}
