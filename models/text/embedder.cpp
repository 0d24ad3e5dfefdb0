#include <wick/models/embedder.hpp>

#include <wick/autograd.hpp>
#include <wick/from_values.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <limits>
#include <vector>

#include "base/fail.hpp"
#include "models/text/embedder_settings.hpp"
#include "models/text/parts.hpp"
#include "models/tokenizer/characters.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

using detail::EmbedderSettings;
using detail::Pooling;
using std::int64_t;

/// One text's tokens, and its place among the texts.
struct Row {
  std::vector<int64_t> ids;
  int64_t place = 0;
};

std::string prepared(const std::string& given, int64_t place, const EmbedderSettings& settings) {
  if (const std::size_t valid = valid_length(given); valid < given.size()) {
    fail(ErrorKind::Value, "the text at index {} is not valid UTF-8, from offset {} on", place,
         valid);
  }
  std::string whole = settings.prompt + given;
  if (!settings.lowers_case) return whole;
  std::string lower;
  for (std::size_t at = 0; at < whole.size();) append_lowercase(lower, next_character(whole, at));
  return lower;
}

/// How many of the rows, which start with the longest, go together. Once a batch has the tokens to
/// keep a product busy, it takes no row that would be mostly padding's cost.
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

/// `hidden` is [batch, tokens, width], and `lengths` [batch, 1].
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
      parts::widened(model(tensor(ids, here).view({-1, longest}), {mask}).last_hidden_state);
  std::vector<Tensor> vectors;
  vectors.reserve(settings.poolings.size());
  for (const Pooling pooling : settings.poolings)
    vectors.push_back(pooled(pooling, hidden, lengths));
  return settings.normalizes ? normalize(cat(vectors, 1)) : cat(vectors, 1);
}

}  // namespace

Embedder::Embedder(Bert model, const Tokenizer& tokenizer, EmbedderSettings settings)
    : model_(std::move(model)),
      tokenizer_(tokenizer),
      settings_(std::make_shared<EmbedderSettings>(std::move(settings))) {
  eval();
}

Embedder Embedder::from_pretrained(std::string_view name, const PretrainedOptions& options) {
  const EmbedderSettings settings = EmbedderSettings::read(name);
  Bert model = Bert::from_pretrained(settings.transformer, options);
  return {std::move(model), Tokenizer::from_pretrained(settings.transformer), settings};
}

int64_t Embedder::dimension() const {
  return model_.config().hidden_size * std::ssize(settings_->poolings);
}

int64_t Embedder::max_seq_length() const {
  return std::min(settings_->max_seq_length, model_.config().max_position_embeddings);
}

Tensor Embedder::embed(std::span<const std::string> texts) const {
  const NoGrad no_grad;
  return forward(texts);
}

Tensor Embedder::forward(std::span<const std::string> texts) const {
  if (texts.empty()) return empty({0, dimension()}, {.device = model_.device()});
  const EncodeOptions options{.padding = PaddingStrategy::DoNotPad,
                              .truncation = TruncationStrategy::LongestFirst,
                              .max_length = max_seq_length(),
                              .truncation_side = settings_->truncation_side};
  std::vector<Row> rows;
  for (const std::string& given : texts) {
    const int64_t place = std::ssize(rows);
    rows.push_back(
        {tokenizer_.encode(prepared(given, place, *settings_), options).input_ids, place});
    if (rows.back().ids.empty())
      fail(ErrorKind::Value, "the text at index {} has no tokens", place);
  }
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) { return row.ids.size(); });

  std::vector<Tensor> batches;
  for (std::span<const Row> left = rows; !left.empty();) {
    const std::size_t count = batch_size(left);
    batches.push_back(embed_batch(model_, *settings_, left.first(count)));
    left = left.subspan(count);
  }
  std::vector<int64_t> sorted_place(rows.size());
  for (int64_t i = 0; i < std::ssize(rows); ++i) sorted_place[rows[i].place] = i;
  return cat(batches).index_select(0, tensor(sorted_place, {.device = model_.device()}));
}

}  // namespace wick::models
