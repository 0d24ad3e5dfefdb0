package models

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/modelsabi"
	"example.com/wick/internal/option"
)

// TextGenerator continues texts. Any number of goroutines may generate at once.
//
// Its methods take the options of [CausalLM.Generate], whose defaults give way to the model's
// generation_config.json. No chat template is applied to a prompt.
type TextGenerator struct {
	object *abi.Object
	model  *CausalLM `wick:"-"`
}

// TextGeneratorFromPretrained returns a GPT-2 or a Llama with its tokenizer and its settings.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize].
func TextGeneratorFromPretrained(
	name string,
	options ...TextGeneratorFromPretrainedOption,
) (*TextGenerator, error) {
	object, err := loadText(modelsabi.GeneratorModel, name, option.List(options))
	if err != nil {
		return nil, err
	}
	model, err := asCausalLM(modelsabi.ModelOfGenerator(object))
	return &TextGenerator{object, model}, err
}

// Model returns the network itself, to fine-tune or to save.
func (g *TextGenerator) Model() *CausalLM { return g.model }

// Generate returns what follows the prompt. With an error, such as at the end of ctx, it returns
// the text so far.
func (g *TextGenerator) Generate(
	ctx context.Context,
	prompt string,
	options ...GenerateOption,
) (string, error) {
	var text strings.Builder
	for piece, err := range g.Pieces(ctx, prompt, options...) {
		if err != nil {
			return text.String(), err
		}
		text.WriteString(piece)
	}
	return text.String(), nil
}

// Pieces returns what follows the prompt, as it is computed. An error, the end of ctx included,
// comes last.
func (g *TextGenerator) Pieces(
	ctx context.Context,
	prompt string,
	options ...GenerateOption,
) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		// Tokenizing a huge prompt must stop with ctx too.
		var stream *TextStream
		err := wick.Cancellable(ctx, func() (err error) {
			stream, err = g.Stream(prompt, options...)
			return err
		})
		if err != nil {
			yield("", err)
			return
		}
		defer stream.Free()
		for {
			piece, err := stream.Next(ctx)
			if errors.Is(err, io.EOF) || !yield(piece, err) || err != nil {
				return
			}
		}
	}
}

// Stream is [TextGenerator.Pieces] for a caller that pulls them, or wants their ids. It
// tokenizes the prompt at once: to put a deadline on that, call it in [wick.Cancellable].
func (g *TextGenerator) Stream(prompt string, options ...GenerateOption) (*TextStream, error) {
	object, err := core.Make(
		option.List(options),
		nil,
		func(arguments abi.Arguments) (*abi.Object, error) {
			return modelsabi.NewTextStream(g.object, prompt, arguments)
		},
	)
	if err != nil {
		return nil, err
	}
	return &TextStream{object}, nil
}

// Free ends the generator and its model. Streams that have started go on.
func (g *TextGenerator) Free() {
	g.object.Free()
	g.model.object.Free()
}

// FinishReason says why a text has ended.
type FinishReason int

// The reasons. FinishNone is for a text that goes on.
const (
	FinishNone FinishReason = iota
	FinishEndOfText
	FinishMaxTokens
	FinishContextFull
)

// TextStream is a text that is computed as it is read. It belongs to no scope.
type TextStream struct{ object *abi.Object }

// Next returns the next piece, or io.EOF at the end. A piece is one token's text, or that of as
// many as it takes to complete a character. It stops once ctx ends, and can go on with another.
func (s *TextStream) Next(
	ctx context.Context,
	options ...wick.InferOption,
) (piece string, err error) {
	err = wick.Cancellable(ctx, func() (err error) {
		piece, err = modelsabi.NextPiece(s.object)
		return err
	}, options...)
	if err == nil && piece == "" {
		return "", io.EOF
	}
	return piece, err
}

// FinishReason returns why the text has ended.
func (s *TextStream) FinishReason() (FinishReason, error) {
	reason, err := modelsabi.FinishReason(s.object)
	return FinishReason(reason), err
}

// PromptIDs returns the ids of the prompt.
func (s *TextStream) PromptIDs() ([]int64, error) { return modelsabi.PromptIDs(s.object) }

// IDs returns the new ids so far.
func (s *TextStream) IDs() ([]int64, error) { return modelsabi.StreamIDs(s.object) }

// Free ends the stream now.
func (s *TextStream) Free() { s.object.Free() }
