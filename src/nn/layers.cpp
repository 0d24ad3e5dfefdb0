// Simple layers, which only hold parameters and call an op.
#include <wick/nn/activation.hpp>
#include <wick/nn/dropout.hpp>
#include <wick/nn/embedding.hpp>
#include <wick/nn/linear.hpp>
#include <wick/nn/rearranging.hpp>

#include "nn/parameters.hpp"
#include "nn/quantizer.hpp"
#include "ops/require.hpp"

namespace wick::nn {
namespace {

Tensor embedding_table(const ParameterMaker& make, const Shape& shape,
                       std::optional<int64_t> padding_idx) {
  Tensor table = make.normal(shape);
  if (!padding_idx) return table;
  if (*padding_idx < -shape[0] || *padding_idx >= shape[0]) {
    fail(ErrorKind::Index, "padding_idx is {}, but there are {} embeddings", *padding_idx,
         shape[0]);
  }
  if (!SkipInit::active()) zero_(detach(table)[*padding_idx]);
  return table;
}

}  // namespace

Bilinear::Bilinear(int64_t in1_features, int64_t in2_features, int64_t out_features,
                   const LinearOptions& options) {
  const ParameterMaker make("Bilinear", options);
  weight = make.by_fan_in({out_features, in1_features, in2_features}, in1_features);
  if (options.bias) bias = make.by_fan_in({out_features}, in1_features);
}

void Bilinear::members(Members& member) {
  member("weight", weight);
  member("bias", bias);
}

Tensor Bilinear::forward(const Tensor& x1, const Tensor& x2) const {
  const Running running(*this);
  return bilinear(x1, x2, weight, {bias});
}

Embedding::Embedding(int64_t num_embeddings, int64_t embedding_dim, const EmbeddingOptions& options)
    : weight(embedding_table({"Embedding", options}, {num_embeddings, embedding_dim},
                             options.padding_idx)),
      options_{options.padding_idx, options.max_norm, options.norm_type, options.scale_grad_by_freq,
               options.sparse} {}

void Embedding::members(Members& member) {
  format ? member.buffer(weight_name(format), weight) : member("weight", weight);
}

Tensor Embedding::forward(const Tensor& indices) const {
  const Running running(*this);
  return format ? embedding_blocks(indices, weight, *format) : embedding(indices, weight, options_);
}

int64_t Embedding::embedding_dim() const {
  return format ? columns_of(weight, *format) : weight.size(1);
}

void Embedding::quantize_own(detail::Quantizer& quantizer) {
  // With `max_norm`, looking a row up writes to it.
  if (quantizer.makes_blocks() && !format && !options_.max_norm)
    format = quantizer.replace(weight, /*transposed=*/false);
}

EmbeddingBag::EmbeddingBag(int64_t num_embeddings, int64_t embedding_dim,
                           const EmbeddingBagOptions& options)
    : weight(embedding_table({"EmbeddingBag", options}, {num_embeddings, embedding_dim},
                             options.padding_idx)),
      options_(options) {}

Tensor EmbeddingBag::forward(const Tensor& indices, const EmbeddingBagInputs& inputs) const {
  const Running running(*this);
  return embedding_bag(indices, weight,
                       {inputs.offsets, options_.max_norm, options_.norm_type,
                        options_.scale_grad_by_freq, options_.mode, inputs.per_sample_weights,
                        options_.include_last_offset, options_.padding_idx, options_.sparse});
}

PReLU::PReLU(const PReLUOptions& options)
    : weight(ParameterMaker("PReLU", options).filled({options.num_parameters}, options.init)) {}

DropoutBase::DropoutBase(DropoutOptions options) : options_(std::move(options)) {
  const Op op("Dropout");
  check_probability(options_.p, "p");
}

PadBase::PadBase(int64_t axes, const Ints& padding, PadMode mode, Scalar value)
    : padding_(padding.size() == 1 ? Shape::filled(2 * axes, padding[0]) : Shape(padding)),
      options_{mode, value} {
  const Op op("pad");
  if (std::ssize(padding_) != 2 * axes) {
    fail(ErrorKind::Value, "the padding must be 1 or {} numbers, not {}", 2 * axes, padding);
  }
}

Tensor PadBase::forward(const Tensor& x) const {
  const Op op("pad");
  const int64_t axes = std::ssize(padding_) / 2;
  if (options_.mode != PadMode::Constant && x.dim() != axes + 1 && x.dim() != axes + 2) {
    fail(ErrorKind::Shape, "this layer takes {}-d or {}-d input, not {}", axes + 1, axes + 2,
         x.shape());
  }
  return pad(x, padding_, options_);
}

}  // namespace wick::nn
