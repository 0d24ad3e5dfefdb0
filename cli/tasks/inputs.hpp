// Hands a command's texts or files to its task.
#pragma once

#include <wick/tensor.hpp>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tasks/results.hpp"

namespace wick::cli {

using Texts = std::span<const std::string>;

/// Calls `run` on `given` or, if that is empty, on each batch of standard input's lines. An error
/// names a text as `noun` and its number, or by its line.
void for_each_batch(const std::vector<std::string>& given, const char* noun,
                    const std::function<void(Texts)>& run);

/// Runs a task on a batch. The library's errors name a text by its index in the batch, which means
/// nothing to a user, so `name_of` gives the name for an index.
void with_text_names(const std::function<std::string(std::int64_t)>& name_of,
                     const std::function<void()>& run);

/// `read` loads a file, and `use` prints its result. One bad file among thousands should not cost
/// the others' results, so the command fails only after `results` are finished. `noun` is plural.
void for_each_file(const std::vector<std::string>& files, const char* noun, Results& results,
                   const std::function<void(const std::string&)>& read,
                   const std::function<void(const std::string&)>& use);

}  // namespace wick::cli
