#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <wick/error.hpp>
#include <wick/runtime.hpp>

#include <charconv>
#include <iostream>

#include "commands.hpp"

namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

/// CLI11 alone would read "-1" as the largest unsigned number, and "010" as 8.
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

std::string device_fault(const std::string& name) try {
  (void)wick::Device::parse(name);
  return {};
} catch (const wick::Error& error) {
  return error.what();
}

void print_info() {
  const std::string_view target = wick::cpu_target();
  const int threads = wick::get_num_threads();
  std::cout << "version  " << wick::version() << "\nvectors  " << target << "\nthreads  " << threads
            << "\ndevices ";
  for (const wick::Device device : wick::devices()) std::cout << ' ' << device;
  std::cout << '\n';
  try {
    // Where there is no GPU, asking for the first one's name tells why.
    for (int i = 0; i < std::max(wick::cuda::device_count(), 1); ++i) {
      const wick::Device gpu = wick::Device::cuda(i);
      const std::string name = wick::device_name(gpu);
      std::cout << gpu << "   " << name << '\n';
    }
  } catch (const wick::Error& error) {
    std::cout << "note     " << error.what() << '\n';
  }
}

void add_train(CLI::App& app, wick::cli::TrainSettings& settings) {
  CLI::App& train =
      *app.add_subcommand("train", "Train a classifier, and write its weights and a report");
  train
      .add_option("--data", settings.data,
                  "A folder with the four IDX files of Fashion-MNIST or MNIST")
      ->type_name("PATH")
      ->default_str(settings.data.string());
  train.add_option("--model", settings.model, "The network")
      ->check(CLI::IsMember({"cnn", "mlp"}))
      ->capture_default_str();
  train
      .add_option_function<std::string>(
          "--device", [&](const std::string& name) { settings.device = wick::Device::parse(name); },
          "cpu, cuda, or cuda:N for another GPU")
      ->check(device_fault)
      ->type_name("NAME")
      ->default_str("cpu");
  train.add_option("--epochs", settings.epochs, "Passes over the data")
      ->transform(whole_number(1, 1'000'000))
      ->type_name("N")
      ->capture_default_str();
  train.add_option("--seed", settings.seed, "Fixes the first weights and the order of the data")
      ->transform(whole_number(0, UINT64_MAX))
      ->type_name("N")
      ->capture_default_str();
  train
      .add_option_function<int>("--threads", wick::set_num_threads,
                                "The default is all that the machine allows")
      ->transform(whole_number(1, 1024))
      ->type_name("N");
  train
      .add_option("--out", settings.out,
                  "Where the results go; the default is a new folder under runs/")
      ->type_name("DIR");
  train.add_flag("--json", settings.json, "Print the result as one JSON object");
  train.callback([&] { wick::cli::train(settings); });
}

int run(int argc, char** argv) {
  CLI::App app("Wick: a small, fast tensor and autograd engine", "wick");
  app.set_version_flag("--version", std::string(wick::version()));
  app.require_subcommand(0, 1);

  wick::cli::TrainSettings settings;
  add_train(app, settings);

  std::filesystem::path folder;
  std::vector<std::string> files;
  CLI::App& predict = *app.add_subcommand("predict", "Classify pictures with a trained model");
  predict.add_option("DIR", folder, "A folder that `wick train` wrote")->required();
  predict
      .add_option("FILE", files,
                  "28 x 28 grey pictures, light on dark: PGM files, or IDX files of any number")
      ->required();
  predict.callback([&] { wick::cli::predict(folder, files); });

  app.add_subcommand("info", "Show the version, vector instructions, threads and devices")
      ->callback(print_info);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kBadUsage;
  }
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "wick: " << error.what() << '\n';
    return kFailed;
  }
}
