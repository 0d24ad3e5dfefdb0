#include <wick/autograd.hpp>
#include <wick/file.hpp>
#include <wick/io.hpp>
#include <wick/models/model_files.hpp>

#include <algorithm>
#include <iostream>

#include "commands.hpp"
#include "extension.hpp"
#include "format.hpp"
#include "onnx_files.hpp"
#include "os/console.hpp"
#include "overwrite_guard.hpp"
#include "predict/predictions.hpp"
#include "printable.hpp"
#include "train/run_files.hpp"
#include "trained/stored.hpp"
#include "trained/table_model.hpp"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

/// The output may go into the model's folder, but must not replace a file of `wick train`.
void protect_inputs(const PredictSettings& settings, const fs::path& weights) {
  std::vector<std::string> inputs = settings.files;
  inputs.push_back(weights.string());
  for (const char* name : kRunFiles) inputs.push_back((weights.parent_path() / name).string());
  if (TextFacts::are_in(weights.parent_path())) {
    for (const fs::path& file : models::model_files(weights.parent_path()))
      inputs.push_back(file.string());
  }
  check_output(settings.out.string(), "--out", inputs);
}

void write_predictions(std::string output, const PredictSettings& settings, bool table) {
  if (settings.out.empty()) {
    std::cout << (is_output_a_terminal() ? for_terminal(output) : output);
    return;
  }
  // Without a byte-order mark, Excel takes UTF-8 for the system's code page.
  if (is_csv(settings, table) &&
      std::ranges::any_of(output, [](unsigned char c) { return c >= 0x80; }))
    output.insert(0, "\xEF\xBB\xBF");
  write_file(settings.out, output);
}

}  // namespace

bool is_csv(const PredictSettings& settings, bool table) {
  return !settings.json && (table || extension_of(settings.out) == ".csv");
}

void predict(PredictSettings settings) {
  const fs::path weights =
      fs::is_regular_file(settings.model) ? settings.model : settings.model / kModelFile;
  if (fs::is_regular_file(weights) && is_onnx(weights.string())) {
    fail(
        ErrorKind::Value,
        "{0} is an ONNX model, and `wick predict` is for those that `wick train` wrote. To run it: "
        "wick run {0} --in FILE --out FILE",
        weights.string());
  }
  const fs::path folder = weights.has_parent_path() ? weights.parent_path() : ".";
  if (weights.filename() == kModelFile && TextFacts::are_in(folder)) {
    if (settings.invert) fail(ErrorKind::Value, "--invert is not for a model of texts");
    protect_inputs(settings, weights);
    write_predictions(predict_texts(folder, settings), settings, true);
    return;
  }
  const StateDict state = load(weights);
  if (!state.metadata.contains("model") && exists(folder / "config.json")) {
    fail(ErrorKind::Value,
         "{0} has no {1}, so `wick train` did not write it. To use it: wick classify {0} INPUT",
         folder.string(), kTextFactsFile);
  }
  if (settings.text || settings.long_texts)
    fail(ErrorKind::Value, "{} is for a model of texts", settings.text ? "--text" : "--long-texts");
  const bool table = TableModel::is_in(state);
  if (table ? settings.invert : !settings.keep.empty()) {
    fail(ErrorKind::Value, "{} is not for a model of {}", table ? "--invert" : "--keep",
         table ? "a table" : "pictures");
  }
  // Without the training run's `--missing` markers, one such as -999 would be read as a number.
  for (std::size_t i = 0; state.metadata.contains(missing_key(i)); ++i)
    settings.reading.missing.push_back(state.metadata.at(missing_key(i)));
  if (!table) settings.files = picture_files(settings);
  protect_inputs(settings, weights);

  const NoGrad no_grad;
  write_predictions((table ? predict_tables : predict_pictures)(state, settings), settings, table);
}

}  // namespace wick::cli
