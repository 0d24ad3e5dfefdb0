#include "models/serving/beam_search.hpp"

#include <wick/from_values.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "models/serving/next_logits.hpp"

namespace wick::models {
namespace {

using std::int64_t;

class BeamSearch {
 public:
  BeamSearch(const CausalLM& model, std::span<const int64_t> prompt, const BeamSettings& settings,
             const TokenRules& rules, const Sampler& sampler)
      : model_(model),
        settings_(settings),
        rules_(rules),
        sampler_(sampler),
        max_tokens_(std::min(rules.max_tokens(), model.context_length() + 1 - std::ssize(prompt))),
        running_{{{prompt.begin(), prompt.end()}}} {}

  Hypothesis run() {
    while (!running_.empty() && may_improve()) step();
    if (finished_.empty())
      fail(ErrorKind::Value, "beam search found no text of finite probability");
    return finished_.front();
  }

 private:
  /// The log-probability of each beam followed by each token, as [beams * vocabulary].
  Tensor continuations() {
    std::vector<int64_t> ids;
    for (const Hypothesis& beam : running_) ids.insert(ids.end(), beam.ids.begin(), beam.ids.end());
    const Tensor logits = next_logits(model_, ids, std::ssize(running_), cache_);
    const Tensor all = log_softmax(logits.to(Device::cpu(), DType::Float32), 1);
    // One logit that is NaN or infinite makes its whole row NaN.
    if (isnan(all.select(1, 0)).any().item<bool>()) {
      fail(ErrorKind::Value, "a logit is not finite: the weights are broken, or overflow in {}",
           logits.dtype());
    }
    std::vector<Tensor> rows;
    rows.reserve(running_.size());
    for (const Hypothesis& beam : running_) {
      const Tensor own = sampler_.penalized(all[std::ssize(rows)], beam.ids);
      rows.push_back(rules_.apply(own, beam.ids) + beam.score);
    }
    return cat(rows);
  }

  void step() {
    const Tensor totals = continuations();
    ++generated_;
    // Even if every beam's best tokens are the end tokens, this many leave enough that go on.
    const int64_t wanted = std::max<int64_t>(2, 1 + rules_.end_count()) * settings_.beams;
    const auto [best, places] = topk(totals, std::min(wanted, totals.numel()));
    const std::vector<float> scores = best.to_vector<float>();
    const std::vector<int64_t> indices = places.to_vector<int64_t>();

    std::vector<Hypothesis> next;
    std::vector<int64_t> parents;
    for (int64_t rank = 0; rank < std::ssize(scores) && std::isfinite(scores[rank]); ++rank) {
      if (rank >= settings_.beams && std::ssize(next) == settings_.beams) break;
      const int64_t parent = indices[rank] / model_.vocab_size();
      const int64_t id = indices[rank] % model_.vocab_size();
      Hypothesis text{running_[parent].ids, scores[rank]};
      if (rules_.is_end(id)) {
        text.reason = rules_.reason_at_end(text.ids);
      } else {
        text.ids.push_back(id);
        if (generated_ == max_tokens_)
          text.reason = max_tokens_ < rules_.max_tokens() ? FinishReason::ContextFull
                                                          : FinishReason::MaxTokens;
      }
      if (text.reason != FinishReason::None) {
        if (rank < settings_.beams) finish(std::move(text));
      } else if (std::ssize(next) < settings_.beams) {
        next.push_back(std::move(text));
        parents.push_back(parent);
      }
    }
    running_ = std::move(next);
    if (!parents.empty()) cache_.select_rows(tensor(parents, {.device = model_.device()}));
  }

  [[nodiscard]] double normalized(double score, int64_t tokens) const {
    return score / std::pow(static_cast<double>(tokens), settings_.length_penalty);
  }

  void finish(Hypothesis text) {
    text.score = normalized(text.score, generated_);
    const auto place =
        std::ranges::upper_bound(finished_, text.score, std::greater(), &Hypothesis::score);
    finished_.insert(place, std::move(text));
    if (std::ssize(finished_) > settings_.beams) finished_.pop_back();
  }

  [[nodiscard]] bool may_improve() const {
    if (std::ssize(finished_) < settings_.beams) return true;
    if (rules_.stopping() == BeamStopping::Early) return false;
    const bool favours_long =
        rules_.stopping() == BeamStopping::Impossible && settings_.length_penalty > 0;
    return normalized(running_.front().score, favours_long ? max_tokens_ : generated_) >
           finished_.back().score;
  }

  const CausalLM& model_;
  const BeamSettings& settings_;
  const TokenRules& rules_;
  const Sampler& sampler_;
  int64_t max_tokens_;
  int64_t generated_ = 0;
  KeyValueCache cache_;
  /// Both lists have the best first.
  std::vector<Hypothesis> running_;
  std::vector<Hypothesis> finished_;
};

}  // namespace

Hypothesis beam_search(const CausalLM& model, std::span<const int64_t> prompt,
                       const BeamSettings& settings, const TokenRules& rules,
                       const Sampler& sampler) {
  return BeamSearch(model, prompt, settings, rules, sampler).run();
}

}  // namespace wick::models
