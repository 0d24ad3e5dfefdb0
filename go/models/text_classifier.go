package models

import (
	"context"
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

// TextClassifier classifies whole texts, into the model's own classes or, with an NLI model, into
// any. It is also a model, with its transformer's parameters. Any number of goroutines may classify
// at once.
type TextClassifier struct {
	nn.Native
	textTask `wick:"-"`
	labels   []string
}

// TextClassifierFromPretrained loads a model with a classification head, in eval mode. With
// [WithHeadLabels] it loads any text model, and gives it a new head to train.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithLongTexts], [WithHeadLabels],
// [wick.WithGenerator], [WithFS].
func TextClassifierFromPretrained(
	name string,
	options ...TextClassifierFromPretrainedOption,
) (*TextClassifier, error) {
	t, err := loadTextTask(abi.TextClassifierFromPretrained, name, option.List(options))
	if err != nil {
		return nil, err
	}
	labels, err := abi.TextClassifierLabels(t.object)
	if err != nil {
		return nil, err
	}
	return &TextClassifier{adopt(t.object), t, labels}, nil
}

// Labels returns the class names.
func (c *TextClassifier) Labels() []string { return slices.Clone(c.labels) }

// Classify returns the most likely classes of each text, best first. The probabilities come from a
// softmax, or from a sigmoid if the model is multi-label or has one output. It applies no dropout,
// even in training mode, and stops once ctx is done.
//
// Options: [WithTopK], which is 5 by default, [WithCandidateLabels], [WithHypothesisTemplate],
// [WithMultiLabel], [wick.WithThreads].
func (c *TextClassifier) Classify(
	ctx context.Context,
	texts []string,
	options ...TextClassifyOption,
) ([][]Prediction, error) {
	classify := func(arguments abi.Arguments) ([]abi.CPrediction, error) {
		return abi.TextClassifierClassify(c.object, texts, arguments)
	}
	all, err := predict(ctx, c.labels, option.List(options), classify)
	if err != nil {
		return nil, err
	}
	if len(texts) == 0 {
		return [][]Prediction{}, nil
	}
	return slices.Collect(slices.Chunk(all, len(all)/len(texts))), nil
}

// Forward returns the logits, as a differentiable tensor of [texts, labels]. In training mode it
// applies dropout.
func (c *TextClassifier) Forward(texts []string) *wick.Tensor {
	return forward(func() (abi.Handle, error) { return abi.TextClassifierForward(c.object, texts) })
}
