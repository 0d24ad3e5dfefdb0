// NumPy's basic and advanced indexing, `x[...]`, for reading and writing.
#include <algorithm>

#include "ops/elementwise.hpp"
#include "ops/positions.hpp"
#include "ops/slicing.hpp"

namespace wick {
namespace {

bool is_mask(const Index& entry) {
  return entry.tensor() != nullptr && entry.tensor()->dtype() == DType::Bool;
}

int64_t dims_taken_by(const Index& entry) {
  if (is_mask(entry)) return entry.tensor()->dim();
  return entry.kind() == Index::Kind::NewAxis || entry.kind() == Index::Kind::Ellipsis ? 0 : 1;
}

/// Applies a subscript in two steps. Basic indexing gives a view, and advanced indexing then
/// selects from it with the index tensors, which broadcast together.
class Subscript {
 public:
  Subscript(const Tensor& x, const std::vector<Index>& indices) : view_(x) {
    int64_t taken = 0;
    for (const Index& entry : indices) taken += dims_taken_by(entry);
    if (taken > x.dim())
      fail(ErrorKind::Index, "{} indices are too many for a tensor of {}", taken, x.shape());
    if (std::ranges::count(indices, Index::Kind::Ellipsis, &Index::kind) > 1)
      fail(ErrorKind::Index, "an index can have only one ellipsis");
    int64_t dim = 0;
    for (const Index& entry : indices) {
      switch (entry.kind()) {
        case Index::Kind::Position: view_ = select(view_, dim, entry.position()); break;
        case Index::Kind::NewAxis: view_ = unsqueeze(view_, dim++); break;
        case Index::Kind::Ellipsis: dim += x.dim() - taken; break;
        case Index::Kind::Slice: view_ = sliced(view_, dim++, entry.slice()); break;
        case Index::Kind::Tensor: dim += add_tensor(*entry.tensor(), dim);
      }
    }
  }

  [[nodiscard]] const Tensor& view() const { return view_; }
  [[nodiscard]] bool has_tensors() const { return !lists_.empty(); }

  /// If the only index tensor is a mask, returns it shaped to broadcast to the view. Otherwise the
  /// result is undefined.
  [[nodiscard]] Tensor lone_mask() const {
    if (lists_.size() != 1 || lists_[0].tensor.dtype() != DType::Bool) return {};
    Shape shape = lists_[0].tensor.shape();
    while (std::ssize(shape) < view_.dim() - lists_[0].dim) shape.push_back(1);
    return reshape(lists_[0].tensor, shape);
  }

  /// The view with its indexed dimensions moved together (`arranged`) and flattened into `dim`
  /// (`lines`), and the positions to take along `dim`.
  struct Merged {
    Tensor arranged;
    Tensor lines;
    int64_t dim;
    Tensor positions;
    /// The shape of the result.
    Shape shape;
  };

  [[nodiscard]] Merged merge(bool writes) const {
    Shape dims;
    for (const List& list : lists_) {
      for (int64_t i = 0; i < list.dims; ++i) dims.push_back(list.dim + i);
    }
    const int64_t count = std::ssize(dims);
    // As in NumPy, indexed dimensions that are not adjacent move to the front.
    const int64_t first = dims.back() - dims[0] + 1 == count ? dims[0] : 0;
    Shape places;
    for (int64_t i = 0; i < count; ++i) places.push_back(first + i);
    const Tensor arranged = movedim(view_, dims, places);
    const Tensor positions = joint_positions(writes);
    const Shape shape = spliced(arranged.shape(), first, first + count, positions.shape());
    return {arranged, flatten(arranged, first, first + count - 1), first, flatten(positions),
            shape};
  }

 private:
  struct List {
    Tensor tensor;
    int64_t dim;
    int64_t dims;
  };

  /// Adds an index tensor at `dim`, and returns how many dimensions of the view it covers.
  int64_t add_tensor(const Tensor& given, int64_t dim) {
    const bool masks = given.dtype() == DType::Bool;
    if (given.dim() == 0 && !masks) {
      view_ = select(view_, dim, as_index(given).item<int64_t>());
      return 0;
    }
    if (given.dim() == 0) view_ = unsqueeze(view_, dim);
    const Tensor tensor = at_least_1d(given.device().is_cpu() ? to(given, view_.device()) : given);
    if (masks && tensor.shape() != Shape(Sizes(view_.shape()).subspan(dim, tensor.dim()))) {
      fail(ErrorKind::Index, "a mask of {} does not match {} from dimension {} on", tensor.shape(),
           view_.shape(), dim);
    }
    lists_.push_back({tensor, dim, masks ? tensor.dim() : 1});
    return lists_.back().dims;
  }

  [[nodiscard]] Tensor joint_positions(bool writes) const {
    Tensor joint;
    Tensor in_range;
    for (const List& list : lists_) {
      const bool masks = list.tensor.dtype() == DType::Bool;
      const int64_t size = masks ? list.tensor.numel() : view_.size(list.dim);
      Tensor own = masks ? true_positions(list.tensor) : wrap_negative(list.tensor, size);
      // Once flattened, an index that is out of range could look valid. This gather reports it
      // first.
      if (!masks && lists_.size() > 1) {
        const Tensor given = own;
        own = reshape(gather(positions_below(size, own), 0, flatten(own)), own.shape());
        if (writes && !own.device().is_cpu())
          in_range = in_range.defined() ? logical_and(in_range, own == given) : own == given;
      }
      joint = joint.defined() ? add(own, joint, {.alpha = size}) : own;
    }
    // A GPU goes on after a bad index, with 0 in its place. A position of -1 stops the write.
    return in_range.defined() ? where(in_range, joint, -1) : joint;
  }

  Tensor view_;
  std::vector<List> lists_;
};

/// Prepares the values to assign. As in NumPy, extra leading dimensions of size 1 are dropped.
Tensor values_for(const Shape& shape, const Tensor& x, const Operand& given) {
  if (given.tensor() == nullptr) return fill_(empty({}, {x.dtype(), x.device()}), given);
  Tensor values = *given.tensor();
  while (values.dim() > std::ssize(shape) && values.size(0) == 1) values = squeeze(values, 0);
  if (!broadcasts_to(values.shape(), shape)) {
    fail(ErrorKind::Shape, "cannot write {} to a selection of {}", given.tensor()->shape(), shape);
  }
  check_destination(x, {}, values.dtype());
  return to(values, values.dim() == 0 ? x.device() : values.device(), x.dtype());
}

}  // namespace

Index::Index(const Tensor& tensor)
    : kind_(Kind::Tensor), tensor_(std::make_shared<Tensor>(tensor)) {}

Tensor index(const Tensor& x, const std::vector<Index>& indices) {
  const Op op("index");
  const Subscript subscript(x, indices);
  if (!subscript.has_tensors())
    return subscript.view().is_same(x) ? expand(x, x.shape()) : subscript.view();
  const Subscript::Merged merged = subscript.merge(/*writes=*/false);
  const Tensor taken = index_select(merged.lines, merged.dim, merged.positions);
  return taken.shape() == merged.shape ? taken : view(taken, merged.shape);
}

Tensor index_put_(const Tensor& x, const std::vector<Index>& indices, const Operand& values,
                  const IndexPutOptions& options) {
  const Op op("index_put_");
  const Subscript subscript(x, indices);
  const Tensor& target = subscript.view();
  if (!subscript.has_tensors()) {
    const Tensor source = values_for(target.shape(), x, values);
    options.accumulate ? add_(target, source) : copy_(target, source);
    return x;
  }
  // Writing one value under one mask needs no count of the mask, and so does not synchronize.
  if (const Tensor mask = subscript.lone_mask();
      mask.defined() && !options.accumulate &&
      (values.tensor() == nullptr || values.tensor()->dim() == 0)) {
    masked_fill_(target, mask, values_for({}, x, values));
    return x;
  }
  const Subscript::Merged merged = subscript.merge(/*writes=*/true);
  const Tensor positions = broadcast_index(merged.positions, merged.dim, merged.lines.shape());
  const Tensor source =
      reshape(expand(values_for(merged.shape, x, values), merged.shape), positions.shape());
  options.accumulate ? scatter_add_(merged.lines, merged.dim, positions, source)
                     : scatter_(merged.lines, merged.dim, positions, source);
  if (!merged.lines.is_alias_of(x))
    copy_(merged.arranged, view(merged.lines, merged.arranged.shape()));
  return x;
}

Tensor index_put(const Tensor& x, const std::vector<Index>& indices, const Operand& values,
                 const IndexPutOptions& options) {
  const Op op("index_put");
  return index_put_(clone(x), indices, values, options);
}

}  // namespace wick
