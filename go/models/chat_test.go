package models_test

import (
	"context"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/expect"
	"example.com/wick/internal/tiny"
	"example.com/wick/models"
	"example.com/wick/tokenizer"
)

var (
	greeting = []models.Message{{Role: "user", Content: "Hi"}}
	endless  = tokenizer.WithVariables(`{"endless": true}`)
)

func chatModel(t *testing.T) *models.TextGenerator {
	t.Helper()
	generator := expect.Must(models.TextGeneratorFromPretrained(tiny.Chat(t)))
	t.Cleanup(generator.Free)
	return generator
}

func TestChatGivesAWholeReplyOrItsPieces(t *testing.T) {
	g := chatModel(t)
	expect.Same(t, expect.Must(g.Chat(t.Context(), greeting)), models.Reply{
		Message:      models.Message{Role: "assistant", Content: "Hello there"},
		FinishReason: models.FinishEndOfText,
		Counts:       models.TokenCounts{Prompt: 5, Generated: 3},
	})
	var pieces []string
	for piece, err := range g.ChatPieces(t.Context(), greeting) {
		expect.OK(t, err)
		pieces = append(pieces, piece)
	}
	expect.Same(t, pieces, []string{"Hel", "lo", " there"})

	plain := expect.Must(models.TextGeneratorFromPretrained(tiny.Folder(t, tiny.Llama)))
	expect.Fails(
		t,
		expect.Err(plain.Chat(t.Context(), greeting)),
		wick.ErrValue,
		"no chat template",
	)
	broken := []models.Message{{Role: "user", Content: "\xff"}}
	expect.Fails(t, expect.Err(g.Chat(t.Context(), broken)), wick.ErrValue, "UTF-8")
}

func TestEachGenerationOptionReachesTheModel(t *testing.T) {
	g := chatModel(t)
	say := func(options ...models.ChatOption) models.Reply {
		return expect.Must(g.Chat(t.Context(), greeting, options...))
	}
	stopped := say(models.WithStop("never", "o t"))
	expect.Same(t, stopped.Message.Content, "Hell")
	expect.Same(t, stopped.FinishReason, models.FinishStop)
	expect.Same(t, say(models.WithJSONSchema(`{"const": 42}`)).Message.Content, "42")
	expect.Same(
		t,
		say(models.WithTemperature(9), models.WithMinP(1)).Message.Content,
		"Hello there",
	)
	// The logit of "!" after "!" is 10.6, which this divides by 6. All others are 0, and the end
	// token wins a tie.
	weak := models.WithRepetitionPenalty(6)
	expect.Same(t, say(endless, weak, models.WithPresencePenalty(2)).Message.Content, "!")
	expect.Same(t, say(endless, weak, models.WithFrequencyPenalty(0.7)).Message.Content, "!!!")
	shown := say(tokenizer.WithSkipSpecialTokens(false), models.WithEOSTokenIDs(0))
	expect.Same(t, shown.Message.Content, "Hello there<end>")
}

func TestLogprobsAreTheModelsOwn(t *testing.T) {
	g := chatModel(t)
	stream := expect.Must(g.StreamIDs([]int64{2}, models.WithLogprobs(2), models.WithMaxTokens(3)))
	defer stream.Free()
	for _, err := range stream.Pieces(t.Context()) {
		expect.OK(t, err)
	}
	expect.Same(t, expect.Must(stream.Counts()), models.TokenCounts{Prompt: 1, Generated: 3})
	tokens := expect.Must(stream.Logprobs(1))
	expect.Same(t, []string{tokens[0].Text, tokens[1].Text}, []string{"lo", " there"})
	expect.Same(t, len(tokens[1].Alternatives), 2)
	expect.Same(t, tokens[1].Alternatives[0], tokens[1].TokenLogprob)
	// RMSNorm scales a one-hot vector of 112 to this, which is the only logit that is not 0.
	logit := 1 / math.Sqrt(1.0/112+1e-6)
	if got, want := tokens[1].Alternatives[1].Logprob, -math.Log(
		math.Exp(logit)+111,
	); !(math.Abs(got-want) < 1e-4) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAConversationKeepsItsCallsAndItsCache(t *testing.T) {
	system := models.Message{Role: "system", Content: "Go", ExtraFields: map[string]any{"x": 1.5}}
	c := expect.Must(chatModel(t).NewConversation(system))
	defer c.Free()
	first := expect.Must(c.Send(t.Context(), "Hi"))
	tools := tokenizer.WithTools(tiny.Tools)
	asked := expect.Must(c.Send(t.Context(), "Add", tools, models.WithRequiredTool("add")))
	expect.Same(t, asked.Counts.Cached, first.Counts.Prompt+first.Counts.Generated)
	call := asked.Message.ToolCalls[0]
	expect.Same(t, call.Name+call.Arguments, `add{"n": 7}`)

	result := models.Message{Role: "tool", Content: "7", ToolCallID: call.ID}
	none := models.WithToolChoice(models.ToolChoiceNone)
	last := expect.Must(c.SendMessages(t.Context(), []models.Message{result}, tools, none))
	expect.Same(t, last.Message, first.Message)
	expect.Same(t, expect.Must(c.Messages()), []models.Message{
		system, greeting[0], first.Message, {Role: "user", Content: "Add"}, asked.Message,
		result, last.Message,
	})
}

func TestACancelledTurnLeavesTheHistoryAlone(t *testing.T) {
	c := expect.Must(chatModel(t).NewConversation())
	expect.OK(t, c.SetMessages(greeting))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range c.Pieces(ctx, "Go on", endless) {
		cancel()
	}
	expect.Fails(t, last, context.Canceled, "")
	for range c.Pieces(t.Context(), "Go on") {
		break
	}
	expect.Same(t, expect.Must(c.Messages()), greeting)
}

func TestMoreCallersThanProcessorsShareTheirSteps(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const callers = 8
	g := chatModel(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// Each reply is so long that the first is still under way when the last starts.
	var ended sync.WaitGroup
	for range callers {
		ended.Go(func() {
			for ctx.Err() == nil {
				_, _ = g.Chat(ctx, greeting, endless)
			}
		})
	}
	for expect.Must(g.ServingStatistics()).Running < callers {
		runtime.Gosched()
	}
	cancel()
	ended.Wait()
	after := expect.Must(g.ServingStatistics())
	if after.Running != 0 || after.ComputedTokens <= after.Steps {
		t.Errorf("got %+v", after)
	}
}

func TestAStartedStreamIsReadWhileOthersHaveAllTurns(t *testing.T) {
	stream := expect.Must(chatModel(t).ChatStream(greeting))
	defer stream.Free()
	expect.Same(t, expect.Must(stream.Next(t.Context())), "Hel")
	// These sleep with their turns, as requests do that wait for the KV cache.
	release := make(chan struct{})
	var holding, ended sync.WaitGroup
	defer ended.Wait()
	defer close(release)
	for range max(64, runtime.GOMAXPROCS(0)) {
		holding.Add(1)
		ended.Go(func() {
			_ = abi.NewTicket().RunBatched(func() error { holding.Done(); <-release; return nil })
		})
	}
	holding.Wait()
	expect.Same(t, expect.Must(stream.Reply(t.Context())).Message.Content, "Hello there")
}

func TestServingOptionsLimitTheCache(t *testing.T) {
	g := chatModel(t)
	expect.OK(t, g.SetServingOptions(
		models.WithCacheBytes(
			32<<10,
		),
		models.WithCacheDType(wick.Float16),
		models.WithStepTokens(2),
	))
	expect.Must(g.Chat(t.Context(), greeting, models.WithMaxTokens(1)))
	used := expect.Must(g.ServingStatistics())
	if used.Steps != 3 || used.CacheBytes == 0 || used.CacheBytes > 32<<10 {
		t.Errorf("got %+v", used)
	}
	long := []models.Message{{Role: "user", Content: strings.Repeat("a", 200)}}
	expect.Fails(t, expect.Err(g.Chat(t.Context(), long)), wick.ErrValue, "cache_bytes")
	expect.OK(t, g.ClearCache())
	expect.Same(t, expect.Must(g.ServingStatistics()).CacheBytes, 0)
	expect.Fails(t, g.SetServingOptions(models.WithStepTokens(0)), wick.ErrValue, "step_tokens")
}
