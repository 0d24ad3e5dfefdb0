#include <wick/models/image_embedder.hpp>

#include <wick/ops.hpp>

#include "base/fail.hpp"
#include "models/families/families.hpp"
#include "models/families/loading.hpp"
#include "models/tasks/text_task.hpp"
#include "models/transformer/precision.hpp"

namespace wick::models {

ImageEmbedder::ImageEmbedder(Transformer model, vision::Preprocessing preprocessing)
    : model_(std::move(model)), preprocessing_(std::move(preprocessing)) {
  eval();
}

ImageEmbedder ImageEmbedder::from_pretrained(std::string_view name,
                                             const PretrainedOptions& options) {
  const ModelFolder folder(name, options.files);
  (void)family_of(read_config(folder), {FamilyKind::Picture, FamilyKind::Contrastive});
  vision::Preprocessing preprocessing =
      vision::Preprocessing::from_pretrained(name, {options.files});
  return {load_transformer(folder, options, {.head = Head::None}), std::move(preprocessing)};
}

std::int64_t ImageEmbedder::dimension() const {
  const Spec& spec = Network::of(model_).spec();
  return spec.contrastive ? spec.contrastive->width : spec.stack.width;
}

Tensor ImageEmbedder::embed(std::span<const Tensor> images) const {
  const Inference inference;
  return forward(images);
}

Tensor ImageEmbedder::forward(std::span<const Tensor> images) const {
  // This many pictures have about as many tokens as a full batch of texts.
  constexpr std::size_t kMostPictures = 16;
  if (images.empty()) return empty({0, dimension()}, {.device = model_.device()});
  const Network& network = Network::of(model_);
  std::vector<Tensor> vectors;
  std::vector<Tensor> batch;
  const auto run_batch = [&] {
    const Tensor input =
        stack(std::exchange(batch, {})).to(model_.device(), network.first_weight().dtype());
    vectors.push_back(at_least_float32(network.features(input, {})));
  };
  for (const Tensor& image : images) {
    if (image.dim() != 3)
      fail(ErrorKind::Shape, "embed: a picture must be [C, H, W], not {}", image.shape());
    Tensor input = preprocessing_(image);
    // A processor that does not crop leaves pictures of different shapes.
    if (batch.size() == kMostPictures || (!batch.empty() && batch[0].shape() != input.shape()))
      run_batch();
    batch.push_back(std::move(input));
  }
  run_batch();
  return cat(vectors);
}

}  // namespace wick::models
