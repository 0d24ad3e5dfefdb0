// What `wick generate` and `wick chat` share.
#pragma once

#include <string>
#include <string_view>

#include "tasks/tasks.hpp"

namespace wick::cli {

/// The options of the flags, with the content of the file of --json-schema.
models::GenerateOptions options_with_schema(const GenerationSettings& settings);

/// Writes to standard output, and flushes it.
void print_now(std::string_view piece);

/// Says on standard error if a limit has ended the text.
void note_if_cut(const models::TextStream& stream);

/// What --json prints for a stream that has ended, and whose text is `whole`.
std::string generation_as_json(std::string_view whole, const models::TextStream& stream);

}  // namespace wick::cli
