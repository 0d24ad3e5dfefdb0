// The file that `wick train` writes. docs/program.md has its metadata, which every release reads.
#pragma once

#include <wick/state_dict.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wick::cli {

constexpr const char* kModelFile = "model.safetensors";
constexpr const char* kCheckpointFile = "checkpoint.safetensors";

using Metadata = std::map<std::string, std::string>;

/// A key that is not there is an error.
const std::string& stored_text(const StateDict& state, const std::string& key);
/// Numbers with spaces between them.
std::vector<double> stored_numbers(const StateDict& state, const std::string& key);
std::vector<std::int64_t> stored_integers(const StateDict& state, const std::string& key,
                                          std::int64_t least, std::int64_t most);
std::int64_t stored_integer(const StateDict& state, const std::string& key, std::int64_t least,
                            std::int64_t most);
[[noreturn]] void refuse_stored(const StateDict& state, const std::string& key);

std::string class_key(std::size_t number);
void store_classes(const std::vector<std::string>& names, Metadata& metadata);

}  // namespace wick::cli
