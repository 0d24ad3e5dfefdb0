// From llama.cpp's tensors to those of transformers.
#include <wick/operators.hpp>
#include <wick/ops.hpp>
#include <wick/text.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "models/hub/gguf/translation.hpp"

namespace wick::models::gguf {
namespace {

using std::int64_t;

struct Translated {
  LayerName layer;
  std::string name;
};

std::optional<Translated> translate(const Architecture& architecture, std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return {};
  const std::string_view part = name.substr(dot);
  std::string_view layer = name.substr(0, dot);
  if (layer == architecture.head.gguf)
    return Translated{architecture.head, text("{}{}", architecture.head.transformers, part)};
  std::string prefix(architecture.prefix);
  std::span<const LayerName> known = architecture.outer;
  if (constexpr std::string_view kBlock = "blk."; layer.starts_with(kBlock)) {
    layer.remove_prefix(kBlock.size());
    const std::string_view index = layer.substr(0, layer.find('.') + 1);
    layer.remove_prefix(index.size());
    prefix.append(architecture.block_prefix).append(index);
    known = architecture.block;
  }
  const auto found = std::ranges::find(known, layer, &LayerName::gguf);
  if (found == known.end()) return {};
  return Translated{*found, text("{}{}{}", prefix, found->transformers, part)};
}

/// `head_dim` is 0 unless the rows of each head are to be reordered.
StoredWeight weight_of(const files::GgufTensor& tensor, std::string name, int64_t head_dim,
                       bool is_shifted) {
  const auto ordered = [head_dim](const Tensor& rows) {
    return head_dim == 0 ? rows : in_rope_order(rows, head_dim, RopeOrder::Halves);
  };
  const auto rows = [=](int64_t first, int64_t count) {
    const Tensor values = ordered(tensor.rows(first, count));
    return is_shifted ? values - 1 : values;
  };
  StoredWeight weight{files::LazyTensor{std::move(name), tensor.type.dtype.value_or(DType::Float32),
                                        tensor.shape, rows, std::max<int64_t>(head_dim, 1)}};
  weight.outputs_first = true;
  if (tensor.type.dtype) return weight;
  // Q8_0 has kernels, and is far finer than any type that has none.
  weight.format = tensor.type.format.value_or(BlockFormat::Q8_0);
  if (!tensor.type.format) return weight;
  weight.blocks = [=](int64_t first, int64_t count) {
    return interleave_blocks(ordered(tensor.stored_rows(first, count)), *tensor.type.format);
  };
  return weight;
}

}  // namespace

std::vector<StoredWeight> translated_weights(const Model& model) {
  const Architecture& architecture = model.architecture();
  if (!model.file.unsupported.empty())
    fail(ErrorKind::Format, "{}", model.file.unsupported.front().second);
  std::vector<StoredWeight> weights;
  for (const files::GgufTensor& tensor : model.file.tensors) {
    // These are in the config.
    if (tensor.name == "rope_freqs.weight" || tensor.name == "rope_factors_long.weight" ||
        tensor.name == "rope_factors_short.weight")
      continue;
    const std::optional<Translated> known = translate(architecture, tensor.name);
    if (!known) {
      fail(ErrorKind::Format, "{} has the tensor {}, for which Wick's {} has no place", model.path,
           quoted_name(tensor.name), architecture.name);
    }
    const int64_t head_dim =
        architecture.interleaves_rope && is_rotated(known->layer) ? head_size(model) : 0;
    const bool splits_into_heads =
        head_dim == 0 || (head_dim % 2 == 0 && tensor.shape[0] % head_dim == 0);
    if (!splits_into_heads || tensor.shape.numel() == 0 ||
        !is_floating_point(tensor.type.dtype.value_or(DType::Float32))) {
      fail(ErrorKind::Format, "{} in {} is {} {}, which does not fit the model",
           quoted_name(tensor.name), model.path, tensor.type.name, tensor.shape);
    }
    weights.push_back(weight_of(tensor, known->name, head_dim,
                                architecture.shifts_norms && known->layer.gguf.ends_with("norm")));
  }
  return weights;
}

}  // namespace wick::models::gguf
