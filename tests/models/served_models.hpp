// Tiny decoders behind a `TextGenerator`, and ways to read their streams.
#pragma once

#include <wick/models/text_generator.hpp>

#include <random>

#include "tiny_families.hpp"

namespace wick::models {

/// Each character is a token, and its place is its id. Id 31 is the special token "<end>".
constexpr std::string_view kServedCharacters = "abcdefghijklmnopqrstuvwxyz[],01";
constexpr int64_t kServedVocabulary = 32;
/// A page of the default model in float32: 2 layers of 64 keys and values, of 16 features each.
constexpr int64_t kServedPageBytes = 2 * 2 * 64 * 16 * 4;

inline Tokenizer served_tokenizer() {
  std::string vocab;
  for (std::size_t id = 0; id < kServedCharacters.size(); ++id)
    vocab += std::string("\"") + kServedCharacters[id] + "\": " + std::to_string(id) + ", ";
  return Tokenizer::from_json(R"({"decoder": {"type": "Fuse"},
    "added_tokens": [{"id": 31, "content": "<end>", "special": true, "normalized": false,
                      "single_word": false, "lstrip": false, "rstrip": false}],
    "model": {"type": "BPE", "merges": [], "vocab": {)" +
                              vocab + R"("<end>": 31}}})");
}

/// It has no end token, and rows that blocks of 32 divide.
inline TextGenerator served(const std::string& family = "llama", const std::string& more = "") {
  const std::string sizes = R"("vocab_size": 32, "hidden_size": 32, "intermediate_size": 64,
    "max_position_embeddings": 1200, "initializer_range": 0.2, "eos_token_id": null)";
  auto model = std::make_shared<TransformerLM>(
      tiny_model(family, {Head::LanguageModel}, more.empty() ? sizes : sizes + ", " + more));
  return {std::move(model), served_tokenizer()};
}

/// It is on the CPU, where quantized weights give the same bits in any batch.
inline TextGenerator served_in_blocks(const std::string& family = "llama",
                                      const std::string& more = "") {
  const DefaultDevice cpu(Device::cpu());
  TextGenerator generator = served(family, more);
  generator.model().quantize(BlockFormat::Q8_0);
  return generator;
}

/// Prompts with the same seed start alike.
inline std::vector<int64_t> prompt_of(int64_t length, int seed) {
  std::mt19937 random(seed);
  std::vector<int64_t> ids(length);
  for (int64_t& id : ids) id = static_cast<int64_t>(random() % (kServedVocabulary - 2));
  return ids;
}

/// Sampling makes the texts differ, and the log-probabilities of all tokens show every logit.
inline GenerateOptions observed(int64_t tokens, int seed = 1) {
  return {.max_tokens = tokens,
          .temperature = 1,
          .generator = Generator(seed),
          .logprobs = kServedVocabulary};
}

struct Reading {
  std::vector<int64_t> ids;
  /// For each of the ids, the log-probabilities of the likeliest tokens.
  std::vector<double> logprobs;

  friend bool operator==(const Reading&, const Reading&) = default;
};

inline Reading read_all(TextStream& stream) {
  while (stream.next()) {
  }
  Reading reading{stream.ids(), {}};
  for (const GeneratedToken& token : stream.logprobs()) {
    for (const TokenLogprob& other : token.alternatives) reading.logprobs.push_back(other.logprob);
  }
  return reading;
}

inline Reading reading_of(const TextGenerator& generator, const std::vector<int64_t>& prompt,
                          const GenerateOptions& options) {
  TextStream stream = generator.stream_ids(prompt, options);
  return read_all(stream);
}

/// Reads a piece of each stream in turn, on this thread, until all have ended.
inline std::vector<Reading> read_in_turn(std::vector<TextStream>& streams) {
  for (bool any = true; std::exchange(any, false);) {
    for (TextStream& stream : streams) any = stream.next().has_value() || any;
  }
  std::vector<Reading> readings;
  for (TextStream& stream : streams) readings.push_back(read_all(stream));
  return readings;
}

}  // namespace wick::models
