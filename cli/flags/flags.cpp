#include "flags/flags.hpp"

#include <wick/error.hpp>
#include <wick/runtime.hpp>

#include <charconv>

namespace wick::cli {
namespace {

std::string device_error(const std::string& name) try {
  (void)Device::parse(name);
  return {};
} catch (const Error& error) {
  return error.what();
}

}  // namespace

CLI::Validator whole_number(std::uint64_t least, std::uint64_t most) {
  const auto check = [=](std::string& text) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
      return '"' + text + "\" is not a whole number from " + std::to_string(least) + " to " +
             std::to_string(most);
    }
    text = std::to_string(value);
    return std::string();
  };
  return {check, ""};
}

CLI::Validator number_within(double least, double most, const std::string& range) {
  const auto check = [=](const std::string& text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool good =
        error == std::errc() && end == text.data() + text.size() && value >= least && value <= most;
    return good ? std::string() : '"' + text + "\" is not a number " + range;
  };
  return {check, ""};
}

void add_device_flag(CLI::App& command, Device& device) {
  command
      .add_option_function<std::string>(
          "--device", [&](const std::string& name) { device = Device::parse(name); },
          "cpu, cuda, or cuda:N for another GPU")
      ->check(device_error)
      ->type_name("NAME")
      ->default_str("cpu");
}

void add_quantize_flag(CLI::App& command, std::optional<Quantization>& kind) {
  const auto set = [&kind](const std::string& name) {
    const std::optional<BlockFormat> format = block_format_named(name);
    kind = format ? Quantization(*format) : Quantization(DType::Int8);
  };
  command
      .add_option_function<std::string>("--quantize", set,
                                        "Keeps the weights in fewer bits, such as q8_0 or q4_k")
      ->transform(CLI::IsMember(
          {"int8", "q8_0", "q6_k", "q5_k", "q5_1", "q5_0", "q4_k", "q4_1", "q4_0", "iq4_nl"},
          CLI::ignore_case))
      ->type_name("NAME");
}

void add_threads_flag(CLI::App& command) {
  command
      .add_option_function<int>("--threads", set_num_threads,
                                "The default is all that the machine allows")
      ->transform(whole_number(1, 1024))
      ->type_name("N");
}

}  // namespace wick::cli
