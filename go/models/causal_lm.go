package models

import (
	"context"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

// CausalLM is a decoder of the family that its config names, such as GPT-2, Llama or Qwen3, with
// its language-model head. Its parameters have transformers' names.
type CausalLM struct {
	nn.Native
	task                `wick:"-"`
	context, vocabulary int
}

func asCausalLM(object *abi.Object, err error) (*CausalLM, error) {
	if err != nil {
		return nil, err
	}
	model := &CausalLM{Native: adopt(object), task: task{module{object}}}
	if model.context, err = abi.CausalLMContextLength(object); err != nil {
		return nil, err
	}
	model.vocabulary, err = abi.CausalLMVocabSize(object)
	return model, err
}

// NewCausalLM returns an untrained network, from the text of a config.json.
//
// Options: [wick.WithGenerator].
func NewCausalLM(config string, options ...CausalLMOption) (*CausalLM, error) {
	return asCausalLM(core.MakeNamed(abi.CausalLMNew, config, option.List(options)))
}

// CausalLMFromPretrained loads a pretrained causal language model, in eval mode.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithFS].
func CausalLMFromPretrained(
	name string,
	options ...CausalLMFromPretrainedOption,
) (*CausalLM, error) {
	return asCausalLM(loadPretrained(abi.CausalLMFromPretrained, name, option.List(options)))
}

// Forward maps token ids of [batch, tokens] to the next-token logits at each position.
//
// Options: [WithAttentionMask], [WithPositionIDs], [WithCache], [WithLogitsToKeep].
func (m *CausalLM) Forward(ids *wick.Tensor, options ...CausalLMForwardOption) *wick.Tensor {
	var logits abi.Handle
	err := runOn(
		ids,
		option.List(options),
		func(ids abi.Handle, arguments abi.Arguments) (err error) {
			logits, err = abi.CausalLMForward(m.object, ids, arguments)
			return err
		},
	)
	return core.Wrap(logits, err)
}

// Generate returns the token ids that continue a prompt, up to the model's end-of-sequence token.
// It applies no dropout, even in training mode, and stops once ctx is done.
//
// Options: [WithMaxTokens], [WithTemperature], [WithTopK], [WithTopP], [WithRepetitionPenalty],
// [WithEOSTokenIDs], [wick.WithGenerator], [WithNumBeams], [WithLengthPenalty], [WithMinTokens],
// [WithNoRepeatNGramSize], [WithMinP], [WithPresencePenalty], [WithFrequencyPenalty]. Only a
// [TextGenerator] can apply [WithStop], [WithLogprobs], [WithJSONSchema] and
// [tokenizer.WithSkipSpecialTokens].
func (m *CausalLM) Generate(
	ctx context.Context,
	prompt []int64,
	options ...GenerateOption,
) (ids []int64, err error) {
	err = wick.Cancellable(ctx, func() error {
		return core.Pack(option.List(options), nil, func(arguments abi.Arguments) (err error) {
			ids, err = abi.Queued(func() ([]int64, error) {
				return abi.CausalLMGenerate(m.object, prompt, arguments)
			})
			return err
		})
	})
	return ids, err
}

// ContextLength returns the size of the model's context window, in tokens.
func (m *CausalLM) ContextLength() int { return m.context }

// VocabSize returns the number of logits for each token.
func (m *CausalLM) VocabSize() int { return m.vocabulary }

// KeyValueCache is the KV cache of one model for one batch, for [WithCache]. It belongs to no
// scope.
type KeyValueCache struct{ object *abi.Object }

// NewKeyValueCache returns an empty cache.
func NewKeyValueCache() (*KeyValueCache, error) {
	object, err := abi.KeyValueCacheNew()
	if err != nil {
		return nil, err
	}
	return &KeyValueCache{object}, nil
}

// Len returns the number of cached tokens.
func (c *KeyValueCache) Len() (int, error) { return abi.KeyValueCacheLength(c.object) }

// Crop discards all but the first length tokens.
func (c *KeyValueCache) Crop(length int) error { return abi.KeyValueCacheCrop(c.object, length) }

// Free releases the cache immediately.
func (c *KeyValueCache) Free() { c.object.Free() }
