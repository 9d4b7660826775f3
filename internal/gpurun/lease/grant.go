//go:build linux

package lease

import (
	"cmp"
	"slices"
)

// MaxSharers is how many leases one device takes, however small they are. A GPU runs processes in
// turn, so more of them only stretch each one towards its timeout.
const MaxSharers = 16

// Device is a GPU that a request could use.
type Device struct {
	ID string
	// Capacity is the device's memory and Need the part that this request takes, in MiB.
	// A request for all of it has the device to itself.
	Capacity, Need int
}

// Request asks for Count of the Candidates, all at once.
type Request struct {
	Owner      string
	Count      int
	Candidates []Device
}

// Ticket is a request in the ledger. It waits while Granted is empty.
type Ticket struct {
	Request
	Number  int
	Granted []string
}

type load struct {
	memory, sharers int
	awaited         bool
}

// grant returns the devices for the waiting tickets[mine], or nil if it must go on waiting.
// Older tickets choose first, and one that cannot be served keeps later ones off all of its
// candidates, so that a stream of small tests cannot starve a large one.
func grant(tickets []Ticket, mine int) []string {
	loads := map[string]load{}
	book := func(t Ticket, ids []string) {
		for _, device := range t.Candidates {
			l := loads[device.ID]
			if slices.Contains(ids, device.ID) {
				l.memory += device.Need
				l.sharers++
			}
			l.awaited = l.awaited || ids == nil
			loads[device.ID] = l
		}
	}
	for _, t := range tickets {
		if len(t.Granted) > 0 {
			book(t, t.Granted)
		}
	}
	for _, t := range tickets[:mine] {
		if len(t.Granted) == 0 {
			book(t, choose(t.Request, loads))
		}
	}
	return choose(tickets[mine].Request, loads)
}

// choose takes the least busy devices that have room.
func choose(r Request, loads map[string]load) []string {
	var ids []string
	for _, device := range r.Candidates {
		if l := loads[device.ID]; !l.awaited && l.sharers < MaxSharers && l.memory+device.Need <= device.Capacity {
			ids = append(ids, device.ID)
		}
	}
	if len(ids) < r.Count {
		return nil
	}
	slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(loads[a].sharers, loads[b].sharers) })
	return ids[:r.Count]
}
