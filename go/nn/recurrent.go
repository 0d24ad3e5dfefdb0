package nn

import "example.com/wick"

// recurrent is a native RNN or GRU.
type recurrent struct{ builtin }

// Forward runs over [L, N, inputSize]. It returns the last layer's state at each step, and each
// layer's state after the last step.
//
// Options: [WithH0], [WithLengths].
func (r recurrent) Forward(x *wick.Tensor, options ...wick.Option) (output, h *wick.Tensor) {
	results := r.call(2, options, x)
	return results[0], results[1]
}

// RNN is a stack of plain recurrent layers.
type RNN struct{ recurrent }

// NewRNN returns a new [RNN].
//
// Options: [WithNumLayers], [WithNonlinearity], [WithBias], [WithBatchFirst], [WithDropout],
// [WithBidirectional], [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewRNN(inputSize, hiddenSize int, options ...wick.Option) *RNN {
	return &RNN{recurrent{newBuiltin("RNN", options, inputSize, hiddenSize)}}
}

// GRU is a stack of gated recurrent units.
type GRU struct{ recurrent }

// NewGRU returns a new [GRU].
//
// Options: [WithNumLayers], [WithBias], [WithBatchFirst], [WithDropout], [WithBidirectional],
// [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewGRU(inputSize, hiddenSize int, options ...wick.Option) *GRU {
	return &GRU{recurrent{newBuiltin("GRU", options, inputSize, hiddenSize)}}
}

// LSTM is a stack of long short-term memories.
type LSTM struct{ builtin }

// NewLSTM returns a new [LSTM].
//
// Options: [WithNumLayers], [WithBias], [WithBatchFirst], [WithDropout], [WithBidirectional],
// [WithProjSize], [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewLSTM(inputSize, hiddenSize int, options ...wick.Option) *LSTM {
	return &LSTM{newBuiltin("LSTM", options, inputSize, hiddenSize)}
}

// Forward runs over [L, N, inputSize]. It returns the last layer's state at each step, and each
// layer's two states after the last step.
//
// Options: [WithH0], [WithC0], [WithLengths].
func (l *LSTM) Forward(x *wick.Tensor, options ...wick.Option) (output, h, c *wick.Tensor) {
	results := l.call(3, options, x)
	return results[0], results[1], results[2]
}

// cell is a native cell that has one state.
type cell struct{ builtin }

// Forward takes one step, and returns the next state. A nil state is zeros.
func (c cell) Forward(x, h *wick.Tensor) *wick.Tensor {
	return c.call(1, []wick.Option{wick.With("h", h)}, x)[0]
}

// RNNCell is one step of an [RNN].
type RNNCell struct{ cell }

// NewRNNCell returns a new [RNNCell].
//
// Options: [WithBias], [WithNonlinearity], [wick.WithDevice], [wick.WithDType],
// [wick.WithGenerator].
func NewRNNCell(inputSize, hiddenSize int, options ...wick.Option) *RNNCell {
	return &RNNCell{cell{newBuiltin("RNNCell", options, inputSize, hiddenSize)}}
}

// GRUCell is one step of a [GRU].
type GRUCell struct{ cell }

// NewGRUCell returns a new [GRUCell].
//
// Options: [WithBias], [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewGRUCell(inputSize, hiddenSize int, options ...wick.Option) *GRUCell {
	return &GRUCell{cell{newBuiltin("GRUCell", options, inputSize, hiddenSize)}}
}

// LSTMCell is one step of an [LSTM].
type LSTMCell struct{ builtin }

// NewLSTMCell returns a new [LSTMCell].
//
// Options: [WithBias], [wick.WithDevice], [wick.WithDType], [wick.WithGenerator].
func NewLSTMCell(inputSize, hiddenSize int, options ...wick.Option) *LSTMCell {
	return &LSTMCell{newBuiltin("LSTMCell", options, inputSize, hiddenSize)}
}

// Forward takes one step, and returns the next states. A nil state is zeros.
func (l *LSTMCell) Forward(x, h, c *wick.Tensor) (nextH, nextC *wick.Tensor) {
	results := l.call(2, []wick.Option{wick.With("h", h), wick.With("c", c)}, x)
	return results[0], results[1]
}
