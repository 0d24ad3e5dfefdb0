#include "models/hub/quantized_layers.hpp"

#include <wick/nn/embedding.hpp>
#include <wick/nn/linear.hpp>
#include <wick/ops.hpp>

#include "base/fail.hpp"
#include "models/hub/stored_weights.hpp"

namespace wick::models {
namespace {

constexpr std::string_view kWeightSuffix = ".weight";

/// It has no memory, and `load_state_dict` checks the file's tensor against its shape.
Tensor placeholder(const Shape& shape, DType dtype) {
  return empty_strided(shape, Shape::filled(std::ssize(shape), 0), {dtype, Device::cpu()});
}

nn::Module& layer_of(nn::Module& module, std::string_view weight) {
  return module.get_submodule(weight.substr(0, weight.size() - kWeightSuffix.size()));
}

void expect_int8(nn::Module& layer, const std::string& name, const StateDict& state) {
  auto* linear = dynamic_cast<nn::Linear*>(&layer);
  if (linear == nullptr) return;
  const std::int64_t in = linear->in_features();
  const std::int64_t out = linear->out_features();
  const std::string scale = name.substr(0, name.size() - kWeightSuffix.size()) + ".output_scale";
  if (!state.contains(scale)) return;
  linear->weight = placeholder({out, in}, DType::Int8);
  linear->output_scale = placeholder({out}, DType::Float32);
  linear->input_scale = placeholder({in}, DType::Float32);
  linear->fan_in_fan_out = false;
}

/// Gives a layer `blocks`, which is made first unless a layer that is tied to this one has made it.
void expect_blocks(nn::Module& layer, BlockFormat format, Tensor& blocks) {
  const auto convert = [&](auto& own, std::int64_t rows, std::int64_t columns) {
    const BlockInfo info = block_info(format);
    if (columns % info.weights != 0) return false;
    if (!blocks.defined())
      blocks = placeholder({rows, columns / info.weights * info.bytes}, DType::UInt8);
    own.weight = blocks;
    own.format = format;
    return true;
  };
  if (auto* linear = dynamic_cast<nn::Linear*>(&layer)) {
    if (convert(*linear, linear->out_features(), linear->in_features()))
      linear->fan_in_fan_out = false;
  } else if (auto* table = dynamic_cast<nn::Embedding*>(&layer)) {
    convert(*table, table->weight.size(0), table->embedding_dim());
  }
}

/// A layer that cannot take its tensor is left alone, so that `load_state_dict` reports it.
void expect_quantized(nn::Module& module, const StateDict& state) {
  const StateDict own = module.state_dict();
  for (const auto& [name, given] : state) {
    if (given.dtype() == DType::Int8 && name.ends_with(kWeightSuffix) && own.contains(name))
      expect_int8(layer_of(module, name), name, state);
    const std::optional<BlockFormat> format = format_in_name(name);
    if (!format) continue;
    const std::string plain = name.substr(0, name.rfind(kWeightSuffix) + kWeightSuffix.size());
    if (!own.contains(plain)) continue;
    const Tensor weight = own.at(plain);
    Tensor blocks;
    for (const auto& [tied, tensor] : own) {
      if (tensor.is_alias_of(weight) && tied.ends_with(kWeightSuffix))
        expect_blocks(layer_of(module, tied), *format, blocks);
    }
  }
}

}  // namespace

void assign_weights(nn::Module& module, const StateDict& state) {
  expect_quantized(module, state);
  module.load_state_dict(state, {.assign = true});
}

}  // namespace wick::models
