#pragma once

#include <wick/state_dict.hpp>

#include <algorithm>
#include <span>
#include <string>

#include "capi/handles.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(StateDict, "state dict");

inline wick_state_dict new_state(StateDict state) {
  return new_handle(std::make_shared<StateDict>(std::move(state)));
}

inline wick_texts new_texts(std::span<const std::string> texts) {
  std::size_t bytes = 0;
  for (const std::string& each : texts) bytes += sizeof(char*) + each.size() + 1;
  auto* items = static_cast<char**>(new_buffer(bytes));
  auto* letters = reinterpret_cast<char*>(items + texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    items[i] = letters;
    letters = std::copy_n(texts[i].c_str(), texts[i].size() + 1, letters);
  }
  return {items, std::ssize(texts)};
}

}  // namespace wick::capi
