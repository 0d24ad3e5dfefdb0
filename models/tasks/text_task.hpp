#pragma once

#include <wick/autograd.hpp>
#include <wick/models/text_task.hpp>

#include <cstdint>
#include <string_view>

#include "models/hub/model_folder.hpp"
#include "models/serving/text_network.hpp"

namespace wick::models {

/// Turns off gradients and dropout on this thread while it exists.
struct Inference {
  NoGrad no_grad;
  nn::EvalMode no_dropout;
};

struct TextTaskAccess {
  static TextTask make(std::shared_ptr<TextNetwork> network, const Tokenizer& tokenizer,
                       std::int64_t max_seq_length) {
    return {std::move(network), tokenizer, max_seq_length};
  }
  static TextNetwork& network(const TextTask& task);
};

inline const TextNetwork& network_of(const TextTask& task) { return TextTaskAccess::network(task); }

/// Loads a model of text whose head is `needed`, with its tokenizer. `job` is as for `check_head`.
TextTask load_text_task(std::string_view name, PretrainedOptions options, Head needed,
                        HeadOptions head, std::string_view job);

/// The `max_seq_length` of sentence-transformers, or else the tokenizer's `model_max_length`.
/// `inner` is the subfolder that has their files, with a trailing slash, or is empty.
std::int64_t read_max_seq_length(const ModelFolder& folder, const std::string& inner);

/// Refuses scores that are NaN or infinite, which would otherwise give a plausible result.
void check_scores(const Tensor& scores);

}  // namespace wick::models
