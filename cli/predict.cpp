#include <wick/ops.hpp>

#include <iostream>

#include "base/text.hpp"
#include "classifier.hpp"
#include "commands.hpp"
#include "pictures.hpp"

namespace wick::cli {

void predict(const std::filesystem::path& folder, const std::vector<std::string>& files) {
  Classifier classifier = Classifier::load(folder);
  for (const std::string& file : files) {
    const auto [values, indices] = classifier.infer(read_pictures(file)).softmax(1).max(1);
    const std::vector<double> probabilities = values.to_vector<double>();
    const std::vector<std::int64_t> classes = indices.to_vector<std::int64_t>();
    for (std::size_t i = 0; i < classes.size(); ++i) {
      const std::string name = classes.size() == 1 ? file : text("{}[{}]", file, i);
      std::cout << text("{}\t{}\t{}\t{:.4f}\n", name, classes[i],
                        classifier.class_names[classes[i]], probabilities[i]);
    }
  }
}

}  // namespace wick::cli
