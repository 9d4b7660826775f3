// Package nvccplan reads the commands that nvcc would run to compile one .cu file.
//
// The text of "nvcc --dryrun" is not a stable interface: the order of steps and of their
// arguments has changed between releases. So steps are recognised by their program and options,
// and are tied together by the files that one writes and the next reads. Anything else is
// ErrShape, and the caller compiles with one plain nvcc call.
package nvccplan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// ErrShape is the cause of every error about a plan that this package does not understand.
var ErrShape = errors.New("nvcc's plan has an unknown shape")

// Plan is the steps from one .cu file to its object file.
type Plan struct {
	// Env is what nvcc adds to the environment of its steps.
	Env map[string]string
	// Preprocess writes the text that Frontend reads.
	Preprocess Step
	// Frontend is cudafe++, which writes the host side as plain C++.
	Frontend Step
	// Devices has an entry for each virtual architecture, such as compute_90.
	Devices map[string]Device
	// Fatbinary packs the device code.
	Fatbinary Step
	// Host compiles Frontend's output, which includes a launch stub and the packed code.
	Host Step
}

// Device is the steps for one virtual architecture.
type Device struct {
	// Preprocess writes the text that Compile reads.
	Preprocess Step
	// Compile is cicc, which writes PTX and the launch stub.
	Compile Step
	// Assemble has a ptxas step for each real architecture, such as sm_90.
	Assemble map[string]Step
}

var assignment = regexp.MustCompile(`^([A-Za-z_][A-Za-z_0-9]*)=(.*)$`)

// Parse reads what "nvcc --dryrun -c" printed.
func Parse(text string) (*Plan, error) {
	plan := &Plan{Env: map[string]string{}, Devices: map[string]Device{}}
	steps := map[string][]Step{}
	for line := range strings.Lines(text) {
		line, ok := strings.CutPrefix(strings.TrimSpace(line), "#$ ")
		if !ok {
			continue
		}
		if m := assignment.FindStringSubmatch(line); m != nil {
			plan.Env[m[1]] = m[2]
			continue
		}
		words, err := shellquote.Split(line)
		if err != nil || len(words) == 0 {
			return nil, fmt.Errorf("%w: cannot read %q", ErrShape, line)
		}
		// The program is the one word in which nvcc itself uses a variable.
		words[0] = strings.Replace(words[0], "$CICC_PATH", plan.Env["CICC_PATH"], 1)
		kind := classify(words)
		if kind == "" {
			return nil, fmt.Errorf("%w: it runs %s", ErrShape, words[0])
		}
		steps[kind] = append(steps[kind], words)
	}
	if err := plan.connect(steps); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrShape, err)
	}
	return plan, nil
}

func classify(step Step) string {
	switch tool := step.Tool(); {
	case slices.Contains([]string{"cudafe++", "cicc", "ptxas", "fatbinary", "rm"}, tool):
		return tool
	case step.Has("-E"):
		return "preprocess"
	case step.Has("-c"):
		return "host"
	}
	return ""
}

func (p *Plan) connect(steps map[string][]Step) error {
	for kind, into := range map[string]*Step{"cudafe++": &p.Frontend, "fatbinary": &p.Fatbinary, "host": &p.Host} {
		if len(steps[kind]) != 1 {
			return fmt.Errorf("it has %d %s steps", len(steps[kind]), kind)
		}
		*into = steps[kind][0]
	}
	if len(steps["cicc"]) == 0 || len(steps["preprocess"]) != len(steps["cicc"])+1 {
		return fmt.Errorf("it preprocesses %d times for %d cicc steps", len(steps["preprocess"]), len(steps["cicc"]))
	}
	var err error
	if p.Preprocess, err = writerFor(p.Frontend, steps["preprocess"]); err != nil {
		return err
	}
	for _, cicc := range steps["cicc"] {
		device := Device{Compile: cicc, Assemble: map[string]Step{}}
		if device.Preprocess, err = writerFor(cicc, steps["preprocess"]); err != nil {
			return err
		}
		for _, ptxas := range steps["ptxas"] {
			// A ptxas step with no output only checks PTX that is shipped as text.
			if ptxas.Has(cicc.Option("-o")) && ptxas.Option("-o") != "" {
				device.Assemble[ptxas.Option("-arch")] = ptxas
			}
		}
		p.Devices[cicc.Option("-arch")] = device
	}
	return p.checkOptions()
}

// writerFor finds the one candidate whose output reader takes as an argument.
func writerFor(reader Step, candidates []Step) (Step, error) {
	i := slices.IndexFunc(candidates, func(s Step) bool { return reader.Has(s.Option("-o")) })
	if i < 0 {
		return nil, fmt.Errorf("no step writes the input of %s", reader.Tool())
	}
	return candidates[i], nil
}

// checkOptions makes sure that the steps name every file that a caller has to move between them.
func (p *Plan) checkOptions() error {
	errs := []error{
		require(p.Frontend, "--gen_c_file_name", "--stub_file_name", "--module_id_file_name"),
		require(p.Fatbinary, "--create", "--embedded-fatbin"),
		require(p.Host, "-o", "-x"),
	}
	for _, device := range p.Devices {
		errs = append(errs, require(device.Compile, "-arch", "-o", "--stub_file_name", "--module_id_file_name"))
	}
	if !p.Host.Has(p.Frontend.Option("--gen_c_file_name")) {
		errs = append(errs, errors.New("the host compiler does not read the output of cudafe++"))
	}
	images := p.Fatbinary.Images()
	if len(images) == 0 || slices.ContainsFunc(images, func(image Image) bool { return image.Arch == "" }) {
		errs = append(errs, errors.New("fatbinary packs something other than machine code and PTX"))
	}
	return errors.Join(errs...)
}

func require(step Step, options ...string) error {
	for _, option := range options {
		if step.Option(option) == "" {
			return fmt.Errorf("%s has no %s", step.Tool(), option)
		}
	}
	return nil
}
