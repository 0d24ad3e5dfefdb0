#include <wick/models/embedder.hpp>

#include <wick/autograd.hpp>
#include <wick/from_values.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <limits>
#include <vector>

#include "models/text/embedder_settings.hpp"
#include "models/text/precision.hpp"
#include "models/text/text_windows.hpp"

namespace wick::models {
namespace {

using detail::EmbedderSettings;
using std::int64_t;

/// One sequence of token ids, and its index in the caller's order.
struct Row {
  std::vector<int64_t> ids;
  int64_t place = 0;
};

/// The number of rows for the next batch, from rows that are sorted longest first. Once a batch has
/// enough tokens to keep a GEMM busy, it takes no row that needs more than an eighth of padding.
std::size_t batch_size(std::span<const Row> rows) {
  constexpr std::size_t kEnoughTokens = 256;
  constexpr std::size_t kMostTokens = 4096;
  const std::size_t longest = rows[0].ids.size();
  std::size_t count = 1;
  for (; count < rows.size() && (count + 1) * longest <= kMostTokens; ++count) {
    if (count * longest >= kEnoughTokens && rows[count].ids.size() * 8 < longest * 7) break;
  }
  return count;
}

/// Pools over the tokens. `hidden` is [batch, tokens, width], and `lengths` is [batch, 1].
Tensor pooled(Pooling pooling, const Tensor& hidden, const Tensor& lengths) {
  const Tensor ranks = arange(1, hidden.size(1) + 1, {.device = hidden.device()}).unsqueeze(1);
  const Tensor last = lengths.unsqueeze(1);
  const auto total = [&](const Tensor& x) { return where(ranks <= last, x, 0).sum(1); };
  switch (pooling) {
    case Pooling::Cls: return hidden.select(1, 0);
    case Pooling::Max:
      return where(ranks <= last, hidden, -std::numeric_limits<double>::infinity()).amax(1);
    case Pooling::Mean: return total(hidden) / lengths;
    case Pooling::MeanSqrtLength: return total(hidden) / sqrt(lengths.to(hidden.dtype()));
    case Pooling::WeightedMean: return total(hidden * ranks) * 2 / (lengths * (lengths + 1));
    case Pooling::LastToken: break;
  }
  return where(ranks == last, hidden, 0).sum(1);
}

Tensor embed_batch(const Bert& model, const EmbedderSettings& settings, std::span<const Row> rows) {
  const int64_t longest = std::ssize(rows[0].ids);
  std::vector<int64_t> ids;
  std::vector<int64_t> counts;
  for (const Row& row : rows) {
    ids.insert(ids.end(), row.ids.begin(), row.ids.end());
    counts.push_back(std::ssize(row.ids));
    ids.resize(counts.size() * longest);
  }
  const TensorOptions here{.device = model.device()};
  const Tensor lengths = tensor(counts, here).unsqueeze(1);
  const Tensor mask = counts.back() < longest ? arange(longest, here) < lengths : Tensor();
  const Tensor hidden =
      at_least_float32(model(tensor(ids, here).view({-1, longest}), {mask}).last_hidden_state);
  std::vector<Tensor> vectors;
  vectors.reserve(settings.poolings.size());
  for (const Pooling pooling : settings.poolings)
    vectors.push_back(pooled(pooling, hidden, lengths));
  return settings.normalizes ? normalize(cat(vectors, 1)) : cat(vectors, 1);
}

/// Embeds each row, and returns the vectors in the caller's order. Rows of similar length are
/// batched together, to save padding.
Tensor embed_rows(const Bert& model, const EmbedderSettings& settings, std::vector<Row> rows) {
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) { return row.ids.size(); });
  std::vector<Tensor> batches;
  for (std::span<const Row> left = rows; !left.empty();) {
    const std::size_t count = batch_size(left);
    batches.push_back(embed_batch(model, settings, left.first(count)));
    left = left.subspan(count);
  }
  std::vector<int64_t> sorted_place(rows.size());
  for (int64_t i = 0; i < std::ssize(rows); ++i) sorted_place[rows[i].place] = i;
  return cat(batches).index_select(0, tensor(sorted_place, {.device = model.device()}));
}

/// Averages the vectors of one text's windows, weighted by their tokens, into [1, dimension].
Tensor averaged(const Tensor& vectors, std::span<const int64_t> tokens, bool normalizes) {
  if (tokens.size() == 1) return vectors;
  const Tensor weights = tensor(tokens, {vectors.dtype(), vectors.device()}).unsqueeze(1);
  const Tensor mean = ((vectors * weights).sum(0) / weights.sum()).unsqueeze(0);
  return normalizes ? normalize(mean) : mean;
}

}  // namespace

Embedder::Embedder(Bert model, const Tokenizer& tokenizer, EmbedderSettings settings)
    : model_(std::move(model)),
      tokenizer_(tokenizer),
      settings_(std::make_shared<EmbedderSettings>(std::move(settings))) {
  eval();
}

Embedder Embedder::from_pretrained(std::string_view name, const PretrainedOptions& options,
                                   const EmbedderOptions& embedding) {
  const EmbedderSettings settings = EmbedderSettings::read(name, options.files, embedding);
  Bert model = Bert::from_pretrained(settings.transformer, options);
  return {std::move(model), Tokenizer::from_pretrained(settings.transformer, {options.files}),
          settings};
}

int64_t Embedder::dimension() const {
  return model_.config().hidden_size * std::ssize(settings_->poolings);
}

int64_t Embedder::max_seq_length() const {
  return std::min(settings_->max_seq_length, model_.config().max_position_embeddings);
}

int64_t Embedder::count_tokens(std::string_view text) const {
  return TextWindows(tokenizer_, *settings_, max_seq_length()).count_tokens(text);
}

Tensor Embedder::embed(std::span<const std::string> texts) const {
  const NoGrad no_grad;
  const nn::EvalMode no_dropout;
  return forward(texts);
}

Tensor Embedder::forward(std::span<const std::string> texts) const {
  if (texts.empty()) return empty({0, dimension()}, {.device = model_.device()});
  const TextWindows windows(tokenizer_, *settings_, max_seq_length());
  std::vector<Row> rows;
  std::vector<int64_t> tokens_of_row;
  std::vector<int64_t> rows_of_text;
  for (const std::string& given : texts) {
    std::vector<Window> parts = windows.of(given, std::ssize(rows_of_text));
    rows_of_text.push_back(std::ssize(parts));
    for (Window& part : parts) {
      rows.push_back({std::move(part.ids), std::ssize(rows)});
      tokens_of_row.push_back(part.own_tokens);
    }
  }
  Tensor vectors = embed_rows(model_, *settings_, std::move(rows));
  if (vectors.size(0) == std::ssize(texts)) return vectors;

  std::vector<Tensor> of_texts = split_with_sizes(vectors, rows_of_text);
  std::span<const int64_t> tokens = tokens_of_row;
  for (Tensor& of_text : of_texts) {
    const int64_t count = of_text.size(0);
    of_text = averaged(of_text, tokens.first(count), settings_->normalizes);
    tokens = tokens.subspan(count);
  }
  return cat(of_texts);
}

}  // namespace wick::models
