#pragma once

#include <wick/generator.hpp>
#include <wick/tensor.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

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

class WICK_API Dataset {
 public:
  virtual ~Dataset() = default;

  [[nodiscard]] virtual std::int64_t size() const = 0;
  /// One example. Anything random in it should come from `generator`.
  [[nodiscard]] virtual Batch get(std::int64_t index, const Generator& generator) const = 0;
  /// Stacks what `get` gives. Override it where a whole batch is cheaper.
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

struct LoaderOptions {
  std::int64_t batch_size = 1;
  bool shuffle = false;
  bool drop_last = false;
  /// Gives the loader its seed, once.
  std::optional<Generator> generator = {};
};

/// Batches of a data set. Each loop over the loader is the next epoch, and an epoch's order follows
/// from the seed and its number alone.
class WICK_API DataLoader {
 public:
  /// One pass over the data. It may outlive the loader.
  class WICK_API Iterator {
   public:
    using value_type = Batch;
    using difference_type = std::ptrdiff_t;

    [[nodiscard]] Batch operator*() const;
    Iterator& operator++();
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return position_ >= order_.size(); }

   private:
    friend class DataLoader;

    std::shared_ptr<const Dataset> dataset_;
    std::vector<std::int64_t> order_;
    std::size_t position_ = 0;
    std::size_t batch_size_ = 1;
    std::uint64_t seed_ = 0;
    std::int64_t epoch_ = 0;
  };

  explicit DataLoader(std::shared_ptr<const Dataset> dataset, const LoaderOptions& options = {});

  template <std::derived_from<Dataset> D>
  explicit DataLoader(D dataset, const LoaderOptions& options = {})
      : DataLoader(std::make_shared<const D>(std::move(dataset)), options) {}

  /// The batches in an epoch.
  [[nodiscard]] std::int64_t size() const;
  /// The number of the epoch that `begin` starts next, from 0.
  [[nodiscard]] std::int64_t epoch() const { return epoch_; }
  void set_epoch(std::int64_t epoch);

  [[nodiscard]] Iterator begin();
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  std::shared_ptr<const Dataset> dataset_;
  LoaderOptions options_;
  std::uint64_t seed_ = 0;
  std::int64_t epoch_ = 0;
};

}  // namespace wick::data
