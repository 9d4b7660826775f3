package doctor

import (
	"encoding/json"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	"rules_cudaext/toolchains/schema"
)

// Table returns the diagnosis for people: each choice, with its reason below it.
func Table(diagnosis *schema.Diagnosis) string {
	var text strings.Builder
	for _, reason := range diagnosis.GetReasons() {
		fmt.Fprintf(&text, "%-14s %s\n%-14s   %s\n", reason.GetSubject(), reason.GetChoice(), "", reason.GetWhy())
	}
	for _, warning := range diagnosis.GetWarnings() {
		fmt.Fprintf(&text, "\nwarning: %s\n", warning)
	}
	for _, refusal := range diagnosis.GetRefusals() {
		fmt.Fprintf(&text, "\nerror: %s\n", refusal)
	}
	return text.String()
}

// JSON returns the diagnosis for programs.
func JSON(diagnosis *schema.Diagnosis) (string, error) {
	data, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(diagnosis)
	if err != nil {
		return "", err
	}
	// protojson varies its own spacing on purpose.
	data, err = json.MarshalIndent(json.RawMessage(data), "", "  ")
	return string(data) + "\n", err
}
