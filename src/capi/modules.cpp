#include "capi/arguments.hpp"
#include "capi/callback.hpp"
#include "capi/layers.hpp"
#include "capi/scopes.hpp"
#include "capi/shared_layers.hpp"
#include "capi/states.hpp"
#include "nn/copy.hpp"

namespace wick::capi {
namespace {

/// A module whose parameters, buffers and submodules are added at run time.
class Container : public nn::Module {
 public:
  struct Part {
    std::string name;
    int64_t role;
    std::shared_ptr<nn::Module> module;
    Tensor tensor;
  };

  void members(nn::Members& member) override {
    for (Part& part : parts_) {
      switch (part.role) {
        case WICK_MEMBER_MODULE: member(part.name, part.module); break;
        case WICK_MEMBER_PARAMETER: member(part.name, part.tensor); break;
        default: member.buffer(part.name, part.tensor);
      }
    }
  }

  void add(Part part) {
    if (part.name.empty() ? !part.module : std::ranges::count(parts_, part.name, &Part::name) > 0) {
      fail(ErrorKind::Value, R"(the name "{}" is empty or taken)", part.name);
    }
    if (holds(part.module.get(), this))
      fail(ErrorKind::Value, R"(as "{}", the module would contain itself)", part.name);
    if (part.module) share_layer(part.module);
    parts_.push_back(std::move(part));
  }

  [[nodiscard]] std::shared_ptr<nn::Module> module_named(std::string_view name) const {
    const auto part = std::ranges::find(parts_, name, &Part::name);
    if (part == parts_.end() || !part->module)
      fail(ErrorKind::Value, R"(no module was added as "{}")", name);
    return part->module;
  }

 private:
  static bool holds(const nn::Module* outer, const Container* wanted) {
    const auto* container = dynamic_cast<const Container*>(outer);
    return container != nullptr &&
           (container == wanted || std::ranges::any_of(container->parts_, [&](const Part& part) {
              return holds(part.module.get(), wanted);
            }));
  }

  std::vector<Part> parts_;
};

std::shared_ptr<Container> container_at(wick_module module) {
  auto container = std::dynamic_pointer_cast<Container>(object_at<nn::Module>(module));
  if (!container) fail(ErrorKind::Value, R"(only a module of the kind "Module" takes new members)");
  return container;
}

}  // namespace
}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_module_new(const char* kind, wick_values arguments, wick_module* module) {
  return guard(nullptr, module, [&] {
    if (required_text(kind, "the kind") != "Module")
      return new_handle<nn::Module>(make_module(kind, arguments));
    bind_arguments(arguments);
    return new_handle<nn::Module>(std::make_shared<Container>());
  });
}

wick_error* wick_module_add(wick_module module, const char* name, int64_t role,
                            wick_handle member) {
  return guard("module_add", [&] {
    const auto container = container_at(module);
    if (role < WICK_MEMBER_MODULE || role > WICK_MEMBER_BUFFER)
      fail(ErrorKind::Value, "{} is not a member's role", role);
    const bool nested = role == WICK_MEMBER_MODULE;
    container->add({std::string(required_text(name, "the name")), role,
                    nested ? object_at<nn::Module>(member) : nullptr,
                    nested ? Tensor() : tensor_at(member)});
  });
}

wick_error* wick_module_get_added(wick_module module, const char* name, wick_module* member) {
  return guard("module_get_added", member, [&] {
    return new_handle<nn::Module>(
        container_at(module)->module_named(required_text(name, "the name")));
  });
}

wick_error* wick_module_deep_copy(wick_module module, wick_module* copy) {
  return guard("deep_copy", copy, [&] {
    nn::register_copy<Container>();
    const nn::CopiedModules made = nn::copy_modules(*object_at<nn::Module>(module));
    for (const auto& held : made.held) share_layer(held);
    return new_handle<nn::Module>(made.root);
  });
}

wick_error* wick_module_forward(wick_module layer, wick_tensor x, wick_tensor* result) {
  return guard(nullptr, result, [&] { return new_tensor((*layer_at(layer))(tensor_at(x))); });
}

wick_error* wick_module_call(wick_module module, wick_values arguments, wick_tensors* results) {
  return guard(nullptr, results,
               [&] { return new_tensors(call_module(*object_at<nn::Module>(module), arguments)); });
}

wick_error* wick_module_get_parameter(wick_module module, const char* name,
                                      wick_tensor* parameter) {
  return guard("get_parameter", parameter, [&] {
    return new_tensor(
        object_at<nn::Module>(module)->get_parameter(required_text(name, "the name")));
  });
}

wick_error* wick_module_set_parameter(wick_module module, const char* name, wick_tensor parameter) {
  return guard("set_parameter", [&] {
    object_at<nn::Module>(module)->set_parameter(required_text(name, "the name"),
                                                 tensor_at(parameter));
  });
}

wick_error* wick_module_count_parameters(wick_module module, int64_t* trainable, int64_t* frozen) {
  return guard("count_parameters", trainable, [&] {
    const nn::ParameterCounts counts = object_at<nn::Module>(module)->count_parameters();
    required(frozen, "the output") = counts.frozen;
    return counts.trainable;
  });
}

wick_error* wick_module_summary(wick_module module, const char** text) {
  return guard("summary", text, [&] { return new_text(object_at<nn::Module>(module)->summary()); });
}

wick_error* wick_module_quantize(wick_module module, wick_dtype dtype) {
  return guard("quantize", [&] { object_at<nn::Module>(module)->quantize(dtype_from(dtype)); });
}

wick_error* wick_module_quantize_blocks(wick_module module, const char* format) {
  return guard("quantize", [&] {
    const std::optional<BlockFormat> named =
        block_format_named(required_text(format, "the format"));
    if (!named) fail(ErrorKind::Value, R"("{}" is no block format, such as "q4_0")", format);
    object_at<nn::Module>(module)->quantize(*named);
  });
}

wick_error* wick_module_parameters(wick_module module, wick_tensors* parameters) {
  return guard("parameters", parameters,
               [&] { return new_tensors(object_at<nn::Module>(module)->parameters()); });
}

wick_error* wick_module_named_parameters(wick_module module, wick_state_dict* state) {
  return guard("named_parameters", state,
               [&] { return new_state(object_at<nn::Module>(module)->named_parameters()); });
}

wick_error* wick_module_named_buffers(wick_module module, wick_state_dict* state) {
  return guard("named_buffers", state,
               [&] { return new_state(object_at<nn::Module>(module)->named_buffers()); });
}

wick_error* wick_module_state_dict(wick_module module, wick_state_dict* state) {
  return guard("state_dict", state,
               [&] { return new_state(object_at<nn::Module>(module)->state_dict()); });
}

wick_error* wick_module_load_state_dict(wick_module module, wick_state_dict state,
                                        wick_values arguments, wick_texts* missing_keys,
                                        wick_texts* unexpected_keys) {
  return guard("load_state_dict", [&] {
    nn::LoadStateDictOptions options;
    bind_arguments(arguments, WICK_OPTION(strict), WICK_OPTION(assign));
    const nn::LoadStateDictResult result =
        object_at<nn::Module>(module)->load_state_dict(*object_at<StateDict>(state), options);
    if (missing_keys != nullptr) *missing_keys = new_texts(result.missing_keys);
    if (unexpected_keys != nullptr) *unexpected_keys = new_texts(result.unexpected_keys);
  });
}

wick_error* wick_module_blend_state_dict(wick_module module, wick_state_dict state, double share) {
  return guard("blend_state_dict", [&] {
    object_at<nn::Module>(module)->blend_state_dict(*object_at<StateDict>(state), share);
  });
}

wick_error* wick_module_train(wick_module module, wick_bool training) {
  return guard("train", [&] { object_at<nn::Module>(module)->train(training != 0); });
}

wick_error* wick_module_is_training(wick_module module, wick_bool* training) {
  return guard("is_training", training,
               [&] { return object_at<nn::Module>(module)->training() ? 1 : 0; });
}

wick_error* wick_module_set_requires_grad(wick_module module, wick_bool requires_grad) {
  return guard("set_requires_grad",
               [&] { object_at<nn::Module>(module)->requires_grad_(requires_grad != 0); });
}

wick_error* wick_module_zero_grad(wick_module module) {
  return guard("zero_grad", [&] { object_at<nn::Module>(module)->zero_grad(); });
}

wick_error* wick_module_register_forward_hook(wick_module module, const wick_callback* callback,
                                              wick_hook* hook) {
  return guard("register_forward_hook", callback, hook, [&](const Callback& function) {
    const auto run = [function](const nn::Module& /*module*/, std::vector<Tensor> seen,
                                const Tensor& output) {
      seen.push_back(output);
      return function.one_result({std::move(seen)}, "a forward hook");
    };
    return new_handle(
        std::make_shared<HookHandle>(object_at<nn::Module>(module)->register_forward_hook(run)));
  });
}

wick_error* wick_module_register_forward_pre_hook(wick_module module, const wick_callback* callback,
                                                  wick_hook* hook) {
  return guard("register_forward_pre_hook", callback, hook, [&](const Callback& function) {
    const auto run = [function](const nn::Module& /*module*/, const std::vector<Tensor>& inputs) {
      return function({inputs}).results;
    };
    return new_handle(std::make_shared<HookHandle>(
        object_at<nn::Module>(module)->register_forward_pre_hook(run)));
  });
}

wick_error* wick_module_to(wick_module module, wick_device device, wick_dtype dtype) {
  return guard("to", [&] {
    const auto moved = object_at<nn::Module>(module);
    if (device != WICK_DEFAULT && dtype != WICK_DEFAULT) {
      moved->to(device_from(device), dtype_from(dtype));
    } else if (device != WICK_DEFAULT) {
      moved->to(device_from(device));
    } else if (dtype != WICK_DEFAULT) {
      moved->to(dtype_from(dtype));
    }
  });
}
