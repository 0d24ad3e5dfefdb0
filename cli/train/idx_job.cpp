// Builds the training job for a folder of IDX files, such as MNIST.
#include <wick/ops.hpp>

#include "format.hpp"
#include "train/job.hpp"
#include "trained/idx_files.hpp"
#include "trained/idx_model.hpp"

namespace wick::cli {

Job idx_job(const TrainSettings& settings, int format) {
  const Examples training = read_examples(settings.data, "train");
  const Examples test = read_examples(settings.data, "t10k");
  const std::string kind = settings.model.empty() ? "cnn" : settings.model;
  IdxModel model(kind, class_names_for(training, format));
  Metadata metadata;
  store_classes(model.classes, metadata);
  const auto on_device = [&](const Examples& examples) {
    return data::TensorDataset(
        {examples.pictures.to(settings.device), examples.labels.to(settings.device)});
  };
  return {.model = kind,
          .network = std::make_shared<nn::Sequential>(std::move(model.network)),
          .metadata = metadata,
          .unit = "images",
          .training = on_device(training),
          .scored = on_device(test),
          .prepare = idx_inputs,
          .classes = model.classes,
          .view_example =
              [test](std::int64_t i) {
                return ExampleView{text("Test picture {}", i), test.pictures[i].unsqueeze(0)};
              },
          .files = {training.pictures_file, training.labels_file, test.pictures_file,
                    test.labels_file}};
}

}  // namespace wick::cli
