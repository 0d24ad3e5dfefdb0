// Builds the training job for a CSV or TSV file.
#include <wick/from_values.hpp>
#include <wick/ops.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <bit>

#include "format.hpp"
#include "printable.hpp"
#include "train/job.hpp"
#include "train/split.hpp"
#include "train/targets.hpp"
#include "trained/stored.hpp"
#include "trained/table_model.hpp"

namespace wick::cli {
namespace {

/// With fewer training rows, a validation set would be too small to choose the best epoch.
constexpr std::int64_t kMinRowsForValidation = 100;
constexpr double kValidationShare = 0.1;

/// Stores the rows packed, and expands them to one-hot features one batch at a time.
class PackedRows final : public data::Dataset {
 public:
  PackedRows(TableEncoder encoder, const Tensor& packed, const Tensor& targets)
      : encoder_(std::move(encoder)), rows_({packed, targets}) {}

  [[nodiscard]] std::int64_t size() const override { return rows_.size(); }

  [[nodiscard]] data::Batch get(std::int64_t index, const Generator& generator) const override {
    const data::Batch row = rows_.get(index, generator);
    return {encoder_.unpack(row[0].unsqueeze(0))[0], row[1]};
  }

  [[nodiscard]] data::Batch get_batch(const data::BatchRequest& request) const override {
    const data::Batch rows = rows_.get_batch(request);
    return {encoder_.unpack(rows[0]), rows[1]};
  }

 private:
  TableEncoder encoder_;
  data::TensorDataset rows_;
};

/// A resumed run fits its encoder again, which must then match labels as the first one did.
Table read_training_table(const TrainSettings& settings, int format) {
  if (format != 1) return read_table(settings.data, settings.reading);
  const auto version_1 =
      TableEncoder::from_metadata({{"table.version", "1"}, {"table.columns", "0"}});
  return version_1.read_table(settings.data, settings.reading);
}

Recipe table_recipe(std::int64_t rows, const std::string& model) {
  const auto batch = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(rows / 64));
  return {.batch_size = std::clamp<std::int64_t>(batch, 32, rows < 500'000 ? 256 : 1024),
          .rate = model == "linear" ? 5e-2 : 5e-3,
          .steps = 3000,
          .min_epochs = rows < 1'000'000 ? 10 : 3,
          .max_epochs = 200,
          .weight_decay = model == "linear" ? 0 : 0.05};
}

std::string note_on_features(const TableEncoder& encoder) {
  const EncoderStats stats(encoder);
  const std::vector<std::string> columns = encoder.columns();
  std::vector<std::string> numbers;
  std::vector<std::string> categories;
  for (std::size_t i = 0; i < columns.size(); ++i)
    (stats.columns[i] ? numbers : categories).push_back(columns[i]);
  std::string note = "The features are ";
  if (!numbers.empty()) note += quoted_names(numbers) + " as numbers";
  if (!numbers.empty() && !categories.empty()) note += ", and ";
  if (!categories.empty()) note += quoted_names(categories) + " as categories";
  return note;
}

std::vector<std::string> notes_on(const Table& table, const TableEncoder& encoder,
                                  const Targets& targets) {
  std::vector<std::string> notes{note_on_target(targets), note_on_features(encoder)};
  constexpr std::size_t kMaxNotes = 20;
  const std::size_t count = std::min(encoder.notes().size(), kMaxNotes);
  notes.insert(notes.end(), encoder.notes().begin(), encoder.notes().begin() + count);
  if (count < encoder.notes().size())
    notes.push_back(
        text("There are such notes on {} more columns", encoder.notes().size() - count));
  if (std::ssize(targets.rows) < table.rows())
    notes.push_back(note_on_rows_left_out(table, targets));
  return notes;
}

}  // namespace

Job table_job(const TrainSettings& settings, int format) {
  const Table table = read_training_table(settings, format);
  const Targets targets = read_targets(table, settings);
  const Split test = split_examples(targets.rows, targets.classes, settings.test_share);
  const Split validation =
      split_examples(test.kept, targets.classes,
                     std::ssize(test.kept) < kMinRowsForValidation ? 0 : kValidationShare);

  TableEncoderOptions options = settings.columns;
  options.rows = tensor(validation.kept);
  const TableEncoder encoder = TableEncoder::fit(table, options);
  if (encoder.width() == 0) {
    std::string reasons;
    for (const std::string& note : encoder.notes()) reasons += ". " + note;
    fail(ErrorKind::Value, "{} has no column to predict from{}", settings.data.string(), reasons);
  }
  const data::SharedDataset all = PackedRows(encoder, encoder.pack(table), encoder.targets(table));
  const auto part = [&](const Rows& rows) -> std::optional<data::SharedDataset> {
    if (rows.empty()) return std::nullopt;
    return data::Subset(all, rows);
  };
  const Rows& scored = test.held_out.empty() ? validation.kept : test.held_out;
  Rows lines = scored;
  for (std::int64_t& row : lines) row = table.line(row);

  const std::string kind = settings.model.empty() ? "mlp" : settings.model;
  const std::int64_t rows = std::ssize(validation.kept);
  TableModel model(kind, encoder, rows < 10'000 ? 128 : 256);
  Metadata metadata = encoder.metadata();
  for (std::size_t i = 0; i < settings.reading.missing.size(); ++i)
    metadata[missing_key(i)] = replace_invalid_bytes(settings.reading.missing[i]);
  return {
      .model = kind,
      .network = std::make_shared<nn::Sequential>(std::move(model.network)),
      .metadata = metadata,
      .unit = "rows",
      .training = *part(validation.kept),
      .scored = *part(scored),
      .held_out = !test.held_out.empty(),
      .validation = part(validation.held_out),
      .recipe = table_recipe(rows, kind),
      .classes = encoder.classes(),
      .decode = [encoder](const Tensor& outputs) { return encoder.decode(outputs); },
      .view_example = [lines](std::int64_t i) { return ExampleView{text("Line {}", lines[i])}; },
      .notes = notes_on(table, encoder, targets)};
}

}  // namespace wick::cli
