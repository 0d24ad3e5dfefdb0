// The memory of a paged KV cache.
#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <span>
#include <vector>

#include "models/serving/page_tree.hpp"
#include "models/transformer/network.hpp"

namespace wick::models {

/// Each layer has a tensor of its own, so growing never holds two copies of more than one layer.
class PageStore {
 public:
  /// It starts with no page, and does not keep the network.
  PageStore(const Network& network, const ServingOptions& options);

  /// Makes room for at least `pages`, and keeps the contents.
  void reserve(std::int64_t pages);
  void copy(std::int64_t from, std::int64_t to) const;

  [[nodiscard]] std::span<const KeyValuePages> layers() const { return views_; }
  [[nodiscard]] const PageLimits& limits() const { return limits_; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] std::int64_t page_bytes() const { return page_bytes_; }
  [[nodiscard]] std::int64_t bytes() const { return capacity_ * page_bytes_; }

 private:
  struct Layer {
    std::int64_t kv_heads;
    std::int64_t head_dim;
    /// [pages, 2, elements]: each page's keys, and then its values.
    Tensor pages;
  };

  DType dtype_;
  Device device_;
  std::vector<Layer> layers_;
  std::vector<KeyValuePages> views_;
  std::int64_t page_bytes_ = 0;
  PageLimits limits_;
  std::int64_t capacity_ = 0;
};

}  // namespace wick::models
