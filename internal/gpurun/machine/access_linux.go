package machine

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// mayOpen only asks, because opening a device file wakes the GPU, which can take a second.
func mayOpen(node string) bool {
	return !errors.Is(unix.Access(node, unix.R_OK|unix.W_OK), fs.ErrPermission)
}
