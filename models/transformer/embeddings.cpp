#include "models/transformer/embeddings.hpp"

#include <wick/operators.hpp>

#include <cmath>

#include "base/fail.hpp"
#include "models/hub/without_weights.hpp"
#include "models/transformer/precision.hpp"
#include "models/transformer/token_inputs.hpp"

namespace wick::models {
namespace {

using std::int64_t;

class TokenEmbeddings : public Embeddings {
 public:
  TokenEmbeddings(const TokenInputSpec& spec, const StackSpec& stack, const LayerFactory& factory,
                  const Tensor& shared_words)
      : Embeddings(factory),
        spec_(spec),
        max_length_(stack.max_length),
        words_(add(spec.words,
                   make.embedding(spec.vocab_size, stack.width, spec.pad_id, shared_words))) {
    if (!spec.positions.empty()) {
      std::optional<int64_t> padding;
      if (spec.positions_skip_padding) padding = spec.first_position - 1;
      positions_ =
          add(spec.positions, make.table(spec.first_position + max_length_, stack.width, padding));
    }
    if (!spec.types.empty()) types_ = add(spec.types, make.table(spec.type_count, stack.width));
  }

  [[nodiscard]] Tensor forward(const Tensor& ids, const TransformerInputs& inputs,
                               int64_t past) const override {
    check_ids(ids);
    check_each_token(inputs.token_type_ids, ids.size(0), ids.size(1), "token_type_ids");
    check_each_token(inputs.position_ids, ids.size(0), ids.size(1), "position_ids");
    Tensor x = (*words_)(ids);
    // transformers rounds the scale to the table's dtype, which in bfloat16 changes it by 0.2%.
    if (spec_.scale != 1) x = x * full({}, spec_.scale, {x.dtype(), x.device()});
    if (types_ != nullptr) {
      const Tensor& type_ids = inputs.token_type_ids;
      x = x + (type_ids.defined() ? (*types_)(type_ids) : types_->weight[0]);
    }
    return positions_ != nullptr ? x + position_rows(ids, inputs.position_ids, past) : x;
  }

  [[nodiscard]] const Tensor& first_weight() const override { return words_->weight; }

 private:
  [[nodiscard]] Tensor position_rows(const Tensor& ids, const Tensor& given, int64_t past) const {
    const int64_t first = spec_.first_position;
    // RoBERTa's position ids are rows of the table, and BART's count from 0.
    if (given.defined())
      return (*positions_)(spec_.positions_skip_padding || first == 0 ? given : given + first);
    if (past + ids.size(1) > max_length_) {
      fail(ErrorKind::Shape, "there are {} tokens, but the model has positions for only {}",
           past + ids.size(1), max_length_);
    }
    if (!spec_.positions_skip_padding)
      return positions_->weight.narrow(0, first + past, ids.size(1));
    const Tensor counted = ids != first - 1;
    return (*positions_)(counted.cumsum(1) * counted + (first - 1));
  }

  TokenInputSpec spec_;
  int64_t max_length_;
  const nn::Embedding* words_;
  const nn::Embedding* positions_ = nullptr;
  const nn::Embedding* types_ = nullptr;
};

/// A convolution in 1 or 2 dimensions, as its weight's shape says.
class Filters : public nn::Layer {
 public:
  Filters(const LayerFactory& make, const Shape& shape, bool has_bias, ConvOptions options)
      : weight(make.drawn(shape)), options_(std::move(options)) {
    if (has_bias) bias_ = make.filled({shape[0]}, 0);
  }

  void members(nn::Members& member) override {
    member("weight", weight);
    member("bias", bias_);
  }
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return convolved(x, Activation::None);
  }
  /// Computes `activation(forward(x))`, fused unless a hook must see the layer's own output.
  [[nodiscard]] Tensor project(const Tensor& x, Activation activation) const {
    return has_forward_hooks() ? activated((*this)(x), activation) : convolved(x, activation);
  }

  Tensor weight;

 private:
  [[nodiscard]] Tensor convolved(const Tensor& x, Activation activation) const {
    const nn::Running running(*this);
    ConvOptions options = options_;
    options.bias = bias_;
    options.activation = activation;
    return weight.dim() == 3 ? conv1d(x, weight, options) : conv2d(x, weight, options);
  }

  Tensor bias_;
  ConvOptions options_;
};

void refuse_token_inputs(const TransformerInputs& inputs) {
  if (inputs.attention_mask.defined() || inputs.token_type_ids.defined() ||
      inputs.position_ids.defined())
    fail(ErrorKind::Value,
         "pictures and sound take no attention_mask, token_type_ids or position_ids");
}

class PatchEmbeddings : public Embeddings {
 public:
  PatchEmbeddings(const PatchInputSpec& spec, const StackSpec& stack, const LayerFactory& factory)
      : Embeddings(factory), spec_(spec), side_(spec.image_size / spec.patch_size) {
    const int64_t width = stack.width;
    const int64_t tokens = 1 + side_ * side_;
    class_token_ = make.drawn(spec.has_batch_dim ? Shape{1, 1, width} : Shape{width});
    positions_ = make.drawn(spec.has_batch_dim ? Shape{1, tokens, width} : Shape{tokens, width});
    if (!spec.mask_token.empty()) mask_token_ = make.filled({1, width}, 0).detach();
    const Shape filters{width, spec.channels, spec.patch_size, spec.patch_size};
    projection_ =
        add(spec.projection, std::make_unique<Filters>(make, filters, spec.bias,
                                                       ConvOptions{.stride = spec.patch_size}));
  }

  void members(nn::Members& member) override {
    member(spec_.class_token, class_token_);
    member(spec_.positions, positions_);
    member.buffer(spec_.mask_token, mask_token_);
    Parts::members(member);
  }

  [[nodiscard]] Tensor forward(const Tensor& x, const TransformerInputs& inputs,
                               int64_t /*past*/) const override {
    refuse_token_inputs(inputs);
    check_pictures(x);
    const Tensor patches = (*projection_)(x);
    const Tensor first = class_token_.view({1, 1, -1}).expand({x.size(0), 1, -1});
    return cat({first, patches.flatten(2).transpose(1, 2)}, 1) +
           positions_for(patches.size(2), patches.size(3));
  }

  [[nodiscard]] const Tensor& first_weight() const override { return projection_->weight; }

 private:
  void check_pictures(const Tensor& x) const {
    const int64_t side = spec_.image_size;
    if (spec_.interpolates) {
      if (x.dim() == 4 && x.size(1) == spec_.channels &&
          std::min(x.size(2), x.size(3)) >= spec_.patch_size)
        return;
      fail(ErrorKind::Shape, "this model takes [N, {}, H, W], with sides of {} or more, not {}",
           spec_.channels, spec_.patch_size, x.shape());
    }
    if (x.dim() != 4 || x.shape() != Shape{x.size(0), spec_.channels, side, side}) {
      fail(ErrorKind::Shape, "this model takes [N, {0}, {1}, {1}], not {2}", spec_.channels, side,
           x.shape());
    }
  }

  [[nodiscard]] Tensor positions_for(int64_t rows, int64_t columns) const {
    if (rows == side_ && columns == side_) return positions_;
    const Tensor grid = at_least_float32(positions_.narrow(1, 1, side_ * side_))
                            .unflatten(1, {side_, side_})
                            .permute({0, 3, 1, 2});
    const Tensor resized =
        interpolate(grid, {.size = {rows, columns}, .mode = Interpolation::Bicubic});
    return cat(
        {positions_.narrow(1, 0, 1), resized.flatten(2).transpose(1, 2).to(positions_.dtype())}, 1);
  }

  PatchInputSpec spec_;
  int64_t side_;
  Tensor class_token_;
  Tensor positions_;
  Tensor mask_token_;
  const Filters* projection_;
};

/// Whisper's positions: the sines of geometrically spaced frequencies, and then their cosines.
Tensor sinusoids(int64_t length, int64_t width) {
  const int64_t pairs = width / 2;
  const double step = std::log(10000) / static_cast<double>(std::max<int64_t>(pairs - 1, 1));
  const Tensor angles = arange(length).unsqueeze(1) * exp(arange(pairs) * -step);
  return cat({sin(angles), cos(angles)}, 1);
}

class SoundEmbeddings : public Embeddings {
 public:
  SoundEmbeddings(const SoundInputSpec& spec, const StackSpec& stack, const LayerFactory& factory)
      : Embeddings(factory),
        spec_(spec),
        first_(add(spec.first, std::make_unique<Filters>(make, Shape{stack.width, spec.bins, 3},
                                                         true, ConvOptions{.padding = 1}))),
        second_(add(spec.second,
                    std::make_unique<Filters>(make, Shape{stack.width, stack.width, 3}, true,
                                              ConvOptions{.stride = 2, .padding = 1}))),
        positions_(building_without_weights()
                       ? make.filled({stack.max_length, stack.width}, 0).detach()
                       : sinusoids(stack.max_length, stack.width)) {}

  void members(nn::Members& member) override {
    member.buffer(spec_.positions, positions_);
    Parts::members(member);
  }

  [[nodiscard]] Tensor forward(const Tensor& x, const TransformerInputs& inputs,
                               int64_t /*past*/) const override {
    refuse_token_inputs(inputs);
    const int64_t frames = 2 * positions_.size(0);
    if (x.dim() != 3 || x.size(1) != spec_.bins || x.size(2) != frames) {
      fail(ErrorKind::Shape, "this model takes spectrograms of [N, {}, {}], not {}", spec_.bins,
           frames, x.shape());
    }
    const Tensor y = second_->project(first_->project(x, Activation::GELU), Activation::GELU);
    return y.transpose(1, 2) + positions_;
  }

  [[nodiscard]] const Tensor& first_weight() const override { return first_->weight; }

 private:
  SoundInputSpec spec_;
  const Filters* first_;
  const Filters* second_;
  Tensor positions_;
};

}  // namespace

std::unique_ptr<Embeddings> make_embeddings(const StackSpec& stack, const LayerFactory& make,
                                            const Tensor& shared_words) {
  if (const TokenInputSpec* tokens = stack.tokens())
    return std::make_unique<TokenEmbeddings>(*tokens, stack, make, shared_words);
  if (const auto* patches = std::get_if<PatchInputSpec>(&stack.input))
    return std::make_unique<PatchEmbeddings>(*patches, stack, make);
  return std::make_unique<SoundEmbeddings>(std::get<SoundInputSpec>(stack.input), stack, make);
}

}  // namespace wick::models
