#include "models/hub/gguf/architectures.hpp"

#include <wick/ops.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace wick::models::gguf {
namespace {

constexpr auto kLlamaOuter =
    std::to_array<LayerName>({{"token_embd", "embed_tokens"}, {"output_norm", "norm"}});

constexpr auto kLlamaBlock = std::to_array<LayerName>({{"attn_norm", "input_layernorm"},
                                                       {"attn_q", "self_attn.q_proj"},
                                                       {"attn_k", "self_attn.k_proj"},
                                                       {"attn_v", "self_attn.v_proj"},
                                                       {"attn_q_norm", "self_attn.q_norm"},
                                                       {"attn_k_norm", "self_attn.k_norm"},
                                                       {"attn_output", "self_attn.o_proj"},
                                                       {"ffn_norm", "post_attention_layernorm"},
                                                       {"ffn_gate", "mlp.gate_proj"},
                                                       {"ffn_up", "mlp.up_proj"},
                                                       {"ffn_down", "mlp.down_proj"}});

constexpr auto kGemmaBlock =
    std::to_array<LayerName>({{"attn_norm", "input_layernorm"},
                              {"attn_q", "self_attn.q_proj"},
                              {"attn_k", "self_attn.k_proj"},
                              {"attn_v", "self_attn.v_proj"},
                              {"attn_q_norm", "self_attn.q_norm"},
                              {"attn_k_norm", "self_attn.k_norm"},
                              {"attn_output", "self_attn.o_proj"},
                              {"post_attention_norm", "post_attention_layernorm"},
                              {"ffn_norm", "pre_feedforward_layernorm"},
                              {"ffn_gate", "mlp.gate_proj"},
                              {"ffn_up", "mlp.up_proj"},
                              {"ffn_down", "mlp.down_proj"},
                              {"post_ffw_norm", "post_feedforward_layernorm"}});

constexpr auto kPhiBlock = std::to_array<LayerName>({{"attn_norm", "input_layernorm"},
                                                     {"attn_qkv", "self_attn.qkv_proj"},
                                                     {"attn_output", "self_attn.o_proj"},
                                                     {"ffn_norm", "post_attention_layernorm"},
                                                     {"ffn_up", "mlp.gate_up_proj"},
                                                     {"ffn_down", "mlp.down_proj"}});

constexpr auto kGpt2Outer = std::to_array<LayerName>(
    {{"token_embd", "wte"}, {"position_embd", "wpe"}, {"output_norm", "ln_f"}});

constexpr auto kGpt2Block = std::to_array<LayerName>({{"attn_norm", "ln_1"},
                                                      {"attn_qkv", "attn.c_attn"},
                                                      {"attn_output", "attn.c_proj"},
                                                      {"ffn_norm", "ln_2"},
                                                      {"ffn_up", "mlp.c_fc"},
                                                      {"ffn_down", "mlp.c_proj"}});

constexpr auto kBertOuter =
    std::to_array<LayerName>({{"token_embd", "embeddings.word_embeddings"},
                              {"position_embd", "embeddings.position_embeddings"},
                              {"token_types", "embeddings.token_type_embeddings"},
                              {"token_embd_norm", "embeddings.LayerNorm"},
                              {"cls", "pooler.dense"}});

constexpr auto kBertBlock =
    std::to_array<LayerName>({{"attn_q", "attention.self.query"},
                              {"attn_k", "attention.self.key"},
                              {"attn_v", "attention.self.value"},
                              {"attn_output", "attention.output.dense"},
                              {"attn_output_norm", "attention.output.LayerNorm"},
                              {"ffn_up", "intermediate.dense"},
                              {"ffn_down", "output.dense"},
                              {"layer_output_norm", "output.LayerNorm"}});

constexpr LayerName kLmHead{"output", "lm_head"};
constexpr LayerName kClassifier{"cls.output", "classifier"};

constexpr auto kArchitectures = std::to_array<Architecture>({
    {"llama", "llama", "model.", "layers.", kLlamaOuter, kLlamaBlock, kLmHead, true},
    {"qwen2", "qwen2", "model.", "layers.", kLlamaOuter, kLlamaBlock, kLmHead},
    {"qwen3", "qwen3", "model.", "layers.", kLlamaOuter, kLlamaBlock, kLmHead},
    {"gemma3", "gemma3_text", "model.", "layers.", kLlamaOuter, kGemmaBlock, kLmHead, false, true},
    {"phi3", "phi3", "model.", "layers.", kLlamaOuter, kPhiBlock, kLmHead},
    {"gpt2", "gpt2", "transformer.", "h.", kGpt2Outer, kGpt2Block, kLmHead},
    {"bert", "bert", "bert.", "encoder.layer.", kBertOuter, kBertBlock, kClassifier},
});

}  // namespace

std::span<const Architecture> architectures() { return kArchitectures; }

bool is_rotated(const LayerName& layer) { return layer.gguf == "attn_q" || layer.gguf == "attn_k"; }

Tensor in_rope_order(const Tensor& rows, std::int64_t head_dim, RopeOrder order) {
  const std::int64_t heads = rows.size(0) / head_dim;
  const std::int64_t outer = order == RopeOrder::Halves ? head_dim / 2 : 2;
  return rows.reshape({heads, outer, head_dim / outer, -1}).transpose(1, 2).reshape(rows.shape());
}

double Llama3Scaling::divisor(std::int64_t i, std::int64_t pairs) const {
  const double frequency = std::pow(theta, -static_cast<double>(i) / static_cast<double>(pairs));
  const double turns = static_cast<double>(original_length) * frequency / (2 * std::numbers::pi);
  const double kept = (turns - low_freq_factor) / (high_freq_factor - low_freq_factor);
  return 1 / std::lerp(1 / factor, 1.0, std::clamp(kept, 0.0, 1.0));
}

double yarn_magnitude(double factor) { return factor <= 1 ? 1 : 1 + 0.1 * std::log(factor); }

}  // namespace wick::models::gguf
