#include <wick/distributed.hpp>
#include <wick/file.hpp>
#include <wick/generator.hpp>
#include <wick/io.hpp>
#include <wick/runtime.hpp>

#include <algorithm>
#include <iostream>

#include "activity.hpp"
#include "commands.hpp"
#include "format.hpp"
#include "json_text.hpp"
#include "option_names.hpp"
#include "pretrained.hpp"
#include "report/page.hpp"
#include "train/fingerprint.hpp"
#include "train/loop.hpp"
#include "train/ranks.hpp"
#include "train/run_files.hpp"
#include "train/run_folder.hpp"
#include "trained/idx_files.hpp"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

std::string json_result(const Job& job, const Run& run, const fs::path& folder) {
  const Scores& scores = run.scores;
  const std::string part = eval_split_name(job);
  const bool regression = job.classes.empty();
  JsonMembers members = regression
                            ? JsonMembers{{part + "_rmse", json_number(scores.rmse)},
                                          {part + "_mae", json_number(scores.mae)},
                                          {part + "_r2", json_number(scores.r2)}}
                            : JsonMembers{{part + "_accuracy", json_number(scores.accuracy)}};
  members.emplace_back("seconds", text("{:.3f}", run.seconds));
  members.emplace_back(part + "_loss", text("{:.6f}", scores.loss));
  members.emplace_back(job.unit + "_per_second", text("{:.0f}", run.examples_per_second));
  members.emplace_back("task", json_string(regression ? "regression" : "classification"));
  members.emplace_back("out", json_string(folder.string()));
  return json_object(members);
}

std::string plain_result(const Job& job, const Run& run, const fs::path& folder) {
  return text("{} {} in {:.1f} s\n  weights  {}\n  report   {}", job.held_out ? "Test" : "Training",
              format_metric(job, run.scores), run.seconds, (folder / kModelFile).string(),
              (folder / kReportFile).string());
}

std::string describe(Device device) {
  const std::int64_t ranks = distributed::get_world_size();
  const std::string own =
      device.is_cpu() ? text("the CPU (threads: {}, vectors: {})", get_num_threads(), cpu_target())
                      : text("{} ({})", to_string(device), device_name(device));
  return ranks == 1 ? own : text("{} ranks, the first with {}", ranks, own);
}

std::string describe_parts(const Job& job) {
  std::string parts = text("{} {} are for training", job.training->size(), job.unit);
  if (job.validation) parts += text(", {} for validation", (*job.validation)->size());
  return parts + (job.held_out ? text(", and {} for the test", job.scored->size())
                               : ". None are held out, so the scores flatter the model");
}

Job make_job(const TrainSettings& settings, DataKind kind, int format) {
  if (kind == DataKind::Pictures) return picture_job(settings, format);
  if (kind == DataKind::Idx) return idx_job(settings, format);
  if (kind == DataKind::Texts) return text_job(settings);
  Job job = table_job(settings, format);
  job.files = {settings.data};
  return job;
}

/// The model is written last, and the checkpoint is then removed. So after any crash, a folder that
/// has a model and no checkpoint has all the results.
void write_results(const Job& job, const Run& run, const Metadata& fingerprint,
                   const fs::path& folder) {
  write_fingerprint(folder / kFingerprintFile, fingerprint);
  write_file(folder / kReportFile, report_page(job, run));
  write_file(folder / kResultFile, json_result(job, run, folder) + '\n');
  if (job.save) {
    job.save(folder);
  } else {
    StateDict state = job.network->state_dict();
    state.metadata = job.metadata;
    state.metadata.insert({{"format", "pt"}, {"model", job.model}});
    save(state, folder / kModelFile);
  }
  fs::remove(folder / kCheckpointFile);
}

void train_on_each_rank(const TrainSettings& settings, DataKind kind) {
  RunFolder folder(settings);
  Run run{
      .data = settings.data.string(), .seed = settings.seed, .machine = describe(settings.device)};
  manual_seed(settings.seed);
  set_activity("reading " + settings.data.string());
  const Job job = make_job(settings, kind, folder.format());
  const Fingerprint fingerprint(job, settings, folder.format());
  fingerprint.check_against(folder.earlier(), folder.path());
  if (folder.start() == Start::Finished) {
    log_line(text("The run in {} is finished", folder.path().string()));
    if (settings.json && is_main_rank()) std::cout << read_file(folder.path() / kResultFile);
    return;
  }
  folder.name_after(job.model);

  for (const std::string& note : job.notes) run.notes.push_back(with_flag_names(note));
  run.notes.push_back(describe_parts(job));
  for (const std::string& note : run.notes) log_line(note);
  run.parameters = job.network->count_parameters().total();
  log_line(text("Training the {} ({} parameters) on {}", job.model, run.parameters, run.machine));
  set_activity(text("training the {} on {}", job.model, settings.data.string()));
  run_epochs(job, settings, folder.path(), fingerprint.stored(),
             folder.start() == Start::FromCheckpoint, run);
  if (!is_main_rank()) return;
  set_activity("writing the results to " + folder.path().string());
  write_results(job, run, fingerprint.stored(), folder.path());
  std::cout << (settings.json ? json_result : plain_result)(job, run, folder.path()) << '\n';
}

}  // namespace

DataKind kind_of_data(const TrainSettings& settings) {
  std::error_code error;
  if (!fs::is_directory(settings.data, error)) {
    if (settings.text) return DataKind::Texts;
    // For a path that does not exist, guess the kind from its name, so that the error fits it.
    const bool file = fs::exists(settings.data, error) || settings.data.has_extension();
    return file || settings.columns.target ? DataKind::Table : DataKind::Idx;
  }
  const bool subfolders =
      std::ranges::any_of(fs::directory_iterator(settings.data),
                          [](const auto& entry) { return entry.is_directory(); });
  return subfolders && !has_idx_files(settings.data) ? DataKind::Pictures : DataKind::Idx;
}

void train(TrainSettings settings, DataKind kind) {
  // Each host needs the model, and a rank that has joined could time out while another downloads.
  if (!settings.pretrained.empty()) prepare_model(settings.pretrained);
  join_ranks(settings);
  // After an error the group is not destroyed, which makes mpirun end the other ranks.
  try {
    train_on_each_rank(settings, kind);
  } catch (const Interrupted&) {
    distributed::destroy_process_group();
    throw;
  }
  distributed::destroy_process_group();
}

}  // namespace wick::cli
