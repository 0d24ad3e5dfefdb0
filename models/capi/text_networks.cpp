// The C functions for BERT, the embedder, and the causal language models with their KV cache.
#include <wick/models/text.h>
#include <wick/models/embedder.hpp>

#include <array>
#include <functional>

#include "capi/scopes.hpp"
#include "models/capi/closure_files.hpp"
#include "models/capi/text_models.hpp"
#include "models/capi/tokenizer.hpp"
#include "models/text/configs.hpp"
#include "models/text/generation_config.hpp"

namespace wick::models {

// NOLINTBEGIN(misc-use-internal-linkage): `bind_arguments` finds these by their parameters' types
constexpr auto enumerators_of(Pooling /*type*/) {
  return std::to_array<capi::Enumerator>({{0, "cls"},
                                          {1, "max"},
                                          {2, "mean"},
                                          {3, "mean_sqrt_len_tokens"},
                                          {4, "weightedmean"},
                                          {5, "lasttoken"}});
}

constexpr auto enumerators_of(LongTexts /*type*/) {
  return std::to_array<capi::Enumerator>({{0, "refuse"}, {1, "truncate"}, {2, "average"}});
}
// NOLINTEND(misc-use-internal-linkage)

}  // namespace wick::models

namespace wick::capi {

using SharedCache = InTurns<models::KeyValueCache>;
WICK_HANDLE_KIND(SharedCache, "key-value cache");

// NOLINTNEXTLINE(misc-use-internal-linkage): `bind_arguments` finds it by its parameter's type
bool convert(const wick_value& value, std::shared_ptr<SharedCache>& to) {
  if (value.kind == WICK_VALUE_HANDLE) to = object_at<SharedCache>(value.integer);
  return value.kind == WICK_VALUE_HANDLE;
}

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;
using namespace wick::models;

namespace {

template <class Model>
wick_module handle_of(Model model) {
  return new_handle<nn::Module>(std::make_shared<Model>(std::move(model)));
}

DrawOptions draw_options(wick_values arguments) {
  DrawOptions options;
  bind_arguments(arguments, WICK_OPTION(generator));
  return options;
}

Json parsed(wick_string config) { return Json::parse(view_of(config), "the config"); }

auto embedder_at(wick_module handle) { return model_at<Embedder>(handle, "embedder"); }

}  // namespace

wick_error* wick_bert_new(wick_string config, wick_values arguments, wick_module* bert) {
  return guard(nullptr, bert, [&] {
    return handle_of(Bert(read_bert_config(parsed(config)), draw_options(arguments)));
  });
}

wick_error* wick_bert_from_pretrained(const char* name, wick_values arguments, wick_module* bert) {
  return guard(nullptr, bert, [&] {
    PretrainedOptions options;
    const auto files = bind_with_files(arguments, options, WICK_OPTION(device), WICK_OPTION(dtype),
                                       WICK_OPTION(quantize), WICK_OPTION(encoder_only));
    return handle_of(Bert::from_pretrained(required_text(name, "the name"), options));
  });
}

wick_error* wick_bert_forward(wick_module bert, wick_tensor input_ids, wick_values arguments,
                              wick_tensor* last_hidden_state, wick_tensor* pooler_output) {
  return guard(nullptr, last_hidden_state, [&] {
    BertInputs options;
    bind_arguments(arguments, WICK_OPTION(attention_mask), WICK_OPTION(token_type_ids),
                   WICK_OPTION(position_ids));
    const BertOutput output = (*model_at<Bert>(bert, "BERT"))(tensor_at(input_ids), options);
    if (pooler_output != nullptr) *pooler_output = new_tensor(output.pooler_output);
    return new_tensor(output.last_hidden_state);
  });
}

wick_error* wick_embedder_from_pretrained(const char* name, wick_values arguments,
                                          wick_module* embedder) {
  return guard(nullptr, embedder, [&] {
    PretrainedOptions options;
    EmbedderOptions embedding;
    const auto files = bind_with_files(arguments, options, WICK_OPTION(device), WICK_OPTION(dtype),
                                       WICK_OPTION(quantize), WICK_OPTION(encoder_only),
                                       option("pooling", embedding.pooling),
                                       option("long_texts", embedding.long_texts));
    return handle_of(
        Embedder::from_pretrained(required_text(name, "the name"), options, embedding));
  });
}

wick_error* wick_embedder_embed(wick_module embedder, wick_strings texts, wick_tensor* vectors) {
  return guard(nullptr, vectors,
               [&] { return new_tensor(embedder_at(embedder)->embed(strings_of(texts))); });
}

wick_error* wick_embedder_forward(wick_module embedder, wick_strings texts, wick_tensor* vectors) {
  return guard(nullptr, vectors,
               [&] { return new_tensor(embedder_at(embedder)->forward(strings_of(texts))); });
}

wick_error* wick_embedder_dimension(wick_module embedder, int64_t* dimension) {
  return guard(nullptr, dimension, [&] { return embedder_at(embedder)->dimension(); });
}

wick_error* wick_embedder_max_seq_length(wick_module embedder, int64_t* tokens) {
  return guard(nullptr, tokens, [&] { return embedder_at(embedder)->max_seq_length(); });
}

wick_error* wick_causal_lm_new(wick_string config, wick_values arguments, wick_module* model) {
  return guard(nullptr, model, [&] {
    const Json json = parsed(config);
    const DrawOptions options = draw_options(arguments);
    const auto with_end_tokens = [&](auto network) {
      network.set_eos_token_ids(detail::read_eos_token_ids(json));
      return handle_of(std::move(network));
    };
    return describes_gpt2(json) ? with_end_tokens(GPT2(read_gpt2_config(json), options))
                                : with_end_tokens(Llama(read_llama_config(json), options));
  });
}

wick_error* wick_causal_lm_from_pretrained(const char* name, wick_values arguments,
                                           wick_module* model) {
  return guard(nullptr, model,
               [&] { return new_handle<nn::Module>(pretrained<CausalLM>(name, arguments)); });
}

wick_error* wick_causal_lm_forward(wick_module model, wick_tensor input_ids, wick_values arguments,
                                   wick_tensor* logits) {
  return guard(nullptr, logits, [&] {
    CausalLMInputs options;
    std::shared_ptr<SharedCache> shared;
    bind_arguments(arguments, WICK_OPTION(attention_mask), WICK_OPTION(position_ids),
                   option("cache", shared), WICK_OPTION(logits_to_keep));
    const auto run = [&] {
      return new_tensor((*causal_lm_at(model))(tensor_at(input_ids), options));
    };
    if (!shared) return run();
    return shared->with([&](KeyValueCache& cache) {
      options.cache = &cache;
      return run();
    });
  });
}

wick_error* wick_causal_lm_context_length(wick_module model, int64_t* tokens) {
  return guard(nullptr, tokens, [&] { return causal_lm_at(model)->context_length(); });
}

wick_error* wick_causal_lm_vocab_size(wick_module model, int64_t* size) {
  return guard(nullptr, size, [&] { return causal_lm_at(model)->vocab_size(); });
}

wick_error* wick_key_value_cache_new(wick_key_value_cache* cache) {
  return guard(nullptr, cache, [] { return new_handle(std::make_shared<SharedCache>()); });
}

wick_error* wick_key_value_cache_length(wick_key_value_cache cache, int64_t* tokens) {
  return guard(nullptr, tokens, [&] {
    return object_at<SharedCache>(cache)->with(std::mem_fn(&KeyValueCache::length));
  });
}

wick_error* wick_key_value_cache_crop(wick_key_value_cache cache, int64_t length) {
  return guard(
      [&] { object_at<SharedCache>(cache)->with([&](KeyValueCache& own) { own.crop(length); }); });
}
