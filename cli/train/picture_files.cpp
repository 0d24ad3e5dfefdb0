#include "train/picture_files.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <sstream>

#include "format.hpp"
#include "printable.hpp"
#include "train/run_files.hpp"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

using Folders = std::vector<fs::path>;
using Names = std::span<const std::string_view>;

constexpr auto kTrainingNames = std::to_array<std::string_view>({"train", "training"});
/// The first of them that is there gives the test pictures.
constexpr auto kTestNames =
    std::to_array<std::string_view>({"val", "valid", "validation", "test", "testing"});

std::string lower_case_name(const fs::path& folder) {
  std::string name = folder.filename().string();
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name;
}

bool is_named(const fs::path& folder, Names names) {
  return std::ranges::count(names, lower_case_name(folder)) > 0;
}

/// Matches whole words, so "seg_train" and "Train2017" both have the word "train".
bool has_word(const fs::path& folder, Names words) {
  std::string name = lower_case_name(folder);
  std::ranges::replace_if(name, [](char c) { return c < 'a' || c > 'z'; }, ' ');
  std::istringstream stream(name);
  for (std::string word; stream >> word;) {
    if (std::ranges::count(words, word) > 0) return true;
  }
  return false;
}

std::string listed(const Folders& folders) {
  std::vector<std::string> names;
  for (const fs::path& folder : folders) names.push_back(folder.filename().string());
  return quoted_names(names);
}

Folders folders_of_pictures(const fs::path& root) {
  Folders folders = vision::list_images(root).folders;
  std::erase_if(folders, [](const fs::path& each) { return vision::find_images(each).empty(); });
  return folders;
}

/// The first of `folders` that has one of the names, and classes in it.
std::optional<fs::path> find_split_folder(const Folders& folders, Names names) {
  for (const std::string_view name : names) {
    for (const fs::path& folder : folders) {
      if (lower_case_name(folder) == name && !folders_of_pictures(folder).empty()) return folder;
    }
  }
  return std::nullopt;
}

/// Whether they share the same two or more subfolders, as the splits of a dataset do.
bool have_the_same_subfolders(const Folders& folders) {
  const auto names_in = [](const fs::path& folder) {
    Folders names = folders_of_pictures(folder);
    for (fs::path& name : names) name = name.filename();
    return names;
  };
  const Folders first = folders.size() > 1 ? names_in(folders[0]) : Folders();
  return first.size() > 1 && std::ranges::all_of(folders, [&](const fs::path& each) {
           return names_in(each) == first;
         });
}

/// If other class folders are beside it, "train" may be a class: the vehicle.
void refuse_classes_beside(const fs::path& training, Folders folders) {
  std::erase_if(folders, [&](const fs::path& each) {
    return each == training || is_named(each, kTestNames) ||
           (!is_named(each, kTrainingNames) && have_the_same_subfolders({training, each}));
  });
  if (folders.empty()) return;
  fail(ErrorKind::Value,
       "the classes are ambiguous: {0} has the subfolders {1}, but there are also pictures in {2} "
       "beside it. If {0} is one of the classes, rename it. If it is the training set, move the "
       "others away, or give --data {0}",
       training.string(), listed(folders_of_pictures(training)), listed(folders));
}

/// Rejects folders that look like dataset splits, or the model would learn to tell the training
/// images from the test images.
void reject_splits_as_classes(const fs::path& root, const Folders& folders) {
  const auto is_training = [](const fs::path& each) { return has_word(each, kTrainingNames); };
  const auto is_test = [](const fs::path& each) { return has_word(each, kTestNames); };
  const auto repeats_a_class = [&](const fs::path& below) {
    return std::ranges::count(folders, root / below.filename()) > 0;
  };
  Folders parts = folders;
  std::erase_if(parts, [&](const fs::path& each) { return !is_training(each) && !is_test(each); });
  const auto has_classes = [](const fs::path& part) {
    return folders_of_pictures(part).size() > 1;
  };
  // Among other classes, "train station" and "test tube" are classes too.
  const bool are_parts =
      std::ranges::any_of(parts, is_training) && std::ranges::any_of(parts, is_test) &&
      (parts.size() == folders.size() || std::ranges::any_of(parts, has_classes));
  if (!are_parts) {
    std::erase_if(parts, [&](const fs::path& part) {
      return std::ranges::none_of(folders_of_pictures(part), repeats_a_class);
    });
  }
  // Identical subfolders also reveal splits that have names such as "TrainSet".
  const auto hints_at_a_part = [](const fs::path& each) {
    const std::string name = lower_case_name(each);
    return name.find("train") != std::string::npos || name.find("test") != std::string::npos;
  };
  if (std::ranges::any_of(folders, hints_at_a_part) && have_the_same_subfolders(folders))
    parts = folders;
  if (parts.empty()) return;
  fail(
      ErrorKind::Value,
      R"(the classes are ambiguous: in {}, {} may be classes or parts of the data. Name the parts )"
      R"("train" and "test", each with a subfolder for each class, or give classes other names)",
      root.string(), listed(parts));
}

bool is_for_results(const fs::path& folder, const fs::path& out) {
  std::error_code error;
  const auto is_result = [&](const fs::path& path) {
    return path.filename() == kModelFile || path.filename() == kCheckpointFile ||
           path.filename() == kLockFile || fs::equivalent(path, out, error);
  };
  return is_result(folder) ||
         std::ranges::any_of(fs::recursive_directory_iterator(folder, error), is_result);
}

PictureFiles list_classes(const fs::path& root, const fs::path& out) {
  const vision::ImageFolder folder(root, {.allow_empty = true});
  PictureFiles files{{}, folder.samples(), {}};
  auto sample = files.samples.begin();
  for (std::int64_t i = 0; i < std::ssize(folder.classes()); ++i) {
    const std::string& name = folder.classes()[i];
    const auto first = sample;
    for (; sample != files.samples.end() && sample->target == i; ++sample)
      sample->target = std::ssize(files.classes);
    if (sample != first) {
      files.classes.push_back(name);
    } else if (!is_for_results(root / name, out)) {
      fail(ErrorKind::Value, "the class folder {} has no PNG, JPEG or WebP pictures",
           (root / name).string());
    }
  }
  if (files.classes.empty())
    fail(ErrorKind::Value, "{} has no subfolders of pictures: each class needs one", root.string());
  if (files.classes.size() < 2) {
    fail(ErrorKind::Value,
         "{} has only the subfolder {}: each class needs one, and two at least. If the classes are "
         "in there, give that as --data",
         root.string(), quoted_name(files.classes[0]));
  }
  return files;
}

void add_test_folder(const fs::path& folder, PictureFiles& files) {
  const vision::ImageFolder test(folder, {.allow_empty = true});
  for (vision::ImageFolder::Sample sample : test.samples()) {
    const std::string& name = test.classes()[sample.target];
    sample.target = std::ranges::find(files.classes, name) - files.classes.begin();
    if (sample.target == std::ssize(files.classes))
      fail(ErrorKind::Value, "{} is a class that has no pictures to train on",
           (folder / name).string());
    files.split.held_out.push_back(std::ssize(files.samples));
    files.samples.push_back(std::move(sample));
  }
  files.notes.push_back(text("The test pictures are those in {}", folder.string()));
}

void note_loose_pictures(const fs::path& folder, PictureFiles& files) {
  const std::vector<fs::path> loose = vision::list_images(folder).images;
  if (loose.empty()) return;
  files.notes.push_back(text("Pictures in no class's folder are left out: {}, such as {}",
                             loose.size(), loose[0].string()));
}

}  // namespace

PictureFiles list_pictures(const fs::path& root, double test_share, const fs::path& out,
                           bool skip_layout_checks) {
  const Folders folders = folders_of_pictures(root);
  const std::optional<fs::path> training = find_split_folder(folders, kTrainingNames);
  const std::optional<fs::path> test =
      training ? find_split_folder(folders, kTestNames) : std::nullopt;
  if (!skip_layout_checks && training) refuse_classes_beside(*training, folders);
  if (!skip_layout_checks && !training) reject_splits_as_classes(root, folders);
  PictureFiles files = list_classes(training.value_or(root), out);
  std::vector<std::int64_t> all(files.samples.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::int64_t> targets;
  for (const auto& sample : files.samples) targets.push_back(sample.target);
  files.split = split_examples(all, targets, test ? 0 : test_share);
  if (test) add_test_folder(*test, files);
  for (std::string& name : files.classes) name = replace_invalid_bytes(name);

  note_loose_pictures(root, files);
  if (!training && have_the_same_subfolders(folders)) {
    files.notes.push_back(text("Each class has the subfolders {}, which are not told apart",
                               listed(folders_of_pictures(folders[0]))));
  }
  if (!training) return files;
  for (const fs::path& part : folders) {
    if (part == training || part == test) {
      note_loose_pictures(part, files);
    } else {
      files.notes.push_back(text("The pictures in {} are not used", part.string()));
    }
  }
  return files;
}

}  // namespace wick::cli
