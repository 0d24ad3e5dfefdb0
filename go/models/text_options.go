package models

import (
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// WithAttentionMask marks padding with 0 or false. Its shape is [batch, tokens], including the
// tokens in the KV cache.
func WithAttentionMask(mask *wick.Tensor) option.ModelsWithAttentionMask {
	return option.New[option.ModelsWithAttentionMask]("attention_mask", mask)
}

// WithTokenTypeIDs says which text of a pair each token is from.
func WithTokenTypeIDs(ids *wick.Tensor) option.ModelsWithTokenTypeIDs {
	return option.New[option.ModelsWithTokenTypeIDs]("token_type_ids", ids)
}

// WithPositionIDs gives each token's position. By default, the tokens are numbered in order.
func WithPositionIDs(ids *wick.Tensor) option.ModelsWithPositionIDs {
	return option.New[option.ModelsWithPositionIDs]("position_ids", ids)
}

// WithCache continues from the tokens in a KV cache, and appends the new tokens to it. It is for
// inference: the call records no gradient and applies no dropout. A nil cache disables caching.
func WithCache(cache *KeyValueCache) option.ModelsWithCache {
	if cache == nil {
		return option.New[option.ModelsWithCache]("cache", nil)
	}
	if cache.object == nil {
		return option.New[option.ModelsWithCache](
			"cache",
			abi.Fail(wick.ErrValue, "a cache must come from NewKeyValueCache"),
		)
	}
	return option.New[option.ModelsWithCache]("cache", cache.object)
}

// WithLogitsToKeep computes logits only for that many final tokens. The default, 0, means all.
func WithLogitsToKeep(tokens int) option.ModelsWithLogitsToKeep {
	return option.New[option.ModelsWithLogitsToKeep]("logits_to_keep", tokens)
}

// WithMaxTokens sets the maximum number of new tokens. The default is 256.
func WithMaxTokens(tokens int) option.ModelsWithMaxTokens {
	return option.New[option.ModelsWithMaxTokens]("max_tokens", tokens)
}

// WithTemperature sets the sampling temperature, which divides the logits. 0 means greedy decoding.
// The default is 0, or 1 if [WithTopK] or [WithTopP] is given.
func WithTemperature(value float64) option.ModelsWithTemperature {
	return option.New[option.ModelsWithTemperature]("temperature", value)
}

// WithTopK samples only from that many of the most likely tokens. The default is 50, and 0 means no
// limit.
func WithTopK(tokens int) option.ModelsWithTopK {
	return option.New[option.ModelsWithTopK]("top_k", tokens)
}

// WithTopP enables nucleus sampling: it samples from the smallest set of most likely tokens whose
// probabilities add up to p.
func WithTopP(
	p float64,
) option.ModelsWithTopP {
	return option.New[option.ModelsWithTopP]("top_p", p)
}

// WithRepetitionPenalty sets a penalty that, above 1, makes tokens that have already occurred less
// likely.
func WithRepetitionPenalty(value float64) option.ModelsWithRepetitionPenalty {
	return option.New[option.ModelsWithRepetitionPenalty]("repetition_penalty", value)
}

// WithEOSTokenIDs overrides the model's end-of-sequence tokens. With no ids, only the length limit
// ends the text.
func WithEOSTokenIDs(ids ...int64) option.ModelsWithEOSTokenIDs {
	return option.New[option.ModelsWithEOSTokenIDs]("eos_token_ids", slices.Clone(ids))
}
