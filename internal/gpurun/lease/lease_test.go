//go:build linux

package lease

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// ticket asks for count of the devices, named by one letter each, with need of their 100 MiB.
func ticket(count, need int, devices, granted string) Ticket {
	t := Ticket{Request: Request{Count: count}, Granted: strings.Split(granted, "")}
	for _, id := range devices {
		t.Candidates = append(t.Candidates, Device{ID: string(id), Capacity: 100, Need: need})
	}
	return t
}

func TestGrant(t *testing.T) {
	for _, c := range []struct {
		name   string
		others []Ticket
		last   Ticket
		want   string
	}{
		{"idle", nil, ticket(2, 10, "abc", ""), "ab"},
		{"spreads out", []Ticket{ticket(1, 10, "ab", "a")}, ticket(1, 10, "ab", ""), "b"},
		{"shares to the last MiB", []Ticket{ticket(1, 60, "a", "a")}, ticket(1, 40, "a", ""), "a"},
		{"and no further", []Ticket{ticket(1, 60, "a", "a")}, ticket(1, 41, "a", ""), ""},
		{"all or none", []Ticket{ticket(1, 100, "ab", "a")}, ticket(2, 10, "ab", ""), ""},
		{"too many sharers", slices.Repeat([]Ticket{ticket(1, 1, "a", "a")}, MaxSharers), ticket(1, 1, "a", ""), ""},
		{"does not overtake", []Ticket{ticket(1, 10, "a", "a"), ticket(1, 100, "a", "")}, ticket(1, 10, "a", ""), ""},
		{"but takes what the older cannot use", []Ticket{ticket(1, 10, "a", "a"), ticket(1, 100, "a", "")}, ticket(1, 10, "ab", ""), "b"},
		{"leaves room for an older that has yet to wake", []Ticket{ticket(1, 70, "ab", "")}, ticket(1, 70, "ab", ""), "b"},
	} {
		if got := strings.Join(grant(append(c.others, c.last), len(c.others)), ""); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	if got := grant([]Ticket{ticket(1, 70, "ab", ""), ticket(1, 70, "a", "a")}, 0); !slices.Equal(got, []string{"b"}) {
		t.Errorf("beside a younger holder: got %q", got)
	}
}

func TestAcquire(t *testing.T) {
	ledger, err := Open(filepath.Join(t.TempDir(), "leases"))
	if err != nil {
		t.Fatal(err)
	}
	whole := ticket(1, 100, "a", "").Request
	whole.Owner = "//:first"
	first, err := ledger.Acquire(t.Context(), whole, func([]Ticket) { t.Fatal("waited on an idle device") })
	if err != nil {
		t.Fatal(err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	_, err = ledger.Acquire(ctx, whole, func(holders []Ticket) {
		if len(holders) != 1 || holders[0].Owner != "//:first" {
			t.Errorf("holders = %v", holders)
		}
		cancel()
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v while the device was taken", err)
	}

	// Closing the file is all that the kernel does for a process that dies.
	second, err := ledger.Acquire(t.Context(), whole, func([]Ticket) { _ = first.File.Close() })
	if err != nil {
		t.Fatal(err)
	}
	if err := second.Release(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(ledger.folder); len(left) != 0 {
		t.Errorf("left behind: %v", left)
	}
}
