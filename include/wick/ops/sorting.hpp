// Sorting and searching
#pragma once

#include <wick/ops/indexing.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct SortOptions {
  bool descending = false;
  /// Every sort is stable, whatever this says.
  bool stable = false;
};

struct TopkOptions {
  bool largest = true;
  /// The result is always sorted, whatever this says.
  bool sorted = true;
};

struct SearchSortedOptions {
  bool out_int32 = false;
  /// A value goes after those that equal it, not before.
  bool right = false;
  /// The indices that sort the sequence, if it is not sorted itself.
  OptionalTensor sorter = {};
};

struct BucketizeOptions {
  bool out_int32 = false;
  bool right = false;
};

struct IsInOptions {
  /// The result is right whatever this says.
  bool assume_unique = false;
  bool invert = false;
};

struct UniqueOptions {
  bool return_inverse = false;
  bool return_counts = false;
};

/// What the options did not ask for is undefined.
struct UniqueValues {
  Tensor values;
  /// For each of the input's elements, where it stands in `values`.
  Tensor inverse;
  Tensor counts;
};

/// The values in order along `dim`, and where each came from. NaN is the largest.
WICK_OP(sort, keep)
ValuesIndices sort(const Tensor& x, std::int64_t dim = -1, const SortOptions& options = {});

/// The indices of `sort`.
WICK_OP(argsort, keep)
Tensor argsort(const Tensor& x, std::int64_t dim = -1, const SortOptions& options = {});

/// The `k` largest values along `dim`, in order, and where each stands. Of equals, the earlier
/// comes first.
WICK_OP(topk, keep)
ValuesIndices topk(const Tensor& x, std::int64_t k, std::int64_t dim = -1,
                   const TopkOptions& options = {});

/// The `k`th smallest value along `dim`, counted from 1, and where it stands.
WICK_OP(kthvalue, keep)
ValuesIndices kthvalue(const Tensor& x, std::int64_t k, std::int64_t dim = -1,
                       Flag keepdim = false);

/// Where each value would go in the last dimension of `sorted_sequence`. That is 1-d, or has the
/// other sizes of `values`.
WICK_OP(searchsorted, keep)
Tensor searchsorted(const Tensor& sorted_sequence, const Operand& values,
                    const SearchSortedOptions& options = {});

/// Where each element would go among the sorted, 1-d `boundaries`.
WICK_OP(bucketize, keep)
Tensor bucketize(const Tensor& x, const Tensor& boundaries, const BucketizeOptions& options = {});

/// Whether each of `elements` is among `test_elements`.
WICK_OP(isin, keep)
Tensor isin(const Operand& elements, const Operand& test_elements, const IsInOptions& options = {});

/// The position of each element that is not zero, one in each row. It waits for the device.
WICK_OP(nonzero, keep)
Tensor nonzero(const Tensor& x);

/// The columns of `nonzero`, which can index `x`.
WICK_OP(nonzero_as_tuple, keep)
std::vector<Tensor> nonzero_as_tuple(const Tensor& x);

/// NumPy's name for `nonzero`.
WICK_OP(argwhere, keep)
Tensor argwhere(const Tensor& x);

/// The distinct elements in order, or the distinct slices along `dim`. It waits for the device.
WICK_OP(unique, keep)
UniqueValues unique(const Tensor& x, std::optional<std::int64_t> dim = {},
                    const UniqueOptions& options = {});

/// One of each run of equal elements, or of equal slices along `dim`. It waits for the device.
WICK_OP(unique_consecutive, keep)
UniqueValues unique_consecutive(const Tensor& x, std::optional<std::int64_t> dim = {},
                                const UniqueOptions& options = {});

/// PyTorch reads this bool as `sorted`, and it would be a dimension here. Leave it out.
template <std::same_as<bool> Bool>
UniqueValues unique(const Tensor& x, Bool sorted) = delete;
/// libtorch reads this bool as `return_inverse`, and it would be a dimension here. Use the option.
template <std::same_as<bool> Bool>
UniqueValues unique_consecutive(const Tensor& x, Bool return_inverse) = delete;
/// libtorch reads this bool as `stable`, and it would be a dimension here. Every sort is stable.
template <std::same_as<bool> Bool>
Tensor argsort(const Tensor& x, Bool stable) = delete;

}  // namespace wick
