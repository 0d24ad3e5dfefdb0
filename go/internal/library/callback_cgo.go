//go:build cgo && unix

package library

// void wickGoUpcall(void*);
import "C"

import "unsafe"

var callback func(unsafe.Pointer)

//export wickGoUpcall
func wickGoUpcall(argument unsafe.Pointer) { callback(argument) }

// NewCallback returns a C function that calls function. Call it only once.
func NewCallback(function func(unsafe.Pointer)) unsafe.Pointer {
	callback = function
	return C.wickGoUpcall
}
