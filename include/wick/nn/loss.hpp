// Losses and distances. Each applies an op, and takes that op's options.
#pragma once

#include <wick/nn/module.hpp>
#include <wick/ops/distance.hpp>
#include <wick/ops/loss.hpp>

#include <cstdint>
#include <utility>

namespace wick::detail {

/// The tensors among the options become buffers, so they are saved and moved with the module.
template <auto Op, class Options>
class WICK_API Compares : public nn::BinaryLayer {
 public:
  explicit Compares(Options options = {}) : options_(std::move(options)) {
    // A handle of its own, so that moving the module leaves the caller's tensor where it is.
    for_each_buffer([](const char* /*name*/, Tensor& x) { x = x.defined() ? x.detach() : x; });
  }

  void members(nn::Members& member) override {
    for_each_buffer([&](const char* name, Tensor& x) { member.buffer(name, x); });
  }
  [[nodiscard]] Tensor forward(const Tensor& x, const Tensor& target) const override {
    const nn::Running running(*this);
    return Op(x, target, options_);
  }

 private:
  void for_each_buffer([[maybe_unused]] const auto& visit) {
    if constexpr (requires { options_.weight; }) visit("weight", options_.weight);
    if constexpr (requires { options_.pos_weight; }) visit("pos_weight", options_.pos_weight);
  }

  Options options_;
};

template <auto Op, class Options>
class WICK_API ComparesThree : public nn::TernaryLayer {
 public:
  explicit ComparesThree(Options options = {}) : options_(options) {}
  [[nodiscard]] Tensor forward(const Tensor& a, const Tensor& b, const Tensor& c) const override {
    return Op(a, b, c, options_);
  }

 private:
  Options options_;
};

}  // namespace wick::detail

namespace wick::nn {

// These take an input and a target.
struct WICK_API BCELoss : detail::Compares<binary_cross_entropy, BinaryCrossEntropyOptions> {
  using Compares::Compares;
};
struct WICK_API BCEWithLogitsLoss
    : detail::Compares<binary_cross_entropy_with_logits, BinaryCrossEntropyWithLogitsOptions> {
  using Compares::Compares;
};
struct WICK_API CrossEntropyLoss : detail::Compares<cross_entropy, CrossEntropyOptions> {
  using Compares::Compares;
};
struct WICK_API HuberLoss : detail::Compares<huber_loss, HuberLossOptions> {
  using Compares::Compares;
};
struct WICK_API KLDivLoss : detail::Compares<kl_div, KlDivOptions> {
  using Compares::Compares;
};
struct WICK_API L1Loss : detail::Compares<l1_loss, LossOptions> {
  using Compares::Compares;
};
struct WICK_API MSELoss : detail::Compares<mse_loss, LossOptions> {
  using Compares::Compares;
};
struct WICK_API NLLLoss : detail::Compares<nll_loss, NllLossOptions> {
  using Compares::Compares;
};
struct WICK_API PoissonNLLLoss : detail::Compares<poisson_nll_loss, PoissonNllLossOptions> {
  using Compares::Compares;
};
struct WICK_API SmoothL1Loss : detail::Compares<smooth_l1_loss, SmoothL1LossOptions> {
  using Compares::Compares;
};

// These take the three tensors of their op.
struct WICK_API CosineEmbeddingLoss
    : detail::ComparesThree<cosine_embedding_loss, MarginLossOptions> {
  using ComparesThree::ComparesThree;
};
struct WICK_API GaussianNLLLoss : detail::ComparesThree<gaussian_nll_loss, GaussianNllLossOptions> {
  using ComparesThree::ComparesThree;
};
struct WICK_API MarginRankingLoss : detail::ComparesThree<margin_ranking_loss, MarginLossOptions> {
  using ComparesThree::ComparesThree;
};
struct WICK_API TripletMarginLoss
    : detail::ComparesThree<triplet_margin_loss, TripletMarginLossOptions> {
  using ComparesThree::ComparesThree;
};

class WICK_API CTCLoss : public Module {
 public:
  explicit CTCLoss(CtcLossOptions options = {}) : options_(options) {}
  [[nodiscard]] Tensor forward(const Tensor& log_probs, const Tensor& targets,
                               const Tensor& input_lengths, const Tensor& target_lengths) const {
    return ctc_loss(log_probs, targets, input_lengths, target_lengths, options_);
  }
  [[nodiscard]] Tensor operator()(const Tensor& log_probs, const Tensor& targets,
                                  const Tensor& input_lengths, const Tensor& target_lengths) const {
    return run_forward_hooks({log_probs, targets, input_lengths, target_lengths},
                             forward(log_probs, targets, input_lengths, target_lengths));
  }

 private:
  CtcLossOptions options_;
};

struct CosineSimilarityOptions {
  std::int64_t dim = 1;
  double eps = 1e-8;
};

class WICK_API CosineSimilarity : public BinaryLayer {
 public:
  explicit CosineSimilarity(CosineSimilarityOptions options = {}) : options_(options) {}
  [[nodiscard]] Tensor forward(const Tensor& x1, const Tensor& x2) const override {
    return cosine_similarity(x1, x2, options_.dim, {options_.eps});
  }

 private:
  CosineSimilarityOptions options_;
};

struct PairwiseDistanceOptions {
  double p = 2;
  double eps = 1e-6;
  bool keepdim = false;
};

class WICK_API PairwiseDistance : public BinaryLayer {
 public:
  explicit PairwiseDistance(PairwiseDistanceOptions options = {}) : options_(options) {}
  [[nodiscard]] Tensor forward(const Tensor& x1, const Tensor& x2) const override {
    return pairwise_distance(x1, x2, options_.keepdim, {options_.p, options_.eps});
  }

 private:
  PairwiseDistanceOptions options_;
};

}  // namespace wick::nn
