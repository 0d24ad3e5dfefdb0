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

// Bilinear computes x1·weight·x2 + bias, for each matrix of its weight.
type Bilinear struct{ weighted }

// NewBilinear returns a new [Bilinear].
//
// Options: [WithBias], [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewBilinear(in1Features, in2Features, outFeatures int, options ...wick.Option) *Bilinear {
	return &Bilinear{
		weighted{newBuiltin("Bilinear", options, in1Features, in2Features, outFeatures)},
	}
}

// Forward applies the layer.
func (l *Bilinear) Forward(x1, x2 *wick.Tensor) *wick.Tensor {
	return l.call(1, nil, x1, x2)[0]
}

// Embedding looks up a row of its weight for each index.
type Embedding struct{ weighted }

// NewEmbedding returns a new [Embedding].
//
// Options: [wick.WithPaddingIdx], [wick.WithMaxNorm], [wick.WithNormType],
// [wick.WithScaleGradByFreq], [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewEmbedding(numEmbeddings, embeddingDim int, options ...wick.Option) *Embedding {
	return &Embedding{weighted{newBuiltin("Embedding", options, numEmbeddings, embeddingDim)}}
}

// EmbeddingBag combines the rows of its weight for each bag of indices. For Forward, each row of
// the indices is a bag.
type EmbeddingBag struct{ weighted }

// NewEmbeddingBag returns a new [EmbeddingBag].
//
// Options: [wick.WithMaxNorm], [wick.WithNormType], [wick.WithScaleGradByFreq], [wick.WithMode],
// [wick.WithIncludeLastOffset], [wick.WithPaddingIdx], [wick.WithDevice], [wick.WithDType],
// [wick.WithGenerator].
func NewEmbeddingBag(numEmbeddings, embeddingDim int, options ...wick.Option) *EmbeddingBag {
	return &EmbeddingBag{weighted{newBuiltin("EmbeddingBag", options, numEmbeddings, embeddingDim)}}
}

// ForwardWith is Forward with offsets or weights.
//
// Options: [wick.WithOffsets], [wick.WithPerSampleWeights].
func (e *EmbeddingBag) ForwardWith(indices *wick.Tensor, options ...wick.Option) *wick.Tensor {
	return e.call(1, options, indices)[0]
}

func newDropout(kind string, p float64, options []wick.Option) builtin {
	return newBuiltin(kind, append([]wick.Option{wick.WithP(p)}, options...))
}

// Dropout zeroes elements at random, in training mode.
type Dropout struct{ builtin }

// NewDropout returns a new [Dropout].
//
// Options: [wick.WithGenerator].
func NewDropout(p float64, options ...wick.Option) *Dropout {
	return &Dropout{newDropout("Dropout", p, options)}
}

// Dropout1d zeroes whole channels of [N, C, L] at random, in training mode.
type Dropout1d struct{ builtin }

// NewDropout1d returns a new [Dropout1d].
//
// Options: [wick.WithGenerator].
func NewDropout1d(p float64, options ...wick.Option) *Dropout1d {
	return &Dropout1d{newDropout("Dropout1d", p, options)}
}

// Dropout2d zeroes whole channels of [N, C, H, W] at random, in training mode.
type Dropout2d struct{ builtin }

// NewDropout2d returns a new [Dropout2d].
//
// Options: [wick.WithGenerator].
func NewDropout2d(p float64, options ...wick.Option) *Dropout2d {
	return &Dropout2d{newDropout("Dropout2d", p, options)}
}

// Dropout3d zeroes whole channels of [N, C, D, H, W] at random, in training mode.
type Dropout3d struct{ builtin }

// NewDropout3d returns a new [Dropout3d].
//
// Options: [wick.WithGenerator].
func NewDropout3d(p float64, options ...wick.Option) *Dropout3d {
	return &Dropout3d{newDropout("Dropout3d", p, options)}
}
