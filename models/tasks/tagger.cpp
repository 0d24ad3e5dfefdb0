#include <wick/models/tagger.hpp>

#include <wick/ops.hpp>

#include <algorithm>
#include <iterator>
#include <utility>

#include "models/tasks/text_task.hpp"
#include "models/tasks/token_rows.hpp"
#include "models/tasks/words.hpp"

namespace wick::models {
namespace {

using std::int64_t;

struct TaggedText {
  WordedText text;
  std::vector<int64_t> window_starts;
};

/// The words whose first tokens are among `count` tokens from `start` on.
std::span<const Word> words_of(const WordedText& text, int64_t start, int64_t count) {
  const auto from = [&](int64_t token) {
    return std::ranges::lower_bound(text.words, token, {}, &Word::first_token);
  };
  return {from(start), from(start + count)};
}

/// An entity that covers all the words that two windows share is whole in neither, so its second
/// part takes in its first.
void join_if_cut(const Entity& first, Entity& second, std::span<const Word> shared) {
  if (shared.empty() || first.label != second.label) return;
  if (first.start <= second.start && second.start == shared.front().span.start &&
      first.end == shared.back().span.end && second.end >= first.end)
    second.start = first.start;
}

/// Merges consecutive words with one label into entities. In the BIO scheme, "B-" starts a new one.
/// `logits` are [tokens, labels] for the window whose first token is at `start`.
std::vector<Entity> entities_of(const WordedText& text, const Tensor& logits, int64_t start,
                                const std::vector<std::string>& labels) {
  check_scores(logits);
  const auto [best, ids] = logits.softmax(1).max(1);
  const std::vector<float> scores = best.to_vector<float>();
  const std::vector<int64_t> classes = ids.to_vector<int64_t>();
  std::vector<Entity> entities;
  int64_t words_in_entity = 0;
  for (const Word& word : words_of(text, start, logits.size(0))) {
    const int64_t row = word.first_token - start;
    std::string_view label = labels[classes[row]];
    const bool begins = label.starts_with("B-");
    if (begins || label.starts_with("I-")) label.remove_prefix(2);
    if (label == "O") {
      words_in_entity = 0;
      continue;
    }
    if (words_in_entity == 0 || begins || label != entities.back().label) {
      entities.push_back({std::string(label), word.span.start});
      words_in_entity = 0;
    }
    Entity& entity = entities.back();
    entity.end = word.span.end;
    entity.score += (scores[row] - entity.score) / static_cast<float>(++words_in_entity);
  }
  return entities;
}

/// As in transformers, of two windows' entities that overlap, the longer stays, or else the
/// likelier.
std::vector<Entity> without_overlaps(std::vector<Entity> found) {
  std::ranges::stable_sort(found, {}, &Entity::start);
  const auto rank = [](const Entity& entity) {
    return std::pair(entity.end - entity.start, entity.score);
  };
  std::vector<Entity> kept;
  for (Entity& entity : found) {
    if (kept.empty() || entity.start >= kept.back().end) {
      kept.push_back(std::move(entity));
    } else if (rank(entity) > rank(kept.back())) {
      kept.back() = std::move(entity);
    }
  }
  return kept;
}

}  // namespace

Tagger::Tagger(TextTask task) : TextTask(std::move(task)) {}

Tagger Tagger::from_pretrained(std::string_view name, const PretrainedOptions& options,
                               const HeadOptions& head) {
  return Tagger(load_text_task(name, options, Head::TokenClassification, head, "tag texts"));
}

std::vector<std::vector<Entity>> Tagger::tag(std::span<const std::string> texts) const {
  const Inference inference;
  const RowMaker make(*this);
  const int64_t room = make.room(false, 0, "its start");
  const int64_t overlap = room / 4;
  std::vector<TaggedText> tagged;
  std::vector<TokenRow> rows;
  for (const std::string& given : texts) {
    check_utf8(given, text_at("text", tagged.size()));
    TaggedText& one = tagged.emplace_back(TaggedText{WordedText(tokenizer(), given), {}});
    const std::span<const int64_t> ids = one.text.ids;
    if (!ids.empty()) one.window_starts = window_starts(std::ssize(ids), room, overlap);
    for (const int64_t start : one.window_starts)
      rows.push_back(
          make.framed(ids.subspan(start, std::min<int64_t>(room, std::ssize(ids) - start))));
  }
  const std::vector<Tensor> logits = logits_of_tokens(network_of(*this), rows);
  std::vector<std::vector<Entity>> all(texts.size());
  auto window = logits.begin();
  for (std::size_t i = 0; i < tagged.size(); ++i) {
    const WordedText& text = tagged[i].text;
    for (const int64_t start : tagged[i].window_starts) {
      const int64_t count = std::min<int64_t>(room, std::ssize(text.ids) - start);
      const Tensor own = (window++)->narrow(0, make.start_of_text(), count);
      std::vector<Entity> found = entities_of(text, own, start, network_of(*this).labels());
      if (!found.empty() && !all[i].empty())
        join_if_cut(all[i].back(), found.front(), words_of(text, start, overlap));
      std::ranges::move(found, std::back_inserter(all[i]));
    }
    if (tagged[i].window_starts.size() > 1) all[i] = without_overlaps(std::move(all[i]));
  }
  return all;
}

}  // namespace wick::models
