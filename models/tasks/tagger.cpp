#include <wick/models/tagger.hpp>

#include <wick/ops.hpp>

#include <algorithm>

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

/// Joins the logits of a text's windows into [tokens, labels]. Two windows split what they share in
/// the middle, so that each token has context on both sides.
Tensor joined_logits(const TaggedText& tagged, std::span<const Tensor> windows,
                     int64_t start_of_text, int64_t overlap) {
  const std::vector<int64_t>& starts = tagged.window_starts;
  std::vector<Tensor> parts;
  int64_t done = 0;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const int64_t end =
        i + 1 < starts.size() ? starts[i + 1] + overlap / 2 : std::ssize(tagged.text.ids);
    parts.push_back(windows[i].narrow(0, start_of_text + done - starts[i], end - done));
    done = end;
  }
  return cat(parts);
}

/// Merges consecutive words with one label into entities. In the BIO scheme, "B-" starts a new one.
std::vector<Entity> entities_of(const WordedText& text, const Tensor& logits,
                                const std::vector<std::string>& labels) {
  check_scores(logits);
  const auto [best, ids] = logits.softmax(1).max(1);
  const std::vector<float> scores = best.to_vector<float>();
  const std::vector<int64_t> classes = ids.to_vector<int64_t>();
  std::vector<Entity> entities;
  int64_t words_in_entity = 0;
  for (const Word& word : text.words) {
    std::string_view label = labels[classes[word.first_token]];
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
    entity.score +=
        (scores[word.first_token] - entity.score) / static_cast<float>(++words_in_entity);
  }
  return entities;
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
  const std::vector<Tensor> logits = logits_of_tokens(Network::of(model()), rows);
  std::vector<std::vector<Entity>> all(texts.size());
  std::span<const Tensor> left = logits;
  for (std::size_t i = 0; i < tagged.size(); ++i) {
    if (tagged[i].window_starts.empty()) continue;
    all[i] =
        entities_of(tagged[i].text, joined_logits(tagged[i], left, make.start_of_text(), overlap),
                    model().labels());
    left = left.subspan(tagged[i].window_starts.size());
  }
  return all;
}

}  // namespace wick::models
