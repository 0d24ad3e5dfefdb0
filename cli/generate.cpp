#include "generate.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "base/fail.hpp"
#include "json_text.hpp"
#include "pretrained.hpp"

namespace wick::cli {
namespace {

using models::FinishReason;
using models::TextStream;

std::string json_list(const std::vector<std::int64_t>& ids) {
  std::string items;
  for (const std::int64_t id : ids) items += text("{}{}", items.empty() ? "" : ", ", id);
  return '[' + items + ']';
}

void print_generation_json(TextStream& stream) {
  constexpr std::array kReasons{"none", "end_of_text", "max_tokens", "context_full"};
  std::string whole;
  while (const auto piece = stream.next()) whole += *piece;
  std::cout << text(R"({{"text": {}, "ids": {}, "prompt_ids": {}, "finish_reason": "{}"}})",
                    json_string(whole), json_list(stream.ids()), json_list(stream.prompt_ids()),
                    kReasons.at(static_cast<std::size_t>(stream.finish_reason())))
            << '\n';
}

void print_pieces(TextStream& stream) {
  const bool to_terminal = isatty(STDOUT_FILENO) != 0;
  while (auto piece = stream.next()) {
    // A model can write any byte, and must not steer the terminal.
    std::erase_if(
        *piece, [&](unsigned char c) { return to_terminal && c < ' ' && c != '\n' && c != '\t'; });
    if (!(std::cout << *piece).flush()) fail(ErrorKind::Io, "cannot write to standard output");
  }
  std::cout << '\n' << std::flush;
  if (stream.finish_reason() == FinishReason::ContextFull)
    std::cerr << "wick: the text stops here, because the model's context is full\n";
}

}  // namespace

void generate(const GenerateSettings& settings) {
  refuse_trained_folder(settings.model);
  TextStream stream = models::TextGenerator::from_pretrained(settings.model, settings.pretrained)
                          .stream(settings.prompt, settings.options);
  settings.json ? print_generation_json(stream) : print_pieces(stream);
}

}  // namespace wick::cli
