#include "tasks/generation.hpp"

#include <wick/file.hpp>

#include <array>
#include <iostream>

#include "format.hpp"
#include "json_text.hpp"
#include "printable.hpp"

namespace wick::cli {
namespace {

JsonMembers logprob_members(const models::TokenLogprob& token) {
  return {{"id", json_number(token.id)},
          {"text", in_quotes(token.bytes)},
          {"logprob", json_number(token.logprob)}};
}

std::string generated_token_as_json(const models::GeneratedToken& generated) {
  JsonMembers members = logprob_members(generated.token);
  members.emplace_back("alternatives", json_array(generated.alternatives, [](const auto& token) {
                         return json_object(logprob_members(token));
                       }));
  return json_object(members);
}

}  // namespace

models::GenerateOptions options_with_schema(const GenerationSettings& settings) {
  models::GenerateOptions options = settings.options;
  if (!settings.schema_file.empty()) options.json_schema = read_file(settings.schema_file);
  return options;
}

void print_now(std::string_view piece) {
  if (!(std::cout << piece).flush()) fail(ErrorKind::Io, "cannot write to standard output");
}

void note_if_cut(const models::TextStream& stream) {
  if (stream.finish_reason() == models::FinishReason::ContextFull)
    std::cerr << "wick: the text stops here, because the model's context is full\n";
  if (stream.finish_reason() == models::FinishReason::MaxTokens) {
    std::cerr << text("wick: the text stops here, at the limit of {}: --max-tokens raises it\n",
                      counted(stream.counts().generated, "token"));
  }
}

std::string generation_as_json(std::string_view whole, const models::TextStream& stream) {
  constexpr std::array kReasons{"none", "end_of_text", "max_tokens", "context_full", "stop"};
  const char* reason = kReasons.at(static_cast<std::size_t>(stream.finish_reason()));
  const models::TokenCounts counts = stream.counts();
  JsonMembers members{{"text", in_quotes(whole)},
                      {"ids", json_array(stream.ids(), json_number<std::int64_t>)},
                      {"prompt_ids", json_array(stream.prompt_ids(), json_number<std::int64_t>)},
                      {"finish_reason", json_string(reason)},
                      {"counts", json_object({{"prompt", json_number(counts.prompt)},
                                              {"cached", json_number(counts.cached)},
                                              {"generated", json_number(counts.generated)}})}};
  if (const std::vector<models::GeneratedToken> logprobs = stream.logprobs(); !logprobs.empty())
    members.emplace_back("logprobs", json_array(logprobs, generated_token_as_json));
  return json_object(members);
}

}  // namespace wick::cli
