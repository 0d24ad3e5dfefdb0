// Package modelsabi is the only package that calls the models library. It is separate from package
// abi so that programs which do not use that library do not link it.
package modelsabi

/*
#include <stdlib.h>
#include <wick/models.h>
*/
import "C"

import (
	"strings"
	"unsafe"

	"example.com/wick/internal/abi"
)

func check(failure *C.wick_error) error { return abi.Check(unsafe.Pointer(failure)) }

func values(arguments abi.Arguments) C.wick_values {
	items, count := arguments.Resolve()
	return C.wick_values{items: (*C.wick_value)(items), count: C.int64_t(count)}
}

// withName passes name to call as a C string. It rejects a NUL byte, which would silently truncate
// the string.
func withName(name string, call func(*C.char) *C.wick_error) error {
	if strings.ContainsRune(name, 0) {
		return abi.Fail(abi.ErrValue, "%q contains a zero byte", name)
	}
	copied := C.CString(name)
	defer C.free(unsafe.Pointer(copied))
	return check(call(copied))
}

// adopt returns the object for the outcome of a call that makes one.
func adopt(handle C.wick_handle, err error) (*abi.Object, error) {
	if err != nil {
		return nil, err
	}
	return abi.Adopt(abi.Handle(handle)), nil
}

func takeText(text *C.char) string {
	defer C.wick_buffer_free(unsafe.Pointer(text))
	return C.GoString(text)
}

// FindModel returns the folder of a model.
func FindModel(name string) (string, error) {
	var folder *C.char
	err := withName(name, func(name *C.char) *C.wick_error {
		return C.wick_find_model(name, &folder)
	})
	return takeText(folder), err
}
