package models

import (
	"context"
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

// Bert is the encoder that transformers calls BertModel, with the same names for its parameters.
type Bert struct {
	nn.Native
	object *abi.Object
}

func asBert(object *abi.Object, err error) (*Bert, error) {
	if err != nil {
		return nil, err
	}
	return &Bert{nn.Internal(bridge.Key{}).Adopt(object), object}, nil
}

// NewBert returns an untrained network, from the text of a config.json.
//
// Options: [wick.WithGenerator].
func NewBert(config string, options ...BertOption) (*Bert, error) {
	return asBert(core.MakeNamed(abi.BertNew, config, option.List(options)))
}

// BertFromPretrained loads a pretrained encoder, in eval mode. If the checkpoint has a task head,
// the head is kept as buffers but never run, and the encoder's parameter names start with "bert.",
// as in the file.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithEncoderOnly], [WithFS].
func BertFromPretrained(name string, options ...BertFromPretrainedOption) (*Bert, error) {
	return asBert(loadPretrained(abi.BertFromPretrained, name, option.List(options)))
}

// Forward maps ids of [batch, tokens] to the last hidden state, [batch, tokens, width], and the
// pooler's output, [batch, width], which is nil if there is no pooling layer.
//
// Options: [WithAttentionMask], [WithTokenTypeIDs], [WithPositionIDs].
func (b *Bert) Forward(
	ids *wick.Tensor,
	options ...BertForwardOption,
) (hidden, pooled *wick.Tensor) {
	var first, second abi.Handle
	err := runOn(
		ids,
		option.List(options),
		func(ids abi.Handle, arguments abi.Arguments) (err error) {
			first, second, err = abi.BertForward(b.object, ids, arguments)
			return err
		},
	)
	if err != nil {
		hidden = wick.Failed(err)
		return hidden, hidden.Share()
	}
	if second != 0 {
		pooled = core.Wrap(second, nil)
	}
	return core.Wrap(first, nil), pooled
}

// Pooling is how a text's token embeddings are combined into one vector, as in
// sentence-transformers.
type Pooling string

// The ways to pool.
const (
	PoolingCLS            Pooling = "cls"
	PoolingMax            Pooling = "max"
	PoolingMean           Pooling = "mean"
	PoolingMeanSqrtLength Pooling = "mean_sqrt_len_tokens"
	PoolingWeightedMean   Pooling = "weightedmean"
	PoolingLastToken      Pooling = "lasttoken"
)

// WithPooling overrides the pooling in a model's files. It is required if they specify none.
func WithPooling(pooling Pooling) option.ModelsWithPooling {
	return option.New[option.ModelsWithPooling]("pooling", string(pooling))
}

// LongTexts is the policy for a text that has more than [Embedder.MaxSeqLength] tokens.
type LongTexts string

const (
	// LongTextsRefuse returns an error that names the text and its length.
	LongTextsRefuse LongTexts = "refuse"
	// LongTextsTruncate leaves out the tokens that do not fit, as sentence-transformers does.
	LongTextsTruncate LongTexts = "truncate"
	// LongTextsAverage splits the text into windows, and averages their embeddings, weighted by
	// token count.
	LongTextsAverage LongTexts = "average"
)

// WithLongTexts sets the policy for long texts. The default is [LongTextsRefuse].
func WithLongTexts(policy LongTexts) option.ModelsWithLongTexts {
	return option.New[option.ModelsWithLongTexts]("long_texts", string(policy))
}

// Embedder computes text embeddings, as sentence-transformers does. It is also a model, whose
// parameters are those of its BERT. Any number of goroutines may embed at once.
type Embedder struct {
	nn.Native
	object               *abi.Object
	dimension, maxTokens int
}

// EmbedderFromPretrained returns a BERT with its tokenizer and its pooling, in eval mode.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithEncoderOnly], [WithPooling],
// [WithLongTexts], [WithFS].
func EmbedderFromPretrained(
	name string,
	options ...EmbedderFromPretrainedOption,
) (*Embedder, error) {
	object, err := loadPretrained(abi.EmbedderFromPretrained, name, option.List(options))
	if err != nil {
		return nil, err
	}
	dimension, err := abi.EmbedderDimension(object)
	if err != nil {
		return nil, err
	}
	maxTokens, err := abi.EmbedderMaxSeqLength(object)
	return &Embedder{nn.Internal(bridge.Key{}).Adopt(object), object, dimension, maxTokens}, err
}

// Embed returns an embedding for each text. It applies no dropout, even in training mode, and stops
// once ctx is done.
func (e *Embedder) Embed(
	ctx context.Context,
	texts []string,
	options ...wick.InferOption,
) ([][]float32, error) {
	var numbers []float32
	err := wick.Infer(ctx, func() error {
		return abi.InTurn(func() (err error) {
			numbers, err = wick.Values[float32](core.Wrap(abi.EmbedderEmbed(e.object, texts)))
			return err
		})
	}, options...)
	if err != nil {
		return nil, err
	}
	return slices.AppendSeq([][]float32{}, slices.Chunk(numbers, e.dimension)), nil
}

// Forward returns the embeddings as a differentiable tensor of [texts, dimension]. In training mode
// it applies dropout.
func (e *Embedder) Forward(texts []string) *wick.Tensor {
	forward := func() (abi.Handle, error) { return abi.EmbedderForward(e.object, texts) }
	return core.Wrap(abi.Queued(forward))
}

// Dimension returns the length of an embedding.
func (e *Embedder) Dimension() int { return e.dimension }

// MaxSeqLength returns the most tokens that the model reads at once. See [WithLongTexts].
func (e *Embedder) MaxSeqLength() int { return e.maxTokens }

// Free releases the embedder immediately, as [nn.Free] does.
func (e *Embedder) Free() { e.object.Free() }
