// Finds models in the layout that Hugging Face's tools keep their downloads in.
#include "models/hub/cache.hpp"

#include <wick/models/pretrained.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>

#include "base/fail.hpp"
#include "base/os/home_folder.hpp"
#include "base/os/process.hpp"

namespace wick::models {
namespace {

namespace fs = std::filesystem;

fs::path cache_folder() {
  const std::string home = os::home_folder();
  for (const auto& [name, below] : {std::pair{"HF_HUB_CACHE", ""},
                                    {"HUGGINGFACE_HUB_CACHE", ""},
                                    {"HF_HOME", "/hub"},
                                    {"XDG_CACHE_HOME", "/huggingface/hub"}}) {
    std::string folder = os::environment(name).value_or("");
    if (folder.starts_with("~/")) folder.replace(0, 1, home);
    if (!folder.empty()) return folder + below;
  }
  return home + "/.cache/huggingface/hub";
}

bool is_word(std::string_view word) {
  return !word.empty() && word[0] != '.' && std::ranges::all_of(word, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  });
}

bool is_hub_name(std::string_view name) {
  const std::size_t slash = name.find('/');
  return is_word(name.substr(0, slash)) &&
         (slash == std::string_view::npos || is_word(name.substr(slash + 1)));
}

}  // namespace

std::string download_command(std::string_view name, Download files) {
  // Every JSON file, because a model loads without some that bear on its results. Subfolders hold
  // other formats, such as onnx/, except for sentence-transformers' modules, which are numbered.
  constexpr std::array kWeights{"", R"( --include "*model*.safetensors")",
                                R"( --include "*pytorch_model*.bin")"};
  return text(R"(hf download {} --include "*.json"{} --exclude "[a-z]*/*")", name,
              kWeights.at(static_cast<std::size_t>(files)));
}

fs::path find_model(std::string_view name) { return find_model(name, Download::Safetensors); }

fs::path find_model(std::string_view name, Download files) {
  std::error_code ignored;
  if (fs::is_directory(name, ignored)) return name;
  if (fs::exists(name, ignored))
    fail(ErrorKind::Io, "{} is a file: give the folder that has the model's config.json", name);
  if (!is_hub_name(name)) fail(ErrorKind::Io, R"(there is no folder "{}")", name);

  std::string entry = "models--";
  for (const char c : name) entry += c == '/' ? std::string("--") : std::string(1, c);
  const fs::path cache = cache_folder();
  std::string commit;
  std::ifstream(cache / entry / "refs/main") >> commit;
  fs::path folder = cache / entry / "snapshots" / commit;
  if (!is_word(commit) || !fs::is_directory(folder, ignored)) {
    fail(ErrorKind::Io, R"("{}" is neither a folder nor a model in {}. To get it: {})", name,
         cache.string(), download_command(name, files));
  }
  return folder;
}

}  // namespace wick::models
