#include "flags/flags.hpp"

namespace wick::cli {

void add_picture_commands(CLI::App& /*app*/) {}

}  // namespace wick::cli
