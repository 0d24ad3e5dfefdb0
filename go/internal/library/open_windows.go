//go:build !wick_static

package library

import (
	"syscall"
	"unsafe"
)

func openLibrary(path string) (uintptr, error) {
	handle, err := syscall.LoadLibrary(path)
	return uintptr(handle), err
}

func findSymbol(library uintptr, name string) uintptr {
	address, _ := syscall.GetProcAddress(syscall.Handle(library), name)
	return address
}

// NewCallback returns a C function that calls function. Call it only once.
func NewCallback(function func(unsafe.Pointer)) unsafe.Pointer {
	return pointerTo(syscall.NewCallback(func(argument unsafe.Pointer) uintptr {
		function(argument)
		return 0
	}))
}
