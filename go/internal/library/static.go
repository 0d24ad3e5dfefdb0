//go:build wick_static && cgo && unix

package library

// #cgo pkg-config: wick-static
// void wick_binding_core(void*);
import "C"

import "unsafe"

// StaticModels is set by package linkmodels, in the programs that use the models library.
var StaticModels unsafe.Pointer

// Core returns the binding of the engine that is linked in.
func Core() (Binding, error) { return Binding{C.wick_binding_core, "the static library"}, nil }

// Models returns the binding of the models library that is linked in.
func Models() (Binding, error) { return Binding{StaticModels, "the static models library"}, nil }
