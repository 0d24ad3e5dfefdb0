#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <optional>
#include <span>

namespace wick::models {

/// Chooses the next token from logits, greedily or by sampling. The steps are in transformers'
/// order: repetition penalty, temperature, top-k, and nucleus (top-p) sampling.
class Sampler {
 public:
  explicit Sampler(const GenerateOptions& options);

  /// `logits` are [vocabulary], and `seen` are the ids so far. It runs on the CPU, so that a seed
  /// gives the same draws whatever the model's device is.
  [[nodiscard]] std::int64_t choose(const Tensor& logits, std::span<const std::int64_t> seen) const;
  /// Applies the repetition penalty to scores on the CPU.
  [[nodiscard]] Tensor penalized(const Tensor& scores, std::span<const std::int64_t> seen) const;
  [[nodiscard]] bool is_greedy() const { return temperature_ == 0; }

 private:
  [[nodiscard]] std::int64_t draw(const Tensor& scores, double best) const;

  double temperature_;
  std::int64_t top_k_;
  double top_p_;
  double penalty_;
  std::optional<Generator> generator_;
};

}  // namespace wick::models
