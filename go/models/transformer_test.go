package models_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/internal/tiny"
	"example.com/wick/models"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

// fit minimises a loss over a model's parameters.
func fit(t *testing.T, model any, steps int, loss func() *wick.Tensor) {
	t.Helper()
	optimizer := expect.Must(optim.NewAdam(nn.Parameters(model), optim.WithLR(0.02)))
	for range steps {
		expect.OK(t, wick.Scope(func() error {
			return errors.Join(optimizer.ZeroGrad(), loss().Backward(), optimizer.Step())
		}))
	}
}

// saved returns a new folder that has the model.
func saved(t *testing.T, model interface{ SavePretrained(string) error }) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "saved")
	expect.OK(t, model.SavePretrained(folder))
	return folder
}

func floats(x *wick.Tensor) []float32 { return expect.Must(wick.Values[float32](x)) }

func row(ids ...int64) *wick.Tensor { return wick.FromValues([][]int64{ids}) }

func TestEachHeadGivesItsLogitsAndIsSaved(t *testing.T) {
	base := tiny.Folder(t, tiny.Bert, models.WithHead(models.HeadLanguageModel))
	type options = []models.TransformerFromPretrainedOption
	labels := models.WithHeadLabels("x", "y", "z", "w")
	for _, c := range []struct {
		options options
		shape   wick.Shape
	}{
		{options{labels}, wick.Shape{1, 4}},
		{options{models.WithHead(models.HeadClassification), labels}, wick.Shape{1, 4}},
		{options{models.WithHead(models.HeadTokenClassification), labels}, wick.Shape{1, 3, 4}},
		{options{models.WithHead(models.HeadQuestionAnswering)}, wick.Shape{1, 3, 2}},
		{options{models.WithHead(models.HeadLanguageModel)}, wick.Shape{1, 3, 8}},
	} {
		model := expect.Must(models.TransformerFromPretrained(base, c.options...))
		logits := model.Forward(row(1, 2, 3)).Logits
		expect.Same(t, logits.Shape(), c.shape)
		folder := saved(t, model)
		again := expect.Must(models.TransformerFromPretrained(folder))
		expect.Same(t, floats(again.Forward(row(1, 2, 3)).Logits), floats(logits))
		expect.Same(t, again.Labels(), model.Labels())
		bare := expect.Must(
			models.TransformerFromPretrained(folder, models.WithHead(models.HeadNone)),
		)
		expect.Same(t, bare.Forward(row(1)).Logits, nil)
	}
}

func TestATransformerAgreesWithTheTypedNetworks(t *testing.T) {
	bert := expect.Must(models.NewBert(bertConfig))
	expect.OK(t, nn.Eval(bert))
	types := models.WithTokenTypeIDs(row(0, 1))
	hidden, pooled := bert.Forward(row(1, 2), types)
	got := expect.Must(models.TransformerFromPretrained(saved(t, bert))).Forward(row(1, 2), types)
	expect.Same(t, floats(got.LastHiddenState), floats(hidden))
	expect.Same(t, floats(got.PoolerOutput), floats(pooled))

	decoder := expect.Must(models.NewCausalLM(llamaConfig))
	for _, network := range []*models.Transformer{
		expect.Must(decoder.Transformer()),
		expect.Must(models.TransformerFromPretrained(saved(t, decoder))),
	} {
		cache := models.WithCache(expect.Must(models.NewKeyValueCache()))
		expect.Same(t, network.Forward(row(1, 2), cache).PoolerOutput, nil)
		want := decoder.Forward(row(1, 2, 3), models.WithLogitsToKeep(1))
		expectNear(t, floats(network.Forward(row(3), cache).Logits), want)
	}

	vit, x := smallViT(), wick.RandN(wick.Shape{1, 3, 8, 8})
	got = expect.Must(models.TransformerFromPretrained(saved(t, vit))).Forward(x)
	expectNear(t, floats(got.Logits), vit.Forward(x))
}

func TestTheConfigFollowsTheModel(t *testing.T) {
	model := expect.Must(models.NewTransformer(tiny.Bert, models.WithHeadLabels("ham", "spam")))
	model.Labels()[0] = "changed"
	expect.Same(t, model.Labels(), []string{"ham", "spam"})
	expect.OK(t, nn.ToType(model, wick.BFloat16))
	config := expect.Must(model.Config())
	for _, part := range []string{`"spam"`, `"bfloat16"`, "BertForSequenceClassification"} {
		expect.Same(t, strings.Contains(config, part), true)
	}
}

func TestAFailureIsInEachOutput(t *testing.T) {
	model := expect.Must(models.NewTransformer(tiny.Bert))
	output := model.Forward(wick.FromValues([]int64{1}))
	for _, x := range []*wick.Tensor{output.LastHiddenState, output.PoolerOutput, output.Logits} {
		expect.Fails(t, x.Err(), wick.ErrShape, "[batch, tokens]")
	}
	expect.OK(t, wick.Scope(func() error {
		expect.Fails(t, model.Forward(nil).Logits.Err(), wick.ErrValue, "")
		return nil
	}))
	create := func(option models.TransformerOption) error {
		return expect.Err(models.NewTransformer(tiny.Bert, option))
	}
	expect.Fails(t, create(models.WithHead("tail")), wick.ErrValue, "tail")
	expect.Fails(t, create(models.WithHeadLabels()), wick.ErrValue, "at least one label")
	expect.Fails(t, expect.Err(model.Submodule("encoder.absent")), wick.ErrValue, "absent")
}

func TestASubmoduleIsFrozenAndOutlivesItsModel(t *testing.T) {
	model := expect.Must(models.NewTransformer(tiny.Bert))
	layer := expect.Must(model.Submodule("pooler.dense"))
	expect.OK(t, nn.SetRequiresGrad(layer, false))
	_, frozen, err := nn.CountParameters(model)
	expect.OK(t, err)
	expect.Same(t, frozen, 16*16+16)
	output := model.Forward(row(1, 2))
	model.Free()
	pooled := layer.Forward(output.LastHiddenState.Select(1, 0)).Tanh()
	expectNear(t, floats(pooled), output.PoolerOutput)
}

func TestAHookOnASubmoduleLastsAsLongAsTheTask(t *testing.T) {
	folder := tiny.Folder(t, tiny.Bert, models.WithHeadLabels("score"))
	reranker := expect.Must(models.RerankerFromPretrained(folder))
	head := expect.Must(expect.Must(reranker.Transformer()).Submodule("classifier"))
	constant := 7
	expect.Must(head.RegisterForwardHook(func(_ []*wick.Tensor, output *wick.Tensor) *wick.Tensor {
		return output.Mul(0).Add(constant)
	}))
	runtime.GC()
	runtime.GC()
	expect.Same(t, expect.Must(reranker.Rerank(t.Context(), "a", []string{"b"})), []float32{7})
}

func TestAnEncoderDecoderIsTunedAndGenerates(t *testing.T) {
	generator := expect.Must(models.TextGeneratorFromPretrained(tiny.Folder(t, tiny.T5)))
	expect.Same(t, generator.Model(), nil)
	network := expect.Must(generator.Transformer())
	fit(t, network, 100, func() *wick.Tensor {
		shifted := models.WithDecoderInputIDs(wick.FromValues([][]int64{{0, 3, 4}, {0, 4, 2}}))
		logits := network.Forward(wick.FromValues([][]int64{{1}, {2}}), shifted).Logits
		return logits.Reshape(6, -1).CrossEntropy(wick.FromValues([]int64{3, 4, 5, 4, 2, 5}))
	})
	again := expect.Must(models.TextGeneratorFromPretrained(saved(t, generator)))
	// This tokenizer takes the start token for a word, so a space follows it.
	for _, g := range []*models.TextGenerator{generator, again} {
		expect.Same(t, expect.Must(g.Generate(t.Context(), "a")), " c d")
		expect.Same(t, expect.Must(g.Generate(t.Context(), "b", models.WithNumBeams(3))), " d b")
	}
	words := expect.Must(generator.Tokenizer())
	generator.Free()
	expect.Same(t, expect.Must(words.Encode("b f")).InputIDs, []int64{2, 7})
	expect.Fails(t, expect.Err(generator.Generate(t.Context(), "a")), wick.ErrFreed, "")
}

func TestOptionsConstrainASearch(t *testing.T) {
	model := reciter(t).Model()
	generate := func(prompt []int64, options ...models.GenerateOption) []int64 {
		return expect.Must(model.Generate(t.Context(), prompt, options...))
	}
	beams := models.WithNumBeams(3)
	expect.Same(t, generate([]int64{1}, beams), []int64{2, 3, 4})
	// So strong a penalty outweighs the probabilities, and the shortest text that is found wins.
	expect.Same(t, len(generate([]int64{1}, beams, models.WithLengthPenalty(-50))) < 3, true)
	expect.Same(t, len(generate([]int64{1}, models.WithMinTokens(5))) >= 5, true)
	once := []models.GenerateOption{models.WithMaxTokens(1), models.WithEOSTokenIDs()}
	expect.Same(t, generate([]int64{1, 2, 1}, once...), []int64{2})
	once = append(once, models.WithNoRepeatNGramSize(2))
	expect.Same(t, generate([]int64{1, 2, 1}, once...)[0] != 2, true)
	_, err := model.Generate(t.Context(), []int64{1}, beams, models.WithTemperature(1))
	expect.Fails(t, err, wick.ErrValue, "beam")
}

func ExampleNewTransformer() {
	config := `{"model_type": "distilbert", "vocab_size": 100, "dim": 24, "n_layers": 1}`
	model, err := models.NewTransformer(config, models.WithHeadLabels("ham", "spam"))
	if err != nil {
		panic(err)
	}
	output := model.Forward(wick.FromValues([][]int64{{7, 8, 9}}))
	fmt.Println(output.LastHiddenState.Shape(), output.Logits.Shape(), model.Labels())
	// Output: [1 3 24] [1 2] [ham spam]
}
