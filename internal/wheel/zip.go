package wheel

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
)

// member is a file in a wheel: a copy of source, changed by edit if there is one, or else text.
type member struct {
	source, text string
	edit         func([]byte) error
	executable   bool
}

func (m member) contents() ([]byte, error) {
	if m.source == "" {
		return []byte(m.text), nil
	}
	data, err := os.ReadFile(m.source)
	if err == nil && m.edit != nil {
		if err = m.edit(data); err != nil {
			err = fmt.Errorf("%s: %w", m.source, err)
		}
	}
	return data, err
}

// writeZip writes the members in a fixed order, with fixed times and modes. The folder info, with
// the RECORD that lists them all, comes last, as the format recommends.
func writeZip(path string, members map[string]member, info string) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	archive := zip.NewWriter(file)
	// The standard library's output may change with the Go release. This one is locked in go.mod.
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, 6) })

	var names, last []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if strings.HasPrefix(name, info) {
			last = append(last, name)
		} else {
			names = append(names, name)
		}
	}
	var rows [][]string
	for _, name := range append(names, last...) {
		data, err := members[name].contents()
		if err != nil {
			return err
		}
		sum := sha256.Sum256(data)
		rows = append(rows, []string{name, "sha256=" + base64.RawURLEncoding.EncodeToString(sum[:]), strconv.Itoa(len(data))})
		if err := writeMember(archive, name, data, members[name].executable); err != nil {
			return err
		}
	}
	var record bytes.Buffer
	if err := csv.NewWriter(&record).WriteAll(append(rows, []string{info + "RECORD", "", ""})); err != nil {
		return err
	}
	if err := writeMember(archive, info+"RECORD", record.Bytes(), false); err != nil {
		return err
	}
	return archive.Close()
}

func writeMember(archive *zip.Writer, name string, data []byte, executable bool) error {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(1980, 1, 2, 0, 0, 0, 0, time.UTC)}
	header.SetMode(0o644)
	// Bazel's own modes tell nothing: it makes every output executable.
	if executable || bytes.HasPrefix(data, []byte("#!")) {
		header.SetMode(0o755)
	}
	w, err := archive.CreateHeader(header)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}
