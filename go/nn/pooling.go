package nn

import "example.com/wick"

// indexed is a native max pool.
type indexed struct{ builtin }

// ForwardWithIndices is Forward, and also says where each value stands in its flattened channel.
func (p indexed) ForwardWithIndices(x *wick.Tensor) (values, indices *wick.Tensor) {
	results := p.call(2, []wick.Option{wick.With("return_indices", true)}, x)
	return results[0], results[1]
}

// MaxPool1d takes the largest value of each window of [N, C, L].
type MaxPool1d struct{ indexed }

// NewMaxPool1d returns a new [MaxPool1d].
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithDilation], [wick.WithCeilMode].
func NewMaxPool1d(kernelSize int, options ...wick.Option) *MaxPool1d {
	return &MaxPool1d{indexed{newBuiltin("MaxPool1d", options, kernelSize)}}
}

// MaxPool2d takes the largest value of each window of [N, C, H, W].
type MaxPool2d struct{ indexed }

// NewMaxPool2d returns a new [MaxPool2d]. The size is an int, or a []int with one for each axis.
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithDilation], [wick.WithCeilMode].
func NewMaxPool2d(kernelSize any, options ...wick.Option) *MaxPool2d {
	return &MaxPool2d{indexed{newBuiltin("MaxPool2d", options, kernelSize)}}
}

// MaxPool3d takes the largest value of each window of [N, C, D, H, W].
type MaxPool3d struct{ indexed }

// NewMaxPool3d returns a new [MaxPool3d]. The size is an int, or a []int with one for each axis.
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithDilation], [wick.WithCeilMode].
func NewMaxPool3d(kernelSize any, options ...wick.Option) *MaxPool3d {
	return &MaxPool3d{indexed{newBuiltin("MaxPool3d", options, kernelSize)}}
}

// AvgPool1d takes the mean of each window of [N, C, L].
type AvgPool1d struct{ builtin }

// NewAvgPool1d returns a new [AvgPool1d].
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithCeilMode], [wick.WithCountIncludePad],
// [wick.WithDivisorOverride].
func NewAvgPool1d(kernelSize int, options ...wick.Option) *AvgPool1d {
	return &AvgPool1d{newBuiltin("AvgPool1d", options, kernelSize)}
}

// AvgPool2d takes the mean of each window of [N, C, H, W].
type AvgPool2d struct{ builtin }

// NewAvgPool2d returns a new [AvgPool2d]. The size is an int, or a []int with one for each axis.
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithCeilMode], [wick.WithCountIncludePad],
// [wick.WithDivisorOverride].
func NewAvgPool2d(kernelSize any, options ...wick.Option) *AvgPool2d {
	return &AvgPool2d{newBuiltin("AvgPool2d", options, kernelSize)}
}

// AvgPool3d takes the mean of each window of [N, C, D, H, W].
type AvgPool3d struct{ builtin }

// NewAvgPool3d returns a new [AvgPool3d]. The size is an int, or a []int with one for each axis.
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithCeilMode], [wick.WithCountIncludePad],
// [wick.WithDivisorOverride].
func NewAvgPool3d(kernelSize any, options ...wick.Option) *AvgPool3d {
	return &AvgPool3d{newBuiltin("AvgPool3d", options, kernelSize)}
}

// AdaptiveMaxPool1d takes maxima over windows that give a fixed size.
type AdaptiveMaxPool1d struct{ indexed }

// NewAdaptiveMaxPool1d returns a new [AdaptiveMaxPool1d].
func NewAdaptiveMaxPool1d(outputSize int) *AdaptiveMaxPool1d {
	return &AdaptiveMaxPool1d{indexed{newBuiltin("AdaptiveMaxPool1d", nil, outputSize)}}
}

// AdaptiveMaxPool2d takes maxima over windows that give a fixed size.
type AdaptiveMaxPool2d struct{ indexed }

// NewAdaptiveMaxPool2d returns a new [AdaptiveMaxPool2d]. The size is an int, or a []int with one
// for each axis.
func NewAdaptiveMaxPool2d(outputSize any) *AdaptiveMaxPool2d {
	return &AdaptiveMaxPool2d{indexed{newBuiltin("AdaptiveMaxPool2d", nil, outputSize)}}
}

// AdaptiveMaxPool3d takes maxima over windows that give a fixed size.
type AdaptiveMaxPool3d struct{ indexed }

// NewAdaptiveMaxPool3d returns a new [AdaptiveMaxPool3d]. The size is an int, or a []int with one
// for each axis.
func NewAdaptiveMaxPool3d(outputSize any) *AdaptiveMaxPool3d {
	return &AdaptiveMaxPool3d{indexed{newBuiltin("AdaptiveMaxPool3d", nil, outputSize)}}
}

// AdaptiveAvgPool1d takes means over windows that give a fixed size.
type AdaptiveAvgPool1d struct{ builtin }

// NewAdaptiveAvgPool1d returns a new [AdaptiveAvgPool1d].
func NewAdaptiveAvgPool1d(outputSize int) *AdaptiveAvgPool1d {
	return &AdaptiveAvgPool1d{newBuiltin("AdaptiveAvgPool1d", nil, outputSize)}
}

// AdaptiveAvgPool2d takes means over windows that give a fixed size.
type AdaptiveAvgPool2d struct{ builtin }

// NewAdaptiveAvgPool2d returns a new [AdaptiveAvgPool2d]. The size is an int, or a []int with one
// for each axis.
func NewAdaptiveAvgPool2d(outputSize any) *AdaptiveAvgPool2d {
	return &AdaptiveAvgPool2d{newBuiltin("AdaptiveAvgPool2d", nil, outputSize)}
}

// AdaptiveAvgPool3d takes means over windows that give a fixed size.
type AdaptiveAvgPool3d struct{ builtin }

// NewAdaptiveAvgPool3d returns a new [AdaptiveAvgPool3d]. The size is an int, or a []int with one
// for each axis.
func NewAdaptiveAvgPool3d(outputSize any) *AdaptiveAvgPool3d {
	return &AdaptiveAvgPool3d{newBuiltin("AdaptiveAvgPool3d", nil, outputSize)}
}
