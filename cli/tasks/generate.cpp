#include <iostream>

#include "os/console.hpp"
#include "printable.hpp"
#include "tasks/generation.hpp"
#include "tasks/loading.hpp"

namespace wick::cli {
namespace {

void print_generation_json(models::TextStream& stream) {
  std::string whole;
  while (const auto piece = stream.next()) whole += *piece;
  std::cout << generation_as_json(whole, stream) << '\n';
}

void print_pieces(models::TextStream& stream, bool must_be_whole) {
  const bool to_terminal = is_output_a_terminal();
  // A model can generate any byte, so control characters must not reach the terminal.
  while (const auto piece = stream.next()) print_now(to_terminal ? for_terminal(*piece) : *piece);
  print_now("\n");
  if (must_be_whole || stream.finish_reason() == models::FinishReason::ContextFull)
    note_if_cut(stream);
}

}  // namespace

void generate(const GenerateSettings& settings) {
  const models::GenerateOptions options = options_with_schema(settings);
  prepare_task(settings);
  models::TextStream stream =
      load_task<models::TextGenerator>(settings).stream(settings.prompt, options);
  settings.json ? print_generation_json(stream)
                : print_pieces(stream, options.json_schema.has_value());
}

}  // namespace wick::cli
