#include "flags/literal_arguments.hpp"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <utility>
#include <vector>

namespace wick::cli {
namespace {

void take_literally(CLI::Option& option) {
  const auto restore = [](std::string& result) {
    result = as_given(std::move(result));
    return std::string();
  };
  option.transform(CLI::Validator(restore, ""));
  if (!option.get_allow_extra_args()) return;
  // A flag takes one argument at each use. A positional list stays open, after "--" too, by never
  // being full.
  constexpr int kEndless = CLI::detail::expected_max_vector_size;
  option.allow_extra_args(false)->take_all();
  if (option.get_positional()) option.expected(kEndless, kEndless);
}

}  // namespace

void parse_literally(CLI::App& app, int argc, char** argv) {
  for (CLI::App* command : app.get_subcommands({})) {
    for (CLI::Option* option : command->get_options()) take_literally(*option);
  }
  // CLI11 expects the arguments in reverse order.
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    std::string& argument = arguments.emplace_back(argv[i]);
    if (argument.ends_with(']')) argument += '\0';
  }
  app.parse(std::move(arguments));
}

std::string as_given(std::string result) {
  if (result.ends_with('\0')) result.pop_back();
  return result;
}

}  // namespace wick::cli
