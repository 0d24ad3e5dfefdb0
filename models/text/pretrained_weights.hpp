// Reads a text checkpoint's tensors, gives them the networks' names, and assigns them to a model.
#pragma once

#include <wick/nn/module.hpp>

#include <string_view>

#include "models/hub/model_folder.hpp"

namespace wick::models {

struct BertWeights {
  /// The encoder's tensors, named as in a `BertModel`.
  StateDict encoder;
  /// Every other tensor in the checkpoint.
  StateDict head;
};

/// Each of these gives the network's tensors one floating dtype and transformers' current names,
/// and drops the buffers that its old versions saved.
BertWeights bert_weights(const ModelFolder& folder, const PretrainedOptions& options);
StateDict gpt2_weights(const ModelFolder& folder, const PretrainedOptions& options);
StateDict llama_weights(const ModelFolder& folder, const PretrainedOptions& options);

/// Whether two matrices have the same values, as a head and the embedding that it is tied to do.
bool same_rows(const Tensor& head, const Tensor& table);
/// Whether the LM head differs from the embedding. transformers then unties them, whatever the
/// config says.
bool has_own_head(const StateDict& weights, std::string_view embedding);

/// Assigns the weights to a model without copying, and puts it in eval mode. The model is then
/// their only owner, so quantizing frees each one as it is replaced.
void assign_weights(nn::Module& model, StateDict weights, const PretrainedOptions& options);

}  // namespace wick::models
