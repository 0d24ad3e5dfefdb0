#include <wick/autograd.hpp>
#include <wick/io.hpp>

#include <algorithm>
#include <iostream>

#include "base/fail.hpp"
#include "base/os/file.hpp"
#include "commands.hpp"
#include "predict/predictions.hpp"
#include "trained/stored.hpp"
#include "trained/table_model.hpp"

namespace wick::cli {

void predict(const PredictSettings& settings) {
  namespace fs = std::filesystem;
  const fs::path weights =
      fs::is_regular_file(settings.model) ? settings.model : settings.model / kModelFile;
  const auto is_out = [&](const fs::path& input) {
    std::error_code absent;
    return fs::equivalent(input, settings.out, absent);
  };
  if (is_out(weights) || std::ranges::any_of(settings.files, is_out))
    fail(ErrorKind::Value, "--out would replace {}, which is an input", settings.out.string());

  const StateDict state = load(weights);
  const bool table = TableModel::is_in(state);
  if (table ? settings.invert : !settings.keep.empty()) {
    fail(ErrorKind::Value, "{} is not for a model of {}", table ? "--invert" : "--keep",
         table ? "a table" : "pictures");
  }
  const NoGrad no_grad;
  const std::string output = (table ? predict_tables : predict_pictures)(state, settings);
  if (settings.out.empty()) {
    std::cout << output;
    return;
  }
  os::AtomicFile file(settings.out.string());
  // Without a byte-order mark, Excel takes UTF-8 for the system's code page.
  const bool csv = table || is_csv_asked_for(settings);
  if (csv && std::ranges::any_of(output, [](unsigned char c) { return c >= 0x80; }))
    file.write("\xEF\xBB\xBF", 3);
  file.write(output.data(), std::ssize(output));
  file.commit();
}

}  // namespace wick::cli
