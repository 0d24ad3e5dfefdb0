package tokenizer_test

import (
	"fmt"
	"log"

	"example.com/wick/tokenizer"
)

// A program would embed a model's tokenizer.json, or call FromPretrained.
const wordPiece = `{
	"added_tokens": [{"content": "[CLS]", "special": true}, {"content": "[SEP]", "special": true}],
	"normalizer": {"type": "Lowercase"},
	"pre_tokenizer": {"type": "BertPreTokenizer"},
	"post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
	"decoder": {"type": "WordPiece", "prefix": "##", "cleanup": true},
	"model": {
		"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
		"max_input_chars_per_word": 100,
		"vocab": {"[PAD]": 0, "[UNK]": 1, "[CLS]": 2, "[SEP]": 3, "cat": 4, "##s": 5, "nap": 6}
	}
}`

func Example() {
	t, err := tokenizer.FromJSON([]byte(wordPiece))
	if err != nil {
		log.Fatal(err)
	}
	encoding, err := t.Encode("Cats nap")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(encoding.InputIDs)
	fmt.Println(t.Decode(encoding.InputIDs))
	// Output:
	// [2 4 5 6 3]
	// cats nap <nil>
}

func ExampleTokenizer_EncodeWithOffsets() {
	t, err := tokenizer.FromJSON([]byte(wordPiece))
	if err != nil {
		log.Fatal(err)
	}
	encoding, err := t.EncodeWithOffsets("Cats nap")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(encoding.Offsets, encoding.WordIDs)
	// Output: [{0 0} {0 3} {3 4} {5 8} {0 0}] [-1 0 0 1 -1]
}

func ExampleTokenizer_Split() {
	t, err := tokenizer.FromJSON([]byte(wordPiece))
	if err != nil {
		log.Fatal(err)
	}
	document := "Cats nap and cats nap"
	windows, err := t.Split(document, tokenizer.WithMaxTokens(6), tokenizer.WithOverlap(1))
	if err != nil {
		log.Fatal(err)
	}
	for _, w := range windows {
		fmt.Println(document[w.Start:w.End])
	}
	// Output:
	// Cats nap and
	// and cats nap
}

func ExampleTokenizer_EncodeBatch() {
	t, err := tokenizer.FromJSON([]byte(wordPiece))
	if err != nil {
		log.Fatal(err)
	}
	batch, err := t.EncodeBatch([]string{"nap", "cats nap"}, tokenizer.WithMaxLength(4))
	if err != nil {
		log.Fatal(err)
	}
	defer batch.Free()
	fmt.Println(batch.InputIDs.Shape())
	// Output: [2 4]
}
