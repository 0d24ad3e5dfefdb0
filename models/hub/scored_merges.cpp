#include "models/hub/scored_merges.hpp"

#include <wick/json.hpp>

#include <algorithm>
#include <vector>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "models/hub/json.hpp"

namespace wick::models {

std::string merges_by_score(std::span<const std::string_view> tokens,
                            std::span<const double> scores,
                            const std::function<bool(std::int64_t)>& is_normal) {
  // Tokens are far shorter. The limit keeps the work on each from growing with its square.
  constexpr std::size_t kMostTokenBytes = 1024;
  std::vector<std::string_view> sorted(tokens.begin(), tokens.end());
  std::ranges::sort(sorted);
  std::vector<std::int64_t> by_score;
  for (std::int64_t id = 0; id < std::ssize(tokens); ++id) {
    if (is_normal(id) && tokens[id].size() <= kMostTokenBytes) by_score.push_back(id);
  }
  std::ranges::stable_sort(by_score, std::greater(), [&](std::int64_t id) { return scores[id]; });
  std::string merges;
  for (const std::int64_t id : by_score) {
    check_cancellation();
    const std::string_view token = tokens[id];
    for (std::size_t cut = 1; cut < token.size(); ++cut) {
      const std::string_view left = token.substr(0, cut);
      const std::string_view right = token.substr(cut);
      const bool is_inside_character = (static_cast<unsigned char>(token[cut]) & 0xc0U) == 0x80;
      if (is_inside_character || !std::ranges::binary_search(sorted, left) ||
          !std::ranges::binary_search(sorted, right))
        continue;
      if (!merges.empty()) merges += ',';
      merges += token.find(' ') == std::string_view::npos
                    ? json_string(text("{} {}", left, right))
                    : text("[{},{}]", json_string(left), json_string(right));
    }
    if (std::ssize(merges) > Json::kMaxBytes)
      fail(ErrorKind::Format, "a vocabulary's merges take over {} bytes", Json::kMaxBytes);
  }
  return merges;
}

}  // namespace wick::models
