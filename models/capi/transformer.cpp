// The C functions of the transformer, and those that take any model or task.
#include <wick/models/tasks.h>
#include <wick/models/bert.hpp>
#include <wick/models/image_embedder.hpp>
#include <wick/models/vit.hpp>

#include "capi/scopes.hpp"
#include "capi/states.hpp"
#include "models/capi/text_models.hpp"
#include "models/capi/tokenizer.hpp"

using namespace wick;
using namespace wick::capi;
using namespace wick::models;

namespace {

auto transformer_at(wick_module handle) { return model_at<Transformer>(handle, "transformer"); }
auto text_task_at(wick_module handle) { return model_at<TextTask>(handle, "task on text"); }

template <class... Models>
bool saves_as_one_of(const nn::Module& module, const char* folder) {
  const auto saves = [&](const auto* model) {
    if (model != nullptr) model->save_pretrained(required_text(folder, "the folder"));
    return model != nullptr;
  };
  return (saves(dynamic_cast<const Models*>(&module)) || ...);
}

}  // namespace

wick_error* wick_transformer_new(wick_string config, wick_values arguments, wick_module* model) {
  return guard(nullptr, model, [&] {
    HeadOptions options;
    bind_arguments(arguments, WICK_OPTION(head), WICK_OPTION(labels), WICK_OPTION(generator));
    return handle_of(Transformer::from_config(view_of(config), options));
  });
}

wick_error* wick_transformer_from_pretrained(const char* name, wick_values arguments,
                                             wick_module* model) {
  return guard(nullptr, model, [&] {
    HeadOptions options;
    bool encoder_only = false;
    const auto load = [&](std::string_view folder, PretrainedOptions pretrained) {
      pretrained.encoder_only = encoder_only;
      return handle_of(Transformer::from_pretrained(folder, pretrained, options));
    };
    return with_pretrained_options(name, arguments, load, option("encoder_only", encoder_only),
                                   WICK_OPTION(head), WICK_OPTION(labels), WICK_OPTION(generator));
  });
}

wick_error* wick_transformer_forward(wick_module model, wick_tensor input, wick_values arguments,
                                     wick_tensor* last_hidden_state, wick_tensor* pooler_output,
                                     wick_tensor* logits) {
  return guard(nullptr, last_hidden_state, [&] {
    TransformerInputs options;
    std::shared_ptr<SharedCache> shared;
    bind_arguments(arguments, WICK_OPTION(attention_mask), WICK_OPTION(token_type_ids),
                   WICK_OPTION(position_ids), WICK_OPTION(decoder_input_ids),
                   option("cache", shared), WICK_OPTION(logits_to_keep));
    const TransformerOutput output = with_cache(
        shared, options.cache, [&] { return (*transformer_at(model))(tensor_at(input), options); });
    if (pooler_output != nullptr) *pooler_output = new_tensor(output.pooler_output);
    if (logits != nullptr) *logits = new_tensor(output.logits);
    return new_tensor(output.last_hidden_state);
  });
}

wick_error* wick_transformer_labels(wick_module model, wick_texts* labels) {
  return guard(nullptr, labels, [&] { return new_texts(transformer_at(model)->labels()); });
}

wick_error* wick_transformer_config(wick_module model, wick_string* config) {
  return guard(nullptr, config, [&] { return new_string(transformer_at(model)->config()); });
}

wick_error* wick_transformer_get_submodule(wick_module model, const char* name,
                                           wick_module* submodule) {
  return guard(nullptr, submodule, [&] {
    const std::string_view path = required_text(name, "the name");
    // Merging destroys an adapter, and its handle would then dangle.
    if (path.find(".lora_") != std::string_view::npos)
      fail(ErrorKind::Value, R"("{}" is part of a LoRA adapter: take the layer that it adapts)",
           path);
    const auto owner = transformer_at(model);
    return handle_into(owner, owner->get_submodule(path));
  });
}

wick_error* wick_model_save_pretrained(wick_module model, const char* folder) {
  return guard([&] {
    if (!saves_as_one_of<Transformer, TextTask, TransformerLM, ImageEmbedder, Bert, ViT>(
            *object_at<nn::Module>(model), folder))
      fail(ErrorKind::Value, "this module is no transformer, so it has no config to save");
  });
}

wick_error* wick_model_transformer(wick_module model, wick_module* transformer) {
  return guard(nullptr, transformer, [&] {
    const auto owner = object_at<nn::Module>(model);
    if (auto* decoder = dynamic_cast<TransformerLM*>(owner.get()))
      return handle_into(owner, decoder->transformer());
    if (auto* embedder = dynamic_cast<ImageEmbedder*>(owner.get()))
      return handle_into(owner, embedder->model());
    return handle_into(owner, model_at<TextTask>(model, "task or causal language model")->model());
  });
}

wick_error* wick_text_task_tokenizer(wick_module task, wick_tokenizer* tokenizer) {
  return guard(nullptr, tokenizer, [&] {
    return new_handle(std::make_shared<Tokenizer>(text_task_at(task)->tokenizer()));
  });
}

wick_error* wick_text_task_max_seq_length(wick_module task, int64_t* tokens) {
  return guard(nullptr, tokens, [&] { return text_task_at(task)->max_seq_length(); });
}
