#include "tensor/plugin_files.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "base/os/library.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"

namespace wick {
namespace {

namespace fs = std::filesystem;

#ifdef __aarch64__
constexpr const char* kMultiarchFolder = "/usr/lib/aarch64-linux-gnu";
#else
constexpr const char* kMultiarchFolder = "/usr/lib/x86_64-linux-gnu";
#endif

std::vector<fs::path> folders_in(const char* variable) {
  const std::string list = os::environment(variable).value_or("");
  std::vector<fs::path> folders;
  for (std::size_t start = 0; start < list.size();) {
    const std::size_t end = std::min(list.find(':', start), list.size());
    folders.emplace_back(list.substr(start, end - start));
    start = end + 1;
  }
  return folders;
}

/// The places in which Go looks for an installed library. Asking the system's loader instead would
/// search the working directory whenever LD_LIBRARY_PATH has an empty entry, as it often has.
std::vector<fs::path> usual_install_folders() {
  std::vector<fs::path> folders;
  for (const fs::path& folder : folders_in("PKG_CONFIG_PATH")) folders.push_back(folder / "..");
  for (const fs::path& folder : folders_in("LD_LIBRARY_PATH")) folders.push_back(folder);
  folders.push_back(fs::path(os::environment("HOME").value_or("")) / ".local/lib");
  folders.insert(folders.end(), {"/usr/local/lib", kMultiarchFolder, "/usr/lib64", "/usr/lib"});
  // The working directory must never supply code.
  std::erase_if(folders, [](const fs::path& folder) { return !folder.is_absolute(); });
  return folders;
}

std::vector<fs::path> plugin_folders() {
  if (const std::optional<std::string> given = os::environment("WICK_PLUGIN_DIR")) return {*given};
  const fs::path own = os::own_folder();
  if (own.empty()) return usual_install_folders();
  return {own, own / WICK_BIN_TO_LIB};
}

/// Such as "/a, /b or /c".
std::string alternatives(const std::vector<fs::path>& folders) {
  std::vector<std::string> names;
  for (const fs::path& folder : folders) {
    std::string name = (folder / "").lexically_normal().parent_path().string();
    if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
  }
  std::string list = names.front();
  for (std::size_t i = 1; i < names.size(); ++i)
    list += (i + 1 < names.size() ? ", " : " or ") + names[i];
  return list;
}

/// Says how a library differs from a plug-in of this build, or gives "" if it does not.
std::string mismatch_of(void* library, const wick_plugin* table) {
  if (table == nullptr) {
    // These were the entry points when plug-ins exported C++ interfaces.
    const bool is_old = os::find_symbol(library, "wick_open_plugin") != nullptr ||
                        os::find_symbol(library, "wick_join_network") != nullptr;
    return is_old ? "is a plug-in of an older Wick" : "is not a plug-in of Wick's";
  }
  if (std::string_view(table->release) != WICK_VERSION)
    return text("is a plug-in of Wick {}", table->release);
  if (table->table_version != WICK_PLUGIN_TABLE_VERSION) {
    return text("has version {} of the plug-in table, not {}", table->table_version,
                WICK_PLUGIN_TABLE_VERSION);
  }
  if (std::string_view(table->fingerprint) != WICK_PLUGIN_FINGERPRINT)
    return "was built from other sources than the library";
  return "";
}

const wick_plugin* load_table(const std::string& path, std::string& reason) {
  void* library = os::open_library(path, reason);
  if (library == nullptr) {
    reason = text("the plug-in {} does not load: {}", path, reason);
    return nullptr;
  }
  const auto entry =
      reinterpret_cast<decltype(&wick_plugin_table)>(os::find_symbol(library, "wick_plugin_table"));
  const wick_plugin* table = entry != nullptr ? entry() : nullptr;
  const std::string mismatch = mismatch_of(library, table);
  if (mismatch.empty()) return table;
  reason = text(
      "{} {}: replace it with the plug-in that was built with this Wick {}, or name that one's "
      "folder in WICK_PLUGIN_DIR",
      path, mismatch, WICK_VERSION);
  return nullptr;
}

}  // namespace

const wick_plugin* load_plugin(const std::string& file, std::string& reason) {
  if (!os::can_open_libraries()) {
    reason =
        text("this build of Wick cannot load {}, because plug-ins need Linux with glibc", file);
    return nullptr;
  }
  const std::vector<fs::path> folders = plugin_folders();
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    if (fs::exists(folder / file, ignored)) return load_table((folder / file).string(), reason);
  }
  reason = text("the plug-in {} is not in {}: put it there, or name its folder in WICK_PLUGIN_DIR",
                file, alternatives(folders));
  return nullptr;
}

}  // namespace wick
