// Builds a `Transformer` from a config, with random weights or with a checkpoint's.
#pragma once

#include <string_view>

#include "models/hub/model_folder.hpp"
#include "models/transformer/network.hpp"

namespace wick::models {

/// The head that a config's `architectures` names. A class that Wick lacks is an error.
Head own_head(const Json& config, const Spec& spec);

/// Refuses a model whose own head is not `needed`, unless `head` asks for a new one. `task` is what
/// the error calls the caller's job, such as "tag text".
void check_head(const Json& config, Head needed, const HeadOptions& head, std::string_view task);

Transformer load_transformer(const ModelFolder& folder, const PretrainedOptions& options,
                             const HeadOptions& head);
Transformer build_transformer(const Json& config, const HeadOptions& head, bool with_pooler = true);

/// Reads config.json, with a clear error for the folder of an adapter, which has none.
Json read_config(const ModelFolder& folder);

}  // namespace wick::models
