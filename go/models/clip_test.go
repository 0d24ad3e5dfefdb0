package models_test

import (
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/internal/tiny"
	"example.com/wick/models"
	"example.com/wick/vision"
)

// clipFolder has a model whose logits are the cosine similarities, and whose texts end with "f".
func clipFolder(t *testing.T) string {
	t.Helper()
	const tower = `"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1,
		"num_attention_heads": 2`
	const config = `{"model_type": "clip", "projection_dim": 6, "logit_scale_init_value": 0,
		"text_config": {` + tower + `, "vocab_size": 8, "eos_token_id": 7},
		"vision_config": {` + tower + `, "image_size": 8, "patch_size": 4}}`
	processor := map[string]string{"preprocessor_config.json": `{"size": 8, "crop_size": 8}`}
	return tiny.With(t, tiny.Folder(t, config), processor)
}

func twoPictures() []*wick.Tensor {
	seed := wick.WithGenerator(wick.NewGenerator(1))
	return []*wick.Tensor{
		wick.RandInt(0, 256, wick.Shape{3, 9, 12}, seed).ToType(wick.Uint8),
		wick.RandInt(0, 100, wick.Shape{3, 20, 8}, seed).ToType(wick.Uint8),
	}
}

func TestAnImageEmbedderRunsItsNetworkOnPreprocessedPictures(t *testing.T) {
	folder, pictures := clipFolder(t), twoPictures()
	embedder := expect.Must(models.ImageEmbedderFromPretrained(folder))
	expect.Same(t, embedder.Dimension(), 6)
	vectors := expect.Must(embedder.Embed(t.Context(), pictures))
	for i, picture := range pictures {
		input := expect.Must(vision.PreprocessingFromPretrained(folder)).Apply(picture).Unsqueeze(0)
		expectNear(t, vectors[i], expect.Must(embedder.Transformer()).Forward(input).PoolerOutput)
	}
	expect.Same(t, expect.Must(embedder.Embed(t.Context(), nil)), [][]float32{})
	expect.Fails(t, embedder.Forward([]*wick.Tensor{row(1)}).Err(), wick.ErrShape, "[C, H, W]")
	expect.Fails(t, expect.Err(embedder.Embed(t.Context(), []*wick.Tensor{nil})), wick.ErrValue, "")

	fit(
		t,
		embedder,
		5,
		func() *wick.Tensor { return embedder.Forward(pictures).Select(1, 0).Sum() },
	)
	tuned := expect.Must(embedder.Embed(t.Context(), pictures))
	expect.Same(t, tuned[0][0] < vectors[0][0], true)
	again := expect.Must(models.ImageEmbedderFromPretrained(saved(t, embedder)))
	expect.Same(t, expect.Must(again.Embed(t.Context(), pictures)), tuned)
}

func TestCLIPClassifiesByTheSimilarityOfItsVectors(t *testing.T) {
	folder, pictures := clipFolder(t), twoPictures()[:1]
	image := expect.Must(models.ImageEmbedderFromPretrained(folder)).Forward(pictures)
	texts := expect.Must(models.EmbedderFromPretrained(folder)).
		Forward([]string{"a f", "b f", "c f"})
	classifier := expect.Must(models.ImageClassifierFromPretrained(folder))
	candidates, got := []string{"a", "b", "c"}, make([]float32, 3)
	for _, p := range expect.Must(classifier.Classify(t.Context(), pictures[0], wick.WithThreads(1),
		models.WithCandidateLabels(candidates...), models.WithHypothesisTemplate("{} f"))) {
		expect.Same(t, p.Label, candidates[p.Index])
		got[p.Index] = p.Probability
	}
	expectNear(t, got, texts.CosineSimilarity(image).Softmax(0))
	_, err := classifier.Classify(t.Context(), pictures[0])
	expect.Fails(t, err, wick.ErrValue, "candidate labels")
}
