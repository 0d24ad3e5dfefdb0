// Data loading.
#pragma once

#include <wick/generator.hpp>
#include <wick/state_dict.hpp>
#include <wick/tensor.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace wick::detail {
class Epoch;
struct EpochProgress;
}  // namespace wick::detail

namespace wick::data {

/// The fields of one example, or of several examples stacked along a new first dimension.
using Batch = std::vector<Tensor>;

/// The examples that a data loader requests for one batch.
struct WICK_API BatchRequest {
  std::span<const std::int64_t> indices;
  std::uint64_t seed = 0;
  std::int64_t epoch = 0;

  /// Returns the random generator for one example's augmentation. It depends only on the seed, the
  /// epoch and the index.
  [[nodiscard]] Generator generator_for(std::int64_t index) const;
};

/// Stacks each field of the examples along a new first dimension.
[[nodiscard]] WICK_API Batch default_collate(const std::vector<Batch>& examples);

/// A map-style data set. A data loader with workers calls it from several threads at once.
class WICK_API Dataset {
 public:
  virtual ~Dataset() = default;

  [[nodiscard]] virtual std::int64_t size() const = 0;
  /// Returns one example. Any random augmentation should draw from `generator`.
  [[nodiscard]] virtual Batch get(std::int64_t index, const Generator& generator) const = 0;
  /// Returns the result of `get` for each requested index.
  [[nodiscard]] virtual std::vector<Batch> get_examples(const BatchRequest& request) const;
  /// Returns the requested examples, collated. Override it if a whole batch is cheaper to load.
  [[nodiscard]] virtual Batch get_batch(const BatchRequest& request) const;

 protected:
  Dataset() = default;
  Dataset(const Dataset&) = default;
  Dataset& operator=(const Dataset&) = default;
};

/// A data set whose example i is row i of each tensor.
class WICK_API TensorDataset final : public Dataset {
 public:
  explicit TensorDataset(std::vector<Tensor> tensors);

  [[nodiscard]] std::int64_t size() const override;
  [[nodiscard]] Batch get(std::int64_t index, const Generator& generator) const override;
  [[nodiscard]] Batch get_batch(const BatchRequest& request) const override;

 private:
  std::vector<Tensor> tensors_;
};

/// A data set parameter, which takes a data set by value or shares ownership of one.
class SharedDataset {
 public:
  template <std::derived_from<Dataset> D>
  SharedDataset(D dataset) : dataset_(std::make_shared<const D>(std::move(dataset))) {}
  template <std::derived_from<Dataset> D>
  SharedDataset(std::shared_ptr<D> dataset) : dataset_(std::move(dataset)) {}

  /// Throws if the data set is null.
  [[nodiscard]] WICK_API const Dataset& operator*() const;
  [[nodiscard]] const Dataset* operator->() const { return &**this; }

 private:
  std::shared_ptr<const Dataset> dataset_;
};

/// A data set whose example i is example `indices[i]` of another, with the same augmentation.
class WICK_API Subset final : public Dataset {
 public:
  Subset(SharedDataset dataset, std::vector<std::int64_t> indices);

  [[nodiscard]] const std::vector<std::int64_t>& indices() const { return indices_; }

  [[nodiscard]] std::int64_t size() const override { return std::ssize(indices_); }
  [[nodiscard]] Batch get(std::int64_t index, const Generator& generator) const override;
  [[nodiscard]] std::vector<Batch> get_examples(const BatchRequest& request) const override;
  [[nodiscard]] Batch get_batch(const BatchRequest& request) const override;

 private:
  SharedDataset dataset_;
  std::vector<std::int64_t> indices_;
};

/// The options of `random_split`.
struct RandomSplitOptions {
  std::optional<Generator> generator = {};
};

/// Splits a data set into random, disjoint subsets. The lengths are integers that add up to its
/// size, or fractions that add up to 1.
[[nodiscard]] WICK_API std::vector<Subset> random_split(const SharedDataset& dataset,
                                                        const std::vector<Scalar>& lengths,
                                                        const RandomSplitOptions& options = {});

struct Fold {
  Subset train;
  Subset validation;
};

/// The options of `k_fold`.
struct KFoldOptions {
  /// Assigns the examples to folds at random instead of in order.
  bool shuffle = false;
  std::optional<Generator> generator = {};
};

/// Splits a data set for k-fold cross-validation, into parts whose sizes differ by at most 1. Each
/// fold validates on one part and trains on the rest.
[[nodiscard]] WICK_API std::vector<Fold> k_fold(const SharedDataset& dataset, std::int64_t n_splits,
                                                const KFoldOptions& options = {});

/// Chooses the examples of each epoch.
class WICK_API Sampler {
 public:
  using Draw = std::function<std::vector<std::int64_t>(const Generator&)>;

  /// `draw` returns `size` indices. Its generator depends only on the seed and the epoch.
  Sampler(std::int64_t size, Draw draw);

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::vector<std::int64_t> draw(const Generator& generator) const;

 private:
  std::int64_t size_;
  Draw draw_;
};

struct WeightedRandomSamplerOptions {
  /// Samples with replacement, so an example may appear more than once in an epoch.
  bool replacement = true;
};

/// Draws example i with probability proportional to `weights[i]`. It copies the weights.
class WICK_API WeightedRandomSampler : public Sampler {
 public:
  WeightedRandomSampler(const Tensor& weights, std::int64_t num_samples,
                        const WeightedRandomSamplerOptions& options = {});
};

/// Collates a list of examples into a batch.
using CollateFunction = std::function<Batch(const std::vector<Batch>&)>;

/// The options of `DataLoader`.
struct DataLoaderOptions {
  /// The number of examples in a batch.
  std::int64_t batch_size = 1;
  /// Reshuffles the examples each epoch. The order depends only on the seed and the epoch number.
  bool shuffle = false;
  /// Chooses the examples of each epoch, in place of `shuffle`.
  std::optional<Sampler> sampler = {};
  /// The number of threads that load batches in the background. It does not affect the batches'
  /// contents or order.
  std::int64_t num_workers = 0;
  /// Collates examples into a batch. The default stacks each field. It runs on the worker threads,
  /// if there are any.
  CollateFunction collate_fn = {};
  /// Drops the last batch if it is incomplete.
  bool drop_last = false;
  /// The generator from which the data loader draws its seed, once, when it is constructed.
  std::optional<Generator> generator = {};
  /// The number of batches that each worker loads in advance.
  std::int64_t prefetch_factor = 2;
  /// Which shard of each batch this data loader returns. All ranks must use the same seed.
  std::int64_t rank = 0;
  /// Splits each batch into this many shards, whose sizes differ by at most one example. A shard
  /// may be empty.
  std::int64_t world_size = 1;
};

/// Iterates over a data set in batches. Each loop over the loader runs the next epoch, whose order
/// depends only on the seed and the epoch number.
class WICK_API DataLoader {
 public:
  /// Iterates over one epoch. It may outlive the loader. Destroying its last copy stops the workers
  /// and waits for them.
  class WICK_API Iterator {
   public:
    using value_type = Batch;
    using difference_type = std::ptrdiff_t;

    /// Returns the current batch, or rethrows the error that a worker met while loading it. Calling
    /// it again after an error retries the batch.
    [[nodiscard]] Batch operator*() const;
    Iterator& operator++();
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t end) const;

   private:
    friend class DataLoader;

    std::shared_ptr<detail::Epoch> epoch_;
    std::shared_ptr<detail::EpochProgress> progress_;
    std::int64_t position_ = 0;
    std::int64_t batches_ = 0;
  };

  explicit DataLoader(SharedDataset dataset, DataLoaderOptions options = {});

  /// The number of batches in an epoch.
  [[nodiscard]] std::int64_t size() const;
  /// The number of the epoch that `begin` starts next, from 0.
  [[nodiscard]] std::int64_t epoch() const { return epoch_; }
  void set_epoch(std::int64_t epoch);

  /// Returns the seed and the number of batches consumed in the latest epoch. An epoch counts as
  /// finished once its iterator has reached the end.
  [[nodiscard]] StateDict state_dict() const;
  /// Restores a saved position, so that `begin` resumes the interrupted epoch. The number of
  /// examples and the batch size must be unchanged, but the rank and world size may differ. If the
  /// state dict does not match, nothing changes.
  void load_state_dict(const StateDict& state);

  [[nodiscard]] Iterator begin();
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  SharedDataset dataset_;
  DataLoaderOptions options_;
  std::uint64_t seed_ = 0;
  std::int64_t epoch_ = 0;
  /// The batch that `begin` starts at.
  std::int64_t first_batch_ = 0;
  /// The progress of the epoch before `epoch_`, if `begin` has started that epoch.
  std::shared_ptr<detail::EpochProgress> progress_;
};

}  // namespace wick::data
