#include <wick/models/onnx.h>
#include <wick/onnx.hpp>

#include "capi/states.hpp"
#include "models/capi/lists.hpp"
#include "models/capi/text_models.hpp"
#include "models/capi/tokenizer.hpp"

using namespace wick;
using namespace wick::capi;

namespace {

auto onnx_at(wick_module handle) { return model_at<onnx::Model>(handle, "ONNX model"); }

wick_module module_of(onnx::Model model) {
  return new_handle<nn::Module>(std::make_shared<onnx::Model>(std::move(model)));
}

onnx::LoadOptions load_options(wick_values arguments) {
  onnx::LoadOptions options;
  bind_arguments(arguments, WICK_OPTION(device), WICK_OPTION(optimize));
  return options;
}

std::span<const std::byte> bytes_at(const void* bytes, int64_t count) {
  return checked_list(static_cast<const std::byte*>(bytes), count);
}

template <class Named>
wick_texts names_of(const std::vector<Named>& items) {
  std::vector<std::string> names;
  for (const Named& item : items) names.push_back(item.name);
  return new_texts(names);
}

const onnx::ValueInfo& declared(const onnx::Model& model, std::string_view name) {
  for (const auto* values : {&model.inputs(), &model.outputs(), &model.inputs_with_defaults()}) {
    const auto found = std::ranges::find(*values, name, &onnx::ValueInfo::name);
    if (found != values->end()) return *found;
  }
  fail(ErrorKind::Value, R"(the model has no input or output "{}")", name);
}

}  // namespace

wick_error* wick_onnx_load(const char* path, wick_values arguments, wick_module* model) {
  return guard(nullptr, model, [&] {
    return module_of(onnx::Model::load(required_text(path, "the path"), load_options(arguments)));
  });
}

wick_error* wick_onnx_load_bytes(const void* bytes, int64_t count, wick_strings external_data,
                                 wick_values arguments, wick_module* model) {
  return guard(nullptr, model, [&] {
    onnx::LoadOptions options = load_options(arguments);
    const std::span pairs = items_of(external_data);
    if (pairs.size() % 2 != 0) fail(ErrorKind::Value, "the last external file has only a name");
    for (std::size_t i = 0; i < pairs.size(); i += 2)
      options.external_data.emplace(view_of(pairs[i]), std::as_bytes(items_of(pairs[i + 1])));
    return module_of(onnx::Model::load_bytes(bytes_at(bytes, count), options));
  });
}

wick_error* wick_onnx_external_files(const void* bytes, int64_t count, wick_texts* names) {
  return guard(nullptr, names,
               [&] { return new_texts(onnx::external_files(bytes_at(bytes, count))); });
}

wick_error* wick_onnx_inputs(wick_module model, wick_texts* names) {
  return guard(nullptr, names, [&] { return names_of(onnx_at(model)->inputs()); });
}

wick_error* wick_onnx_inputs_with_defaults(wick_module model, wick_texts* names) {
  return guard(nullptr, names, [&] { return names_of(onnx_at(model)->inputs_with_defaults()); });
}

wick_error* wick_onnx_outputs(wick_module model, wick_texts* names) {
  return guard(nullptr, names, [&] { return names_of(onnx_at(model)->outputs()); });
}

wick_error* wick_onnx_value_info(wick_module model, const char* name, wick_dtype* dtype,
                                 wick_bool* has_shape, wick_ints* sizes, wick_texts* size_names) {
  return guard(nullptr, size_names, [&] {
    const onnx::ValueInfo value = declared(*onnx_at(model), required_text(name, "the name"));
    required(dtype, "the dtype") = static_cast<wick_dtype>(value.dtype);
    required(has_shape, "has_shape") = value.shape ? 1 : 0;
    const auto shape = value.shape.value_or(std::vector<onnx::Dimension>());
    std::vector<int64_t> numbers;
    for (const onnx::Dimension& dimension : shape) numbers.push_back(dimension.size);
    wick_ints& list = required(sizes, "the sizes");
    list = new_ints(numbers);
    return names_of(shape);
  });
}

wick_error* wick_onnx_value_kind(wick_module model, const char* name, wick_bool* is_sequence,
                                 wick_bool* is_optional, wick_texts* labels) {
  return guard(nullptr, labels, [&] {
    const onnx::ValueInfo value = declared(*onnx_at(model), required_text(name, "the name"));
    required(is_sequence, "is_sequence") = value.is_sequence ? 1 : 0;
    required(is_optional, "is_optional") = value.is_optional ? 1 : 0;
    return new_texts(value.labels);
  });
}

wick_error* wick_onnx_metadata(wick_module model, wick_texts* pairs) {
  return guard(nullptr, pairs, [&] {
    const auto held = onnx_at(model);
    std::vector<std::string> texts;
    for (const auto& [key, value] : held->metadata()) texts.insert(texts.end(), {key, value});
    return new_texts(texts);
  });
}

wick_error* wick_onnx_run(wick_module model, wick_state_dict inputs, wick_state_dict* outputs) {
  return guard(nullptr, outputs,
               [&] { return new_state(onnx_at(model)->run(*object_at<StateDict>(inputs))); });
}

wick_error* wick_onnx_save(wick_module model, const char* path) {
  return guard(nullptr, [&] { onnx_at(model)->save(required_text(path, "the path")); });
}
