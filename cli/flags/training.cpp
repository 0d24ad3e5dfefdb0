#include "commands.hpp"
#include "flags/flags.hpp"

namespace wick::cli {
namespace {

void add_train(CLI::App& app, TrainSettings& settings) {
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
  add_device_flag(train, settings.device);
  train.add_option("--epochs", settings.epochs, "Passes over the data")
      ->transform(whole_number(1, 1'000'000))
      ->type_name("N")
      ->capture_default_str();
  train.add_option("--seed", settings.seed, "Fixes the first weights and the order of the data")
      ->transform(whole_number(0, UINT64_MAX))
      ->type_name("N")
      ->capture_default_str();
  add_threads_flag(train);
  train
      .add_option("--out", settings.out,
                  "Where the results go; the default is a new folder under runs/")
      ->type_name("DIR");
  train.add_flag("--json", settings.json, "Print the result as one JSON object");
  train.callback([&] { cli::train(settings); });
}

}  // namespace

void add_training_commands(CLI::App& app) {
  static TrainSettings settings;
  add_train(app, settings);

  static std::filesystem::path folder;
  static std::vector<std::string> files;
  CLI::App& predict = *app.add_subcommand("predict", "Classify pictures with a trained model");
  predict.add_option("DIR", folder, "A folder that `wick train` wrote")->required();
  predict
      .add_option("FILE", files,
                  "28 x 28 grey pictures, light on dark: PGM files, or IDX files of any number")
      ->required();
  predict.callback([] { cli::predict(folder, files); });
}

}  // namespace wick::cli
