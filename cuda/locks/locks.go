// Package locks holds the locks that ship with the rules.
package locks

import "embed"

// Files are the locks.
//
//go:embed *.lock
var Files embed.FS
