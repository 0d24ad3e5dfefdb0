/* Part of models.h: the transformer of any family, and the tasks on it. Each of these is a module.
 * Each function matches the C++ function of the same name, and `arguments` names the members of its
 * options structs. For a function that ends in _from_pretrained, they include device, dtype,
 * quantize and files. A list of texts among them is a LIST of TEXT. For the tasks on text, `name`
 * may be that of an ONNX file. */
#ifndef WICK_MODELS_TASKS_H
#define WICK_MODELS_TASKS_H

#include <wick/models/text.h>
#include <wick/models/vision.h>
#include <wick/wick.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The transformer ---- */

/* `config` is the text of a config.json. `arguments` may name labels, generator, and head: "none",
 * "language_model", "classification", "token_classification" or "question_answering". */
WICK_API wick_error* wick_transformer_new(wick_string config, wick_values arguments,
                                          wick_module* model);
/* `arguments` may also name those three, and encoder_only. */
WICK_API wick_error* wick_transformer_from_pretrained(const char* name, wick_values arguments,
                                                      wick_module* model);
/* `arguments` may name attention_mask, token_type_ids, position_ids, decoder_input_ids, cache and
 * logits_to_keep. The last two outputs may be NULL, and are 0 where the model has no such result.
 */
WICK_API wick_error* wick_transformer_forward(wick_module model, wick_tensor input,
                                              wick_values arguments, wick_tensor* last_hidden_state,
                                              wick_tensor* pooler_output, wick_tensor* logits);
WICK_API wick_error* wick_transformer_labels(wick_module model, wick_texts* labels);
WICK_API wick_error* wick_transformer_config(wick_module model, wick_string* config);
/* Returns a new handle to a block or a layer, which keeps the model alive. */
WICK_API wick_error* wick_transformer_get_submodule(wick_module model, const char* name,
                                                    wick_module* submodule);

/* ---- For a transformer, a BERT, a ViT, a causal language model, or any task that is a module ----
 */

WICK_API wick_error* wick_model_save_pretrained(wick_module model, const char* folder);
/* Returns a new handle to the transformer inside a causal language model or a task. */
WICK_API wick_error* wick_model_transformer(wick_module model, wick_module* transformer);

/* These two are for the embedder too, and for all the tasks below but the image embedder. */
WICK_API wick_error* wick_text_task_tokenizer(wick_module task, wick_tokenizer* tokenizer);
WICK_API wick_error* wick_text_task_max_seq_length(wick_module task, int64_t* tokens);

/* ---- Reranking and classifying ---- */

/* For these two, `arguments` may also name long_texts, labels and generator. */
WICK_API wick_error* wick_reranker_from_pretrained(const char* name, wick_values arguments,
                                                   wick_module* reranker);
WICK_API wick_error* wick_text_classifier_from_pretrained(const char* name, wick_values arguments,
                                                          wick_module* classifier);

WICK_API wick_error* wick_text_classifier_labels(wick_module classifier, wick_texts* labels);

/* `scores` is a float32 tensor of [passages] on the CPU. */
WICK_API wick_error* wick_reranker_rerank(wick_module reranker, wick_string query,
                                          wick_strings passages, wick_tensor* scores);
WICK_API wick_error* wick_reranker_forward(wick_module reranker, wick_strings queries,
                                           wick_strings passages, wick_tensor* scores);

/* `arguments` may name top_k, candidate_labels, hypothesis_template and multi_label. Each text has
 * the same number of predictions, and they follow in the texts' order. */
WICK_API wick_error* wick_text_classifier_classify(wick_module classifier, wick_strings texts,
                                                   wick_values arguments,
                                                   wick_predictions* predictions);
WICK_API wick_error* wick_text_classifier_forward(wick_module classifier, wick_strings texts,
                                                  wick_tensor* logits);

/* ---- Spans of text ---- */

typedef struct wick_span {
  /* The index of the text that it is in. */
  int64_t text;
  /* Byte offsets. */
  int64_t start;
  int64_t end;
  double score;
} wick_span;

/* As an output, free `items` with wick_buffer_free. */
typedef struct wick_spans {
  const wick_span* items;
  int64_t count;
} wick_spans;

/* For these two, `arguments` may also name head, labels and generator. */
WICK_API wick_error* wick_tagger_from_pretrained(const char* name, wick_values arguments,
                                                 wick_module* tagger);
WICK_API wick_error* wick_question_answerer_from_pretrained(const char* name, wick_values arguments,
                                                            wick_module* answerer);

/* `labels` has one for each entity. */
WICK_API wick_error* wick_tagger_tag(wick_module tagger, wick_strings texts, wick_spans* entities,
                                     wick_texts* labels);
/* `arguments` may name max_answer_tokens. */
WICK_API wick_error* wick_question_answerer_answer(wick_module answerer, wick_string question,
                                                   wick_string passage, wick_values arguments,
                                                   wick_span* answer);

/* ---- Pictures ---- */

WICK_API wick_error* wick_image_embedder_from_pretrained(const char* name, wick_values arguments,
                                                         wick_module* embedder);
WICK_API wick_error* wick_image_embedder_embed(wick_module embedder, wick_tensors images,
                                               wick_tensor* vectors);
WICK_API wick_error* wick_image_embedder_forward(wick_module embedder, wick_tensors images,
                                                 wick_tensor* vectors);
WICK_API wick_error* wick_image_embedder_dimension(wick_module embedder, int64_t* dimension);

/* ---- Speech ---- */

typedef struct wick_segment {
  /* Seconds. */
  double start;
  double end;
  /* Its bytes in the transcript's text. */
  int64_t text_start;
  int64_t text_end;
} wick_segment;

/* As an output, free `items` with wick_buffer_free. */
typedef struct wick_segments {
  const wick_segment* items;
  int64_t count;
} wick_segments;

WICK_API wick_error* wick_transcriber_from_pretrained(const char* name, wick_values arguments,
                                                      wick_module* transcriber);
/* `arguments` may name language, translate and num_beams. */
WICK_API wick_error* wick_transcriber_transcribe(wick_module transcriber, wick_tensor samples,
                                                 int64_t sample_rate, wick_values arguments,
                                                 wick_string* text, wick_string* language,
                                                 wick_segments* segments);
WICK_API wick_error* wick_transcriber_features(wick_module transcriber, wick_tensor samples,
                                               int64_t sample_rate, wick_tensor* spectrogram);

#ifdef __cplusplus
}
#endif

#endif
