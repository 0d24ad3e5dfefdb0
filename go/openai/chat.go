package openai

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"time"
)

// chat serves /v1/chat/completions.
func (h *handler) chat(ctx context.Context, out *response, body *fields) error {
	r, err := h.readChatRequest(body)
	if err != nil {
		return err
	}
	// All are opened before anything is sent, so that a bad request gets its status.
	choices := make([]*choice, r.choices)
	for i := range choices {
		if choices[i], err = openChoice(ctx, r, i); err != nil {
			return err
		}
		defer choices[i].stream.Free()
	}

	id, created, kind := "chatcmpl-"+rand.Text(), time.Now().Unix(), "chat.completion"
	if r.stream {
		kind += ".chunk"
	}
	envelope := func(choices []object, usage object) object {
		all := object{"id": id, "object": kind, "created": created, "model": r.model}
		all["choices"] = choices
		if usage != nil || r.streamUsage {
			all["usage"] = usage
		}
		return all
	}
	send := func(chunk object) error { return out.event(envelope([]object{chunk}, nil)) }
	if err := runChoices(ctx, choices, send); err != nil {
		return err
	}

	if !r.stream {
		whole := make([]object, len(choices))
		for i, c := range choices {
			whole[i] = c.whole()
		}
		return out.send(http.StatusOK, envelope(whole, usageOf(choices)))
	}
	if r.streamUsage {
		if err := out.event(envelope([]object{}, usageOf(choices))); err != nil {
			return err
		}
	}
	return out.endEvents()
}

// runChoices runs the choices at once, so that they are batched, and sends their chunks from this
// goroutine. The first error stops them all.
func runChoices(ctx context.Context, choices []*choice, send func(object) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var once sync.Once
	stop := func(cause error) {
		if cause != nil {
			once.Do(func() { err = cause })
			cancel()
		}
	}
	chunks := make(chan object)
	emit := func(chunk object) error {
		select {
		case chunks <- chunk:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	var running sync.WaitGroup
	for _, c := range choices {
		running.Go(func() { stop(c.run(ctx, emit)) })
	}
	go func() {
		running.Wait()
		close(chunks)
	}()
	for chunk := range chunks {
		if stop(ctx.Err()); ctx.Err() == nil {
			stop(send(chunk))
		}
	}
	return err
}

// usageOf counts the prompt once, however many choices follow it.
func usageOf(choices []*choice) object {
	prompt, cached, generated := choices[0].reply.Counts.Prompt, choices[0].reply.Counts.Cached, 0
	for _, c := range choices {
		cached = min(cached, c.reply.Counts.Cached)
		generated += c.reply.Counts.Generated
	}
	return object{
		"prompt_tokens":         prompt,
		"completion_tokens":     generated,
		"total_tokens":          prompt + generated,
		"prompt_tokens_details": object{"cached_tokens": cached},
	}
}
