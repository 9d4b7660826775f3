package machine

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// cacheLifetime bounds how long a change that leaves no trace in files, such as a new compute mode,
// goes unnoticed.
const cacheLifetime = 5 * time.Minute

type cacheEntry struct {
	Key    string
	Time   time.Time
	Driver *Driver
}

// QueryCached is Query, but keeps a good answer in folder, because nvidia-smi takes from tens of
// milliseconds to seconds. Device files and libraries are still checked on every call.
func (m Machine) QueryCached(ctx context.Context, folder string) (*Driver, error) {
	smi, err := m.findSMI()
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(folder, fmt.Sprintf("driver-%d.json", os.Getuid())), os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Of tests that start together, one asks the driver and the others read its answer.
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX); err != nil {
		return nil, fmt.Errorf("locking %s: %w", file.Name(), err)
	}

	// Batch schedulers choose a job's GPUs by its control group.
	key := fmt.Sprint(m.read("/proc/sys/kernel/random/boot_id"), m.read("/proc/self/cgroup"), m.nodes(), stamp(smi.path), stamp(smi.library.Path))
	var entry cacheEntry
	if json.NewDecoder(file).Decode(&entry) == nil && entry.Key == key && entry.Driver != nil && time.Since(entry.Time).Abs() < cacheLifetime {
		entry.Driver.Library = smi.library
		return entry.Driver, nil
	}
	driver, err := smi.query(ctx)
	if err != nil {
		return nil, err
	}
	if err := file.Truncate(0); err != nil {
		return nil, err
	}
	return driver, json.NewEncoder(io.NewOffsetWriter(file, 0)).Encode(cacheEntry{key, time.Now(), driver})
}

func stamp(file string) string {
	info, err := os.Stat(file)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(file, info.Size(), info.ModTime().UnixNano())
}
