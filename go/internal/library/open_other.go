//go:build !wick_static && !windows && !(cgo && unix) && !((linux || darwin) && (amd64 || arm64) && !android && !ios)

package library

import (
	"fmt"
	"runtime"
	"unsafe"
)

func openLibrary(string) (uintptr, error) {
	return 0, fmt.Errorf("on %s/%s, loading a library needs cgo", runtime.GOOS, runtime.GOARCH)
}

func findSymbol(uintptr, string) uintptr { return 0 }

// NewCallback returns nil, because no library can call it.
func NewCallback(func(unsafe.Pointer)) unsafe.Pointer { return nil }
