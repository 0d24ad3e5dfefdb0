// Builds the job that tunes a pretrained text model on two columns of a table.
#include <wick/from_values.hpp>
#include <wick/ops.hpp>
#include <wick/text.hpp>

#include <algorithm>

#include "format.hpp"
#include "train/job.hpp"
#include "train/text_examples.hpp"
#include "trained/text_model.hpp"

namespace wick::cli {
namespace {

/// An input is a row's number and a seed for dropout. The loader derives the seed from the epoch
/// and the example, so each rank of a resumed run draws the masks that it would have drawn.
class RowNumbers final : public data::Dataset {
 public:
  explicit RowNumbers(Rows classes) : classes_(std::move(classes)) {}

  [[nodiscard]] std::int64_t size() const override { return std::ssize(classes_); }

  [[nodiscard]] data::Batch get(std::int64_t index, const Generator& generator) const override {
    const auto seed = randint(0, INT32_MAX, {}, {.generator = generator}).item<std::int64_t>();
    return {tensor({index, seed}), tensor(classes_[index])};
  }

 private:
  Rows classes_;
};

/// Maps a batch of `RowNumbers` to the logits of those rows' texts.
struct RowClassifier final : nn::Layer {
  /// `dropout` is the generator that the classifier was made with.
  RowClassifier(models::TextClassifier classifier, std::vector<std::string> texts,
                const Generator& dropout)
      : classifier(std::move(classifier)), texts(std::move(texts)), dropout(dropout) {}

  void members(nn::Members& member) override { member("", classifier); }

  [[nodiscard]] Tensor forward(const Tensor& inputs) const override {
    const Rows numbers = inputs.to_vector<std::int64_t>();
    // A rank with no share of the last batch still has to run a backward pass.
    if (numbers.empty()) return classifier.forward({"a"}).narrow(0, 0, 0);
    dropout.manual_seed(numbers[1]);
    std::vector<std::string> batch;
    for (std::size_t i = 0; i < numbers.size(); i += 2) batch.push_back(texts[numbers[i]]);
    return classifier.forward(batch);
  }

  models::TextClassifier classifier;
  std::vector<std::string> texts;
  Generator dropout;
};

/// This is the usual recipe for BERT: a linear warm-up and decay, with clipped gradients.
Recipe text_recipe(const nn::Module& network) {
  Recipe recipe{.batch_size = 16,
                .rate = 5e-5,
                .steps = 100,
                .min_epochs = 3,
                .max_epochs = 10,
                .pretrained_slowdown = 1,
                .schedule = {.pct_start = 0.1,
                             .anneal_strategy = optim::AnnealStrategy::Linear,
                             .cycle_momentum = false},
                .max_grad_norm = 1,
                .replays_graph = false,
                // A checkpoint of BERT with its optimizer is over a gigabyte.
                .checkpoint_seconds = 120};
  // The body's names share a prefix, such as "bert". Its pooler is new if the checkpoint has none.
  std::string body;
  for (const auto& [name, parameter] : network.named_parameters()) {
    if (body.empty()) body = name.substr(0, name.find('.') + 1);
    if (name.starts_with(body) && !name.starts_with(body + "pooler."))
      recipe.pretrained.push_back(parameter);
  }
  return recipe;
}

Targets read_classes(const Table& table, const std::vector<std::string>& texts,
                     const TrainSettings& settings) {
  Targets targets = read_targets(table, settings);
  if (std::ranges::all_of(texts, &std::string::empty))
    fail(ErrorKind::Value, "the column {} has no text", quoted_name(settings.text.value_or("")));
  if (table.strings(targets.column) == texts)
    fail(ErrorKind::Value, "--text and --target have the same cells, so there is nothing to learn");
  if (targets.names.empty()) {
    fail(ErrorKind::Value,
         "the target {} is a number, but a text model learns only classes. To take each value as a "
         "class, give --task classification",
         quoted_name(targets.column));
  }
  return targets;
}

}  // namespace

Job text_job(const TrainSettings& settings) {
  if (models::modality(settings.pretrained) != models::Modality::Text) {
    fail(ErrorKind::Value,
         "--text needs a text model, such as distilbert/distilbert-base-uncased, but {} is a {}",
         settings.pretrained, quoted_name(models::model_type(settings.pretrained)));
  }
  const Table table = read_table(settings.data, settings.reading);
  const TextFacts facts{settings.text.value_or(""),
                        settings.long_texts.value_or(models::LongTexts::Refuse),
                        settings.reading.missing};
  std::vector<std::string> texts = read_texts(table, facts);
  const Targets targets = read_classes(table, texts, settings);

  const Generator generator(settings.seed);
  // Half floats would round away most updates at so low a learning rate.
  auto classifier = models::TextClassifier::from_pretrained(
      settings.pretrained, {.device = settings.device, .dtype = DType::Float32}, {facts.long_texts},
      {.labels = targets.names, .generator = generator});
  const TextExamples examples = choose_examples(table, texts, targets, classifier, settings);
  Metadata metadata = facts.metadata();
  metadata.insert({{"config", classifier.model().config()}, {"tokens", examples.digest}});
  const auto network =
      std::make_shared<RowClassifier>(std::move(classifier), std::move(texts), generator);

  std::vector<std::string> notes{note_on_target(targets)};
  std::ranges::copy(targets.notes, std::back_inserter(notes));
  if (std::ssize(targets.rows) < table.rows())
    notes.push_back(note_on_rows_left_out(table, targets));
  std::ranges::copy(examples.notes, std::back_inserter(notes));

  const data::SharedDataset all = RowNumbers(targets.classes);
  const Split& split = examples.split;
  const Rows& scored = split.held_out.empty() ? split.kept : split.held_out;
  const auto view_example = [=](std::int64_t i) {
    return ExampleView{
        text("Line {}: {}", table.line(scored[i]), quoted_name(network->texts[scored[i]]))};
  };
  const auto save = [=](const std::filesystem::path& folder) {
    // The facts come first, because they mark the other files as a run's.
    facts.save(folder);
    network->classifier.save_pretrained(folder);
  };
  return {.model = models::model_type(settings.pretrained),
          .network = network,
          .metadata = metadata,
          .unit = "rows",
          .training = data::Subset(all, split.kept),
          .scored = data::Subset(all, scored),
          .held_out = !split.held_out.empty(),
          .recipe = text_recipe(*network),
          .classes = targets.names,
          .view_example = view_example,
          .notes = notes,
          .files = {settings.data},
          .save = save};
}

}  // namespace wick::cli
