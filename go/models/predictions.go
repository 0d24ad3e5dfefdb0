package models

import (
	"context"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Prediction is a candidate class for a text or an image, with its probability.
type Prediction struct {
	// Index is the class's place among the model's labels, or among the candidate labels.
	Index       int
	Label       string
	Probability float32
}

// WithCandidateLabels names classes of your own, for zero-shot classification with an NLI model or
// with CLIP.
func WithCandidateLabels(labels ...string) option.ModelsWithCandidateLabels {
	list := someLabels("WithCandidateLabels", labels)
	return option.New[option.ModelsWithCandidateLabels](candidateLabels, list)
}

const candidateLabels = "candidate_labels"

// WithHypothesisTemplate sets the sentence that a candidate label is put into, in place of "{}".
// The default is "This example is {}." for a text, and "This is a photo of {}." for an image.
func WithHypothesisTemplate(template string) option.ModelsWithHypothesisTemplate {
	return option.New[option.ModelsWithHypothesisTemplate]("hypothesis_template", template)
}

// WithMultiLabel scores each of a text's candidate labels by itself, so that several may hold.
func WithMultiLabel(multi bool) option.ModelsWithMultiLabel {
	return option.New[option.ModelsWithMultiLabel]("multi_label", multi)
}

// predict runs classify, and names its classes from the options' candidates or else from labels.
func predict(
	ctx context.Context,
	labels []string,
	options []option.Setting,
	classify func(abi.Arguments) ([]abi.CPrediction, error),
) ([]Prediction, error) {
	return inferWith(ctx, options, func(arguments abi.Arguments) ([]Prediction, error) {
		given, _ := option.Split(options, candidateLabels)
		var candidates []string
		if err := option.Read(given, map[string]any{candidateLabels: &candidates}); err != nil {
			return nil, err
		}
		if len(candidates) > 0 {
			labels = candidates
		}
		found, err := classify(arguments)
		named := make([]Prediction, len(found))
		for i, p := range found {
			named[i] = Prediction{p.Index, labels[p.Index], float32(p.Probability)}
		}
		return named, err
	})
}
