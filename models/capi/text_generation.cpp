#include <wick/models/text.h>
#include <wick/models/text_generator.hpp>

#include <algorithm>
#include <functional>

#include "models/capi/lists.hpp"
#include "models/capi/text_models.hpp"
#include "models/capi/tokenizer.hpp"

namespace wick::capi {

using SharedStream = InTurns<models::TextStream>;
WICK_HANDLE_KIND(SharedStream, "text stream");
WICK_HANDLE_KIND(models::TextGenerator, "text generator");

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;
using namespace wick::models;

namespace {

GenerateOptions generate_options(wick_values arguments) {
  GenerateOptions options;
  std::optional<Shape> ends;
  bind_arguments(arguments, WICK_OPTION(max_tokens), WICK_OPTION(temperature), WICK_OPTION(top_k),
                 WICK_OPTION(top_p), WICK_OPTION(repetition_penalty), option("eos_token_ids", ends),
                 WICK_OPTION(generator), WICK_OPTION(num_beams), WICK_OPTION(length_penalty),
                 WICK_OPTION(min_tokens), WICK_OPTION(no_repeat_ngram_size));
  if (ends) options.eos_token_ids.emplace(ends->begin(), ends->end());
  return options;
}

auto ask(wick_text_stream stream, auto method) {
  return object_at<SharedStream>(stream)->with(std::mem_fn(method));
}

}  // namespace

wick_error* wick_causal_lm_generate(wick_module model, wick_ints prompt, wick_values arguments,
                                    wick_ints* ids) {
  return guard(nullptr, ids, [&] {
    return new_ints(generate(*causal_lm_at(model), items_of(prompt), generate_options(arguments)));
  });
}

wick_error* wick_text_generator_from_pretrained(const char* name, wick_values arguments,
                                                wick_text_generator* generator) {
  return guard(nullptr, generator, [&] {
    return new_handle(std::make_shared<TextGenerator>(pretrained<TextGenerator>(name, arguments)));
  });
}

wick_error* wick_text_generator_model(wick_text_generator generator, wick_module* model) {
  return guard(nullptr, model, [&] {
    const auto owner = object_at<TextGenerator>(generator);
    return owner->is_encoder_decoder() ? 0 : handle_into(owner, owner->model());
  });
}

wick_error* wick_text_generator_transformer(wick_text_generator generator,
                                            wick_module* transformer) {
  return guard(nullptr, transformer, [&] {
    const auto owner = object_at<TextGenerator>(generator);
    return handle_into(owner, owner->transformer());
  });
}

wick_error* wick_text_generator_tokenizer(wick_text_generator generator,
                                          wick_tokenizer* tokenizer) {
  return guard(nullptr, tokenizer, [&] {
    return new_handle(
        std::make_shared<Tokenizer>(object_at<TextGenerator>(generator)->tokenizer()));
  });
}

wick_error* wick_text_generator_save_pretrained(wick_text_generator generator, const char* folder) {
  return guard([&] {
    object_at<TextGenerator>(generator)->save_pretrained(required_text(folder, "the folder"));
  });
}

wick_error* wick_text_generator_generate(wick_text_generator generator, wick_string prompt,
                                         wick_values arguments, wick_string* text) {
  return guard(nullptr, text, [&] {
    return new_string(object_at<TextGenerator>(generator)->generate(view_of(prompt),
                                                                    generate_options(arguments)));
  });
}

wick_error* wick_text_generator_stream(wick_text_generator generator, wick_string prompt,
                                       wick_values arguments, wick_text_stream* stream) {
  return guard(nullptr, stream, [&] {
    return new_handle(std::make_shared<SharedStream>(
        object_at<TextGenerator>(generator)->stream(view_of(prompt), generate_options(arguments))));
  });
}

wick_error* wick_text_stream_next(wick_text_stream stream, wick_string* piece) {
  return guard(nullptr, piece, [&] {
    const std::optional<std::string> next = ask(stream, &TextStream::next);
    return next ? new_string(*next) : wick_string{};
  });
}

wick_error* wick_text_stream_finish_reason(wick_text_stream stream, int64_t* reason) {
  return guard(nullptr, reason,
               [&] { return static_cast<int64_t>(ask(stream, &TextStream::finish_reason)); });
}

wick_error* wick_text_stream_prompt_ids(wick_text_stream stream, wick_ints* ids) {
  return guard(nullptr, ids, [&] { return new_ints(ask(stream, &TextStream::prompt_ids)); });
}

wick_error* wick_text_stream_ids(wick_text_stream stream, wick_ints* ids) {
  return guard(nullptr, ids, [&] { return new_ints(ask(stream, &TextStream::ids)); });
}
