#pragma once

#include <string>

namespace bench {

/// Wick's side of the language model rows. llama_peer.py answers in the same way.
///
/// Each line of input has a number of tokens to decode, and then a prompt's ids. The answer is the
/// seconds until the first token, the seconds for that many more, the growth in peak memory, and
/// the first token's 8 likeliest ids, each with its log-probability.
void serve_generation(const std::string& model, long (*peak_memory)());

}  // namespace bench
