package wick

import (
	"fmt"
	"unsafe"

	"example.com/wick/internal/abi"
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
	// Packing an op's arguments calls this, so calling an op here in the usual way would close a
	// cycle, and the compiler would then move the arguments of every op to the heap.
	err := Scope(func() error {
		to := dtypeOfElement[To]().Code()
		x, err := abi.TensorFromData(unsafe.Pointer(&value), nil, dtypeOfElement[From]().Code())
		if err != nil {
			return err
		}
		values := []abi.Value{handleValue(abi.ValueTensor, x), integer(abi.ValueDType, to)}
		cast, err := abi.Call(int(opToType), abi.Arguments{Values: values, Count: len(values)})
		if err != nil {
			return err
		}
		return abi.TensorRead(abi.Handle(cast.Integer), unsafe.Pointer(&converted), 1, to)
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
