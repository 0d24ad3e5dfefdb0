package models_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/models"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

const (
	bertConfig = `{"model_type": "bert", "vocab_size": 6, "hidden_size": 8, "num_hidden_layers": 1,
		"num_attention_heads": 2, "intermediate_size": 8, "max_position_embeddings": 16,
		"initializer_range": 0.5}`
	llamaConfig = `{"model_type": "llama", "vocab_size": 6, "hidden_size": 16, "eos_token_id": 5,
		"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16,
		"max_position_embeddings": 16}`
	wordTokenizer = `{"pre_tokenizer": {"type": "BertPreTokenizer"},
		"decoder": {"type": "WordPiece", "prefix": "##", "cleanup": false},
		"model": {"type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": "##",
			"max_input_chars_per_word": 9, "vocab": {"?": 0, "a": 1, "b": 2, "c": 3, "d": 4, "e": 5}}}`
)

func textFolder(t *testing.T, config string, network any) string {
	t.Helper()
	folder := t.TempDir()
	for name, text := range map[string]string{"config.json": config, "tokenizer.json": wordTokenizer} {
		expect.OK(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	state := expect.Must(nn.StateDict(network))
	expect.OK(t, wick.Save(state, filepath.Join(folder, "model.safetensors")))
	return folder
}

func tinyEmbedder(t *testing.T) (*models.Embedder, *models.Bert) {
	t.Helper()
	bert := expect.Must(models.NewBert(bertConfig, wick.WithGenerator(wick.NewGenerator(1))))
	folder := textFolder(t, bertConfig, bert)
	return expect.Must(
			models.EmbedderFromPretrained(folder, models.WithPooling(models.PoolingMean)),
		), expect.Must(
			models.BertFromPretrained(folder),
		)
}

// reciter returns a generator whose model has been fine-tuned to say "a b c d" and end.
func reciter(t *testing.T) *models.TextGenerator {
	t.Helper()
	fresh := expect.Must(models.NewCausalLM(llamaConfig, wick.WithGenerator(wick.NewGenerator(1))))
	generator := expect.Must(models.TextGeneratorFromPretrained(textFolder(t, llamaConfig, fresh)))
	optimizer := expect.Must(optim.NewAdam(nn.Parameters(generator.Model()), optim.WithLR(0.03)))
	for range 40 {
		expect.OK(t, wick.Scope(func() error {
			logits := generator.Model().Forward(wick.FromValues([][]int64{{1, 2, 3, 4}}))
			loss := logits.Select(0, 0).CrossEntropy(wick.FromValues([]int64{2, 3, 4, 5}))
			expect.OK(t, optimizer.ZeroGrad())
			expect.OK(t, loss.Backward())
			return optimizer.Step()
		}))
	}
	return generator
}

func expectNear(t *testing.T, got []float32, want *wick.Tensor) {
	t.Helper()
	wanted := expect.Must(wick.Values[float32](want))
	expect.Same(t, len(got), len(wanted))
	for i := range got {
		if !(math.Abs(float64(got[i]-wanted[i])) < 1e-5) {
			t.Fatalf("got %v, want %v", got, wanted)
		}
	}
}

func TestEmbedGivesTheMeanOfBertsStates(t *testing.T) {
	embedder, bert := tinyEmbedder(t)
	expect.Same(t, [2]int{embedder.Dimension(), embedder.MaxSeqLength()}, [2]int{8, 16})
	vectors := expect.Must(embedder.Embed(t.Context(), []string{"b a", "a b c d"}))
	ids := wick.FromValues([][]int64{{2, 1, 0}})
	hidden, pooled := bert.Forward(ids, models.WithAttentionMask(ids))
	expectNear(t, vectors[0], hidden.Select(0, 0).Narrow(0, 0, 2).Mean(wick.WithDim(0)))
	expect.Same(t, pooled.Shape(), wick.Shape{1, 8})
	expect.Same(t, expect.Must(embedder.Embed(t.Context(), nil)), [][]float32{})

	expect.OK(t, embedder.Forward([]string{"a"}).Sum().Backward())
	expect.Same(t, embedder.Parameter("embeddings.LayerNorm.bias").Grad().Shape(), wick.Shape{8})
}

func TestEmbedAppliesNoDropoutInTrainingMode(t *testing.T) {
	embedder, bert := tinyEmbedder(t)
	expect.OK(t, nn.Train(embedder))
	hidden, _ := bert.Forward(wick.FromValues([][]int64{{2, 1}}))
	vectors := expect.Must(embedder.Embed(t.Context(), []string{"b a"}))
	expectNear(t, vectors[0], hidden.Mean(wick.WithDim(1)))
}

func TestAnEmbedderGuessesNoPoolingAndCutsNoText(t *testing.T) {
	folder := textFolder(t, bertConfig, expect.Must(models.NewBert(bertConfig)))
	expect.Fails(t, expect.Err(models.EmbedderFromPretrained(folder)), wick.ErrValue, "pooling")
	embed := func(text string, options ...models.EmbedderFromPretrainedOption) ([][]float32, error) {
		options = append(options, models.WithPooling(models.PoolingMax))
		embedder := expect.Must(models.EmbedderFromPretrained(folder, options...))
		return embedder.Embed(t.Context(), []string{text})
	}
	full := strings.Repeat("a b ", 8)
	expect.Fails(t, expect.Err(embed(full+"c")), wick.ErrValue, "index 0 has 17 tokens")
	want := wick.FromValues(expect.Must(embed(full)))
	cut := expect.Must(embed(full+"c", models.WithLongTexts(models.LongTextsTruncate)))
	expectNear(t, cut[0], want)
	averaged := expect.Must(embed(full+full, models.WithLongTexts(models.LongTextsAverage)))
	expectNear(t, averaged[0], want)
}

func TestABertKeepsItsHeadUnlessAsked(t *testing.T) {
	type classifier struct {
		Bert *models.Bert `wick:"bert"`
		Head *nn.Linear   `wick:"classifier"`
	}
	whole := &classifier{expect.Must(models.NewBert(bertConfig)), nn.NewLinear(8, 2)}
	folder := textFolder(t, bertConfig, whole)
	names := func(network any) []string {
		return slices.Sorted(maps.Keys(expect.Must(nn.StateDict(network))))
	}
	expect.Same(t, names(expect.Must(models.BertFromPretrained(folder))), names(whole))
	alone := expect.Must(models.BertFromPretrained(folder, models.WithEncoderOnly(true)))
	expect.Same(t, names(alone), names(whole.Bert))
}

func TestTextModelsNameWhatTheyRefuse(t *testing.T) {
	embedder, bert := tinyEmbedder(t)
	_, pooled := bert.Forward(wick.FromValues([]int64{1}))
	expect.Fails(t, pooled.Err(), wick.ErrShape, "[batch, tokens]")
	expect.Fails(
		t,
		expect.Err(embedder.Embed(t.Context(), []string{"a", "\xff"})),
		wick.ErrValue,
		"index 1",
	)
	expect.Fails(
		t,
		expect.Err(models.NewCausalLM(bertConfig)),
		wick.ErrFormat,
		`model_type is "bert"`,
	)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	expect.Fails(t, expect.Err(embedder.Embed(ended, []string{"a"})), context.Canceled, "")
	embedder.Free()
	expect.Fails(t, expect.Err(embedder.Embed(t.Context(), []string{"a"})), wick.ErrFreed, "")
}

func TestAStreamGoesOnAfterItsContextEnds(t *testing.T) {
	generator := reciter(t)
	expect.Fails(
		t,
		expect.Err(generator.Generate(t.Context(), "a", models.WithTopP(2))),
		wick.ErrValue,
		"top_p",
	)
	stream := expect.Must(generator.Stream("a b"))
	generator.Free()
	expect.Same(t, expect.Must(stream.Next(t.Context())), " c")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	expect.Fails(t, expect.Err(stream.Next(ended)), context.Canceled, "")
	expect.Same(t, expect.Must(stream.FinishReason()), models.FinishNone)
	expect.Same(t, expect.Must(stream.Next(t.Context())), " d")
	expect.Same(t, expect.Err(stream.Next(t.Context())), io.EOF)
	expect.Same(t, expect.Must(stream.FinishReason()), models.FinishEndOfText)
	expect.Same(t, expect.Must(stream.PromptIDs()), []int64{1, 2})
	expect.Same(t, expect.Must(stream.IDs()), []int64{3, 4})
}

func TestOptionsEndAText(t *testing.T) {
	generator := reciter(t)
	generate := func(options ...models.GenerateOption) string {
		return expect.Must(generator.Generate(t.Context(), "a", options...))
	}
	expect.Same(t, generate(models.WithMaxTokens(2)), " b c")
	expect.Same(t, generate(models.WithEOSTokenIDs(3, 4)), " b")
	expect.Same(t, generate(models.WithEOSTokenIDs(), models.WithMaxTokens(4)), " b c d e")
}

func TestIDsStopAtTheConfigsEndToken(t *testing.T) {
	model := reciter(t).Model()
	expect.Same(t, expect.Must(model.Generate(t.Context(), []int64{1})), []int64{2, 3, 4})
	endless := []models.GenerateOption{models.WithEOSTokenIDs(), models.WithMaxTokens(4)}
	ids := expect.Must(model.Generate(t.Context(), []int64{1}, endless...))
	expect.Same(t, ids, []int64{2, 3, 4, 5})

	built := expect.Must(models.NewCausalLM(llamaConfig))
	expect.OK(t, nn.LoadStateDict(built, expect.Must(nn.StateDict(model))))
	expect.Same(t, expect.Must(built.Generate(t.Context(), []int64{1})), []int64{2, 3, 4})
}

func TestAnEndedContextStopsAPromptFromBeingTokenized(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	// Were it tokenized, the error would be that it does not fit.
	_, err := reciter(t).Generate(ended, strings.Repeat("a ", 100))
	expect.Fails(t, err, context.Canceled, "")
}

func TestACacheContinuesAForward(t *testing.T) {
	model := reciter(t).Model()
	expect.Same(t, [2]int{model.ContextLength(), model.VocabSize()}, [2]int{16, 6})
	cache := expect.Must(models.NewKeyValueCache())
	expect.OK(
		t,
		model.Forward(wick.FromValues([][]int64{{1, 2, 2}}), models.WithCache(cache)).Err(),
	)
	expect.OK(t, cache.Crop(2))
	logits := model.Forward(wick.FromValues([][]int64{{4}}), models.WithCache(cache))
	whole := model.Forward(wick.FromValues([][]int64{{1, 2, 4}}), models.WithLogitsToKeep(1))
	expectNear(t, expect.Must(wick.Values[float32](logits)), whole)
	expect.Same(t, expect.Must(cache.Len()), 3)
	unmade := models.WithCache(&models.KeyValueCache{})
	expect.Fails(
		t,
		model.Forward(wick.FromValues([][]int64{{1}}), unmade).Err(),
		wick.ErrValue,
		"NewKeyValueCache",
	)
}

func TestManyGoroutinesShareTheModels(t *testing.T) {
	embedder, _ := tinyEmbedder(t)
	generator := reciter(t)
	work := func(seed uint64) string {
		vectors := expect.Must(embedder.Embed(t.Context(), []string{"a b c", "d"}))
		text := expect.Must(generator.Generate(t.Context(), "a", models.WithTemperature(9),
			models.WithEOSTokenIDs(), wick.WithGenerator(wick.NewGenerator(seed))))
		return fmt.Sprint(vectors, text)
	}
	want := [2]string{work(0), work(1)}
	if want[0] == want[1] {
		t.Errorf("two seeds both gave %s", want[0])
	}
	var group sync.WaitGroup
	for i := range uint64(32) {
		group.Add(1)
		go func() {
			defer group.Done()
			expect.Same(t, work(i%2), want[i%2])
		}()
	}
	group.Wait()
}

func ExampleNewCausalLM() {
	model, err := models.NewCausalLM(
		`{"model_type": "gpt2", "vocab_size": 100, "n_embd": 24, "n_layer": 1}`,
	)
	if err != nil {
		panic(err)
	}
	fmt.Println(model.Forward(wick.FromValues([][]int64{{7, 8, 9}})).Shape())
	// Output: [1 3 100]
}
