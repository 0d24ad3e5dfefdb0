#include <wick/generator.hpp>
#include <wick/io.hpp>
#include <wick/runtime.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <iostream>

#include "base/os/file.hpp"
#include "base/text.hpp"
#include "commands.hpp"
#include "json_text.hpp"
#include "option_names.hpp"
#include "report/page.hpp"
#include "train/loop.hpp"
#include "train/progress.hpp"
#include "trained/idx_files.hpp"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReportFile = "report.html";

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

/// Finds out now, not after training, whether the results can be written.
fs::path prepare_folder(const fs::path& out, const std::string& model) {
  fs::path folder = out.empty() ? new_run_folder(model) : out;
  make_folder(folder);
  for (const char* file : {kModelFile, kReportFile})
    const os::AtomicFile trial((folder / file).string());
  return folder;
}

std::string json_result(const Job& job, const Run& run, const fs::path& folder) {
  const Scores& scores = run.scores;
  const char* part = scored_part(job);
  const std::string figures =
      job.classes.empty()
          ? text(R"("{0}_rmse": {1}, "{0}_mae": {2}, "{0}_r2": {3})", part, scores.rmse, scores.mae,
                 std::isfinite(scores.r2) ? text("{}", scores.r2) : "null")
          : text(R"("{}_accuracy": {})", part, scores.accuracy);
  return text(R"({{{}, "seconds": {:.3f}, "{}_loss": {:.6f}, "{}_per_second": {:.0f}, )"
              R"("task": "{}", "out": {}}})",
              figures, run.seconds, part, scores.loss, job.unit, run.examples_per_second,
              job.classes.empty() ? "regression" : "classification", json_string(folder.string()));
}

std::string plain_result(const Job& job, const Run& run, const fs::path& folder) {
  return text("{} {} in {:.1f} s\n  weights  {}\n  report   {}", job.held_out ? "Test" : "Training",
              headline(job, run.scores), run.seconds, (folder / kModelFile).string(),
              (folder / kReportFile).string());
}

std::string describe(Device device) {
  if (!device.is_cpu()) return text("{} ({})", device, device_name(device));
  return text("the CPU (threads: {}, vectors: {})", get_num_threads(), cpu_target());
}

std::string describe_parts(const Job& job) {
  std::string parts = text("{} {} are for training", job.training->size(), job.unit);
  if (job.validation) parts += text(", {} for validation", (*job.validation)->size());
  return parts + (job.held_out ? text(", and {} for the test", job.scored->size())
                               : ". None are held out, so the scores flatter the model");
}

Job make_job(const TrainSettings& settings, DataKind kind) {
  switch (kind) {
    case DataKind::Table: return table_job(settings);
    case DataKind::Pictures: return picture_job(settings);
    default: return idx_job(settings);
  }
}

}  // namespace

DataKind kind_of_data(const TrainSettings& settings) {
  std::error_code error;
  if (!fs::is_directory(settings.data, error)) {
    // What is not there at all gets the error of the kind that it seems meant to be.
    const bool file = fs::exists(settings.data, error) || settings.data.has_extension();
    return file || settings.columns.target ? DataKind::Table : DataKind::Idx;
  }
  const bool subfolders =
      std::ranges::any_of(fs::directory_iterator(settings.data),
                          [](const auto& entry) { return entry.is_directory(); });
  return subfolders && !has_idx_files(settings.data) ? DataKind::Pictures : DataKind::Idx;
}

void train(const TrainSettings& settings, DataKind kind) {
  const Stopwatch clock;
  Run run{
      .data = settings.data.string(), .seed = settings.seed, .machine = describe(settings.device)};
  manual_seed(settings.seed);
  const Job job = make_job(settings, kind);
  const fs::path folder = prepare_folder(settings.out, job.model);

  for (const std::string& note : job.notes) run.notes.push_back(with_flag_names(note));
  run.notes.push_back(describe_parts(job));
  for (const std::string& note : run.notes) std::cerr << note << '\n';
  run.parameters = job.network->count_parameters().total();
  std::cerr << text("Training the {} ({} parameters) on {}\n", job.model, run.parameters,
                    run.machine);
  run_epochs(job, settings, run);

  StateDict state = job.network->state_dict();
  state.metadata = job.metadata;
  state.metadata.insert({{"format", "pt"}, {"model", job.model}});
  save(state, folder / kModelFile);
  run.seconds = clock.seconds();
  const std::string page = report_page(job, run);
  os::AtomicFile report((folder / kReportFile).string());
  report.write(page.data(), std::ssize(page));
  report.commit();
  std::cout << (settings.json ? json_result : plain_result)(job, run, folder) << '\n';
}

}  // namespace wick::cli
