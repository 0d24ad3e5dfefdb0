// What the C functions of the text networks share.
#pragma once

#include <wick/models/causal_lm.hpp>

#include <memory>

#include "capi/arguments.hpp"
#include "capi/layers.hpp"
#include "models/capi/closure_files.hpp"
#include "models/capi/in_turns.hpp"

namespace wick::capi {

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

template <class Model>
auto pretrained(const char* name, wick_values arguments) {
  models::PretrainedOptions options;
  const auto files = bind_with_files(arguments, options, WICK_OPTION(device), WICK_OPTION(dtype),
                                     WICK_OPTION(quantize));
  return Model::from_pretrained(required_text(name, "the name"), options);
}

}  // namespace wick::capi
