// Command lora tunes a pretrained language model on a text file with LoRA. It saves the adapter in
// PEFT's format, and the merged model as a folder that Wick and transformers load.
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
	"path/filepath"
	"strings"

	"example.com/wick"
	"example.com/wick/hub"
	"example.com/wick/models"
	"example.com/wick/nn"
	"example.com/wick/optim"
	"example.com/wick/tokenizer"
)

const (
	rank         = 8
	batchSize    = 2
	windowTokens = 64
	sampleTokens = 30
)

type settings struct {
	model, file, prompt, folder string
	steps                       int
	rate                        float64
}

// folderOf returns the folder of a model, which it downloads unless the name is that of a folder.
func folderOf(ctx context.Context, name string) (string, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return name, nil
	}
	return hub.Download(ctx, name)
}

// tokensOf returns the token ids of a text file.
func tokensOf(file string, generator *models.TextGenerator) ([]int64, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	words, err := generator.Tokenizer()
	if err != nil {
		return nil, err
	}
	// A byte order mark and Windows' line ends are not for the model to learn.
	plain := strings.ReplaceAll(strings.TrimPrefix(string(text), "\ufeff"), "\r\n", "\n")
	encoding, err := words.Encode(plain, tokenizer.WithAddSpecialTokens(false))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(encoding.InputIDs) < 2 {
		return nil, fmt.Errorf("%s needs at least two tokens to learn from", file)
	}
	return encoding.InputIDs, nil
}

// step trains on windows from random places in the text, and returns the loss.
func step(model *models.CausalLM, optimizer *optim.Optimizer, text *wick.Tensor) (float64, error) {
	span := min(windowTokens+1, model.ContextLength()+1, text.Numel())
	starts := wick.RandInt(0, text.Numel()-span+1, wick.Shape{batchSize, 1})
	windows := text.Index(starts.Add(wick.Arange(0, span, 1)))
	loss := model.Forward(windows.Index(wick.All, wick.Range(0, -1))).
		Reshape(-1, model.VocabSize()).
		CrossEntropy(windows.Index(wick.All, wick.From(1)).Flatten())
	if err := errors.Join(optimizer.ZeroGrad(), loss.Backward(), optimizer.Step()); err != nil {
		return 0, err
	}
	return wick.Item[float64](loss)
}

func train(
	ctx context.Context,
	model *models.CausalLM,
	ids []int64,
	s settings,
	out io.Writer,
) error {
	err := nn.AddLoRA(model, wick.WithR(rank), nn.WithLoRAAlpha(2*rank))
	trainable, frozen, uncounted := nn.CountParameters(model)
	if err := errors.Join(err, uncounted, nn.Train(model)); err != nil {
		return err
	}
	fmt.Fprintf(out, "Training %d parameters, beside %d frozen ones\n", trainable, frozen)
	// The optimizer comes after AddLoRA, so that it has the adapters.
	optimizer, err := optim.NewAdamW(nn.Parameters(model), optim.WithLR(s.rate))
	if err != nil {
		return err
	}
	text := wick.FromValues(ids)
	defer text.Free()
	return wick.Cancellable(ctx, func() (err error) {
		for done := 1; done <= s.steps && err == nil; done++ {
			err = wick.Scope(func() error {
				loss, err := step(model, optimizer, text)
				if err == nil && (done == 1 || done%10 == 0 || done == s.steps) {
					fmt.Fprintf(out, "step %d: loss %.3f\n", done, loss)
				}
				return err
			})
		}
		return err
	})
}

func tune(ctx context.Context, s settings, out io.Writer) error {
	base, err := folderOf(ctx, s.model)
	if err != nil {
		return err
	}
	// Merging into half-precision weights would round much of the update away.
	generator, err := models.TextGeneratorFromPretrained(base, wick.WithDType(wick.Float32))
	if err != nil {
		return err
	}
	defer generator.Free()
	model := generator.Model()
	if model == nil {
		return fmt.Errorf("%s is an encoder-decoder, which does not continue a text", s.model)
	}
	ids, err := tokensOf(s.file, generator)
	if err != nil {
		return err
	}
	sample := func(when string) error {
		text, err := generator.Generate(ctx, s.prompt,
			models.WithMaxTokens(sampleTokens), models.WithTemperature(0))
		fmt.Fprintf(out, "%s: %q\n", when, s.prompt+text)
		return err
	}
	// A folder that cannot be made should fail now, and not after the training.
	if err := errors.Join(os.MkdirAll(s.folder, 0o777), sample("Before")); err != nil {
		return err
	}
	if err := train(ctx, model, ids, s, out); err != nil {
		return err
	}
	adapter, merged := filepath.Join(s.folder, "adapter"), filepath.Join(s.folder, "merged")
	err = errors.Join(
		models.SaveAdapter(model, adapter,
			models.WithBaseModelNameOrPath(s.model), models.WithTaskType("CAUSAL_LM")),
		generator.SavePretrained(merged),
	)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Saved %s and %s\n", adapter, merged)
	return sample("After")
}

func main() {
	var s settings
	flag.StringVar(
		&s.model,
		"model",
		"HuggingFaceTB/SmolLM2-135M-Instruct",
		"a hub name or a folder",
	)
	flag.StringVar(&s.prompt, "prompt", "The", "the start of the samples")
	flag.StringVar(&s.folder, "out", "tuned", "the folder for the adapter and the merged model")
	flag.IntVar(&s.steps, "steps", 60, "the number of training steps")
	flag.Float64Var(&s.rate, "lr", 1e-3, "the learning rate")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: lora [flags] TEXT_FILE")
	}
	s.file = flag.Arg(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := tune(ctx, s, os.Stdout); err != nil {
		log.Fatal(err)
	}
}
