#include "pretrained.hpp"

#include <wick/io.hpp>

#include "format.hpp"
#include "trained/stored.hpp"

namespace wick::cli {

void refuse_trained_folder(const std::filesystem::path& model) {
  const std::filesystem::path weights = model / kModelFile;
  std::error_code ignored;
  if (exists(model / "config.json", ignored) || !exists(weights, ignored)) return;
  if (read_catalog(weights).metadata.contains("model")) {
    fail(ErrorKind::Value,
         "{0} is a model that `wick train` wrote. To use it: wick predict {0} FILE",
         model.string());
  }
}

}  // namespace wick::cli
