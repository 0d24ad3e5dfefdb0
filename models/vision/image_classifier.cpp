#include <wick/models/image_classifier.hpp>

#include <wick/autograd.hpp>
#include <wick/models/resnet.hpp>
#include <wick/models/vit.hpp>
#include <wick/ops/sorting.hpp>
#include <wick/text.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "models/hub/model_folder.hpp"
#include "models/vision/picture_config.hpp"

namespace wick::models {
namespace {

constexpr std::int64_t kMostLabelBytes = 100'000'000;

std::vector<std::string> read_labels(const FileSource& source, const std::filesystem::path& file,
                                     std::int64_t classes) {
  const std::string path = source.join("", file.generic_string());
  std::string all = source.contents(path, kMostLabelBytes, "labels");
  if (all.find('\0') != std::string::npos)
    fail(ErrorKind::Format, "{} is not UTF-8 text, with a label on each line", path);
  if (all.starts_with("\xef\xbb\xbf")) all.erase(0, 3);
  if (all.find('\n') == std::string::npos) std::ranges::replace(all, '\r', '\n');
  std::erase(all, '\r');
  all.erase(all.find_last_not_of('\n') + 1);
  const std::int64_t lines = all.empty() ? 0 : std::ranges::count(all, '\n') + 1;
  if (lines != classes) {
    fail(ErrorKind::Value, "{} has {} lines, but the model has {} classes", path, lines, classes);
  }
  std::vector<std::string> labels(1);
  for (const char c : all) {
    if (c == '\n') {
      labels.emplace_back();
    } else {
      labels.back() += c;
    }
  }
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (valid_utf8_length(labels[i]) < labels[i].size())
      fail(ErrorKind::Format, "line {} of {} is not UTF-8", i + 1, path);
  }
  return labels;
}

std::shared_ptr<nn::Layer> load_network(std::string_view name, PictureFamily family,
                                        const PretrainedOptions& options) {
  if (family == PictureFamily::ViT)
    return std::make_shared<ViT>(ViT::from_pretrained(name, options));
  return std::make_shared<ResNet>(ResNet::from_pretrained(name, options));
}

}  // namespace

ImageClassifier ImageClassifier::from_pretrained(std::string_view name,
                                                 const ImageClassifierOptions& options) {
  const ModelFolder folder(name, options.files);
  const Json config = folder.json("config.json");
  const PictureFamily family = picture_family(config);
  // The other problem types, regression and multi-label classification, do not use a softmax.
  config["problem_type"].allow_only({R"("single_label_classification")"});
  const std::int64_t classes = class_count(config);
  if (classes < 2) {
    fail(ErrorKind::Value, "{} has {}, so it cannot classify", name,
         classes == 0 ? "no head" : "only one output");
  }
  ImageClassifier classifier;
  const auto network = load_network(name, family,
                                    {.device = options.device,
                                     .dtype = options.dtype,
                                     .quantize = options.quantize,
                                     .files = options.files});
  network->requires_grad_(false);
  classifier.network_ = network;
  classifier.weight_ = network->parameters().front();
  classifier.preprocessing_ = vision::Preprocessing::from_pretrained(name, {options.files});
  classifier.labels_ = options.labels.empty()
                           ? class_labels(config)
                           : read_labels(folder.source(), options.labels, classes);
  return classifier;
}

std::vector<Prediction> ImageClassifier::classify(const Tensor& image,
                                                  const ClassifyOptions& options) const {
  if (image.dim() != 3)
    fail(ErrorKind::Shape, "classify: the picture must be [C, H, W], not {}", image.shape());
  if (options.top_k < 1)
    fail(ErrorKind::Value, "classify: top_k must be at least 1, not {}", options.top_k);
  const NoGrad no_grad;
  const Tensor input = preprocessing_(image).to(weight_.device(), weight_.dtype());
  const Tensor logits = (*network_)(input.unsqueeze(0))[0].to(Device::cpu(), DType::Float32);
  // Classes are ranked by their logits, because small probabilities all round to 0.
  const Tensor best = logits.topk(std::min(options.top_k, logits.numel())).indices;
  const std::vector<float> probabilities = logits.softmax(0).to_vector<float>();
  std::vector<Prediction> predictions;
  for (const std::int64_t index : best.to_vector<std::int64_t>())
    predictions.push_back({index, labels_[index], probabilities[index]});
  return predictions;
}

}  // namespace wick::models
