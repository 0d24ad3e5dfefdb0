#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <optional>
#include <span>

namespace wick::models {

/// Chooses tokens by the steps of transformers: the penalty, the temperature, top-k and top-p.
class Sampler {
 public:
  explicit Sampler(const GenerateOptions& options);

  /// `logits` are [vocabulary], and `seen` the ids so far. It works on the CPU, so that a seed
  /// means the same on each device.
  [[nodiscard]] std::int64_t choose(const Tensor& logits, std::span<const std::int64_t> seen) const;

 private:
  [[nodiscard]] std::int64_t draw(const Tensor& scores, double best) const;

  double temperature_;
  std::int64_t top_k_;
  double top_p_;
  double penalty_;
  std::optional<Generator> generator_;
};

}  // namespace wick::models
