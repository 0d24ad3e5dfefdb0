// The settings of `wick train` and `wick predict`. An empty one gets a default that suits the data.
#pragma once

#include <wick/device.hpp>
#include <wick/models/text_task.hpp>
#include <wick/table.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace wick::cli {

enum class DataKind : std::uint8_t { Idx, Pictures, Table, Texts };

struct TrainSettings {
  std::filesystem::path data = "/usr/share/datasets/fashion-mnist";
  std::string model;
  Device device;
  std::optional<std::int64_t> epochs;
  std::optional<std::int64_t> batch_size;
  std::optional<double> rate;
  double test_share = 0.2;
  std::uint64_t seed = 0;
  /// Empty for a new folder under runs/.
  std::filesystem::path out;
  bool resume = false;
  bool overwrite = false;
  std::optional<double> checkpoint_seconds;
  /// Whether ranks on one host share its cores, which they do unless `--threads` is given.
  bool share_cores = true;
  bool json = false;

  TableOptions reading;
  TableEncoderOptions columns;

  std::string pretrained;

  std::optional<std::string> text;
  std::optional<models::LongTexts> long_texts;

  std::optional<std::int64_t> size;
  bool augment = true;
  bool flip = false;
};

struct PredictSettings {
  std::filesystem::path model;
  std::vector<std::string> files;
  Device device;
  /// Empty for standard output.
  std::filesystem::path out;
  bool json = false;

  TableOptions reading;
  std::vector<std::string> keep;

  std::optional<std::string> text;
  std::optional<models::LongTexts> long_texts;

  bool invert = false;
};

/// Thrown when a signal stops a run, after its checkpoint has been saved.
struct Interrupted {
  int signal;
};

DataKind kind_of_data(const TrainSettings& settings);
void train(TrainSettings settings, DataKind kind);
void predict(PredictSettings settings);

}  // namespace wick::cli
