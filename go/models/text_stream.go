package models

import (
	"context"
	"errors"
	"io"
	"iter"

	"example.com/wick"
	"example.com/wick/internal/abi"
)

// FinishReason says why a text has ended.
type FinishReason int

// The finish reasons. FinishNone means that generation has not finished, and FinishStop that the
// text has reached a string of [WithStop].
const (
	FinishNone FinishReason = iota
	FinishEndOfText
	FinishMaxTokens
	FinishContextFull
	FinishStop
)

// TokenCounts are the numbers of tokens in a request.
type TokenCounts struct {
	// Prompt includes Cached, which are the tokens that were found in the KV cache.
	Prompt, Cached int
	// Generated does not include an end token.
	Generated int
}

// TokenLogprob is a token with the model's own log-probability of it, before any penalty, rule or
// temperature.
type TokenLogprob struct {
	ID int64
	// Text may be only part of a UTF-8 character.
	Text    string
	Logprob float64
}

// GeneratedToken is a token of a text, for [WithLogprobs].
type GeneratedToken struct {
	TokenLogprob
	// Alternatives are the likeliest tokens in its place, the likeliest first.
	Alternatives []TokenLogprob
}

// TextStream is a text that is computed as it is read. It belongs to no scope.
type TextStream struct {
	object *abi.Object
	// It takes a turn for each piece, so a slow reader holds none.
	turn *turn
}

// Next returns the next piece of text, or io.EOF at the end. A piece is the text of one token, or
// of as many tokens as it takes to complete a character or rule out a stop string. Next stops once
// ctx is done, and a later call with another context resumes the stream.
func (s *TextStream) Next(
	ctx context.Context,
	options ...wick.InferOption,
) (piece string, err error) {
	if s.turn == nil {
		return "", abi.Fail(wick.ErrValue, "a stream must come from a TextGenerator")
	}
	err = wick.Cancellable(ctx, func() error {
		return s.turn.run(func() (err error) {
			piece, err = abi.TextStreamNext(s.object)
			return err
		})
	}, options...)
	if err != nil {
		return piece, err
	}
	s.turn.hasStarted.Store(true)
	if piece == "" {
		return "", io.EOF
	}
	return piece, nil
}

// Pieces iterates over the rest of the text. An error, including the cancellation of ctx, is the
// last item.
func (s *TextStream) Pieces(ctx context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for {
			piece, err := s.Next(ctx)
			if errors.Is(err, io.EOF) || !yield(piece, err) || err != nil {
				return
			}
		}
	}
}

// piecesOf iterates over a stream that it opens and frees.
func piecesOf(ctx context.Context, open func() (*TextStream, error)) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		// Tokenizing a huge prompt must stop with ctx too.
		var stream *TextStream
		err := wick.Cancellable(ctx, func() (err error) {
			stream, err = open()
			return err
		})
		if err != nil {
			yield("", err)
			return
		}
		defer stream.Free()
		stream.Pieces(ctx)(yield)
	}
}

// FinishReason returns why the text has ended.
func (s *TextStream) FinishReason() (FinishReason, error) {
	reason, err := abi.TextStreamFinishReason(s.object)
	return FinishReason(reason), err
}

// PromptIDs returns the ids of the prompt.
func (s *TextStream) PromptIDs() ([]int64, error) { return abi.TextStreamPromptIDs(s.object) }

// IDs returns the token ids generated so far.
func (s *TextStream) IDs() ([]int64, error) { return abi.TextStreamIDs(s.object) }

// Counts returns the numbers of tokens so far. Cached is known from the first piece on.
func (s *TextStream) Counts() (counts TokenCounts, err error) {
	counts.Prompt, counts.Cached, counts.Generated, err = abi.TextStreamCounts(s.object)
	return counts, err
}

// Logprobs returns the tokens generated so far, from index first on. There are none without
// [WithLogprobs].
func (s *TextStream) Logprobs(first int) (tokens []GeneratedToken, err error) {
	found, texts, err := abi.TextStreamLogprobs(s.object, first)
	for _, one := range found {
		token := TokenLogprob{int64(one.ID), texts[one.TextStart:one.TextEnd], one.Logprob}
		if one.Rank == 0 {
			tokens = append(tokens, GeneratedToken{TokenLogprob: token})
		} else {
			last := &tokens[len(tokens)-1]
			last.Alternatives = append(last.Alternatives, token)
		}
	}
	return tokens, err
}

// Free cancels the request, and releases the stream immediately.
func (s *TextStream) Free() { s.object.Free() }
