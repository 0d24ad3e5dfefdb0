#include "models/capi/tokenizer.hpp"
#include "capi/scopes.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <memory>

#include "base/fail.hpp"
#include "capi/arguments.hpp"
#include "models/capi/closure_files.hpp"
#include "models/capi/in_turns.hpp"
#include "models/capi/lists.hpp"

namespace wick::models {

// NOLINTBEGIN(misc-use-internal-linkage): `bind_arguments` finds these by their parameters' types
constexpr auto enumerators_of(PaddingStrategy /*type*/) {
  return std::to_array<capi::Enumerator>({{0, "do_not_pad"}, {1, "longest"}, {2, "max_length"}});
}

constexpr auto enumerators_of(TruncationStrategy /*type*/) {
  return std::to_array<capi::Enumerator>(
      {{0, "do_not_truncate"}, {1, "longest_first"}, {2, "only_first"}, {3, "only_second"}});
}

constexpr auto enumerators_of(TextSide /*type*/) {
  return std::to_array<capi::Enumerator>({{0, "right"}, {1, "left"}});
}
// NOLINTEND(misc-use-internal-linkage)

}  // namespace wick::models

namespace wick::capi {

using SharedDecodeStream = InTurns<models::DecodeStream>;
WICK_HANDLE_KIND(SharedDecodeStream, "decode stream");

std::string_view view_of(wick_string text) {
  const std::span<const char> bytes = items_of(text);
  return {bytes.begin(), bytes.end()};
}

std::vector<std::string> strings_of(wick_strings texts) {
  std::vector<std::string> strings;
  for (const wick_string text : items_of(texts)) strings.emplace_back(view_of(text));
  return strings;
}

wick_string new_string(std::string_view text) { return {new_text(text), std::ssize(text)}; }

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;
using namespace wick::models;

namespace {

EncodeOptions encode_options(wick_values values) {
  EncodeOptions options;
  bind_arguments(values, WICK_OPTION(add_special_tokens), WICK_OPTION(padding),
                 WICK_OPTION(truncation), WICK_OPTION(max_length), WICK_OPTION(pad_to_multiple_of),
                 WICK_OPTION(padding_side), WICK_OPTION(truncation_side), WICK_OPTION(pad_id));
  return options;
}

DecodeOptions decode_options(wick_values values) {
  DecodeOptions options;
  bind_arguments(values, WICK_OPTION(skip_special_tokens));
  return options;
}

WindowOptions window_options(wick_values values) {
  WindowOptions options;
  bind_arguments(values, WICK_OPTION(max_tokens), WICK_OPTION(overlap));
  return options;
}

ChatTemplateOptions chat_template_options(wick_values values) {
  ChatTemplateOptions options;
  std::string_view tools;
  std::string_view variables;
  std::optional<std::string_view> source;
  bind_arguments(values, option("tools", tools), WICK_OPTION(add_generation_prompt),
                 WICK_OPTION(continue_final_message), option("variables", variables),
                 option("chat_template", source));
  options.tools = tools;
  options.variables = variables;
  options.chat_template = source;
  return options;
}

wick_ints for_c(const std::vector<int64_t>& list) { return new_ints(list); }
wick_ints for_c(const std::vector<TextSpan>& spans) {
  std::vector<int64_t> bounds;
  bounds.reserve(2 * spans.size());
  for (const TextSpan& span : spans) bounds.insert(bounds.end(), {span.start, span.end});
  return new_ints(bounds);
}
wick_tensor for_c(const Tensor& tensor) { return new_tensor(tensor); }

/// Runs `encode`, and writes each of its three results whose output pointer is not null.
template <class Output>
wick_error* guard_encoding(wick_tokenizer tokenizer, wick_values options, Output* input_ids,
                           Output* attention_mask, Output* token_type_ids, const auto& encode) {
  return guard(nullptr, input_ids, [&] {
    const auto encoding = encode(*object_at<Tokenizer>(tokenizer), encode_options(options));
    if (attention_mask != nullptr) *attention_mask = for_c(encoding.attention_mask);
    if (token_type_ids != nullptr) *token_type_ids = for_c(encoding.token_type_ids);
    return for_c(encoding.input_ids);
  });
}

wick_tokenizer new_tokenizer(const Tokenizer& tokenizer) {
  return new_handle(std::make_shared<Tokenizer>(tokenizer));
}

}  // namespace

wick_error* wick_tokenizer_from_pretrained(const char* name, wick_tokenizer* tokenizer) {
  return wick_tokenizer_from_pretrained_with(name, {}, tokenizer);
}

wick_error* wick_tokenizer_from_pretrained_with(const char* name, wick_values arguments,
                                                wick_tokenizer* tokenizer) {
  return guard(nullptr, tokenizer, [&] {
    FolderOptions options;
    const auto files = bind_with_files(arguments, options);
    return new_tokenizer(Tokenizer::from_pretrained(required_text(name, "the name"), options));
  });
}

wick_error* wick_tokenizer_from_file(const char* path, wick_tokenizer* tokenizer) {
  return guard(nullptr, tokenizer, [&] {
    return new_tokenizer(Tokenizer::from_file(required_text(path, "the path")));
  });
}

wick_error* wick_tokenizer_from_json(wick_string json, wick_tokenizer* tokenizer) {
  return guard(nullptr, tokenizer,
               [&] { return new_tokenizer(Tokenizer::from_json(view_of(json))); });
}

wick_error* wick_tokenizer_save_pretrained(wick_tokenizer tokenizer, const char* folder) {
  return guard(nullptr, [&] {
    object_at<Tokenizer>(tokenizer)->save_pretrained(required_text(folder, "the folder"));
  });
}

wick_error* wick_tokenizer_encode(wick_tokenizer tokenizer, wick_string text, wick_values options,
                                  wick_ints* input_ids, wick_ints* attention_mask,
                                  wick_ints* token_type_ids) {
  return guard_encoding(tokenizer, options, input_ids, attention_mask, token_type_ids,
                        [&](const Tokenizer& self, const EncodeOptions& given) {
                          return self.encode(view_of(text), given);
                        });
}

wick_error* wick_tokenizer_encode_pair(wick_tokenizer tokenizer, wick_string first,
                                       wick_string second, wick_values options,
                                       wick_ints* input_ids, wick_ints* attention_mask,
                                       wick_ints* token_type_ids) {
  return guard_encoding(tokenizer, options, input_ids, attention_mask, token_type_ids,
                        [&](const Tokenizer& self, const EncodeOptions& given) {
                          return self.encode_pair(view_of(first), view_of(second), given);
                        });
}

wick_error* wick_tokenizer_encode_batch(wick_tokenizer tokenizer, wick_strings texts,
                                        wick_values options, wick_tensor* input_ids,
                                        wick_tensor* attention_mask, wick_tensor* token_type_ids) {
  return guard_encoding(tokenizer, options, input_ids, attention_mask, token_type_ids,
                        [&](const Tokenizer& self, const EncodeOptions& given) {
                          return self.encode_batch(strings_of(texts), given);
                        });
}

wick_error* wick_tokenizer_encode_pair_batch(wick_tokenizer tokenizer, wick_strings first,
                                             wick_strings second, wick_values options,
                                             wick_tensor* input_ids, wick_tensor* attention_mask,
                                             wick_tensor* token_type_ids) {
  return guard_encoding(tokenizer, options, input_ids, attention_mask, token_type_ids,
                        [&](const Tokenizer& self, const EncodeOptions& given) {
                          return self.encode_pair_batch(strings_of(first), strings_of(second),
                                                        given);
                        });
}

wick_error* wick_tokenizer_encode_with_offsets(wick_tokenizer tokenizer, wick_strings texts,
                                               wick_values options, wick_ints* input_ids,
                                               wick_ints* attention_mask, wick_ints* token_type_ids,
                                               wick_ints* offsets, wick_ints* word_ids,
                                               wick_ints* sequence_ids) {
  const auto encode = [&](const Tokenizer& self, EncodeOptions given) {
    const std::span<const wick_string> parts = items_of(texts);
    if (parts.empty() || parts.size() > 2)
      fail(ErrorKind::Value, "there are {} texts, but there must be one or two", parts.size());
    given.return_offsets = true;
    Encoding encoding = parts.size() == 1
                            ? self.encode(view_of(parts[0]), given)
                            : self.encode_pair(view_of(parts[0]), view_of(parts[1]), given);
    if (offsets != nullptr) *offsets = for_c(encoding.offsets);
    if (word_ids != nullptr) *word_ids = for_c(encoding.word_ids);
    if (sequence_ids != nullptr) *sequence_ids = for_c(encoding.sequence_ids);
    return encoding;
  };
  return guard_encoding(tokenizer, options, input_ids, attention_mask, token_type_ids, encode);
}

wick_error* wick_tokenizer_split(wick_tokenizer tokenizer, wick_string document,
                                 wick_values options, wick_ints* windows) {
  return guard(nullptr, windows, [&] {
    return for_c(
        object_at<Tokenizer>(tokenizer)->split(view_of(document), window_options(options)));
  });
}

wick_error* wick_tokenizer_decode(wick_tokenizer tokenizer, wick_ints ids, wick_values options,
                                  wick_string* text) {
  return guard(nullptr, text, [&] {
    return new_string(
        object_at<Tokenizer>(tokenizer)->decode(items_of(ids), decode_options(options)));
  });
}

wick_error* wick_tokenizer_get_chat_template(wick_tokenizer tokenizer, wick_values options,
                                             wick_string* source) {
  return guard(nullptr, source, [&] {
    const auto found =
        object_at<Tokenizer>(tokenizer)->get_chat_template(chat_template_options(options));
    return found ? new_string(*found) : wick_string{};
  });
}

wick_error* wick_tokenizer_apply_chat_template(wick_tokenizer tokenizer, wick_string messages,
                                               wick_values options, wick_ints* input_ids) {
  return guard(nullptr, input_ids, [&] {
    return for_c(object_at<Tokenizer>(tokenizer)->apply_chat_template(
        chat_messages_from_json(view_of(messages)), chat_template_options(options)));
  });
}

wick_error* wick_tokenizer_render_chat_template(wick_tokenizer tokenizer, wick_string messages,
                                                wick_values options, wick_string* text) {
  return guard(nullptr, text, [&] {
    return new_string(object_at<Tokenizer>(tokenizer)->render_chat_template(
        chat_messages_from_json(view_of(messages)), chat_template_options(options)));
  });
}

wick_error* wick_tokenizer_token_to_id(wick_tokenizer tokenizer, wick_string token, int64_t* id) {
  return guard(nullptr, id, [&] {
    return object_at<Tokenizer>(tokenizer)->token_to_id(view_of(token)).value_or(-1);
  });
}

wick_error* wick_tokenizer_id_to_token(wick_tokenizer tokenizer, int64_t id, wick_string* token) {
  return guard(nullptr, token, [&] {
    const auto found = object_at<Tokenizer>(tokenizer)->id_to_token(id);
    return found ? new_string(*found) : wick_string{};
  });
}

wick_error* wick_tokenizer_vocab_size(wick_tokenizer tokenizer, int64_t* size) {
  return guard(nullptr, size, [&] { return object_at<Tokenizer>(tokenizer)->vocab_size(); });
}

wick_error* wick_decode_stream_new(wick_tokenizer tokenizer, wick_values options,
                                   wick_decode_stream* stream) {
  return guard(nullptr, stream, [&] {
    return new_handle(std::make_shared<SharedDecodeStream>(
        DecodeStream(*object_at<Tokenizer>(tokenizer), decode_options(options))));
  });
}

wick_error* wick_decode_stream_step(wick_decode_stream stream, int64_t id, wick_string* text) {
  return guard(nullptr, text, [&] {
    return new_string(object_at<SharedDecodeStream>(stream)->with(
        [&](DecodeStream& own) { return own.step(id); }));
  });
}

wick_error* wick_decode_stream_finish(wick_decode_stream stream, wick_string* text) {
  return guard(nullptr, text, [&] {
    return new_string(
        object_at<SharedDecodeStream>(stream)->with(std::mem_fn(&DecodeStream::finish)));
  });
}
