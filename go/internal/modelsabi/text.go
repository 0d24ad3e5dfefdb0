package modelsabi

// #include <wick/models/text.h>
import "C"

import (
	"runtime"
	"unsafe"

	"example.com/wick/internal/abi"
)

// TextModel is a kind of model for text.
type TextModel int

// The kinds of TextModel.
const (
	BertModel TextModel = iota
	EmbedderModel
	CausalModel
	GeneratorModel
)

// FromPretrained loads a model of this kind.
func (m TextModel) FromPretrained(name string, arguments abi.Arguments) (*abi.Object, error) {
	var handle C.wick_handle
	err := withName(name, func(name *C.char) *C.wick_error {
		switch m {
		case BertModel:
			return C.wick_bert_from_pretrained(name, values(arguments), &handle)
		case EmbedderModel:
			return C.wick_embedder_from_pretrained(name, values(arguments), &handle)
		case CausalModel:
			return C.wick_causal_lm_from_pretrained(name, values(arguments), &handle)
		default:
			return C.wick_text_generator_from_pretrained(name, values(arguments), &handle)
		}
	})
	return adopt(handle, err)
}

// NewBert makes a BERT from the text of its config.
func NewBert(config string, arguments abi.Arguments) (*abi.Object, error) {
	var handle C.wick_handle
	err := check(C.wick_bert_new(lendString(config), values(arguments), &handle))
	return adopt(handle, err)
}

// BertForward returns the last hidden state, and the pooler's output or 0.
func BertForward(
	bert *abi.Object,
	ids abi.Handle,
	arguments abi.Arguments,
) (hidden, pooled abi.Handle, err error) {
	var out [2]C.wick_tensor
	err = onObject(bert, func(h C.wick_handle) *C.wick_error {
		return C.wick_bert_forward(h, C.wick_tensor(ids), values(arguments), &out[0], &out[1])
	})
	return abi.Handle(out[0]), abi.Handle(out[1]), err
}

// EmbedderEmbed returns the embeddings of texts, with no gradient and no dropout.
func EmbedderEmbed(embedder *abi.Object, texts []string) (abi.Handle, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	var vectors C.wick_tensor
	err := onObject(embedder, func(h C.wick_handle) *C.wick_error {
		return C.wick_embedder_embed(h, lendStrings(texts, &pinner), &vectors)
	})
	return abi.Handle(vectors), err
}

// EmbedderForward returns the embeddings of texts, for training.
func EmbedderForward(embedder *abi.Object, texts []string) (abi.Handle, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	var vectors C.wick_tensor
	err := onObject(embedder, func(h C.wick_handle) *C.wick_error {
		return C.wick_embedder_forward(h, lendStrings(texts, &pinner), &vectors)
	})
	return abi.Handle(vectors), err
}

// EmbedderSizes returns the embedding dimension and the maximum sequence length.
func EmbedderSizes(embedder *abi.Object) (dimension, tokens int, err error) {
	var out [2]C.int64_t
	err = onObject(embedder, func(h C.wick_handle) *C.wick_error {
		if failure := C.wick_embedder_dimension(h, &out[0]); failure != nil {
			return failure
		}
		return C.wick_embedder_max_seq_length(h, &out[1])
	})
	return int(out[0]), int(out[1]), err
}

// NewCausalLM makes a causal language model from the text of its config.
func NewCausalLM(config string, arguments abi.Arguments) (*abi.Object, error) {
	var handle C.wick_handle
	err := check(C.wick_causal_lm_new(lendString(config), values(arguments), &handle))
	return adopt(handle, err)
}

// CausalLMSizes returns the length of the context, and the size of the vocabulary.
func CausalLMSizes(model *abi.Object) (context, vocabulary int, err error) {
	var out [2]C.int64_t
	err = onObject(model, func(h C.wick_handle) *C.wick_error {
		if failure := C.wick_causal_lm_context_length(h, &out[0]); failure != nil {
			return failure
		}
		return C.wick_causal_lm_vocab_size(h, &out[1])
	})
	return int(out[0]), int(out[1]), err
}

// CausalLMForward returns the logits.
func CausalLMForward(
	model *abi.Object,
	ids abi.Handle,
	arguments abi.Arguments,
) (abi.Handle, error) {
	var logits C.wick_tensor
	err := onObject(model, func(h C.wick_handle) *C.wick_error {
		return C.wick_causal_lm_forward(h, C.wick_tensor(ids), values(arguments), &logits)
	})
	return abi.Handle(logits), err
}

// GenerateIDs returns the ids that follow a prompt's.
func GenerateIDs(model *abi.Object, prompt []int64, arguments abi.Arguments) ([]int64, error) {
	list := C.wick_ints{
		items: (*C.int64_t)(unsafe.SliceData(prompt)),
		count: C.int64_t(len(prompt)),
	}
	var ids C.wick_ints
	err := onObject(model, func(h C.wick_handle) *C.wick_error {
		return C.wick_causal_lm_generate(h, list, values(arguments), &ids)
	})
	return takeIDs(ids), err
}

// NewKeyValueCache makes an empty KV cache.
func NewKeyValueCache() (*abi.Object, error) {
	var handle C.wick_handle
	err := check(C.wick_key_value_cache_new(&handle))
	return adopt(handle, err)
}

// CacheLength returns the number of tokens in a KV cache.
func CacheLength(cache *abi.Object) (int, error) {
	var tokens C.int64_t
	err := onObject(cache, func(h C.wick_handle) *C.wick_error {
		return C.wick_key_value_cache_length(h, &tokens)
	})
	return int(tokens), err
}

// CropCache keeps only the first length tokens of a KV cache.
func CropCache(cache *abi.Object, length int) error {
	return onObject(cache, func(h C.wick_handle) *C.wick_error {
		return C.wick_key_value_cache_crop(h, C.int64_t(length))
	})
}

// ModelOfGenerator returns a new handle to a text generator's model.
func ModelOfGenerator(generator *abi.Object) (*abi.Object, error) {
	var handle C.wick_handle
	err := onObject(generator, func(h C.wick_handle) *C.wick_error {
		return C.wick_text_generator_model(h, &handle)
	})
	return adopt(handle, err)
}

// NewTextStream starts generating the continuation of a prompt.
func NewTextStream(
	generator *abi.Object,
	prompt string,
	arguments abi.Arguments,
) (*abi.Object, error) {
	var handle C.wick_handle
	err := onObject(generator, func(h C.wick_handle) *C.wick_error {
		return C.wick_text_generator_stream(h, lendString(prompt), values(arguments), &handle)
	})
	return adopt(handle, err)
}

// NextPiece returns a stream's next piece, which is empty only at the end.
func NextPiece(stream *abi.Object) (string, error) {
	var piece C.wick_string
	err := onObject(stream, func(h C.wick_handle) *C.wick_error {
		return C.wick_text_stream_next(h, &piece)
	})
	return takeString(piece), err
}

// FinishReason returns the code of the reason why a stream has ended.
func FinishReason(stream *abi.Object) (int, error) {
	var reason C.int64_t
	err := onObject(stream, func(h C.wick_handle) *C.wick_error {
		return C.wick_text_stream_finish_reason(h, &reason)
	})
	return int(reason), err
}

// PromptIDs returns the ids of a stream's prompt.
func PromptIDs(stream *abi.Object) ([]int64, error) {
	var ids C.wick_ints
	err := onObject(stream, func(h C.wick_handle) *C.wick_error {
		return C.wick_text_stream_prompt_ids(h, &ids)
	})
	return takeIDs(ids), err
}

// StreamIDs returns a stream's new ids so far.
func StreamIDs(stream *abi.Object) ([]int64, error) {
	var ids C.wick_ints
	err := onObject(stream, func(h C.wick_handle) *C.wick_error {
		return C.wick_text_stream_ids(h, &ids)
	})
	return takeIDs(ids), err
}
