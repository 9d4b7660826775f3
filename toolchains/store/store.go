// Package store keeps unpacked packages in the user's cache, named by their hashes, so that all
// workspaces and output bases share one copy. An entry is whole or absent, and never changes.
package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Variables are the environment variables that say where the store is.
var Variables = []string{"CUDAEXT_CACHE", "XDG_CACHE_HOME"}

// Store is the folder that holds the entries.
type Store struct{ dir string }

// Open returns the user's store.
func Open() (Store, error) {
	root := os.Getenv("CUDAEXT_CACHE")
	if root == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return Store{}, fmt.Errorf("no folder for downloads: %w; set CUDAEXT_CACHE to one", err)
		}
		root = filepath.Join(cache, "rules_cudaext")
	}
	if !filepath.IsAbs(root) {
		return Store{}, fmt.Errorf("CUDAEXT_CACHE is %q; set it to an absolute path", root)
	}
	return Store{filepath.Join(root, "store")}, nil
}

// Progress tells the user of slow work that is about to start.
func Progress(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "cudaext:", fmt.Sprintf(format, args...))
}

// Key hashes the parts into the name of an entry.
func Key(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}

// Path returns where the entry named key is, or would be.
func (s Store) Path(key string) string { return filepath.Join(s.dir, key) }

func (s Store) has(key string) bool {
	_, err := os.Stat(s.Path(key))
	return err == nil
}

// Ensure returns the entry named key. If it is absent, fill makes it in an empty folder.
func (s Store) Ensure(ctx context.Context, key string, fill func(dir string) error) (string, error) {
	if s.has(key) {
		return s.Path(key), nil
	}
	return s.Path(key), s.exclusively(ctx, key, func(scratch string) error {
		if s.has(key) {
			return nil
		}
		dir := filepath.Join(scratch, "entry")
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		if err := fill(dir); err != nil {
			return err
		}
		return os.Rename(dir, s.Path(key))
	})
}

// exclusively runs work under the lock called name, with an empty folder. The folder is named
// after the lock, so what a killed process left there is cleared by the next attempt.
func (s Store) exclusively(ctx context.Context, name string, work func(scratch string) error) error {
	scratch := filepath.Join(s.dir, "work", name)
	if err := os.MkdirAll(filepath.Dir(scratch), 0o755); err != nil {
		return fmt.Errorf("%w; set CUDAEXT_CACHE to a folder that you can write", err)
	}
	lock := flock.New(scratch + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	if err := os.Mkdir(scratch, 0o755); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	return work(scratch)
}

// Merge hard-links the files of entries into dir, so that they find each other by relative
// path and take no more space. The first entry to have a path keeps it.
func Merge(dir string, entries []string) error {
	for _, entry := range entries {
		err := filepath.WalkDir(entry, func(path string, d fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			to := filepath.Join(dir, path[len(entry):])
			if d.IsDir() {
				return os.MkdirAll(to, 0o755)
			}
			if err := os.Link(path, to); err != nil && !os.IsExist(err) {
				return err
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
