// A line on standard error, which must be a terminal, that is drawn over and over.
#pragma once

#include <cstdint>
#include <string>

namespace wick::cli {

/// Draws a bar between two ASCII texts, as wide as the terminal allows.
void draw_bar(const std::string& head, std::int64_t done, std::int64_t total,
              const std::string& tail);

/// Erases the line, so that a message can follow.
void clear_bar();

}  // namespace wick::cli
