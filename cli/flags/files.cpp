#include "flags/flags.hpp"

namespace wick::cli {

void add_file_commands(CLI::App& /*app*/) {}

}  // namespace wick::cli
