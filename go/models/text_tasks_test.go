package models_test

import (
	"strings"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/internal/tiny"
	"example.com/wick/models"
	"example.com/wick/nn"
)

func TestAPromptedViewPutsItsPromptFirst(t *testing.T) {
	embedder := expect.Must(models.EmbedderFromPretrained(tiny.With(t, tiny.Embedder(t),
		map[string]string{"config_sentence_transformers.json": `{"prompts": {"query": "c "}}`})))
	embed := func(e *models.Embedder, text string) []float32 {
		return expect.Must(e.Embed(t.Context(), []string{text}))[0]
	}
	plain := embed(embedder, "a")
	queries := embedder.Prompted(models.WithPromptName("query"))
	expect.Same(t, embed(queries, "a"), embed(embedder, "c a"))
	expect.Same(t, embed(queries.Prompted(models.WithPrompt("d ")), "a"), embed(embedder, "d a"))
	expect.Same(t, embed(queries.Prompted(), "a"), plain)
	expect.Same(t, embed(embedder, "a"), plain)
	expectNear(t, embed(queries, "a"), queries.Forward([]string{"a"}))
	unknown := embedder.Prompted(models.WithPromptName("passage"))
	expect.Fails(
		t,
		unknown.Forward([]string{"a"}).Err(),
		wick.ErrValue,
		`no prompt named "passage"`,
	)

	want := embed(embedder, "c a")
	fit(
		t,
		queries,
		1,
		func() *wick.Tensor { return queries.Forward([]string{"a"}).Select(1, 0).Sum() },
	)
	expect.Same(t, embed(embedder, "c a")[0] < want[0], true)
	again := expect.Must(models.EmbedderFromPretrained(saved(t, embedder)))
	expect.Same(t, embed(again.Prompted(models.WithPromptName("query")), "a"), embed(queries, "a"))
	queries.Free()
	expect.Fails(t, embedder.Forward([]string{"a"}).Err(), wick.ErrFreed, "")
}

func TestARerankerLearnsWithANewHead(t *testing.T) {
	base := tiny.Folder(t, tiny.Bert)
	reranker := expect.Must(models.RerankerFromPretrained(base,
		models.WithHeadLabels("score"), wick.WithGenerator(wick.NewGenerator(2))))
	passages := []string{"b c d", "a", "f f"}
	want := wick.FromValues([]float32{1, -2, 3})
	fit(t, reranker, 150, func() *wick.Tensor {
		return reranker.Forward([]string{"a", "a", "a"}, passages).MSELoss(want)
	})
	scores := expect.Must(reranker.Rerank(t.Context(), "a", passages))
	expect.Same(t, floats(wick.FromValues(scores).Round()), floats(want))
	again := expect.Must(models.RerankerFromPretrained(saved(t, reranker)))
	expect.Same(t, expect.Must(again.Rerank(t.Context(), "a", passages)), scores)
	expect.Same(t, len(expect.Must(reranker.Rerank(t.Context(), "a", nil))), 0)

	expect.Fails(t, reranker.Forward([]string{"a"}, passages).Err(), wick.ErrValue, "3")
	expect.Fails(t, expect.Err(models.RerankerFromPretrained(base)), wick.ErrFormat, "no head")
}

func TestALongPassageIsRefusedUnlessAsked(t *testing.T) {
	folder := tiny.Folder(t, tiny.Bert, models.WithHeadLabels("score"))
	rerank := func(words int, option models.RerankerFromPretrainedOption) ([]float32, error) {
		reranker := expect.Must(models.RerankerFromPretrained(folder, option))
		expect.Same(t, reranker.MaxSeqLength(), 192)
		return reranker.Rerank(t.Context(), "a", []string{strings.Repeat("b ", words)})
	}
	expect.Fails(t, expect.Err(rerank(192, nil)), wick.ErrValue, "193 tokens")
	cut := expect.Must(rerank(300, models.WithLongTexts(models.LongTextsTruncate)))
	expect.Same(t, cut, expect.Must(rerank(191, nil)))
}

func TestATextClassifierLearnsWithLoRA(t *testing.T) {
	base, texts := tiny.Folder(t, tiny.Bert), []string{"a b c", "d", "f f"}
	load := func() *models.TextClassifier {
		return expect.Must(models.TextClassifierFromPretrained(base,
			models.WithHeadLabels("x", "y", "z"), wick.WithGenerator(wick.NewGenerator(2))))
	}
	classifier := load()
	expect.Same(t, classifier.Labels(), []string{"x", "y", "z"})
	expect.OK(t, nn.AddLoRA(classifier, nn.WithModulesToSave("classifier"),
		wick.WithGenerator(wick.NewGenerator(3))))
	fit(t, classifier, 40, func() *wick.Tensor {
		return classifier.Forward(texts).CrossEntropy(wick.FromValues([]int64{2, 0, 1}))
	})
	adapter, adapted := t.TempDir(), load()
	expect.OK(t, models.SaveAdapter(classifier, adapter))
	expect.OK(t, models.LoadAdapter(adapted, adapter))
	merged := expect.Must(models.TextClassifierFromPretrained(saved(t, classifier)))

	want := classifier.Forward(texts).Softmax(1)
	for _, c := range []*models.TextClassifier{classifier, adapted, merged} {
		all := expect.Must(c.Classify(t.Context(), texts, models.WithTopK(2)))
		expect.Same(t, len(all), 3)
		for i, best := range all {
			expect.Same(t, len(best), 2)
			expect.Same(t, best[0].Label, []string{"z", "x", "y"}[i])
			expectNear(t, []float32{best[1].Probability}, want.Index(i, best[1].Index))
		}
	}
	expect.Same(t, expect.Must(classifier.Classify(t.Context(), nil)), [][]models.Prediction{})
	_, err := classifier.Classify(t.Context(), texts, models.WithTopK(0))
	expect.Fails(t, err, wick.ErrValue, "top_k")
	_, err = classifier.Classify(t.Context(), texts, models.WithCandidateLabels("a", "b"))
	expect.Fails(t, err, wick.ErrValue, "NLI")
}

func TestAnNLIModelScoresCandidateLabels(t *testing.T) {
	folder := tiny.Folder(t, tiny.Bert, models.WithHeadLabels("contradiction", "entailment"))
	classifier := expect.Must(models.TextClassifierFromPretrained(folder))
	candidates := []string{"b", "c", "d"}
	pairs := wick.FromValues([][]int64{{1, 7, 2}, {1, 7, 3}, {1, 7, 4}})
	types := models.WithTokenTypeIDs(row(0, 1, 1).Repeat(3, 1))
	logits := expect.Must(classifier.Transformer()).Forward(pairs, types).Logits
	for multi, want := range map[bool]*wick.Tensor{
		false: logits.Select(1, 1).Softmax(0),
		true:  logits.Softmax(1).Select(1, 1),
	} {
		all := expect.Must(
			classifier.Classify(t.Context(), []string{"a"}, models.WithMultiLabel(multi),
				models.WithCandidateLabels(candidates...), models.WithHypothesisTemplate("f {}")),
		)
		got := make([]float32, 3)
		for _, p := range all[0] {
			expect.Same(t, p.Label, candidates[p.Index])
			got[p.Index] = p.Probability
		}
		expectNear(t, got, want)
	}
	classify := func(option models.TextClassifyOption) error {
		return expect.Err(classifier.Classify(t.Context(), []string{"a"}, option))
	}
	expect.Fails(t, classify(models.WithCandidateLabels()), wick.ErrValue, "at least one label")
	expect.Fails(t, classify(wick.With("candidate_labels", []any{"a"})), wick.ErrValue, "[]string")
}

func TestATaggerLearnsSpansOfBytes(t *testing.T) {
	tagger := expect.Must(models.TaggerFromPretrained(
		tiny.Folder(t, tiny.Bert),
		models.WithHeadLabels(
			"O",
			"B-PER",
			"I-PER",
			"B-LOC",
		),
		wick.WithGenerator(wick.NewGenerator(2)),
	))
	texts := []string{"é a  b é c", "d d d d d", ""}
	network := expect.Must(tagger.Transformer())
	fit(t, tagger, 60, func() *wick.Tensor {
		logits := network.Forward(
			wick.FromValues([][]int64{{6, 1, 2, 6, 3}, {4, 4, 4, 4, 4}}),
		).Logits
		return logits.Reshape(10, 4).
			CrossEntropy(wick.FromValues([]int64{0, 1, 2, 0, 3, 0, 0, 0, 0, 0}))
	})
	texts = append(texts, texts[0])
	got := expect.Must(
		expect.Must(models.TaggerFromPretrained(saved(t, tagger))).Tag(t.Context(), texts),
	)
	expect.Same(t, got, expect.Must(tagger.Tag(t.Context(), texts)))
	for _, entities := range got {
		for i := range entities {
			expect.Same(t, entities[i].Score > 0.9 && entities[i].Score <= 1, true)
			entities[i].Score = 0
		}
	}
	found := []models.Entity{{Label: "PER", Start: 3, End: 7}, {Label: "LOC", Start: 11, End: 12}}
	expect.Same(t, got, [][]models.Entity{found, {}, {}, found})
	expect.Fails(
		t,
		expect.Err(tagger.Tag(t.Context(), []string{"a", "\xff"})),
		wick.ErrValue,
		"index 1",
	)
}

func TestAnAnswererLearnsASpanOfBytes(t *testing.T) {
	answerer := expect.Must(models.QuestionAnswererFromPretrained(tiny.Folder(t, tiny.Bert),
		models.WithHead(models.HeadQuestionAnswering), wick.WithGenerator(wick.NewGenerator(2))))
	const question, passage = "a", "é b é c d"
	pair := expect.Must(expect.Must(answerer.Tokenizer()).EncodePair(question, passage))
	network := expect.Must(answerer.Transformer())
	fit(t, answerer, 60, func() *wick.Tensor {
		output := network.Forward(
			row(pair.InputIDs...),
			models.WithTokenTypeIDs(row(pair.TokenTypeIDs...)),
		)
		return output.Logits.Select(0, 0).
			Transpose(0, 1).
			CrossEntropy(wick.FromValues([]int64{2, 4}))
	})
	again := expect.Must(models.QuestionAnswererFromPretrained(saved(t, answerer)))
	got := expect.Must(again.Answer(t.Context(), question, passage))
	expect.Same(t, got, models.Answer{Text: "b é c", Start: 3, End: 9, Score: got.Score})
	expect.Same(t, got.Score > 0.9 && got.Score <= 1, true)
	short := expect.Must(
		again.Answer(t.Context(), question, passage, models.WithMaxAnswerTokens(1)),
	)
	expect.Same(t, len(strings.Fields(short.Text)), 1)
	expect.Fails(t, expect.Err(again.Answer(t.Context(), question, "")), wick.ErrValue, "passage")
}
