// Package tokenizer turns text into token ids and back, as Hugging Face's tokenizers does. It reads
// WordPiece, BPE and Unigram tokenizers. It also gives each token's place in the text, and cuts
// long documents into windows.
//
// Nothing is truncated or padded unless an option asks for it. Inside [wick.Cancellable] or
// [wick.Infer], encoding and decoding stop once the context is done.
package tokenizer

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	_ "example.com/wick/internal/linkmodels" // For a static program.
	"example.com/wick/internal/modelfs"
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

// Internal is for the module's other packages. Programs cannot call it.
func Internal(bridge.Key) func(*abi.Object, error) (*Tokenizer, error) { return wrap }

// FromPretrained reads the tokenizer of a model, which is named by its folder or its hub name. It
// needs tokenizer.json, or vocab.txt, or vocab.json with merges.txt.
//
// Options: [WithFS].
func FromPretrained(name string, options ...FromPretrainedOption) (*Tokenizer, error) {
	load := func(options []option.Setting) (*abi.Object, error) {
		return core.MakeNamed(abi.TokenizerFromPretrainedWith, name, options)
	}
	return wrap(modelfs.Load(name, option.List(options), load))
}

// FromFile reads a tokenizer.json.
func FromFile(path string) (*Tokenizer, error) { return wrap(abi.TokenizerFromFile(path)) }

// FromJSON reads the contents of a tokenizer.json, such as an embedded one.
func FromJSON(json []byte) (*Tokenizer, error) { return wrap(abi.TokenizerFromJSON(string(json))) }

// SavePretrained writes the tokenizer's files into a folder that exists, for [FromPretrained] and
// for transformers' AutoTokenizer.
func (t *Tokenizer) SavePretrained(folder string) error {
	return abi.TokenizerSavePretrained(t.native(), folder)
}

func (t *Tokenizer) native() *abi.Object {
	if t == nil {
		return nil
	}
	return t.object
}

// Free releases the tokenizer. Its decode streams keep working.
func (t *Tokenizer) Free() { t.native().Free() }

func encode(
	options []EncodeOption,
	call func(abi.Arguments) (ids, mask, types []int64, err error),
) (e Encoding, err error) {
	err = core.Pack(option.List(options), nil, func(arguments abi.Arguments) (err error) {
		e.InputIDs, e.AttentionMask, e.TokenTypeIDs, err = call(arguments)
		return err
	})
	return e, err
}

func encodeBatch(
	options []EncodeOption,
	call func(abi.Arguments) (ids, mask, types abi.Handle, err error),
) (batch BatchEncoding, err error) {
	err = core.Pack(option.List(options), nil, func(arguments abi.Arguments) error {
		ids, mask, types, err := call(arguments)
		batch = BatchEncoding{core.Wrap(ids, nil), core.Wrap(mask, nil), core.Wrap(types, nil)}
		return err
	})
	return batch, err
}

// Encode returns the tokens of a text.
//
// Options: [WithAddSpecialTokens], [WithPadding], [WithTruncation], [WithMaxLength],
// [WithPadToMultipleOf], [WithPaddingSide], [WithTruncationSide], [WithPadID].
func (t *Tokenizer) Encode(text string, options ...EncodeOption) (Encoding, error) {
	return encode(options, func(arguments abi.Arguments) (_, _, _ []int64, _ error) {
		return abi.TokenizerEncode(t.native(), text, arguments)
	})
}

// EncodePair is like [Tokenizer.Encode], for two texts that a model reads together.
func (t *Tokenizer) EncodePair(first, second string, options ...EncodeOption) (Encoding, error) {
	return encode(options, func(arguments abi.Arguments) (_, _, _ []int64, _ error) {
		return abi.TokenizerEncodePair(t.native(), first, second, arguments)
	})
}

// EncodeBatch is like [Tokenizer.Encode], with a row for each text.
func (t *Tokenizer) EncodeBatch(texts []string, options ...EncodeOption) (BatchEncoding, error) {
	return encodeBatch(options, func(arguments abi.Arguments) (_, _, _ abi.Handle, _ error) {
		return abi.TokenizerEncodeBatch(t.native(), texts, arguments)
	})
}

// EncodePairBatch is like [Tokenizer.EncodeBatch]. Row i is the pair of first[i] and second[i].
func (t *Tokenizer) EncodePairBatch(
	first, second []string,
	options ...EncodeOption,
) (BatchEncoding, error) {
	return encodeBatch(options, func(arguments abi.Arguments) (_, _, _ abi.Handle, _ error) {
		return abi.TokenizerEncodePairBatch(t.native(), first, second, arguments)
	})
}

// Decode returns the text of ids. Bytes that form no character become U+FFFD. An id with no token
// gives no text, and a negative one is an error.
//
// Options: [WithSkipSpecialTokens].
func (t *Tokenizer) Decode(ids []int64, options ...DecodeOption) (text string, err error) {
	err = core.Pack(option.List(options), nil, func(arguments abi.Arguments) (err error) {
		text, err = abi.TokenizerDecode(t.native(), ids, arguments)
		return err
	})
	return text, err
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// TokenToID returns the id of a token, spelled as in the file, and whether there is such a token.
// It panics if the tokenizer has been freed.
func (t *Tokenizer) TokenToID(token string) (id int64, ok bool) {
	number, err := abi.TokenizerTokenToID(t.native(), token)
	must(err)
	return int64(number), number >= 0
}

// IDToToken is the reverse of [Tokenizer.TokenToID].
func (t *Tokenizer) IDToToken(id int64) (token string, ok bool) {
	token, err := abi.TokenizerIDToToken(t.native(), int(id))
	must(err)
	if token != "" {
		return token, true
	}
	// A vocabulary may have the empty token.
	empty, ok := t.TokenToID("")
	return "", ok && empty == id
}

// VocabSize returns the number of tokens, with the added ones. It panics if the tokenizer has been
// freed.
func (t *Tokenizer) VocabSize() int {
	size, err := abi.TokenizerVocabSize(t.native())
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
	object, err := core.MakeFrom(abi.DecodeStreamNew, t.native(), option.List(options))
	if err != nil {
		return nil, err
	}
	return &DecodeStream{object}, nil
}

func (s *DecodeStream) native() *abi.Object {
	if s == nil {
		return nil
	}
	return s.object
}

// Step returns the text that id completes, which may be empty.
func (s *DecodeStream) Step(id int64) (string, error) {
	return abi.DecodeStreamStep(s.native(), int(id))
}

// Finish returns any text that is still buffered, and resets the stream.
func (s *DecodeStream) Finish() (string, error) { return abi.DecodeStreamFinish(s.native()) }

// Free releases the stream.
func (s *DecodeStream) Free() { s.native().Free() }
