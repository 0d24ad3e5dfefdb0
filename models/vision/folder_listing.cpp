#include "models/vision/folder_listing.hpp"

#include <wick/vision/image_folder.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "base/fail.hpp"
#include "base/os/folder.hpp"
#include "models/vision/formats.hpp"

namespace wick::vision {
namespace {

namespace fs = std::filesystem;

/// Symbolic links are followed, so the depth is limited in case they form a cycle.
constexpr int kMaxLevels = 32;

constexpr auto kOwnExtensions = std::to_array<std::string_view>({".jpeg", ".jpg", ".png", ".webp"});
constexpr auto kOtherExtensions = std::to_array<std::string_view>(
    {".apng",  ".avif", ".bmp", ".dib", ".gif", ".heic", ".heif", ".j2k",
     ".jfif",  ".jif",  ".jp2", ".jpe", ".jxl", ".mpo",  ".pbm",  ".pgm",
     ".pjpeg", ".pnm",  ".ppm", ".tga", ".tif", ".tiff"});
/// The raw and source formats of cameras, scanners and editors. An exported PNG or JPEG is often
/// beside one.
constexpr auto kOriginalExtensions =
    std::to_array<std::string_view>({".arw", ".cr2", ".cr3", ".dcm", ".dng", ".exr", ".nef", ".orf",
                                     ".psd", ".raf", ".rw2", ".svg", ".xcf"});

bool has_extension(const fs::path& file, std::span<const std::string_view> extensions) {
  std::string extension = file.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return std::ranges::count(extensions, extension) > 0;
}

/// The last two are left by macOS's archives and Synology's file servers.
bool is_hidden(const std::string& name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir";
}

/// In "shot 10.30.15" and "a.jpg?w=200", what follows the last dot says nothing of the format. In
/// "a.jpg~" it marks an editor's backup.
bool lacks_extension(const fs::path& file) {
  const std::string extension = file.extension().string();
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c == '~'; };
  return extension.empty() || !std::all_of(extension.begin() + 1, extension.end(), is_letter);
}

/// `exported` has the stems of the PNG, JPEG and WebP files beside it.
bool is_picture(const fs::path& file, const std::set<fs::path>& exported) {
  if (has_extension(file, kOwnExtensions) || has_extension(file, kOtherExtensions)) return true;
  if (has_extension(file, kOriginalExtensions)) return !exported.contains(file.stem());
  if (!lacks_extension(file)) return false;
  std::error_code ignored;
  // A broken link may point to a whole class's folder, on a disk that is not mounted.
  if (!fs::exists(file, ignored))
    fail(ErrorKind::Io, "{} is a link to something that is not there", file.string());
  return fs::is_regular_file(file, ignored) && !format_of(os::InputFile(file.string())).empty();
}

void add_pictures(const fs::path& folder, int level, std::vector<fs::path>& pictures) {
  if (level > kMaxLevels) {
    fail(ErrorKind::Io, "{} is more than {} folders deep: does a link lead in a circle?",
         folder.string(), kMaxLevels);
  }
  const ImageListing listing = list_images(folder);
  pictures.insert(pictures.end(), listing.images.begin(), listing.images.end());
  for (const fs::path& below : listing.folders) add_pictures(below, level + 1, pictures);
}

}  // namespace

ImageListing list_images(const fs::path& folder) {
  ImageListing listing;
  std::set<fs::path> exported;
  std::error_code error;
  for (const std::string& name : os::names_in_folder(folder.string(), error)) {
    if (is_hidden(name)) continue;
    const fs::path path = folder / name;
    std::error_code ignored;
    (is_directory(path, ignored) ? listing.folders : listing.images).push_back(path);
    if (has_extension(path, kOwnExtensions)) exported.insert(path.stem());
  }
  if (error) fail(ErrorKind::Io, "cannot list the folder {}: {}", folder.string(), error.message());
  std::ranges::sort(listing.folders);
  std::ranges::sort(listing.images);
  std::erase_if(listing.images, [&](const fs::path& file) { return !is_picture(file, exported); });
  return listing;
}

std::vector<fs::path> find_images(const fs::path& folder) {
  std::vector<fs::path> pictures;
  add_pictures(folder, 1, pictures);
  return pictures;
}

void check_picture_format(const fs::path& picture) {
  if (has_extension(picture, kOwnExtensions)) return;
  check_format(format_of(os::InputFile(picture.string())), picture.string());
}

}  // namespace wick::vision
