package wheel

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
)

//go:embed loader.py
var loaderSource string

// loaderMinor is N of the oldest Python 3.N that runs the loader.
const loaderMinor = 8

// loaderSettings are the fields of the loader's class Build.
type loaderSettings struct {
	File      string            `json:"file"`
	CUDA      int               `json:"cuda"`
	Preload   []string          `json:"preload,omitempty"`
	Releases  map[string]string `json:"releases,omitempty"`
	Libraries map[string]string `json:"libraries,omitempty"`
	Folders   []string          `json:"folders,omitempty"`
}

// add records a library, what to install to get it, and its folders in site-packages.
func (s *loaderSettings) add(library, remedy string, folders ...string) {
	if s.Libraries == nil {
		s.Libraries = map[string]string{}
	}
	s.Libraries[library] = remedy
	for _, folder := range folders {
		if !slices.Contains(s.Folders, folder) {
			s.Folders = append(s.Folders, folder)
		}
	}
}

func (s *loaderSettings) source() string {
	// JSON with only strings, numbers, lists and objects is also Python. Encoding those cannot fail.
	settings, _ := json.MarshalIndent(s, "", "    ")
	return fmt.Sprintf("%s\n\nload(__name__, __file__, Build(**%s))\n", loaderSource, settings)
}
