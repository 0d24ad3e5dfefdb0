package wick

import (
	"math"
	"slices"

	"example.com/wick/internal/abi"
)

// Shape holds the size of each dimension. A scalar has an empty shape.
type Shape []int

// Equal reports whether all the others are the same as s.
func (s Shape) Equal(others ...Shape) bool {
	return !slices.ContainsFunc(others, func(other Shape) bool { return !slices.Equal(s, other) })
}

// Volume returns the number of elements. A negative size or an overflow is an error.
func (s Shape) Volume() (int, error) { return s.times(1) }

// Bytes returns the memory that a contiguous tensor of this shape and dtype takes.
func (s Shape) Bytes(dtype DType) (int, error) {
	if _, err := DTypeFromCode(dtype.Code()); err != nil {
		return 0, err
	}
	return s.times(dtype.Size())
}

// Strides returns the strides, in elements, of a contiguous tensor of this shape.
func (s Shape) Strides() ([]int, error) {
	if _, err := s.Volume(); err != nil {
		return nil, err
	}
	strides := make([]int, len(s))
	step := 1
	for i, size := range slices.Backward(s) {
		strides[i] = step
		step *= max(size, 1)
	}
	return strides, nil
}

func (s Shape) times(product int) (int, error) {
	for _, size := range s {
		if size < 0 {
			return 0, abi.Fail(ErrShape, "the shape %v has a negative size", s)
		}
		if size > math.MaxInt/product {
			return 0, abi.Fail(ErrShape, "the size of %v overflows 64 bits", s)
		}
		product *= max(size, 1)
	}
	if slices.Contains(s, 0) {
		return 0, nil
	}
	return product, nil
}
