// What the C functions of the text models share with those of tokenizers.
#pragma once

#include <wick/models/tokenizer.h>
#include <wick/models/tokenizer.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "capi/handles.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(models::Tokenizer, "tokenizer");

std::string_view view_of(wick_string text);
std::vector<std::string> strings_of(wick_strings texts);
wick_string new_string(std::string_view text);

}  // namespace wick::capi
