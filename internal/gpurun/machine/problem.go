package machine

import "fmt"

// Kind is a reason why a GPU program cannot run. Each has a different remedy.
type Kind string

// The kinds, as they read at the start of a message.
const (
	NoDevice     Kind = "no device"
	Hidden       Kind = "hidden device"
	NoDriver     Kind = "no driver"
	BrokenDriver Kind = "broken driver"
	OldDriver    Kind = "driver too old"
	NoCode       Kind = "no code for this GPU"
	Unfit        Kind = "no fitting GPU"
)

// Problem is an error that keeps a GPU program from running.
type Problem struct {
	Kind   Kind
	Cause  string
	Remedy string
}

func (p *Problem) Error() string { return fmt.Sprintf("%s: %s.\n%s", p.Kind, p.Cause, p.Remedy) }
