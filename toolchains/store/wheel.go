package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/klauspost/compress/zip"
)

// Wheel is a pinned release, with the hashes of the files that may stand for it.
type Wheel struct {
	Name, Version string
	Hashes        []string
}

// Pip downloads wheels. It runs with the user's own settings, so mirrors and credentials apply.
type Pip struct {
	// Python is an interpreter that has pip.
	Python string
	// Options are added to `pip download`.
	Options []string
	// Fits reports whether a wheel with this tag, such as "py3-none-any", suits the target.
	Fits func(tag string) bool
}

var wheelTag = regexp.MustCompile(`(?m)^Tag: *(\S+)`)

// Wheel returns the folder in which the wheel is unpacked, as site-packages would hold it.
func (s Store) Wheel(ctx context.Context, pip Pip, wheel Wheel) (string, error) {
	entry := s.findWheel(pip, wheel)
	if entry != "" {
		return entry, nil
	}
	err := s.exclusively(ctx, Key("wheel", wheel.Name, wheel.Version), func(scratch string) error {
		if entry = s.findWheel(pip, wheel); entry != "" {
			return nil
		}
		Progress("downloading %s %s", wheel.Name, wheel.Version)
		file, err := pip.download(ctx, wheel, scratch)
		if err != nil {
			return err
		}
		hash, err := hashFile(file)
		if err != nil {
			return err
		}
		entry, err = s.Ensure(ctx, hash, func(dir string) error { return unzipWheel(file, dir) })
		return err
	})
	return entry, err
}

func (s Store) findWheel(pip Pip, wheel Wheel) string {
	for _, hash := range wheel.Hashes {
		entries, _ := os.ReadDir(s.Path(hash))
		for _, entry := range entries {
			if !strings.HasSuffix(entry.Name(), ".dist-info") {
				continue
			}
			text, _ := os.ReadFile(filepath.Join(s.Path(hash), entry.Name(), "WHEEL"))
			for _, tag := range wheelTag.FindAllSubmatch(text, -1) {
				if pip.Fits == nil || pip.Fits(string(tag[1])) {
					return s.Path(hash)
				}
			}
		}
	}
	return ""
}

func (p Pip) download(ctx context.Context, wheel Wheel, scratch string) (string, error) {
	line := wheel.Name + "==" + wheel.Version + " --hash=sha256:" + strings.Join(wheel.Hashes, " --hash=sha256:")
	requirements, dest := filepath.Join(scratch, "requirements.txt"), filepath.Join(scratch, "download")
	if err := os.WriteFile(requirements, []byte(line+"\n"), 0o644); err != nil {
		return "", err
	}
	args := []string{
		"-m", "pip", "download", "--quiet", "--no-input", "--disable-pip-version-check", "--no-cache-dir",
		"--no-deps", "--only-binary=:all:", "--require-hashes", "--requirement=" + requirements, "--dest=" + dest,
	}
	cmd := exec.CommandContext(ctx, p.Python, append(args, p.Options...)...)
	cmd.Dir = scratch
	cmd.Env = append(os.Environ(), "TMPDIR="+scratch)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("`%s -m pip` could not download %s==%s: %w\n%s\nIt needs pip, and an index or a folder (PIP_INDEX_URL, PIP_FIND_LINKS) that has the locked file",
			p.Python, wheel.Name, wheel.Version, err, strings.TrimSpace(string(output)))
	}
	files, err := os.ReadDir(dest)
	if err != nil || len(files) != 1 {
		return "", errors.Join(fmt.Errorf("pip gave %d files for %s==%s, and not one", len(files), wheel.Name, wheel.Version), err)
	}
	return filepath.Join(dest, files[0].Name()), nil
}

// importable matches the parts of a wheel's .data folder that belong in site-packages.
var importable = regexp.MustCompile(`^[^/]+\.data/(purelib|platlib)/`)

func unzipWheel(file, dir string) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(file), err)
	}
	defer func() { _ = archive.Close() }()
	for _, member := range archive.File {
		if member.FileInfo().IsDir() {
			continue
		}
		name := importable.ReplaceAllString(member.Name, "")
		if !filepath.IsLocal(name) {
			return fmt.Errorf("%s holds %q, which is outside the package", filepath.Base(file), member.Name)
		}
		if err := extract(member, filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(file), err)
		}
	}
	return nil
}

func extract(member *zip.File, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	from, err := member.Open()
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	// Read-only, because every workspace shares the file.
	mode := os.FileMode(0o444)
	if member.Mode()&0o111 != 0 {
		mode = 0o555
	}
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
