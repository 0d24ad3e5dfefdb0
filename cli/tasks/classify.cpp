#include <wick/models/image_classifier.hpp>
#include <wick/models/text_classifier.hpp>
#include <wick/vision/io.hpp>

#include <iostream>
#include <set>

#include "bad_usage.hpp"
#include "format.hpp"
#include "json_text.hpp"
#include "printable.hpp"
#include "tasks/inputs.hpp"
#include "tasks/lines.hpp"
#include "tasks/loading.hpp"

namespace wick::cli {
namespace {

using Predictions = std::vector<models::Prediction>;

/// Whether the labels are the placeholders that Wick or transformers makes for a config with none.
bool are_numbers(const std::vector<std::string>& labels) {
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] != std::to_string(i) && labels[i] != text("LABEL_{}", i)) return false;
  }
  return true;
}

/// `key` says what the input is: a "file" or a "text".
std::string classified(const char* key, const std::string& input, const Predictions& predictions,
                       bool json) {
  const auto to_json = [](const models::Prediction& prediction) {
    return json_object({{"index", json_number(prediction.index)},
                        {"label", in_quotes(prediction.label)},
                        {"probability", json_number(prediction.probability)}});
  };
  if (json)
    return json_object(
        {{key, in_quotes(input)}, {"predictions", json_array(predictions, to_json)}});
  std::string lines = without_controls(input) + '\n';
  for (const models::Prediction& prediction : predictions)
    lines +=
        text("{:7.2f}%  {}\n", 100 * prediction.probability, without_controls(prediction.label));
  return lines;
}

std::vector<std::string> read_candidates(const std::filesystem::path& file) {
  std::vector<std::string> labels;
  LineReader reader(file);
  for (auto lines = reader.next_batch(); !lines.empty(); lines = reader.next_batch()) {
    for (const std::string& line : lines) {
      const std::size_t first = line.find_first_not_of(" \t");
      if (first != std::string::npos)
        labels.push_back(line.substr(first, line.find_last_not_of(" \t") + 1 - first));
    }
  }
  if (labels.empty()) fail(ErrorKind::Value, "{} has no labels", file.string());
  return labels;
}

/// Returns the options for a model that may take labels of the user's own.
models::ClassifyOptions with_candidates(const ClassifySettings& settings) {
  models::ClassifyOptions options = settings.options;
  if (!settings.labels_file.empty())
    options.candidate_labels = read_candidates(settings.labels_file);
  std::set<std::string_view> seen;
  for (const std::string& label : options.candidate_labels) {
    check_is_text(label, text("label {}", seen.size() + 1));
    // Its copies would share its probability, and could lose to a worse label.
    if (!seen.insert(label).second)
      fail(ErrorKind::Value, "the label {} is given twice", in_quotes(label));
  }
  const char* own = "labels of your own: give them with --label or --labels";
  refuse_flag(seen.empty() && options.hypothesis_template, "--hypothesis-template", own);
  refuse_flag(seen.empty() && options.multi_label, "--multi-label", own);
  return options;
}

void classify_texts(const ClassifySettings& settings) {
  const models::ClassifyOptions options = with_candidates(settings);
  const auto classifier = load_task<models::TextClassifier>(
      settings,
      models::TextClassifierOptions{settings.long_texts.value_or(models::LongTexts::Refuse)});
  Results results(settings.json);
  for_each_batch(settings.inputs, "text", [&](Texts texts) {
    const std::vector<Predictions> all = classifier.classify(texts, options);
    for (std::size_t i = 0; i < texts.size(); ++i)
      results.add(classified("text", texts[i], all[i], settings.json));
    results.flush();
  });
  results.finish();
}

void classify_pictures(const ClassifySettings& settings, bool zero_shot) {
  refuse_flag(settings.long_texts.has_value(), "--long-texts", "texts");
  refuse_flag(settings.options.multi_label, "--multi-label", "texts");
  refuse_flag(!settings.adapter.empty(), "--adapter", "texts");
  const char* open_model = "an NLI model or CLIP, but this model has classes of its own";
  refuse_flag(!zero_shot && !settings.options.candidate_labels.empty(), "--label", open_model);
  refuse_flag(!zero_shot && settings.options.hypothesis_template, "--hypothesis-template",
              open_model);
  if (settings.inputs.empty()) throw BadUsage("name the pictures to classify");
  const models::ClassifyOptions options = zero_shot ? with_candidates(settings) : settings.options;
  const auto classifier = models::ImageClassifier::from_pretrained(
      settings.model, {.device = settings.pretrained.device,
                       .dtype = settings.pretrained.dtype,
                       .labels = zero_shot ? std::filesystem::path() : settings.labels_file,
                       .quantize = settings.pretrained.quantize});
  if (!zero_shot && settings.labels_file.empty() && are_numbers(classifier.labels()))
    std::cerr << "wick: this model's classes have no names: give them with --labels FILE\n";
  Results results(settings.json);
  Tensor picture;
  for_each_file(
      settings.inputs, "pictures", results,
      [&](const std::string& file) { picture = vision::read_image(file); },
      [&](const std::string& file) {
        results.add(classified("file", file, classifier.classify(picture, options), settings.json));
      });
}

}  // namespace

void classify(const ClassifySettings& settings) {
  prepare_task(settings);
  const models::Modality takes = models::modality(settings.model);
  if (takes == models::Modality::Text) {
    classify_texts(settings);
  } else {
    classify_pictures(settings, takes == models::Modality::TextAndImage);
  }
}

}  // namespace wick::cli
