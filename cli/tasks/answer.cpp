#include <wick/file.hpp>

#include <iostream>

#include "format.hpp"
#include "json_text.hpp"
#include "printable.hpp"
#include "tasks/lines.hpp"
#include "tasks/loading.hpp"

namespace wick::cli {
namespace {

std::string read_passage(const AnswerSettings& settings) {
  if (settings.passage) return *settings.passage;
  const bool from_file = !settings.passage_file.empty();
  std::string passage = from_file ? read_file(settings.passage_file) : read_all_input();
  check_is_text(passage, from_file ? settings.passage_file.string() : "standard input");
  return passage;
}

}  // namespace

void answer(const AnswerSettings& settings) {
  const std::string passage = read_passage(settings);
  prepare_task(settings);
  // The model does not see a byte-order mark, but the offsets count it, as a seek in the file does.
  const std::int64_t skipped = passage.starts_with(kByteOrderMark) ? std::ssize(kByteOrderMark) : 0;
  const models::Answer found = load_task<models::QuestionAnswerer>(settings).answer(
      settings.question, std::string_view(passage).substr(skipped), settings.options);
  const std::int64_t start = skipped + found.start;
  const std::int64_t end = skipped + found.end;
  if (settings.json) {
    std::cout << json_object({{"text", in_quotes(found.text)},
                              {"start", json_number(start)},
                              {"end", json_number(end)},
                              {"score", json_number(found.score)}})
              << '\n';
  } else {
    std::cout << text("{:7.2f}%  {}-{}  {}\n", 100 * found.score, start, end,
                      without_controls(found.text));
  }
}

}  // namespace wick::cli
