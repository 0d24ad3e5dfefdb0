package abi

// #include "arguments.h"
import "C"

import "unsafe"

// Each package that uses cgo has its own distinct C types, so package modelsabi uses these
// functions to reach this package's.

// Check returns the error for a wick_error pointer, which it frees.
func Check(failure unsafe.Pointer) error { return check((*C.wick_error)(failure)) }

// Adopt returns the object that owns a handle.
func Adopt(handle Handle) *Object { return adopt(handle, false) }

// Resolve returns the members of the wick_values struct for these arguments. Call it only once.
func (a Arguments) Resolve() (items unsafe.Pointer, count int) {
	values := a.c()
	return unsafe.Pointer(values.items), int(values.count)
}
