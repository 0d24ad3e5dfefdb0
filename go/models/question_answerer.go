package models

import (
	"context"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

// QuestionAnswerer finds the span of a passage that answers a question. It is also a model, with
// its transformer's parameters. Any number of goroutines may ask it at once.
type QuestionAnswerer struct {
	nn.Native
	textTask `wick:"-"`
}

// Answer is the part passage[Start:End] of a passage.
type Answer struct {
	Text       string
	Start, End int
	// Score is the probability of its start times that of its end.
	Score float32
}

// QuestionAnswererFromPretrained loads a model in eval mode. With [HeadQuestionAnswering], a model
// without that head gets a new one, to train through [QuestionAnswerer.Transformer].
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithHead], [wick.WithGenerator],
// [WithFS].
func QuestionAnswererFromPretrained(
	name string,
	options ...QuestionAnswererFromPretrainedOption,
) (*QuestionAnswerer, error) {
	t, err := loadTextTask(abi.QuestionAnswererFromPretrained, name, option.List(options))
	if err != nil {
		return nil, err
	}
	return &QuestionAnswerer{adopt(t.object), t}, nil
}

// WithMaxAnswerTokens sets the most tokens in an answer. The default is 15.
func WithMaxAnswerTokens(tokens int) option.ModelsWithMaxAnswerTokens {
	return option.New[option.ModelsWithMaxAnswerTokens]("max_answer_tokens", tokens)
}

// Answer returns the most likely span of whole words. A long passage is read in overlapping
// windows. It applies no dropout, even in training mode, and stops once ctx is done.
//
// Options: [WithMaxAnswerTokens], [wick.WithThreads].
func (q *QuestionAnswerer) Answer(
	ctx context.Context,
	question, passage string,
	options ...AnswerOption,
) (Answer, error) {
	return inferWith(ctx, option.List(options), func(arguments abi.Arguments) (Answer, error) {
		span, err := abi.QuestionAnswererAnswer(q.object, question, passage, arguments)
		return Answer{passage[span.Start:span.End], span.Start, span.End, float32(span.Score)}, err
	})
}
