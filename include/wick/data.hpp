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

/// The fields of one example, or of several stacked along a new first dimension.
using Batch = std::vector<Tensor>;

/// Which examples a loader wants.
struct WICK_API BatchRequest {
  std::span<const std::int64_t> indices;
  std::uint64_t seed = 0;
  std::int64_t epoch = 0;

  /// A stream for one example's augmentation. It follows from seed, epoch and index alone.
  [[nodiscard]] Generator generator_for(std::int64_t index) const;
};

/// Stacks each field of the examples along a new first dimension.
[[nodiscard]] WICK_API Batch default_collate(const std::vector<Batch>& examples);

/// A loader that has workers calls it from several threads at once.
class WICK_API Dataset {
 public:
  virtual ~Dataset() = default;

  [[nodiscard]] virtual std::int64_t size() const = 0;
  /// One example. Anything random in it should come from `generator`.
  [[nodiscard]] virtual Batch get(std::int64_t index, const Generator& generator) const = 0;
  /// What `get` gives for each index.
  [[nodiscard]] virtual std::vector<Batch> get_examples(const BatchRequest& request) const;
  /// Stacks those. Override it where a whole batch is cheaper.
  [[nodiscard]] virtual Batch get_batch(const BatchRequest& request) const;

 protected:
  Dataset() = default;
  Dataset(const Dataset&) = default;
  Dataset& operator=(const Dataset&) = default;
};

/// Example i is row i of each tensor.
class WICK_API TensorDataset final : public Dataset {
 public:
  explicit TensorDataset(std::vector<Tensor> tensors);

  [[nodiscard]] std::int64_t size() const override;
  [[nodiscard]] Batch get(std::int64_t index, const Generator& generator) const override;
  [[nodiscard]] Batch get_batch(const BatchRequest& request) const override;

 private:
  std::vector<Tensor> tensors_;
};

/// Takes a data set by value, or shares one.
class SharedDataset {
 public:
  template <std::derived_from<Dataset> D>
  SharedDataset(D dataset) : dataset_(std::make_shared<const D>(std::move(dataset))) {}
  template <std::derived_from<Dataset> D>
  SharedDataset(std::shared_ptr<D> dataset) : dataset_(std::move(dataset)) {}

  /// A null one is an error.
  [[nodiscard]] WICK_API const Dataset& operator*() const;
  [[nodiscard]] const Dataset* operator->() const { return &**this; }

 private:
  std::shared_ptr<const Dataset> dataset_;
};

/// Example i is number `indices[i]` of another data set, and gets the augmentation of that one.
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

/// Deals all examples out at random. The lengths are integers that add up to the size, or fractions
/// that add up to 1.
[[nodiscard]] WICK_API std::vector<Subset> random_split(const SharedDataset& dataset,
                                                        const std::vector<Scalar>& lengths,
                                                        const RandomSplitOptions& options = {});

struct Fold {
  Subset train;
  Subset validation;
};

/// The options of `k_fold`.
struct KFoldOptions {
  /// Deals the examples into folds at random, and not in order.
  bool shuffle = false;
  std::optional<Generator> generator = {};
};

/// Cuts a data set into parts whose sizes differ by 1 at most. Each fold validates on one of them,
/// and trains on the rest.
[[nodiscard]] WICK_API std::vector<Fold> k_fold(const SharedDataset& dataset, std::int64_t n_splits,
                                                const KFoldOptions& options = {});

/// Chooses the examples of each epoch.
class WICK_API Sampler {
 public:
  using Draw = std::function<std::vector<std::int64_t>(const Generator&)>;

  /// `draw` gives `size` indices, from a generator that follows from the seed and the epoch.
  Sampler(std::int64_t size, Draw draw);

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::vector<std::int64_t> draw(const Generator& generator) const;

 private:
  std::int64_t size_;
  Draw draw_;
};

struct WeightedRandomSamplerOptions {
  /// Whether an epoch may have an example more than once.
  bool replacement = true;
};

/// Draws example i with a probability in proportion to `weights[i]`. It copies the weights.
class WICK_API WeightedRandomSampler : public Sampler {
 public:
  WeightedRandomSampler(const Tensor& weights, std::int64_t num_samples,
                        const WeightedRandomSamplerOptions& options = {});
};

/// Makes a batch out of examples.
using CollateFunction = std::function<Batch(const std::vector<Batch>&)>;

/// The options of `DataLoader`.
struct DataLoaderOptions {
  /// The number of examples in a batch.
  std::int64_t batch_size = 1;
  /// Gives each epoch an order of its own, which follows from the seed and the epoch's number.
  bool shuffle = false;
  /// Chooses the examples of each epoch, in place of `shuffle`.
  std::optional<Sampler> sampler = {};
  /// The number of threads that make batches in the background. The batches do not depend on it.
  std::int64_t num_workers = 0;
  /// Makes each batch, where the default is to stack each field. It runs on the workers, if there
  /// are any.
  CollateFunction collate_fn = {};
  /// Leaves out a last batch that is short.
  bool drop_last = false;
  /// Gives the loader its seed, once.
  std::optional<Generator> generator = {};
  /// The number of batches that each worker makes ahead.
  std::int64_t prefetch_factor = 2;
  /// Which share of each batch the loader gives. All ranks need the same seed.
  std::int64_t rank = 0;
  /// Cuts each batch into this many shares, which differ by one example at most. A share may be
  /// empty.
  std::int64_t world_size = 1;
};

/// Batches of a data set. Each loop over the loader is the next epoch, and an epoch's order follows
/// from the seed and its number alone.
class WICK_API DataLoader {
 public:
  /// One pass over the data. It may outlive the loader. Its workers end before its last copy does.
  class WICK_API Iterator {
   public:
    using value_type = Batch;
    using difference_type = std::ptrdiff_t;

    /// An error of a worker's is thrown here, in its batch's turn. A second call tries again.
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

  /// The batches in an epoch.
  [[nodiscard]] std::int64_t size() const;
  /// The number of the epoch that `begin` starts next, from 0.
  [[nodiscard]] std::int64_t epoch() const { return epoch_; }
  void set_epoch(std::int64_t epoch);

  /// The seed, and how many batches the latest epoch has given out. That epoch is over once its
  /// loop has found the end.
  [[nodiscard]] StateDict state_dict() const;
  /// `begin` then gives the rest of that epoch. The number of examples and the batch size must be
  /// as they were, and the ranks need not. If the state does not fit, nothing changes.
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
  /// Of the epoch before `epoch_`, if `begin` has started that.
  std::shared_ptr<detail::EpochProgress> progress_;
};

}  // namespace wick::data
