package linkcheck

import (
	"slices"
	"strings"
)

// hasFlag says whether one of the words is part of a link flag.
func (l *Link) hasFlag(words ...string) bool {
	text := strings.Join(l.Flags, "\n")
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// dropsDeadCode says that a fault in code that nothing uses may not stop the linker.
func (l *Link) dropsDeadCode() bool { return l.hasFlag("--gc-sections") }

// languageLibraries come with the C and C++ toolchain.
var languageLibraries = []string{"c", "m", "dl", "rt", "pthread", "util", "atomic", "gcc", "gcc_s", "gcc_eh", "stdc++", "stdc++fs", "c++", "c++abi", "unwind"}

// hasUnseenLibraries says whether the flags bring code that is not among the inputs.
func (l *Link) hasUnseenLibraries() bool {
	for _, flag := range l.Flags {
		for word := range strings.SplitSeq(flag, ",") {
			name, isLibrary := strings.CutPrefix(word, "-l")
			name = strings.TrimSuffix(strings.TrimPrefix(name, ":lib"), ".a")
			isFile := strings.HasSuffix(word, ".a") || strings.HasSuffix(word, ".o") || strings.Contains(word, ".so") || strings.HasPrefix(word, "@")
			if isLibrary && !slices.Contains(languageLibraries, name) || !isLibrary && isFile {
				return true
			}
		}
	}
	return false
}

// flagValues returns the values of an option that is written "-Lvalue" or "-L value", also after -Wl.
func (l *Link) flagValues(option string) []string {
	words := strings.FieldsFunc(strings.Join(l.Flags, ","), func(r rune) bool { return r == ',' })
	var values []string
	for i, word := range words {
		if word == option && i+1 < len(words) {
			values = append(values, words[i+1])
		} else if value, ok := strings.CutPrefix(word, option); ok {
			values = append(values, strings.TrimPrefix(value, "="))
		}
	}
	return values
}
