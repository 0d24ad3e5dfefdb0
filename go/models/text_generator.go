package models

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/tokenizer"
)

// TextGenerator continues texts with a decoder, or answers them with an encoder-decoder such as T5
// or BART. Any number of goroutines may generate at once.
//
// Its methods take the options of [CausalLM.Generate]. The model's generation_config.json overrides
// their defaults. No chat template is applied to a prompt.
type TextGenerator struct {
	object *abi.Object
	model  *CausalLM `wick:"-"`
}

// TextGeneratorFromPretrained returns a language model with its tokenizer and its settings.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithFS].
func TextGeneratorFromPretrained(
	name string,
	options ...TextGeneratorFromPretrainedOption,
) (*TextGenerator, error) {
	object, err := loadPretrained(abi.TextGeneratorFromPretrained, name, option.List(options))
	if err != nil {
		return nil, err
	}
	decoder, err := abi.PartOf(object, abi.TextGeneratorModel)
	if err == nil && decoder.Handle() == 0 {
		return &TextGenerator{object: object}, nil
	}
	model, err := asCausalLM(decoder, err)
	return &TextGenerator{object, model}, err
}

// Model returns the decoder itself, to fine-tune. It is nil for an encoder-decoder, which is
// trained through [TextGenerator.Transformer].
func (g *TextGenerator) Model() *CausalLM { return g.model }

// Transformer returns the network of either kind, which shares the generator's weights.
func (g *TextGenerator) Transformer() (*Transformer, error) {
	return asTransformer(abi.PartOf(g.object, abi.TextGeneratorTransformer))
}

// Tokenizer returns the generator's tokenizer, which outlives the generator.
func (g *TextGenerator) Tokenizer() (*tokenizer.Tokenizer, error) {
	return asTokenizer(abi.TextGeneratorTokenizer(g.object))
}

// SavePretrained is like [Transformer.SavePretrained], and also writes the tokenizer.
func (g *TextGenerator) SavePretrained(folder string) error {
	return abi.TextGeneratorSavePretrained(g.object, folder)
}

// Generate returns the continuation of the prompt. On an error, such as the cancellation of ctx, it
// also returns the text generated so far.
func (g *TextGenerator) Generate(
	ctx context.Context,
	prompt string,
	options ...GenerateOption,
) (string, error) {
	var text strings.Builder
	// One turn for the whole text keeps the callers that wait from holding a KV cache each.
	err := wick.Cancellable(ctx, func() error {
		return abi.InTurn(func() error {
			for piece, err := range g.Pieces(context.Background(), prompt, options...) {
				if err != nil {
					return err
				}
				text.WriteString(piece)
			}
			return nil
		})
	})
	return text.String(), err
}

// Pieces iterates over the continuation of the prompt as it is generated. An error, including the
// cancellation of ctx, is the last item. Beam search runs to its end before the first piece.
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

// Stream is like [TextGenerator.Pieces], for a caller that pulls each piece or needs the token ids.
// It tokenizes the prompt immediately. To put a deadline on that, call it in [wick.Cancellable].
func (g *TextGenerator) Stream(prompt string, options ...GenerateOption) (*TextStream, error) {
	stream := &TextStream{ticket: abi.NewTicket()}
	err := core.Pack(option.List(options), nil, func(arguments abi.Arguments) error {
		return stream.ticket.Run(func() (err error) {
			stream.object, err = abi.TextGeneratorStream(g.object, prompt, arguments)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return stream, nil
}

// Free releases the generator and its model. Streams that have already started keep working.
func (g *TextGenerator) Free() {
	g.object.Free()
	if g.model != nil {
		g.model.Free()
	}
}

// FinishReason says why a text has ended.
type FinishReason int

// The finish reasons. FinishNone means that generation has not finished.
const (
	FinishNone FinishReason = iota
	FinishEndOfText
	FinishMaxTokens
	FinishContextFull
)

// TextStream is a text that is computed as it is read. It belongs to no scope.
type TextStream struct {
	object *abi.Object
	// It takes a turn for each piece, so a slow reader holds none.
	ticket abi.Ticket
}

// Next returns the next piece of text, or io.EOF at the end. A piece is the text of one token, or
// of as many tokens as it takes to complete a character. Next stops once ctx is done, and a later
// call with another context resumes the stream.
func (s *TextStream) Next(
	ctx context.Context,
	options ...wick.InferOption,
) (piece string, err error) {
	err = wick.Cancellable(ctx, func() error {
		return s.ticket.Run(func() (err error) {
			piece, err = abi.TextStreamNext(s.object)
			return err
		})
	}, options...)
	if err == nil && piece == "" {
		return "", io.EOF
	}
	return piece, err
}

// FinishReason returns why the text has ended.
func (s *TextStream) FinishReason() (FinishReason, error) {
	reason, err := abi.TextStreamFinishReason(s.object)
	return FinishReason(reason), err
}

// PromptIDs returns the ids of the prompt.
func (s *TextStream) PromptIDs() ([]int64, error) { return abi.TextStreamPromptIDs(s.object) }

// IDs returns the token ids generated so far.
func (s *TextStream) IDs() ([]int64, error) { return abi.TextStreamIDs(s.object) }

// Free releases the stream immediately.
func (s *TextStream) Free() { s.object.Free() }
