#include "classify.hpp"

#include <wick/models/image_classifier.hpp>
#include <wick/vision/io.hpp>

#include <algorithm>
#include <iostream>

#include "format.hpp"
#include "json_text.hpp"
#include "pretrained.hpp"

namespace wick::cli {
namespace {

using Predictions = std::vector<models::Prediction>;

/// Labels and file names are untrusted, so their control characters must not reach the terminal.
std::string without_controls(std::string plain) {
  std::ranges::replace_if(plain, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return plain;
}

/// Whether the labels are the placeholders that Wick or transformers makes for a config with none.
bool are_numbers(const std::vector<std::string>& labels) {
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] != std::to_string(i) && labels[i] != text("LABEL_{}", i)) return false;
  }
  return true;
}

std::string as_lines(const std::string& file, const Predictions& predictions) {
  std::string lines = without_controls(file) + '\n';
  for (const models::Prediction& prediction : predictions)
    lines +=
        text("{:7.2f}%  {}\n", 100 * prediction.probability, without_controls(prediction.label));
  return lines;
}

std::string as_json(const std::string& file, const Predictions& predictions) {
  const auto to_json = [](const models::Prediction& prediction) {
    return json_object({{"index", json_number(prediction.index)},
                        {"label", json_string(prediction.label)},
                        {"probability", json_number(prediction.probability)}});
  };
  return json_object(
      {{"file", json_string(file)}, {"predictions", json_array(predictions, to_json)}});
}

}  // namespace

void classify(const ClassifySettings& settings) {
  prepare_model(settings.model);
  const auto classifier = models::ImageClassifier::from_pretrained(
      settings.model,
      {.device = settings.device, .labels = settings.labels, .quantize = settings.quantize});
  if (settings.labels.empty() && are_numbers(classifier.labels()))
    std::cerr << "wick: this model's classes have no names: give them with --labels FILE\n";
  std::string results;
  std::size_t failures = 0;
  for (const std::string& file : settings.pictures) {
    Tensor image;
    try {
      image = vision::read_image(file);
    } catch (const Error& error) {
      // One bad file among thousands should not cost the others' results.
      if (settings.pictures.size() == 1) throw;
      std::cerr << "wick: " << error.what() << '\n';
      ++failures;
      continue;
    }
    const Predictions predictions = classifier.classify(image, {settings.top});
    if (settings.json) {
      results += (results.empty() ? "" : ",\n ") + as_json(file, predictions);
    } else {
      std::cout << as_lines(file, predictions) << std::flush;
    }
  }
  if (settings.json) std::cout << '[' << results << "]\n" << std::flush;
  if (failures > 0)
    fail(ErrorKind::Io, "could not read {} of {} pictures", failures, settings.pictures.size());
}

}  // namespace wick::cli
