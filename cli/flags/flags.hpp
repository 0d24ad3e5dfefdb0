// The commands' flags. Only this folder and main.cpp include CLI11, which is slow to compile.
#pragma once

#include <CLI/App.hpp>
#include <wick/device.hpp>
#include <wick/dtype.hpp>
#include <wick/quantization.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

// Recent versions of CLI11 keep `IsMember` here, and App.hpp does not include it.
#if __has_include(<CLI/ExtraValidators.hpp>)
#include <CLI/ExtraValidators.hpp>
#endif

namespace wick::cli {

void add_training_commands(CLI::App& app);
void add_task_commands(CLI::App& app);
void add_run_command(CLI::App& app);
void add_file_commands(CLI::App& app);
void add_download_command(CLI::App& app);

/// A validator for `transform`. CLI11's own would read "-1" as a huge number, and "010" as octal.
CLI::Validator whole_number(std::uint64_t least, std::uint64_t most);

/// CLI11's own range lets NaN through. `range` says the bounds in words.
CLI::Validator number_within(double least, double most, const std::string& range);

template <class Choice, class Target>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Target& target,
                        const std::map<std::string, Choice>& choices, const std::string& help) {
  return command
      .add_option_function<std::string>(
          flag, [&target, choices](const std::string& name) { target = choices.at(name); }, help)
      ->check(CLI::IsMember(choices))
      ->type_name("NAME");
}

void add_device_flag(CLI::App& command, Device& device);
void add_quantize_flag(CLI::App& command, std::optional<Quantization>& kind);
void add_threads_flag(CLI::App& command);

}  // namespace wick::cli
