package tokenizer_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/tokenizer"
)

// "é" is the bytes C3 A9, which are spelled "Ã©". A zero byte is "Ā".
const byteLevel = `{
	"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
	"decoder": {"type": "ByteLevel"},
	"model": {"vocab": {"a": 0, "Ã": 1, "©": 2, "Ā": 3, "aa": 4}, "merges": ["a a"]}
}`

func parse(json string) *tokenizer.Tokenizer {
	return expect.Must(tokenizer.FromJSON([]byte(json)))
}

func TestAFileAndAFolderAreReadToo(t *testing.T) {
	folder := t.TempDir()
	expect.Fails(t, expect.Err(tokenizer.FromPretrained(folder)), wick.ErrIO, "no tokenizer.json")
	path := filepath.Join(folder, "tokenizer.json")
	expect.OK(t, os.WriteFile(path, []byte(wordPiece), 0o600))
	expect.Same(t, expect.Must(tokenizer.FromPretrained(folder)).VocabSize(), 7)
	expect.Same(t, expect.Must(tokenizer.FromFile(path)).VocabSize(), 7)
	expect.Fails(t, expect.Err(tokenizer.FromJSON(nil)), wick.ErrFormat, "not valid JSON")
}

func TestASavedTokenizerLocatesAPair(t *testing.T) {
	folder := t.TempDir()
	expect.OK(t, parse(wordPiece).SavePretrained(folder))
	saved := expect.Must(tokenizer.FromPretrained(folder))
	got := expect.Must(saved.EncodePairWithOffsets("é", " nap"))
	expect.Same(t, got.InputIDs, []int64{2, 1, 3, 6, 3})
	expect.Same(t, got.Offsets, []tokenizer.Span{{}, {End: 2}, {}, {Start: 1, End: 4}, {}})
	expect.Same(t, got.SequenceIDs, []int64{-1, 0, -1, 1, -1})
	_, err := saved.Split("a", tokenizer.WithOverlap(-1))
	expect.Fails(t, err, wick.ErrValue, "overlap")
}

func TestEachOptionArrives(t *testing.T) {
	words := parse(wordPiece)
	got := expect.Must(words.EncodePair("cats", "cat nap nap",
		tokenizer.WithAddSpecialTokens(false), tokenizer.WithMaxLength(3),
		tokenizer.WithTruncation(tokenizer.OnlySecond),
		tokenizer.WithTruncationSide(tokenizer.Left),
		tokenizer.WithPadding(tokenizer.MaxLength), tokenizer.WithPadToMultipleOf(5),
		tokenizer.WithPaddingSide(tokenizer.Left), tokenizer.WithPadID(9)))
	expect.Same(t, got, tokenizer.Encoding{
		InputIDs:      []int64{9, 9, 4, 5, 6},
		AttentionMask: []int64{0, 0, 1, 1, 1},
		TokenTypeIDs:  []int64{0, 0, 0, 0, 1},
	})
	text := expect.Must(words.Decode([]int64{2, 4}, tokenizer.WithSkipSpecialTokens(false)))
	expect.Same(t, text, "[CLS] cat")
	err := expect.Err(words.Encode("", tokenizer.WithPadding("all")))
	expect.Fails(t, err, wick.ErrValue, `padding cannot be "all"`)
}

func TestBatchesArePaddedTensors(t *testing.T) {
	words := parse(wordPiece)
	// One of the texts is on the heap, where C may see it only while it is pinned.
	batch := expect.Must(words.EncodeBatch([]string{"", strings.Repeat("nap ", 2)}))
	expect.Values(t, batch.InputIDs, 2, 3, 0, 0, 2, 6, 6, 3)
	expect.Values(t, batch.AttentionMask, 1, 1, 0, 0, 1, 1, 1, 1)
	pairs := expect.Must(words.EncodePairBatch([]string{"cat"}, []string{"nap"}))
	expect.Values(t, pairs.TokenTypeIDs, 0, 0, 0, 1, 1)
	expect.Same(t, expect.Must(words.EncodeBatch(nil)).InputIDs.Size(0), 0)
	err := expect.Err(words.EncodeBatch([]string{"cat", "\xff"}))
	expect.Fails(t, err, wick.ErrValue, "the text at index 1 is not valid UTF-8")
}

func TestTextMayHoldZeroBytes(t *testing.T) {
	bytes := parse(byteLevel)
	ids := expect.Must(bytes.Encode("a\x00aa")).InputIDs
	expect.Same(t, ids, []int64{0, 3, 4})
	expect.Same(t, expect.Must(bytes.Decode(ids)), "a\x00aa")
}

func TestLookupsSayWhetherThereIsSuchAToken(t *testing.T) {
	words := parse(wordPiece)
	id, ok := words.TokenToID("[PAD]")
	expect.Same(t, []any{id, ok}, []any{int64(0), true})
	_, ok = words.TokenToID("dog")
	expect.Same(t, ok, false)
	token, ok := words.IDToToken(5)
	expect.Same(t, []any{token, ok}, []any{"##s", true})
	_, ok = words.IDToToken(7)
	expect.Same(t, ok, false)
}

func TestAStreamGivesWholeCharactersAndOutlivesItsTokenizer(t *testing.T) {
	bytes := parse(byteLevel)
	stream := expect.Must(tokenizer.NewDecodeStream(bytes))
	bytes.Free()
	expect.Fails(t, expect.Err(bytes.Encode("a")), wick.ErrFreed, "")
	var pieces []string
	for _, id := range []int64{0, 1, 2, 1} {
		pieces = append(pieces, expect.Must(stream.Step(id)))
	}
	pieces = append(pieces, expect.Must(stream.Finish()))
	expect.Same(t, pieces, []string{"a", "", "é", "", "\ufffd"})
}

func TestGoroutinesShareATokenizer(t *testing.T) {
	bytes := parse(byteLevel)
	var group sync.WaitGroup
	for range 16 {
		group.Add(1)
		go func() {
			defer group.Done()
			for range 100 {
				expect.Same(t, expect.Must(bytes.Encode("aa\x00é")).InputIDs, []int64{4, 3, 1, 2})
			}
		}()
	}
	group.Wait()
}

func TestGoroutinesThatShareAStreamTakeTurns(t *testing.T) {
	stream := expect.Must(tokenizer.NewDecodeStream(parse(byteLevel)))
	var group sync.WaitGroup
	for range 4 {
		group.Add(1)
		go func() {
			defer group.Done()
			for range 5000 {
				expect.Same(t, expect.Must(stream.Step(4)), "aa")
				expect.Same(t, expect.Must(stream.Finish()), "")
			}
		}()
	}
	group.Wait()
}
