#include <wick/wick.hpp>

#include <array>
#include <cmath>
#include <ctime>
#include <iostream>

#include "base/os/file.hpp"
#include "base/text.hpp"
#include "classifier.hpp"
#include "commands.hpp"
#include "json_text.hpp"
#include "pictures.hpp"
#include "progress.hpp"
#include "report.hpp"
#include "stepper.hpp"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kBatchSize = 128;
constexpr double kPeakRate = 3e-3;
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
fs::path prepare_folder(const TrainSettings& settings) {
  fs::path folder = settings.out.empty() ? new_run_folder(settings.model) : settings.out;
  make_folder(folder);
  for (const char* file : {kModelFile, kReportFile})
    const os::AtomicFile trial((folder / file).string());
  return folder;
}

void print_result(const Run& run, const fs::path& folder, bool json) {
  const double accuracy = run.test_accuracies.back();
  if (json) {
    std::cout
        << text(
               R"({{"test_accuracy": {}, "seconds": {:.3f}, "test_loss": {:.6f}, "images_per_second": {:.0f}, "out": {}}})",
               accuracy, run.seconds, run.test_losses.back(), run.images_per_second,
               json_string(folder.string()))
        << '\n';
    return;
  }
  std::cout << text("Test accuracy {:.2f}% in {:.1f} s\n  weights  {}\n  report   {}\n",
                    100 * accuracy, run.seconds, (folder / kModelFile).string(),
                    (folder / kReportFile).string());
}

std::string describe(Device device) {
  if (!device.is_cpu()) return text("{} ({})", device, device_name(device));
  return text("the CPU (threads: {}, vectors: {})", get_num_threads(), cpu_target());
}

/// Holds losses back until several are due, since reading one waits for a GPU.
class LossLog {
 public:
  LossLog(Run& run, Progress& progress) : run_(run), progress_(progress) {}

  void add(const Tensor& loss, std::int64_t images) {
    losses_.push_back(loss);
    images_.push_back(images);
    if (loss.device().is_cpu() || losses_.size() == kMostHeld) flush();
  }

  void flush() {
    if (losses_.empty()) return;
    const std::vector<double> values = stack(losses_).to_vector<double>();
    for (std::size_t i = 0; i < values.size(); ++i) progress_.step(values[i], images_[i]);
    run_.losses.insert(run_.losses.end(), values.begin(), values.end());
    losses_.clear();
    images_.clear();
  }

 private:
  static constexpr std::size_t kMostHeld = 32;

  Run& run_;
  Progress& progress_;
  std::vector<Tensor> losses_;
  std::vector<std::int64_t> images_;
};

}  // namespace

void train(const TrainSettings& settings) {
  const Stopwatch clock;
  const Device device = settings.device;
  const std::string machine = describe(device);
  const Examples training = read_examples(settings.data, "train");
  const Examples test = read_examples(settings.data, "t10k");
  const fs::path folder = prepare_folder(settings);

  manual_seed(settings.seed);
  Classifier classifier(settings.model, class_names_for(settings.data));
  classifier.network.to(device);
  data::DataLoader loader(
      data::TensorDataset({training.pictures.to(device), training.labels.to(device)}),
      {.batch_size = kBatchSize, .shuffle = true});
  optim::AdamW optimizer(classifier.network.parameters());
  optim::OneCycleLR schedule(optimizer, kPeakRate, settings.epochs * loader.size());

  Run run{.model = settings.model,
          .class_names = classifier.class_names,
          .seed = settings.seed,
          .machine = machine,
          .test = test};
  for (const Tensor& parameter : optimizer.parameters()) run.parameters += parameter.numel();
  std::cerr << text("Training the {} ({} parameters) with {} pictures, on {}\n", run.model,
                    run.parameters, training.labels.numel(), machine);

  Progress progress(settings.epochs, loader.size());
  LossLog log(run, progress);
  Stepper stepper(classifier, optimizer);
  for (int epoch = 0; epoch < settings.epochs; ++epoch) {
    classifier.network.train();
    for (const data::Batch& batch : loader) {
      log.add(stepper.step(batch), batch[1].numel());
      run.rates.push_back(optimizer.lr());
      schedule.step();
    }
    log.flush();
    run.test_logits = classifier.infer(test.pictures.to(device)).to(Device::cpu());
    run.test_losses.push_back(cross_entropy(run.test_logits, test.labels).item<double>());
    run.test_accuracies.push_back(
        (run.test_logits.argmax(1) == test.labels).to(DType::Float64).mean().item<double>());
    if (!std::isfinite(run.test_losses.back()))
      throw Error(ErrorKind::Value, "training diverged: the test loss is not finite");
    progress.end_epoch(run.test_losses.back(), run.test_accuracies.back());
  }

  classifier.save(folder);
  run.seconds = clock.seconds();
  run.images_per_second = progress.images_per_second();
  const std::string page = report_page(run);
  os::AtomicFile report((folder / kReportFile).string());
  report.write(page.data(), std::ssize(page));
  report.commit();
  print_result(run, folder, settings.json);
}

}  // namespace wick::cli
