package wick

import (
	"fmt"
	"unsafe"
)

// Half is an element of [Float16].
type Half struct{ Bits uint16 }

// BHalf is an element of [BFloat16].
type BHalf struct{ Bits uint16 }

// ComplexHalf is an element of [Complex32].
type ComplexHalf struct{ Real, Imag Half }

// Convert converts a number to another element type, as a tensor cast would. Like Go's own
// conversions, it wraps around and overflows. To convert many numbers, cast a tensor instead.
func Convert[To, From Element](value From) (converted To) {
	err := Scope(func() error {
		to := dtypeOfElement[To]()
		cast := FromSlice([]From{value}, nil).ToType(to)
		return cast.read(unsafe.Pointer(&converted), 1, to)
	})
	if err != nil {
		panic(err)
	}
	return converted
}

// Float32 returns the number exactly.
func (h Half) Float32() float32 { return Convert[float32](h) }

// Float32 returns the number exactly.
func (h BHalf) Float32() float32 { return Convert[float32](h) }

// Complex64 returns the number exactly.
func (h ComplexHalf) Complex64() complex64 { return Convert[complex64](h) }

// String returns the number in decimal.
func (h Half) String() string { return fmt.Sprint(h.Float32()) }

// String returns the number in decimal.
func (h BHalf) String() string { return fmt.Sprint(h.Float32()) }

// String returns the number in decimal.
func (h ComplexHalf) String() string { return fmt.Sprint(h.Complex64()) }
