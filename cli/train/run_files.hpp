// The files that a run writes, and how to tell them from other files of the same names.
#pragma once

#include <array>
#include <filesystem>
#include <string>

#include "trained/stored.hpp"
#include "trained/text_model.hpp"

namespace wick::cli {

constexpr const char* kReportFile = "report.html";
constexpr const char* kResultFile = "result.json";
/// Keeps the fingerprint of a finished run, under the same keys as its checkpoint did.
constexpr const char* kFingerprintFile = ".wick-run";
constexpr const char* kLockFile = ".wick-lock";

inline constexpr std::array kRunFiles{kCheckpointFile, kModelFile,       kReportFile,
                                      kResultFile,     kFingerprintFile, kTextFactsFile};

/// The part of a checkpoint that holds the fingerprint.
constexpr const char* kFingerprintPart = "settings";

/// Throws unless `wick train` wrote the file, which has one of the names in `kRunFiles`.
void check_is_from_a_run(const std::filesystem::path& file, bool may_be_damaged);

/// A text run also replaces the files of a pretrained model, so this throws if `folder` has any
/// that no run wrote. It throws too if another kind of run would leave a text run's files behind.
void check_pretrained_files(const std::filesystem::path& folder, bool is_text_run);

/// Reads a checkpoint's metadata or `kFingerprintFile`, without loading any tensor.
Metadata read_fingerprint(const std::filesystem::path& file);
void write_fingerprint(const std::filesystem::path& file, const Metadata& fingerprint);

}  // namespace wick::cli
