// Reads a transformer's tensors, and sorts them into those of its body and the rest.
#pragma once

#include <wick/state_dict.hpp>

#include "models/hub/model_folder.hpp"
#include "models/transformer/spec.hpp"

namespace wick::models {

/// The tensors have transformers' current names, without the constants that old versions saved.
struct Checkpoint {
  /// These are named as in a file with no head.
  StateDict body;
  /// The tensors of the file's head, and any others outside the body.
  StateDict rest;
};

/// Whether a tensor's name is under one of the head's parts.
bool is_under_head(const HeadSpec& head, const std::string& name);

/// `own` is the head that the config names.
Checkpoint read_checkpoint(const ModelFolder& folder, const Spec& spec, Head own,
                           const PretrainedOptions& options);

/// Casts all floats to the dtype of the largest tensor, since some files store their norms wider.
/// Beside blocks, they become float32.
void cast_to_one_dtype(StateDict& weights);

/// Whether two matrices have the same values, as a head and the embedding that it is tied to do.
bool same_rows(const Tensor& head, const Tensor& table);

}  // namespace wick::models
