// A new folder is written under another name, and then renamed. An existing one has to stay the
// same folder, because it has the user's files and permissions, and may be a shell's working
// directory. So a stand-in is built beside it, from hard links to the files that it should have.
// The two are exchanged atomically, the real folder is updated out of sight, and they are exchanged
// back.
#include "models/hub/folder_writing.hpp"

#include <wick/file.hpp>
#include <wick/models/model_files.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "base/fail.hpp"
#include "base/os/listing.hpp"
#include "models/hub/listing.hpp"

namespace wick::models {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kScratchPrefix = ".wick-";
/// Linking more than this many of the user's files would take longer than the save itself.
constexpr int kMostLinks = 20'000;

bool is_weights_file(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kFormats{
      {{"model", ".safetensors"},
       {"pytorch_model", ".bin"},
       {"tf_model", ".h5"},
       {"flax_model", ".msgpack"}}};
  constexpr std::string_view kIndex = ".index.json";
  if (name.ends_with(kIndex)) name.remove_suffix(kIndex.size());
  std::string pattern(name);
  std::ranges::replace_if(pattern, [](char c) { return c >= '1' && c <= '9'; }, '0');
  return std::ranges::any_of(kFormats, [&](const auto& format) {
    const auto [stem, extension] = format;
    return name == text("{}{}", stem, extension) ||
           pattern == text("{}-00000-of-00000{}", stem, extension);
  });
}

bool is_adapter_file(std::string_view name) {
  return name == "adapter_config.json" || name == "adapter_model.safetensors" ||
         name == "adapter_model.bin";
}

bool is_tensors_file(std::string_view name) {
  return is_weights_file(name) || is_adapter_file(name);
}

/// Whether Wick, transformers or sentence-transformers reads a file of this name with a model.
bool is_model_file(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>({"added_tokens.json",
                                                           "chat_template.jinja",
                                                           "chat_template.json",
                                                           "config.json",
                                                           "config_sentence_transformers.json",
                                                           "generation_config.json",
                                                           "merges.txt",
                                                           "modules.json",
                                                           "normalizer.json",
                                                           "preprocessor_config.json",
                                                           "processor_config.json",
                                                           "sentence_bert_config.json",
                                                           "sentencepiece.bpe.model",
                                                           "special_tokens_map.json",
                                                           "spiece.model",
                                                           "spm.model",
                                                           "tokenizer.json",
                                                           "tokenizer.model",
                                                           "tokenizer_config.json",
                                                           "vocab.json",
                                                           "vocab.txt"});
  return std::ranges::count(kNames, name) > 0 || is_tensors_file(name);
}

/// Unlike `fs::exists`, this counts a link that leads nowhere.
bool is_taken(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

bool is_real_folder(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

bool is_scratch(const fs::path& path) {
  return path.filename().string().starts_with(kScratchPrefix) && is_real_folder(path);
}

/// A hidden folder of a random name, which is removed with its contents unless it is kept.
class ScratchFolder : detail::Pinned {
 public:
  ScratchFolder(const fs::path& parent, std::string_view purpose) {
    std::random_device random;
    path_ = parent / text("{}{}-{:08x}{:08x}", kScratchPrefix, purpose, random(), random());
    fs::create_directory(path_);
  }
  ~ScratchFolder() {
    std::error_code ignored;
    if (!kept_) fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }
  void keep() { kept_ = true; }
  void move_into(const fs::path& parent) {
    fs::path moved = parent / path_.filename();
    fs::rename(path_, moved);
    path_ = std::move(moved);
  }

 private:
  fs::path path_;
  bool kept_ = false;
};

/// The changes that turn a folder's model into the staged one. All paths are relative to the
/// folder.
class Replacement {
 public:
  Replacement(fs::path folder, fs::path staging)
      : folder_(std::move(folder)), staging_(std::move(staging)) {
    const fs::path staged = folder_ / staging_;
    if (!is_taken(staged / "config.json")) {
      compare({}, is_adapter_file);
    } else {
      // A network that is saved without a tokenizer goes on using the folder's.
      compare({}, is_taken(staged / "tokenizer.json") ? is_model_file : is_tensors_file);
      if (is_taken(staged / "tokenizer.json")) drop_old_chat_templates();
    }
    check_replaces_a_model();
    // No loader takes a folder without its config, so that leaves first and arrives last.
    const auto is_config = [](const fs::path& path) {
      return path == "config.json" || path == "adapter_config.json";
    };
    std::ranges::partition(leaving_, is_config);
    std::ranges::partition(arriving_, std::not_fn(is_config));
  }

  void apply() const {
    if (!apply_behind_stand_in()) rename_files(folder_);
    os::flush_path(folder_.string());
  }

 private:
  /// The old model's named templates would be taken for the new one's.
  void drop_old_chat_templates() {
    if (!is_real_folder(folder_ / kChatTemplatesFolder)) return;
    for (const fs::path& name : os::list_folder(folder_ / kChatTemplatesFolder)) {
      const fs::path path = kChatTemplatesFolder / name;
      if (name.extension() == ".jinja" && std::ranges::count(leaving_, path) == 0)
        leaving_.push_back(path);
    }
  }

  /// In a folder with no weights, a config.json or a vocab.txt is the user's own, and no model's.
  void check_replaces_a_model() const {
    const auto is_tensors = [](const fs::path& path) {
      return is_tensors_file(path.filename().string());
    };
    if (std::ranges::any_of(leaving_, is_tensors)) return;
    for (const fs::path& path : leaving_) {
      // A tokenizer may have been saved first.
      if (path == "tokenizer.json" || path == "tokenizer_config.json") continue;
      if (is_chat_template_file(path.generic_string()) && is_taken(folder_ / staging_ / path))
        continue;
      fail(ErrorKind::Io,
           "{} belongs to no saved model, and saving would replace or remove it: move it, or "
           "choose another folder",
           (folder_ / path).string());
    }
  }

  void compare(const fs::path& subfolder, bool (*is_stale)(std::string_view)) {
    for (const fs::path& name : os::list_folder(folder_ / staging_ / subfolder)) {
      const fs::path path = subfolder / name;
      const bool is_folder = is_real_folder(folder_ / staging_ / path);
      if (is_taken(folder_ / path) && is_folder != is_real_folder(folder_ / path)) {
        fail(ErrorKind::Io, "cannot write {}: it is {}", (folder_ / path).string(),
             is_folder ? "not a folder" : "a folder");
      }
      is_folder&& is_taken(folder_ / path) ? compare(path, is_stale) : arriving_.push_back(path);
    }
    for (const fs::path& name : os::list_folder(folder_ / subfolder)) {
      const fs::path path = subfolder / name;
      if (is_real_folder(folder_ / path) ||
          !(is_stale(name.string()) || is_taken(folder_ / staging_ / path)))
        continue;
      // Only a link itself goes, so the file that it leads to may be read-only.
      if (!fs::is_symlink(folder_ / path)) check_writable(folder_ / path);
      leaving_.push_back(path);
    }
  }

  /// Makes the changes in the folder, which is now at `place`. If it throws, it has undone them.
  void rename_files(const fs::path& place) const {
    ScratchFolder old(place, "old");
    std::vector<std::pair<fs::path, fs::path>> moves;
    for (const fs::path& path : leaving_) {
      fs::create_directories((old.path() / path).parent_path());
      moves.emplace_back(place / path, old.path() / path);
    }
    for (const fs::path& path : arriving_)
      moves.emplace_back(place / staging_ / path, place / path);
    std::error_code error;
    for (std::size_t done = 0; done < moves.size(); ++done) {
      fs::rename(moves[done].first, moves[done].second, error);
      if (!error) continue;
      for (std::size_t undone = done; undone-- > 0;) {
        std::error_code stuck;
        fs::rename(moves[undone].second, moves[undone].first, stuck);
        if (stuck) old.keep();
      }
      fail(ErrorKind::Io, "cannot replace {} in {}: {}", moves[done].first.filename().string(),
           folder_.string(), error.message());
    }
  }

  /// Returns false, and changes nothing, if the folder cannot have a stand-in.
  [[nodiscard]] bool apply_behind_stand_in() const {
    std::optional<ScratchFolder> stand_in;
    try {
      stand_in.emplace(folder_.parent_path(), "stand-in");
      fs::permissions(stand_in->path(), fs::status(folder_).permissions());
      int budget = kMostLinks;
      if (!link_files(folder_, stand_in->path(), {}, leaving_, budget) ||
          !link_files(folder_ / staging_, stand_in->path(), {}, {}, budget)) {
        return false;
      }
    } catch (const fs::filesystem_error&) {
      return false;
    }
    const std::string hidden = stand_in->path().string();
    const os::FolderLock lock(hidden);
    if (!os::exchange_folders(hidden, folder_.string())) return false;
    const auto exchange_back = [&] {
      const bool exchanged = os::exchange_folders(hidden, folder_.string());
      if (!exchanged) stand_in->keep();
      return exchanged;
    };
    try {
      os::flush_path(folder_.parent_path().string());
      rename_files(hidden);
      os::flush_path(hidden);
    } catch (...) {
      exchange_back();
      throw;
    }
    if (exchange_back() && !rescue_newer_files(hidden, folder_)) stand_in->keep();
    os::flush_path(folder_.parent_path().string());
    return true;
  }

  /// Hard-links a tree, less the `omitted` files. Returns false once it has used up the budget.
  static bool link_files(const fs::path& from, const fs::path& to, const fs::path& subfolder,
                         const std::vector<fs::path>& omitted, int& budget) {
    for (const fs::path& name : os::list_folder(from / subfolder)) {
      const fs::path path = subfolder / name;
      if (is_scratch(from / path) || std::ranges::count(omitted, path) > 0) continue;
      if (--budget < 0) return false;
      if (is_real_folder(from / path)) {
        fs::create_directory(to / path, from / path);
        if (!link_files(from, to, path, omitted, budget)) return false;
      } else if (fs::is_symlink(from / path)) {
        fs::copy_symlink(from / path, to / path);
      } else {
        fs::create_hard_link(from / path, to / path);
      }
    }
    return true;
  }

  /// Moves over what other programs have written into the stand-in while it had the folder's name.
  /// Returns false if some of that may be left.
  static bool rescue_newer_files(const fs::path& from, const fs::path& to) try {
    bool complete = true;
    for (const fs::path& name : os::list_folder(from)) {
      const fs::path own = from / name;
      const fs::path other = to / name;
      if (is_real_folder(own) && is_real_folder(other)) {
        complete = rescue_newer_files(own, other) && complete;
      } else if (!is_taken(other) || (!fs::is_symlink(own) && !fs::equivalent(own, other) &&
                                      fs::last_write_time(own) >= fs::last_write_time(other))) {
        fs::rename(own, other);
      }
    }
    return complete;
  } catch (const fs::filesystem_error&) {
    return false;
  }

  fs::path folder_;
  fs::path staging_;
  std::vector<fs::path> leaving_;
  std::vector<fs::path> arriving_;
};

void flush_tree(const fs::path& folder) {
  for (const fs::path& path : os::list_tree(folder)) os::flush_path((folder / path).string());
  os::flush_path(folder.string());
}

/// Frees the room that killed saves have taken in a folder. Only the holder of its lock knows that
/// no other save is using these.
void remove_abandoned_staging(const fs::path& folder) {
  for (const fs::path& name : os::list_folder(folder)) {
    std::error_code ignored;
    if (name.string().starts_with(text("{}new-", kScratchPrefix)))
      fs::remove_all(folder / name, ignored);
  }
}

void create_folder(const fs::path& folder, const std::function<void(const fs::path&)>& fill) {
  fs::create_directories(folder.parent_path());
  // The name differs from that in `update_folder`, because a save to the parent must not remove it.
  ScratchFolder staging(folder.parent_path(), "first");
  fill(staging.path());
  flush_tree(staging.path());
  std::error_code error;
  fs::rename(staging.path(), folder, error);
  if (!error) {
    os::flush_path(folder.parent_path().string());
    return;
  }
  if (!fs::is_directory(folder))
    fail(ErrorKind::Io, "cannot write {}: {}", folder.string(), error.message());
  // Another program has made the folder meanwhile.
  const os::FolderLock lock(folder.string());
  staging.move_into(folder);
  Replacement(folder, staging.path().filename()).apply();
}

void update_folder(const fs::path& folder, const std::function<void(const fs::path&)>& fill) {
  const os::FolderLock lock(folder.string());
  if (lock.is_held()) remove_abandoned_staging(folder);
  const ScratchFolder staging(folder, "new");
  fill(staging.path());
  flush_tree(staging.path());
  Replacement(folder, staging.path().filename()).apply();
}

}  // namespace

std::vector<fs::path> model_files(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const std::string& name :
       os::names_in_folder(folder.empty() ? "." : folder.string(), ignored)) {
    if (is_model_file(name)) files.push_back(folder / name);
  }
  std::ranges::sort(files);
  return files;
}

void write_folder(const fs::path& folder, const std::function<void(const fs::path&)>& fill) try {
  if (folder.empty()) fail(ErrorKind::Io, "cannot write a folder whose name is empty");
  fs::path real = fs::weakly_canonical(fs::absolute(folder));
  if (!real.has_filename()) real = real.parent_path();
  if (os::is_in_hub_cache(real.string())) {
    fail(ErrorKind::Io,
         "cannot write {}: it is in the Hugging Face cache, which other programs share. Choose "
         "another folder",
         folder.string());
  }
  if (is_taken(real) && !fs::is_directory(real))
    fail(ErrorKind::Io, "cannot write {}: it is not a folder", folder.string());
  is_taken(real) ? update_folder(real, fill) : create_folder(real, fill);
} catch (const fs::filesystem_error& error) {
  fail(ErrorKind::Io, "cannot write {}: {}", folder.string(), error.code().message());
}

}  // namespace wick::models
