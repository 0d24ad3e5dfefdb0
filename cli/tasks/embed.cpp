#include <wick/models/image_embedder.hpp>
#include <wick/vision/io.hpp>

#include "bad_usage.hpp"
#include "format.hpp"
#include "json_text.hpp"
#include "tasks/inputs.hpp"
#include "tasks/loading.hpp"

namespace wick::cli {
namespace {

void print_vectors(const Tensor& vectors, bool json, Results& results) {
  const std::vector<float> numbers = vectors.to_vector<float>();
  const std::size_t width = vectors.size(1);
  for (std::size_t first = 0; first < numbers.size(); first += width) {
    const std::span row = std::span(numbers).subspan(first, width);
    results.add(json ? json_array(row, json_number<float>)
                     : join(row, [](float number) { return text("{}", number); }, " ") + '\n');
  }
  results.flush();
}

void embed_texts(const EmbedSettings& settings, Results& results) {
  const auto embedder = load_task<models::Embedder>(
      settings, models::EmbedderOptions{settings.pooling,
                                        settings.long_texts.value_or(models::LongTexts::Refuse)});
  for_each_batch(settings.inputs, "text", [&](Texts texts) {
    print_vectors(embedder.embed(texts, settings.options), settings.json, results);
  });
}

/// Only its place ties a vector to its file, so a bad file ends the command.
void embed_pictures(const EmbedSettings& settings, Results& results) {
  // A photo takes tens of megabytes until it is resized.
  constexpr std::size_t kPicturesAtOnce = 8;
  refuse_flag(settings.pooling.has_value(), "--pooling", "texts");
  refuse_flag(settings.long_texts.has_value(), "--long-texts", "texts");
  refuse_flag(settings.options.prompt.has_value(), "--prompt", "texts");
  refuse_flag(settings.options.prompt_name.has_value(), "--prompt-name", "texts");
  if (settings.inputs.empty()) throw BadUsage("name the pictures to embed");
  const auto embedder = load_task<models::ImageEmbedder>(settings);
  std::vector<Tensor> pictures;
  for (const std::string& file : settings.inputs) {
    pictures.push_back(vision::read_image(file));
    if (pictures.size() == kPicturesAtOnce || &file == &settings.inputs.back())
      print_vectors(embedder.embed(std::exchange(pictures, {})), settings.json, results);
  }
}

}  // namespace

void embed(const EmbedSettings& settings) {
  prepare_task(settings);
  const models::Modality takes = models::modality(settings.model);
  refuse_flag(settings.pictures && takes == models::Modality::Text, "--pictures",
              "a model that takes pictures, such as CLIP");
  Results results(settings.json);
  const bool pictures = settings.pictures || takes == models::Modality::Image;
  (pictures ? embed_pictures : embed_texts)(settings, results);
  results.finish();
}

}  // namespace wick::cli
