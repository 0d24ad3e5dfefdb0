// The C functions of the tasks that rerank, classify, tag, answer, transcribe, and embed pictures.
#include <wick/models/tasks.h>
#include <wick/from_values.hpp>
#include <wick/models/image_embedder.hpp>
#include <wick/models/question_answerer.hpp>
#include <wick/models/reranker.hpp>
#include <wick/models/tagger.hpp>
#include <wick/models/text_classifier.hpp>
#include <wick/models/transcriber.hpp>

#include "capi/scopes.hpp"
#include "capi/states.hpp"
#include "models/capi/predictions.hpp"
#include "models/capi/tokenizer.hpp"

using namespace wick;
using namespace wick::capi;
using namespace wick::models;

namespace {

/// Loads a task that scores whole texts, and so has a policy for long ones.
template <class Task>
wick_error* load_scorer(const char* name, wick_values arguments, wick_module* task) {
  return guard(nullptr, task, [&] {
    HeadOptions options;
    LongTexts long_texts = LongTexts::Refuse;
    const auto load = [&](std::string_view folder, const PretrainedOptions& pretrained) {
      return handle_of(Task::from_pretrained(folder, pretrained, {long_texts}, options));
    };
    return with_pretrained_options(name, arguments, load, option("long_texts", long_texts),
                                   WICK_OPTION(labels), WICK_OPTION(generator));
  });
}

template <class Task>
wick_error* load_span_finder(const char* name, wick_values arguments, wick_module* task) {
  return guard(nullptr, task, [&] {
    HeadOptions options;
    const auto load = [&](std::string_view folder, const PretrainedOptions& pretrained) {
      return handle_of(Task::from_pretrained(folder, pretrained, options));
    };
    return with_pretrained_options(name, arguments, load, WICK_OPTION(head), WICK_OPTION(labels),
                                   WICK_OPTION(generator));
  });
}

auto reranker_at(wick_module handle) { return model_at<Reranker>(handle, "reranker"); }
auto text_classifier_at(wick_module handle) {
  return model_at<TextClassifier>(handle, "text classifier");
}
auto image_embedder_at(wick_module handle) {
  return model_at<ImageEmbedder>(handle, "image embedder");
}
auto transcriber_at(wick_module handle) { return model_at<Transcriber>(handle, "transcriber"); }

}  // namespace

wick_error* wick_reranker_from_pretrained(const char* name, wick_values arguments,
                                          wick_module* reranker) {
  return load_scorer<Reranker>(name, arguments, reranker);
}

wick_error* wick_text_classifier_from_pretrained(const char* name, wick_values arguments,
                                                 wick_module* classifier) {
  return load_scorer<TextClassifier>(name, arguments, classifier);
}

wick_error* wick_text_classifier_labels(wick_module classifier, wick_texts* labels) {
  return guard(nullptr, labels,
               [&] { return new_texts(text_classifier_at(classifier)->labels()); });
}

wick_error* wick_reranker_rerank(wick_module reranker, wick_string query, wick_strings passages,
                                 wick_tensor* scores) {
  return guard(nullptr, scores, [&] {
    return new_tensor(tensor(reranker_at(reranker)->rerank(view_of(query), strings_of(passages)),
                             {.device = Device::cpu()}));
  });
}

wick_error* wick_reranker_forward(wick_module reranker, wick_strings queries, wick_strings passages,
                                  wick_tensor* scores) {
  return guard(nullptr, scores, [&] {
    return new_tensor(reranker_at(reranker)->forward(strings_of(queries), strings_of(passages)));
  });
}

wick_error* wick_text_classifier_classify(wick_module classifier, wick_strings texts,
                                          wick_values arguments, wick_predictions* predictions) {
  return guard(nullptr, predictions, [&] {
    return new_predictions(
        text_classifier_at(classifier)->classify(strings_of(texts), classify_options(arguments)));
  });
}

wick_error* wick_text_classifier_forward(wick_module classifier, wick_strings texts,
                                         wick_tensor* logits) {
  return guard(nullptr, logits, [&] {
    return new_tensor(text_classifier_at(classifier)->forward(strings_of(texts)));
  });
}

wick_error* wick_tagger_from_pretrained(const char* name, wick_values arguments,
                                        wick_module* tagger) {
  return load_span_finder<Tagger>(name, arguments, tagger);
}

wick_error* wick_question_answerer_from_pretrained(const char* name, wick_values arguments,
                                                   wick_module* answerer) {
  return load_span_finder<QuestionAnswerer>(name, arguments, answerer);
}

wick_error* wick_tagger_tag(wick_module tagger, wick_strings texts, wick_spans* entities,
                            wick_texts* labels) {
  return guard(nullptr, entities, [&] {
    std::vector<wick_span> spans;
    std::vector<std::string> names;
    int64_t index = 0;
    for (const std::vector<Entity>& of_text :
         model_at<Tagger>(tagger, "tagger")->tag(strings_of(texts))) {
      for (const Entity& entity : of_text) {
        spans.push_back({index, entity.start, entity.end, entity.score});
        names.push_back(entity.label);
      }
      ++index;
    }
    if (labels != nullptr) *labels = new_texts(names);
    return new_list<wick_spans>(spans);
  });
}

wick_error* wick_question_answerer_answer(wick_module answerer, wick_string question,
                                          wick_string passage, wick_values arguments,
                                          wick_span* answer) {
  return guard(nullptr, answer, [&] {
    AnswerOptions options;
    bind_arguments(arguments, WICK_OPTION(max_answer_tokens));
    const Answer found = model_at<QuestionAnswerer>(answerer, "question answerer")
                             ->answer(view_of(question), view_of(passage), options);
    return wick_span{0, found.start, found.end, found.score};
  });
}

wick_error* wick_image_embedder_from_pretrained(const char* name, wick_values arguments,
                                                wick_module* embedder) {
  return guard(nullptr, embedder,
               [&] { return handle_of(pretrained<ImageEmbedder>(name, arguments)); });
}

wick_error* wick_image_embedder_embed(wick_module embedder, wick_tensors images,
                                      wick_tensor* vectors) {
  return guard(nullptr, vectors,
               [&] { return new_tensor(image_embedder_at(embedder)->embed(tensors_at(images))); });
}

wick_error* wick_image_embedder_forward(wick_module embedder, wick_tensors images,
                                        wick_tensor* vectors) {
  return guard(nullptr, vectors, [&] {
    return new_tensor(image_embedder_at(embedder)->forward(tensors_at(images)));
  });
}

wick_error* wick_image_embedder_dimension(wick_module embedder, int64_t* dimension) {
  return guard(nullptr, dimension, [&] { return image_embedder_at(embedder)->dimension(); });
}

wick_error* wick_transcriber_from_pretrained(const char* name, wick_values arguments,
                                             wick_module* transcriber) {
  return guard(nullptr, transcriber,
               [&] { return handle_of(pretrained<Transcriber>(name, arguments)); });
}

wick_error* wick_transcriber_transcribe(wick_module transcriber, wick_tensor samples,
                                        int64_t sample_rate, wick_values arguments,
                                        wick_string* text, wick_string* language,
                                        wick_segments* segments) {
  return guard(nullptr, text, [&] {
    TranscribeOptions options;
    bind_arguments(arguments, WICK_OPTION(language), WICK_OPTION(translate),
                   WICK_OPTION(num_beams));
    const Transcript transcript =
        transcriber_at(transcriber)->transcribe(tensor_at(samples), sample_rate, options);
    std::vector<wick_segment> timed;
    int64_t offset = 0;
    for (const TranscriptSegment& segment : transcript.segments) {
      timed.push_back({segment.start, segment.end, offset, offset + std::ssize(segment.text)});
      offset = timed.back().text_end;
    }
    if (language != nullptr) *language = new_string(transcript.language);
    if (segments != nullptr) *segments = new_list<wick_segments>(timed);
    return new_string(transcript.text);
  });
}

wick_error* wick_transcriber_features(wick_module transcriber, wick_tensor samples,
                                      int64_t sample_rate, wick_tensor* spectrogram) {
  return guard(nullptr, spectrogram, [&] {
    return new_tensor(transcriber_at(transcriber)->features(tensor_at(samples), sample_rate));
  });
}
