package wick

import (
	"math"

	"example.com/wick/internal/abi"
)

// Span is an entry of [Tensor.Index] that is a slice, a new axis or an ellipsis.
type Span struct {
	kind              int64
	start, stop, step int
}

// The entries of an index that Python writes as ":", "None" and "...".
var (
	All      = From(0)
	NewAxis  = Span{kind: abi.ValueNewAxis}
	Ellipsis = Span{kind: abi.ValueEllipsis}
)

// Range is Python's start:stop. A negative position counts from the end.
func Range(start, stop int) Span { return Span{abi.ValueSlice, start, stop, 1} }

// From is Python's start:, up to the end.
func From(start int) Span { return Range(start, math.MaxInt) }

// Step returns the span that takes every step-th position of s.
func (s Span) Step(step int) Span {
	s.step = step
	return s
}
