#include <wick/models/image_classifier.hpp>

#include <wick/models/embedder.hpp>
#include <wick/models/resnet.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <mutex>

#include "base/fail.hpp"
#include "models/families/loading.hpp"
#include "models/tasks/predictions.hpp"
#include "models/tasks/text_task.hpp"
#include "models/transformer/precision.hpp"
#include "models/vision/picture_config.hpp"

namespace wick::models {
namespace {

constexpr std::int64_t kMostLabelBytes = 100'000'000;

/// Reads a label from each line. There must be `classes` of them, if that is given.
std::vector<std::string> read_labels(const FileSource& source, const std::filesystem::path& file,
                                     std::optional<std::int64_t> classes) {
  const std::string path = source.join("", file.generic_string());
  std::string all = source.contents(path, kMostLabelBytes, "labels");
  if (all.find('\0') != std::string::npos)
    fail(ErrorKind::Format, "{} is not UTF-8 text, with a label on each line", path);
  if (all.starts_with("\xef\xbb\xbf")) all.erase(0, 3);
  if (all.find('\n') == std::string::npos) std::ranges::replace(all, '\r', '\n');
  std::erase(all, '\r');
  all.erase(all.find_last_not_of('\n') + 1);
  const std::int64_t lines = all.empty() ? 0 : std::ranges::count(all, '\n') + 1;
  if (classes && lines != *classes)
    fail(ErrorKind::Value, "{} has {} lines, but the model has {} classes", path, lines, *classes);
  if (lines == 0) fail(ErrorKind::Value, "{} has no labels", path);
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

std::int64_t classes_of(const Json& config, const Family& family) {
  if (family.read == nullptr) return class_count(config);
  const Spec spec = read_spec(config);
  return own_head(config, spec) == Head::None ? 0 : label_count(config, spec.default_labels);
}

}  // namespace

/// It has one of the three kinds of network.
struct ImageClassifier::Scorer {
  /// The logits of a preprocessed picture. CLIP's are for these sentences.
  [[nodiscard]] Tensor logits(const Tensor& picture,
                              const std::vector<std::string>& sentences) const {
    const Tensor input = picture.to(weight.device(), weight.dtype()).unsqueeze(0);
    if (resnet) return (*resnet)(input)[0];
    if (transformer) return Network::of(*transformer).logits(input, {})[0];
    const Network& network = Network::of(clip->model());
    const Tensor vector = normalize(at_least_float32(network.features(input, {})))[0];
    return matmul(vectors_of(sentences), vector) *
           exp(at_least_float32(network.body().logit_scale));
  }

  /// Callers give the same labels for picture after picture, so the last ones' vectors are kept.
  [[nodiscard]] Tensor vectors_of(const std::vector<std::string>& sentences) const {
    const std::scoped_lock lock(mutex);
    if (sentences != last_sentences) {
      last_sentences.clear();
      last_vectors = normalize(clip->embed(sentences));
      last_sentences = sentences;
    }
    return last_vectors;
  }

  std::unique_ptr<ResNet> resnet;
  std::unique_ptr<Transformer> transformer;
  std::unique_ptr<Embedder> clip;
  /// One of the network's parameters, which gives its device and dtype.
  Tensor weight;
  mutable std::mutex mutex;
  mutable std::vector<std::string> last_sentences;
  mutable Tensor last_vectors;
};

ImageClassifier ImageClassifier::from_pretrained(std::string_view name,
                                                 const ImageClassifierOptions& options) {
  const ModelFolder folder(name, options.files);
  const Json config = read_config(folder);
  const Family& family = family_of(config, {FamilyKind::Picture, FamilyKind::Contrastive});
  // The other problem types, regression and multi-label classification, do not use a softmax.
  config["problem_type"].allow_only({R"("single_label_classification")"});
  std::optional<std::int64_t> classes;
  if (family.kind == FamilyKind::Picture) classes = classes_of(config, family);
  if (classes && *classes < 2) {
    fail(ErrorKind::Value, "{} has {}, so it cannot classify", name,
         *classes == 0 ? "no head" : "only one output");
  }
  const PretrainedOptions pretrained{.device = options.device,
                                     .dtype = options.dtype,
                                     .quantize = options.quantize,
                                     .files = options.files};
  ImageClassifier classifier;
  const auto scorer = std::make_shared<Scorer>();
  const auto freeze = [&](nn::Module& network) {
    network.requires_grad_(false);
    scorer->weight = network.parameters().front();
  };
  if (!classes) {
    scorer->clip = std::make_unique<Embedder>(Embedder::from_pretrained(name, pretrained));
    freeze(*scorer->clip);
  } else if (family.read == nullptr) {
    scorer->resnet = std::make_unique<ResNet>(ResNet::from_pretrained(name, pretrained));
    freeze(*scorer->resnet);
    if (options.labels.empty()) classifier.labels_ = class_labels(config);
  } else {
    scorer->transformer = std::make_unique<Transformer>(load_transformer(folder, pretrained, {}));
    freeze(*scorer->transformer);
    classifier.labels_ = scorer->transformer->labels();
  }
  classifier.scorer_ = scorer;
  classifier.preprocessing_ = vision::Preprocessing::from_pretrained(name, {options.files});
  if (!options.labels.empty())
    classifier.labels_ = read_labels(folder.source(), options.labels, classes);
  return classifier;
}

std::vector<Prediction> ImageClassifier::classify(const Tensor& image,
                                                  const ClassifyOptions& options) const {
  if (image.dim() != 3)
    fail(ErrorKind::Shape, "classify: the picture must be [C, H, W], not {}", image.shape());
  const bool zero_shot = scorer_->clip != nullptr;
  check_classify_options(options, zero_shot);
  if (options.multi_label) fail(ErrorKind::Value, "classify: multi_label is for texts");
  if (!zero_shot && !options.candidate_labels.empty())
    fail(ErrorKind::Value,
         "classify: this model has classes of its own, and only CLIP takes candidate labels");
  const std::vector<std::string>& labels =
      options.candidate_labels.empty() ? labels_ : options.candidate_labels;
  if (labels.empty())
    fail(ErrorKind::Value,
         "classify: CLIP has no classes of its own, so give it candidate labels (--label)");
  const Inference inference;
  std::vector<std::string> sentences;
  if (zero_shot) sentences = hypotheses(labels, options, "This is a photo of {}.");
  return best_predictions(scorer_->logits(preprocessing_(image), sentences), false, labels,
                          options.top_k);
}

}  // namespace wick::models
