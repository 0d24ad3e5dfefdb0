#include "train/run_files.hpp"

#include <wick/file.hpp>
#include <wick/io.hpp>
#include <wick/models/model_files.hpp>

#include <algorithm>

#include "format.hpp"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

/// A report has its title and Wick's version well within this.
constexpr std::int64_t kStartBytes = 8192;

bool is_from_a_run(const fs::path& file, bool may_be_damaged) {
  const std::string start = read_file(file, kStartBytes);
  const auto has = [&](std::string_view part) { return start.find(part) != std::string::npos; };
  if (file.filename() == kReportFile) return has("<title>Training report: ") && has(" · Wick ");
  if (file.filename() == kResultFile)
    return has(R"("seconds")") && has(R"(_per_second")") && has(R"("task")") && has(R"("out")");
  // The JSON header of safetensors comes after 8 bytes of length.
  if (start.size() <= 8 || start[8] != '{') return false;
  try {
    if (file.filename() == kTextFactsFile)
      return read_catalog(file).metadata.contains("texts.version");
    if (file.filename() != kModelFile) return read_fingerprint(file).contains("--model");
    if (TextFacts::are_in(file.parent_path())) return true;
    const Metadata metadata = read_catalog(file).metadata;
    return metadata.contains("model") &&
           (metadata.contains(class_key(0)) || metadata.contains("table.version"));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Format && may_be_damaged) return true;
    throw;
  }
}

[[noreturn]] void refuse_to_replace(const fs::path& file) {
  fail(ErrorKind::Value,
       "the run would replace {}, which `wick train` did not write: move it, or choose another "
       "--out",
       file.string());
}

}  // namespace

void check_is_from_a_run(const fs::path& file, bool may_be_damaged) {
  if (!is_from_a_run(file, may_be_damaged)) refuse_to_replace(file);
}

void check_pretrained_files(const fs::path& folder, bool is_text_run) {
  const bool has_text_run = TextFacts::are_in(folder);
  if (has_text_run && !is_text_run) {
    fail(ErrorKind::Value,
         "{} has a text classifier, which only a run with --text replaces: choose another --out",
         folder.string());
  }
  if (has_text_run || !is_text_run) return;
  for (const fs::path& file : models::model_files(folder)) {
    // The caller checks the run's own files, which an earlier run may have written.
    if (std::ranges::count(kRunFiles, file.filename()) == 0) refuse_to_replace(file);
  }
}

Metadata read_fingerprint(const fs::path& file) {
  const std::string prefix = text("{}.", kFingerprintPart);
  Metadata fingerprint;
  for (const auto& [key, value] : read_catalog(file).metadata) {
    if (key.starts_with(prefix)) fingerprint[key.substr(prefix.size())] = value;
  }
  return fingerprint;
}

void write_fingerprint(const fs::path& file, const Metadata& fingerprint) {
  StateDict state;
  for (const auto& [key, value] : fingerprint)
    state.metadata[text("{}.{}", kFingerprintPart, key)] = value;
  save(state, file);
}

}  // namespace wick::cli
