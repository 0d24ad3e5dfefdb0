package openai

import (
	"context"
	"slices"
	"strings"

	"example.com/wick"
	"example.com/wick/models"
)

// choice is one of the replies to a request.
type choice struct {
	request *chatRequest
	index   int
	options []models.ChatOption
	stream  *models.ChatStream
	// The start of the content, which no later call can replace, and the number of its tokens.
	settled       strings.Builder
	settledTokens int
	reply         models.Reply
}

// openChoice renders the prompt and compiles any schema, so it finds what is wrong with a request.
func openChoice(ctx context.Context, r *chatRequest, index int) (*choice, error) {
	c := &choice{request: r, index: index, options: slices.Clone(r.options)}
	if r.seed != nil {
		// A large odd step keeps this choice's draws apart from those of nearby seeds.
		seed := uint64(*r.seed) + uint64(index)*0x9e3779b97f4a7c15
		c.options = append(c.options, wick.WithGenerator(wick.NewGenerator(seed)))
	}
	return c, wick.Cancellable(ctx, func() (err error) {
		c.stream, err = r.generator.ChatStream(r.messages, c.options...)
		return err
	})
}

// run generates the reply. For a streamed request, it gives each delta to emit.
func (c *choice) run(ctx context.Context, emit func(object) error) (err error) {
	// Its pages of the KV cache should not wait for the other choices.
	defer c.stream.Free()
	if !c.request.stream {
		emit = func(object) error { return nil }
	}
	if c.request.stream || len(c.request.strictTools) > 0 {
		if err := c.streamContent(ctx, emit); err != nil {
			return err
		}
	}
	if c.reply, err = c.stream.Reply(ctx); err != nil {
		return err
	}
	c.stream.Free()
	if err := c.settleCalls(ctx); err != nil || !c.request.stream {
		return err
	}
	var tokens []models.GeneratedToken
	if c.request.logprobs {
		tokens = c.reply.Logprobs[c.settledTokens:]
	}
	if rest := c.reply.Message.Content[c.settled.Len():]; rest != "" {
		if err := emit(c.chunk(object{"content": rest}, tokens)); err != nil {
			return err
		}
		tokens = nil
	}
	for i, call := range c.reply.Message.ToolCalls {
		delta := callObject(call)
		delta["index"] = i
		if err := emit(c.chunk(object{"tool_calls": []object{delta}}, nil)); err != nil {
			return err
		}
	}
	last := c.chunk(object{}, tokens)
	last["finish_reason"] = c.finishReason()
	return emit(last)
}

// streamContent emits the pieces that come before the last token has been read. What comes then may
// follow a call that is to be replaced.
func (c *choice) streamContent(ctx context.Context, emit func(object) error) error {
	if err := emit(c.chunk(object{"role": "assistant", "content": ""}, nil)); err != nil {
		return err
	}
	for piece, err := range c.stream.Pieces(ctx) {
		if err != nil {
			return err
		}
		if reason, err := c.stream.FinishReason(); err != nil || reason != models.FinishNone {
			return err
		}
		counts, err := c.stream.Counts()
		if err != nil {
			return err
		}
		tokens, err := c.stream.Logprobs(c.settledTokens)
		if err != nil {
			return err
		}
		c.settled.WriteString(piece)
		c.settledTokens = counts.Generated
		if err := emit(c.chunk(object{"content": piece}, tokens)); err != nil {
			return err
		}
	}
	return nil
}

// settleCalls applies parallel_tool_calls and strict. A call that the model has chosen to make is
// not held to its schema, so a call of a strict tool is generated again as a required one, which
// replaces all that follows the settled content. The prompt is still in the KV cache.
func (c *choice) settleCalls(ctx context.Context) error {
	r, calls := c.request, c.reply.Message.ToolCalls
	if !r.parallelCalls && len(calls) > 1 {
		calls = calls[:1]
	}
	c.reply.Message.ToolCalls = calls
	strict := slices.IndexFunc(calls, func(c models.ToolCall) bool { return r.strictTools[c.Name] })
	if strict < 0 {
		return nil
	}
	options := append(slices.Clip(c.options), models.WithRequiredTool(calls[strict].Name),
		models.WithMaxTokens(r.maxTokens-c.settledTokens))
	held, err := r.generator.Chat(ctx, r.messages, options...)
	if err != nil {
		return err
	}
	held.Message.Content = c.settled.String() + held.Message.Content
	held.Counts.Cached = c.reply.Counts.Cached
	held.Counts.Generated += c.settledTokens
	if r.logprobs {
		held.Logprobs = slices.Concat(c.reply.Logprobs[:c.settledTokens], held.Logprobs)
	}
	c.reply = held
	return nil
}

func (c *choice) finishReason() string {
	switch reason := c.reply.FinishReason; {
	case reason == models.FinishMaxTokens || reason == models.FinishContextFull:
		return "length"
	case len(c.reply.Message.ToolCalls) > 0:
		return "tool_calls"
	}
	return "stop"
}

func (c *choice) chunk(delta object, tokens []models.GeneratedToken) object {
	chunk := object{"index": c.index, "delta": delta, "logprobs": nil, "finish_reason": nil}
	if len(tokens) > 0 {
		chunk["logprobs"] = logprobsObject(tokens)
	}
	return chunk
}

// whole returns the choice of a response that is not streamed.
func (c *choice) whole() object {
	message := object{"role": "assistant", "content": c.reply.Message.Content, "refusal": nil}
	var calls []object
	for _, call := range c.reply.Message.ToolCalls {
		calls = append(calls, callObject(call))
	}
	if calls != nil {
		message["tool_calls"], message["content"] = calls, orNull(c.reply.Message.Content)
	}
	whole := object{
		"index":         c.index,
		"message":       message,
		"logprobs":      nil,
		"finish_reason": c.finishReason(),
	}
	if c.request.logprobs {
		whole["logprobs"] = logprobsObject(c.reply.Logprobs)
	}
	return whole
}

func callObject(call models.ToolCall) object {
	function := object{"name": call.Name, "arguments": call.Arguments}
	return object{"id": call.ID, "type": "function", "function": function}
}

// logprob is a struct because a reply may have 80,000 of them, which as maps would take 40 MB.
type logprob struct {
	Token   string  `json:"token"`
	Logprob float64 `json:"logprob"`
	Bytes   []int16 `json:"bytes"`
}

func logprobOf(token models.TokenLogprob) logprob {
	// JSON has no infinity, and OpenAI writes this number in its place.
	const impossible = -9999.0
	numbers := make([]int16, len(token.Text))
	for i := range numbers {
		numbers[i] = int16(token.Text[i])
	}
	return logprob{token.Text, max(token.Logprob, impossible), numbers}
}

func logprobsObject(tokens []models.GeneratedToken) object {
	content := make([]struct {
		logprob
		Top []logprob `json:"top_logprobs"`
	}, len(tokens))
	for i, token := range tokens {
		content[i].logprob, content[i].Top = logprobOf(token.TokenLogprob), []logprob{}
		for _, alternative := range token.Alternatives {
			content[i].Top = append(content[i].Top, logprobOf(alternative))
		}
	}
	return object{"content": content, "refusal": nil}
}
