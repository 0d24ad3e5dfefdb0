package abi

import (
	"strings"
	"unsafe"
)

// Handle names a native object. 0 is none.
type Handle uint64

// Scoped reports whether the handle was made inside a scope.
func (h Handle) Scoped() bool { return h>>63 != 0 }

// Unscoped returns the same handle without the bit that Scoped reads, which C ignores.
func (h Handle) Unscoped() Handle { return h &^ (1 << 63) }

// Bool is a wick_bool.
type Bool int64

// BoolOf returns 1 or 0.
func BoolOf(holds bool) Bool {
	if holds {
		return 1
	}
	return 0
}

// Address is a pointer from C. It is held as a number, because it may be one that Go's garbage
// collector would take for corruption, such as CUDA's stream 1.
type Address uintptr

// Pointer returns an address of native memory as a pointer.
func (a Address) Pointer() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&a)) }

type (
	cError    Address
	cCallback Address
)

// span has the layout of all of C's lists.
type span[T any] struct {
	items *T
	count int
}

func spanOf[T any](items []T) span[T] { return span[T]{unsafe.SliceData(items), len(items)} }

func (s span[T]) view() []T { return unsafe.Slice(s.items, s.count) }

func (s span[T]) free() {
	if s.items != nil {
		bufferFree(unsafe.Pointer(s.items))
	}
}

func takeList[T any](list span[T]) []T {
	items := append([]T{}, list.view()...)
	list.free()
	return items
}

func takeString(text span[byte]) string {
	defer text.free()
	return string(text.view())
}

func takeTexts(list span[*byte]) (texts []string) {
	defer list.free()
	for _, text := range list.view() {
		texts = append(texts, Text(text))
	}
	return texts
}

func takeText(text *byte) string {
	defer bufferFree(unsafe.Pointer(text))
	return Text(text)
}

// Text copies a C string. Nil gives "".
func Text(text *byte) string {
	length := 0
	for text != nil && *(*byte)(unsafe.Add(unsafe.Pointer(text), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(text, length))
}

func terminated(text string) *byte { return unsafe.StringData(text + "\x00") }

// checkTexts rejects a NUL byte, which would silently truncate a C string.
func checkTexts(texts ...string) error {
	for _, text := range texts {
		if strings.ContainsRune(text, 0) {
			return Fail(ErrValue, "%q contains a zero byte", text)
		}
	}
	return nil
}
