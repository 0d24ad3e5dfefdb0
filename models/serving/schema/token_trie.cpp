#include "models/serving/schema/token_trie.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <numeric>

#include "base/fail.hpp"
#include "models/serving/token_bytes.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

using std::int32_t;
using std::int64_t;

bool has_replacement(std::string_view text) {
  return text.find(kReplacementCharacter) != std::string_view::npos;
}

[[noreturn]] void refuse_decoder() {
  fail(ErrorKind::Value,
       "json_schema needs a tokenizer in which a token's text does not depend on the next token");
}

/// Finds a token that a stream decodes at once, and returns it with its text.
std::pair<int64_t, std::string> separator_of(const Tokenizer& tokenizer) {
  for (int64_t id = 0; id < tokenizer.vocab_size(); ++id) {
    DecodeStream stream(tokenizer);
    if (stream.step(id).empty()) continue;
    std::string piece = stream.step(id);
    if (!piece.empty() && !has_replacement(piece)) return {id, std::move(piece)};
  }
  refuse_decoder();
}

/// Asks the tokenizer's own decoder, with a separator after each token to flush it.
std::vector<std::string> bytes_of_tokens(const Tokenizer& tokenizer) {
  const auto [separator, separator_text] = separator_of(tokenizer);
  DecodeStream stream(tokenizer);
  stream.step(separator);
  std::vector<std::string> all(tokenizer.vocab_size());
  CancellationPoll poll;
  for (int64_t id = 0; id < std::ssize(all); ++id) {
    poll();
    std::string& bytes = all[id];
    bytes = stream.step(id);
    bytes += stream.step(separator);
    if (!bytes.ends_with(separator_text)) refuse_decoder();
    bytes.resize(bytes.size() - separator_text.size());
    bytes = with_true_bytes(std::move(bytes), tokenizer, id);
  }
  return all;
}

bool is_plain(std::string_view bytes) {
  const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  return std::ranges::none_of(bytes, needs_escape) && valid_utf8_length(bytes) == bytes.size();
}

}  // namespace

ByteTrie::ByteTrie(std::span<const std::string> bytes, std::vector<int32_t> ids)
    : ids_(std::move(ids)) {
  std::sort(ids_.begin(), ids_.end(), [&](int32_t a, int32_t b) { return bytes[a] < bytes[b]; });
  std::vector<std::size_t> path;
  const auto close_down_to = [&](std::size_t depth) {
    for (; path.size() > depth; path.pop_back())
      nodes_[path.back()].after_subtree = static_cast<std::uint32_t>(nodes_.size());
  };
  std::string_view previous;
  for (std::uint32_t i = 0; i < ids_.size(); ++i) {
    const std::string_view token = bytes[ids_[i]];
    close_down_to(std::ranges::mismatch(token, previous).in1 - token.begin());
    while (path.size() < token.size()) {
      const auto depth = static_cast<std::uint8_t>(path.size());
      path.push_back(nodes_.size());
      nodes_.push_back({static_cast<unsigned char>(token[depth]), depth, 0, i});
    }
    previous = token;
  }
  close_down_to(0);
  nodes_.push_back({0, 0, 0, static_cast<std::uint32_t>(ids_.size())});
}

TokenTrie::TokenTrie(const Tokenizer& tokenizer)
    : tokenizer_(tokenizer),
      bytes_(bytes_of_tokens(tokenizer)),
      plain_lengths_(bytes_.size(), INT32_MAX),
      longest_first_(bytes_.size()) {
  std::vector<int32_t> usable;
  std::vector<int32_t> others;
  for (int32_t id = 0; id < std::ssize(bytes_); ++id) {
    if (bytes_[id].empty() || bytes_[id].size() > ByteTrie::kMaxTokenBytes) continue;
    usable.push_back(id);
    if (is_plain(bytes_[id])) {
      plain_lengths_[id] = static_cast<int32_t>(count_characters(bytes_[id]));
    } else {
      others.push_back(id);
    }
  }
  all_ = ByteTrie(bytes_, std::move(usable));
  not_plain_ = ByteTrie(bytes_, std::move(others));
  std::iota(longest_first_.begin(), longest_first_.end(), 0);
  std::ranges::stable_sort(longest_first_, std::greater(),
                           [&](int32_t id) { return plain_lengths_[id]; });
}

std::span<const int32_t> TokenTrie::all_but_plain(int32_t characters) const {
  const auto is_longer = [&](int32_t id) { return plain_lengths_[id] > characters; };
  return {longest_first_.begin(), std::ranges::partition_point(longest_first_, is_longer)};
}

std::string_view TokenTrie::bytes_of(int64_t id) const {
  return id >= 0 && id < std::ssize(bytes_) ? bytes_[id] : std::string_view();
}

bool TokenTrie::may_start_text(int64_t id) const {
  const std::string_view usual = bytes_of(id);
  const std::string first = tokenizer_.decode({id});
  return usual.ends_with(first) && usual.find_first_not_of(' ') >= usual.size() - first.size();
}

}  // namespace wick::models
