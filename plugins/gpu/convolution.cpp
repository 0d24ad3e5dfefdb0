// Translates a `Conv` kernel into cuDNN calls. It repacks the weight as channels-last, splits a
// batch that exceeds cuDNN's 32-bit limits, and runs the epilogue as a separate kernel.
#include "gpu/convolution.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "gpu/staging.hpp"

namespace wick::gpu {
namespace {

using Pass = kernel::Conv::Pass;

bool has_strides(const View& x, Sizes strides) {
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    if (x.sizes[dim] != 1 && x.strides[dim] != strides[dim]) return false;
  }
  return true;
}

/// How many images one call can take.
int64_t images_at_once(const kernel::Conv& conv, const View& x, const View& w, const View& y) {
  const int64_t most = driver::most_convolution_elements();
  const int64_t image = std::max(x.count, y.count) / x.sizes[0];
  if (std::max(image, w.count) > most) {
    fail(ErrorKind::Shape, "cuDNN takes {} elements at most, but {} has {}", most,
         w.count > most ? "the weight" : "one image", w.count > most ? w.count : image);
  }
  for (const kernel::Window& window : conv.windows) {
    const int64_t largest = std::max({window.stride, window.padding, window.dilation});
    if (largest > INT32_MAX) {
      fail(ErrorKind::Value, "cuDNN takes a stride, padding or dilation of {} at most, not {}",
           INT32_MAX, largest);
    }
  }
  // A multiple of 16 images keeps every piece as well aligned as the first.
  const int64_t fitting = most / image;
  return fitting >= x.sizes[0] || fitting < 16 ? fitting : fitting / 16 * 16;
}

Convolution translate(const kernel::Conv& conv, const View& x, const View& w, const View& y,
                      int64_t first, int64_t images, bool has_tf32) {
  const auto start = [&](const View& batch) {
    return batch.data + first * (batch.count / batch.sizes[0]) * element_size(batch.dtype);
  };
  const auto layout = [&](const View& batch) {
    return channels_last_layout(std::array{images, batch.sizes[1], batch.sizes[2], batch.sizes[3]},
                                start(batch));
  };
  const auto& [down, across] = conv.windows;
  return {{conv.pass,
           x.dtype,
           x.dtype == DType::Float32 && has_tf32 && host().switches->cudnn_tf32,
           layout(x),
           channels_last_layout(w.sizes, w.data),
           layout(y),
           {down.padding, across.padding},
           {down.stride, across.stride},
           {down.dilation, across.dilation}},
          start(x),
          w.data,
          start(y)};
}

/// `w` must be channels-last. For the weight's gradient, the pieces' results are added up in `w`.
void convolve_in_pieces(Queue& queue, const kernel::Conv& conv, const View& x, const View& w,
                        const View& y) {
  const int64_t batch = x.sizes[0];
  const bool has_tf32 = driver::capability(queue.stream().device) >= driver::kAmpere;
  const int64_t piece = images_at_once(conv, x, w, y);
  const bool adds_up = conv.pass == Pass::WeightGrad && piece < batch;
  const View share = adds_up ? scratch_like(queue, w, w.strides) : w;
  for (int64_t first = 0; first < batch; first += piece) {
    const int64_t images = std::min(piece, batch - first);
    driver::convolve(queue, translate(conv, x, first == 0 ? w : share, y, first, images, has_tf32));
    if (adds_up && first > 0) run_epilogue(queue, w, w, {}, share, {});
  }
}

void check_card_takes(DType dtype, int device) {
  const int capability = driver::capability(device);
  if (dtype != DType::BFloat16 || capability >= driver::kAmpere) return;
  fail(ErrorKind::DType,
       "a bfloat16 convolution needs a GPU of compute capability 8.0 or later, but the {} has "
       "{}.{}: use float16 or float32",
       driver::device_name(device), capability / 10, capability % 10);
}

}  // namespace

void run(Queue& queue, const kernel::Conv& conv, const Operands& operands) {
  const bool for_weight = conv.pass == Pass::WeightGrad;
  const View& x = conv.pass == Pass::InputGrad ? operands.out() : operands.in(0);
  const View& weight = for_weight ? operands.out() : operands.in(1);
  const View& y = conv.pass == Pass::Forward ? operands.out() : operands.in(for_weight ? 1 : 0);
  check_card_takes(x.dtype, queue.stream().device);

  const std::array strides = channels_last_layout(weight.sizes, nullptr).strides;
  const bool repacks = !has_strides(weight, strides);
  const View w = repacks ? scratch_like(queue, weight, strides) : weight;
  if (repacks && !for_weight) copy(queue, w, weight);
  convolve_in_pieces(queue, conv, x, w, y);
  if (repacks && for_weight) copy(queue, weight, w);

  if (for_weight) return;
  const View& result = operands.out();
  const std::array<int64_t, 3> sizes{result.sizes[1], 1, 1};
  const std::array<int64_t, 3> steps{1, 0, 0};
  const View& bias = operands.in(2);
  run_epilogue(queue, result, result, bias.present ? reshaped(bias, sizes, steps) : bias,
               operands.in(3), conv.activation);
}

}  // namespace wick::gpu
