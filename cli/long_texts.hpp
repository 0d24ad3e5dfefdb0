#pragma once

#include <wick/models/text_task.hpp>

#include <algorithm>
#include <map>
#include <string>

namespace wick::cli {

/// The values of `--long-texts`, which a trained model stores too.
inline std::map<std::string, models::LongTexts> long_texts_choices() {
  return {{"refuse", models::LongTexts::Refuse},
          {"truncate", models::LongTexts::Truncate},
          {"average", models::LongTexts::Average}};
}

inline std::string name_of(models::LongTexts choice) {
  const auto choices = long_texts_choices();
  return std::ranges::find(choices, choice, [](const auto& each) { return each.second; })->first;
}

}  // namespace wick::cli
