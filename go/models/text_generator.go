package models

import (
	"context"
	"iter"
	"strings"
	"sync/atomic"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/tokenizer"
)

// TextGenerator continues texts with a decoder, or answers them with an encoder-decoder such as T5
// or BART. Any number of goroutines may generate at once. A decoder batches their requests, and
// does not compute again the start of a prompt that it has seen.
//
// Its methods take the options of [CausalLM.Generate]. The model's generation_config.json overrides
// their defaults. No chat template is applied to a prompt: see [TextGenerator.Chat].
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
		return g.turnFor(option.List(options)).run(func() error {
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
	return piecesOf(ctx, func() (*TextStream, error) { return g.Stream(prompt, options...) })
}

// Stream is like [TextGenerator.Pieces], for a caller that pulls each piece, or needs the token
// ids, the counts or the finish reason. It tokenizes the prompt immediately. To put a deadline on
// that, call it in [wick.Cancellable].
func (g *TextGenerator) Stream(prompt string, options ...GenerateOption) (*TextStream, error) {
	return g.open(option.List(options), func(arguments abi.Arguments) (*abi.Object, error) {
		return abi.TextGeneratorStream(g.object, prompt, arguments)
	})
}

// StreamIDs is like [TextGenerator.Stream], for the text that follows exactly these ids.
func (g *TextGenerator) StreamIDs(prompt []int64, options ...GenerateOption) (*TextStream, error) {
	return g.open(option.List(options), func(arguments abi.Arguments) (*abi.Object, error) {
		return abi.TextGeneratorStreamIDs(g.object, prompt, arguments)
	})
}

// turnFor gives a request its place in the queue, and returns the way to run its calls. Beam search
// and an encoder-decoder are not batched, so they share the cores as other models do.
func (g *TextGenerator) turnFor(options []option.Setting) *turn {
	ticket := abi.NewTicket()
	beams, _ := option.Split(options, "num_beams")
	isAlone := g.model == nil || len(beams) > 0 && beams[len(beams)-1].Value != 1
	return &turn{ticket: ticket, isBatched: !isAlone}
}

// turn runs the calls of one request.
type turn struct {
	ticket    abi.Ticket
	isBatched bool
	// Whether the request has given a piece.
	hasStarted atomic.Bool
}

func (t *turn) run(body func() error) error {
	switch {
	case !t.isBatched:
		return t.ticket.Run(body)
	case t.hasStarted.Load():
		return t.ticket.RunStarted(body)
	}
	return t.ticket.RunBatched(body)
}

func (g *TextGenerator) open(
	options []option.Setting,
	create func(abi.Arguments) (*abi.Object, error),
) (*TextStream, error) {
	stream := &TextStream{turn: g.turnFor(options)}
	err := stream.turn.run(func() (err error) {
		stream.object, err = withArguments(options, create)
		return err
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
