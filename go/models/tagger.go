package models

import (
	"context"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

// Tagger finds spans such as names and places, with a token classification head. It is also a
// model, with its transformer's parameters. Any number of goroutines may tag at once.
type Tagger struct {
	nn.Native
	textTask `wick:"-"`
}

// Entity is the part text[Start:End] of a text, with what the model takes it for.
type Entity struct {
	// Label is the model's, without a "B-" or an "I-".
	Label      string
	Start, End int
	// Score is the mean of its words' probabilities.
	Score float32
}

// TaggerFromPretrained loads a model in eval mode. With [WithHeadLabels] it gets a new head, to
// train through [Tagger.Transformer].
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithHead], [WithHeadLabels],
// [wick.WithGenerator], [WithFS].
func TaggerFromPretrained(name string, options ...TaggerFromPretrainedOption) (*Tagger, error) {
	t, err := loadTextTask(abi.TaggerFromPretrained, name, option.List(options))
	if err != nil {
		return nil, err
	}
	return &Tagger{adopt(t.object), t}, nil
}

// Tag returns the entities of each text, in order. A word takes its first token's label, and words
// labelled "O" are left out. A long text is read in overlapping windows. It applies no dropout,
// even in training mode, and stops once ctx is done.
func (t *Tagger) Tag(
	ctx context.Context,
	texts []string,
	options ...wick.InferOption,
) ([][]Entity, error) {
	return infer(ctx, options, func() ([][]Entity, error) {
		spans, labels, err := abi.TaggerTag(t.object, texts)
		entities := make([][]Entity, len(texts))
		for i := range entities {
			// In JSON, a text without entities is then [] and not null.
			entities[i] = []Entity{}
		}
		for i, span := range spans {
			entity := Entity{labels[i], span.Start, span.End, float32(span.Score)}
			entities[span.Text] = append(entities[span.Text], entity)
		}
		return entities, err
	})
}
