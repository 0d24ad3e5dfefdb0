// QuantizeLinear, DequantizeLinear and their kin. With one float32 scale and 8 bits, each is one
// kernel. The other forms are composed.
#include "models/onnx/quantized/conversions.hpp"

#include <wick/autograd.hpp>

#include <cmath>

#include "models/onnx/format/narrow_types.hpp"

namespace wick::onnx {
namespace {

/// A scale or a zero point, in a shape that broadcasts to `x`.
Tensor spread_over(const Tensor& values, const Tensor& x, const Scaling& scaling) {
  if (values.numel() == 1) return values.reshape({});
  const int64_t axis = x.dim() == 1 ? 0 : wrap_dim(scaling.axis, x.dim());
  const int64_t block = scaling.block_size == 0 ? 1 : positive(scaling.block_size, "block_size");
  Shape expected = scaling.block_size == 0 ? Shape{x.size(axis)} : x.shape();
  if (scaling.block_size != 0) expected[axis] = ceil_div(x.size(axis), block);
  if (values.shape() != expected) {
    fail(ErrorKind::Shape, "for {}, the scale and the zero point must be {}, not {}", x.shape(),
         expected, values.shape());
  }
  if (scaling.block_size == 0) return along(values, axis, x.dim());
  return values.index_select(axis, floor_divide(positions(x.size(axis), x.device()), block));
}

Scaling scaling_of(const Call& c) {
  return {c[1], c.optional(2), c.integer("axis", 1), c.integer("block_size", 0)};
}

/// The type that an attribute names. Like its absence, a code of 0 names none.
ElementType type_in(const Call& c, std::string_view attribute, ElementType otherwise) {
  const int64_t code = c.integer(attribute, 0);
  if (code != 0 && !dtype_from(code))
    fail(ErrorKind::DType, "Wick lacks {}", unsupported_dtype(code));
  return code != 0 ? element_type_from(code) : otherwise;
}

Tensor quantize_linear(const Call& c) {
  Scaling scaling = scaling_of(c);
  scaling.scale = scaling.scale.to(*dtype_from(type_in(c, "precision", c.element_type(1))));
  const ElementType type =
      c.has(2) ? c.element_type(2) : type_in(c, "output_dtype", ElementType::UInt8);
  return quantized(c[0], scaling, type, c.flag("saturate", true));
}

Tensor dequantize_linear(const Call& c) {
  const ElementType type = type_in(c, "output_dtype", element_type_of(c[1].dtype()));
  return dequantized(c[0], scaling_of(c), *dtype_from(type));
}

Values quantize_dynamically(const Call& c) {
  const auto [levels, scaling] = dynamically_quantized(c[0]);
  return {levels, scaling.scale, scaling.zero_point};
}

affine::Levels levels_at(const Call& c, std::size_t values, std::size_t scale) {
  const Tensor zero_point = on_cpu(c, scale + 1);
  return {on_cpu(c, values), grid_of({on_cpu(c, scale), zero_point}, zero_point.dtype()).value()};
}

Tensor fused_requantize(const Call& c) {
  return affine::requantize(levels_at(c, kTerm, kTermScale),
                            requantization_of(c, kSecondTerm, kSecondTermScale, kTotalScale))
      .to(c[kTerm].device());
}

/// Looks rows up in a table that is quantized in blocks, and dequantizes only those.
Tensor gather_blocks(const Call& c) {
  const Tensor& table = c.given(0);
  check_rank(table, 1, kMaxRank, "the table");
  const int64_t axis = wrap_dim(c.integer("gather_axis", 0), table.dim());
  const int64_t block_axis = wrap_dim(c.integer("quantize_axis", 1), table.dim());
  const int64_t block_size = positive(c.integer("block_size", 128), "block_size");
  const Tensor index = wrap_negative_indices(on_cpu(c, 1), table.size(axis));
  const auto rows = [&](std::size_t input, bool has_blocks) {
    const bool shares_block = has_blocks && axis == block_axis;
    return on_cpu(c, input).index_select(
        axis, shares_block ? floor_divide(index.flatten(), block_size) : index.flatten());
  };
  Tensor levels = rows(0, false);
  Scaling scaling{rows(2, true), c.has(3) ? rows(3, true) : Tensor(), block_axis,
                  axis == block_axis ? 1 : block_size};
  if (c.element_type(0) == ElementType::UInt8) {
    // Bytes hold several levels each, whose default zero point is the middle one.
    const int64_t bits = c.integer("bits", 4);
    if (axis == table.dim() - 1 || block_axis != table.dim() - 1)
      fail(ErrorKind::Value, "a table of bytes must have its blocks along its last axis alone");
    levels = unpacked_levels(levels, bits);
    scaling.zero_point =
        c.has(3) ? unpacked_levels(scaling.zero_point, bits).narrow(-1, 0, scaling.scale.size(-1))
                 : full({}, 1 << (bits - 1), {DType::UInt8, Device::cpu()});
  }
  const Tensor y = dequantized(levels, scaling, c.placed_dtype(c.given(2)));
  return y.reshape(joined({sizes_of(y, 0, axis), index.shape(), sizes_of(y, axis + 1, y.dim())}))
      .to(c[1].device());
}

}  // namespace

std::optional<affine::Grid> grid_of(const Scaling& scaling, DType dtype) {
  const auto suits = [](const OptionalTensor& x, DType wanted) {
    return !x.defined() || (x.numel() == 1 && x.dtype() == wanted && x.device().is_cpu());
  };
  if (!has_8_bits(dtype) || !suits(scaling.scale, DType::Float32) ||
      !suits(scaling.zero_point, dtype)) {
    return {};
  }
  const float scale = scaling.scale.defined() ? *scaling.scale.const_strided_data_ptr<float>() : 1;
  if (!(scale > 0 && std::isnormal(scale))) return {};
  if (!scaling.zero_point.defined()) return affine::Grid{dtype, scale};
  // `item` would launch a kernel, and a small layer reads up to five grids.
  if (dtype == DType::Int8)
    return affine::Grid{dtype, scale, *scaling.zero_point.const_strided_data_ptr<std::int8_t>()};
  return affine::Grid{dtype, scale, *scaling.zero_point.const_strided_data_ptr<std::uint8_t>()};
}

Tensor quantized(const Tensor& x, const Scaling& scaling, ElementType type, bool saturate) {
  const NoGrad no_grad;
  const DType dtype = *dtype_from(type);
  if (const auto grid = grid_of(scaling, dtype);
      grid && !is_narrow(type) && x.dtype() == DType::Float32 && x.device().is_cpu()) {
    return affine::quantize(x, *grid);
  }
  const Tensor steps =
      (x.to(scaling.scale.dtype()) / spread_over(scaling.scale, x, scaling)).to(DType::Float32);
  const auto shifted = [&](const Tensor& y) {
    return scaling.zero_point.defined() ? y + spread_over(scaling.zero_point, x, scaling) : y;
  };
  if (is_narrow(type) && is_floating_point(dtype))
    return narrowed(shifted(steps), type, {.saturate = saturate});
  if (category(dtype) != Category::Integer || element_size(dtype) > 2)
    fail(ErrorKind::DType, "levels cannot be of {}", dtype);
  const auto [least, most] = integer_range(type);
  return clamp(nan_to_num(shifted(round(steps)), {.nan = -kInfinity}), least, most).to(dtype);
}

Tensor dequantized(const Tensor& levels, const Scaling& scaling, DType dtype) {
  if (const auto grid = grid_of(scaling, levels.dtype()); grid && levels.device().is_cpu())
    return affine::dequantize({levels, *grid}).to(dtype);
  Tensor y = levels.to(DType::Float32);
  if (scaling.zero_point.defined()) y = y - spread_over(scaling.zero_point, levels, scaling);
  return (y * spread_over(scaling.scale, levels, scaling).to(DType::Float32)).to(dtype);
}

std::pair<Tensor, Scaling> dynamically_quantized(const Tensor& x) {
  const NoGrad no_grad;
  const bool is_empty = x.numel() == 0;
  const float least = is_empty ? 0 : std::min(min(x).item<float>(), 0.0F);
  const float most = is_empty ? 0 : std::max(max(x).item<float>(), 0.0F);
  const float scale = most == least ? 1 : (most - least) / 255;
  // After a NaN or an infinity, the scale carries it into every result.
  const float zero_point = std::nearbyint(std::fmin(std::fmax(-least / scale, 0.0F), 255.0F));
  const Scaling scaling{full({}, scale, {DType::Float32, Device::cpu()}),
                        full({}, zero_point, {DType::UInt8, Device::cpu()})};
  return {quantized(x.to(DType::Float32), scaling, ElementType::UInt8), scaling};
}

Tensor unpacked_levels(const Tensor& bytes, int64_t bits) {
  if (bytes.dtype() != DType::UInt8 || bytes.dim() == 0)
    fail(ErrorKind::DType, "packed levels must be rows of uint8, not {}", bytes.dtype());
  if (bits == 8) return bytes;
  if (bits != 2 && bits != 4) fail(ErrorKind::Value, "bits must be 2, 4 or 8, not {}", bits);
  std::vector<Tensor> parts;
  for (int64_t shift = 0; shift < 8; shift += bits)
    parts.push_back(bitwise_and(bitwise_right_shift(bytes, shift), (1 << bits) - 1));
  return stack(parts, -1).flatten(-2);
}

affine::Requantization requantization_of(const Call& c, std::size_t addend,
                                         std::size_t addend_scale, std::size_t result_scale) {
  return {levels_at(c, result_scale + 1, result_scale).grid,
          c.has(addend) ? levels_at(c, addend, addend_scale) : affine::Levels{},
          static_cast<float>(c.real("lowest", -kInfinity)),
          static_cast<float>(c.real("highest", kInfinity))};
}

Operators conversion_operators() {
  return {
      {"QuantizeLinear", 3, "axis block_size output_dtype precision saturate", quantize_linear},
      {"DequantizeLinear", 3, "axis block_size output_dtype", dequantize_linear},
      {"DynamicQuantizeLinear", 1, "", quantize_dynamically},
      {"com.microsoft.GatherBlockQuantized", 4, "bits=2|4|8 block_size gather_axis quantize_axis",
       gather_blocks},
      {"FusedRequantize", kAnyNumber, "", fused_requantize},
  };
}

}  // namespace wick::onnx
