// Package tokenizer turns text into token ids and back, as Hugging Face's tokenizers does. It reads
// WordPiece and BPE tokenizers from tokenizer.json.
//
// Nothing is truncated or padded unless an option asks for it. Inside [wick.Cancellable] or
// [wick.Infer], encoding and decoding stop once the context is done.
package tokenizer

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/modelsabi"
	"example.com/wick/internal/option"
)

var core = wick.Internal(bridge.Key{})

// Tokenizer converts between text and token ids. It is immutable, so any number of goroutines may
// use it. It belongs to no scope, and is released by Free or by the garbage collector. Text that is
// not valid UTF-8 is an error.
type Tokenizer struct{ object *abi.Object }

// Encoding is a tokenized text. Its three slices have the same length.
type Encoding struct {
	// InputIDs has the id of each token.
	InputIDs []int64
	// AttentionMask has 1 for a token, and 0 for padding.
	AttentionMask []int64
	// TokenTypeIDs tells which text of a pair each token is from, for models that use it.
	TokenTypeIDs []int64
}

// BatchEncoding is an [Encoding] for each text, as int64 tensors of [texts, length].
type BatchEncoding struct {
	InputIDs, AttentionMask, TokenTypeIDs *wick.Tensor
}

// Free frees the three tensors.
func (b BatchEncoding) Free() {
	b.InputIDs.Free()
	b.AttentionMask.Free()
	b.TokenTypeIDs.Free()
}

func wrap(object *abi.Object, err error) (*Tokenizer, error) {
	if err != nil {
		return nil, err
	}
	return &Tokenizer{object}, nil
}

// FromPretrained reads the tokenizer.json of a model, which is named by its folder or its hub name.
func FromPretrained(name string) (*Tokenizer, error) {
	return wrap(modelsabi.TokenizerFromPretrained(name))
}

// FromFile reads a tokenizer.json.
func FromFile(path string) (*Tokenizer, error) { return wrap(modelsabi.TokenizerFromFile(path)) }

// FromJSON reads the contents of a tokenizer.json, such as an embedded one.
func FromJSON(json []byte) (*Tokenizer, error) { return wrap(modelsabi.TokenizerFromJSON(json)) }

func (t *Tokenizer) native() modelsabi.Tokenizer {
	if t == nil {
		return modelsabi.Tokenizer{}
	}
	return modelsabi.Tokenizer{Object: t.object}
}

// Free releases the tokenizer. Its decode streams keep working.
func (t *Tokenizer) Free() { t.native().Object.Free() }

// withOptions packs the options for C, and returns the result of call on them.
func withOptions[T any](
	options []option.Setting,
	call func(abi.Arguments) (T, error),
) (result T, err error) {
	err = core.Pack(options, nil, func(arguments abi.Arguments) (err error) {
		result, err = call(arguments)
		return err
	})
	return result, err
}

func (t *Tokenizer) encode(options []option.Setting, texts ...string) (Encoding, error) {
	lists, err := withOptions(options, func(arguments abi.Arguments) ([3][]int64, error) {
		return t.native().Encode(arguments, texts...)
	})
	if err != nil {
		return Encoding{}, err
	}
	return Encoding{lists[0], lists[1], lists[2]}, nil
}

func (t *Tokenizer) encodeBatch(
	options []option.Setting,
	lists ...[]string,
) (BatchEncoding, error) {
	handles, err := withOptions(options, func(arguments abi.Arguments) ([3]abi.Handle, error) {
		return t.native().EncodeBatch(arguments, lists...)
	})
	if err != nil {
		return BatchEncoding{}, err
	}
	tensor := func(i int) *wick.Tensor { return core.Wrap(handles[i], nil) }
	return BatchEncoding{tensor(0), tensor(1), tensor(2)}, nil
}

// Encode returns the tokens of a text.
//
// Options: [WithAddSpecialTokens], [WithPadding], [WithTruncation], [WithMaxLength],
// [WithPadToMultipleOf], [WithPaddingSide], [WithTruncationSide], [WithPadID].
func (t *Tokenizer) Encode(text string, options ...EncodeOption) (Encoding, error) {
	return t.encode(option.List(options), text)
}

// EncodePair is like [Tokenizer.Encode], for two texts that a model reads together.
func (t *Tokenizer) EncodePair(first, second string, options ...EncodeOption) (Encoding, error) {
	return t.encode(option.List(options), first, second)
}

// EncodeBatch is like [Tokenizer.Encode], with a row for each text.
func (t *Tokenizer) EncodeBatch(texts []string, options ...EncodeOption) (BatchEncoding, error) {
	return t.encodeBatch(option.List(options), texts)
}

// EncodePairBatch is like [Tokenizer.EncodeBatch]. Row i is the pair of first[i] and second[i].
func (t *Tokenizer) EncodePairBatch(
	first, second []string,
	options ...EncodeOption,
) (BatchEncoding, error) {
	return t.encodeBatch(option.List(options), first, second)
}

// Decode returns the text of ids. Bytes that form no character become U+FFFD. An id with no token
// gives no text, and a negative one is an error.
//
// Options: [WithSkipSpecialTokens].
func (t *Tokenizer) Decode(ids []int64, options ...DecodeOption) (string, error) {
	return withOptions(option.List(options), func(arguments abi.Arguments) (string, error) {
		return t.native().Decode(ids, arguments)
	})
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// TokenToID returns the id of a token, spelled as in the file, and whether there is such a token.
// It panics if the tokenizer has been freed.
func (t *Tokenizer) TokenToID(token string) (id int64, ok bool) {
	id, err := t.native().TokenToID(token)
	must(err)
	return id, id >= 0
}

// IDToToken is the reverse of [Tokenizer.TokenToID].
func (t *Tokenizer) IDToToken(id int64) (token string, ok bool) {
	token, ok, err := t.native().IDToToken(id)
	must(err)
	return token, ok
}

// VocabSize returns the number of tokens, with the added ones. It panics if the tokenizer has been
// freed.
func (t *Tokenizer) VocabSize() int {
	size, err := t.native().VocabSize()
	must(err)
	return size
}

// DecodeStream decodes ids incrementally, for one goroutine at a time. Its pieces are whole
// characters, and concatenate to the result of [Tokenizer.Decode]. It is released by Free or by the
// garbage collector.
type DecodeStream struct{ object *abi.Object }

// NewDecodeStream starts decoding a new text. To continue a prompt, pass the prompt's ids to Step
// first, because some tokenizers drop a text's leading space.
func NewDecodeStream(t *Tokenizer, options ...DecodeOption) (*DecodeStream, error) {
	object, err := core.Make(option.List(options), nil, t.native().NewDecodeStream)
	if err != nil {
		return nil, err
	}
	return &DecodeStream{object}, nil
}

func (s *DecodeStream) native() modelsabi.DecodeStream {
	if s == nil {
		return modelsabi.DecodeStream{}
	}
	return modelsabi.DecodeStream{Object: s.object}
}

// Step returns the text that id completes, which may be empty.
func (s *DecodeStream) Step(id int64) (string, error) { return s.native().Step(id) }

// Finish returns any text that is still buffered, and resets the stream.
func (s *DecodeStream) Finish() (string, error) { return s.native().Finish() }

// Free releases the stream.
func (s *DecodeStream) Free() { s.native().Object.Free() }
