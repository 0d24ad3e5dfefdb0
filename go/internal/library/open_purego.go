//go:build !cgo && (linux || darwin) && (amd64 || arm64) && !android && !ios && !wick_static

package library

import (
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

func openLibrary(path string) (uintptr, error) {
	// The reason for a failure is kept by its thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func findSymbol(library uintptr, name string) uintptr {
	address, _ := purego.Dlsym(library, name)
	return address
}

// NewCallback returns a C function that calls function. Call it only once.
func NewCallback(function func(unsafe.Pointer)) unsafe.Pointer {
	return pointerTo(purego.NewCallback(function))
}
