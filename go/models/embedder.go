package models

import (
	"context"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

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

// Embedder computes text embeddings, as sentence-transformers does. It is also a model, whose
// parameters are those of its transformer and its Dense modules. Any number of goroutines may embed
// at once.
type Embedder struct {
	nn.Native
	textTask  `wick:"-"`
	dimension int
	prompt    []option.Setting `wick:"-"`
}

// EmbedderFromPretrained returns a text model with its tokenizer and its pooling, in eval mode.
// With CLIP, it gives the vectors of the text tower.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithEncoderOnly], [WithPooling],
// [WithLongTexts], [WithFS].
func EmbedderFromPretrained(
	name string,
	options ...EmbedderFromPretrainedOption,
) (*Embedder, error) {
	t, err := loadTextTask(abi.EmbedderFromPretrained, name, option.List(options))
	if err != nil {
		return nil, err
	}
	dimension, err := abi.EmbedderDimension(t.object)
	return &Embedder{Native: adopt(t.object), textTask: t, dimension: dimension}, err
}

// WithPrompt sets the prefix that the model expects before each text, such as "query: ".
func WithPrompt(prompt string) option.ModelsWithPrompt {
	return option.New[option.ModelsWithPrompt]("prompt", prompt)
}

// WithPromptName chooses one of the prompts in the model's files, such as "query".
func WithPromptName(name string) option.ModelsWithPromptName {
	return option.New[option.ModelsWithPromptName]("prompt_name", name)
}

// Prompted returns a view of the embedder that puts a prompt before each text, in place of the
// embedder's own. With no option, that is the model's default prompt. The two share one model, so
// freeing either frees both, and saving either saves the model's own prompts, not this one.
// A bad option is reported when the view is used.
//
// Options: [WithPrompt] or [WithPromptName].
func (e *Embedder) Prompted(options ...PromptedOption) *Embedder {
	view := *e
	view.prompt = option.List(options)
	return &view
}

// Embed returns an embedding for each text. It applies no dropout, even in training mode, and stops
// once ctx is done.
func (e *Embedder) Embed(
	ctx context.Context,
	texts []string,
	options ...wick.InferOption,
) ([][]float32, error) {
	return infer(ctx, options, func() ([][]float32, error) {
		return rowsOf(core.Wrap(e.run(abi.EmbedderEmbedWith, texts)), e.dimension)
	})
}

// Forward returns the embeddings as a differentiable tensor of [texts, dimension]. In training mode
// it applies dropout.
func (e *Embedder) Forward(texts []string) *wick.Tensor {
	return forward(func() (abi.Handle, error) { return e.run(abi.EmbedderForwardWith, texts) })
}

func (e *Embedder) run(
	call func(*abi.Object, []string, abi.Arguments) (abi.Handle, error),
	texts []string,
) (abi.Handle, error) {
	return withArguments(e.prompt, func(prompt abi.Arguments) (abi.Handle, error) {
		return call(e.object, texts, prompt)
	})
}

// Dimension returns the length of an embedding.
func (e *Embedder) Dimension() int { return e.dimension }
