package openai

import (
	"context"
	"encoding/binary"
	"net/http"

	"example.com/wick"
)

// embed serves /v1/embeddings.
func (h *handler) embed(ctx context.Context, out *response, body *fields) error {
	name, e := findModel(body, h.embedders, "embedding model")
	// A list of token ids is refused too, because clients make those with OpenAI's own tokenizer.
	texts := body.takeTexts("input")
	if len(texts) == 0 || len(texts) > h.MaxInputs {
		body.refuse("input", "must have from 1 to %d texts, not %d", h.MaxInputs, len(texts))
	}
	asBytes := body.takeOneOf("encoding_format", "float", "base64") == "base64"
	if size := 0; body.take("dimensions", &size) && e.model != nil && size != e.model.Dimension() {
		body.refuse("dimensions", "can only be %d for this model", e.model.Dimension())
	}
	if body.finish("user"); body.err() != nil {
		return body.err()
	}

	vectors, err := e.model.Embed(ctx, texts)
	if err != nil {
		return err
	}
	tokens, err := e.countTokens(ctx, texts)
	if err != nil {
		return err
	}
	data := make([]object, len(vectors))
	for i, vector := range vectors {
		data[i] = object{"object": "embedding", "index": i, "embedding": vector}
		if asBytes {
			// encoding/json writes bytes in base64.
			if data[i]["embedding"], err = binary.Append(
				nil,
				binary.LittleEndian,
				vector,
			); err != nil {
				return err
			}
		}
	}
	usage := object{"prompt_tokens": tokens, "total_tokens": tokens}
	return out.send(
		http.StatusOK,
		object{"object": "list", "data": data, "model": name, "usage": usage},
	)
}

func (e embedder) countTokens(ctx context.Context, texts []string) (count int, err error) {
	err = wick.Cancellable(ctx, func() error {
		for _, text := range texts {
			encoding, err := e.tokenizer.Encode(text)
			if err != nil {
				return err
			}
			count += len(encoding.InputIDs)
		}
		return nil
	})
	return count, err
}
