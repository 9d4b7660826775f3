package plan

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// Directives are the names of the directives.
var Directives = []string{"cuda_define", "cuda_group", "cuda_include", "cuda_module", "cuda_option", "cuda_third_party"}

// Settings are the directives in force in a folder.
type Settings struct {
	group      string // "", "folder", "file" or "tree"
	groupDir   string // where it was set
	includes   []string
	defines    []string
	thirdParty []string
	modules    map[string]string // by the file that defines the module, or the folder above it
	ccOff      bool              // the C++ language was told not to generate
	options    map[string]string
}

var dottedName = regexp.MustCompile(`^[\pL_][\pL\d_]*(\.[\pL_][\pL\d_]*)*$`)

func (t *Tree) readSettings(inherited *Settings, d *Dir) *Settings {
	if d.File == nil {
		return inherited
	}
	s := *inherited
	for _, directive := range d.File.Directives {
		if directive.Key == "cc_generate" {
			s.ccOff = directive.Value == "false"
		}
		if !slices.Contains(Directives, directive.Key) {
			continue
		}
		words, err := shellquote.Split(directive.Value)
		problem := ""
		if err != nil {
			problem = err.Error()
		} else {
			problem = s.apply(d.Rel, directive.Key, words)
		}
		if problem != "" {
			t.Notef(path.Join(d.Rel, path.Base(d.File.Path)), "bad-directive", "`# gazelle:%s %s` is ignored: %s", directive.Key, directive.Value, problem)
		}
	}
	return &s
}

func with(m map[string]string, key, value string) map[string]string {
	out := map[string]string{}
	maps.Copy(out, m)
	out[key] = value
	return out
}

// apply takes one directive, or says what is wrong with it. A list with no value is emptied.
func (s *Settings) apply(dir, key string, words []string) string {
	extend := func(list *[]string) {
		if *list = slices.Concat(*list, words); len(words) == 0 {
			*list = nil
		}
	}
	switch key {
	case "cuda_define":
		extend(&s.defines)
	case "cuda_include", "cuda_third_party":
		for i, word := range words {
			var inside bool
			if words[i], inside = Join(dir, word); !inside {
				return word + " is outside the workspace; name a folder relative to this one"
			}
		}
		extend(map[string]*[]string{"cuda_include": &s.includes, "cuda_third_party": &s.thirdParty}[key])
	case "cuda_group":
		if len(words) != 1 || !slices.Contains([]string{"folder", "file", "tree"}, words[0]) {
			return "the value is folder, file or tree"
		}
		s.group, s.groupDir = words[0], dir
	case "cuda_module":
		if len(words) == 0 || len(words) > 2 || !dottedName.MatchString(words[0]) {
			return "the value is a dotted import name, and then perhaps the file that defines the module"
		}
		file, _ := Join(append([]string{dir}, words[1:]...)...)
		s.modules = with(s.modules, file, words[0])
	case "cuda_option":
		for _, word := range words {
			name, value, ok := strings.Cut(word, "=")
			if !ok {
				return "each value is NAME=VALUE"
			}
			s.options = with(s.options, name, value)
		}
	}
	return ""
}
