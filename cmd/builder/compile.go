package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"rules_cudaext/internal/cli"
	"rules_cudaext/internal/compile"
	"rules_cudaext/toolchains/schema"
)

// compileArgs are the flags of all compile steps. cuda/private/actions says which step gets which.
type compileArgs struct {
	compile.Unit
	resolution, arch, phase    string
	in, out, stub              string
	images                     map[string]string
	objects, archives, runtime []string
}

func init() {
	for name, run := range map[string]func(context.Context, *compileArgs) error{
		"preprocess": func(ctx context.Context, a *compileArgs) error { return a.Preprocess(ctx, a.arch, a.out) },
		"frontend":   func(ctx context.Context, a *compileArgs) error { return a.Frontend(ctx, a.in, a.out) },
		"device":     func(ctx context.Context, a *compileArgs) error { return a.Device(ctx, a.arch, a.in, a.out, a.stub) },
		"ptxas":      func(ctx context.Context, a *compileArgs) error { return a.Ptxas(ctx, a.arch, a.in, a.out) },
		"host":       func(ctx context.Context, a *compileArgs) error { return a.Host(ctx, a.in, a.stub, a.out) },
		"assemble":   func(ctx context.Context, a *compileArgs) error { return a.Assemble(ctx, a.in, a.images, a.out) },
		"plain":      func(ctx context.Context, a *compileArgs) error { return a.Plain(ctx, a.phase, a.out) },
		"cxx":        func(ctx context.Context, a *compileArgs) error { return a.CXX(ctx, a.out) },
		"device-link": func(ctx context.Context, a *compileArgs) error {
			return a.DeviceLink(ctx, a.objects, a.archives, a.runtime, a.out)
		},
	} {
		root.AddCommand(newCompileStep(name, run))
	}
}

func newCompileStep(name string, run func(context.Context, *compileArgs) error) *cobra.Command {
	a := &compileArgs{Unit: compile.Unit{Resolution: &schema.Resolution{}, Diagnostics: os.Stderr}}
	cmd := &cobra.Command{
		Use:   name,
		Short: "Run one step of a compilation",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			message, err := os.ReadFile(a.resolution)
			if err != nil {
				return err
			}
			if err := proto.Unmarshal(message, a.Resolution); err != nil {
				return fmt.Errorf("%s: %w", a.resolution, err)
			}
			if err = run(cmd.Context(), a); errors.Is(err, compile.ErrFailed) {
				return cli.Exit(1)
			}
			return err
		},
	}
	f := cmd.Flags()
	f.StringVar(&a.resolution, "resolution", "", "the file that resolve wrote")
	f.StringVar(&a.Source, "source", "", "the user's source file")
	f.StringVar(&a.ID, "id", "", "a name that no other compilation has")
	f.StringArrayVar(&a.Copts, "copt", nil, "an option for nvcc")
	f.StringArrayVar(&a.HostCopts, "host-copt", nil, "an option for the host compiler")
	f.Int32Var(&a.Standard, "standard", 0, "the oldest C++ standard that dependencies accept")
	f.StringSliceVar(&a.Archs, "archs", nil, "all architectures of the compilation")
	f.BoolVar(&a.RDC, "rdc", false, "make relocatable device code")
	f.BoolVar(&a.Gcov, "gcov", false, "count the lines of host code, and write gcov's notes beside the object")
	f.StringArrayVar(&a.Defines, "define", nil, "a macro")
	f.StringArrayVar(&a.QuoteIncludes, "quote-include", nil, "a folder for -iquote")
	f.StringArrayVar(&a.Includes, "include", nil, "a folder for -I")
	f.StringArrayVar(&a.SystemIncludes, "system-include", nil, "a folder for -isystem")
	f.StringArrayVar(&a.OwnFiles, "own", nil, "a file of the target itself")
	f.StringArrayVar(&a.Declared, "declared", nil, "a header of the main repository that may be included")
	f.StringVar((*string)(&a.Pruning), "prune", string(compile.PruneOn), "true, false or strict")
	f.StringVar(&a.arch, "arch", "", "the architecture of this step")
	f.StringVar(&a.phase, "phase", "-c", "what nvcc makes")
	f.StringVar(&a.in, "in", "", "the step's input")
	f.StringVar(&a.out, "out", "", "the step's output")
	f.StringVar(&a.stub, "stub", "", "the launch stub")
	f.StringToStringVar(&a.images, "image", nil, "ARCH=FILE: device code to pack")
	f.StringArrayVar(&a.objects, "object", nil, "an object with relocatable device code")
	f.StringArrayVar(&a.archives, "archive", nil, "a prebuilt archive that may hold relocatable device code")
	f.StringArrayVar(&a.runtime, "device-runtime", nil, "the device runtime's archive")
	return cmd
}
