package nn

import "example.com/wick"

// PaddingMode is what a convolution sees beyond the edges of its input.
type PaddingMode string

// The values of [PaddingMode].
const (
	PaddingModeZeros     PaddingMode = "zeros"
	PaddingModeReflect   PaddingMode = "reflect"
	PaddingModeReplicate PaddingMode = "replicate"
	PaddingModeCircular  PaddingMode = "circular"
)

// Nonlinearity names an activation. [NonlinearityLinear] stands for none.
type Nonlinearity string

// The values of [Nonlinearity].
const (
	NonlinearityLinear    Nonlinearity = "linear"
	NonlinearitySigmoid   Nonlinearity = "sigmoid"
	NonlinearityTanh      Nonlinearity = "tanh"
	NonlinearityReLU      Nonlinearity = "relu"
	NonlinearityLeakyReLU Nonlinearity = "leaky_relu"
	NonlinearitySELU      Nonlinearity = "selu"
)

// WithBias sets whether a layer has a bias. By default it has.
func WithBias(value bool) wick.Option {
	return wick.With("bias", value)
}

// WithPaddingMode sets how a convolution pads. The default is zeros.
func WithPaddingMode(value PaddingMode) wick.Option {
	return wick.With("padding_mode", string(value))
}

// WithNumParameters sets how many slopes a [PReLU] has: 1 by default, or one for each channel.
func WithNumParameters(value int) wick.Option {
	return wick.With("num_parameters", value)
}

// WithInit sets the slope that a [PReLU] starts with. The default is 0.25.
func WithInit(value float64) wick.Option {
	return wick.With("init", value)
}

// WithAffine sets whether a normalisation has a weight and a bias. By default, only an instance
// norm has none.
func WithAffine(value bool) wick.Option {
	return wick.With("affine", value)
}

// WithElementwiseAffine sets whether a [LayerNorm] or an [RMSNorm] has parameters. By default it
// has.
func WithElementwiseAffine(value bool) wick.Option {
	return wick.With("elementwise_affine", value)
}

// WithTrackRunningStats sets whether a normalisation keeps running statistics. By default a batch
// norm does, and an instance norm does not.
func WithTrackRunningStats(value bool) wick.Option {
	return wick.With("track_running_stats", value)
}

// WithCumulative makes the running statistics the average over all batches, with no momentum.
func WithCumulative(value bool) wick.Option {
	return wick.With("cumulative", value)
}

// WithNumLayers sets how many recurrent layers are stacked. The default is 1.
func WithNumLayers(value int) wick.Option {
	return wick.With("num_layers", value)
}

// WithNonlinearity sets the activation of a plain recurrent layer, tanh by default or ReLU, or the
// one that a Kaiming initialiser makes up for.
func WithNonlinearity(value Nonlinearity) wick.Option {
	return wick.With("nonlinearity", string(value))
}

// WithBatchFirst makes sequences [N, L, ...], where the default is [L, N, ...]. States stay as they
// are.
func WithBatchFirst(value bool) wick.Option {
	return wick.With("batch_first", value)
}

// WithDropout sets the probability of dropout inside a module. The default is 0, and in a
// transformer 0.1.
func WithDropout(value float64) wick.Option {
	return wick.With("dropout", value)
}

// WithBidirectional makes each recurrent layer run backward too.
func WithBidirectional(value bool) wick.Option {
	return wick.With("bidirectional", value)
}

// WithProjSize projects each hidden state of an [LSTM] down to this width.
func WithProjSize(value int) wick.Option {
	return wick.With("proj_size", value)
}

// WithH0 gives the first hidden states, as [layers * directions, N, width]. The default is zeros.
func WithH0(value *wick.Tensor) wick.Option {
	return wick.With("h_0", value)
}

// WithC0 gives an LSTM's first cell states, as [layers * directions, N, hiddenSize]. The default is
// zeros.
func WithC0(value *wick.Tensor) wick.Option {
	return wick.With("c_0", value)
}

// WithLengths gives the steps of each sequence. The input past a sequence's end counts for nothing,
// and the output there is zeros.
func WithLengths(value *wick.Tensor) wick.Option {
	return wick.With("lengths", value)
}

// WithAddBiasKV appends a learnt key and value to each sequence.
func WithAddBiasKV(value bool) wick.Option {
	return wick.With("add_bias_kv", value)
}

// WithAddZeroAttn appends a key and a value of zeros to each sequence.
func WithAddZeroAttn(value bool) wick.Option {
	return wick.With("add_zero_attn", value)
}

// WithKDim sets the width of the keys. The default is that of the queries.
func WithKDim(value int) wick.Option {
	return wick.With("kdim", value)
}

// WithVDim sets the width of the values. The default is that of the queries.
func WithVDim(value int) wick.Option {
	return wick.With("vdim", value)
}

// WithKeyPaddingMask hides some keys of each sequence. It is [N, S].
func WithKeyPaddingMask(value *wick.Tensor) wick.Option {
	return wick.With("key_padding_mask", value)
}

// WithNeedWeights sets whether attention returns its weights. By default it does.
func WithNeedWeights(value bool) wick.Option {
	return wick.With("need_weights", value)
}

// WithAverageAttnWeights sets whether attention returns the mean of its heads' weights. By default
// it does.
func WithAverageAttnWeights(value bool) wick.Option {
	return wick.With("average_attn_weights", value)
}

// WithDModel sets the width of a [Transformer]. The default is 512.
func WithDModel(value int) wick.Option {
	return wick.With("d_model", value)
}

// WithNHead sets the heads of a [Transformer]. The default is 8.
func WithNHead(value int) wick.Option {
	return wick.With("nhead", value)
}

// WithNumEncoderLayers sets the depth of a [Transformer]'s encoder. The default is 6.
func WithNumEncoderLayers(value int) wick.Option {
	return wick.With("num_encoder_layers", value)
}

// WithNumDecoderLayers sets the depth of a [Transformer]'s decoder. The default is 6.
func WithNumDecoderLayers(value int) wick.Option {
	return wick.With("num_decoder_layers", value)
}

// WithDimFeedforward sets the width inside a transformer's feed-forward network. The default is
// 2048.
func WithDimFeedforward(value int) wick.Option {
	return wick.With("dim_feedforward", value)
}

// WithLayerNormEps sets the eps of a transformer's norms. The default is 1e-5.
func WithLayerNormEps(value float64) wick.Option {
	return wick.With("layer_norm_eps", value)
}

// WithNormFirst normalises what goes into each branch of a transformer, and not the sum that comes
// out.
func WithNormFirst(value bool) wick.Option {
	return wick.With("norm_first", value)
}

// WithMask masks the self-attention of a [TransformerEncoder].
func WithMask(value *wick.Tensor) wick.Option {
	return wick.With("mask", value)
}

// WithSrcMask masks an encoder's self-attention.
func WithSrcMask(value *wick.Tensor) wick.Option {
	return wick.With("src_mask", value)
}

// WithTgtMask masks a decoder's self-attention.
func WithTgtMask(value *wick.Tensor) wick.Option {
	return wick.With("tgt_mask", value)
}

// WithMemoryMask masks a decoder's attention to the memory.
func WithMemoryMask(value *wick.Tensor) wick.Option {
	return wick.With("memory_mask", value)
}

// WithSrcKeyPaddingMask hides the padding of the source from the encoder.
func WithSrcKeyPaddingMask(value *wick.Tensor) wick.Option {
	return wick.With("src_key_padding_mask", value)
}

// WithTgtKeyPaddingMask hides the padding of the target.
func WithTgtKeyPaddingMask(value *wick.Tensor) wick.Option {
	return wick.With("tgt_key_padding_mask", value)
}

// WithMemoryKeyPaddingMask hides the padding of the memory from the decoder.
func WithMemoryKeyPaddingMask(value *wick.Tensor) wick.Option {
	return wick.With("memory_key_padding_mask", value)
}

// WithSrcIsCausal makes the encoder's self-attention causal.
func WithSrcIsCausal(value bool) wick.Option {
	return wick.With("src_is_causal", value)
}

// WithTgtIsCausal makes a decoder's self-attention causal.
func WithTgtIsCausal(value bool) wick.Option {
	return wick.With("tgt_is_causal", value)
}

// WithMemoryIsCausal makes a decoder's attention to the memory causal.
func WithMemoryIsCausal(value bool) wick.Option {
	return wick.With("memory_is_causal", value)
}
