package cmake

import (
	"path"
	"regexp"
	"strings"

	"rules_cudaext/gazelle_ext/internal/spec"
)

var (
	templateVariable = regexp.MustCompile(`@[\w./+-]+@|\$\{[\w./+-]+\}`)
	templateDefine   = regexp.MustCompile(`(?m)#[ \t]*cmakedefine(01)?[ \t]+(\w+)([^\r\n]*)`)
)

// configureFile records what configure_file would replace in a template.
func (in *interpreter) configureFile(args arguments) {
	input, inside := spec.Rel(in.dir.rel, args.at(0))
	output := args.at(1)
	if !path.IsAbs(output) {
		output = path.Join(in.get("CMAKE_CURRENT_BINARY_DIR"), output)
	}
	if output == in.get("CMAKE_CURRENT_BINARY_DIR") || strings.HasSuffix(args.at(1), "/") {
		output = path.Join(output, path.Base(input))
	}
	output, written := spec.Rel("", output)
	_, open := spec.HoleOrigin(output)
	text, err := spec.ReadText(in.fsys, input)
	// A copy that an earlier build left in the source tree would clash with the output.
	if !inside || !written || open || err != nil || spec.Stat(in.fsys, "", output) != nil {
		return
	}
	t := spec.Template{Input: input, Output: output, Substitutions: map[string]string{}}
	value := func(reference string) string {
		if reference[0] == '$' && args.has("@ONLY") {
			return reference
		}
		value := in.get(strings.Trim(reference, "@${}"))
		if origin, open := spec.HoleOrigin(value); open {
			t.Doubts = spec.AppendNew(t.Doubts, origin)
		}
		return spec.Plain(value)
	}
	if !args.has("COPYONLY") {
		for _, reference := range templateVariable.FindAllString(string(text), -1) {
			if replacement := value(reference); replacement != reference {
				t.Substitutions[reference] = replacement
			}
		}
		for _, m := range templateDefine.FindAllStringSubmatch(string(text), -1) {
			switch on := !isFalse(in.get(m[2])); {
			case m[1] != "":
				t.Substitutions[m[0]] = "#define " + m[2] + " " + boolean(on)
			case on:
				t.Substitutions[m[0]] = "#define " + m[2] + templateVariable.ReplaceAllStringFunc(m[3], value)
			default:
				t.Substitutions[m[0]] = "/* #undef " + m[2] + " */"
			}
		}
	}
	in.project.Templates = append(in.project.Templates, t)
}
