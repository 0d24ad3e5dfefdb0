#include "models/tasks/onnx/outputs.hpp"

#include <wick/ops.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "base/fail.hpp"
#include "models/tasks/onnx/feeder.hpp"

namespace wick::models {
namespace {

using std::int64_t;
using OutputNames = std::initializer_list<std::string_view>;

struct GraphOutput {
  std::string name;
  std::string plain;
  /// Whether it is [rows, tokens, width]. If not, it is [rows, width] or [rows].
  bool is_per_token;
  int64_t width;

  [[nodiscard]] bool is_named(OutputNames names) const {
    return std::ranges::count(names, plain) > 0;
  }
  /// Whether its name shows that it is of no head, or that a softmax has been applied to it.
  [[nodiscard]] bool is_not_logits() const {
    return std::ranges::any_of(
        OutputNames{"hidden", "embed", "pool", "sequence_output", "prob"},
        [&](std::string_view part) { return plain.find(part) != std::string::npos; });
  }
};

class OutputChooser {
 public:
  OutputChooser(const StateDict& results, int64_t tokens, Json config)
      : tokens_(tokens), config_(std::move(config)) {
    for (const auto& [name, x] : results) {
      if (!is_floating_point(x.dtype()) || x.numel() == 0 || x.dim() < 1 || x.dim() > 3) continue;
      if (x.dim() == 3 && x.size(1) != tokens) continue;
      all_.push_back({name, plain_name(name), x.dim() == 3, x.dim() == 1 ? 1 : x.size(-1)});
    }
  }

  [[nodiscard]] std::optional<GraphOutputs> for_embedding(bool has_pooling) const {
    auto states = first([](const GraphOutput& x) {
      return x.is_per_token &&
             x.is_named({"last_hidden_state", "token_embeddings", "sequence_output"});
    });
    // Some exports call the hidden states "logits", or have numbers for names.
    if (!states) {
      states = only([&](const GraphOutput& x) {
        return x.is_per_token &&
               (hidden_size() > 0 ? x.width == hidden_size() : x.plain != "logits");
      });
    }
    auto vector = first([](const GraphOutput& x) {
      return !x.is_per_token &&
             x.is_named({"sentence_embedding", "sentence_embeddings", "text_embeds"});
    });
    // BERT's pooler was trained to predict the next sentence, and makes a poor embedding.
    if (!vector && !states && all_.size() == 1 && !has_classes()) {
      vector = only([](const GraphOutput& x) {
        return !x.is_per_token && x.width > 1 && !x.is_named({"logits", "pooler_output"});
      });
    }
    return states && (has_pooling || !vector) ? states : vector;
  }

  [[nodiscard]] std::optional<GraphOutputs> for_classes(bool per_token) const {
    const auto fits = [&](const GraphOutput& x) {
      if (x.is_per_token != per_token || x.is_not_logits()) return false;
      if (has_classes()) return std::cmp_equal(x.width, config_["id2label"].size());
      // These are the widths of an encoder's states and of a language model's logits.
      return x.width != hidden_size() && x.width != config_["vocab_size"].integer(0);
    };
    const auto named = first([&](const GraphOutput& x) { return x.plain == "logits" && fits(x); });
    return named || (all_.size() > 1 && !has_classes()) ? named : only(fits);
  }

  [[nodiscard]] std::optional<GraphOutputs> for_answers() const {
    const auto named = [&](std::string_view name) {
      return first([&](const GraphOutput& x) {
        return x.plain == name && !x.is_per_token && x.width == tokens_;
      });
    };
    const auto starts = named("start_logits");
    const auto ends = named("end_logits");
    if (!starts || !ends) return std::nullopt;
    return GraphOutputs{{starts->names[0], ends->names[0]}, true, 2};
  }

  /// Whether the config names a head's classes. Old configs list two even if there is no head.
  [[nodiscard]] bool has_classes() const {
    const bool is_placeholder = config_["id2label"].size() == 2 &&
                                config_["id2label"].is_object() &&
                                config_["id2label"]["0"].dump() == R"("LABEL_0")";
    return config_["id2label"].size() > 0 && !is_placeholder;
  }

 private:
  [[nodiscard]] int64_t hidden_size() const {
    for (const char* key : {"hidden_size", "d_model", "dim", "n_embd"}) {
      if (config_[key].is_number()) return config_[key].integer();
    }
    return 0;
  }

  using Test = std::function<bool(const GraphOutput&)>;

  [[nodiscard]] std::optional<GraphOutputs> first(const Test& test) const {
    const auto found = std::ranges::find_if(all_, test);
    if (found == all_.end()) return std::nullopt;
    return GraphOutputs{{found->name}, found->is_per_token, found->width};
  }

  [[nodiscard]] std::optional<GraphOutputs> only(const Test& test) const {
    return std::ranges::count_if(all_, test) == 1 ? first(test) : std::nullopt;
  }

  int64_t tokens_;
  Json config_;
  std::vector<GraphOutput> all_;
};

}  // namespace

GraphOutputs GraphOutputs::choose(const StateDict& results, int64_t tokens, const GraphUse& use,
                                  const Json& config, const std::string& file) {
  const OutputChooser chooser(results, tokens, config);
  std::optional<GraphOutputs> chosen;
  std::string needs;
  if (use.head == Head::None) {
    chosen = chooser.for_embedding(use.has_pooling);
    needs = "last_hidden_state, token_embeddings or sentence_embedding";
  } else if (use.head == Head::QuestionAnswering) {
    chosen = chooser.for_answers();
    needs = "start_logits and end_logits";
  } else {
    const bool per_token = use.head == Head::TokenClassification;
    chosen = chooser.for_classes(per_token);
    needs =
        text("logits of [texts, {}{}]", per_token ? "tokens, " : "",
             chooser.has_classes() ? text("{} classes as in id2label", config["id2label"].size())
                                   : "classes");
  }
  if (chosen) return *chosen;
  std::string given;
  for (const auto& [name, x] : results)
    given += text("{}{} of {}", given.empty() ? "" : ", ", quoted_name(name), x.shape());
  fail(ErrorKind::Format, "to {}, {} needs the output {}, but for {} tokens it gives {}", use.job,
       file, needs, tokens, given);
}

Tensor GraphOutputs::take(const StateDict& results, int64_t rows, int64_t tokens) const {
  Tensor x = results.at(names[0]);
  if (names.size() == 2) x = stack({x, results.at(names[1])}, -1);
  if (x.dim() == 1) x = x.unsqueeze(1);
  if (x.dim() != (is_per_token ? 3 : 2) || x.size(0) < rows || x.size(-1) != width ||
      (is_per_token && x.size(1) < tokens)) {
    fail(ErrorKind::Shape, "the ONNX output {} is {}, which does not fit {} rows of {} tokens",
         quoted_name(names[0]), x.shape(), rows, tokens);
  }
  x = x.narrow(0, 0, rows);
  return is_per_token ? x.narrow(1, 0, tokens) : x;
}

}  // namespace wick::models
