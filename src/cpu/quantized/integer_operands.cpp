// im2col for the rows of an integer product's A, and the packing of its B.
#include "cpu/quantized/integer_operands.hpp"

#include <cstring>
#include <utility>

#include "cpu/images.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu {
namespace {

using kernel::View;
using Byte = std::uint8_t;

int64_t from_end(Sizes sizes, std::size_t place) { return sizes[sizes.size() - place]; }

/// The offset of a batch's matrix, counted in row-major order.
int64_t matrix_offset(const View& view, int64_t matrix) {
  int64_t offset = 0;
  for (std::size_t dim = view.sizes.size() - 2; dim-- > 0; matrix /= view.sizes[dim])
    offset += matrix % view.sizes[dim] * view.strides[dim];
  return offset;
}

/// Copies from one to two pieces' worth of bytes, as two pieces that may overlap.
template <int64_t Piece>
void copy_both_ends(Byte* to, const Byte* from, int64_t count) {
  std::memcpy(to, from, Piece);
  std::memcpy(to + count - Piece, from + count - Piece, Piece);
}

/// In a first layer, a patch's runs have 9 or 21 bytes, which take less time to move than a call.
void copy_run(Byte* to, const Byte* from, int64_t count) {
  if (count < 8 || count > 32) {
    std::memcpy(to, from, count);
  } else {
    count < 16 ? copy_both_ends<8>(to, from, count) : copy_both_ends<16>(to, from, count);
  }
}

/// B's levels are signed, so a uint8 B has its sign bits flipped.
std::int8_t signed_level(Byte level, DType dtype) {
  return static_cast<std::int8_t>(level ^ sign_flip(dtype) ^ 0x80U);
}

}  // namespace

IntegerOperands::IntegerOperands(const kernel::IntegerProduct& product,
                                 const kernel::Operands& operands)
    : product(product),
      a(operands.in(0)),
      b(operands.in(1)),
      rows(product.windows ? operands.out().count / b.sizes[0] : from_end(a.sizes, 2)),
      columns(product.windows ? b.sizes[0] / product.groups : from_end(b.sizes, 1)),
      depth(product.windows ? b.count / b.sizes[0] : from_end(a.sizes, 1)),
      matrices(operands.out().count / (rows * columns)),
      y_(operands.out()) {}

template <class Visit>
void IntegerOperands::for_each_patch(int64_t first, int64_t count, const Visit& visit) const {
  const auto& [down, across] = *product.windows;
  const Images<Byte> output(y_);
  int64_t column = first % output.width;
  int64_t row = first / output.width % output.height;
  int64_t image = first / output.width / output.height;
  for (int64_t i = 0; i < count; ++i) {
    visit(i, image, row * down.stride - down.padding, column * across.stride - across.padding);
    if (++column < output.width) continue;
    column = 0;
    if (++row < output.height) continue;
    row = 0;
    ++image;
  }
}

void IntegerOperands::gather(Byte* to, int64_t stride, int64_t matrix, int64_t first,
                             int64_t count) const {
  if (!product.windows) {
    const int64_t step = from_end(a.strides, 1);
    for (int64_t i = 0; i < count && depth > 0; ++i, to += stride) {
      const Byte* from = a.as<Byte>() + matrix_offset(a, matrix) + (first + i) * stride_in_place();
      if (step == 1) std::memcpy(to, from, depth);
      for (int64_t k = 0; step != 1 && k < depth; ++k) to[k] = from[k * step];
    }
    return;
  }
  const kernel::Window down = (*product.windows)[0];
  const kernel::Window across = (*product.windows)[1];
  const Images<const Byte> x(a);
  const int64_t channels = b.sizes[1];
  const int64_t run = across.size * channels;
  const bool taps_adjoin = across.dilation == 1 && matrices == 1;
  const auto zero = static_cast<Byte>(product.a.zero_point);
  for_each_patch(first, count, [=](int64_t i, int64_t image, int64_t top, int64_t left) {
    const bool is_one_run = taps_adjoin && left >= 0 && left + across.size <= x.width;
    for (int64_t r = 0; r < down.size; ++r) {
      Byte* taps = to + i * stride + r * run;
      const int64_t row = top + r * down.dilation;
      const bool has_row = row >= 0 && row < x.height;
      if (has_row && is_one_run) {
        copy_run(taps, x.pixel(image, row, left), run);
        continue;
      }
      for (int64_t c = 0; c < across.size; ++c, taps += channels) {
        const int64_t column = left + c * across.dilation;
        if (has_row && column >= 0 && column < x.width) {
          copy_run(taps, x.pixel(image, row, column) + matrix * channels, channels);
        } else {
          std::memset(taps, zero, channels);
        }
      }
    }
  });
}

void IntegerOperands::list_sources(const Byte** to, int64_t first, int64_t count,
                                   const Byte* outside) const {
  const kernel::Window down = (*product.windows)[0];
  const kernel::Window across = (*product.windows)[1];
  const Images<const Byte> x(a);
  const int64_t taps = depth;
  const int64_t step = std::min(across.stride, x.width) * x.channels;
  const int64_t last_left = x.width - 1 - (across.size - 1) * across.dilation;
  const int64_t last_top = x.height - 1 - (down.size - 1) * down.dilation;
  for_each_patch(first, count, [&](int64_t i, int64_t image, int64_t top, int64_t left) {
    // Away from the edges, a patch is the one before it, moved along.
    if (i > 0 && left >= across.stride && left <= last_left && top >= 0 && top <= last_top) {
      const Byte* const* __restrict before = to - taps;
      const Byte** __restrict own = std::exchange(to, to + taps);
      for (int64_t tap = 0; tap < taps; ++tap) own[tap] = before[tap] + step;
      return;
    }
    for (int64_t r = 0, row = top; r < down.size; ++r, row += down.dilation) {
      for (int64_t c = 0, column = left; c < across.size; ++c, column += across.dilation) {
        const bool is_inside = row >= 0 && row < x.height && column >= 0 && column < x.width;
        *to++ = is_inside ? x.pixel(image, row, column) : outside;
      }
    }
  });
}

const Byte* IntegerOperands::rows_in_place(int64_t matrix) const {
  if (depth == 0) return nullptr;
  if (!product.windows)
    return from_end(a.strides, 1) == 1 ? a.as<Byte>() + matrix_offset(a, matrix) : nullptr;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const kernel::Window& window = (*product.windows)[axis];
    if (window.size != 1 || window.stride != 1 || window.padding != 0 ||
        a.sizes[axis + 2] != y_.sizes[axis + 2]) {
      return nullptr;
    }
  }
  return a.as<Byte>() + matrix * depth;
}

int64_t IntegerOperands::stride_in_place() const {
  return product.windows ? a.sizes[1] : from_end(a.strides, 2);
}

std::vector<int64_t> IntegerOperands::depth_offsets() const {
  std::vector<int64_t> offsets(depth);
  for (int64_t k = 0; k < depth; ++k) {
    if (product.windows) {
      const int64_t tap = k / b.sizes[1];
      offsets[k] = tap / b.sizes[3] * b.strides[2] + tap % b.sizes[3] * b.strides[3] +
                   k % b.sizes[1] * b.strides[1];
    } else {
      offsets[k] = k * from_end(b.strides, 2);
    }
  }
  return offsets;
}

Pack IntegerOperands::packed(bool may_cache, const Shape& tag, int64_t bytes,
                             const std::function<void(std::byte*)>& fill) const {
  if (Pack cached = may_cache ? cached_pack(b, tag, bytes, fill) : nullptr) return cached;
  auto pack = std::make_shared<const Buffer<std::byte>>(bytes);
  fill(pack->data());
  return pack;
}

Pack IntegerOperands::packed_panels(const IntegerKernel& kernel) const {
  const int64_t width = kernel.panel_columns;
  const int64_t panels = ceil_div(columns, width);
  const int64_t panel_bytes = round_up(depth, kernel.depth) * width;
  const int64_t all_panels = matrices * panels;
  const int64_t column_stride = product.windows ? b.strides[0] : from_end(b.strides, 1);
  const auto fill = [&](std::byte* pack) {
    const std::vector<int64_t> offsets = depth_offsets();
    auto* all_sums = reinterpret_cast<std::uint32_t*>(pack + all_panels * panel_bytes);
    parallel_for(all_panels, grain_for(4 * panel_bytes), [&](int64_t begin, int64_t end) {
      std::memset(pack + begin * panel_bytes, 0, (end - begin) * panel_bytes);
      std::fill(all_sums + begin * width, all_sums + end * width, 0);
      const int64_t word = kernel.depth;
      const DType dtype = b.dtype;
      for (int64_t panel = begin; panel < end; ++panel) {
        const int64_t matrix = panel / panels;
        const int64_t first = panel % panels * width;
        const int64_t count = std::min(width, columns - first);
        const int64_t start =
            product.windows ? matrix * columns * column_stride : matrix_offset(b, matrix);
        std::uint32_t* __restrict sums = all_sums + panel * width;
        for (int64_t k = 0; k < depth; ++k) {
          const Byte* from = b.as<Byte>() + start + first * column_stride + offsets[k];
          auto* __restrict to = reinterpret_cast<std::int8_t*>(pack) + panel * panel_bytes +
                                k / word * word * width + k % word;
          for (int64_t n = 0; n < count; ++n) {
            to[n * word] = signed_level(from[n * column_stride], dtype);
            sums[n] += static_cast<std::uint32_t>(std::int32_t{to[n * word]});
          }
        }
      }
    });
  };
  return packed(product.b_is_weight, {-1, matrices, static_cast<int64_t>(b.dtype)},
                checked_mul(all_panels, panel_bytes + 4 * width), fill);
}

Pack IntegerOperands::packed_filter(const std::vector<std::int32_t>& zero_points) const {
  const auto fill = [&](std::byte* pack) {
    auto* weights = reinterpret_cast<std::int32_t*>(pack);
    const std::vector<int64_t> offsets = depth_offsets();
    for (int64_t channel = 0; channel < matrices; ++channel) {
      int64_t sum = 0;
      for (int64_t tap = 0; tap < depth; ++tap) {
        const Byte level = b.as<Byte>()[channel * b.strides[0] + offsets[tap]];
        weights[tap * matrices + channel] = signed_level(level, b.dtype) - zero_points[channel];
        sum += weights[tap * matrices + channel];
      }
      weights[depth * matrices + channel] = static_cast<std::int32_t>(sum);
    }
  };
  // The cache knows nothing of the zero points, but its tag can hold one that all channels share.
  const bool shares_zero_point =
      std::equal(zero_points.begin() + 1, zero_points.begin() + matrices, zero_points.begin());
  return packed(product.b_is_weight && shares_zero_point,
                {-2, zero_points[0], static_cast<int64_t>(b.dtype)},
                checked_mul(4 * matrices, depth + 1), fill);
}

}  // namespace wick::cpu
