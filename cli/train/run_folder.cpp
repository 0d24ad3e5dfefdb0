#include "train/run_folder.hpp"

#include <wick/distributed.hpp>
#include <wick/file.hpp>
#include <wick/from_values.hpp>
#include <wick/models/pretrained.hpp>

#include <array>
#include <ctime>

#include "format.hpp"
#include "overwrite_guard.hpp"
#include "train/fingerprint.hpp"
#include "train/ranks.hpp"
#include "train/run_files.hpp"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

/// Returns whether the folder was newly created.
bool make_folder(const fs::path& folder) {
  std::error_code error;
  const bool made = fs::create_directories(folder, error);
  if (error)
    throw Error(ErrorKind::Io,
                "cannot make the folder " + folder.string() + ": " + error.message());
  return made;
}

fs::path new_run_folder(const std::string& model) {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y%m%d-%H%M%S", std::localtime(&now));
  const std::string name = text("runs/{}-{}", stamp.data(), model);
  fs::path folder = name;
  for (int number = 2; !make_folder(folder); ++number) folder = text("{}-{}", name, number);
  return folder;
}

/// The inputs that could have the name of a run's file. A folder of data does not count as a whole,
/// because the results may lie inside it.
std::vector<std::string> inputs_of(const TrainSettings& settings) {
  std::vector<std::string> inputs;
  if (std::error_code ignored; !is_directory(settings.data, ignored))
    inputs.push_back(settings.data.string());
  if (!settings.pretrained.empty())
    inputs.push_back((models::find_model(settings.pretrained) / kModelFile).string());
  return inputs;
}

}  // namespace

RunFolder::MadeFolders::~MadeFolders() {
  std::error_code not_empty;
  for (const fs::path& folder : paths) fs::remove(folder, not_empty);
}

RunFolder::RunFolder(const TrainSettings& settings) : path_(settings.out) {
  if (is_main_rank() && !path_.empty()) open(settings);
  const Tensor found = tensor({static_cast<int>(start_), format_});
  distributed::broadcast(found);
  start_ = static_cast<Start>(found[0].item<int>());
  format_ = found[1].item<int>();
}

void RunFolder::name_after(const std::string& model) {
  if (!is_main_rank() || !path_.empty()) return;
  path_ = new_run_folder(model);
  lock();
}

void RunFolder::open(const TrainSettings& settings) {
  // Resuming a finished run writes nothing, so its folder may be read-only.
  if (!settings.resume || !is_finished()) lock();
  const std::vector<std::string> inputs = inputs_of(settings);
  for (const char* file : kRunFiles) refuse_to_overwrite((path_ / file).string(), "--out", inputs);
  for (const char* file : kRunFiles) {
    if (has(file)) check_is_from_a_run(path_ / file, settings.overwrite);
  }
  check_pretrained_files(path_, settings.text.has_value());
  start_ = find_start(settings);
  if (start_ != Start::Finished) check_writable();
  if (start_ == Start::FromScratch) return;
  earlier_ =
      read_fingerprint(path_ / (start_ == Start::Finished ? kFingerprintFile : kCheckpointFile));
  format_ = format_of(earlier_);
}

void RunFolder::lock() {
  std::error_code error;
  for (fs::path folder = path_;
       !folder.empty() && symlink_status(folder, error).type() == fs::file_type::not_found;
       folder = folder.parent_path()) {
    // After a folder that is missing, ".." could lead to something that was there before.
    if (folder.filename() == "..") {
      made_.paths.clear();
    } else {
      made_.paths.push_back(folder);
    }
  }
  make_folder(path_);
  if (lock_.emplace((path_ / kLockFile).string()).is_held()) return;
  fail(ErrorKind::Io, "another run is using {}: wait for it to end, or choose another --out",
       path_.string());
}

void RunFolder::check_writable() const {
  for (const char* file : kRunFiles) wick::check_writable(path_ / file);
}

bool RunFolder::has(const char* file) const {
  std::error_code ignored;
  return exists(path_ / file, ignored);
}

bool RunFolder::is_finished() const {
  return has(kModelFile) && has(kResultFile) && !has(kCheckpointFile);
}

Start RunFolder::find_start(const TrainSettings& settings) const {
  if (settings.overwrite) return Start::FromScratch;
  if (has(kCheckpointFile)) {
    if (settings.resume) return Start::FromCheckpoint;
    fail(ErrorKind::Value,
         "{} has an unfinished run: go on with --resume, or start again with --overwrite",
         path_.string());
  }
  if (settings.resume && is_finished()) {
    if (has(kFingerprintFile)) return Start::Finished;
    fail(ErrorKind::Value,
         "{} has a finished model, but no record of its data and flags, so --resume cannot tell "
         "whether it is this run's. Use the model as it is, or train again with --overwrite",
         path_.string());
  }
  // A run that is killed while it writes its results leaves some of them, and no model.
  if (has(kModelFile) || (!settings.resume && (has(kReportFile) || has(kResultFile)))) {
    fail(ErrorKind::Value, "{} has {}: choose another --out, or replace it with --overwrite",
         path_.string(), has(kModelFile) ? "a finished model" : "the result of an earlier run");
  }
  return Start::FromScratch;
}

}  // namespace wick::cli
