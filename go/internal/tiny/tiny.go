// Package tiny writes the folders of very small random models, for the module's tests.
package tiny

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/models"
)

// The configs of three families, for the words of [Tokenizer].
const (
	Bert = `{"model_type": "bert", "vocab_size": 8, "hidden_size": 16, "num_hidden_layers": 1,
		"num_attention_heads": 2, "intermediate_size": 16, "max_position_embeddings": 192,
		"initializer_range": 0.3}`
	Llama = `{"model_type": "llama", "vocab_size": 8, "hidden_size": 16, "eos_token_id": 5,
		"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16,
		"max_position_embeddings": 16, "initializer_range": 0.3,
		"architectures": ["LlamaForCausalLM"]}`
	T5 = `{"model_type": "t5", "vocab_size": 8, "d_model": 16, "d_kv": 8, "d_ff": 16,
		"num_layers": 1, "num_heads": 2, "eos_token_id": 5, "dropout_rate": 0}`
)

// Tokenizer is a tokenizer.json in which the words a, b, c, d, e, é and f have the ids 1 to 7, and
// any other has 0. It adds no special tokens.
const Tokenizer = `{"pre_tokenizer": {"type": "BertPreTokenizer"},
	"decoder": {"type": "WordPiece", "prefix": "##", "cleanup": false},
	"model": {"type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": "##",
		"max_input_chars_per_word": 9,
		"vocab": {"?": 0, "a": 1, "b": 2, "c": 3, "d": 4, "e": 5, "é": 6, "f": 7}}}`

// Folder saves a seeded random model with [Tokenizer] in a temporary folder.
func Folder(t *testing.T, config string, options ...models.TransformerOption) string {
	t.Helper()
	generator := wick.NewGenerator(1)
	model := expect.Must(
		models.NewTransformer(config, append(options, wick.WithGenerator(generator))...),
	)
	defer model.Free()
	folder := t.TempDir()
	expect.OK(t, model.SavePretrained(folder))
	return With(t, folder, map[string]string{"tokenizer.json": Tokenizer})
}

// With writes files into a folder, and returns the folder.
func With(t *testing.T, folder string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(folder, name)
		expect.OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
		expect.OK(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return folder
}

// Embedder saves a BERT that pools by the mean, and normalises its vectors.
func Embedder(t *testing.T) string {
	t.Helper()
	return With(t, Folder(t, Bert), map[string]string{
		"modules.json": `[{"path": "", "type": "sentence_transformers.models.Transformer"},
			{"path": "pooling", "type": "sentence_transformers.models.Pooling"},
			{"path": "normalize", "type": "sentence_transformers.models.Normalize"}]`,
		"pooling/config.json": `{"word_embedding_dimension": 16, "pooling_mode_mean_tokens": true}`,
	})
}
