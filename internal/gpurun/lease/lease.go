//go:build linux

// Package lease shares a machine's GPUs among processes that do not know of each other.
//
// Each process that wants GPUs keeps a ticket in one folder and holds an flock on it. The kernel
// drops that lock when the process ends in any way, so there is no daemon, and nothing depends on
// process ids, which repeat across sandboxes. A lock on the folder itself orders all changes.
package lease

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	suffix       = ".lease"
	pollInterval = 20 * time.Millisecond
)

// Ledger is the folder of tickets.
type Ledger struct{ folder string }

// Open returns the ledger in folder, which it creates for all of the machine's users.
func Open(folder string) (Ledger, error) {
	err := os.Mkdir(folder, 0o777)
	if err == nil {
		// Not sticky: anyone clears away the ticket of anyone's dead process.
		err = os.Chmod(folder, 0o777)
	} else if errors.Is(err, fs.ErrExist) {
		err = unix.Access(folder, unix.W_OK)
	}
	return Ledger{folder}, err
}

// Lease is a hold on GPUs.
type Lease struct {
	// GPUs are the ids of the devices granted.
	GPUs []string
	// File keeps the lease alive, until Release, in every process that inherits it.
	File *os.File
}

// Release ends the lease.
func (l *Lease) Release() error {
	return errors.Join(os.Remove(l.File.Name()), l.File.Close())
}

// Acquire waits until the request can be granted. It calls waiting each time that it has to wait,
// with the tickets that hold GPUs. The request must fit on idle devices.
func (l Ledger) Acquire(ctx context.Context, request Request, waiting func(holders []Ticket)) (*Lease, error) {
	lease := &Lease{}
	for {
		var holders []Ticket
		err := l.locked(func(tickets []Ticket) (err error) {
			if lease.File == nil {
				mine := Ticket{Request: request}
				if len(tickets) > 0 {
					mine.Number = tickets[len(tickets)-1].Number + 1
				}
				if lease.File, err = l.create(mine); err != nil {
					return err
				}
				tickets = append(tickets, mine)
			}
			for i, ticket := range tickets {
				if len(ticket.Granted) > 0 {
					holders = append(holders, ticket)
				}
				if l.path(ticket) == lease.File.Name() {
					if lease.GPUs = grant(tickets, i); lease.GPUs == nil {
						continue
					}
					ticket.Granted = lease.GPUs
					return write(lease.File, ticket)
				}
			}
			// Without this, a cleaner of temporary files could leave the process waiting for ever.
			_, err = os.Stat(lease.File.Name())
			return err
		})
		if err == nil && lease.GPUs != nil {
			return lease, nil
		}
		if err == nil {
			waiting(holders)
			select {
			case <-time.After(pollInterval):
				continue
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		if lease.File != nil {
			_ = lease.Release() // the first error says more
		}
		return nil, err
	}
}

// path pads the number so that the folder lists tickets in their order.
func (l Ledger) path(t Ticket) string {
	return filepath.Join(l.folder, fmt.Sprintf("%016d%s", t.Number, suffix))
}

func (l Ledger) create(t Ticket) (*os.File, error) {
	file, err := os.OpenFile(l.path(t), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	return file, errors.Join(file.Chmod(0o644), unix.Flock(int(file.Fd()), unix.LOCK_EX), write(file, t))
}

// write needs no truncation, since a ticket only grows.
func write(file *os.File, t Ticket) error {
	return json.NewEncoder(io.NewOffsetWriter(file, 0)).Encode(t)
}

// locked calls use with the living tickets while no other process can change them.
func (l Ledger) locked(use func([]Ticket) error) error {
	folder, err := os.OpenFile(l.folder, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", l.folder, err)
	}
	entries, err := os.ReadDir(l.folder)
	if err != nil {
		return err
	}
	var tickets []Ticket
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), suffix) {
			continue
		}
		ticket, err := readLiving(filepath.Join(l.folder, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		tickets = append(tickets, ticket)
	}
	return use(tickets)
}

// readLiving reads a ticket. It removes one that no process holds, which then counts as not there.
func readLiving(path string) (ticket Ticket, err error) {
	file, err := os.Open(path)
	if err != nil {
		return ticket, err
	}
	defer file.Close()
	switch err := unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB); {
	case err == nil:
		if err := os.Remove(path); err != nil {
			return ticket, err
		}
		return ticket, fs.ErrNotExist
	case !errors.Is(err, unix.EWOULDBLOCK):
		return ticket, fmt.Errorf("locking %s: %w", path, err)
	}
	if err := json.NewDecoder(file).Decode(&ticket); err != nil {
		return ticket, fmt.Errorf("reading %s: %w", path, err)
	}
	return ticket, nil
}
