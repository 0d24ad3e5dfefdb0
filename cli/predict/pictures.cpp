#include <wick/ops.hpp>

#include <algorithm>
#include <functional>

#include "base/text.hpp"
#include "predict/predictions.hpp"
#include "trained/idx_files.hpp"
#include "trained/idx_model.hpp"
#include "trained/picture_model.hpp"

namespace wick::cli {
namespace {

constexpr std::int64_t kPicturesAtOnce = 128;

/// A tab or a line end in a name would shift the fields.
std::string field(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' '; }, ' ');
  return name;
}

/// `inputs_of` gives the network's inputs for all the pictures in a file.
std::string classify_files(nn::Layer& network, const std::vector<std::string>& classes,
                           const PredictSettings& settings,
                           const std::function<Tensor(const std::string&)>& inputs_of) {
  network.to(settings.device);
  network.eval();
  std::string lines;
  for (const std::string& file : settings.files) {
    std::vector<Tensor> logits;
    for (const Tensor& piece : inputs_of(file).split(kPicturesAtOnce))
      logits.push_back(network(piece.to(settings.device)));
    const auto [values, indices] = cat(logits).softmax(1).max(1);
    const std::vector<double> probabilities = values.to_vector<double>();
    const std::vector<std::int64_t> best = indices.to_vector<std::int64_t>();
    for (std::size_t i = 0; i < best.size(); ++i) {
      lines +=
          text("{}\t{}\t{}\t{:.4f}\n", field(best.size() == 1 ? file : text("{}[{}]", file, i)),
               best[i], field(classes[best[i]]), probabilities[i]);
    }
  }
  return lines;
}

}  // namespace

std::string predict_pictures(const StateDict& state, const PredictSettings& settings) {
  const auto lit = [&](const Tensor& bytes) {
    return settings.invert ? bytes.bitwise_not() : bytes;
  };
  if (!PictureModel::is_in(state)) {
    IdxModel model = IdxModel::load(state);
    return classify_files(model.network, model.classes, settings, [&](const std::string& file) {
      return idx_inputs(lit(read_pictures(file)));
    });
  }
  const PictureModel model = PictureModel::load(state);
  const vision::Preprocessing& steps = model.preprocessing;
  return classify_files(*model.network, model.classes, settings, [&](const std::string& file) {
    return steps(lit(vision::read_image(file, {steps.mode}))).unsqueeze(0);
  });
}

}  // namespace wick::cli
