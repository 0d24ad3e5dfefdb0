#include "train/run_folder.hpp"

#include <wick/distributed.hpp>
#include <wick/from_values.hpp>

#include <array>
#include <ctime>

#include "base/fail.hpp"
#include "base/os/file.hpp"
#include "train/ranks.hpp"
#include "trained/stored.hpp"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

/// Whether it is new.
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

Start start_in_folder(const TrainSettings& settings) {
  if (settings.out.empty() || settings.overwrite) return Start::Afresh;
  std::error_code ignored;
  if (exists(settings.out / kCheckpointFile, ignored)) {
    if (settings.resume) return Start::FromCheckpoint;
    fail(ErrorKind::Value,
         "{} has an unfinished run: go on with --resume, or start again with --overwrite",
         settings.out.string());
  }
  if (!exists(settings.out / kModelFile, ignored)) return Start::Afresh;
  if (settings.resume && exists(settings.out / kResultFile, ignored)) return Start::Finished;
  fail(ErrorKind::Value,
       "{} has a finished model: choose another --out, or replace it with --overwrite",
       settings.out.string());
}

}  // namespace

Start find_start(const TrainSettings& settings) {
  const Tensor code = tensor(is_leader() ? static_cast<int>(start_in_folder(settings)) : 0);
  distributed::broadcast(code);
  return static_cast<Start>(code.item<int>());
}

fs::path prepare_folder(const fs::path& out, const std::string& model) {
  fs::path folder = out.empty() ? new_run_folder(model) : out;
  make_folder(folder);
  for (const char* file : {kModelFile, kReportFile, kResultFile, kCheckpointFile})
    const os::AtomicFile trial((folder / file).string());
  return folder;
}

void write_file(const fs::path& path, const std::string& content) {
  os::AtomicFile file(path.string());
  file.write(content.data(), std::ssize(content));
  file.commit();
}

std::string read_file(const fs::path& path) {
  const os::InputFile file(path.string());
  std::string content(file.size(), '\0');
  file.read_at(0, content.data(), file.size());
  return content;
}

}  // namespace wick::cli
