//go:build !wick_static

package library

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

// memoryFile stays open. The loader knows a library by its path, so no other may get that number.
var memoryFile *os.File

// openEmbedded needs no file system that is writable, unless the system forbids code in memory
// files or has no /proc.
func openEmbedded() (uintptr, error) {
	if err := checkEmbeddedLibc(embedded.contents, runsOnMusl()); err != nil {
		return 0, err
	}
	handle, inMemory := openFromMemory()
	if inMemory == nil {
		return handle, nil
	}
	handle, err := openFromCache()
	if err != nil {
		return 0, errors.Join(inMemory, err)
	}
	return handle, nil
}

func openFromMemory() (handle uintptr, err error) {
	const closeOnExec = 1
	memfdCreate := map[string]uintptr{"amd64": 319, "arm64": 279}[runtime.GOARCH]
	name := unsafe.Pointer(unsafe.StringData("wick\x00"))
	descriptor, _, errno := syscall.Syscall(memfdCreate, uintptr(name), closeOnExec, 0)
	if errno != 0 {
		return 0, os.NewSyscallError("memfd_create", errno)
	}
	memoryFile = os.NewFile(descriptor, "memfd:wick")
	if _, err = memoryFile.WriteString(embedded.contents); err == nil {
		handle, err = openLibrary(fmt.Sprint("/proc/self/fd/", descriptor))
	}
	if err != nil {
		return 0, errors.Join(fmt.Errorf("from memory: %w", err), memoryFile.Close())
	}
	return handle, nil
}
