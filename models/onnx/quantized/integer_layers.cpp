#include "models/onnx/quantized/integer_layers.hpp"

#include <algorithm>

#include "models/onnx/operators/windows.hpp"
#include "models/transformer/parts.hpp"

namespace wick::onnx {
namespace {

struct IntegerOperator {
  std::string_view type;
  std::string_view attributes;
  /// What each of its inputs is to the layer.
  std::vector<std::uint8_t> roles;
};

const std::vector<IntegerOperator>& integer_operator_rows() {
  static const auto& rows = *new std::vector<IntegerOperator>{
      {"MatMulInteger", "", {kInput, kWeight, kInputZeroPoint, kWeightZeroPoint}},
      {"ConvInteger",
       WICK_WINDOW_ATTRIBUTES "group",
       {kInput, kWeight, kInputZeroPoint, kWeightZeroPoint}},
      {"QLinearMatMul",
       "",
       {kInput, kInputScale, kInputZeroPoint, kWeight, kWeightScale, kWeightZeroPoint, kResultScale,
        kResultZeroPoint}},
      {"QLinearConv",
       WICK_WINDOW_ATTRIBUTES "group",
       {kInput, kInputScale, kInputZeroPoint, kWeight, kWeightScale, kWeightZeroPoint, kResultScale,
        kResultZeroPoint, kBias}},
      {"com.microsoft.QGemm",
       "alpha transA transB",
       {kInput, kInputScale, kInputZeroPoint, kWeight, kWeightScale, kWeightZeroPoint, kBias,
        kResultScale, kResultZeroPoint}},
      {"com.microsoft.MatMulIntegerToFloat",
       "",
       {kInput, kWeight, kInputScale, kWeightScale, kInputZeroPoint, kWeightZeroPoint, kBias}}};
  return rows;
}

class IntegerLayer {
 public:
  /// Without `roles`, the inputs are in the fused nodes' order.
  IntegerLayer(const Call& c, bool convolves, std::span<const std::uint8_t> roles)
      : c_(c), convolves_(convolves) {
    for (std::size_t i = 0; i < c.size(); ++i) {
      const std::size_t role = roles.empty() ? i : roles[i];
      in_[role] = on_cpu(c, i);
      if (role == kResultZeroPoint && c.has(i)) result_type_ = c.element_type(i);
    }
    if (!in_[kInput].defined() || !in_[kWeight].defined())
      fail(ErrorKind::Format, "one of its two factors is missing");
    if (has(kResultScale) && !is_scaled()) fail(ErrorKind::Format, "its weight's scale is missing");
    if (c.flag("transA")) in_[kInput] = in_[kInput].mT();
    if (c.flag("transB")) in_[kWeight] = in_[kWeight].mT();
    if (c.real("alpha", 1) != 1)
      in_[kFactor] = full({}, c.real("alpha", 1), {DType::Float32, Device::cpu()});
    const Tensor& weight = in_[kWeight];
    if (convolves) windows_ = Windows::sliding(c, in_[kInput], sizes_of(weight, 2, weight.dim()));
  }

  [[nodiscard]] Tensor run() const {
    const Tensor y = on_kernels();
    return (y.defined() ? y : composed()).to(c_[0].device());
  }

 private:
  [[nodiscard]] bool has(std::size_t role) const { return in_[role].defined(); }
  [[nodiscard]] bool is_scaled() const { return has(kWeightScale) || has(kFactor); }
  [[nodiscard]] Scaling scaling(std::size_t scale) const { return {in_[scale], in_[scale + 1]}; }
  [[nodiscard]] int64_t channels() const { return in_[kWeight].size(convolves_ ? 0 : -1); }

  /// A convolution's operand with a value for each output channel, so that it broadcasts to y.
  [[nodiscard]] Tensor by_channel(std::size_t role) const {
    return convolves_ && has(role) ? along(in_[role], 1, in_[kInput].dim()) : in_[role];
  }

  /// Whether an operand that broadcasts to y has one value, or one for each output channel.
  [[nodiscard]] bool varies_by_channel(const OptionalTensor& x) const {
    if (!x.defined()) return true;
    const int64_t from_end = convolves_ ? in_[kInput].dim() - 1 : 1;
    return x.dim() <= std::max(in_[kInput].dim(), in_[kWeight].dim()) &&
           (x.numel() == 1 ||
            (x.numel() == channels() && x.dim() >= from_end && x.size(-from_end) == channels()));
  }

  [[nodiscard]] bool suits_kernels() const {
    const Tensor& weight = in_[kWeight];
    const auto is_float32 = [&](std::size_t role) {
      return !has(role) || in_[role].dtype() == DType::Float32;
    };
    const auto suits = [&](std::size_t role) {
      if (!convolves_ || !has(role)) return varies_by_channel(in_[role]);
      return in_[role].numel() == 1 || in_[role].numel() == channels();
    };
    return has_8_bits(weight.dtype()) && weight.numel() > 0 && weight.dim() >= 2 &&
           in_[kInput].dim() >= 2 && (!windows_ || windows_->axes() <= 2) &&
           (!has(kWeightZeroPoint) || in_[kWeightZeroPoint].dtype() == weight.dtype()) &&
           is_float32(kWeightScale) && is_float32(kFactor) && varies_by_channel(in_[kFactor]) &&
           suits(kWeightScale) && suits(kWeightZeroPoint) && suits(kBias);
  }

  /// Undefined where the integer kernels cannot do the work.
  [[nodiscard]] Tensor on_kernels() const {
    const auto grid = grid_of(scaling(kInputScale), in_[kInput].dtype());
    if (!grid || !suits_kernels()) return {};
    affine::ProductOptions options{.bias = in_[kBias], .activation = activation_of(c_)};
    if (has(kResultScale)) {
      const auto result = grid_of(scaling(kResultScale), *dtype_from(result_type_));
      if (!result) return {};
      options.result = *result;
      if (has(kSumScale))
        options.then = requantization_of(c_, kResidual, kResidualScale, kSumScale);
    } else if (is_scaled()) {
      options.result.dtype = DType::Float32;
      // Dynamic quantization adds a convolution's bias in a node of its own.
      const bool is_bias = !has(kBias) && has(kResidual) && varies_by_channel(in_[kResidual]) &&
                           in_[kResidual].dtype() == DType::Float32;
      (is_bias ? options.bias : options.residual) = in_[kResidual];
    }
    affine::Weights weights{in_[kWeight], in_[kWeightScale], in_[kWeightZeroPoint],
                            convolves_ || in_[kWeight].dim() == 2};
    if (has(kFactor))
      weights.scales = has(kWeightScale) ? weights.scales * in_[kFactor] : in_[kFactor];
    if (!windows_) return affine::matmul({in_[kInput], *grid}, weights, options);
    return convolve({in_[kInput], *grid}, weights, options);
  }

  /// A 1-d convolution runs as one of height 1.
  [[nodiscard]] Tensor convolve(affine::Levels x, affine::Weights weights,
                                affine::ProductOptions options) const {
    const Windows& w = *windows_;
    const int64_t groups = c_.integer("group", 1);
    if (w.axes() == 2)
      return affine::conv2d(x, weights, {w.stride, w.before, w.dilation, w.counts, groups},
                            options);
    const auto raised = [](const Tensor& each) {
      return each.defined() && each.dim() > 0 ? each.unsqueeze(-2) : each;
    };
    x.values = raised(x.values);
    weights.values = raised(weights.values);
    options.residual = raised(options.residual);
    if (options.then) options.then->addend.values = raised(options.then->addend.values);
    const affine::Convolution row{
        {1, w.stride[0]}, {0, w.before[0]}, {1, w.dilation[0]}, {1, w.counts[0]}, groups};
    return affine::conv2d(x, weights, row, options).squeeze(-2);
  }

  /// The sums in float64, which holds them exactly.
  [[nodiscard]] Tensor exact_sums() const {
    const auto centred = [](const Tensor& levels, const OptionalTensor& zero_point) {
      const Tensor wide = levels.to(DType::Float64);
      return zero_point.defined() ? wide - zero_point : wide;
    };
    const Tensor x = centred(in_[kInput], by_row(kInputZeroPoint));
    const Tensor& weight = in_[kWeight];
    if (!windows_) return matmul(x, centred(weight, in_[kWeightZeroPoint]));
    const Tensor zero_points =
        has(kWeightZeroPoint) ? along(in_[kWeightZeroPoint], 0, weight.dim()) : Tensor();
    const Windows& w = *windows_;
    return for_axes(w, conv1d, conv2d, conv3d)(
        padded(x, w.before, w.after), centred(weight, zero_points),
        {{}, w.stride, 0, w.dilation, c_.integer("group", 1)});
  }

  /// The input's scale or zero point. A vector of them has one for each row of a matrix.
  [[nodiscard]] Tensor by_row(std::size_t role) const {
    if (!has(role) || in_[role].numel() == 1) return has(role) ? in_[role].reshape({}) : Tensor();
    if (convolves_) fail(ErrorKind::Shape, "the input must have one scale and one zero point");
    return in_[role].dim() == 1 ? in_[role].unsqueeze(1) : in_[role];
  }

  [[nodiscard]] Tensor composed() const {
    Tensor y = exact_sums();
    const bool has_float_bias = has(kBias) && !is_integral(in_[kBias]);
    if (has(kBias) && !has_float_bias) y = y + by_channel(kBias);
    if (!is_scaled()) return y.to(DType::Int32);
    for (const Tensor& scale : {by_row(kInputScale), by_channel(kWeightScale), in_[kFactor]}) {
      if (scale.defined()) y = y * scale;
    }
    if (has_float_bias) y = y + by_channel(kBias);
    if (!has(kResultScale)) {
      y = y.to(in_[has(kWeightScale) ? kWeightScale : kFactor].dtype());
      return models::activated(has(kResidual) ? y + in_[kResidual] : y, activation_of(c_));
    }
    const Scaling result{in_[kResultScale].to(DType::Float32), in_[kResultZeroPoint]};
    y = quantized(y.to(DType::Float32), result, result_type_);
    if (!has(kSumScale)) return y;
    return affine::requantize({y, grid_of(result, y.dtype()).value()},
                              requantization_of(c_, kResidual, kResidualScale, kSumScale));
  }

  const Call& c_;
  bool convolves_;
  std::array<Tensor, kIntegerLayerInputs> in_;
  ElementType result_type_ = ElementType::UInt8;
  std::optional<Windows> windows_;
};

bool convolves(std::string_view type) { return type.find("Conv") != std::string_view::npos; }

template <std::size_t Row>
Operator integer_operator() {
  const IntegerOperator& row = integer_operator_rows()[Row];
  return {row.type, row.roles.size(), row.attributes, [](const Call& c) {
            const IntegerOperator& own = integer_operator_rows()[Row];
            return IntegerLayer(c, convolves(own.type), own.roles).run();
          }};
}

}  // namespace

std::optional<Node> as_integer_layer(const Node& node) {
  const auto row = std::ranges::find(integer_operator_rows(), node.type, &IntegerOperator::type);
  if (row == integer_operator_rows().end()) return {};
  Node layer{.type = convolves(node.type) ? "FusedIntegerConv" : "FusedIntegerMatMul",
             .inputs = std::vector(kIntegerLayerInputs, kAbsent),
             .attributes = node.attributes};
  for (std::size_t i = 0; i < node.inputs.size(); ++i) layer.inputs[row->roles[i]] = node.inputs[i];
  return layer;
}

Tensor integer_product(const Tensor& x, const Scaling& of_x, const Tensor& weight,
                       const Scaling& of_weight, const OptionalTensor& bias) {
  if (!of_x.scale.defined() || !of_weight.scale.defined())
    fail(ErrorKind::Format, "one of its scales is missing");
  const std::optional<affine::Grid> grid = grid_of({.zero_point = of_x.zero_point}, x.dtype());
  if (!grid) fail(ErrorKind::DType, "its input must have 8 bits, and one zero point of its type");
  return affine::matmul({x, *grid},
                        {weight, of_weight.scale * of_x.scale, of_weight.zero_point, true},
                        {.result = {DType::Float32}, .bias = bias});
}

Operators integer_layer_operators() {
  return {
      integer_operator<0>(),
      integer_operator<1>(),
      integer_operator<2>(),
      integer_operator<3>(),
      integer_operator<4>(),
      integer_operator<5>(),
      {"FusedIntegerMatMul", kAnyNumber, "",
       [](const Call& c) { return IntegerLayer(c, false, {}).run(); }},
      {"FusedIntegerConv", kAnyNumber, "",
       [](const Call& c) { return IntegerLayer(c, true, {}).run(); }},
  };
}

}  // namespace wick::onnx
