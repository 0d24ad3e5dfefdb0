// Rearranging
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// How padding is filled: with a constant, by reflection about the edge, by repeating the edge, or
/// by wrapping around.
enum class PadMode : std::uint8_t { Constant = 0, Reflect = 1, Replicate = 2, Circular = 3 };

struct PadOptions {
  /// What the input is padded with.
  PadMode mode = PadMode::Constant;
  /// The padding's value, in the constant mode.
  Scalar value = 0;
};

struct Im2colOptions {
  Ints dilation = 1;
  Ints padding = 0;
  Ints stride = 1;
};

struct OneHotOptions {
  /// -1 means the largest class index plus one. Finding that index synchronises with the GPU.
  std::int64_t num_classes = -1;
};

struct CombinationsOptions {
  /// The number of elements in each combination.
  std::int64_t r = 2;
  /// Whether an element may be chosen more than once.
  bool with_replacement = false;
};

/// A copy in reverse order along each of `dims`.
WICK_OP(flip, keep) Tensor flip(const Tensor& x, const Ints& dims);

/// Shifts the elements circularly by `shifts` along `dims`, or along the flattened tensor.
WICK_OP(roll, keep) Tensor roll(const Tensor& x, const Ints& shifts, const Ints& dims = {});

/// Rotates by 90 degrees `k` times, from the first of `dims` toward the second.
WICK_OP(rot90, keep) Tensor rot90(const Tensor& x, std::int64_t k = 1, const Ints& dims = {0, 1});

/// Tiles `x`. `repeats` has a count for each dimension, and extra counts at its start add leading
/// dimensions.
WICK_OP(repeat, keep) Tensor repeat(const Tensor& x, const Ints& repeats);

/// `repeat`, with a count of 1 for the leading dimensions that `dims` leaves out.
WICK_OP(tile, keep) Tensor tile(const Tensor& x, const Ints& dims);

/// Pads `x`. `pad` holds a (before, after) pair for each padded dimension, starting from the last.
/// A negative amount crops.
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

/// The one-hot encoding of int64 class indices, along a new last dimension.
WICK_OP(one_hot, keep) Tensor one_hot(const Tensor& x, const OneHotOptions& options = {});

/// `flip` along dimension 1.
WICK_OP(fliplr, keep) Tensor fliplr(const Tensor& x);

/// `flip` along dimension 0.
WICK_OP(flipud, keep) Tensor flipud(const Tensor& x);

/// Splits the channels of [N, C, ...] into `groups`, and interleaves them.
WICK_OP(channel_shuffle, keep) Tensor channel_shuffle(const Tensor& x, std::int64_t groups);

/// Each way to take one element from each vector, as a row.
WICK_OP(cartesian_prod, keep) Tensor cartesian_prod(const std::vector<Tensor>& tensors);

/// Each way to choose `r` elements of a vector, as a row.
WICK_OP(combinations, keep)
Tensor combinations(const Tensor& x, const CombinationsOptions& options = {});

}  // namespace wick
