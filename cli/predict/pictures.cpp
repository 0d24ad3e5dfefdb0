// `wick predict` for a model of images.
#include <wick/ops.hpp>
#include <wick/table.hpp>

#include <algorithm>
#include <functional>
#include <set>

#include "extension.hpp"
#include "format.hpp"
#include "predict/predictions.hpp"
#include "predict/result_rows.hpp"
#include "printable.hpp"
#include "trained/idx_files.hpp"
#include "trained/idx_model.hpp"
#include "trained/picture_model.hpp"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kBatchImages = 128;

/// Escapes one field of tab-separated output. A tab or a newline would shift the columns. A
/// spreadsheet that opens a .tsv file strips quotes and evaluates formulas, so those get an
/// apostrophe.
std::string field(std::string name, const PredictSettings& settings) {
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' '; }, ' ');
  const bool tsv = extension_of(settings.out) == ".tsv";
  return tsv && (is_spreadsheet_formula(name) || name.starts_with('"')) ? '\'' + name : name;
}

/// This includes unsupported formats, so that such a file is an error and is not silently skipped.
bool is_named_as_picture(const fs::path& file) {
  const std::initializer_list<std::string_view> extensions{
      ".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpe", ".jpeg",
      ".jpg",  ".pgm", ".png", ".ppm",  ".tif",  ".tiff", ".webp"};
  return std::ranges::count(extensions, extension_of(file)) > 0;
}

std::vector<std::string> pictures_below(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  // Links may form a cycle, so each folder is entered once.
  std::set<fs::path> visited{fs::canonical(folder, error)};
  constexpr auto kFollow = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator entry(folder, kFollow, error);
       !error && entry != end(entry); entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    std::error_code ignored;
    if (name.starts_with('.') || name == "@eaDir" ||
        (entry->is_directory(ignored) && !visited.insert(fs::canonical(*entry, ignored)).second)) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory(ignored) && is_named_as_picture(name)) {
      files.push_back(entry->path().string());
    }
  }
  if (error) fail(ErrorKind::Io, "cannot list the folder {}: {}", folder, error.message());
  if (files.empty())
    fail(ErrorKind::Value, "the folder {} has no PNG, JPEG or WebP pictures", folder);
  std::ranges::sort(files);
  return files;
}

/// `inputs_of` gives the network's inputs for all the pictures in a file.
std::string classify_files(nn::Layer& network, const std::vector<std::string>& classes,
                           const PredictSettings& settings,
                           const std::function<Tensor(const std::string&)>& inputs_of) {
  network.to(settings.device);
  network.eval();
  const bool tabs = !settings.json && !is_csv(settings, false);
  ResultRows rows({"file", "prediction", "probability"}, settings.json);
  std::string lines;
  for (const std::string& file : settings.files) {
    std::vector<Tensor> logits;
    for (const Tensor& piece : inputs_of(file).split(kBatchImages))
      logits.push_back(network(piece.to(settings.device)));
    const auto [values, indices] = cat(logits).softmax(1).max(1);
    const std::vector<double> probabilities = values.to_vector<double>();
    const std::vector<std::int64_t> best = indices.to_vector<std::int64_t>();
    for (std::size_t i = 0; i < best.size(); ++i) {
      const std::string name = best.size() == 1 ? file : text("{}[{}]", file, i);
      const std::string& label = classes[best[i]];
      const std::string probability = text("{:.4f}", probabilities[i]);
      if (tabs) {
        lines += text("{}\t{}\t{}\t{}\n", field(name, settings), best[i], field(label, settings),
                      probability);
        continue;
      }
      rows.add_text(replace_invalid_bytes(name));
      rows.add_text(label);
      rows.add_number(probabilities[i], probability);
    }
  }
  return tabs ? lines : rows.finish();
}

}  // namespace

std::vector<std::string> picture_files(const PredictSettings& settings) {
  std::vector<std::string> files;
  for (const std::string& name : settings.files) {
    std::error_code absent;
    for (const std::string& file :
         fs::is_directory(name, absent) ? pictures_below(name) : std::vector{name})
      files.push_back(file);
  }
  return files;
}

std::string predict_pictures(const StateDict& state, const PredictSettings& settings) {
  const auto maybe_invert = [&](const Tensor& bytes) {
    return settings.invert ? bytes.bitwise_not() : bytes;
  };
  if (!PictureModel::is_in(state)) {
    IdxModel model = IdxModel::load(state);
    return classify_files(model.network, model.classes, settings, [&](const std::string& file) {
      return idx_inputs(maybe_invert(read_pictures(file)));
    });
  }
  const PictureModel model = PictureModel::load(state);
  const vision::Preprocessing& steps = model.preprocessing;
  return classify_files(*model.network, model.classes, settings, [&](const std::string& file) {
    const Tensor picture = model.read(file);
    if (is_white(picture) && model.erases(file)) {
      fail(ErrorKind::Value,
           "{} is blank once its clear background is laid over white. Save it on a background that "
           "shows what is in it",
           file);
    }
    return steps(maybe_invert(picture)).unsqueeze(0);
  });
}

}  // namespace wick::cli
