#include <algorithm>

#include "ops/dimensions.hpp"

namespace wick {
namespace {

/// The padding at the two ends of a dimension. A negative margin crops.
struct Margins {
  int64_t dim;
  int64_t before;
  int64_t after;

  [[nodiscard]] int64_t added_before() const { return std::max<int64_t>(before, 0); }
  [[nodiscard]] int64_t added_after() const { return std::max<int64_t>(after, 0); }
  [[nodiscard]] int64_t size_for(const Tensor& x) const {
    return checked_add(checked_add(x.size(dim), before), after);
  }
};

std::vector<Margins> margins_of(const Tensor& x, const Shape& pairs) {
  if (pairs.size() % 2 != 0 || std::ssize(pairs) > 2 * x.dim()) {
    fail(ErrorKind::Value, "the padding {} must be pairs, at most one for each dimension of {}",
         pairs, x.shape());
  }
  std::vector<Margins> margins;
  for (int64_t i = 0; i < std::ssize(pairs); i += 2) {
    if (pairs[i] != 0 || pairs[i + 1] != 0)
      margins.push_back({x.dim() - 1 - i / 2, pairs[i], pairs[i + 1]});
  }
  return margins;
}

[[noreturn]] void fail_margins(const Tensor& x, const Margins& margins, const char* reason) {
  fail(ErrorKind::Shape, "cannot pad dimension {} of {} by {} and {}: {}", margins.dim, x.shape(),
       margins.before, margins.after, reason);
}

/// Removes what negative margins crop from `x`.
Tensor cropped(const Tensor& x, const Margins& margins) {
  const Margins losses{margins.dim, std::min<int64_t>(margins.before, 0),
                       std::min<int64_t>(margins.after, 0)};
  const int64_t kept = losses.size_for(x);
  if (kept < 0) fail_margins(x, margins, "that crops more than there is");
  return kept == x.size(margins.dim) ? x : narrow(x, margins.dim, -losses.before, kept);
}

Tensor pad_with_value(const Tensor& x, const std::vector<Margins>& all, const Scalar& value) {
  check_fits(value, x.dtype());
  Tensor kept = detach(x);
  Shape shape = x.shape();
  for (const Margins& margins : all) {
    shape[margins.dim] = margins.size_for(x);
    kept = cropped(kept, margins);
  }
  Tensor y = allocate_in_order_of(x, shape, x.dtype());
  Tensor inside = y;
  for (const Margins& margins : all) {
    const std::vector<Tensor> parts = split_with_sizes(
        inside, {margins.added_before(), kept.size(margins.dim), margins.added_after()},
        margins.dim);
    fill_(parts[0], value);
    fill_(parts[2], value);
    inside = parts[1];
  }
  copy_(inside, kept);
  record(y, {x}, [all](const Tensor& grad) {
    std::vector<Margins> undone;
    for (const auto& [dim, before, after] : all) undone.push_back({dim, -before, -after});
    return pad_with_value(grad, undone, 0);
  });
  return y;
}

Tensor pad_from_itself(const Tensor& input, const Margins& margins, PadMode mode) {
  // Only circular padding crops first, and so never repeats what was cropped.
  const bool wraps = mode == PadMode::Circular;
  const Tensor x = wraps ? cropped(input, margins) : input;
  const int64_t size = x.size(margins.dim);
  const int64_t length = margins.size_for(input);
  const int64_t widest = std::max(margins.before, margins.after);
  if (size == 0) fail_margins(input, margins, "there is nothing to repeat");
  if (length < 0) fail_margins(input, margins, "that crops more than there is");
  if (wraps && widest > size) fail_margins(input, margins, "it would wrap around more than once");
  if (mode == PadMode::Reflect && widest >= size)
    fail_margins(input, margins, "a reflection must be shorter than the dimension");

  Tensor places =
      arange(length, {.device = x.device()}) - (wraps ? margins.added_before() : margins.before);
  if (mode == PadMode::Reflect) {
    places = size - 1 - abs(size - 1 - abs(places));
  } else {
    places = wraps ? places % size : clamp(places, 0, size - 1);
  }
  return select_in_order(x, margins.dim, places);
}

}  // namespace

Tensor pad(const Tensor& x, const Shape& pad, const PadOptions& options) {
  const Op op("pad");
  const std::vector<Margins> all = margins_of(x, pad);
  if (options.mode == PadMode::Constant) return pad_with_value(x, all, options.value);
  if (options.value.real() != 0 || options.value.imag() != 0)
    fail(ErrorKind::Value, "only constant padding takes a value, such as {}", options.value);
  Tensor y = all.empty() ? clone(x) : x;
  for (const Margins& margins : all) y = pad_from_itself(y, margins, options.mode);
  return y;
}

}  // namespace wick
