package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"rules_cudaext/internal/cli"
	"rules_cudaext/internal/gpurun/machine"
	"rules_cudaext/internal/workspace"
)

func init() {
	var opt workspace.Options
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Make a CUDA project a Bazel workspace",
		Long: `Adds what DIR lacks of MODULE.bazel, a //:gazelle target, .bazelrc, user.bazelrc and .gitignore.
It creates files and appends to them, and changes no line that is there.

By default the toolkit and a Python environment with torch come from the shipped locks.`,
		Example: `  cudaext init .
  cudaext init --toolkit=/usr/local/cuda --python=.venv/bin/python .
  cudaext init --no-python --toolkit=13.0 kernels`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			if err := completeInitOptions(cmd.Context(), dir, &opt); err != nil {
				return err
			}
			result, err := workspace.Init(dir, opt)
			for _, change := range result.Changes {
				verb := "added to"
				if change.Created {
					verb = "created"
				}
				fmt.Printf("%-8s %s\n", verb, filepath.Join(dir, change.Name))
			}
			if err != nil {
				return err
			}
			if len(result.Changes) == 0 {
				fmt.Printf("%s lacks nothing.\n", dir)
			}
			for _, note := range result.Notes {
				fmt.Println(note)
			}
			fmt.Println("Next, in that folder: bazel run //:gazelle && bazel test //...")
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opt.RulesPath, "rules", "", "take the rules from the checkout in `DIR` (default: this release, or the checkout that built this program)")
	flags.StringVar(&opt.Toolkit, "toolkit", "", "a CUDA `VERSION` to download, or the folder of an installed toolkit (default: what torch was built with)")
	flags.StringVar(&opt.Interpreter, "python", "", "use the existing environment of the interpreter at `PATH`")
	flags.StringVar(&opt.Requirements, "requirements", "", "install Python packages from the hash-locked `FILE`, which lies in DIR")
	flags.BoolVar(&opt.NoPython, "no-python", false, "set up no Python environment")
	flags.StringVar(&opt.Archs, "archs", "", "the architecture `LIST` for user.bazelrc (default: this machine's GPU, else "+archWithoutGPU+")")
	cmd.MarkFlagsMutuallyExclusive("python", "requirements", "no-python")
	root.AddCommand(cmd)
}

// archWithoutGPU is known to every supported toolkit, has bfloat16, and runs on all newer GPUs.
const archWithoutGPU = "8.0+PTX"

// completeInitOptions checks the flags, makes their paths absolute and fills in the defaults.
func completeInitOptions(ctx context.Context, dir string, opt *workspace.Options) (err error) {
	if opt.RulesPath != "" {
		if opt.RulesPath, err = filepath.Abs(opt.RulesPath); err != nil {
			return err
		}
		if !isCheckout(opt.RulesPath) {
			return fmt.Errorf("--rules: %s is no checkout of rules_cudaext: it lacks cuda/extensions.bzl", opt.RulesPath)
		}
	} else if version != "development" {
		opt.RulesVersion = version
	} else if _, source, _, _ := runtime.Caller(0); filepath.IsAbs(source) {
		if checkout := filepath.Join(source, "../../.."); isCheckout(checkout) {
			opt.RulesPath = checkout
		}
	}

	if info, statErr := os.Stat(opt.Toolkit); statErr == nil && info.IsDir() {
		if opt.Toolkit, err = filepath.Abs(opt.Toolkit); err != nil {
			return err
		}
	} else if strings.Trim(opt.Toolkit, "0123456789.") != "" {
		return fmt.Errorf("--toolkit: %q is neither a folder nor a version such as 13.0", opt.Toolkit)
	}

	if opt.Interpreter != "" {
		// A virtual environment's interpreter is a link, and works only under the link's name.
		if opt.Interpreter, err = exec.LookPath(opt.Interpreter); err != nil {
			return fmt.Errorf("--python: %w", err)
		}
		if opt.Interpreter, err = filepath.Abs(opt.Interpreter); err != nil {
			return err
		}
	}
	if opt.Requirements != "" {
		if opt.Requirements, err = workspace.Label(dir, opt.Requirements); err != nil {
			return fmt.Errorf("--requirements: %w", err)
		}
	}

	if strings.ContainsAny(opt.Archs, "\r\n") {
		return cli.UsageError("--archs: a list is one line, such as sm_80,sm_90")
	}
	if opt.Archs == "" {
		opt.Archs = archWithoutGPU
		if driver, err := machine.Local().Query(ctx); err == nil && len(driver.GPUs) > 0 {
			opt.Archs = driver.GPUs[0].Arch()
		}
	}
	return nil
}

func isCheckout(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "cuda", "extensions.bzl"))
	return err == nil
}
