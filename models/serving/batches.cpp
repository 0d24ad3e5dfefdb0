#include "models/serving/batches.hpp"

#include <wick/from_values.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

#include "models/transformer/precision.hpp"

namespace wick::models {
namespace {

using std::int64_t;

/// The number of rows for the next batch, from places that are sorted longest first. Once a batch
/// has enough tokens to keep a GEMM busy, it takes no row that needs more than an eighth of
/// padding.
std::size_t batch_size(std::span<const TokenRow> rows, std::span<const int64_t> places,
                       const BatchRules& rules) {
  constexpr std::size_t kEnoughTokens = 256;
  constexpr std::size_t kMostTokens = 4096;
  const std::size_t longest = rows[places[0]].ids.size();
  std::size_t count = 1;
  for (; count < places.size() && (count + 1) * longest <= kMostTokens; ++count) {
    const std::size_t length = rows[places[count]].ids.size();
    if (std::cmp_equal(count, rules.most_rows) || (length < longest && !rules.mixes_lengths)) break;
    if (count * longest >= kEnoughTokens && length * 8 < longest * 7) break;
  }
  return count;
}

/// Averages the vectors of one text's windows, weighted by their tokens, into [1, features].
Tensor averaged(const Tensor& vectors, std::span<const TokenRow> windows) {
  if (windows.size() == 1) return vectors;
  std::vector<int64_t> tokens(windows.size());
  std::ranges::transform(windows, tokens.begin(), &TokenRow::own_tokens);
  const Tensor weights = tensor(tokens, {vectors.dtype(), vectors.device()}).unsqueeze(1);
  return ((vectors * weights).sum(0) / weights.sum()).unsqueeze(0);
}

}  // namespace

Batch padded_batch(const TextNetwork& network, std::span<const TokenRow> rows,
                   std::span<const int64_t> places) {
  const int64_t longest = std::ssize(rows[places[0]].ids);
  const BatchRules rules = network.batch_rules();
  std::vector<int64_t> ids;
  std::vector<int64_t> types;
  std::vector<int64_t> counts;
  for (const int64_t place : places) {
    const TokenRow& row = rows[place];
    ids.insert(ids.end(), row.ids.begin(), row.ids.end());
    types.insert(types.end(), row.type_ids.begin(), row.type_ids.end());
    counts.push_back(std::ssize(row.ids));
    ids.resize(counts.size() * longest, rules.pad_id);
    types.resize(ids.size());
  }
  const TensorOptions here{.device = network.device()};
  Batch batch{.input_ids = tensor(ids, here).view({-1, longest}),
              .inputs = {},
              .lengths = tensor(counts, here).unsqueeze(1),
              .places = {places.begin(), places.end()}};
  if (counts.back() < longest) batch.inputs.attention_mask = arange(longest, here) < batch.lengths;
  if (rules.reads_type_ids && std::ranges::max(types) > 0)
    batch.inputs.token_type_ids = tensor(types, here).view({-1, longest});
  return batch;
}

void for_each_batch(const TextNetwork& network, std::span<const TokenRow> rows,
                    const std::function<void(const Batch&)>& visit) {
  std::vector<int64_t> places(rows.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, std::greater(),
                           [&](int64_t place) { return rows[place].ids.size(); });
  for (std::span<const int64_t> left = places; !left.empty();) {
    const std::size_t count = batch_size(rows, left, network.batch_rules());
    visit(padded_batch(network, rows, left.first(count)));
    left = left.subspan(count);
  }
}

Tensor vectors_of_texts(const TextNetwork& network, std::vector<TextRows> texts,
                        const std::function<Tensor(const Batch&)>& run) {
  std::vector<TokenRow> rows;
  std::vector<int64_t> rows_of_text;
  for (TextRows& windows : texts) {
    rows_of_text.push_back(std::ssize(windows));
    std::ranges::move(windows, std::back_inserter(rows));
  }
  std::vector<Tensor> batches;
  std::vector<int64_t> sorted_place(rows.size());
  int64_t done = 0;
  for_each_batch(network, rows, [&](const Batch& batch) {
    batches.push_back(run(batch));
    for (const int64_t place : batch.places) sorted_place[place] = done++;
  });
  Tensor vectors =
      cat(batches).index_select(0, tensor(sorted_place, {.device = batches[0].device()}));
  if (rows.size() == texts.size()) return vectors;

  std::vector<Tensor> of_texts = split_with_sizes(vectors, rows_of_text);
  std::span<const TokenRow> left = rows;
  for (Tensor& of_text : of_texts) {
    const int64_t count = of_text.size(0);
    of_text = averaged(of_text, left.first(count));
    left = left.subspan(count);
  }
  return cat(of_texts);
}

Tensor logits_of_texts(const TextNetwork& network, std::vector<TextRows> texts) {
  if (texts.empty()) return empty({0, std::ssize(network.labels())}, {.device = network.device()});
  return vectors_of_texts(network, std::move(texts), [&](const Batch& batch) {
    return at_least_float32(network.logits(batch));
  });
}

std::vector<Tensor> logits_of_tokens(const TextNetwork& network, std::span<const TokenRow> rows) {
  std::vector<Tensor> all(rows.size());
  for_each_batch(network, rows, [&](const Batch& batch) {
    const Tensor logits = network.logits(batch).to(Device::cpu(), DType::Float32);
    for (int64_t i = 0; i < std::ssize(batch.places); ++i) {
      const int64_t place = batch.places[i];
      all[place] = logits[i].narrow(0, 0, std::ssize(rows[place].ids));
    }
  });
  return all;
}

}  // namespace wick::models
