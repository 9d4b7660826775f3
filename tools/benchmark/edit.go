package main

import (
	"context"
	"errors"
	"os"
	"slices"

	"rules_cudaext/internal/cxx"
	"rules_cudaext/internal/cxx/decl"
)

// editKernel puts statement at the start of the first kernel in the largest source that has one.
func (b *ours) editKernel(ctx context.Context, statement string) error {
	compiles, err := b.actions(ctx, "CudaAssemble")
	if err != nil {
		return err
	}
	var file string
	var edited []byte
	for _, compile := range compiles {
		name := b.Absolute(compile.Value("source"))
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		outline := decl.Parse(cxx.Lex(text))
		i := slices.IndexFunc(outline.Decls, func(d decl.Decl) bool { return d.Flags.Has(decl.Global) && !d.Body.Empty() })
		if i >= 0 && len(text)+len(statement) > len(edited) {
			brace := outline.Tokens[outline.Decls[i].Body.Start-1]
			file, edited = name, slices.Insert(text, int(brace.End), []byte(statement)...)
		}
	}
	if file == "" {
		return errors.New("no source defines a kernel to edit; leave kernel-edit and kernel-grow out of --scenarios")
	}
	return os.WriteFile(file, edited, 0o644)
}
