package nn

import "example.com/wick"

// Conv1d convolves [N, C, L].
type Conv1d struct{ weighted }

// NewConv1d returns a new [Conv1d].
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithSamePadding], [wick.WithDilation],
// [wick.WithGroups], [WithBias], [WithPaddingMode], [wick.WithDevice], [wick.WithDType],
// [wick.WithGenerator].
func NewConv1d(inChannels, outChannels int, kernelSize int, options ...wick.Option) *Conv1d {
	return &Conv1d{weighted{newBuiltin("Conv1d", options, inChannels, outChannels, kernelSize)}}
}

// Conv2d convolves [N, C, H, W].
type Conv2d struct{ weighted }

// NewConv2d returns a new [Conv2d]. The size is an int, or a []int with one for each axis.
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithSamePadding], [wick.WithDilation],
// [wick.WithGroups], [WithBias], [WithPaddingMode], [wick.WithDevice], [wick.WithDType],
// [wick.WithGenerator].
func NewConv2d(inChannels, outChannels int, kernelSize any, options ...wick.Option) *Conv2d {
	return &Conv2d{weighted{newBuiltin("Conv2d", options, inChannels, outChannels, kernelSize)}}
}

// Conv3d convolves [N, C, D, H, W].
type Conv3d struct{ weighted }

// NewConv3d returns a new [Conv3d]. The size is an int, or a []int with one for each axis.
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithSamePadding], [wick.WithDilation],
// [wick.WithGroups], [WithBias], [WithPaddingMode], [wick.WithDevice], [wick.WithDType],
// [wick.WithGenerator].
func NewConv3d(inChannels, outChannels int, kernelSize any, options ...wick.Option) *Conv3d {
	return &Conv3d{weighted{newBuiltin("Conv3d", options, inChannels, outChannels, kernelSize)}}
}

// transposed is a native transposed convolution.
type transposed struct{ weighted }

// ForwardToSize is Forward, with the output padding that gives these last sizes.
func (t transposed) ForwardToSize(x *wick.Tensor, size ...int) *wick.Tensor {
	return t.call(1, []wick.Option{wick.With("output_size", size)}, x)[0]
}

// ConvTranspose1d is the transposed convolution of [N, C, L].
type ConvTranspose1d struct{ transposed }

// NewConvTranspose1d returns a new [ConvTranspose1d].
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithOutputPadding], [wick.WithGroups],
// [WithBias], [wick.WithDilation], [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewConvTranspose1d(
	inChannels, outChannels int,
	kernelSize int,
	options ...wick.Option,
) *ConvTranspose1d {
	return &ConvTranspose1d{
		transposed{
			weighted{newBuiltin("ConvTranspose1d", options, inChannels, outChannels, kernelSize)},
		},
	}
}

// ConvTranspose2d is the transposed convolution of [N, C, H, W].
type ConvTranspose2d struct{ transposed }

// NewConvTranspose2d returns a new [ConvTranspose2d]. The size is an int, or a []int with one for
// each axis.
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithOutputPadding], [wick.WithGroups],
// [WithBias], [wick.WithDilation], [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewConvTranspose2d(
	inChannels, outChannels int,
	kernelSize any,
	options ...wick.Option,
) *ConvTranspose2d {
	return &ConvTranspose2d{
		transposed{
			weighted{newBuiltin("ConvTranspose2d", options, inChannels, outChannels, kernelSize)},
		},
	}
}

// ConvTranspose3d is the transposed convolution of [N, C, D, H, W].
type ConvTranspose3d struct{ transposed }

// NewConvTranspose3d returns a new [ConvTranspose3d]. The size is an int, or a []int with one for
// each axis.
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithOutputPadding], [wick.WithGroups],
// [WithBias], [wick.WithDilation], [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewConvTranspose3d(
	inChannels, outChannels int,
	kernelSize any,
	options ...wick.Option,
) *ConvTranspose3d {
	return &ConvTranspose3d{
		transposed{
			weighted{newBuiltin("ConvTranspose3d", options, inChannels, outChannels, kernelSize)},
		},
	}
}
