package nn

import (
	"cmp"

	"example.com/wick"
	"example.com/wick/internal/abi"
)

// MultiheadAttention attends over [L, N, E] or [L, E]. Its masks, and a transformer's, hold bools
// that are true where a key is hidden, or floats that are added to the scores.
type MultiheadAttention struct{ builtin }

// NewMultiheadAttention returns a new [MultiheadAttention].
//
// Options: [WithDropout], [WithBias], [WithAddBiasKV], [WithAddZeroAttn], [WithKDim], [WithVDim],
// [WithBatchFirst], [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewMultiheadAttention(embedDim, numHeads int, options ...wick.Option) *MultiheadAttention {
	return &MultiheadAttention{newBuiltin("MultiheadAttention", options, embedDim, numHeads)}
}

// Forward returns the output and the attention weights. If [WithNeedWeights] is false, it runs
// fused, and the weights are nil.
//
// Options: [WithKeyPaddingMask], [WithNeedWeights], [wick.WithAttnMask], [WithAverageAttnWeights],
// [wick.WithIsCausal].
func (m *MultiheadAttention) Forward(
	query, key, value *wick.Tensor,
	options ...wick.Option,
) (output, weights *wick.Tensor) {
	results := m.call(2, options, query, key, value)
	return results[0], results[1]
}

// TransformerEncoderLayer is self-attention and a feed-forward network.
type TransformerEncoderLayer struct{ builtin }

// NewTransformerEncoderLayer returns a new [TransformerEncoderLayer].
//
// Options: [WithDimFeedforward], [WithDropout], [wick.WithActivation], [WithLayerNormEps],
// [WithBatchFirst], [WithNormFirst], [WithBias], [wick.WithDevice], [wick.WithDType],
// [wick.WithGenerator].
func NewTransformerEncoderLayer(
	dModel, nhead int,
	options ...wick.Option,
) *TransformerEncoderLayer {
	return &TransformerEncoderLayer{newBuiltin("TransformerEncoderLayer", options, dModel, nhead)}
}

// ForwardWith is Forward with masks.
//
// Options: [WithSrcMask], [WithSrcKeyPaddingMask], [wick.WithIsCausal].
func (l *TransformerEncoderLayer) ForwardWith(
	src *wick.Tensor,
	options ...wick.Option,
) *wick.Tensor {
	return l.call(1, options, src)[0]
}

// decoder is a native decoder, or one of its layers.
type decoder struct{ builtin }

// Forward decodes tgt, and attends to memory.
//
// Options: [WithTgtMask], [WithMemoryMask], [WithTgtKeyPaddingMask], [WithMemoryKeyPaddingMask],
// [WithTgtIsCausal], [WithMemoryIsCausal].
func (d decoder) Forward(tgt, memory *wick.Tensor, options ...wick.Option) *wick.Tensor {
	return d.call(1, options, tgt, memory)[0]
}

// TransformerDecoderLayer is self-attention, attention to a memory, and a feed-forward network.
type TransformerDecoderLayer struct{ decoder }

// NewTransformerDecoderLayer returns a new [TransformerDecoderLayer].
//
// Options: [WithDimFeedforward], [WithDropout], [wick.WithActivation], [WithLayerNormEps],
// [WithBatchFirst], [WithNormFirst], [WithBias], [wick.WithDevice], [wick.WithDType],
// [wick.WithGenerator].
func NewTransformerDecoderLayer(
	dModel, nhead int,
	options ...wick.Option,
) *TransformerDecoderLayer {
	return &TransformerDecoderLayer{
		decoder{newBuiltin("TransformerDecoderLayer", options, dModel, nhead)},
	}
}

func newStack(kind string, layer any, numLayers int, norm Layer) builtin {
	block, ok := asBuiltin(layer)
	if !ok {
		return builtin{err: abi.Fail(wick.ErrValue, "%s: the layer is nil", kind)}
	}
	last, ok := asBuiltin(norm)
	if !ok && norm != nil {
		return builtin{err: abi.Fail(wick.ErrValue, "%s: the norm must be a built-in layer", kind)}
	}
	if err := cmp.Or(block.err, last.err); err != nil {
		return builtin{err: err}
	}
	return newBuiltin(kind, []wick.Option{wick.With("norm", last.object)}, block.object, numLayers)
}

// TransformerEncoder is clones of a layer, in a row.
type TransformerEncoder struct{ builtin }

// NewTransformerEncoder returns a new [TransformerEncoder]. The norm follows the last layer. It is
// a built-in layer, or nil.
func NewTransformerEncoder(
	layer *TransformerEncoderLayer,
	numLayers int,
	norm Layer,
) *TransformerEncoder {
	return &TransformerEncoder{newStack("TransformerEncoder", layer, numLayers, norm)}
}

// ForwardWith is Forward with masks.
//
// Options: [WithMask], [WithSrcKeyPaddingMask], [wick.WithIsCausal].
func (e *TransformerEncoder) ForwardWith(src *wick.Tensor, options ...wick.Option) *wick.Tensor {
	return e.call(1, options, src)[0]
}

// TransformerDecoder is clones of a layer, in a row.
type TransformerDecoder struct{ decoder }

// NewTransformerDecoder returns a new [TransformerDecoder]. The norm follows the last layer. It is
// a built-in layer, or nil.
func NewTransformerDecoder(
	layer *TransformerDecoderLayer,
	numLayers int,
	norm Layer,
) *TransformerDecoder {
	return &TransformerDecoder{decoder{newStack("TransformerDecoder", layer, numLayers, norm)}}
}

// Transformer is an encoder and a decoder.
type Transformer struct{ builtin }

// NewTransformer returns a new [Transformer].
//
// Options: [WithDModel], [WithNHead], [WithNumEncoderLayers], [WithNumDecoderLayers],
// [WithDimFeedforward], [WithDropout], [wick.WithActivation], [WithLayerNormEps], [WithBatchFirst],
// [WithNormFirst], [WithBias], [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewTransformer(options ...wick.Option) *Transformer {
	return &Transformer{newBuiltin("Transformer", options)}
}

// Forward encodes src, and decodes tgt.
//
// Options: [WithSrcMask], [WithTgtMask], [WithMemoryMask], [WithSrcKeyPaddingMask],
// [WithTgtKeyPaddingMask], [WithMemoryKeyPaddingMask], [WithSrcIsCausal], [WithTgtIsCausal],
// [WithMemoryIsCausal].
func (t *Transformer) Forward(src, tgt *wick.Tensor, options ...wick.Option) *wick.Tensor {
	return t.call(1, options, src, tgt)[0]
}
