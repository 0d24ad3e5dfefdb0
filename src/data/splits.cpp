#include <wick/data.hpp>

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "data/indices.hpp"

namespace wick::data {
namespace {

std::vector<int64_t> picked(const std::vector<int64_t>& all, std::span<const int64_t> places) {
  const Op op("Subset");
  check_indices(places, std::ssize(all));
  std::vector<int64_t> indices;
  for (const int64_t place : places) indices.push_back(all[place]);
  return indices;
}

/// Each count is rounded down, and the remainder goes to the first parts, one example each.
std::vector<int64_t> counts_of_fractions(const std::vector<Scalar>& fractions, int64_t size) {
  std::vector<int64_t> counts;
  double total = 0;
  int64_t left = size;
  for (const Scalar& fraction : fractions) {
    if (!(fraction.real() >= 0 && fraction.real() <= 1))
      fail(ErrorKind::Value, "a fraction must be from 0 to 1, not {}", fraction);
    total += fraction.real();
    const auto count = static_cast<int64_t>(fraction.real() * static_cast<double>(size));
    left -= counts.emplace_back(std::min(count, left));
  }
  // This tolerance is wide enough for fractions that were computed in float32.
  if (std::abs(total - 1) > 1e-6)
    fail(ErrorKind::Value, "the fractions add up to {}, not to 1", total);
  for (std::size_t i = 0; left > 0; ++i, --left) ++counts[i % counts.size()];
  return counts;
}

std::vector<int64_t> counts_of(const std::vector<Scalar>& lengths, int64_t size) {
  if (std::ranges::any_of(lengths, [](const Scalar& x) { return x.dtype() != DType::Int64; }))
    return counts_of_fractions(lengths, size);
  std::vector<int64_t> counts;
  int64_t total = 0;
  for (const Scalar& length : lengths) {
    if (length.integer() < 0 || length.integer() > size)
      fail(ErrorKind::Value, "a length must be from 0 to {}, not {}", size, length);
    total += counts.emplace_back(length.integer());
  }
  if (total != size)
    fail(ErrorKind::Value, "the lengths add up to {}, but there are {} examples", total, size);
  return counts;
}

}  // namespace

Subset::Subset(SharedDataset dataset, std::vector<int64_t> indices)
    : dataset_(std::move(dataset)), indices_(std::move(indices)) {
  const Op op("Subset");
  check_indices(indices_, size_of(*dataset_));
}

Batch Subset::get(int64_t index, const Generator& generator) const {
  return dataset_->get(picked(indices_, {&index, 1})[0], generator);
}

std::vector<Batch> Subset::get_examples(const BatchRequest& request) const {
  return dataset_->get_examples({picked(indices_, request.indices), request.seed, request.epoch});
}

Batch Subset::get_batch(const BatchRequest& request) const {
  return dataset_->get_batch({picked(indices_, request.indices), request.seed, request.epoch});
}

std::vector<Subset> random_split(const SharedDataset& dataset, const std::vector<Scalar>& lengths,
                                 const RandomSplitOptions& options) {
  const Op op("random_split");
  const std::vector<int64_t> counts = counts_of(lengths, size_of(*dataset));
  const std::vector<int64_t> order = all_indices(*dataset, true, options.generator);
  std::vector<Subset> subsets;
  auto first = order.begin();
  for (const int64_t count : counts) {
    subsets.emplace_back(dataset, std::vector(first, first + count));
    first += count;
  }
  return subsets;
}

std::vector<Fold> k_fold(const SharedDataset& dataset, int64_t n_splits,
                         const KFoldOptions& options) {
  const Op op("k_fold");
  const int64_t size = size_of(*dataset);
  if (n_splits < 2 || n_splits > size) {
    fail(ErrorKind::Value, "n_splits must be from 2 to the number of examples, {}, not {}", size,
         n_splits);
  }
  const std::vector<int64_t> order = all_indices(*dataset, options.shuffle, options.generator);
  std::vector<Fold> folds;
  auto first = order.begin();
  for (int64_t i = 0; i < n_splits; ++i) {
    const auto last = first + size / n_splits + (i < size % n_splits ? 1 : 0);
    std::vector rest(order.begin(), first);
    rest.insert(rest.end(), last, order.end());
    folds.push_back({{dataset, std::move(rest)}, {dataset, std::vector(first, last)}});
    first = last;
  }
  return folds;
}

}  // namespace wick::data
