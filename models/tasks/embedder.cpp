#include <wick/models/embedder.hpp>

#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <limits>
#include <vector>

#include "base/fail.hpp"
#include "models/tasks/dense_module.hpp"
#include "models/tasks/embedder_settings.hpp"
#include "models/tasks/onnx/network.hpp"
#include "models/tasks/text_task.hpp"
#include "models/tasks/token_rows.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/utf8.hpp"
#include "models/transformer/precision.hpp"

namespace wick::models {
namespace {

using detail::EmbedderSettings;
using std::int64_t;

/// Pools over the tokens after the first `skipped`. `hidden` is [batch, tokens, width], and
/// `lengths` is [batch, 1].
Tensor pooled(Pooling pooling, const Tensor& hidden, const Tensor& lengths, int64_t skipped) {
  if (pooling == Pooling::Cls) return hidden.select(1, std::min(skipped, hidden.size(1) - 1));
  const Tensor ranks = arange(1, hidden.size(1) + 1, {.device = hidden.device()}).unsqueeze(1);
  const Tensor last = lengths.unsqueeze(1);
  const Tensor counted = skipped == 0 ? ranks <= last : logical_and(ranks <= last, ranks > skipped);
  const Tensor counts = skipped == 0 ? lengths : clamp_min(lengths - skipped, 1);
  const auto total = [&](const Tensor& x) { return where(counted, x, 0).sum(1); };
  switch (pooling) {
    case Pooling::Max:
      return where(counted, hidden, -std::numeric_limits<double>::infinity()).amax(1);
    case Pooling::Mean: return total(hidden) / counts;
    case Pooling::MeanSqrtLength: return total(hidden) / sqrt(counts.to(hidden.dtype()));
    case Pooling::WeightedMean: return total(hidden * ranks) / clamp_min(total(ranks), 1);
    default: return where(ranks == last, hidden, 0).sum(1);
  }
}

Tensor pooled_batch(const TextNetwork& network, const EmbedderSettings& settings,
                    const Batch& batch, int64_t skipped) {
  const bool first_only = skipped == 0 && settings.poolings == std::vector{Pooling::Cls};
  Tensor hidden = at_least_float32(network.encode(batch, first_only));
  if (network.pools()) return hidden;
  std::vector<Tensor> vectors;
  vectors.reserve(settings.poolings.size());
  for (const Pooling pooling : settings.poolings)
    vectors.push_back(pooled(pooling, hidden, batch.lengths, skipped));
  return cat(vectors, 1);
}

/// The number of features that pooling gives.
int64_t pooled_width(const TextNetwork& network, const EmbedderSettings& settings) {
  return network.width() * (network.pools() ? 1 : std::ssize(settings.poolings));
}

/// Loads the network and its tokenizer. A graph that pools by itself drops the settings for that.
TextTask load_encoder(std::string_view name, const PretrainedOptions& options,
                      const EmbedderOptions& embedding, EmbedderSettings& settings) {
  if (settings.onnx_file.empty()) {
    Transformer model =
        Transformer::from_pretrained(settings.transformer, options, {.head = Head::None});
    return {std::move(model), Tokenizer::from_pretrained(settings.transformer, {options.files}),
            settings.max_seq_length};
  }
  const Tokenizer tokenizer = Tokenizer::from_pretrained(settings.transformer, {options.files});
  auto network = load_onnx_network(
      settings.onnx_file, ModelFolder(settings.transformer, options.files), tokenizer, options,
      {.job = "embed texts", .has_pooling = !settings.poolings.empty()});
  if (network->pools()) {
    if (embedding.pooling || !settings.pools_prompt) {
      fail(ErrorKind::Value, "{} pools its tokens by itself, so it cannot follow {}",
           settings.onnx_file, embedding.pooling ? "the option pooling" : "include_prompt");
    }
    // Exporters put the Dense modules into such a graph too.
    settings.poolings.clear();
    settings.dense_folders.clear();
  } else if (settings.poolings.empty()) {
    detail::refuse_without_pooling(ModelFolder(name, options.files));
  }
  return TextTaskAccess::make(std::move(network), tokenizer, settings.max_seq_length);
}

/// Puts the prompt before the text, and lowercases both if the model asks for that.
std::string prepared(const EmbedderSettings& settings, std::string whole, std::string_view text) {
  whole += text;
  if (!settings.lowers_case) return whole;
  std::string lower;
  CancellationPoll poll;
  for (std::size_t at = 0; at < whole.size(); poll())
    append_lowercase(lower, next_character(whole, at));
  return lower;
}

std::string checked_prompt(const EmbedderSettings& settings, const EmbedOptions& options) {
  std::string prompt = settings.prompt(options);
  check_utf8(prompt, "the prompt");
  return prompt;
}

}  // namespace

Embedder::Embedder(TextTask task, EmbedderSettings settings, nn::Sequential dense)
    : TextTask(std::move(task)),
      settings_(std::make_shared<EmbedderSettings>(std::move(settings))),
      dense_(std::move(dense)) {
  eval();
}

Embedder Embedder::from_pretrained(std::string_view name, const PretrainedOptions& options,
                                   const EmbedderOptions& embedding) {
  EmbedderSettings settings = EmbedderSettings::read(name, options.files, embedding);
  TextTask task = load_encoder(name, options, embedding, settings);
  nn::Sequential dense;
  int64_t width = pooled_width(network_of(task), settings);
  for (const std::string& folder : settings.dense_folders) {
    DenseModule module(folder, options, width);
    width = module.out_features();
    dense.push_back(std::move(module));
  }
  return {std::move(task), std::move(settings), std::move(dense)};
}

void Embedder::members(nn::Members& member) {
  TextTask::members(member);
  if (dense_.size() > 0) member("dense", dense_);
}

void Embedder::write_own_files(const std::filesystem::path& folder) const {
  const auto folders = settings_->write(folder, network_of(*this).width());
  for (int64_t i = 0; i < std::ssize(folders); ++i)
    dynamic_cast<const DenseModule&>(dense_[i]).write(folders[i]);
}

int64_t Embedder::dimension() const {
  const int64_t width = dense_.size() > 0
                            ? dynamic_cast<const DenseModule&>(dense_[-1]).out_features()
                            : pooled_width(network_of(*this), *settings_);
  return std::min(width, settings_->truncate_dim.value_or(width));
}

int64_t Embedder::count_tokens(std::string_view text, const EmbedOptions& options) const {
  check_utf8(text, "the text");
  return std::ssize(tokenizer()
                        .encode(prepared(*settings_, checked_prompt(*settings_, options), text))
                        .input_ids);
}

Tensor Embedder::embed(std::span<const std::string> texts, const EmbedOptions& options) const {
  const Inference inference;
  return forward(texts, options);
}

Tensor Embedder::forward(std::span<const std::string> texts, const EmbedOptions& options) const {
  const EmbedderSettings& settings = *settings_;
  const std::string prompt = checked_prompt(settings, options);
  const TextNetwork& network = network_of(*this);
  if (texts.empty()) return empty({0, dimension()}, {.device = network.device()});
  const RowMaker make(*this, settings.long_texts);
  const std::string prefix = prepared(settings, prompt, "");
  std::vector<TextRows> rows;
  bool has_windows = false;
  for (const std::string& given : texts) {
    const std::string name = text_at("text", rows.size());
    check_utf8(given, name);
    has_windows |=
        rows.emplace_back(make.of(prepared(settings, prompt, given), name, prefix)).size() > 1;
  }
  int64_t skipped = 0;
  if (!settings.pools_prompt && !prompt.empty())
    skipped = make.start_of_text() + std::ssize(make.bare_ids(prefix));

  Tensor vectors = vectors_of_texts(network, std::move(rows), [&](const Batch& batch) {
    const Tensor projected = dense_(pooled_batch(network, settings, batch, skipped));
    return settings.normalizes ? normalize(projected) : projected;
  });
  if (has_windows && settings.normalizes) vectors = normalize(vectors);
  return vectors.size(1) == dimension() ? vectors : vectors.narrow(1, 0, dimension()).contiguous();
}

}  // namespace wick::models
