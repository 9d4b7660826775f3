//go:build !linux

package machine

// mayOpen is false, since only Linux reaches a GPU through these device files.
func mayOpen(string) bool { return false }
