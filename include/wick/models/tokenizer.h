/* Tokenizers in the C ABI. tokenizer.hpp says what each function and option does. */
#ifndef WICK_MODELS_TOKENIZER_H
#define WICK_MODELS_TOKENIZER_H

#include <wick/wick.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef wick_handle wick_tokenizer;
typedef wick_handle wick_decode_stream;

WICK_API wick_error* wick_tokenizer_from_pretrained(const char* name, wick_tokenizer* tokenizer);
/* `arguments` may name files. */
WICK_API wick_error* wick_tokenizer_from_pretrained_with(const char* name, wick_values arguments,
                                                         wick_tokenizer* tokenizer);
WICK_API wick_error* wick_tokenizer_from_file(const char* path, wick_tokenizer* tokenizer);
WICK_API wick_error* wick_tokenizer_from_json(wick_string json, wick_tokenizer* tokenizer);
WICK_API wick_error* wick_tokenizer_save_pretrained(wick_tokenizer tokenizer, const char* folder);

/* The options of these four are add_special_tokens, max_length, pad_to_multiple_of, pad_id, and:
 *
 * - padding: "do_not_pad", "longest" or "max_length".
 * - truncation: "do_not_truncate", "longest_first", "only_first" or "only_second".
 * - padding_side and truncation_side: "right" or "left".
 *
 * `attention_mask` and `token_type_ids` may be NULL. Free each list's items with wick_buffer_free.
 */
WICK_API wick_error* wick_tokenizer_encode(wick_tokenizer tokenizer, wick_string text,
                                           wick_values options, wick_ints* input_ids,
                                           wick_ints* attention_mask, wick_ints* token_type_ids);
WICK_API wick_error* wick_tokenizer_encode_pair(wick_tokenizer tokenizer, wick_string first,
                                                wick_string second, wick_values options,
                                                wick_ints* input_ids, wick_ints* attention_mask,
                                                wick_ints* token_type_ids);
WICK_API wick_error* wick_tokenizer_encode_batch(wick_tokenizer tokenizer, wick_strings texts,
                                                 wick_values options, wick_tensor* input_ids,
                                                 wick_tensor* attention_mask,
                                                 wick_tensor* token_type_ids);
WICK_API wick_error* wick_tokenizer_encode_pair_batch(wick_tokenizer tokenizer, wick_strings first,
                                                      wick_strings second, wick_values options,
                                                      wick_tensor* input_ids,
                                                      wick_tensor* attention_mask,
                                                      wick_tensor* token_type_ids);

/* Encodes one text or a pair, with the options above. `offsets` has a start and an end for each
 * token. Any output but `input_ids` may be NULL. */
WICK_API wick_error* wick_tokenizer_encode_with_offsets(
    wick_tokenizer tokenizer, wick_strings texts, wick_values options, wick_ints* input_ids,
    wick_ints* attention_mask, wick_ints* token_type_ids, wick_ints* offsets, wick_ints* word_ids,
    wick_ints* sequence_ids);

/* The options are max_tokens and overlap. `windows` has a start and an end for each window. */
WICK_API wick_error* wick_tokenizer_split(wick_tokenizer tokenizer, wick_string document,
                                          wick_values options, wick_ints* windows);

/* The option is skip_special_tokens. */
WICK_API wick_error* wick_tokenizer_decode(wick_tokenizer tokenizer, wick_ints ids,
                                           wick_values options, wick_string* text);

/* `messages` is a JSON list in the shape of OpenAI's chat API. The options of these three are tools
 * and variables, which are JSON text, and add_generation_prompt, continue_final_message and
 * chat_template. If the model has no template, the first gives a text whose items are NULL. */
WICK_API wick_error* wick_tokenizer_get_chat_template(wick_tokenizer tokenizer, wick_values options,
                                                      wick_string* source);
WICK_API wick_error* wick_tokenizer_apply_chat_template(wick_tokenizer tokenizer,
                                                        wick_string messages, wick_values options,
                                                        wick_ints* input_ids);
WICK_API wick_error* wick_tokenizer_render_chat_template(wick_tokenizer tokenizer,
                                                         wick_string messages, wick_values options,
                                                         wick_string* text);

/* If there is no such token, these return an id of -1, or a token whose items are NULL. */
WICK_API wick_error* wick_tokenizer_token_to_id(wick_tokenizer tokenizer, wick_string token,
                                                int64_t* id);
WICK_API wick_error* wick_tokenizer_id_to_token(wick_tokenizer tokenizer, int64_t id,
                                                wick_string* token);
WICK_API wick_error* wick_tokenizer_vocab_size(wick_tokenizer tokenizer, int64_t* size);

/* The options are those of wick_tokenizer_decode. */
WICK_API wick_error* wick_decode_stream_new(wick_tokenizer tokenizer, wick_values options,
                                            wick_decode_stream* stream);
WICK_API wick_error* wick_decode_stream_step(wick_decode_stream stream, int64_t id,
                                             wick_string* text);
WICK_API wick_error* wick_decode_stream_finish(wick_decode_stream stream, wick_string* text);

#ifdef __cplusplus
}
#endif

#endif
