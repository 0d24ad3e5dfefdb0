// From the tensors that checkpoints really have to those that the networks name.
#pragma once

#include <wick/nn/module.hpp>

#include <string_view>

#include "models/hub/model_folder.hpp"

namespace wick::models {

struct BertWeights {
  /// Under the names of a `BertModel`.
  StateDict encoder;
  /// All that the checkpoint has beside the encoder.
  StateDict head;
};

/// Each has one floating dtype, today's names, and none of the buffers that old versions saved.
BertWeights bert_weights(const ModelFolder& folder, const PretrainedOptions& options);
StateDict gpt2_weights(const ModelFolder& folder, const PretrainedOptions& options);
StateDict llama_weights(const ModelFolder& folder, const PretrainedOptions& options);

/// Whether two matrices have the same values, as a head and the embedding that it is tied to do.
bool same_rows(const Tensor& head, const Tensor& table);
/// Whether the head differs from the embedding. transformers then unties them, whatever the config.
bool has_own_head(const StateDict& weights, std::string_view embedding);

/// Gives the weights to a model, with no copy, and puts it in eval mode. Quantizing then lets
/// go of each as it is replaced.
void assign_weights(nn::Module& model, StateDict weights, const PretrainedOptions& options);

}  // namespace wick::models
