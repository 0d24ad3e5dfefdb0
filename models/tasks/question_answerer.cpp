#include <wick/models/question_answerer.hpp>

#include <wick/ops.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "models/tasks/text_task.hpp"
#include "models/tasks/token_rows.hpp"
#include "models/tasks/words.hpp"

namespace wick::models {
namespace {

using std::int64_t;

// Models are trained on SQuAD with windows of this length and overlap.
constexpr int64_t kAnswerWindow = 384;
constexpr int64_t kAnswerOverlap = 128;

struct TokenSpan {
  int64_t first = 0;
  int64_t last = 0;
  float score = -1;
};

/// The likeliest span in a window. `logits` are [tokens, 2] for a whole row, in which the passage's
/// tokens start at `start`. `words` has the word of each of those, or -1.
TokenSpan best_span(const Tensor& logits, int64_t start, std::span<const int64_t> words,
                    int64_t longest) {
  check_scores(logits);
  // The row's first token stands for "no answer here". It takes its share of the probability, which
  // is what makes the scores of different windows comparable.
  const Tensor shares =
      cat({logits.narrow(0, start, std::ssize(words)), logits.narrow(0, 0, 1)}).softmax(0);
  const std::vector<float> starts = shares.select(1, 0).to_vector<float>();
  const std::vector<float> ends = shares.select(1, 1).to_vector<float>();
  TokenSpan best;
  for (int64_t first = 0; first < std::ssize(words); ++first) {
    for (int64_t last = first; last < std::ssize(words) && last - first < longest; ++last) {
      const float score = starts[first] * ends[last];
      if (score > best.score && words[first] >= 0 && words[last] >= 0) best = {first, last, score};
    }
  }
  return best;
}

}  // namespace

QuestionAnswerer::QuestionAnswerer(TextTask task) : TextTask(std::move(task)) {}

QuestionAnswerer QuestionAnswerer::from_pretrained(std::string_view name,
                                                   const PretrainedOptions& options,
                                                   const HeadOptions& head) {
  return QuestionAnswerer(
      load_text_task(name, options, Head::QuestionAnswering, head, "answer questions"));
}

Answer QuestionAnswerer::answer(std::string_view question, std::string_view passage,
                                const AnswerOptions& options) const {
  if (options.max_answer_tokens < 1)
    fail(ErrorKind::Value, "max_answer_tokens must be at least 1, not {}",
         options.max_answer_tokens);
  check_utf8(question, "the question");
  check_utf8(passage, "the passage");
  const Inference inference;
  const RowMaker make(*this);
  const std::vector<int64_t> asked = make.bare_ids(question);
  const WordedText text(tokenizer(), passage);
  if (asked.empty() || text.words.empty())
    fail(ErrorKind::Value, "the {} has no words", asked.empty() ? "question" : "passage");

  int64_t room = make.room(true, std::ssize(asked), "the question");
  // A long question may use the length that the model has beyond the usual window.
  if (const int64_t usual = room - std::max<int64_t>(max_seq_length() - kAnswerWindow, 0);
      usual > kAnswerOverlap)
    room = usual;
  const int64_t overlap = room > kAnswerOverlap * 3 / 2 ? kAnswerOverlap : room / 2;
  const int64_t tokens = std::ssize(text.ids);
  const std::vector<int64_t> starts = window_starts(tokens, room, overlap);
  const auto window = [&](std::span<const int64_t> all, int64_t start) {
    return all.subspan(start, std::min(room, tokens - start));
  };
  std::vector<TokenRow> rows;
  rows.reserve(starts.size());
  for (const int64_t start : starts) rows.push_back(make.framed(asked, window(text.ids, start)));
  const std::vector<Tensor> logits = logits_of_tokens(network_of(*this), rows);

  TokenSpan best;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const TokenSpan span =
        best_span(logits[i], make.start_of_second(asked), window(text.word_of_token, starts[i]),
                  options.max_answer_tokens);
    if (span.score > best.score) best = {starts[i] + span.first, starts[i] + span.last, span.score};
  }
  const int64_t start = text.words[text.word_of_token[best.first]].span.start;
  const int64_t end = text.words[text.word_of_token[best.last]].span.end;
  return {std::string(passage.substr(start, end - start)), start, end, best.score};
}

}  // namespace wick::models
