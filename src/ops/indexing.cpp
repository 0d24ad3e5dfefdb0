#include <algorithm>

#include "ops/elementwise.hpp"

namespace wick {
namespace {

/// `length` positions along a dimension, `step` apart.
struct Stretch {
  int64_t dim;
  int64_t start;
  int64_t length;
  int64_t step = 1;
  /// For a single position, whose dimension goes away.
  bool drops_dim = false;
};

Tensor unrecorded_view(const Tensor& x, const Stretch& stretch) {
  Layout layout = impl(x).layout;
  int64_t& stride = layout.strides[stretch.dim];
  if (stretch.length > 0) layout.offset += stretch.start * stride;
  if (stretch.length > 1) stride *= stretch.step;
  layout.shape[stretch.dim] = stretch.length;
  if (stretch.drops_dim) {
    layout.shape.erase(layout.shape.begin() + stretch.dim);
    layout.strides.erase(layout.strides.begin() + stretch.dim);
  }
  return autograd::make_view(x, std::move(layout));
}

Tensor view_along(const Tensor& x, const Stretch& stretch) {
  Tensor y = unrecorded_view(x, stretch);
  record(y, {x}, [stretch, shape = x.shape()](const Tensor& grad) {
    Tensor whole = zeros(shape, {grad.dtype(), grad.device()});
    copy_(view_along(whole, stretch), grad);
    return whole;
  });
  return y;
}

Stretch stretch_of(const Slice& slice, int64_t dim, int64_t size) {
  if (slice.step <= 0)
    fail(ErrorKind::Value, "a slice's step must be positive, not {}", slice.step);
  const auto place = [size](int64_t i) {
    return std::clamp<int64_t>(i < 0 ? i + size : i, 0, size);
  };
  const int64_t start = place(slice.start.value_or(0));
  const int64_t stop = std::max(start, place(slice.stop.value_or(size)));
  return {dim, start, ceil_div(stop - start, slice.step), slice.step};
}

/// One node for all pieces, so that backward joins their gradients once.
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

Tensor as_index(const Tensor& index) {
  if (index.dtype() != DType::Int64 && index.dtype() != DType::Int32 && index.numel() > 0) {
    fail(ErrorKind::DType, "the index must be int64 or int32, not {}", index.dtype());
  }
  return to(index, DType::Int64);
}

Tensor at_least_1d(const Tensor& x) { return x.dim() == 0 ? unsqueeze(x, 0) : x; }

/// `skipped` is the dimension along which the index may be the larger.
void check_index_fits(const Tensor& index, const Tensor& x, int64_t skipped) {
  bool fits = index.dim() == x.dim();
  for (int64_t dim = 0; fits && dim < x.dim(); ++dim)
    fits = dim == skipped || index.shape()[dim] <= x.shape()[dim];
  if (!fits)
    fail(ErrorKind::Shape, "an index of {} does not fit in a tensor of {}", index.shape(),
         x.shape());
}

Tensor scatter_add_to(const Tensor& out, const Tensor& x, int64_t dim, const Tensor& index,
                      const Tensor& src) {
  dim = wrap_dim(dim, x.dim());
  check_dtype(src, x.dtype(), "src, like the input,");
  const Tensor positions = at_least_1d(as_index(index));
  Tensor terms = at_least_1d(src);
  check_index_fits(positions, at_least_1d(x), dim);
  check_index_fits(positions, terms, -1);
  for (int64_t i = 0; i < terms.dim(); ++i) {
    if (terms.size(i) != positions.size(i)) terms = narrow(terms, i, 0, positions.size(i));
  }
  if (x.numel() == 0 && positions.numel() > 0)
    fail(ErrorKind::Index, "a tensor of {} has no position to add to", x.shape());

  Tensor y = out.defined() ? out : clone(detach(x));
  const auto apart = [&](const Tensor& input) {
    return y.is_alias_of(input) || may_interfere(y, input) ? clone(detach(input)) : input;
  };
  launch(kernel::ScatterAdd{dim}, {at_least_1d(detach(y))}, {apart(positions), apart(terms)});
  record(y, {x, terms}, save(for_gradient_of(terms, positions)),
         [dim](const Tensor& grad, const Needs& needs, const Tensor& at) {
           return Gradients{grad, needs[1] ? gather(grad, dim, at) : Tensor()};
         });
  return y;
}

}  // namespace

Tensor Tensor::operator[](int64_t position) const { return wick::select(*this, 0, position); }

Tensor index(const Tensor& x, const std::vector<Index>& indices) {
  const Op op("index");
  const auto count = [&](Index::Kind kind) {
    return std::ranges::count(indices, kind, &Index::kind);
  };
  const int64_t consumed = count(Index::Kind::Position) + count(Index::Kind::Slice);
  if (consumed > x.dim())
    fail(ErrorKind::Index, "{} indices are too many for a tensor of {}", consumed, x.shape());
  if (count(Index::Kind::Ellipsis) > 1)
    fail(ErrorKind::Index, "an index can have only one ellipsis");

  Tensor y = x;
  int64_t dim = 0;
  for (const Index& entry : indices) {
    switch (entry.kind()) {
      case Index::Kind::Position: y = select(y, dim, entry.position()); break;
      case Index::Kind::NewAxis: y = unsqueeze(y, dim++); break;
      case Index::Kind::Ellipsis: dim += x.dim() - consumed; break;
      case Index::Kind::Slice: {
        const Stretch stretch = stretch_of(entry.slice(), dim, y.size(dim));
        if (stretch.length != y.size(dim)) y = view_along(y, stretch);
        ++dim;
      }
    }
  }
  return y.is_same(x) ? expand(x, x.shape()) : y;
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

std::vector<Tensor> split(const Tensor& x, int64_t split_size, int64_t dim) {
  const Op op("split");
  if (split_size >= 0 && x.size(dim) == 0) return {narrow(x, dim, 0, 0)};
  if (split_size < 1) fail(ErrorKind::Value, "the split size must be positive, not {}", split_size);
  Shape lengths = Shape::filled(x.size(dim) / split_size, split_size);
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
  std::vector<Tensor> empties(chunks, narrow(x, dim, 0, 0));
  return empties;
}

std::vector<Tensor> unbind(const Tensor& x, int64_t dim) {
  const Op op("unbind");
  return pieces_of(x, dim, Shape::filled(x.size(dim), 1), true);
}

Tensor index_select(const Tensor& x, int64_t dim, const Tensor& index) {
  const Op op("index_select");
  dim = wrap_dim(dim, x.dim());
  if (index.dim() > 1) fail(ErrorKind::Shape, "the index must be 1-d, not {}", index.shape());
  if (x.dim() == 0) return gather(x, 0, reshape(index, {}));
  Shape along = Shape::filled(x.dim(), 1);
  Shape shape = x.shape();
  along[dim] = index.numel();
  shape[dim] = index.numel();
  return gather(x, dim, expand(reshape(as_index(index), along), shape));
}

Tensor gather(const Tensor& x, int64_t dim, const Tensor& index) {
  const Op op("gather");
  dim = wrap_dim(dim, x.dim());
  if (index.dim() == 0) return squeeze(gather(x, dim, unsqueeze(index, 0)));
  const Tensor source = at_least_1d(x);
  const Tensor positions = as_index(index);
  if (index.numel() == 0) {
    // Nothing is read, so any shape will do. The result is still a function of x.
    return reshape(clone(narrow(flatten(source), 0, 0, 0)), index.shape());
  }
  check_index_fits(positions, source, dim);
  Tensor y = allocate(index.shape(), x.dtype(), x.device());
  launch(kernel::Gather{dim}, {y}, {source, positions});
  record(y, {source}, save(positions),
         [dim, shape = source.shape()](const Tensor& grad, const Tensor& at) {
           return scatter_add_(zeros(shape, {grad.dtype(), grad.device()}), dim, at, grad);
         });
  return y;
}

Tensor scatter_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& src) {
  const Op op("scatter_add");
  WICK_AUTOCAST(scatter_add, x, dim, index, src);
  return scatter_add_to(kNoTensor, x, dim, index, src);
}

Tensor scatter_add_(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& src) {
  const Op op("scatter_add_");
  const auto apply = [&](const Tensor& out, const Tensor& input, const Operand& terms) {
    return scatter_add_to(out, input, dim, index, tensor_in(terms));
  };
  return in_place(Keeps::Nothing, apply, x, Operand(src));
}

}  // namespace wick
