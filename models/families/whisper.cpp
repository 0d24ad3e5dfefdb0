// Whisper: a pre-norm BART whose encoder reads a log-mel spectrogram.
#include "base/fail.hpp"
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"

namespace wick::models {

Spec whisper_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 51865, "num_mel_bins": 80, "d_model": 384, "activation_function": "gelu",
    "encoder_layers": 4, "encoder_ffn_dim": 1536, "encoder_attention_heads": 6,
    "decoder_layers": 4, "decoder_ffn_dim": 1536, "decoder_attention_heads": 6,
    "max_source_positions": 1500, "max_target_positions": 448, "pad_token_id": 50256,
    "decoder_start_token_id": 50257})",
                      {{"d_model", "hidden_size"}});
  // scale_embedding has no effect in transformers.
  StackSpec encoder = bart_like(config, "encoder", true);
  if (encoder.width % 2 != 0)
    fail(ErrorKind::Value, "the config's d_model must be even, not {}", encoder.width);
  encoder.max_length = config.count("max_source_positions", kMostHeads);
  encoder.input = SoundInputSpec{.first = "encoder.conv1",
                                 .second = "encoder.conv2",
                                 .positions = "encoder.embed_positions.weight",
                                 .bins = config.count("num_mel_bins", kMostHeads)};
  StackSpec decoder = bart_like(config, "decoder", true);
  decoder.max_length = config.count("max_target_positions", kMostRows);
  decoder.input = TokenInputSpec{.words = "decoder.embed_tokens",
                                 .positions = "decoder.embed_positions",
                                 .vocab_size = config.count("vocab_size", kMostRows),
                                 .pad_id = config.token("pad_token_id")};
  for (StackSpec* stack : {&encoder, &decoder}) {
    for (BlockSpec& block : stack->blocks) {
      block.attention.key_bias = false;
      if (block.cross_attention) block.cross_attention->key_bias = false;
    }
  }
  return {.prefix = "model.",
          .stack = std::move(encoder),
          .decoder = std::move(decoder),
          .heads =
              {{Head::LanguageModel,
                {.architecture = "ForConditionalGeneration", .output = "proj_out", .bias = false}}},
          .default_head = Head::LanguageModel,
          .ties_words = config["tie_word_embeddings"].boolean(true),
          .init_stddev = config["init_std"].number(0.02),
          .decoder_start_id = config.token("decoder_start_token_id")};
}

}  // namespace wick::models
