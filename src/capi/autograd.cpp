#include <wick/autograd.hpp>

#include "capi/arguments.hpp"
#include "capi/callback.hpp"
#include "capi/scopes.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(Function, "function");

static std::vector<int64_t> needs_of(const FunctionContext& context) {
  std::vector<int64_t> needs;
  for (std::size_t i = 0; i < context.input_count(); ++i)
    needs.push_back(context.needs_input_grad(i) ? 1 : 0);
  return needs;
}

static wick_error* check_gradients(const char* name, decltype(gradcheck)& check,
                                   const wick_callback* function, wick_tensors inputs,
                                   wick_values arguments) {
  return guard([&] {
    const Callback checked(function);
    GradcheckOptions options;
    {
      const Op op(name);
      checked.check("the function");
      bind_arguments(arguments, WICK_OPTION(eps), WICK_OPTION(atol), WICK_OPTION(rtol));
    }
    check(
        [&](const std::vector<Tensor>& given) {
          return checked.one_result({given}, "the function");
        },
        tensors_at(inputs), options);
  });
}

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_backward(wick_tensor tensor, wick_tensor gradient,
                          const wick_grad_options* options) {
  return guard([&] {
    const wick_grad_options given = with_defaults(options);
    const bool creates = given.create_graph != 0;
    tensor_at(tensor).backward(optional_tensor_at(gradient),
                               {creates || given.retain_graph != 0, creates});
  });
}

wick_error* wick_grad(wick_tensors outputs, wick_tensors inputs, wick_tensors grad_outputs,
                      const wick_grad_options* options, wick_tensors* results) {
  return guard(nullptr, results, [&] {
    const wick_grad_options given = with_defaults(options);
    const bool creates = given.create_graph != 0;
    return new_tensors(grad(tensors_at(outputs), tensors_at(inputs),
                            {tensors_at(grad_outputs), creates || given.retain_graph != 0, creates,
                             given.allow_unused != 0}));
  });
}

wick_error* wick_tensor_set_requires_grad(wick_tensor tensor, wick_bool requires_grad) {
  return guard("set_requires_grad", [&] { tensor_at(tensor).requires_grad_(requires_grad != 0); });
}

wick_error* wick_detach_(wick_tensor tensor) {
  return guard("detach_", [&] { tensor_at(tensor).detach_(); });
}

wick_error* wick_tensor_retain_grad(wick_tensor tensor) {
  return guard("retain_grad", [&] { tensor_at(tensor).retain_grad(); });
}

wick_error* wick_tensor_get_grad(wick_tensor tensor, wick_tensor* gradient) {
  return guard("grad", gradient, [&] { return new_tensor(tensor_at(tensor).grad()); });
}

wick_error* wick_tensor_set_grad(wick_tensor tensor, wick_tensor gradient) {
  return guard("set_grad", [&] { tensor_at(tensor).set_grad(optional_tensor_at(gradient)); });
}

wick_error* wick_tensor_register_hook(wick_tensor tensor, const wick_callback* callback,
                                      wick_hook* hook) {
  return guard("register_hook", callback, hook, [&](const Callback& function) {
    return new_handle(
        std::make_shared<HookHandle>(tensor_at(tensor).register_hook(GradientHook{function})));
  });
}

wick_error* wick_hook_remove(wick_hook hook) {
  return guard("hook_remove", [&] { object_at<HookHandle>(hook)->remove(); });
}

wick_error* wick_function_new(const char* name, const wick_callback* forward,
                              const wick_callback* backward, wick_function* function) {
  return guard("function_new", [&] {
    const Callback there(forward);
    const Callback back(backward);
    there.check("forward");
    wick_function& place = required(function, "the output");
    const auto run_forward = [there](FunctionContext& context, const std::vector<Tensor>& inputs) {
      Callback::Answer answer = there({inputs, {}, needs_of(context)});
      context.save_for_backward(std::move(answer.saved));
      return answer.results;
    };
    const auto run_backward = [back](FunctionContext& context, const std::vector<Tensor>& grads) {
      return back({grads, context.saved_tensors(), needs_of(context)}).results;
    };
    place = new_handle(
        std::make_shared<Function>(std::string(required_text(name, "the name")), run_forward,
                                   back.is_set() ? Function::Pass(run_backward) : nullptr));
  });
}

wick_error* wick_function_apply(wick_function function, wick_tensors inputs,
                                wick_tensors* results) {
  return guard(nullptr, results, [&] {
    return new_tensors(object_at<Function>(function)->apply(tensors_at(inputs)));
  });
}

wick_error* wick_checkpoint(const wick_callback* function, wick_tensors inputs,
                            wick_tensors* results) {
  return guard(nullptr, function, results, [&](const Callback& segment) {
    return new_tensors(
        checkpoint([segment](const std::vector<Tensor>& given) { return segment({given}).results; },
                   tensors_at(inputs)));
  });
}

wick_error* wick_gradcheck(const wick_callback* function, wick_tensors inputs,
                           wick_values arguments) {
  return check_gradients("gradcheck", gradcheck, function, inputs, arguments);
}

wick_error* wick_gradgradcheck(const wick_callback* function, wick_tensors inputs,
                               wick_values arguments) {
  return check_gradients("gradgradcheck", gradgradcheck, function, inputs, arguments);
}
