package abi

// #include "arguments.h"
import "C"

import (
	"runtime"
	"unsafe"
)

// NewProfile makes an empty profile.
func NewProfile() (*Object, error) {
	return newObject(func(out *C.wick_handle) *C.wick_error { return C.wick_profile_new(out) })
}

// KeyAverages returns a profile's ops, and three numbers for each: calls, seconds and bytes.
func (o *Object) KeyAverages() ([]string, []float64, error) {
	var totals C.wick_tensor
	names, err := o.texts(func(h C.wick_handle, names *C.wick_texts) *C.wick_error {
		return C.wick_profile_key_averages(h, names, &totals)
	})
	if err != nil {
		return nil, nil, err
	}
	defer Free(Handle(totals))
	if len(names) == 0 {
		return nil, nil, nil
	}
	numbers := make([]float64, 3*len(names))
	count := C.int64_t(len(numbers))
	err = check(C.wick_tensor_read(totals, unsafe.Pointer(&numbers[0]), count, C.WICK_FLOAT64))
	return names, numbers, err
}

// ProfileTable returns a profile as text.
func (o *Object) ProfileTable() (string, error) {
	var text *C.char
	err := o.do(func(h C.wick_handle) *C.wick_error { return C.wick_profile_table(h, &text) })
	if err != nil {
		return "", err
	}
	return takeText(text), nil
}

// ExportChromeTrace writes a profile's trace.
func (o *Object) ExportChromeTrace(path string) error {
	defer runtime.KeepAlive(o)
	return withText(path, func(text *C.char) *C.wick_error {
		return C.wick_profile_export_chrome_trace(o.c(), text)
	})
}
