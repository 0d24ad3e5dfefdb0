package models_test

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"

	"example.com/wick"
	"example.com/wick/audio"
	"example.com/wick/internal/expect"
	"example.com/wick/internal/tiny"
	"example.com/wick/models"
	"example.com/wick/nn"
)

type anyTask interface {
	SavePretrained(string) error
	Transformer() (*models.Transformer, error)
	Free()
}

// running is a task, with a call of it that takes a thread limit.
type running struct {
	task anyTask
	// The name of a layer that the call runs.
	layer string
	run   func(ctx context.Context, threads int) (any, error)
}

// forEachTask calls check with each kind of task. With zero, the task is its type's zero value.
func forEachTask(t *testing.T, zero bool, check func(*testing.T, running)) {
	t.Helper()
	texts, pictures := []string{"a b c", "d"}, twoPictures()
	sound := expect.Must(audio.DecodeAudio(hum(t)))
	labelled := tiny.Folder(t, tiny.Bert, models.WithHeadLabels("score"))
	tagging := tiny.Folder(t, tiny.Bert,
		models.WithHead(models.HeadTokenClassification), models.WithHeadLabels("B-X", "B-Y"))
	answering := tiny.Folder(t, tiny.Bert, models.WithHead(models.HeadQuestionAnswering))
	embedder := loadTask(zero, models.EmbedderFromPretrained, tiny.Embedder(t))
	reranker := loadTask(zero, models.RerankerFromPretrained, labelled)
	classifier := loadTask(zero, models.TextClassifierFromPretrained, labelled)
	tagger := loadTask(zero, models.TaggerFromPretrained, tagging)
	answerer := loadTask(zero, models.QuestionAnswererFromPretrained, answering)
	transcriber := loadTask(zero, models.TranscriberFromPretrained, whisperFolder(t))
	images := loadTask(zero, models.ImageEmbedderFromPretrained, clipFolder(t))
	const words = "bert.embeddings.word_embeddings"
	for name, r := range map[string]running{
		"Embedder": {embedder, "embeddings.word_embeddings", func(ctx context.Context, threads int) (any, error) {
			return embedder.Prompted(models.WithPrompt("f ")).Embed(ctx, texts, wick.WithThreads(threads))
		}},
		"Reranker": {reranker, words, func(ctx context.Context, threads int) (any, error) {
			return reranker.Rerank(ctx, "a", texts, wick.WithThreads(threads))
		}},
		"TextClassifier": {classifier, words, func(ctx context.Context, threads int) (any, error) {
			return classifier.Classify(ctx, texts, wick.WithThreads(threads))
		}},
		"Tagger": {tagger, words, func(ctx context.Context, threads int) (any, error) {
			return tagger.Tag(ctx, texts, wick.WithThreads(threads))
		}},
		"QuestionAnswerer": {answerer, words, func(ctx context.Context, threads int) (any, error) {
			return answerer.Answer(ctx, "a", texts[0], wick.WithThreads(threads))
		}},
		"Transcriber": {transcriber, "model.decoder.embed_tokens", func(ctx context.Context, threads int) (any, error) {
			return transcriber.Transcribe(ctx, sound, wick.WithThreads(threads))
		}},
		"ImageEmbedder": {images, "vision_model.pre_layrnorm", func(ctx context.Context, threads int) (any, error) {
			return images.Embed(ctx, pictures, wick.WithThreads(threads))
		}},
	} {
		t.Run(name, func(t *testing.T) { check(t, r) })
	}
}

// loadTask loads a task through an fs.FS, or returns a zero one.
func loadTask[T, Option any](
	zero bool,
	load func(string, ...Option) (*T, error),
	folder string,
) *T {
	if zero {
		return new(T)
	}
	return expect.Must(load(".", any(models.WithFS(os.DirFS(folder))).(Option)))
}

func TestGoroutinesShareEachTaskWithoutDropout(t *testing.T) {
	forEachTask(t, false, func(t *testing.T, r running) {
		want := expect.Must(r.run(t.Context(), 0))
		expect.OK(t, nn.Train(r.task))
		var group sync.WaitGroup
		for i := range 16 {
			group.Go(func() { expect.Same(t, expect.Must(r.run(t.Context(), i%3)), want) })
		}
		group.Wait()
	})
}

func TestEachTaskStopsWithItsContext(t *testing.T) {
	forEachTask(t, false, func(t *testing.T, r running) {
		want := expect.Must(r.run(t.Context(), 0))
		ctx, cancel := context.WithCancel(t.Context())
		layer := expect.Must(expect.Must(r.task.Transformer()).Submodule(r.layer))
		hook := expect.Must(
			layer.RegisterForwardHook(func([]*wick.Tensor, *wick.Tensor) *wick.Tensor {
				cancel()
				// The engine learns of the cancellation from another goroutine.
				for wick.Ones(wick.Shape{1}).Add(1).Err() == nil {
					runtime.Gosched()
				}
				return nil
			}),
		)
		expect.Fails(t, expect.Err(r.run(ctx, 0)), context.Canceled, "")
		hook.Remove()
		expect.Fails(t, expect.Err(r.run(ctx, 0)), context.Canceled, "")
		expect.Fails(t, expect.Err(r.run(t.Context(), -1)), wick.ErrValue, "threads")
		expect.Same(t, expect.Must(r.run(t.Context(), 0)), want)
	})
}

func TestEachTaskLeavesNoHandles(t *testing.T) {
	// A collection would free what a call has left behind.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	live := func() int { return expect.Must(wick.ReadMemoryStats(wick.CPU)).LiveHandles }
	forEachTask(t, false, func(t *testing.T, r running) {
		before := live()
		for range 20 {
			expect.Must(r.run(t.Context(), 0))
			expect.Must(r.task.Transformer()).Free()
		}
		r.task.Free()
		if after := live(); after >= before {
			t.Errorf("%d handles have become %d", before, after)
		}
	})
}

func TestEachTaskIsAModelUntilItIsFreed(t *testing.T) {
	forEachTask(t, false, func(t *testing.T, r running) {
		network := expect.Must(r.task.Transformer())
		want := expect.Must(r.run(t.Context(), 0))
		expect.Same(t, len(nn.Parameters(r.task)), len(nn.Parameters(network)))
		expect.OK(t, nn.AddLoRA(r.task, nn.WithTargetModules("query", "q_proj")))
		expect.OK(t, nn.MergeLoRA(r.task))
		expect.Same(t, expect.Must(r.run(t.Context(), 0)), want)

		expect.OK(t, nn.Free(r.task))
		r.task.Free()
		expect.Fails(t, expect.Err(r.run(t.Context(), 0)), wick.ErrFreed, "")
		expect.Fails(t, r.task.SavePretrained(t.TempDir()), wick.ErrFreed, "")
		expect.Fails(t, expect.Err(r.task.Transformer()), wick.ErrFreed, "")
		expect.Must(models.TransformerFromPretrained(saved(t, network)))
	})
}

func TestZeroValuesGiveErrors(t *testing.T) {
	check := func(t *testing.T, r running) {
		expect.Fails(t, expect.Err(r.run(t.Context(), 0)), wick.ErrValue, "")
		expect.Fails(t, r.task.SavePretrained(t.TempDir()), wick.ErrValue, "")
		expect.Fails(t, expect.Err(r.task.Transformer()), wick.ErrValue, "")
		r.task.Free()
	}
	forEachTask(t, true, check)
	var generator models.TextGenerator
	check(t, running{&generator, "", func(ctx context.Context, _ int) (any, error) {
		return generator.Generate(ctx, "a")
	}})
	var network models.Transformer
	expect.Fails(t, network.Forward(row(1)).Logits.Err(), wick.ErrValue, "")
	expect.Fails(t, expect.Err(network.Submodule("a")), wick.ErrValue, "")
	expect.Fails(t, expect.Err(new(models.Tagger).Tokenizer()), wick.ErrValue, "")
}
