// Package library finds the native libraries, and gives their bindings. No other package knows
// whether they are embedded, installed or linked statically, or whether cgo is on.
package library

import "unsafe"

// Binding is how a library gives its table of entries.
type Binding struct {
	// Function is a C function that stores the table's address through its argument.
	Function unsafe.Pointer
	// Source names the library, for errors.
	Source string
}

// Remedy says what to do about a library of another version.
const Remedy = "install the library of this package's release (in a checkout, run make install), " +
	"or point WICK_LIBRARY to it"

// embedded is set by a file that only a released module has. The hash is SHA-256, in hex.
var embedded struct{ contents, hash string }

func pointerTo(address uintptr) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}
