#include "models/onnx/format/external_data.hpp"

#include <wick/onnx.hpp>

#include <algorithm>
#include <charconv>
#include <set>

#include "base/os/folder.hpp"
#include "models/onnx/format/fields.hpp"
#include "models/onnx/format/model_file.hpp"

namespace wick::onnx {
namespace {

namespace fs = std::filesystem;

std::optional<std::string_view> external_entry(const Message& tensor, std::string_view key) {
  for (const Message& entry : tensor.messages(field::tensor::kExternal)) {
    if (entry.text(field::entry::kKey) == key) return entry.text(field::entry::kValue);
  }
  return {};
}

/// In a Hugging Face cache, a snapshot links into its repository's `blobs`. A large file there is
/// itself a link, into the `blobs` that all the repositories share.
std::vector<fs::path> blob_stores_around(const fs::path& real_folder) {
  for (fs::path folder = real_folder; folder.has_relative_path(); folder = folder.parent_path()) {
    const bool is_part = folder.filename() == "snapshots" || folder.filename() == "blobs";
    if (!is_part || !os::is_in_hub_cache(folder.string())) continue;
    const fs::path owner = folder.parent_path();
    if (owner.filename().string().find("--") == std::string::npos) return {owner / "blobs"};
    return {owner / "blobs", owner.parent_path() / "blobs"};
  }
  return {};
}

std::vector<std::string> locations_in(const ModelFile& file) {
  std::set<std::string> locations;
  file.with_name_in_errors([&] {
    file.for_each_tensor([&](const Message& tensor) {
      if (const auto location = location_of(tensor)) locations.insert(*location);
    });
  });
  return {locations.begin(), locations.end()};
}

}  // namespace

std::optional<std::string> location_of(const Message& tensor) {
  if (tensor.integer(field::tensor::kLocation) == 0) return {};
  std::string location(external_entry(tensor, "location").value_or(""));
  const fs::path path(location);
  if (path.empty() || path.has_root_path() || location.find('\0') != std::string::npos ||
      std::ranges::count(path, fs::path("..")) > 0) {
    damaged(text(R"(its external data must be beside it, and "{}" is not)", location.c_str()));
  }
  return location;
}

std::optional<int64_t> external_number(const Message& tensor, std::string_view key) {
  const std::optional<std::string_view> entry = external_entry(tensor, key);
  if (!entry) return {};
  const std::string digits(*entry);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size() || number < 0)
    damaged(text(R"(the {} of a tensor's external data is "{}")", key, digits));
  return number;
}

fs::path external_path(const fs::path& model, const std::string& location) {
  fs::path path = model.parent_path() / location;
  std::error_code missing;
  const fs::path target = fs::canonical(path, missing);
  if (missing) return path;
  const auto has_target = [&](const fs::path& folder) {
    return !folder.empty() && std::ranges::mismatch(folder, target).in1 == folder.end();
  };
  for (const fs::path& folder : {fs::canonical(model.parent_path() / ".", missing),
                                 fs::canonical(model, missing).parent_path()}) {
    if (has_target(folder) || std::ranges::any_of(blob_stores_around(folder), has_target))
      return path;
  }
  damaged(text(R"(its external data "{}" is a link out of its folder)", location));
}

std::vector<std::string> external_files(std::span<const std::byte> bytes) {
  return locations_in(ModelFile(bytes));
}

std::vector<std::string> external_files(const fs::path& path) {
  return locations_in(ModelFile(path));
}

}  // namespace wick::onnx
