package workspace

import (
	"strings"

	"github.com/kballard/go-shellquote"
)

// gazelle adds the //:gazelle target to the root package.
func (p *plan) gazelle() error {
	name := "BUILD.bazel"
	if !isFile(p.dir, name) && isFile(p.dir, "BUILD") {
		name = "BUILD"
	}
	f, err := p.open(name)
	if err != nil {
		return err
	}
	parsed, err := f.parse()
	if err != nil {
		return err
	}
	switch {
	case parsed.RuleNamed("gazelle") == nil:
		f.add("alias(\n    name = \"gazelle\",\n    actual = %s,\n    tags = [\"manual\"],\n)", quote(p.repo+"//tools:gazelle"))
	case !f.mentions("//tools:gazelle") && !f.mentions("//gazelle_ext"):
		p.note("%s has a //:gazelle of its own. Add \"%s//gazelle_ext\" to the languages of its gazelle_binary.", name, p.repo)
	}
	return nil
}

// bazelrc adds the shared flags, and a user.bazelrc with one architecture.
func (p *plan) bazelrc() error {
	shared, err := p.open(".bazelrc")
	if err != nil {
		return err
	}
	user, err := p.open("user.bazelrc")
	if err != nil {
		return err
	}
	if !shared.exists {
		shared.add("test --test_output=errors")
	}
	if !shared.mentions("skip_incompatible_explicit_targets") {
		shared.add("# Naming a GPU test on a machine with no GPU then skips it, as a pattern does.\ntest --skip_incompatible_explicit_targets")
	}
	if !shared.mentions("%workspace%/user.bazelrc") {
		shared.add("try-import %%workspace%%/user.bazelrc")
	}
	const archs = "//cuda:archs"
	if !shared.mentions(archs) && !user.mentions(archs) {
		user.add("# One architecture keeps local builds quick. Without this line, every GPU generation is built.\nbuild %s",
			shellquote.Join("--"+p.repo+archs+"="+p.opt.Archs))
	}
	return nil
}

func (p *plan) gitignore() error {
	f, err := p.open(".gitignore")
	if err != nil {
		return err
	}
	ignored := map[string]bool{}
	for line := range strings.Lines(f.text) {
		ignored[strings.TrimPrefix(strings.TrimSpace(line), "/")] = true
	}
	var lines []string
	for _, pattern := range []string{"bazel-*", "compile_commands.json", "user.bazelrc"} {
		if !ignored[pattern] {
			lines = append(lines, "/"+pattern)
		}
	}
	if len(lines) > 0 {
		f.add("%s", strings.Join(lines, "\n"))
	}
	return nil
}
