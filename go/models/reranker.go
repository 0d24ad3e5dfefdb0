package models

import (
	"context"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

// Reranker is a cross-encoder, which scores how well each passage answers a query. It is also a
// model, with its transformer's parameters. Any number of goroutines may rerank at once.
type Reranker struct {
	nn.Native
	textTask `wick:"-"`
}

// RerankerFromPretrained loads a model with a classification head of one output, in eval mode. To
// train a new head, give [WithHeadLabels] one label.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithLongTexts], [WithHeadLabels],
// [wick.WithGenerator], [WithFS].
func RerankerFromPretrained(
	name string,
	options ...RerankerFromPretrainedOption,
) (*Reranker, error) {
	t, err := loadTextTask(abi.RerankerFromPretrained, name, option.List(options))
	if err != nil {
		return nil, err
	}
	return &Reranker{adopt(t.object), t}, nil
}

// Rerank returns each passage's raw score, in the passages' order. Higher is better. It applies no
// dropout, even in training mode, and stops once ctx is done.
func (r *Reranker) Rerank(
	ctx context.Context,
	query string,
	passages []string,
	options ...wick.InferOption,
) ([]float32, error) {
	return infer(ctx, options, func() ([]float32, error) {
		return wick.Values[float32](core.Wrap(abi.RerankerRerank(r.object, query, passages)))
	})
}

// Forward returns the scores of the pairs of queries[i] and passages[i], as a differentiable tensor
// of [pairs]. In training mode it applies dropout.
func (r *Reranker) Forward(queries, passages []string) *wick.Tensor {
	return forward(func() (abi.Handle, error) {
		return abi.RerankerForward(r.object, queries, passages)
	})
}
