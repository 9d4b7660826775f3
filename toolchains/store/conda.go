package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"rules_cudaext/toolchains/schema"
)

// ErrNoSolution says that micromamba reached the channel, and found no packages that fit.
var ErrNoSolution = errors.New("conda-forge has no such packages")

// Micromamba runs a command that acts on a throw-away environment made from conda-forge alone,
// and returns what it prints. The user's own settings apply, such as mirrors and credentials.
func Micromamba(ctx context.Context, scratch, subdir string, env []string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "micromamba", append([]string{
		"create", "--yes", "--json", "--override-channels", "--channel=conda-forge",
		"--platform=" + subdir, "--prefix=" + filepath.Join(scratch, "env"),
	}, args...)...)
	// The solver otherwise asks this machine, which need not be the one that the packages are for.
	cmd.Env = slices.Concat(os.Environ(), []string{"CONDA_OVERRIDE_GLIBC=2.28"}, env)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if cmd.Err != nil {
		return nil, fmt.Errorf("packages from conda-forge need micromamba on PATH: %w", err)
	} else if err != nil {
		var report struct {
			Log      []struct{ Message string } `json:"log_history"`
			Problems []string                   `json:"solver_problems"`
		}
		_ = json.Unmarshal(output, &report) // Without a report, there is still the exit status.
		if report.Problems != nil {
			return nil, fmt.Errorf("%w: %s", ErrNoSolution, strings.Join(report.Problems, "; "))
		}
		for _, entry := range report.Log {
			stderr.WriteString(entry.Message + "\n")
		}
		return nil, fmt.Errorf("micromamba %s: %w\n%s", strings.Join(args, " "), err, strings.TrimSpace(stderr.String()))
	}
	return output, nil
}

// Conda returns the folder in which each package is unpacked. Subdir is conda's platform name.
func (s Store) Conda(ctx context.Context, subdir string, packages []*schema.Package) ([]string, error) {
	missing := func() []*schema.Package {
		return slices.DeleteFunc(slices.Clone(packages), func(p *schema.Package) bool { return s.has(p.GetSha256()) })
	}
	if len(missing()) > 0 {
		err := s.exclusively(ctx, "conda", func(scratch string) error { return s.downloadConda(ctx, scratch, subdir, missing()) })
		if err != nil {
			return nil, err
		}
	}
	entries := make([]string, len(packages))
	for i, p := range packages {
		entries[i] = s.Path(p.GetSha256())
	}
	return entries, nil
}

// condaStem is a package's file name without its extension: name-version-build.
func condaStem(p *schema.Package) string {
	return strings.TrimSuffix(strings.TrimSuffix(p.GetFile(), ".conda"), ".tar.bz2")
}

func (s Store) downloadConda(ctx context.Context, scratch, subdir string, packages []*schema.Package) error {
	if len(packages) == 0 {
		return nil
	}
	args := []string{"--download-only", "--no-deps"}
	var names []string
	for _, p := range packages {
		names = append(names, p.GetName())
		build := strings.TrimPrefix(condaStem(p), p.GetName()+"-"+p.GetVersion()+"-")
		args = append(args, p.GetName()+"=="+p.GetVersion()+"="+build)
	}
	Progress("downloading from conda-forge: %s", strings.Join(names, ", "))
	if _, err := Micromamba(ctx, scratch, subdir, []string{"CONDA_PKGS_DIRS=" + filepath.Join(scratch, "pkgs")}, args...); err != nil {
		return err
	}
	// micromamba files each download under its channel's address, unpacked beside the archive.
	archives := map[string]string{}
	err := filepath.WalkDir(filepath.Join(scratch, "pkgs"), func(path string, d os.DirEntry, err error) error {
		if err == nil && d.IsDir() && slices.ContainsFunc(packages, func(p *schema.Package) bool { return condaStem(p) == d.Name() }) {
			archives[d.Name()] = filepath.Dir(path)
			return filepath.SkipDir
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, p := range packages {
		dir := archives[condaStem(p)]
		hash, err := hashFile(filepath.Join(dir, p.GetFile()))
		if err != nil {
			return fmt.Errorf("micromamba did not deliver %s: %w", p.GetFile(), err)
		}
		if hash != p.GetSha256() {
			return fmt.Errorf("%s has SHA-256 %s, but the lock says %s.\nCheck the mirror that micromamba uses; if the change is intended, run `cudaext lock` again", p.GetFile(), hash, p.GetSha256())
		}
		if err := os.Rename(filepath.Join(dir, condaStem(p)), s.Path(hash)); err != nil {
			return err
		}
	}
	return nil
}
