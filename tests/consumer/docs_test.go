package consumer

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	fileName  = regexp.MustCompile(`^# (\S+)\n`)
)

// docs is the script command `docs PAGE`. It follows a page of docs/ from top to bottom: it runs
// each sh block, and appends each starlark or bazelrc block that begins with "# FILE" to that file.
func (s *site) docs(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: docs PAGE")
	}
	ran := false
	page := ts.ReadFile(filepath.Join(s.checkout, "docs", args[0]))
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		language, text := block[1], block[2]
		if language == "sh" {
			ts.Logf("%s", text)
			ts.Check(ts.Exec("bash", "-euo", "pipefail", "-c", text))
			ran = true
		} else if name := fileName.FindStringSubmatch(text); name != nil {
			file, err := os.OpenFile(ts.MkAbs(name[1]), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
			ts.Check(err)
			_, err = file.WriteString(text)
			ts.Check(err)
			ts.Check(file.Close())
		}
	}
	if !ran {
		ts.Fatalf("%s has no sh block", args[0])
	}
}
