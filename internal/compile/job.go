package compile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"rules_cudaext/internal/nvccplan"
)

// ErrFailed means that a compiler failed and its own diagnostics have been printed.
var ErrFailed = errors.New("compilation failed")

// toolError is a program that ran and failed, as opposed to trouble with the machine.
type toolError struct {
	tool   string
	output []byte
}

func (e *toolError) Error() string { return fmt.Sprintf("%s failed:\n%s", e.tool, e.output) }

// job is one action at work: a unit, a scratch folder and an environment.
type job struct {
	*Unit
	dir string
	env map[string]string
	// warnings is what the programs that succeeded have printed.
	warnings bytes.Buffer
}

// withJob calls work with a scratch folder that is named after output. That makes it private to
// the action, and the same on every machine, for its name can end up in debug information.
func (u *Unit) withJob(output string, work func(*job) error) error {
	j := &job{Unit: u, dir: output + ".tmp"}
	if err := os.RemoveAll(j.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(j.dir, 0o755); err != nil {
		return err
	}
	// Compilers take the working directory from PWD, and record it in line tables.
	j.env = map[string]string{"PATH": os.Getenv("PATH"), "TMPDIR": j.dir, "PWD": "/proc/self/cwd"}
	return errors.Join(work(j), os.RemoveAll(j.dir))
}

func (j *job) path(name string) string { return filepath.Join(j.dir, name) }

// output runs a program and returns all that it printed.
func (j *job) output(ctx context.Context, argv ...string) ([]byte, error) {
	// env looks the program up in the job's PATH, where exec would use ours. Windows has no env, and
	// there only nvcc is run, by its path.
	cmd := exec.CommandContext(ctx, "/usr/bin/env", argv...)
	if j.msvc() {
		cmd = exec.CommandContext(ctx, filepath.FromSlash(argv[0]), argv[1:]...)
	}
	cmd.Env = os.Environ()
	for name, value := range j.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	text, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if !killed.MatchString(exit.String()) && !killed.Match(text) {
			return nil, &toolError{filepath.Base(argv[0]), text}
		}
		return nil, fmt.Errorf("%s: %s was killed, perhaps for lack of memory; if so, lower --jobs: %w\n%s", j.Source, argv[0], err, text)
	}
	return text, err
}

// killed is how Go, gcc, clang and a shell say that a program was stopped from outside. That says
// nothing about the source, so it must not be cached as a marker.
var killed = regexp.MustCompile(`(?m)^signal: (killed|terminated|interrupt)$|(Killed|Terminated) signal terminated program|(error|execute command): Killed|^Killed$`)

func (j *job) run(ctx context.Context, argv ...string) error {
	text, err := j.output(ctx, argv...)
	j.warnings.Write(text)
	return err
}

// report prints the outcome of a job that has no fallback.
func (j *job) report(err error) error {
	if failure, ok := errors.AsType[*toolError](err); ok {
		_, _ = io.WriteString(j.Diagnostics, string(failure.output)+j.advice(failure.output))
		return ErrFailed
	}
	_, _ = io.WriteString(j.Diagnostics, j.warnings.String()+j.advice(j.warnings.Bytes()))
	return err
}

// nvcc is the command line for the job's unit, with its intermediate files in the scratch folder
// under fixed names.
func (j *job) nvcc(args ...string) ([]string, error) {
	flags, err := j.nvccFlags()
	return slices.Concat([]string{j.Resolution.GetNvcc()}, flags, []string{"--keep", "--keep-dir", j.dir}, args), err
}

// plan asks nvcc for its steps, and takes on the environment that they expect.
func (j *job) plan(ctx context.Context) (*nvccplan.Plan, error) {
	argv, err := j.nvcc("--dryrun", "-c", j.Source, "-o", j.path("object.o"))
	if err != nil {
		return nil, err
	}
	text, err := j.output(ctx, argv...)
	if err != nil {
		return nil, err
	}
	plan, err := nvccplan.Parse(string(text))
	if err != nil {
		return nil, err
	}
	maps.Copy(j.env, plan.Env)
	return plan, nil
}

// runFrontEnd runs cudafe++ or cicc on text, which stands in for the output of preprocess.
//
// nvcc has one of the two invent the module id, from the source's absolute path and contents, and
// makes the other wait for it. Given an id, they run side by side, and it is the same everywhere.
func (j *job) runFrontEnd(ctx context.Context, step, preprocess nvccplan.Step, text string) error {
	if err := os.WriteFile(step.Option("--module_id_file_name"), []byte(j.moduleID()), 0o644); err != nil {
		return err
	}
	step = step.Replace("--gen_module_id_file").Replace(preprocess.Option("-o"), text)
	if absolute := step.Option("--orig_src_path_name"); absolute != "" {
		step = step.Replace(absolute, j.Source)
	}
	return j.run(ctx, step...)
}

// rewrite copies a file through edit.
func rewrite(from, to string, edit func([]byte) []byte) error {
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, edit(text), 0o644)
}

// link makes the file at target readable at the place where a plan expects it.
func link(target, place string) error {
	absolute, err := filepath.Abs(target)
	if err != nil {
		return err
	}
	return os.Symlink(absolute, place)
}
