// Package abi is the only package that calls the native libraries. It works with handles, and does
// not know the Go Tensor type. tools/opgen writes a function for each one of the C headers.
package abi

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"example.com/wick/internal/goroutine"
	"example.com/wick/internal/library"
)

// head starts each frame. It and cTable mirror src/capi/binding/table.hpp.
type head struct {
	entry   unsafe.Pointer
	block   *CBlock
	failure cError
}

type cTable struct {
	version, fingerprint *byte
	entries              *[1 << 16]unsafe.Pointer
}

// table has a library's entries. It loads the library at its first call.
type table struct {
	loaded atomic.Pointer[cTable]
	load   func() (*cTable, error)
}

var (
	core = &table{load: sync.OnceValues(func() (*cTable, error) {
		if err := goroutine.Check(); err != nil {
			return nil, err
		}
		return checked(library.Core())
	})}
	models = &table{load: sync.OnceValues(func() (*cTable, error) {
		if _, err := core.get(); err != nil {
			return nil, err
		}
		return checked(library.Models())
	})}
)

func (t *table) get() (*cTable, error) {
	if loaded := t.loaded.Load(); loaded != nil {
		return loaded, nil
	}
	loaded, err := t.load()
	t.loaded.Store(loaded)
	return loaded, err
}

// cgocall calls a C function with one pointer, as cgo's own code does. Its argument goes on the
// heap, because a callback may move the goroutine's stack while C holds that pointer.
//
//go:linkname cgocall runtime.cgocall
func cgocall(function, argument unsafe.Pointer) int32

// cgocallInStack is for a function that never calls back.
//
//go:linkname cgocallInStack runtime.cgocall
//go:noescape
func cgocallInStack(function, argument unsafe.Pointer) int32

func checked(found library.Binding, err error) (*cTable, error) {
	if err != nil {
		return nil, err
	}
	var t *cTable
	cgocallInStack(found.Function, unsafe.Pointer(&t))
	version, hash := Text(t.version), Text(t.fingerprint)
	if version != Version || hash != fingerprint {
		return nil, fmt.Errorf("%s is of Wick %s (binding %s), but this package needs %s (%s): %s",
			found.Source, version, hash, Version, fingerprint, library.Remedy)
	}
	return t, nil
}

// LoadLibrary loads the core library, unless that has been tried before.
func LoadLibrary() error {
	if _, err := core.get(); err != nil {
		return Fail(ErrLibrary, "%v", err)
	}
	return nil
}

// prepare returns the C function that runs an entry in this goroutine's block.
func (t *table) prepare(entry int, frame *head) (unsafe.Pointer, error) {
	loaded := t.loaded.Load()
	if loaded == nil {
		var err error
		if loaded, err = t.get(); err != nil {
			return nil, Fail(ErrLibrary, "%v", err)
		}
	}
	if running := runningTrial.Load(); running != nil {
		running.await()
	}
	frame.entry = loaded.entries[entry]
	if frame.block = currentSettings(); frame.block == nil {
		return frame.entry, nil
	}
	return core.loaded.Load().entries[entryRunInBlock], nil
}

func (t *table) call(entry int, frame *head) error {
	function, err := t.prepare(entry, frame)
	if err != nil {
		return err
	}
	cgocall(function, unsafe.Pointer(frame))
	return check(frame.failure)
}

func (t *table) callInStack(entry int, frame *head) error {
	function, err := t.prepare(entry, frame)
	if err != nil {
		return err
	}
	if turns.waiting.Load() > 0 {
		opTurns.take(NewTicket(), nil)
		cgocallInStack(function, unsafe.Pointer(frame))
		opTurns.giveBack()
	} else {
		cgocallInStack(function, unsafe.Pointer(frame))
	}
	return check(frame.failure)
}

// callDirectly is for a function that cannot fail, on which no block has any effect. Without a
// library, its result is zero.
func (t *table) callDirectly(entry int, frame *head) {
	if loaded, err := t.get(); err == nil {
		cgocallInStack(loaded.entries[entry], unsafe.Pointer(frame))
	}
}
