#include "models/serving/token_bytes.hpp"

#include <cstdlib>

#include "models/tokenizer/byte_alphabet.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {

std::string with_true_bytes(std::string decoded, const Tokenizer& tokenizer, std::int64_t id) {
  if (decoded.find(kReplacementCharacter) == std::string::npos) return decoded;
  const std::string spelling = tokenizer.id_to_token(id).value_or("");
  if (spelling.find(kReplacementCharacter) != std::string::npos) return decoded;
  std::string bytes;
  if (decoded == kReplacementCharacter && spelling.starts_with("<0x")) {
    bytes += static_cast<char>(std::strtol(&spelling[3], nullptr, 16));
  } else {
    append_spelled_bytes(bytes, spelling);
  }
  return bytes;
}

std::string token_bytes(const Tokenizer& tokenizer, std::int64_t id) {
  const DecodeOptions all{.skip_special_tokens = false};
  const std::string once = tokenizer.decode({id}, all);
  if (once.find(kReplacementCharacter) != std::string::npos)
    return with_true_bytes(once, tokenizer, id);
  // Some decoders drop the space at the start of a text, so the token is read after itself.
  const std::string twice = tokenizer.decode({id, id}, all);
  return twice.starts_with(once) ? twice.substr(once.size()) : once;
}

}  // namespace wick::models
