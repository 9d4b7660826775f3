package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"rules_cudaext/toolchains"
	"rules_cudaext/toolchains/schema"
)

func init() {
	var facts, targetOS, targetCPU, out string
	pair := toolchains.Pair{Toolkit: &schema.Toolkit{}, CompilerOrigin: "Bazel's C++ toolchain"}
	cmd := &cobra.Command{
		Use:   "resolve",
		Short: "Check the toolkit against the C++ toolchain, and choose the flags",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := os.ReadFile(facts)
			if err != nil {
				return err
			}
			if err := prototext.Unmarshal(text, pair.Toolkit); err != nil {
				return fmt.Errorf("%s: %w", facts, err)
			}
			if pair.Platform, err = toolchains.FindPlatform(targetOS + "-" + targetCPU); err != nil {
				return err
			}
			resolution, err := toolchains.Probe(cmd.Context(), pair)
			if err != nil {
				return err
			}
			data, err := proto.MarshalOptions{Deterministic: true}.Marshal(resolution)
			if err != nil {
				return err
			}
			return os.WriteFile(out, data, 0o644)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&facts, "facts", "", "the toolkit's Toolkit message, as text")
	flags.StringVar(&pair.Nvcc, "nvcc", "", "path of nvcc")
	flags.StringVar(&pair.HostCompiler, "host-compiler", "", "path of the C++ compiler")
	flags.StringVar(&pair.Mode, "compilation-mode", "fastbuild", "fastbuild, dbg or opt")
	flags.BoolVar(&pair.Clang, "clang", false, "compile device code with the host compiler")
	flags.StringVar(&targetOS, "target-os", "linux", "linux or windows")
	flags.StringVar(&targetCPU, "target-cpu", "x86_64", "x86_64 or aarch64")
	flags.StringArrayVar(&pair.HostFlags, "host-flag", nil, "one flag of the C++ toolchain's command line")
	flags.StringVar(&out, "out", "", "where to write the Resolution")
	root.AddCommand(cmd)
}
