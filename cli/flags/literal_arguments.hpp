// CLI11 reads "[a,b]" as a list, "[]" as nothing and "[[aa]]" as "[a]", by rules that differ
// between its versions. So an argument that ends in a bracket is hidden from those rules by a zero
// byte at its end, which no argument can have of its own.
#pragma once

#include <CLI/App.hpp>

#include <string>

namespace wick::cli {

/// Use it in place of `app.parse`, after all commands have been added.
void parse_literally(CLI::App& app, int argc, char** argv);

/// Removes the zero byte from a result whose option CLI11 has not processed yet.
std::string as_given(std::string result);

}  // namespace wick::cli
