package portability

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

func (f Finding) String() string { return fmt.Sprintf("%v: %s: %s", f.Location, f.Rule, f.Message) }

// WriteText prints one finding a line.
func WriteText(w io.Writer, findings []Finding) error {
	out := bufio.NewWriter(w)
	for _, f := range findings {
		fmt.Fprintln(out, f)
	}
	return out.Flush()
}

type object = map[string]any

// WriteJSON prints an object whose "findings" is the list.
func WriteJSON(w io.Writer, findings []Finding) error {
	return writeIndented(w, object{"findings": append([]Finding{}, findings...)})
}

// WriteSARIF prints a SARIF 2.1.0 log.
func WriteSARIF(w io.Writer, findings []Finding) error {
	var rules []object
	for _, rule := range slices.Sorted(maps.Keys(summaries)) {
		rules = append(rules, object{"id": rule, "shortDescription": object{"text": summaries[rule]}})
	}
	results := []object{}
	for _, f := range findings {
		text := strings.NewReplacer("{", "{{", "}", "}}").Replace(f.Message) // SARIF reads braces as placeholders.
		result := object{"ruleId": f.Rule, "level": "error", "message": object{"text": text}, "locations": f.sarif()}
		if f.Related != nil {
			result["relatedLocations"] = f.Related.sarif()
		}
		results = append(results, result)
	}
	return writeIndented(w, object{"version": "2.1.0", "runs": []object{{
		"tool":       object{"driver": object{"name": "cudaext", "rules": rules}},
		"columnKind": "unicodeCodePoints",
		"results":    results,
	}}})
}

func (l Location) sarif() []object {
	uri := url.URL{Path: filepath.ToSlash(l.Path)}
	if filepath.IsAbs(l.Path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return []object{{"physicalLocation": object{
		"artifactLocation": object{"uri": uri.String()},
		"region":           object{"startLine": l.Line, "startColumn": l.character},
	}}}
}

func writeIndented(w io.Writer, v any) error {
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	e.SetEscapeHTML(false)
	return e.Encode(v)
}
