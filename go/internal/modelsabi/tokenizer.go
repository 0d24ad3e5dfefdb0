package modelsabi

// #include <wick/models/tokenizer.h>
import "C"

import (
	"runtime"
	"unsafe"

	"example.com/wick/internal/abi"
)

// Tokenizer is a native tokenizer. Its zero value is a missing handle, which C refuses.
type Tokenizer struct{ Object *abi.Object }

// DecodeStream is a native stream of ids to decode.
type DecodeStream struct{ Object *abi.Object }

// lendString returns a view of text that is valid only as an argument of one C call.
func lendString(text string) C.wick_string {
	bytes := unsafe.Pointer(unsafe.StringData(text))
	return C.wick_string{items: (*C.char)(bytes), count: C.int64_t(len(text))}
}

// lendStrings returns views of texts that are valid until pinner is unpinned.
func lendStrings(texts []string, pinner *runtime.Pinner) C.wick_strings {
	items := make([]C.wick_string, len(texts))
	for i, text := range texts {
		if text != "" {
			items[i] = lendString(text)
			pinner.Pin(items[i].items)
		}
	}
	return C.wick_strings{items: unsafe.SliceData(items), count: C.int64_t(len(items))}
}

func takeString(text C.wick_string) string {
	defer C.wick_buffer_free(unsafe.Pointer(text.items))
	return string(unsafe.Slice((*byte)(unsafe.Pointer(text.items)), text.count))
}

func takeIDs(ids C.wick_ints) []int64 {
	defer C.wick_buffer_free(unsafe.Pointer(ids.items))
	return append([]int64{}, unsafe.Slice((*int64)(unsafe.Pointer(ids.items)), ids.count)...)
}

// onObject keeps an object alive while call uses its handle.
func onObject(object *abi.Object, call func(C.wick_handle) *C.wick_error) error {
	defer runtime.KeepAlive(object)
	return check(call(C.wick_handle(object.Handle())))
}

// TokenizerFromPretrained reads a model's tokenizer.
func TokenizerFromPretrained(name string) (*abi.Object, error) {
	var handle C.wick_handle
	err := withName(name, func(name *C.char) *C.wick_error {
		return C.wick_tokenizer_from_pretrained(name, &handle)
	})
	return adopt(handle, err)
}

// TokenizerFromFile reads a tokenizer.json.
func TokenizerFromFile(path string) (*abi.Object, error) {
	var handle C.wick_handle
	err := withName(path, func(path *C.char) *C.wick_error {
		return C.wick_tokenizer_from_file(path, &handle)
	})
	return adopt(handle, err)
}

// TokenizerFromJSON reads the contents of a tokenizer.json.
func TokenizerFromJSON(json []byte) (*abi.Object, error) {
	var handle C.wick_handle
	text := unsafe.String(unsafe.SliceData(json), len(json))
	err := check(C.wick_tokenizer_from_json(lendString(text), &handle))
	return adopt(handle, err)
}

// Encode returns the token ids, attention mask and token type ids of one text or a pair.
func (t Tokenizer) Encode(options abi.Arguments, texts ...string) ([3][]int64, error) {
	var out [3]C.wick_ints
	err := onObject(t.Object, func(h C.wick_handle) *C.wick_error {
		first := lendString(texts[0])
		if len(texts) == 1 {
			return C.wick_tokenizer_encode(h, first, values(options), &out[0], &out[1], &out[2])
		}
		return C.wick_tokenizer_encode_pair(
			h, first, lendString(texts[1]), values(options), &out[0], &out[1], &out[2])
	})
	return [3][]int64{takeIDs(out[0]), takeIDs(out[1]), takeIDs(out[2])}, err
}

// EncodeBatch is like Encode, but returns tensors, for one list of texts or a pair of lists.
func (t Tokenizer) EncodeBatch(options abi.Arguments, lists ...[]string) ([3]abi.Handle, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	var out [3]C.wick_tensor
	err := onObject(t.Object, func(h C.wick_handle) *C.wick_error {
		first := lendStrings(lists[0], &pinner)
		if len(lists) == 1 {
			return C.wick_tokenizer_encode_batch(
				h, first, values(options), &out[0], &out[1], &out[2])
		}
		return C.wick_tokenizer_encode_pair_batch(
			h, first, lendStrings(lists[1], &pinner), values(options), &out[0], &out[1], &out[2])
	})
	return [3]abi.Handle{abi.Handle(out[0]), abi.Handle(out[1]), abi.Handle(out[2])}, err
}

// Decode returns the text of ids.
func (t Tokenizer) Decode(ids []int64, options abi.Arguments) (string, error) {
	list := C.wick_ints{items: (*C.int64_t)(unsafe.SliceData(ids)), count: C.int64_t(len(ids))}
	var text C.wick_string
	err := onObject(t.Object, func(h C.wick_handle) *C.wick_error {
		return C.wick_tokenizer_decode(h, list, values(options), &text)
	})
	return takeString(text), err
}

// TokenToID returns a token's id, or -1.
func (t Tokenizer) TokenToID(token string) (int64, error) {
	var id C.int64_t
	err := onObject(t.Object, func(h C.wick_handle) *C.wick_error {
		return C.wick_tokenizer_token_to_id(h, lendString(token), &id)
	})
	return int64(id), err
}

// IDToToken returns an id's token, and whether there is one.
func (t Tokenizer) IDToToken(id int64) (string, bool, error) {
	var token C.wick_string
	err := onObject(t.Object, func(h C.wick_handle) *C.wick_error {
		return C.wick_tokenizer_id_to_token(h, C.int64_t(id), &token)
	})
	found := token.items != nil
	return takeString(token), found, err
}

// VocabSize returns the number of tokens.
func (t Tokenizer) VocabSize() (int, error) {
	var size C.int64_t
	err := onObject(t.Object, func(h C.wick_handle) *C.wick_error {
		return C.wick_tokenizer_vocab_size(h, &size)
	})
	return int(size), err
}

// NewDecodeStream makes a stream.
func (t Tokenizer) NewDecodeStream(options abi.Arguments) (*abi.Object, error) {
	var handle C.wick_handle
	err := onObject(t.Object, func(h C.wick_handle) *C.wick_error {
		return C.wick_decode_stream_new(h, values(options), &handle)
	})
	return adopt(handle, err)
}

// Step returns the text that an id completes.
func (s DecodeStream) Step(id int64) (string, error) {
	var text C.wick_string
	err := onObject(s.Object, func(h C.wick_handle) *C.wick_error {
		return C.wick_decode_stream_step(h, C.int64_t(id), &text)
	})
	return takeString(text), err
}

// Finish returns the text that was held back.
func (s DecodeStream) Finish() (string, error) {
	var text C.wick_string
	err := onObject(s.Object, func(h C.wick_handle) *C.wick_error {
		return C.wick_decode_stream_finish(h, &text)
	})
	return takeString(text), err
}
