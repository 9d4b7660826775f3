package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"rules_cudaext/internal/cli"
	"rules_cudaext/internal/portability"
)

// portabilityAdvice says, for each level, what the findings are and how to change that.
var portabilityAdvice = map[string]string{
	"warn":    "These are warnings; --@rules_cudaext//cuda:portability=error or =off changes that.",
	"error":   "These are errors because --@rules_cudaext//cuda:portability is error.",
	"windows": "These are errors because the target platform is Windows; --@rules_cudaext//cuda:portability=off skips the check.",
}

func init() {
	opt := portability.Options{Platform: portability.All, Target: true}
	var level, out string
	var dependencies []string
	cmd := &cobra.Command{
		Use:   "portability",
		Short: "Run the portability rules on one target",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if portabilityAdvice[level] == "" {
				return cli.UsageError(fmt.Sprintf("--level is %q: use warn, error or windows", level))
			}
			if level == "windows" {
				opt.Platform = portability.Windows
			}
			opt.Dependencies = map[int][]string{}
			for _, dependency := range dependencies {
				number, path, _ := strings.Cut(dependency, "=")
				i, err := strconv.Atoi(number)
				if err != nil {
					return cli.UsageError(fmt.Sprintf("--dependency is %q, not NUMBER=FILE", dependency))
				}
				opt.Dependencies[i] = append(opt.Dependencies[i], path)
			}

			findings, err := portability.Check(opt)
			var report strings.Builder
			if err = errors.Join(err, portability.WriteText(&report, findings)); err != nil {
				fmt.Fprintln(&report, err)
			}
			if report.Len() > 0 {
				cmd.PrintErrf("%s%s\n'bazel run @rules_cudaext//tools:cudaext -- check --fix .' mends what it safely can, and "+
					"'// cudaext:ignore RULE' silences a line.\n", &report, portabilityAdvice[level])
				if level != "warn" {
					return cli.Exit(1)
				}
			}
			return os.WriteFile(out, []byte(report.String()), 0o666)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&level, "level", "", "warn, error, or windows for a Windows target")
	flags.StringVar(&out, "out", "", "where to write the findings")
	flags.StringArrayVar(&opt.Paths, "source", nil, "a file of the target")
	flags.StringArrayVar(&dependencies, "dependency", nil, "NUMBER=FILE: a file of that direct dependency, or of one below it")
	root.AddCommand(cmd)
}
