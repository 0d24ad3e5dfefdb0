#include <wick/vision/image_folder.hpp>

#include <wick/ops/creation.hpp>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/fail.hpp"
#include "models/vision/formats.hpp"

namespace wick::vision {
namespace {

namespace fs = std::filesystem;

/// Links are followed, and one may lead back up.
constexpr int kMostLevels = 32;

constexpr auto kOwnExtensions = std::to_array<std::string_view>({".jpeg", ".jpg", ".png"});
/// The content decides these.
constexpr auto kOtherExtensions =
    std::to_array<std::string_view>({"", ".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2",
                                     ".jpe", ".jxl", ".pgm", ".ppm", ".tif", ".tiff", ".webp"});

/// The last two are left by macOS's archives and Synology's file servers.
bool is_hidden(const std::string& name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir";
}

struct Listing {
  std::vector<fs::path> folders;
  std::vector<fs::path> files;
};

Listing list(const fs::path& folder) {
  Listing listing;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (is_hidden(entry->path().filename().string())) continue;
    std::error_code ignored;
    (entry->is_directory(ignored) ? listing.folders : listing.files).push_back(entry->path());
  }
  if (error) fail(ErrorKind::Io, "cannot list the folder {}: {}", folder.string(), error.message());
  std::ranges::sort(listing.folders);
  std::ranges::sort(listing.files);
  return listing;
}

bool is_picture(const fs::path& path) {
  std::string extension = path.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (std::ranges::count(kOwnExtensions, extension) > 0) return true;
  std::error_code ignored;
  if (std::ranges::count(kOtherExtensions, extension) == 0 || !fs::is_regular_file(path, ignored))
    return false;
  const std::string_view format = format_of(os::InputFile(path.string()));
  if (format.empty() && extension.empty()) return false;
  // To leave it out would lose data in silence.
  check_format(format, path.string());
  return true;
}

void add_pictures(const fs::path& folder, std::int64_t target, int level,
                  std::vector<ImageFolder::Sample>& samples) {
  if (level > kMostLevels) {
    fail(ErrorKind::Io, "{} is more than {} folders deep: does a link lead in a circle?",
         folder.string(), kMostLevels);
  }
  Listing listing = list(folder);
  for (fs::path& file : listing.files) {
    if (is_picture(file)) samples.push_back({std::move(file), target});
  }
  for (const fs::path& below : listing.folders) add_pictures(below, target, level + 1, samples);
}

}  // namespace

ImageFolder::ImageFolder(const fs::path& root, ImageFolderOptions options)
    : options_(std::move(options)) {
  for (const fs::path& folder : list(root).folders) {
    const std::size_t before = samples_.size();
    add_pictures(folder, std::ssize(classes_), 1, samples_);
    if (samples_.size() == before && !options_.allow_empty)
      fail(ErrorKind::Value, "the class folder {} has no PNG or JPEG pictures", folder.string());
    classes_.push_back(folder.filename().string());
  }
  if (classes_.empty()) {
    fail(ErrorKind::Value, "{} has no subfolders: put the pictures of each class in one",
         root.string());
  }
}

data::Batch ImageFolder::get(std::int64_t index, const Generator& generator) const {
  if (index < 0 || index >= size())
    fail(ErrorKind::Index, "ImageFolder: there is no picture {} among {}", index, size());
  const Sample& sample = samples_[index];
  Tensor image = read_image(sample.path, {options_.mode});
  try {
    if (options_.transform) image = options_.transform(image, generator);
  } catch (const Error& error) {
    throw Error(error.kind(), sample.path.string() + ": " + error.what());
  }
  return {image, full({}, sample.target, {DType::Int64, Device::cpu()})};
}

}  // namespace wick::vision
