package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// workspace is a scratch copy of a project, with a Bazel server of its own.
type workspace struct {
	*options
	scratch string
	// root holds MODULE.bazel, and pkg is the project's folder below it.
	root, pkg string
}

// command runs a program and returns its standard output. An error holds all that it printed.
func command(ctx context.Context, dir string, env []string, argv ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(os.Environ(), env...), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", strings.Join(argv, " "), err, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String()), nil
}

func (o *options) newWorkspace() (*workspace, error) {
	scratch, err := os.MkdirTemp("", "cudaext-bench-")
	return &workspace{options: o, scratch: scratch, root: filepath.Join(scratch, "workspace"), pkg: "."}, err
}

// adopt copies the workspace that folder is in, or else folder alone.
func (w *workspace) adopt(folder string) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	top := folder
	for dir := folder; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, "MODULE.bazel")) {
			top = dir
			break
		}
	}
	if w.pkg, err = filepath.Rel(top, folder); err != nil {
		return err
	}
	return os.CopyFS(w.root, sources{os.DirFS(top)})
}

// sources leaves out what is no part of a project: history, outputs and personal settings.
type sources struct{ fs.FS }

func (s sources) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.FS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return e.Type()&fs.ModeSymlink != 0 || slices.Contains([]string{".git", ".bundle", "user.bazelrc"}, e.Name())
	}), err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// generate does what a new user does, where the project has no Bazel files yet.
func (w *workspace) generate(ctx context.Context) error {
	if exists(filepath.Join(w.root, "MODULE.bazel")) {
		return nil
	}
	tools := os.Getenv("CUDAEXT_PREBUILT")
	if _, err := command(ctx, w.root, nil, filepath.Join(tools, "cudaext"), "init", "--rules="+w.checkout); err != nil {
		return err
	}
	_, err := command(ctx, w.root, nil, filepath.Join(tools, "gazelle"))
	return err
}

// run runs one Bazel command with no cache of action outputs.
func (w *workspace) run(ctx context.Context, verb string, args ...string) (string, error) {
	argv := []string{w.bazel, "--output_base=" + filepath.Join(w.scratch, "output"), verb}
	if verb == "build" || verb == "aquery" || verb == "info" {
		argv = append(argv, "--disk_cache=", "--remote_cache=", "--compilation_mode="+w.mode)
	}
	return command(ctx, w.root, nil, append(argv, args...)...)
}

func (w *workspace) close(ctx context.Context) error {
	var err error
	if exists(filepath.Join(w.scratch, "output")) {
		_, err = w.run(context.WithoutCancel(ctx), "clean", "--expunge")
	}
	return errors.Join(err, os.RemoveAll(w.scratch))
}
