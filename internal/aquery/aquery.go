// Package aquery reads the actions that `bazel aquery` prints, and finds the files that they name.
package aquery

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// Flags make `bazel aquery` print what Parse reads.
var Flags = []string{"--output=jsonproto", "--noinclude_artifacts"}

// Action is one command of a build.
type Action struct {
	// Owner is the label of its target.
	Owner     string
	Mnemonic  string
	Arguments []string
}

// Parse reads the output of `bazel aquery`.
func Parse(output []byte) ([]Action, error) {
	var graph struct {
		Actions []struct {
			TargetID int
			Action
		}
		Targets []struct {
			ID    int
			Label string
		}
	}
	if err := json.Unmarshal(output, &graph); err != nil {
		return nil, fmt.Errorf("the output of `bazel aquery`: %w", err)
	}
	owners := map[int]string{}
	for _, target := range graph.Targets {
		owners[target.ID] = target.Label
	}
	actions := make([]Action, len(graph.Actions))
	for i, a := range graph.Actions {
		a.Owner = owners[a.TargetID]
		actions[i] = a.Action
	}
	return actions, nil
}

// Values returns those of one of the builder's flags, which have the form --flag=value.
func (a Action) Values(flag string) []string {
	var values []string
	for _, argument := range a.Arguments {
		if value, ok := strings.CutPrefix(argument, "--"+flag+"="); ok {
			values = append(values, value)
		}
	}
	return values
}

// Value returns that of a flag which the builder takes once, or "".
func (a Action) Value(flag string) string { return strings.Join(a.Values(flag), "") }

// Places are the folders that the paths in an action stand for.
type Places struct{ Workspace, OutputBase, Execroot string }

// Locate asks for each folder through info, which runs `bazel info`.
func Locate(info func(key string) ([]byte, error)) (Places, error) {
	var p Places
	for key, place := range map[string]*string{"workspace": &p.Workspace, "output_base": &p.OutputBase, "execution_root": &p.Execroot} {
		output, err := info(key)
		if err != nil {
			return p, err
		}
		*place = strings.TrimSuffix(string(output), "\n")
	}
	return p, nil
}

var bazelFolder = regexp.MustCompile(`^(external|bazel-out)/`)

// FromWorkspace makes a path of an action hold in the workspace's folder. It avoids the execution
// root's links to repositories, since each build keeps only those that it needs.
func (p Places) FromWorkspace(name string) string {
	switch bazelFolder.FindString(name) {
	case "external/":
		return filepath.Join(p.OutputBase, name)
	case "bazel-out/":
		return filepath.Join(p.Execroot, name)
	}
	return name
}

// Absolute makes a path of an action hold anywhere.
func (p Places) Absolute(name string) string {
	if name = p.FromWorkspace(name); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Workspace, name)
}
