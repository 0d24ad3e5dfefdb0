// The folder of a run. It has a checkpoint while the run is unfinished, and then the results.
#pragma once

#include <filesystem>
#include <string>

#include "commands.hpp"

namespace wick::cli {

constexpr const char* kReportFile = "report.html";
constexpr const char* kResultFile = "result.json";

enum class Start : std::uint8_t { Afresh, FromCheckpoint, Finished };

/// What rank 0 finds in `--out`. A run that is there is an error, unless a flag says what to do.
Start find_start(const TrainSettings& settings);

/// Finds out now, not after training, whether the results can be written.
std::filesystem::path prepare_folder(const std::filesystem::path& out, const std::string& model);

void write_file(const std::filesystem::path& path, const std::string& content);
std::string read_file(const std::filesystem::path& path);

}  // namespace wick::cli
