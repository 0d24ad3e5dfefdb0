#include "models/tokenizer/jinja/authored_text.hpp"

#include <algorithm>

namespace wick::models::jinja {

Author Text::author() const {
  spend_on_scan(size());
  return authors_.empty() ? Author::Template : std::ranges::max(authors_);
}

Text Text::part(std::size_t begin, std::size_t end) const {
  Text result;
  result.append(*this, begin, end);
  return result;
}

void Text::append(std::string_view bytes, Author author) {
  spend();
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  authors_.resize(bytes_.size(), author);
}

void Text::append(const Text& other, std::size_t begin, std::size_t end) {
  spend();
  bytes_.insert(bytes_.end(), other.bytes_.begin() + begin, other.bytes_.begin() + end);
  authors_.insert(authors_.end(), other.authors_.begin() + begin, other.authors_.begin() + end);
}

}  // namespace wick::models::jinja
