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
  [[nodiscard]] Margins crops() const {
    return {dim, std::min<int64_t>(before, 0), std::min<int64_t>(after, 0)};
  }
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
  const Margins crops = margins.crops();
  const int64_t kept = crops.size_for(x);
  if (kept < 0) fail_margins(x, margins, "that crops more than there is");
  return kept == x.size(margins.dim) ? x : narrow(x, margins.dim, -crops.before, kept);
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

void check_repeatable(const Tensor& x, const Margins& margins, PadMode mode) {
  const bool wraps = mode == PadMode::Circular;
  const int64_t size = (wraps ? cropped(x, margins) : x).size(margins.dim);
  const int64_t widest = std::max(margins.before, margins.after);
  if (size == 0) fail_margins(x, margins, "there is nothing to repeat");
  if (margins.size_for(x) < 0) fail_margins(x, margins, "that crops more than there is");
  if (wraps && widest > size) fail_margins(x, margins, "it would wrap around more than once");
  if (mode == PadMode::Reflect && widest >= size)
    fail_margins(x, margins, "a reflection must be shorter than the dimension");
}

/// The part of a padded tensor that lies inside the margins.
Tensor interior(Tensor y, std::span<const Margins> all) {
  for (const auto& [dim, before, after] : all)
    y = narrow(y, dim, before, y.size(dim) - before - after);
  return y;
}

/// Calls `visit(margin, source)` with the views of each margin of `y` along one dimension, and of
/// the elements that it repeats.
void for_each_margin(const Tensor& y, const Margins& margins, PadMode mode, const auto& visit) {
  const int64_t dim = margins.dim;
  const int64_t start = margins.before;
  const int64_t end = y.size(dim) - margins.after;
  for (const bool is_first : {true, false}) {
    const int64_t length = is_first ? margins.before : margins.after;
    if (length == 0) continue;
    const int64_t repeated = mode == PadMode::Replicate ? 1 : length;
    const int64_t skipped = mode == PadMode::Reflect ? 1 : 0;
    const bool from_start = is_first != (mode == PadMode::Circular);
    visit(narrow(y, dim, is_first ? 0 : end, length),
          narrow(y, dim, from_start ? start + skipped : end - skipped - repeated, repeated));
  }
}

/// Copies `x` into the middle, and then fills the margins one dimension at a time, each from what
/// is there already. No margin may be negative.
Tensor pad_from_itself(const Tensor& x, const std::vector<Margins>& all, PadMode mode) {
  Shape shape = x.shape();
  for (const Margins& margins : all) shape[margins.dim] = margins.size_for(x);
  Tensor y = allocate_in_order_of(x, shape, x.dtype());
  launch(kernel::Copy{}, {interior(y, all)}, {x});
  for (std::size_t i = 0; i < all.size(); ++i) {
    for_each_margin(interior(y, std::span(all).subspan(i + 1)), all[i], mode,
                    [&](const Tensor& margin, const Tensor& source) {
                      launch(kernel::Copy{}, {margin},
                             {mode == PadMode::Reflect ? flip(source, all[i].dim) : source});
                    });
  }
  record(y, {x}, [all, mode](const Tensor& grad) {
    Tensor total = to(grad, accumulator_dtype(grad.dtype()), {.copy = true});
    for (std::size_t i = all.size(); i-- > 0;) {
      const int64_t dim = all[i].dim;
      for_each_margin(total, all[i], mode, [&](const Tensor& margin, const Tensor& source) {
        if (mode == PadMode::Replicate) {
          add_(source, sum(margin, dim, true));
        } else {
          add_(source, mode == PadMode::Reflect ? flip(margin, dim) : clone(margin));
        }
      });
      total = interior(total, {&all[i], 1});
    }
    return total;
  });
  return y;
}

}  // namespace

Tensor pad(const Tensor& x, const Shape& pad, const PadOptions& options) {
  const Op op("pad");
  const std::vector<Margins> all = margins_of(x, pad);
  if (options.mode == PadMode::Constant) return pad_with_value(x, all, options.value);
  if (options.value.real() != 0 || options.value.imag() != 0)
    fail(ErrorKind::Value, "only constant padding takes a value, such as {}", options.value);
  std::vector<Margins> gains;
  std::vector<Margins> crops;
  for (const Margins& margins : all) {
    check_repeatable(x, margins, options.mode);
    gains.push_back({margins.dim, margins.added_before(), margins.added_after()});
    if (margins.before < 0 || margins.after < 0) crops.push_back(margins.crops());
  }
  const auto crop = [&](const Tensor& y) {
    return crops.empty() ? y : pad_with_value(y, crops, 0);
  };
  // Only circular padding crops first, and so never repeats what was cropped.
  return options.mode == PadMode::Circular ? pad_from_itself(crop(x), gains, options.mode)
                                           : crop(pad_from_itself(x, gains, options.mode));
}

}  // namespace wick
