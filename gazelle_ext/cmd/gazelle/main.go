// Command gazelle is Gazelle with the CUDA language alone. It needs no Bazel.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/bazel-contrib/bazel-gazelle/v2/cmd/gazelle/update"
	"github.com/bazelbuild/bazel-gazelle/language"

	"rules_cudaext/gazelle_ext"
)

// firstCollection is the memory in use at which garbage is first collected.
const firstCollection = 192 << 20

// deferCollection skips the early collections. They free little, since Gazelle keeps every BUILD file that it parses.
func deferCollection() {
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(limit, firstCollection))
	runtime.AddCleanup(new(*int), func(percent int) {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}, percent)
}

func main() {
	deferCollection()
	log.SetPrefix("gazelle: ")
	log.SetFlags(0)
	dir := os.Getenv("BUILD_WORKSPACE_DIRECTORY") // set by `bazel run`
	var err error
	if dir == "" {
		dir, err = os.Getwd()
	}
	if err == nil {
		err = update.Run(context.Background(), []language.Language{gazelle_ext.NewLanguage()}, dir, os.Args[1:])
	}
	switch {
	case err == nil || errors.Is(err, flag.ErrHelp):
	case errors.Is(err, update.ErrDiff):
		os.Exit(1)
	default:
		log.Fatal(err)
	}
}
