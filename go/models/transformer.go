package models

import (
	"slices"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

// Head is what turns a transformer's hidden states into logits.
type Head string

const (
	// HeadNone gives no logits.
	HeadNone Head = "none"
	// HeadLanguageModel gives [batch, tokens, vocabulary]: the next token, or for an encoder the
	// token in each place.
	HeadLanguageModel Head = "language_model"
	// HeadClassification gives [batch, labels], for a whole text or picture.
	HeadClassification Head = "classification"
	// HeadTokenClassification gives [batch, tokens, labels].
	HeadTokenClassification Head = "token_classification"
	// HeadQuestionAnswering gives [batch, tokens, 2], for the start and the end of the answer.
	HeadQuestionAnswering Head = "question_answering"
)

// WithHead chooses a transformer's head. The default is [HeadClassification] if there are labels,
// and otherwise the head that the config names. A head that the checkpoint lacks starts at random,
// to be trained, except that a language model's is an error.
func WithHead(head Head) option.ModelsWithHead {
	return option.New[option.ModelsWithHead]("head", string(head))
}

// WithHeadLabels names the classes of a new head, which replaces the checkpoint's and starts at
// random. One label gives one raw score.
func WithHeadLabels(labels ...string) option.ModelsWithHeadLabels {
	return option.New[option.ModelsWithHeadLabels]("labels", someLabels("WithHeadLabels", labels))
}

// someLabels returns a copy of the labels, or the error that there are none. The library would take
// an empty list for the model's own labels.
func someLabels(caller string, labels []string) any {
	if len(labels) == 0 {
		return abi.Fail(wick.ErrValue, "%s needs at least one label", caller)
	}
	return slices.Clone(labels)
}

// Transformer is the network of any supported family, from BERT to Whisper, with any of its heads.
// Its parameters have the same names as in transformers' files.
type Transformer struct {
	nn.Native
	module `wick:"-"`
	labels []string
}

func asTransformer(object *abi.Object, err error) (*Transformer, error) {
	if err != nil {
		return nil, err
	}
	labels, err := abi.TransformerLabels(object)
	if err != nil {
		return nil, err
	}
	return &Transformer{adopt(object), module{object}, labels}, nil
}

// NewTransformer returns an untrained network, from the text of a config.json.
//
// Options: [WithHead], [WithHeadLabels], [wick.WithGenerator].
func NewTransformer(config string, options ...TransformerOption) (*Transformer, error) {
	return asTransformer(core.MakeNamed(abi.TransformerNew, config, option.List(options)))
}

// TransformerFromPretrained loads a pretrained network, in eval mode. The tensors of a head that is
// not run are kept as buffers, unless a new head replaces it.
//
// Options: [wick.WithDevice], [wick.WithDType], [WithQuantize], [WithEncoderOnly], [WithHead],
// [WithHeadLabels], [wick.WithGenerator], [WithFS].
func TransformerFromPretrained(
	name string,
	options ...TransformerFromPretrainedOption,
) (*Transformer, error) {
	return asTransformer(loadPretrained(abi.TransformerFromPretrained, name, option.List(options)))
}

// TransformerOutput is the result of [Transformer.Forward]. After a failure, all three are failed
// tensors.
type TransformerOutput struct {
	// LastHiddenState is [batch, tokens, width]. For an encoder-decoder it is the decoder's.
	LastHiddenState *wick.Tensor
	// PoolerOutput is [batch, width], or nil if there is no pooler. CLIP's is after its projection.
	PoolerOutput *wick.Tensor
	// Logits is nil if there is no head. See [Head] for its shape.
	Logits *wick.Tensor
}

// outputOf calls run in its turn, and wraps its results.
func outputOf(
	input *wick.Tensor,
	options []option.Setting,
	run func(abi.Handle, abi.Arguments) (hidden, pooled, logits abi.Handle, err error),
) TransformerOutput {
	var hidden, pooled, logits abi.Handle
	err := runOn(input, options, func(input abi.Handle, arguments abi.Arguments) (err error) {
		hidden, pooled, logits, err = run(input, arguments)
		return err
	})
	if err != nil {
		// The results share one error, so reading it from any of them marks it as read.
		failed := wick.Failed(err)
		return TransformerOutput{failed, failed.Share(), failed.Share()}
	}
	return TransformerOutput{core.Wrap(hidden, nil), core.Wrap(pooled, nil), core.Wrap(logits, nil)}
}

// Forward runs the network on token ids of [batch, tokens], on pictures of [batch, channels,
// height, width], or for Whisper on log-mel spectrograms of [batch, bins, frames].
//
// Options: [WithAttentionMask], [WithTokenTypeIDs], [WithPositionIDs], [WithDecoderInputIDs],
// [WithCache], [WithLogitsToKeep].
func (t *Transformer) Forward(
	input *wick.Tensor,
	options ...TransformerForwardOption,
) TransformerOutput {
	run := func(input abi.Handle, arguments abi.Arguments) (_, _, _ abi.Handle, _ error) {
		return abi.TransformerForward(t.object, input, arguments)
	}
	return outputOf(input, option.List(options), run)
}

// Labels returns the name of each of a classification head's outputs.
func (t *Transformer) Labels() []string { return slices.Clone(t.labels) }

// Config returns the text of the config.json that SavePretrained would write.
func (t *Transformer) Config() (string, error) { return abi.TransformerConfig(t.object) }

// Submodule returns the block or the layer of a dotted name, such as "encoder.layer.0". It shares
// the transformer's weights, and is a model for package nn, so it can be frozen or given a hook.
func (t *Transformer) Submodule(name string) (*nn.Native, error) {
	object, err := abi.PartOf(t.object, func(owner *abi.Object) (*abi.Object, error) {
		return abi.TransformerGetSubmodule(owner, name)
	})
	if err != nil {
		return nil, err
	}
	part := adopt(object)
	return &part, nil
}
