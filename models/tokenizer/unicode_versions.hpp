// `tokenizers` 0.22 takes its character data from three versions of Unicode: 8.0 for BERT's
// classes, 9.0 for normal forms, and 16.0 for the rest. Ids depend on that, so these functions
// bridge the gaps to what the system's utf8proc and PCRE2 know.
#pragma once

namespace wick::models {

/// The answer is valid only for punctuation, nonspacing marks and format characters.
bool is_after_unicode_8(char32_t c);
/// The answer is valid only for marks, and for characters that have a decomposition.
bool is_after_unicode_9(char32_t c);

/// Maps a character that is newer than Unicode 14.0 to an old one with the same category and UTF-8
/// length. Other characters map to themselves.
char32_t stand_in(char32_t c);

}  // namespace wick::models
