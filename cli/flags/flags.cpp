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

void add_quantize_flag(CLI::App& command, std::optional<Quantization>& dtype) {
  command
      .add_option_function<std::string>(
          "--quantize", [&](const std::string& /*int8*/) { dtype = DType::Int8; },
          "Keeps the weights of linear layers in 8 bits")
      ->check(CLI::IsMember({"int8"}))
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
