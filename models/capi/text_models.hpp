// What the C functions of the transformers and their tasks share.
#pragma once

#include <wick/models/causal_lm.hpp>
#include <wick/models/text_task.hpp>

#include <array>
#include <memory>

#include "capi/arguments.hpp"
#include "capi/layers.hpp"
#include "models/capi/closure_files.hpp"
#include "models/capi/in_turns.hpp"

namespace wick::models {

// `bind_arguments` finds these by their parameters' types.
constexpr auto enumerators_of(LongTexts /*type*/) {
  return std::to_array<capi::Enumerator>({{0, "refuse"}, {1, "truncate"}, {2, "average"}});
}

constexpr auto enumerators_of(Head /*type*/) {
  return std::to_array<capi::Enumerator>({{0, "none"},
                                          {1, "language_model"},
                                          {2, "classification"},
                                          {3, "token_classification"},
                                          {4, "question_answering"}});
}

}  // namespace wick::models

namespace wick::capi {

using SharedCache = InTurns<models::KeyValueCache>;
WICK_HANDLE_KIND(SharedCache, "key-value cache");

template <>
struct Converter<std::shared_ptr<SharedCache>> {
  static bool read(const wick_value& value, std::shared_ptr<SharedCache>& to) {
    if (value.kind == WICK_VALUE_HANDLE) to = object_at<SharedCache>(value.integer);
    return value.kind == WICK_VALUE_HANDLE;
  }
};

template <>
struct Converter<std::string> {
  static bool read(const wick_value& value, std::string& to) {
    std::string_view view;
    const bool is_text = convert(value, view);
    to = view;
    return is_text;
  }
};

/// Calls `run` with `cache` pointing to the shared one, if there is one, which is locked meanwhile.
auto with_cache(const std::shared_ptr<SharedCache>& shared, models::KeyValueCache*& cache,
                const auto& run) {
  if (!shared) return run();
  return shared->with([&](models::KeyValueCache& own) {
    cache = &own;
    return run();
  });
}

template <class Model>
wick_module handle_of(Model model) {
  return new_handle<nn::Module>(std::make_shared<Model>(std::move(model)));
}

/// A handle to a module inside another object, which keeps that alive.
wick_module handle_into(const auto& owner, nn::Module& part) {
  return new_handle(std::shared_ptr<nn::Module>(owner, &part));
}

/// Returns the module as a `Model`. `kind` names that type in the error if it is not one.
template <class Model>
std::shared_ptr<Model> model_at(wick_module handle, const char* kind) {
  auto model = std::dynamic_pointer_cast<Model>(object_at<nn::Module>(handle));
  if (!model) fail(ErrorKind::Value, "this module is no {}", kind);
  return model;
}

inline std::shared_ptr<models::CausalLM> causal_lm_at(wick_module handle) {
  return model_at<models::CausalLM>(handle, "causal language model");
}

/// Binds the options that every model has, and any `more`, and then calls `load` with the name.
template <class Load, class... T>
auto with_pretrained_options(const char* name, wick_values arguments, const Load& load,
                             const Binding<T>&... more) {
  models::PretrainedOptions options;
  const auto files = bind_with_files(arguments, options, WICK_OPTION(device), WICK_OPTION(dtype),
                                     WICK_OPTION(quantize), more...);
  return load(required_text(name, "the name"), options);
}

template <class Model>
auto pretrained(const char* name, wick_values arguments) {
  return with_pretrained_options(
      name, arguments, [](std::string_view model, const models::PretrainedOptions& options) {
        return Model::from_pretrained(model, options);
      });
}

}  // namespace wick::capi
