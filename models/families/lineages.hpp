// The specs that several families start from, each named for the first of them.
#pragma once

#include <string>

#include "models/families/config.hpp"
#include "models/transformer/spec.hpp"

namespace wick::models {

/// A post-norm encoder with learned positions, and BERT's names.
Spec bert_like(const Config& config);
/// As `bert_like`, but positions skip padding, and the heads are RoBERTa's.
Spec roberta_like(const Config& config);
/// A pre-norm decoder with RMSNorm, RoPE, GQA and a gated feed-forward network. It has no biases,
/// no windows, and no RoPE settings yet.
Spec llama_like(const Config& config, std::string_view activation_key = "hidden_act");
/// The heads of a decoder, with Llama's names.
std::map<Head, HeadSpec> decoder_heads(const Config& config);
/// Gives every layer the config's one RoPE.
void add_rope(const Config& config, StackSpec& stack, bool partial = false);
/// Qwen's windows, which are off by default, and otherwise start at a given layer.
void add_qwen_windows(const Config& config, StackSpec& stack);
/// The encoder or the decoder of BART, with names under `side`, and no input yet.
StackSpec bart_like(const Config& config, const std::string& side, bool pre_norm);
/// BART's classification head, on the decoder's state at the last eos token.
HeadSpec sentence_head(const Config& config);
/// A pre-norm encoder of patches, with ViT's names.
Spec vit_like(const Config& config, std::int64_t intermediate_size);
/// Reads the sizes of the picture and its patches. It names nothing.
PatchInputSpec read_patches(const Config& config);

}  // namespace wick::models
