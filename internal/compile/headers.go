package compile

import (
	"context"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"rules_cudaext/internal/prune"
)

var (
	// Where Bazel puts other repositories' files, and their outputs. The last form is that of
	// --experimental_sibling_repository_layout.
	elsewhere = regexp.MustCompile(`^(/|[A-Za-z]:|external/|bazel-out/[^/]+/bin/external/|\.\./)`)
	// A word of a Makefile rule, in which a backslash protects a blank or a hash.
	makeWord     = regexp.MustCompile(`(?:\\[ #]|[^\s\\])+`)
	makeUnescape = strings.NewReplacer(`\ `, " ", `\#`, "#", "$$", "$")
)

func pathSet(lists ...[]string) map[string]bool {
	set := map[string]bool{}
	for _, name := range slices.Concat(lists...) {
		set[name] = true
	}
	return set
}

// prune copies preprocessed text without what the source cannot reach in dependencies' headers:
// those from outside the main repository or from a system include folder, but not the target's own.
func (u *Unit) prune(from, to string, cuda bool) error {
	if u.Pruning == PruneOff {
		return os.Rename(from, to)
	}
	own := pathSet(u.OwnFiles, []string{u.Source})
	options := prune.Options{CUDA: cuda, Prunable: func(name string, system bool) bool {
		name = path.Clean(name)
		return !own[name] && (system || elsewhere.MatchString(name))
	}}
	var stats prune.Stats
	err := rewrite(from, to, func(text []byte) []byte {
		text, stats = prune.Prune(text, options)
		return text
	})
	if err == nil && stats.Skipped != "" {
		return gaveUp("pruning gave up: " + stats.Skipped)
	}
	return err
}

// runChecked runs a command that preprocesses the source, and refuses a header that no target
// declares. A sandbox hides such a header, but a build with no sandbox would go stale on it.
func (j *job) runChecked(ctx context.Context, argv []string) error {
	depfile := j.path("headers.d")
	if err := j.run(ctx, slices.Concat(argv, []string{"-MD", "-MF", depfile, "-MT", "target"})...); err != nil {
		return err
	}
	rule, err := os.ReadFile(depfile)
	if err != nil {
		return err
	}
	_, prerequisites, _ := strings.Cut(string(rule), ":")
	declared := pathSet(j.Declared, []string{j.Source})
	for _, word := range makeWord.FindAllString(prerequisites, -1) {
		if name := path.Clean(makeUnescape.Replace(word)); !declared[name] && !elsewhere.MatchString(name) {
			return fmt.Errorf("%s includes %s, which no dependency declares: add it to the target's srcs or hdrs, or add its library to deps", j.Source, name)
		}
	}
	return nil
}
