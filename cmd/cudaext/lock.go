package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"rules_cudaext/internal/cli"
	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/lock"
	"rules_cudaext/toolchains/locker"
	"rules_cudaext/toolchains/schema"
)

type lockOptions struct {
	cuda, gcc, python, headers, requirements string
	source, redistURL, match, oldestPython   string
	platforms                                []string
}

func init() {
	var options lockOptions
	var out string
	cmd := &cobra.Command{
		Use:   "lock",
		Short: "Resolve a toolkit, a compiler or Python packages to exact files and hashes",
		Long: `Resolve a toolkit, a compiler or Python packages to exact files and hashes.

Wheels are resolved with uv, and conda-forge's packages with micromamba. Each runs with your own
settings, so your mirrors apply. The lock holds no address.`,
		Example: `  cudaext lock --cuda=12.6 --out=cuda.lock
  cudaext lock --requirements=requirements.in --out=requirements.lock`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := options.run(cmd.Context())
			if err != nil {
				return err
			}
			if out != "" {
				return maybe.WriteFile(out, text, 0o644)
			}
			_, err = cmd.OutOrStdout().Write(text)
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.cuda, "cuda", "", "lock this CUDA `release`, such as 13.0")
	flags.StringVar(&options.gcc, "gcc", "", "lock this `version` of gcc, with a glibc 2.28 sysroot")
	flags.StringVar(&options.python, "python", "", "lock this `version` of the Python interpreter")
	flags.StringVar(&options.headers, "headers", "", "lock this header-only `package` of conda-forge, such as eigen=3.4")
	flags.StringVar(&options.requirements, "requirements", "", "lock the Python packages that this `file` lists")
	flags.StringVar(&options.source, "source", "", "with --cuda: wheels, conda or redist (default: wheels from CUDA 13, conda before)")
	flags.StringVar(&options.redistURL, "redist-url", toolchains.RedistURL, "with --source=redist: the `folder` that holds the manifests")
	flags.StringVar(&options.match, "match", "", "with --cuda: take the versions of NCCL and cuDNN from this requirements `lock`")
	flags.StringVar(&options.oldestPython, "oldest-python", "3.11", "with --requirements: the oldest `version` of Python to support")
	flags.StringSliceVar(&options.platforms, "platform", nil, "linux-x86_64, linux-aarch64 or windows-x86_64 (default: this machine's)")
	flags.StringVar(&out, "out", "", "write the lock to this `file` (default: standard output)")
	subjects := []string{"cuda", "gcc", "python", "headers", "requirements"}
	cmd.MarkFlagsOneRequired(subjects...)
	cmd.MarkFlagsMutuallyExclusive(subjects...)
	root.AddCommand(cmd)
}

func (o lockOptions) run(ctx context.Context) ([]byte, error) {
	platforms, err := o.targetPlatforms()
	if err != nil {
		return nil, err
	}
	var result *schema.Lock
	switch {
	case o.requirements != "" && len(platforms) > 1:
		return nil, cli.UsageError("--requirements takes one --platform")
	case o.requirements != "":
		return locker.Requirements(ctx, o.requirements, o.oldestPython, platforms[0])
	case o.gcc != "":
		result, err = locker.Compiler(ctx, o.gcc, platforms)
	case o.python != "":
		result, err = locker.Interpreter(ctx, o.python, platforms)
	case o.headers != "":
		result, err = locker.Headers(ctx, o.headers, platforms)
	default:
		result, err = o.toolkit(ctx, platforms)
	}
	if err != nil {
		return nil, err
	}
	return lock.Format(result), nil
}

func (o lockOptions) targetPlatforms() ([]toolchains.Platform, error) {
	if len(o.platforms) == 0 {
		host, err := toolchains.HostPlatform()
		return []toolchains.Platform{host}, err
	}
	platforms := make([]toolchains.Platform, len(o.platforms))
	errs := make([]error, len(o.platforms))
	for i, name := range o.platforms {
		platforms[i], errs[i] = toolchains.FindPlatform(name)
	}
	return platforms, errors.Join(errs...)
}

func (o lockOptions) toolkit(ctx context.Context, platforms []toolchains.Platform) (*schema.Lock, error) {
	source := schema.Source_WHEELS
	switch o.source {
	case "redist":
		return locker.Redist(ctx, o.cuda, o.redistURL, platforms)
	case "conda":
		source = schema.Source_CONDA
	case "":
		if toolchains.ParseVersion(o.cuda).Part(0) < 13 {
			source = schema.Source_CONDA
		}
	case "wheels":
	default:
		return nil, cli.UsageError(fmt.Sprintf("--source is %q; it takes wheels, conda or redist", o.source))
	}
	pins := map[string]string{}
	if o.match != "" {
		requirements, err := lock.ReadRequirements(o.match)
		if err != nil {
			return nil, err
		}
		for _, pin := range requirements.Pins {
			pins[pin.Name] = pin.Version
		}
	}
	return locker.Toolkit(ctx, o.cuda, source, platforms, pins, func(text string) { fmt.Fprintln(os.Stderr, "warning:", text) })
}
