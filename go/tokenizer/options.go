package tokenizer

import (
	"io/fs"

	"example.com/wick/internal/modelfs"
	"example.com/wick/internal/option"
)

// PaddingStrategy is the length that encodings are padded to.
type PaddingStrategy string

// The padding strategies. A batch is always padded at least to its longest row.
const (
	DoNotPad  PaddingStrategy = "do_not_pad"
	Longest   PaddingStrategy = "longest"
	MaxLength PaddingStrategy = "max_length"
)

// TruncationStrategy is which text of a pair loses tokens.
type TruncationStrategy string

// The ways to truncate.
const (
	DoNotTruncate TruncationStrategy = "do_not_truncate"
	LongestFirst  TruncationStrategy = "longest_first"
	OnlyFirst     TruncationStrategy = "only_first"
	OnlySecond    TruncationStrategy = "only_second"
)

// TextSide is an end of a text.
type TextSide string

// The two ends.
const (
	Right TextSide = "right"
	Left  TextSide = "left"
)

// WithFS reads the model's files from a file system, such as an [embed.FS], and never from the disk
// or the Hugging Face cache. The model's name is then its folder there, or "." for the root.
func WithFS(files fs.FS) option.TokenizerWithFS {
	return option.New[option.TokenizerWithFS](modelfs.Option, files)
}

// WithAddSpecialTokens sets whether encoding adds tokens such as [CLS]. The default is true.
func WithAddSpecialTokens(add bool) option.TokenizerWithAddSpecialTokens {
	return option.New[option.TokenizerWithAddSpecialTokens]("add_special_tokens", add)
}

// WithPadding sets how encodings are padded.
func WithPadding(strategy PaddingStrategy) option.TokenizerWithPadding {
	return option.New[option.TokenizerWithPadding]("padding", string(strategy))
}

// WithTruncation sets how encodings are truncated.
func WithTruncation(strategy TruncationStrategy) option.TokenizerWithTruncation {
	return option.New[option.TokenizerWithTruncation]("truncation", string(strategy))
}

// WithMaxLength sets the length to truncate to, special tokens included, and to pad to under
// [MaxLength]. It turns truncation on, unless [WithTruncation] is given.
func WithMaxLength(tokens int) option.TokenizerWithMaxLength {
	return option.New[option.TokenizerWithMaxLength]("max_length", tokens)
}

// WithPadToMultipleOf rounds up the length that encodings are padded to.
func WithPadToMultipleOf(tokens int) option.TokenizerWithPadToMultipleOf {
	return option.New[option.TokenizerWithPadToMultipleOf]("pad_to_multiple_of", tokens)
}

// WithPaddingSide sets where padding goes.
func WithPaddingSide(side TextSide) option.TokenizerWithPaddingSide {
	return option.New[option.TokenizerWithPaddingSide]("padding_side", string(side))
}

// WithTruncationSide sets where tokens are cut off.
func WithTruncationSide(side TextSide) option.TokenizerWithTruncationSide {
	return option.New[option.TokenizerWithTruncationSide]("truncation_side", string(side))
}

// WithPadID sets the padding token's id. The default comes from the tokenizer's files. If they
// specify none, it is the id of the added token "[PAD]" or "<pad>", or else 0.
func WithPadID(id int64) option.TokenizerWithPadID {
	return option.New[option.TokenizerWithPadID]("pad_id", id)
}

// WithMaxTokens sets the most tokens in a window, special tokens included. The default is 256.
func WithMaxTokens(tokens int) option.TokenizerWithMaxTokens {
	return option.New[option.TokenizerWithMaxTokens]("max_tokens", tokens)
}

// WithOverlap sets the most tokens that a window shares with the one before it. The default is 32.
func WithOverlap(tokens int) option.TokenizerWithOverlap {
	return option.New[option.TokenizerWithOverlap]("overlap", tokens)
}

// WithSkipSpecialTokens sets whether decoding leaves out special tokens. The default is true.
func WithSkipSpecialTokens(skip bool) option.TokenizerWithSkipSpecialTokens {
	return option.New[option.TokenizerWithSkipSpecialTokens]("skip_special_tokens", skip)
}
