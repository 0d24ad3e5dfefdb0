#include "generation.hpp"

#include <wick/models.hpp>

#include <iostream>
#include <iterator>
#include <sstream>

#include "limits.hpp"

namespace bench {

void serve_generation(const std::string& model, long (*peak_memory)()) {
  namespace models = wick::models;
  const long idle = peak_memory();
  const auto generator = models::TextGenerator::from_pretrained(model);
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    std::int64_t decoded = 0;
    words >> decoded;
    const std::vector<std::int64_t> prompt(std::istream_iterator<std::int64_t>(words), {});
    // With no end token, each run makes as many tokens as the peer's does.
    const auto start = [&](std::int64_t tokens, std::optional<std::int64_t> logprobs) {
      return generator.stream_ids(prompt, {.max_tokens = tokens,
                                           .eos_token_ids = std::vector<std::int64_t>(),
                                           .logprobs = logprobs});
    };
    const auto seconds_to_read = [](models::TextStream& stream) {
      return seconds_for([&] {
        while (stream.next()) {
        }
      });
    };
    models::TextStream first = start(1, 8);
    std::cout << seconds_to_read(first) << ' ';
    // The prompt is cached now, but for its last token, so each new token takes one step.
    if (decoded > 0) {
      models::TextStream more = start(decoded, {});
      std::cout << seconds_to_read(more);
    } else {
      std::cout << 0;
    }
    std::cout << ' ' << peak_memory() - idle;
    const std::vector<models::GeneratedToken> tokens = first.logprobs();
    for (const models::TokenLogprob& each : tokens.at(0).alternatives)
      std::cout << ' ' << each.id << ' ' << each.logprob;
    std::cout << '\n' << std::flush;
    // Otherwise the peak would include the pages of every earlier prompt.
    if (decoded == 0) generator.clear_cache();
  }
}

}  // namespace bench
