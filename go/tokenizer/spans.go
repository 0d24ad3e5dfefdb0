package tokenizer

import (
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Span is the part text[Start:End] of a text. It counts bytes, and holds whole characters.
type Span struct{ Start, End int }

// OffsetEncoding is an [Encoding] that also says where each token is from. Padding and the special
// tokens that encoding adds have the zero Span, and -1 for their word and their sequence.
type OffsetEncoding struct {
	Encoding
	// Offsets has each token's place in its text.
	Offsets []Span
	// WordIDs tells which word of its text each token is from.
	WordIDs []int64
	// SequenceIDs has 0 for a token of the first text, and 1 for one of the second.
	SequenceIDs []int64
}

func spans(bounds []int64) []Span {
	list := make([]Span, len(bounds)/2)
	for i := range list {
		list[i] = Span{int(bounds[2*i]), int(bounds[2*i+1])}
	}
	return list
}

func (t *Tokenizer) locate(options []EncodeOption, texts ...string) (e OffsetEncoding, err error) {
	var bounds []int64
	e.Encoding, err = encode(options, func(a abi.Arguments) (ids, mask, types []int64, err error) {
		ids, mask, types, bounds, e.WordIDs, e.SequenceIDs, err = abi.TokenizerEncodeWithOffsets(
			t.native(), texts, a)
		return ids, mask, types, err
	})
	e.Offsets = spans(bounds)
	return e, err
}

// EncodeWithOffsets is like [Tokenizer.Encode], and also finds each token in the text.
func (t *Tokenizer) EncodeWithOffsets(
	text string,
	options ...EncodeOption,
) (OffsetEncoding, error) {
	return t.locate(options, text)
}

// EncodePairWithOffsets is like [Tokenizer.EncodePair], and also finds each token in its text.
func (t *Tokenizer) EncodePairWithOffsets(
	first, second string,
	options ...EncodeOption,
) (OffsetEncoding, error) {
	return t.locate(options, first, second)
}

// Split cuts a document into overlapping windows, each of which encodes to at most the tokens that
// [WithMaxTokens] sets. Cuts are between words where possible. Only white space is left out.
//
// Options: [WithMaxTokens], [WithOverlap].
func (t *Tokenizer) Split(document string, options ...SplitOption) (windows []Span, err error) {
	err = core.Pack(option.List(options), nil, func(arguments abi.Arguments) error {
		bounds, err := abi.TokenizerSplit(t.native(), document, arguments)
		windows = spans(bounds)
		return err
	})
	return windows, err
}
