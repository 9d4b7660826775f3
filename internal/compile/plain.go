package compile

import (
	"context"
	"slices"

	"rules_cudaext/toolchains/schema"
)

// Plain compiles the source with one call of the device compiler. phase is nvcc's -c, -ptx, -cubin
// or -fatbin.
func (u *Unit) Plain(ctx context.Context, phase, output string) error {
	return u.withJob(output, func(j *job) error { return j.report(j.plain(ctx, phase, output)) })
}

func (j *job) plain(ctx context.Context, phase, output string) error {
	if j.Resolution.GetClangFlags() != nil {
		return j.clang(ctx, phase, output)
	}
	// nvcc derives the module id from this path, which is otherwise the source's absolute one.
	path := "--orig_src_path_name=" + j.moduleID()
	argv, err := j.nvcc("-Xcudafe="+path, "-Xcicc="+path, phase, j.Source, "-o", output)
	if err != nil {
		return err
	}
	if j.takesSeed(ctx) {
		argv = append(argv, "-frandom-seed="+j.moduleID())
	}
	return j.runChecked(ctx, argv)
}

// takesSeed reports whether nvcc can be told to name anonymous namespaces alike in every run.
func (j *job) takesSeed(ctx context.Context) bool {
	_, err := j.output(ctx, j.Resolution.GetNvcc(), "-frandom-seed=1", "--version")
	return err == nil
}

// CXX compiles a C++ file that has no device code, pruned like the others.
func (u *Unit) CXX(ctx context.Context, object string) error {
	if u.msvc() {
		return u.throughNvcc(ctx, object)
	}
	return u.withJob(object, func(j *job) error {
		compiler := []string{j.Resolution.GetHostCompiler()}
		flags, err := j.cxxFlags()
		if err != nil {
			return err
		}
		// The target's own flags come last, so that its -U beats a dependency's -D.
		whole := slices.Concat(compiler, j.preprocessorFlags(), flags)
		plain := func() error { return j.runChecked(ctx, append(whole, "-c", j.Source, "-o", object)) }
		if j.Pruning == PruneOff {
			return j.report(plain())
		}
		text := j.path("pruned.ii")
		if err := j.runChecked(ctx, append(whole, "-E", j.Source, "-o", text)); err != nil {
			return j.report(err)
		}
		if j.Resolution.GetCompiler().GetFamily() == schema.Compiler_CLANG {
			flags = append(flags, "-Qunused-arguments")
		}
		cause := j.prune(text, text, false)
		if cause == nil {
			cause = j.run(ctx, slices.Concat(compiler, flags, []string{"-c", text, "-o", object})...)
		}
		if !canFallBack(cause) {
			return j.report(cause)
		}
		return j.fallBack(cause, plain)
	})
}

// throughNvcc has nvcc hand a C++ file to MSVC, and so spell MSVC's options and list the headers.
func (u *Unit) throughNvcc(ctx context.Context, object string) error {
	o, err := u.options()
	if err != nil {
		return err
	}
	host := *u
	host.Copts, host.RDC, host.Standard = nil, false, o.standard
	return host.withJob(object, func(j *job) error {
		argv, err := j.nvcc("-x", "c++", "-c", j.Source, "-o", object)
		if err != nil {
			return err
		}
		return j.report(j.runChecked(ctx, argv))
	})
}
