package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"cudaext": func() { os.Exit(run()) }})
}

func TestCheck(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/check"})
}
