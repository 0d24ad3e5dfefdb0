package models

import (
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// LongTexts is the policy for a text that has more tokens than its task's MaxSeqLength.
type LongTexts string

const (
	// LongTextsRefuse returns an error that names the text and its length.
	LongTextsRefuse LongTexts = "refuse"
	// LongTextsTruncate leaves out the tokens that do not fit, as sentence-transformers does.
	LongTextsTruncate LongTexts = "truncate"
	// LongTextsAverage splits the text into windows, and averages their results, weighted by
	// token count. A reranker repeats the query in each.
	LongTextsAverage LongTexts = "average"
)

// WithLongTexts sets the policy for long texts. The default is [LongTextsRefuse].
func WithLongTexts(policy LongTexts) option.ModelsWithLongTexts {
	return option.New[option.ModelsWithLongTexts]("long_texts", string(policy))
}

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

// WithDecoderInputIDs gives the input of an encoder-decoder's decoder, which may be padded on the
// right. For T5 and BART, the default is the encoder's input, after the decoder's start token.
func WithDecoderInputIDs(ids *wick.Tensor) option.ModelsWithDecoderInputIDs {
	return option.New[option.ModelsWithDecoderInputIDs]("decoder_input_ids", ids)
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

// WithMaxTokens sets the maximum number of new tokens. The default is 256, or 4,096 in a chat.
func WithMaxTokens(tokens int) option.ModelsWithMaxTokens {
	return option.New[option.ModelsWithMaxTokens]("max_tokens", tokens)
}

// WithTemperature sets the sampling temperature, which divides the logits. 0 means greedy decoding.
// The default is 0, or 1 if [WithTopK], [WithTopP] or [WithMinP] is given.
func WithTemperature(value float64) option.ModelsWithTemperature {
	return option.New[option.ModelsWithTemperature]("temperature", value)
}

// WithTopK samples only from that many of the most likely tokens. The default is 50, and 0 means no
// limit. For a classifier, it is the number of classes to return, which is 5 by default.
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

// WithNumBeams asks for beam search if it is above 1, which cannot be combined with sampling. The
// default is the model's, or else 1.
func WithNumBeams(beams int) option.ModelsWithNumBeams {
	return option.New[option.ModelsWithNumBeams]("num_beams", beams)
}

// WithLengthPenalty makes beam search divide a text's log-probability by its length to this power.
// The default is 1, and more favours longer texts.
func WithLengthPenalty(power float64) option.ModelsWithLengthPenalty {
	return option.New[option.ModelsWithLengthPenalty]("length_penalty", power)
}

// WithMinTokens sets the fewest new tokens before an end-of-sequence token may come.
func WithMinTokens(tokens int) option.ModelsWithMinTokens {
	return option.New[option.ModelsWithMinTokens]("min_tokens", tokens)
}

// WithNoRepeatNGramSize keeps any run of that many tokens from occurring twice. The default, 0,
// sets no limit.
func WithNoRepeatNGramSize(tokens int) option.ModelsWithNoRepeatNGramSize {
	return option.New[option.ModelsWithNoRepeatNGramSize]("no_repeat_ngram_size", tokens)
}

// WithMinP samples only from the tokens that are at least this fraction as likely as the likeliest.
func WithMinP(p float64) option.ModelsWithMinP {
	return option.New[option.ModelsWithMinP]("min_p", p)
}

// WithPresencePenalty subtracts the value from the logit of each token that has been generated.
// It is from -2 to 2.
func WithPresencePenalty(value float64) option.ModelsWithPresencePenalty {
	return option.New[option.ModelsWithPresencePenalty]("presence_penalty", value)
}

// WithFrequencyPenalty subtracts the value from a token's logit for each time that it has been
// generated. It is from -2 to 2.
func WithFrequencyPenalty(value float64) option.ModelsWithFrequencyPenalty {
	return option.New[option.ModelsWithFrequencyPenalty]("frequency_penalty", value)
}

// WithStop ends the text where it first has one of these strings, which is left out.
func WithStop(texts ...string) option.ModelsWithStop {
	return option.New[option.ModelsWithStop]("stop", slices.Clone(texts))
}

// WithLogprobs keeps each token's log-probability, and those of that many of the likeliest tokens
// in its place, which may be 0.
func WithLogprobs(alternatives int) option.ModelsWithLogprobs {
	return option.New[option.ModelsWithLogprobs]("logprobs", alternatives)
}

// WithJSONSchema holds the text to a JSON Schema, which is given as JSON. The text is whole only if
// the finish reason is [FinishEndOfText].
func WithJSONSchema(schema string) option.ModelsWithJSONSchema {
	return option.New[option.ModelsWithJSONSchema]("json_schema", schema)
}
