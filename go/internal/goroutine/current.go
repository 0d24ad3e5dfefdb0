//go:build amd64 || arm64

package goroutine

import "unsafe"

// current returns the address of the runtime's record of this goroutine. The runtime never frees a
// record, but gives it to a new goroutine when the old one has ended.
func current() unsafe.Pointer
