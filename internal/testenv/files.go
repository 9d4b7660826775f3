package testenv

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// WriteFiles writes each file below dir, makes it executable, and returns dir.
func WriteFiles(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(text), 0o755))
	}
	return dir
}

// Wheel writes a pure Python wheel of version 1.0 into dir, and returns its SHA-256. Metadata is
// added to its METADATA.
func Wheel(t testing.TB, dir, name, metadata string, files map[string]string) string {
	t.Helper()
	info := name + "-1.0.dist-info/"
	all := map[string]string{
		info + "METADATA": "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n" + metadata,
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
	}
	maps.Copy(all, files)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		all[info+"RECORD"] += name + ",,\n"
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		member, err := archive.Create(name)
		check(t, err)
		_, err = member.Write([]byte(all[name]))
		check(t, err)
	}
	check(t, archive.Close())
	WriteFiles(t, dir, map[string]string{name + "-1.0-py3-none-any.whl": data.String()})
	sum := sha256.Sum256(data.Bytes())
	return hex.EncodeToString(sum[:])
}

// OfflinePip gives the test an empty cache, and a pip that sees only the returned folder.
func OfflinePip(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("CUDAEXT_CACHE", t.TempDir())
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", dir)
	return dir
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
