// Command gpt trains a small character-level GPT on a text file, and then generates text with a KV
// cache.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"example.com/wick"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

const batchSize = 16

func tokensOf(text []byte) *wick.Tensor {
	return wick.FromSlice(text, wick.Shape{len(text)}).ToType(wick.Int64)
}

// step trains on windows from random places in the text, and returns the loss.
func step(model *gpt, optimizer *optim.Optimizer, text *wick.Tensor) (value float64, err error) {
	err = wick.Scope(func() error {
		span := model.config.context + 1
		starts := wick.RandInt(0, text.Numel()-span+1, wick.Shape{batchSize, 1})
		windows := text.Index(starts.Add(wick.Arange(0, span, 1)))
		logits := model.logits(windows.Index(wick.All, wick.Range(0, -1)), nil)
		loss := logits.Reshape(-1, vocabulary).
			CrossEntropy(windows.Index(wick.All, wick.From(1)).Flatten())
		if err := errors.Join(optimizer.ZeroGrad(), loss.Backward()); err != nil {
			return err
		}
		if value, err = wick.Item[float64](loss); err != nil {
			return err
		}
		if _, err := optim.ClipGradNorm(nn.Parameters(model), 1); err != nil {
			return err
		}
		return optimizer.Step()
	})
	return value, err
}

func train(ctx context.Context, model *gpt, text []byte, steps int, progress io.Writer) error {
	if len(text) <= model.config.context {
		return fmt.Errorf(
			"the text has %d bytes, but needs over %d",
			len(text),
			model.config.context,
		)
	}
	optimizer, err := optim.NewAdamW(nn.Parameters(model))
	if err != nil {
		return err
	}
	schedule, err := optim.NewOneCycleLR(optimizer, 3e-3, steps)
	if err != nil {
		return err
	}
	return wick.Scope(func() error {
		tokens := tokensOf(text)
		for done := 1; done <= steps && ctx.Err() == nil; done++ {
			loss, err := step(model, optimizer, tokens)
			if err := errors.Join(err, schedule.Step()); err != nil {
				return err
			}
			if done%100 == 0 {
				_, _ = fmt.Fprintf(progress, "step %d: loss %.3f\n", done, loss)
			}
		}
		return ctx.Err()
	})
}

// sample continues the prompt by count bytes. Each byte costs a forward pass on one token, until
// the KV caches are full. They are then rebuilt from the latest half of the context.
func sample(
	ctx context.Context,
	model *gpt,
	prompt []byte,
	count int,
	heat float64,
) ([]byte, error) {
	if len(prompt) == 0 || heat <= 0 {
		return nil, errors.New("sampling needs a prompt, and a temperature above 0")
	}
	text := append([]byte{}, prompt...)
	err := wick.Infer(ctx, func() error {
		caches := model.newCaches()
		for range count {
			unseen := 1
			if length := caches[0].length; length == 0 || length == model.config.context {
				unseen = min(len(text), (model.config.context+1)/2)
				for _, cache := range caches {
					cache.length = 0
				}
			}
			err := wick.Scope(func() error {
				logits := model.logits(tokensOf(text[len(text)-unseen:]).Unsqueeze(0), caches)
				next, err := wick.Item[byte](
					logits.Index(0, -1).Div(heat).Softmax(0).Multinomial(1),
				)
				text = append(text, next)
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return text, err
}

func run(ctx context.Context) error {
	steps := flag.Int("steps", 1000, "training steps")
	prompt := flag.String("prompt", "The ", "how the sample starts")
	length := flag.Int("length", 500, "the bytes to sample")
	heat := flag.Float64("temperature", 0.8, "lower is more cautious")
	flag.Parse()
	if flag.NArg() != 1 {
		return errors.New("usage: gpt [flags] TEXT_FILE")
	}
	text, err := os.ReadFile(flag.Arg(0))
	if err != nil {
		return err
	}
	wick.ManualSeed(0)
	model := newGPT(config{layers: 3, heads: 4, width: 128, context: 64})
	if err := train(ctx, model, text, *steps, os.Stdout); err != nil {
		return err
	}
	written, err := sample(ctx, model, []byte(*prompt), *length, *heat)
	if err == nil {
		fmt.Printf("\n%s\n", written)
	}
	return err
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}
