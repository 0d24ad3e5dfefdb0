// Rearranging
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// What padding holds: one value, a mirror image without the edge, the edge, or the other end.
enum class PadMode : std::uint8_t { Constant = 0, Reflect = 1, Replicate = 2, Circular = 3 };

struct PadOptions {
  PadMode mode = PadMode::Constant;
  Scalar value = 0;
};

struct Im2colOptions {
  Ints dilation = 1;
  Ints padding = 0;
  Ints stride = 1;
};

struct OneHotOptions {
  /// -1 is one more than the largest class, which waits for a GPU.
  std::int64_t num_classes = -1;
};

/// A copy in reverse order along each of `dims`.
WICK_OP(flip, keep) Tensor flip(const Tensor& x, const Ints& dims);

/// Moves the elements `shifts` places along `dims`, or along the flattened tensor. What passes the
/// end comes back at the start.
WICK_OP(roll, keep) Tensor roll(const Tensor& x, const Ints& shifts, const Ints& dims = {});

/// Makes `k` quarter turns, from the first of `dims` toward the second.
WICK_OP(rot90, keep) Tensor rot90(const Tensor& x, std::int64_t k = 1, const Ints& dims = {0, 1});

/// Copies of `x` side by side. `repeats` has a count for each dimension, and may start with more.
WICK_OP(repeat, keep) Tensor repeat(const Tensor& x, const Ints& repeats);

/// `repeat`, with a count of 1 for the leading dimensions that `dims` leaves out.
WICK_OP(tile, keep) Tensor tile(const Tensor& x, const Ints& dims);

/// `pad` holds pairs, from the last dimension backward: what to add before it and after it. A
/// negative number crops.
WICK_OP(pad, keep) Tensor pad(const Tensor& x, const Shape& pad, const PadOptions& options = {});

/// From [..., C * r * r, H, W] to [..., C, H * r, W * r].
WICK_OP(pixel_shuffle, keep) Tensor pixel_shuffle(const Tensor& x, std::int64_t upscale_factor);

/// From [..., C, H * r, W * r] to [..., C * r * r, H, W].
WICK_OP(pixel_unshuffle, keep)
Tensor pixel_unshuffle(const Tensor& x, std::int64_t downscale_factor);

/// The patches of [N, C, H, W] or [C, H, W], as the columns of [N, C * kH * kW, L]. It is PyTorch's
/// `nn.functional.unfold`.
WICK_OP(im2col, keep)
Tensor im2col(const Tensor& x, const Ints& kernel_size, const Im2colOptions& options = {});

/// Gives int64 class numbers a last dimension, with 1 at each number and 0 elsewhere.
WICK_OP(one_hot, keep) Tensor one_hot(const Tensor& x, const OneHotOptions& options = {});

}  // namespace wick
