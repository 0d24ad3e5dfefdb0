/* Part of models.h: text models. Each function matches the C++ function of the same name, and
 * `arguments` names the members of its options struct. For a function that ends in
 * _from_pretrained, they are device, dtype, quantize and files. */
#ifndef WICK_MODELS_TEXT_H
#define WICK_MODELS_TEXT_H

#include <wick/models/tokenizer.h>
#include <wick/wick.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- BERT. Like the embedder and the causal language models, it is a module. ---- */

/* `config` is the text of a config.json. `arguments` may name generator. */
WICK_API wick_error* wick_bert_new(wick_string config, wick_values arguments, wick_module* bert);
/* `arguments` may also name encoder_only. */
WICK_API wick_error* wick_bert_from_pretrained(const char* name, wick_values arguments,
                                               wick_module* bert);
/* `arguments` may name attention_mask, token_type_ids and position_ids. `pooler_output` may be
 * NULL, and is 0 if there is no pooling layer. */
WICK_API wick_error* wick_bert_forward(wick_module bert, wick_tensor input_ids,
                                       wick_values arguments, wick_tensor* last_hidden_state,
                                       wick_tensor* pooler_output);

/* ---- The embedder ---- */

/* `arguments` may also name encoder_only, and:
 *
 * - pooling: "cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean" or "lasttoken".
 * - long_texts: "refuse", "truncate" or "average". */
WICK_API wick_error* wick_embedder_from_pretrained(const char* name, wick_values arguments,
                                                   wick_module* embedder);
WICK_API wick_error* wick_embedder_embed(wick_module embedder, wick_strings texts,
                                         wick_tensor* vectors);
/* Embeds texts for training: it records gradients, and applies dropout in training mode. */
WICK_API wick_error* wick_embedder_forward(wick_module embedder, wick_strings texts,
                                           wick_tensor* vectors);
/* The same two, where `arguments` may name prompt_name or prompt. */
WICK_API wick_error* wick_embedder_embed_with(wick_module embedder, wick_strings texts,
                                              wick_values arguments, wick_tensor* vectors);
WICK_API wick_error* wick_embedder_forward_with(wick_module embedder, wick_strings texts,
                                                wick_values arguments, wick_tensor* vectors);
WICK_API wick_error* wick_embedder_dimension(wick_module embedder, int64_t* dimension);
WICK_API wick_error* wick_embedder_max_seq_length(wick_module embedder, int64_t* tokens);

/* ---- Causal language models: decoders of any family ---- */

typedef wick_handle wick_key_value_cache;

/* The arguments are those of wick_bert_new. Generation stops at the config's eos_token_id. */
WICK_API wick_error* wick_causal_lm_new(wick_string config, wick_values arguments,
                                        wick_module* model);
WICK_API wick_error* wick_causal_lm_from_pretrained(const char* name, wick_values arguments,
                                                    wick_module* model);
/* `arguments` may name attention_mask, position_ids, cache and logits_to_keep. */
WICK_API wick_error* wick_causal_lm_forward(wick_module model, wick_tensor input_ids,
                                            wick_values arguments, wick_tensor* logits);
/* `arguments` may name max_tokens, temperature, top_k, top_p, repetition_penalty, eos_token_ids,
 * generator, num_beams, length_penalty, min_tokens, no_repeat_ngram_size, min_p, presence_penalty
 * and frequency_penalty. Free the items of `ids` with wick_buffer_free. */
WICK_API wick_error* wick_causal_lm_generate(wick_module model, wick_ints prompt,
                                             wick_values arguments, wick_ints* ids);
WICK_API wick_error* wick_causal_lm_context_length(wick_module model, int64_t* tokens);
WICK_API wick_error* wick_causal_lm_vocab_size(wick_module model, int64_t* size);

WICK_API wick_error* wick_key_value_cache_new(wick_key_value_cache* cache);
WICK_API wick_error* wick_key_value_cache_length(wick_key_value_cache cache, int64_t* tokens);
WICK_API wick_error* wick_key_value_cache_crop(wick_key_value_cache cache, int64_t length);

/* ---- The text generator ---- */

typedef wick_handle wick_text_generator;
typedef wick_handle wick_text_stream;

enum {
  WICK_FINISH_NONE = 0,
  WICK_FINISH_END_OF_TEXT = 1,
  WICK_FINISH_MAX_TOKENS = 2,
  WICK_FINISH_CONTEXT_FULL = 3,
  WICK_FINISH_STOP = 4
};

typedef struct wick_token_logprob {
  int64_t id;
  double logprob;
  /* 0 for a generated token. The likeliest tokens in its place follow it, ranked from 1. */
  int64_t rank;
  /* Its text in the `texts` that come with it, which may be only part of a UTF-8 character. */
  int64_t text_start;
  int64_t text_end;
} wick_token_logprob;

/* As an output, free `items` with wick_buffer_free. */
typedef struct wick_token_logprobs {
  const wick_token_logprob* items;
  int64_t count;
} wick_token_logprobs;

typedef struct wick_serving_statistics {
  size_t size;
  int64_t running;
  int64_t waiting;
  int64_t cache_bytes;
  int64_t steps;
  int64_t computed_tokens;
  int64_t cached_tokens;
  int64_t preemptions;
} wick_serving_statistics;

WICK_API wick_error* wick_text_generator_from_pretrained(const char* name, wick_values arguments,
                                                         wick_text_generator* generator);
/* Returns a new handle to the generator's causal language model, or 0 for an encoder-decoder. */
WICK_API wick_error* wick_text_generator_model(wick_text_generator generator, wick_module* model);
WICK_API wick_error* wick_text_generator_transformer(wick_text_generator generator,
                                                     wick_module* transformer);
WICK_API wick_error* wick_text_generator_tokenizer(wick_text_generator generator,
                                                   wick_tokenizer* tokenizer);
WICK_API wick_error* wick_text_generator_save_pretrained(wick_text_generator generator,
                                                         const char* folder);
/* The arguments of these three are those of wick_causal_lm_generate, and stop, logprobs,
 * json_schema and skip_special_tokens. */
WICK_API wick_error* wick_text_generator_generate(wick_text_generator generator, wick_string prompt,
                                                  wick_values arguments, wick_string* text);
WICK_API wick_error* wick_text_generator_stream(wick_text_generator generator, wick_string prompt,
                                                wick_values arguments, wick_text_stream* stream);
WICK_API wick_error* wick_text_generator_stream_ids(wick_text_generator generator, wick_ints prompt,
                                                    wick_values arguments,
                                                    wick_text_stream* stream);
/* `arguments` may name cache_bytes, cache_dtype and step_tokens. */
WICK_API wick_error* wick_text_generator_set_serving_options(wick_text_generator generator,
                                                             wick_values arguments);
WICK_API wick_error* wick_text_generator_serving_statistics(wick_text_generator generator,
                                                            wick_serving_statistics* statistics);
WICK_API wick_error* wick_text_generator_clear_cache(wick_text_generator generator);

/* At the end of the text, the piece's items are NULL. A scope's cancel flag interrupts the call,
 * and a later call resumes the stream. */
WICK_API wick_error* wick_text_stream_next(wick_text_stream stream, wick_string* piece);
WICK_API wick_error* wick_text_stream_finish_reason(wick_text_stream stream, int64_t* reason);
/* Free the items of both results with wick_buffer_free. */
WICK_API wick_error* wick_text_stream_prompt_ids(wick_text_stream stream, wick_ints* ids);
WICK_API wick_error* wick_text_stream_ids(wick_text_stream stream, wick_ints* ids);
WICK_API wick_error* wick_text_stream_counts(wick_text_stream stream, int64_t* prompt,
                                             int64_t* cached, int64_t* generated);
/* The log-probabilities of the generated tokens from index `first` on. */
WICK_API wick_error* wick_text_stream_logprobs(wick_text_stream stream, int64_t first,
                                               wick_token_logprobs* logprobs, wick_string* texts);

#ifdef __cplusplus
}
#endif

#endif
