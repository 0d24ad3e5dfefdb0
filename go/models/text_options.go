package models

import (
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/modelsabi"
	"example.com/wick/internal/option"
)

func loadText(
	kind modelsabi.TextModel,
	name string,
	options []option.Setting,
) (*abi.Object, error) {
	return core.Make(options, nil, func(arguments abi.Arguments) (*abi.Object, error) {
		return kind.FromPretrained(name, arguments)
	})
}

// withIDs calls use with a tensor and options as C takes them.
func withIDs(
	ids *wick.Tensor,
	options []option.Setting,
	use func(abi.Handle, abi.Arguments) error,
) error {
	return core.Lend([]*wick.Tensor{ids}, func(handles []abi.Handle) error {
		return core.Pack(options, nil, func(arguments abi.Arguments) error {
			return use(handles[0], arguments)
		})
	})
}

// WithAttentionMask marks padding with 0 or false. It is [batch, tokens], cached ones included.
func WithAttentionMask(mask *wick.Tensor) option.ModelsWithAttentionMask {
	return option.New[option.ModelsWithAttentionMask]("attention_mask", mask)
}

// WithTokenTypeIDs says which text of a pair each token is from.
func WithTokenTypeIDs(ids *wick.Tensor) option.ModelsWithTokenTypeIDs {
	return option.New[option.ModelsWithTokenTypeIDs]("token_type_ids", ids)
}

// WithPositionIDs gives each token's position, where the default is to count them.
func WithPositionIDs(ids *wick.Tensor) option.ModelsWithPositionIDs {
	return option.New[option.ModelsWithPositionIDs]("position_ids", ids)
}

// WithCache makes the tokens follow those in the cache, and adds them to it. That is for
// inference: it records no gradient, and applies no dropout. A nil cache is none.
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

// WithLogitsToKeep gives the logits of only that many last tokens. The default, 0, is all.
func WithLogitsToKeep(tokens int) option.ModelsWithLogitsToKeep {
	return option.New[option.ModelsWithLogitsToKeep]("logits_to_keep", tokens)
}

// WithMaxTokens sets the most new tokens. The default is 256.
func WithMaxTokens(tokens int) option.ModelsWithMaxTokens {
	return option.New[option.ModelsWithMaxTokens]("max_tokens", tokens)
}

// WithTemperature divides the logits. 0 takes the likeliest token. That is the default, but with
// [WithTopK] or [WithTopP] it is 1.
func WithTemperature(value float64) option.ModelsWithTemperature {
	return option.New[option.ModelsWithTemperature]("temperature", value)
}

// WithTopK draws from only that many of the likeliest tokens. The default is 50, and 0 is all.
func WithTopK(tokens int) option.ModelsWithTopK {
	return option.New[option.ModelsWithTopK]("top_k", tokens)
}

// WithTopP draws from only the fewest tokens whose probabilities add up to p.
func WithTopP(
	p float64,
) option.ModelsWithTopP {
	return option.New[option.ModelsWithTopP]("top_p", p)
}

// WithRepetitionPenalty makes each token that has occurred less likely, if it is above 1.
func WithRepetitionPenalty(value float64) option.ModelsWithRepetitionPenalty {
	return option.New[option.ModelsWithRepetitionPenalty]("repetition_penalty", value)
}

// WithEOSTokenIDs sets the tokens that end the text, in place of the model's. With none, only its
// length does.
func WithEOSTokenIDs(ids ...int64) option.ModelsWithEOSTokenIDs {
	return option.New[option.ModelsWithEOSTokenIDs]("eos_token_ids", slices.Clone(ids))
}
