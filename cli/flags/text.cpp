#include "flags/flags.hpp"

namespace wick::cli {

void add_text_commands(CLI::App& /*app*/) {}

}  // namespace wick::cli
