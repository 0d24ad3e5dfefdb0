package nn

import "example.com/wick"

// Linear computes x·weightᵀ + bias.
type Linear struct{ weighted }

// NewLinear returns a new [Linear].
//
// Options: [WithBias], [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewLinear(inFeatures, outFeatures int, options ...wick.Option) *Linear {
	return &Linear{weighted{newBuiltin("Linear", options, inFeatures, outFeatures)}}
}

// Conv2d convolves [N, C, H, W].
type Conv2d struct{ weighted }

// NewConv2d returns a new [Conv2d]. The size is an int, or a []int with one for each axis.
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithDilation], [wick.WithGroups],
// [WithBias], [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewConv2d(inChannels, outChannels int, kernelSize any, options ...wick.Option) *Conv2d {
	return &Conv2d{weighted{newBuiltin("Conv2d", options, inChannels, outChannels, kernelSize)}}
}

// BatchNorm2d normalises each channel of [N, C, H, W].
type BatchNorm2d struct{ weighted }

// NewBatchNorm2d returns a new [BatchNorm2d].
//
// Options: [wick.WithEps], [wick.WithMomentum], [WithCumulative], [WithAffine],
// [WithTrackRunningStats], [wick.WithDevice], [wick.WithDType].
func NewBatchNorm2d(numFeatures int, options ...wick.Option) *BatchNorm2d {
	return &BatchNorm2d{weighted{newBuiltin("BatchNorm2d", options, numFeatures)}}
}

// MaxPool2d takes the largest value of each window.
type MaxPool2d struct{ builtin }

// NewMaxPool2d returns a new [MaxPool2d]. The size is an int, or a []int with one for each axis.
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithDilation], [wick.WithCeilMode].
func NewMaxPool2d(kernelSize any, options ...wick.Option) *MaxPool2d {
	return &MaxPool2d{newBuiltin("MaxPool2d", options, kernelSize)}
}

// AvgPool2d takes the mean of each window.
type AvgPool2d struct{ builtin }

// NewAvgPool2d returns a new [AvgPool2d]. The size is an int, or a []int with one for each axis.
//
// Options: [wick.WithStride], [wick.WithPadding], [wick.WithCeilMode], [wick.WithCountIncludePad],
// [wick.WithDivisorOverride].
func NewAvgPool2d(kernelSize any, options ...wick.Option) *AvgPool2d {
	return &AvgPool2d{newBuiltin("AvgPool2d", options, kernelSize)}
}

// AdaptiveAvgPool2d takes means over windows that give a fixed size.
type AdaptiveAvgPool2d struct{ builtin }

// NewAdaptiveAvgPool2d returns a new [AdaptiveAvgPool2d]. The size is an int, or a []int with one
// for each axis.
func NewAdaptiveAvgPool2d(outputSize any) *AdaptiveAvgPool2d {
	return &AdaptiveAvgPool2d{newBuiltin("AdaptiveAvgPool2d", nil, outputSize)}
}

// Dropout zeroes elements at random, in training mode.
type Dropout struct{ builtin }

// NewDropout returns a new [Dropout].
//
// Options: [wick.WithGenerator].
func NewDropout(p float64, options ...wick.Option) *Dropout {
	return &Dropout{newBuiltin("Dropout", append([]wick.Option{wick.WithP(p)}, options...))}
}

// Flatten merges all dimensions but the first.
type Flatten struct{ builtin }

// NewFlatten returns a new [Flatten].
//
// Options: [wick.WithStartDim], [wick.WithEndDim].
func NewFlatten(options ...wick.Option) *Flatten {
	return &Flatten{newBuiltin("Flatten", options)}
}

// Identity changes nothing.
type Identity struct{ builtin }

// NewIdentity returns a new [Identity].
func NewIdentity() *Identity {
	return &Identity{newBuiltin("Identity", nil)}
}

// ReLU applies [wick.Tensor.ReLU].
type ReLU struct{ builtin }

// NewReLU returns a new [ReLU].
func NewReLU() *ReLU {
	return &ReLU{newBuiltin("ReLU", nil)}
}

// LeakyReLU applies [wick.Tensor.LeakyReLU].
type LeakyReLU struct{ builtin }

// NewLeakyReLU returns a new [LeakyReLU].
//
// Options: [wick.WithNegativeSlope].
func NewLeakyReLU(options ...wick.Option) *LeakyReLU {
	return &LeakyReLU{newBuiltin("LeakyReLU", options)}
}

// GELU applies [wick.Tensor.GELU].
type GELU struct{ builtin }

// NewGELU returns a new [GELU].
//
// Options: [wick.WithApproximate].
func NewGELU(options ...wick.Option) *GELU {
	return &GELU{newBuiltin("GELU", options)}
}

// SiLU applies [wick.Tensor.SiLU].
type SiLU struct{ builtin }

// NewSiLU returns a new [SiLU].
func NewSiLU() *SiLU {
	return &SiLU{newBuiltin("SiLU", nil)}
}

// Tanh applies [wick.Tensor.Tanh].
type Tanh struct{ builtin }

// NewTanh returns a new [Tanh].
func NewTanh() *Tanh {
	return &Tanh{newBuiltin("Tanh", nil)}
}

// Sigmoid applies [wick.Tensor.Sigmoid].
type Sigmoid struct{ builtin }

// NewSigmoid returns a new [Sigmoid].
func NewSigmoid() *Sigmoid {
	return &Sigmoid{newBuiltin("Sigmoid", nil)}
}

// Softmax applies [wick.Tensor.Softmax].
type Softmax struct{ builtin }

// NewSoftmax returns a new [Softmax].
func NewSoftmax(dim int) *Softmax {
	return &Softmax{newBuiltin("Softmax", nil, dim)}
}

// LogSoftmax applies [wick.Tensor.LogSoftmax].
type LogSoftmax struct{ builtin }

// NewLogSoftmax returns a new [LogSoftmax].
func NewLogSoftmax(dim int) *LogSoftmax {
	return &LogSoftmax{newBuiltin("LogSoftmax", nil, dim)}
}

// WithBias sets whether a layer has a bias. By default it has.
func WithBias(value bool) wick.Option { return wick.With("bias", value) }

// WithAffine sets whether a normalisation has a weight and a bias. By default it has.
func WithAffine(value bool) wick.Option { return wick.With("affine", value) }

// WithTrackRunningStats sets whether a normalisation keeps running statistics. By default it does.
func WithTrackRunningStats(
	value bool,
) wick.Option {
	return wick.With("track_running_stats", value)
}

// WithCumulative makes the running statistics the average over all batches, with no momentum.
func WithCumulative(value bool) wick.Option { return wick.With("cumulative", value) }
