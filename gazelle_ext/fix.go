package gazelle_ext

import (
	"github.com/bazelbuild/bazel-gazelle/config"
	"github.com/bazelbuild/bazel-gazelle/rule"
)

func (l *cudaLanguage) Fix(c *config.Config, f *rule.File) {}
