package models

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

// Bert is the encoder that transformers calls BertModel, with the same names for its parameters.
// [Transformer] runs the other families too, and their heads.
type Bert struct {
	nn.Native
	module `wick:"-"`
}

func asBert(object *abi.Object, err error) (*Bert, error) {
	if err != nil {
		return nil, err
	}
	return &Bert{adopt(object), module{object}}, nil
}

// NewBert returns an untrained network, from the text of a config.json.
//
// Options: [wick.WithGenerator].
func NewBert(config string, options ...BertOption) (*Bert, error) {
	return asBert(core.MakeNamed(abi.BertNew, config, option.List(options)))
}

// BertFromPretrained loads a pretrained encoder, in eval mode. If the checkpoint has a task head,
// the head is kept as buffers but never run, and the encoder's parameter names start with "bert.",
// as in the file.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithEncoderOnly], [WithFS].
func BertFromPretrained(name string, options ...BertFromPretrainedOption) (*Bert, error) {
	return asBert(loadPretrained(abi.BertFromPretrained, name, option.List(options)))
}

// Forward maps ids of [batch, tokens] to the last hidden state, [batch, tokens, width], and the
// pooler's output, [batch, width], which is nil if there is no pooling layer.
//
// Options: [WithAttentionMask], [WithTokenTypeIDs], [WithPositionIDs].
func (b *Bert) Forward(
	ids *wick.Tensor,
	options ...BertForwardOption,
) (hidden, pooled *wick.Tensor) {
	run := func(ids abi.Handle, arguments abi.Arguments) (hidden, pooled, _ abi.Handle, err error) {
		hidden, pooled, err = abi.BertForward(b.object, ids, arguments)
		return hidden, pooled, 0, err
	}
	output := outputOf(ids, option.List(options), run)
	return output.LastHiddenState, output.PoolerOutput
}
