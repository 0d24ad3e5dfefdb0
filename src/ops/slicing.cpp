// The views of a range of positions along a dimension, such as `select`, `narrow` and `split`.
#include "ops/slicing.hpp"

#include <algorithm>

#include "autograd/history.hpp"
#include "ops/positions.hpp"

namespace wick {
namespace {

/// `length` positions along a dimension, `step` apart.
struct DimRange {
  int64_t dim;
  int64_t start;
  int64_t length;
  int64_t step = 1;
  /// Removes the dimension from the view, as `select` does. `length` is then 1.
  bool drops_dim = false;
};

Tensor unrecorded_view(const Tensor& x, const DimRange& range) {
  Layout layout = impl(x).layout;
  int64_t& stride = layout.strides[range.dim];
  if (range.length > 0) layout.offset += range.start * stride;
  if (range.length > 1) stride *= range.step;
  layout.shape[range.dim] = range.length;
  if (range.drops_dim) {
    layout.shape.erase(layout.shape.begin() + range.dim);
    layout.strides.erase(layout.strides.begin() + range.dim);
  }
  return autograd::make_view(x, std::move(layout));
}

Tensor view_along(const Tensor& x, const DimRange& range) {
  Tensor y = unrecorded_view(x, range);
  record(y, {x}, [range, shape = x.shape()](const Tensor& grad) {
    Tensor whole = zeros_for(shape, grad);
    copy_(view_along(whole, range), grad);
    return whole;
  });
  record_partial_read(y, [range](const Tensor& total, const Tensor& grad, const Gradients&) {
    add_(view_along(total, range), grad);
  });
  return y;
}

DimRange range_of(const Slice& slice, int64_t dim, int64_t size) {
  if (slice.step <= 0)
    fail(ErrorKind::Value, "a slice's step must be positive, not {}", slice.step);
  const auto place = [size](int64_t i) {
    return std::clamp<int64_t>(i < 0 ? i + size : i, 0, size);
  };
  const int64_t start = place(slice.start.value_or(0));
  const int64_t stop = std::max(start, place(slice.stop.value_or(size)));
  return {dim, start, ceil_div(stop - start, slice.step), slice.step};
}

/// Splits `x` into views. They share one autograd node, so that backward concatenates their
/// gradients once.
std::vector<Tensor> pieces_of(const Tensor& x, int64_t dim, const Shape& lengths, bool drops_dim) {
  dim = wrap_dim(dim, x.dim());
  std::vector<Tensor> pieces;
  int64_t start = 0;
  for (const int64_t length : lengths) {
    pieces.push_back(
        unrecorded_view(x, {dim, std::exchange(start, start + length), length, 1, drops_dim}));
  }
  if (is_recorded({x})) {
    const TensorRef input = x;
    record_node(running_op(), std::vector<TensorRef>(pieces.begin(), pieces.end()), {&input, 1}, {},
                [dim, drops_dim](const Gradients& grads, const Needs&, const Gradients&) {
                  return Gradients{drops_dim ? stack(grads, dim) : cat(grads, dim)};
                });
  }
  return pieces;
}

}  // namespace

Tensor Tensor::operator[](int64_t position) const { return wick::select(*this, 0, position); }

Shape equal_pieces(int64_t count, int64_t length) {
  // An empty or broadcast tensor can have any size, so its memory does not bound the count.
  constexpr int64_t kMostPieces = int64_t{1} << 30;
  if (count > kMostPieces)
    fail(ErrorKind::Value, "{} pieces are too many: the most is {}", count, kMostPieces);
  return Shape::filled(count, length);
}

Tensor sliced(const Tensor& x, int64_t dim, const Slice& slice) {
  const DimRange range = range_of(slice, dim, x.size(dim));
  return range.length == x.size(dim) ? x : view_along(x, range);
}

Tensor select(const Tensor& x, int64_t dim, int64_t index) {
  const Op op("select");
  const int64_t size = x.size(dim);
  if (index < -size || index >= size) {
    fail(ErrorKind::Index, "index {} is out of range for dimension {} of {}", index, dim,
         x.shape());
  }
  return view_along(x, {wrap_dim(dim, x.dim()), index < 0 ? index + size : index, 1, 1, true});
}

Tensor narrow(const Tensor& x, int64_t dim, int64_t start, int64_t length) {
  const Op op("narrow");
  const int64_t size = x.size(dim);
  const int64_t first = start < 0 ? start + size : start;
  if (first < 0 || length < 0 || length > size - first) {
    fail(ErrorKind::Index, "{} positions from {} are out of range for dimension {} of {}", length,
         start, dim, x.shape());
  }
  return view_along(x, {wrap_dim(dim, x.dim()), first, length});
}

Tensor slice(const Tensor& x, int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end,
             int64_t step) {
  const Op op("slice");
  const int64_t size = x.size(dim);
  return view_along(x, range_of(Slice(start, end, step), wrap_dim(dim, x.dim()), size));
}

std::vector<Tensor> split(const Tensor& x, int64_t split_size, int64_t dim) {
  const Op op("split");
  if (split_size >= 0 && x.size(dim) == 0) return {narrow(x, dim, 0, 0)};
  if (split_size < 1) fail(ErrorKind::Value, "the split size must be positive, not {}", split_size);
  Shape lengths = equal_pieces(x.size(dim) / split_size, split_size);
  if (x.size(dim) % split_size != 0) lengths.push_back(x.size(dim) % split_size);
  return pieces_of(x, dim, lengths, false);
}

std::vector<Tensor> split_with_sizes(const Tensor& x, const Shape& split_sizes, int64_t dim) {
  const Op op("split_with_sizes");
  int64_t total = 0;
  for (const int64_t size : split_sizes) total = checked_add(total, size);
  if (total != x.size(dim) || std::ranges::any_of(split_sizes, [](int64_t n) { return n < 0; })) {
    fail(ErrorKind::Shape, "the sizes {} do not divide up dimension {} of {}", split_sizes, dim,
         x.shape());
  }
  return pieces_of(x, dim, split_sizes, false);
}

std::vector<Tensor> chunk(const Tensor& x, int64_t chunks, int64_t dim) {
  const Op op("chunk");
  if (chunks < 1) fail(ErrorKind::Value, "the number of chunks must be positive, not {}", chunks);
  if (x.size(dim) > 0) return split(x, ceil_div(x.size(dim), chunks), dim);
  return pieces_of(x, dim, equal_pieces(chunks, 0), false);
}

std::vector<Tensor> unbind(const Tensor& x, int64_t dim) {
  const Op op("unbind");
  return pieces_of(x, dim, equal_pieces(x.size(dim), 1), true);
}

}  // namespace wick
