#include "models/families/matrix_roles.hpp"

#include <map>

namespace wick::models {
namespace {

using std::int64_t;
using RolesByLayer = std::map<std::string, MatrixRole>;

/// The mixes give more bits to the first and last eighths of the layers, and to every third
/// between.
bool gets_more_bits(BlockFormat format, int64_t layer, int64_t layers) {
  return (format == BlockFormat::Q4_K || format == BlockFormat::Q5_K) &&
         (layer < layers / 8 || layer >= 7 * layers / 8 || (layer - layers / 8) % 3 == 2);
}

BlockFormat format_for_values(BlockFormat format, const AttentionSpec& attention, int64_t layer,
                              int64_t layers) {
  if (gets_more_bits(format, layer, layers)) return BlockFormat::Q6_K;
  // With GQA the values' matrix is small, so more bits cost little. Models of 70B have 80 layers.
  const int64_t group = attention.heads / attention.kv_heads;
  const bool is_raised = (format == BlockFormat::IQ4_NL && group >= 4) ||
                         (format == BlockFormat::Q4_K && layers == 80 && group > 1);
  return is_raised ? BlockFormat::Q5_K : format;
}

BlockFormat format_for_down(BlockFormat format, int64_t layer, int64_t layers) {
  if (gets_more_bits(format, layer, layers)) return BlockFormat::Q6_K;
  return format == BlockFormat::IQ4_NL && layer < layers / 8 ? BlockFormat::Q5_K : format;
}

void add_stack_roles(const StackSpec& stack, BlockFormat format, BlockFormat words,
                     RolesByLayer& roles) {
  if (const TokenInputSpec* tokens = stack.tokens()) {
    roles[tokens->words] = {words};
    roles[tokens->positions].needs_floats = roles[tokens->types].needs_floats = true;
  }
  roles[stack.relative_bias.table].needs_floats = true;
  const int64_t layers = std::ssize(stack.blocks);
  for (int64_t i = 0; i < layers; ++i) {
    const BlockSpec& block = stack.blocks[i];
    const auto add = [&](const std::string& layer, BlockFormat chosen) {
      roles[stack.block_prefix + std::to_string(i) + '.' + layer] = {chosen, stack.fan_in_fan_out};
    };
    const auto add_attention = [&](const AttentionSpec& attention) {
      for (const std::string* layer : {&attention.query, &attention.key, &attention.output})
        add(*layer, format);
      for (const std::string* layer : {&attention.value, &attention.qkv})
        add(*layer, format_for_values(format, attention, i, layers));
    };
    add_attention(block.attention);
    if (block.cross_attention) add_attention(*block.cross_attention);
    const FeedForwardSpec& mlp = block.feed_forward;
    for (const std::string* layer : {&mlp.gate, &mlp.up, &mlp.gate_up}) add(*layer, format);
    add(mlp.down, format_for_down(format, i, layers));
  }
}

RolesByLayer roles_by_layer(const Spec& spec, BlockFormat format) {
  RolesByLayer roles;
  const BlockFormat output = format == BlockFormat::Q8_0 ? format : BlockFormat::Q6_K;
  const auto head = spec.heads.find(Head::LanguageModel);
  if (head != spec.heads.end()) roles[head->second.output] = {output};
  const BlockFormat words = spec.ties_words || head == spec.heads.end() ? output : format;
  roles[spec.shared_words] = {words};
  add_stack_roles(spec.stack, format, words, roles);
  if (spec.decoder) add_stack_roles(*spec.decoder, format, words, roles);
  if (spec.contrastive) add_stack_roles(spec.contrastive->pictures, format, words, roles);
  return roles;
}

}  // namespace

MatrixRoles matrix_roles(const Spec& spec, const std::string& prefix,
                         std::optional<BlockFormat> format) {
  RolesByLayer roles = roles_by_layer(spec, format.value_or(BlockFormat::Q8_0));
  for (auto& [layer, role] : roles) {
    if (!format) role.format.reset();
  }
  return [roles = std::move(roles), prefix](const std::string& name) {
    const std::size_t start = name.starts_with(prefix) ? prefix.size() : 0;
    const std::string layer = name.substr(start, name.rfind('.') - start);
    const auto found = roles.find(layer);
    return found != roles.end() ? found->second : MatrixRole();
  };
}

}  // namespace wick::models
