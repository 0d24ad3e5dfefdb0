// Tiny text networks, and folders that hold them as a hub's do.
#pragma once

#include <wick/models/bert.hpp>
#include <wick/models/gpt2.hpp>
#include <wick/models/llama.hpp>

#include "support/testing.hpp"

namespace wick::models {

// A wide spread of weights makes every token matter to the result.
constexpr BertConfig kTinyBert{.vocab_size = 12,
                               .hidden_size = 16,
                               .num_hidden_layers = 2,
                               .num_attention_heads = 2,
                               .intermediate_size = 24,
                               .max_position_embeddings = 20,
                               .initializer_range = 0.3};
constexpr std::string_view kTinyBertKeys = R"("model_type": "bert", "vocab_size": 12,
  "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24,
  "max_position_embeddings": 20)";

constexpr GPT2Config kTinyGPT2{.vocab_size = 12,
                               .n_positions = 64,
                               .n_embd = 16,
                               .n_layer = 2,
                               .n_head = 2,
                               .initializer_range = 0.3};
constexpr std::string_view kTinyGPT2Keys = R"("model_type": "gpt2", "vocab_size": 12,
  "n_positions": 64, "n_embd": 16, "n_layer": 2, "n_head": 2)";

constexpr LlamaConfig kTinyLlama{.vocab_size = 12,
                                 .hidden_size = 16,
                                 .intermediate_size = 24,
                                 .num_hidden_layers = 2,
                                 .num_attention_heads = 4,
                                 .num_key_value_heads = 2,
                                 .max_position_embeddings = 64,
                                 .initializer_range = 0.3,
                                 .attention_dropout = 0.1};
constexpr std::string_view kTinyLlamaKeys = R"("model_type": "llama", "vocab_size": 12,
  "hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 2, "num_attention_heads": 4,
  "num_key_value_heads": 2, "max_position_embeddings": 64)";

// The file pads and truncates, as MiniLM's does, and a task must do neither its way.
constexpr std::string_view kWordTokenizer = R"({
  "truncation": {"direction": "Right", "max_length": 3, "strategy": "LongestFirst", "stride": 0},
  "padding": {"strategy": {"Fixed": 9}, "direction": "Right", "pad_id": 0, "pad_type_id": 0,
              "pad_token": "[PAD]"},
  "pre_tokenizer": {"type": "BertPreTokenizer"},
  "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
  "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 9, "vocab": {"[PAD]": 0, "[UNK]": 1, "[CLS]": 2,
            "[SEP]": 3, "a": 4, "b": 5, "c": 6, "d": 7, "##s": 8, "é": 9}}})";

template <class Network, class Config>
Network seeded(const Config& config) {
  Network network(config, {Generator(1)});
  network.eval();
  return network;
}

class WithTextModel : public WithFolder {
 protected:
  void put(const std::string& name, const std::string& text) const { (void)write(name, text); }

  /// Of two keys with one name, the one in `more` counts.
  void put_config(std::string_view keys, const std::string& more = "") const {
    put("config.json", '{' + std::string(keys) + (more.empty() ? "" : ", " + more) + '}');
  }

  void put_weights(const StateDict& weights) const { save(weights, folder / "model.safetensors"); }

  template <class Network>
  [[nodiscard]] auto loaded() const {
    return Network::from_pretrained(folder.string(), {test_device()});
  }
};

}  // namespace wick::models
