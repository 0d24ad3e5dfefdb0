#include <array>
#include <iostream>

#include "format.hpp"
#include "json_text.hpp"
#include "os/console.hpp"
#include "printable.hpp"
#include "tasks/loading.hpp"

namespace wick::cli {
namespace {

using models::FinishReason;
using models::TextStream;

void print_generation_json(TextStream& stream) {
  constexpr std::array kReasons{"none", "end_of_text", "max_tokens", "context_full"};
  std::string whole;
  while (const auto piece = stream.next()) whole += *piece;
  const char* reason = kReasons.at(static_cast<std::size_t>(stream.finish_reason()));
  std::cout << json_object(
                   {{"text", in_quotes(whole)},
                    {"ids", json_array(stream.ids(), json_number<std::int64_t>)},
                    {"prompt_ids", json_array(stream.prompt_ids(), json_number<std::int64_t>)},
                    {"finish_reason", json_string(reason)}})
            << '\n';
}

void print_pieces(TextStream& stream) {
  const bool to_terminal = is_output_a_terminal();
  while (auto piece = stream.next()) {
    // A model can generate any byte, so control characters must not reach the terminal.
    if (to_terminal) *piece = for_terminal(*piece);
    if (!(std::cout << *piece).flush()) fail(ErrorKind::Io, "cannot write to standard output");
  }
  std::cout << '\n' << std::flush;
  if (stream.finish_reason() == FinishReason::ContextFull)
    std::cerr << "wick: the text stops here, because the model's context is full\n";
}

}  // namespace

void generate(const GenerateSettings& settings) {
  prepare_task(settings);
  TextStream stream =
      load_task<models::TextGenerator>(settings).stream(settings.prompt, settings.options);
  settings.json ? print_generation_json(stream) : print_pieces(stream);
}

}  // namespace wick::cli
