package wick

// Quantization is a way to store weights: [Int8], or a [BlockFormat].
type Quantization interface{ quantization() }

func (DType) quantization()       {}
func (BlockFormat) quantization() {}

// String returns the format's name, such as "q4_k".
func (e BlockFormat) String() string { return e.spelling() }
