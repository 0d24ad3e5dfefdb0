// The C functions for BERT, the embedder, and the causal language models with their KV cache.
#include <wick/models/text.h>
#include <wick/models/bert.hpp>
#include <wick/models/embedder.hpp>

#include <array>
#include <functional>

#include "capi/scopes.hpp"
#include "models/capi/closure_files.hpp"
#include "models/capi/text_models.hpp"
#include "models/capi/tokenizer.hpp"
#include "models/families/families.hpp"
#include "models/families/language_models.hpp"
#include "models/families/loading.hpp"

namespace wick::models {

// NOLINTNEXTLINE(misc-use-internal-linkage): `bind_arguments` finds it by its parameter's type
constexpr auto enumerators_of(Pooling /*type*/) {
  return std::to_array<capi::Enumerator>({{0, "cls"},
                                          {1, "max"},
                                          {2, "mean"},
                                          {3, "mean_sqrt_len_tokens"},
                                          {4, "weightedmean"},
                                          {5, "lasttoken"}});
}

}  // namespace wick::models

using namespace wick;
using namespace wick::capi;
using namespace wick::models;

namespace {

/// Builds a transformer with random weights from the text of a config.json.
Transformer untrained(const Json& config, Head head, wick_values arguments) {
  HeadOptions options{.head = head};
  bind_arguments(arguments, WICK_OPTION(generator));
  return build_transformer(config, options);
}

Json parsed(wick_string config) { return Json::parse(view_of(config), "the config"); }

EmbedOptions embed_options(wick_values arguments) {
  EmbedOptions options;
  bind_arguments(arguments, WICK_OPTION(prompt_name), WICK_OPTION(prompt));
  return options;
}

auto embedder_at(wick_module handle) { return model_at<Embedder>(handle, "embedder"); }

}  // namespace

wick_error* wick_bert_new(wick_string config, wick_values arguments, wick_module* bert) {
  return guard(nullptr, bert, [&] {
    const Json json = parsed(config);
    check_family(json, "bert");
    return handle_of(Bert(untrained(json, Head::None, arguments)));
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
  return wick_embedder_embed_with(embedder, texts, {}, vectors);
}

wick_error* wick_embedder_forward(wick_module embedder, wick_strings texts, wick_tensor* vectors) {
  return wick_embedder_forward_with(embedder, texts, {}, vectors);
}

wick_error* wick_embedder_embed_with(wick_module embedder, wick_strings texts,
                                     wick_values arguments, wick_tensor* vectors) {
  return guard(nullptr, vectors, [&] {
    return new_tensor(embedder_at(embedder)->embed(strings_of(texts), embed_options(arguments)));
  });
}

wick_error* wick_embedder_forward_with(wick_module embedder, wick_strings texts,
                                       wick_values arguments, wick_tensor* vectors) {
  return guard(nullptr, vectors, [&] {
    return new_tensor(embedder_at(embedder)->forward(strings_of(texts), embed_options(arguments)));
  });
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
    (void)family_of(json, {FamilyKind::Decoder});
    return new_handle<nn::Module>(as_causal_lm(untrained(json, Head::LanguageModel, arguments)));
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
    return new_tensor(with_cache(shared, options.cache, [&] {
      return (*causal_lm_at(model))(tensor_at(input_ids), options);
    }));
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
