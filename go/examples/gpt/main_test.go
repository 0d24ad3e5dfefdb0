package main

import (
	"io"
	"strings"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
)

var small = config{layers: 2, heads: 2, width: 32, context: 16}

func TestTheCacheGivesWhatTheWholeTextDoes(t *testing.T) {
	model := newGPT(small)
	expect.OK(t, wick.Infer(t.Context(), func() error {
		tokens := tokensOf([]byte("a cached text")).Unsqueeze(0)
		caches := model.newCaches()
		var pieces []*wick.Tensor
		for _, span := range []wick.Span{wick.Range(0, 7), wick.Range(7, 8), wick.From(8)} {
			pieces = append(pieces, model.logits(tokens.Index(wick.All, span), caches).Index(0))
		}
		gap, err := wick.Item[float64](wick.Cat(pieces).Sub(model.logits(tokens, nil)).Abs().Max())
		if gap > 1e-5 {
			t.Errorf("the logits differ by %v", gap)
		}
		return err
	}))
}

// After "the ", only the words before tell which comes next.
func TestItLearnsAVerseAndRecitesPastItsContext(t *testing.T) {
	wick.ManualSeed(0)
	text := strings.Repeat("the cat sees the dog chase the hen. ", 10)
	model := newGPT(small)
	expect.OK(t, train(t.Context(), model, []byte(text), 400, io.Discard))
	written := expect.Must(sample(t.Context(), model, []byte(text[:7]), 73, 0.05))
	if string(written) != text[:80] {
		t.Errorf("it wrote %q", written)
	}
}

func TestAShortTextIsRefused(t *testing.T) {
	err := train(t.Context(), newGPT(small), []byte("short"), 1, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "needs over 16") {
		t.Errorf("the error is %v", err)
	}
}
