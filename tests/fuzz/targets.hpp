// Ways to feed any bytes to the library. libFuzzer drives them, and so do the tests.
#pragma once

#include <wick/error.hpp>

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::fuzz {

struct Target {
  /// Also that of its folder under inputs/.
  std::string_view name;
  /// It may throw `Error`, and nothing else.
  void (*run)(std::string_view input);
  /// Whether the input is a program, which may rightly ask for any amount of memory and time.
  bool is_program = false;
};

std::span<const Target> targets();

/// The contents of a target's kept inputs, with their names.
std::vector<std::pair<std::string, std::string>> inputs_of(const Target& target);

/// The input is an op's name, a zero byte, and bytes that choose its arguments.
void call_by_name(std::string_view input);

/// The input is the answers of a hub to a download, each a status, headers, an empty line and a
/// body.
void hub_answers(std::string_view input);

/// The input is a chat template and then, after form feeds, the JSON of messages and of tools.
void chat_template(std::string_view input);

/// The input is a JSON schema. Random texts that its grammar allows must all be valid.
void schema_walks(std::string_view input);

/// Goes on after a refusal, for a target that has several things to try.
void tolerate(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Memory) throw;
  }
}

}  // namespace wick::fuzz
