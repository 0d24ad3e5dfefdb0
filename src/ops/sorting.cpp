#include <limits>

#include "ops/positions.hpp"
#include "ops/unsigned.hpp"

namespace wick {
namespace {

/// Converts `x` to what the sort and search kernels take: a contiguous matrix in the accumulator
/// dtype, whose rows run along the last dimension.
Tensor working_rows(const Tensor& x) {
  const Tensor y = at_least_1d(detach(x));
  const int64_t rows = leading(y, 1).numel();
  return view(contiguous(widened(order_keys(y))), {rows, y.size(-1)});
}

int64_t length_along(const Tensor& x, int64_t dim) {
  return at_least_1d(x).size(wrap_dim(dim, x.dim()));
}

/// The indices of the first `count` elements of a stable sort along `dim`.
Tensor first_in_order(const Tensor& x, int64_t dim, int64_t count, bool descending) {
  const Tensor lines = movedim(at_least_1d(x), wrap_dim(dim, x.dim()), -1);
  const Tensor rows = working_rows(lines);
  const Tensor indices = allocate({rows.size(0), count}, DType::Int64, x.device());
  launch(kernel::Sort{descending}, {indices}, {rows});
  if (x.dim() == 0 && count == 1) return alias(indices, {});
  Shape shape = lines.shape();
  shape.back() = count;
  return alias(contiguous(movedim(view(indices, shape), -1, dim)));
}

Tensor search(const Tensor& sorted, const Operand& given, bool right, bool out_int32) {
  if (sorted.dim() == 0) fail(ErrorKind::Shape, "the sorted tensor cannot be 0-d");
  const DType dtype = given.tensor() != nullptr
                          ? promote_types(sorted.dtype(), given.tensor()->dtype())
                          : result_type({sorted, given});
  // A number beyond the range of an integer dtype still has an insertion point.
  if (dtype == DType::UInt64 && given.tensor() == nullptr && given.scalar().integer() < 0)
    return search(sorted, 0, false, out_int32);
  const DType wide = is_inexact(dtype) || dtype == DType::UInt64 ? dtype : DType::Int64;
  const Tensor values = given.tensor() != nullptr
                            ? to(*given.tensor(), dtype)
                            : full({}, given.scalar(), {wide, sorted.device()});
  if (sorted.dim() > 1 && (values.dim() == 0 || leading(sorted, 1) != leading(values, 1))) {
    fail(ErrorKind::Shape,
         "the sorted {} must be 1-d, or match the values {} in all but the last dimension",
         sorted.shape(), values.shape());
  }
  if (out_int32 && sorted.size(-1) > std::numeric_limits<std::int32_t>::max()) {
    fail(ErrorKind::Value, "int32 cannot hold a position among {}", sorted.size(-1));
  }
  const Tensor positions = allocate(values.shape(), DType::Int64, values.device());
  const Tensor wanted = working_rows(sorted.dim() == 1 ? flatten(values) : values);
  launch(kernel::Search{right}, {view(positions, wanted.shape())},
         {working_rows(to(sorted, dtype)), wanted});
  return to(positions, out_int32 ? DType::Int32 : DType::Int64);
}

/// Gives each row of a matrix one key, such that the keys sort as the rows do lexicographically.
Tensor row_keys(const Tensor& matrix) {
  const auto ranked = [](const Tensor& columns) {
    return searchsorted(sort(columns).values, columns);
  };
  // Pairs of columns are ranked and merged into one, until a single column is left.
  Tensor keys = t(matrix);
  while (keys.size(0) > 1) {
    Tensor ranks = ranked(keys);
    if (ranks.size(0) % 2 != 0) ranks = cat({ranks, narrow(ranks, 0, 0, 1)});
    const Tensor pairs = unflatten(ranks, 0, {ranks.size(0) / 2, 2});
    keys = add(select(pairs, 1, 1), select(pairs, 1, 0), {.alpha = matrix.size(0)});
  }
  return keys[0];
}

UniqueValues distinct(const Tensor& x, std::optional<int64_t> dim, const UniqueOptions& options,
                      bool sorts) {
  const Tensor input = dim ? at_least_1d(detach(x)) : flatten(detach(x));
  const int64_t axis = wrap_dim(dim.value_or(0), input.dim());
  const int64_t count = input.size(axis);
  if (count > 0 && input.numel() == 0) {
    fail(ErrorKind::Shape, "the slices along dimension {} of {} are empty", axis, x.shape());
  }
  const Tensor rows = reshape(movedim(input, axis, 0), {count, count == 0 ? 1 : -1});
  const Tensor order = sorts ? argsort(row_keys(rows)) : Tensor();
  const Tensor ordered = sorts ? index_select(rows, 0, order) : rows;
  const Tensor starts = ones({count}, {DType::Bool, x.device()});
  if (count > 1) {
    const Tensor changes = narrow(ordered, 0, 1, count - 1) != narrow(ordered, 0, 0, count - 1);
    copy_(narrow(starts, 0, 1, count - 1),
          changes.size(1) == 1 ? flatten(changes) : any(changes, 1));
  }
  const Tensor firsts = true_positions(starts);
  UniqueValues result{index_select(input, axis, sorts ? gather(order, 0, firsts) : firsts), {}, {}};
  record_undifferentiable(result.values, {x});
  if (options.return_inverse) {
    const Tensor numbers = cumsum(starts, 0) - 1;
    const Tensor groups = sorts ? scatter(order, 0, order, numbers) : numbers;
    result.inverse = dim ? groups : view(groups, x.shape());
  }
  if (options.return_counts) {
    result.counts = diff(firsts, 1, 0, {.append = full({1}, count, {.device = x.device()})});
  }
  return result;
}

}  // namespace

Tensor argsort(const Tensor& x, int64_t dim, const SortOptions& options) {
  const Op op("argsort");
  return first_in_order(x, dim, length_along(x, dim), options.descending);
}

ValuesIndices sort(const Tensor& x, int64_t dim, const SortOptions& options) {
  const Op op("sort");
  const Tensor indices = argsort(x, dim, options);
  return {gather(x, dim, indices), indices};
}

ValuesIndices topk(const Tensor& x, int64_t k, int64_t dim, const TopkOptions& options) {
  const Op op("topk");
  if (k < 0 || k > length_along(x, dim)) {
    fail(ErrorKind::Value, "k is {}, but dimension {} of {} has {}", k, dim, x.shape(),
         length_along(x, dim));
  }
  const Tensor indices = first_in_order(x, dim, k, options.largest);
  return {gather(x, dim, indices), indices};
}

ValuesIndices kthvalue(const Tensor& x, int64_t k, int64_t dim, Flag keepdim) {
  const Op op("kthvalue");
  if (k < 1 || k > length_along(x, dim)) {
    fail(ErrorKind::Value, "k must be from 1 to {}, not {}", length_along(x, dim), k);
  }
  if (x.dim() == 0) return sort(x, dim);
  const Tensor indices = clone(narrow(first_in_order(x, dim, k, false), dim, k - 1, 1));
  return picked(x, dim, indices, keepdim);
}

Tensor searchsorted(const Tensor& sorted_sequence, const Operand& values,
                    const SearchSortedOptions& options) {
  const Op op("searchsorted");
  Tensor sorted = sorted_sequence;
  if (options.sorter.defined()) {
    check_shape(options.sorter, sorted.shape(), "the sorter, like the sequence,");
    sorted = gather(detach(sorted), -1, options.sorter);
  }
  return search(sorted, values, options.right, options.out_int32);
}

Tensor bucketize(const Tensor& x, const Tensor& boundaries, const BucketizeOptions& options) {
  const Op op("bucketize");
  if (boundaries.dim() != 1)
    fail(ErrorKind::Shape, "the boundaries must be 1-d, not {}", boundaries.shape());
  return search(boundaries, x, options.right, options.out_int32);
}

Tensor isin(const Operand& elements, const Operand& test_elements, const IsInOptions& options) {
  const Op op("isin");
  if (test_elements.tensor() == nullptr)
    return options.invert ? ne(elements, test_elements) : eq(elements, test_elements);
  const Tensor tests = flatten(detach(*test_elements.tensor()));
  Tensor found;
  if (elements.tensor() == nullptr) {
    found = any(eq(tests, elements));
  } else if (tests.numel() == 0) {
    found = zeros_like(*elements.tensor(), {DType::Bool});
  } else {
    const Tensor sorted = sort(tests).values;
    const Tensor nearest = clamp_max(searchsorted(sorted, elements), tests.numel() - 1);
    const DType dtype = promote_types(tests.dtype(), elements.tensor()->dtype());
    found = take(to(sorted, dtype), nearest) == to(*elements.tensor(), dtype);
  }
  return options.invert ? logical_not(found) : found;
}

Tensor nonzero(const Tensor& x) {
  const Op op("nonzero");
  return true_coordinates(to(detach(x), DType::Bool));
}

std::vector<Tensor> nonzero_as_tuple(const Tensor& x) {
  const Op op("nonzero");
  return unbind(nonzero(at_least_1d(x)), 1);
}

Tensor argwhere(const Tensor& x) {
  const Op op("argwhere");
  return nonzero(x);
}

UniqueValues unique(const Tensor& x, std::optional<int64_t> dim, const UniqueOptions& options) {
  const Op op("unique");
  return distinct(x, dim, options, true);
}

UniqueValues unique_consecutive(const Tensor& x, std::optional<int64_t> dim,
                                const UniqueOptions& options) {
  const Op op("unique_consecutive");
  return distinct(x, dim, options, false);
}

}  // namespace wick
