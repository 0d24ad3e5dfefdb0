#include "models/capi/text_generation.hpp"

#include <wick/models/text.h>

#include <algorithm>
#include <functional>

#include "models/capi/lists.hpp"
#include "models/capi/tokenizer.hpp"

namespace wick::capi {

std::vector<wick_value> OptionGroups::take(std::span<const char* const> names) {
  for (const char* name : names) known_ += text("{}{}", known_.empty() ? "" : ", ", name);
  const auto is_named = [&](const wick_value& value) {
    return value.name != nullptr && std::ranges::count(names, std::string_view(value.name)) > 0;
  };
  std::vector<wick_value> group;
  std::ranges::copy_if(rest_, std::back_inserter(group), is_named);
  std::erase_if(rest_, is_named);
  return group;
}

void OptionGroups::finish() const {
  if (rest_.empty()) return;
  if (rest_.front().name == nullptr)
    fail(ErrorKind::Value, "it takes 0 arguments by position, and options by name");
  fail(ErrorKind::Value, "there is no parameter {}: it has {}", rest_.front().name, known_);
}

void bind_generate_options(OptionGroups& groups, models::GenerateOptions& options) {
  std::optional<Shape> ends;
  groups.bind(WICK_OPTION(max_tokens), WICK_OPTION(temperature), WICK_OPTION(top_k),
              WICK_OPTION(top_p), WICK_OPTION(repetition_penalty), option("eos_token_ids", ends),
              WICK_OPTION(generator), WICK_OPTION(num_beams), WICK_OPTION(length_penalty),
              WICK_OPTION(min_tokens), WICK_OPTION(no_repeat_ngram_size));
  groups.bind(WICK_OPTION(min_p), WICK_OPTION(presence_penalty), WICK_OPTION(frequency_penalty),
              WICK_OPTION(stop), WICK_OPTION(logprobs), WICK_OPTION(json_schema),
              WICK_OPTION(skip_special_tokens));
  if (ends) options.eos_token_ids.emplace(ends->begin(), ends->end());
}

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;
using namespace wick::models;

namespace {

GenerateOptions generate_options(wick_values arguments) {
  GenerateOptions options;
  OptionGroups groups(arguments);
  bind_generate_options(groups, options);
  groups.finish();
  return options;
}

/// Calls a method of the stream's `TextStream`.
auto ask(wick_text_stream stream, auto method, auto... arguments) {
  return object_at<SharedStream>(stream)->with([&](const AnyStream& any) {
    const auto* reply = std::get_if<ChatStream>(&any);
    return std::invoke(method, reply != nullptr ? reply->tokens() : std::get<TextStream>(any),
                       arguments...);
  });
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

wick_error* wick_text_generator_stream_ids(wick_text_generator generator, wick_ints prompt,
                                           wick_values arguments, wick_text_stream* stream) {
  return guard(nullptr, stream, [&] {
    const auto owner = object_at<TextGenerator>(generator);
    return new_handle(std::make_shared<SharedStream>(
        owner->stream_ids(items_of(prompt), generate_options(arguments))));
  });
}

wick_error* wick_text_generator_set_serving_options(wick_text_generator generator,
                                                    wick_values arguments) {
  return guard([&] {
    ServingOptions options;
    bind_arguments(arguments, WICK_OPTION(cache_bytes), WICK_OPTION(cache_dtype),
                   WICK_OPTION(step_tokens));
    object_at<TextGenerator>(generator)->set_serving_options(options);
  });
}

wick_error* wick_text_generator_serving_statistics(wick_text_generator generator,
                                                   wick_serving_statistics* statistics) {
  return guard([&] {
    const ServingStatistics now = object_at<TextGenerator>(generator)->serving_statistics();
    wick_serving_statistics values{
        0,         now.running,         now.waiting,       now.cache_bytes,
        now.steps, now.computed_tokens, now.cached_tokens, now.preemptions};
    fill_known(required(statistics, "statistics"), values);
  });
}

wick_error* wick_text_generator_clear_cache(wick_text_generator generator) {
  return guard([&] { object_at<TextGenerator>(generator)->clear_cache(); });
}

wick_error* wick_text_stream_next(wick_text_stream stream, wick_string* piece) {
  return guard(nullptr, piece, [&] {
    const std::optional<std::string> next = object_at<SharedStream>(stream)->with(
        [](AnyStream& any) { return std::visit([](auto& own) { return own.next(); }, any); });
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

wick_error* wick_text_stream_counts(wick_text_stream stream, int64_t* prompt, int64_t* cached,
                                    int64_t* generated) {
  return guard([&] {
    const TokenCounts counts = ask(stream, &TextStream::counts);
    required(prompt, "prompt") = counts.prompt;
    required(cached, "cached") = counts.cached;
    required(generated, "generated") = counts.generated;
  });
}

wick_error* wick_text_stream_logprobs(wick_text_stream stream, int64_t first,
                                      wick_token_logprobs* logprobs, wick_string* texts) {
  return guard(nullptr, logprobs, [&] {
    wick_string& joined = required(texts, "texts");
    std::vector<wick_token_logprob> all;
    std::string bytes;
    const auto add = [&](const TokenLogprob& token, int64_t rank) {
      const int64_t start = std::ssize(bytes);
      bytes += token.bytes;
      all.push_back({token.id, token.logprob, rank, start, std::ssize(bytes)});
    };
    for (const GeneratedToken& generated : ask(stream, &TextStream::logprobs, first)) {
      int64_t rank = 0;
      add(generated.token, rank);
      for (const TokenLogprob& alternative : generated.alternatives) add(alternative, ++rank);
    }
    const auto list = new_list<wick_token_logprobs>(all);
    try {
      joined = new_string(bytes);
    } catch (...) {
      wick_buffer_free(list.items);
      throw;
    }
    return list;
  });
}
