#include "ops/dimensions.hpp"

#include <algorithm>

namespace wick {

Shape identity_order(int64_t rank) {
  Shape order;
  for (int64_t dim = 0; dim < rank; ++dim) order.push_back(dim);
  return order;
}

Shape spliced(const Shape& shape, int64_t begin, int64_t end, const Shape& sizes) {
  Shape result = Sizes(shape).first(begin);
  for (const int64_t size : sizes) result.push_back(size);
  for (const int64_t size : Sizes(shape).subspan(end)) result.push_back(size);
  return result;
}

Shape leading(const Tensor& x, int64_t dropped) {
  return Sizes(x.shape()).first(std::max<int64_t>(x.dim() - dropped, 0));
}

Shape with_sizes(Shape shape, const Shape& more) {
  for (const int64_t size : more) shape.push_back(size);
  return shape;
}

Tensor as_rows(const Tensor& x) {
  return x.dim() == 2 ? x : reshape(x, {leading(x, 1).numel(), x.size(-1)});
}

Tensor raised_to_rank(const Tensor& x, int64_t rank) {
  return x.dim() >= rank ? x : view(x, with_sizes(Shape::filled(rank - x.dim(), 1), x.shape()));
}

Tensor lying_along(const Tensor& vector, int64_t dim, int64_t rank) {
  Shape shape = Shape::filled(rank, 1);
  shape[dim] = vector.numel();
  return reshape(vector, shape);
}

Tensor allocate_in_order_of(const Tensor& x, const Shape& shape, DType dtype) {
  return allocate(shape, dense_strides_like(shape, result_strides(x.shape(), {x})), dtype,
                  x.device());
}

Shape memory_order(const Tensor& x) {
  if (x.is_contiguous()) return identity_order(x.dim());
  Shape order = dims_by_stride(result_strides(x.shape(), {x}));
  std::ranges::reverse(order);
  return order;
}

Shape lines_along(const Shape& shape, int64_t dim) {
  if (shape.empty()) return {1, 1, 1};
  return {Shape(Sizes(shape).first(dim)).numel(), shape[dim],
          Shape(Sizes(shape).subspan(dim + 1)).numel()};
}

Tensor select_in_order(const Tensor& x, int64_t dim, const Tensor& positions) {
  const Shape order = memory_order(x);
  const int64_t place = std::ranges::find(order, dim) - order.begin();
  return movedim(index_select(permute(x, order), place, positions), identity_order(x.dim()), order);
}

int64_t rows_per_piece(int64_t row_elements) {
  // 16 MB of float32 is enough to keep a GPU busy, and small next to a model.
  constexpr int64_t kPieceElements = 1 << 22;
  return std::max<int64_t>(kPieceElements / std::max<int64_t>(row_elements, 1), 1);
}

}  // namespace wick
