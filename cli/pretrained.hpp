#pragma once

#include <string>

namespace wick::cli {

/// Every command that needs a pretrained model calls this first. It downloads a model of the hub
/// that the cache lacks, wholly or in part, unless HF_HUB_OFFLINE is set. It rejects a folder that
/// `wick train` wrote, and points to `wick predict`.
void prepare_model(const std::string& model);

}  // namespace wick::cli
