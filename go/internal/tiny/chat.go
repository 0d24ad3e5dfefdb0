package tiny

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/models"
	"example.com/wick/nn"
)

const (
	chatSize   = 112
	chatConfig = `{"model_type": "llama", "vocab_size": 112, "hidden_size": 112, "eos_token_id": 0,
		"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8,
		"max_position_embeddings": 4096}`
	chatTemplate = `{% for m in messages %}` +
		`{{ '<assistant>' if m.role == 'assistant' else '<user>' }}{{ m.content }}<end>` +
		`{% endfor %}{% if add_generation_prompt %}` +
		`{{ '<calling>' if tools else '<endless>' if endless else '<assistant>' }}{% endif %}`
)

// Tools has the function "add", whose only valid arguments are {"n": 7}, and "now", which has none.
const Tools = `[{"type": "function", "function": {"name": "add", "parameters": {"type": "object",
	"properties": {"n": {"const": 7}}, "required": ["n"], "additionalProperties": false}}},
	{"type": "function", "function": {"name": "now"}}]`

// Chat saves a model in which each token has one likeliest successor, and each letter of a message
// is a token. It answers "Hel", "lo", " there". With tools, it says "Sure." and calls add with
// {"b": 2}. With the template's variable endless, it repeats "!".
func Chat(t *testing.T) string {
	t.Helper()
	special := []string{"<eos>", "<user>", "<assistant>", "<end>", "<calling>", "<endless>"}
	tokens := slices.Clone(special)
	for letter := '~'; letter >= ' '; letter-- {
		tokens = append(tokens, string(letter))
	}
	id := func(token string) int {
		if !slices.Contains(tokens, token) {
			tokens = append(tokens, token)
		}
		return slices.Index(tokens, token)
	}
	head := make([]float32, chatSize*chatSize)
	for _, chain := range [][]string{
		{"<assistant>", "Hel", "lo", " there", "<end>"},
		{"<endless>", "!", "!"},
		{"<calling>", "Sure.", "<tool_call>", `{"name": "add", "arguments": {"b": 2}}`, "<end>"},
	} {
		for i, token := range chain[1:] {
			head[id(token)*chatSize+id(chain[i])] = 1
		}
	}

	model := expect.Must(models.NewCausalLM(chatConfig))
	defer model.Free()
	state := expect.Must(nn.StateDict(model))
	for name, weight := range state {
		if strings.HasSuffix(name, "_proj.weight") {
			state[name] = wick.ZerosLike(weight)
		}
	}
	state["model.embed_tokens.weight"] = wick.Eye(chatSize, chatSize)
	state["lm_head.weight"] = wick.FromSlice(head, wick.Shape{chatSize, chatSize})
	folder := t.TempDir()
	expect.OK(t, wick.Save(state, filepath.Join(folder, "model.safetensors")))

	type object = map[string]any
	vocabulary, added := object{}, []object{}
	for i, token := range tokens {
		vocabulary[token] = i
	}
	for i, token := range special {
		added = append(added, object{
			"id": i, "content": token, "special": true,
			"normalized": false, "single_word": false, "lstrip": false, "rstrip": false,
		})
	}
	asJSON := func(value object) string { return string(expect.Must(json.Marshal(value))) }
	return With(t, folder, map[string]string{
		"config.json":           chatConfig,
		"tokenizer_config.json": asJSON(object{"chat_template": chatTemplate}),
		"tokenizer.json": asJSON(object{
			"added_tokens": added,
			"decoder":      object{"type": "Fuse"},
			"model":        object{"type": "BPE", "merges": []string{}, "vocab": vocabulary},
		}),
	})
}
