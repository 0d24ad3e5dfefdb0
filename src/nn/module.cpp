#include <wick/nn/module.hpp>

#include <wick/runtime.hpp>

#include <algorithm>
#include <unordered_set>

#include "autograd/history.hpp"
#include "base/hook_list.hpp"
#include "nn/copy.hpp"
#include "nn/parametrization.hpp"
#include "nn/running.hpp"
#include "nn/summary.hpp"
#include "ops/op.hpp"
#include "ops/values.hpp"

namespace wick::nn {

struct Module::Hooks : HookList<ForwardHook> {};
struct Module::PreHooks : HookList<ForwardPreHook> {};

template <class List>
static std::shared_ptr<List> copy_of_hooks(const std::shared_ptr<List>& list) {
  if (!list) return nullptr;
  auto copy = std::make_shared<List>();
  for (const auto& hook : list->snapshot()) copy->add(*hook);
  return copy;
}

Module::Module(const Module& other)
    : training_(other.training_),
      hooks_(other.hooks_),
      pre_hooks_(other.pre_hooks_),
      parametrizations_(other.parametrizations_) {
  if (!is_being_deep_copied(other)) {
    original_lifetime_ =
        other.original_lifetime_.expired() ? other.lifetime_ : other.original_lifetime_;
    return;
  }
  hooks_ = copy_of_hooks(hooks_);
  pre_hooks_ = copy_of_hooks(pre_hooks_);
  for (auto& each : parametrizations_) each = std::make_shared<detail::Parametrization>(*each);
}

void Module::check_not_plain_copy() const {
  if (original_lifetime_.expired()) return;
  fail(ErrorKind::Value,
       "this {} is a plain copy, which shares its original's tensors: use nn::deep_copy, a "
       "reference or std::move",
       kind_of(*this));
}

void Members::operator()(std::string_view name, Module& module) {
  if (!marks_uses_) add({std::string(name), &module, {}, false});
}

void Members::operator()(std::string_view name, Tensor& parameter) {
  add_tensor(name, parameter, false);
}

void Members::parametrizable(std::string_view name, Tensor& parameter) {
  add_tensor(name, parameter, false);
  if (parameter.defined() && !marks_uses_) members_.back().is_parametrizable = true;
}

void Members::buffer(std::string_view name, Tensor& buffer) { add_tensor(name, buffer, true); }

void Members::add_tensor(std::string_view name, Tensor& tensor, bool is_buffer) {
  if (!tensor.defined()) return;
  marks_uses_ ? begin_use(tensor) : add({std::string(name), nullptr, tensor, is_buffer, &tensor});
}

void Members::add(Member member) {
  const bool taken = !names_.insert(member.name).second;
  if (member.name.empty() ? member.module == nullptr : taken) {
    fail(ErrorKind::Value, R"(each member of a module needs a name of its own, and "{}" is none)",
         member.name);
  }
  members_.push_back(std::move(member));
}

void Module::add_tree(const std::string& prefix, std::vector<const Module*>& path,
                      std::vector<Members::Member>& tree) const {
  if (std::ranges::count(path, this) > 0)
    fail(ErrorKind::Value, R"(a module contains itself, as "{}")", prefix);
  check_not_plain_copy();
  // `members` is not const because writers use it too, but by contract it modifies nothing.
  auto* self = const_cast<Module*>(this);
  Members own;
  self->list_members(own);
  tree.push_back({prefix, self, {}, false});
  for (const Members::Member& member : own.members_) {
    if (member.module == nullptr)
      tree.push_back({prefix + member.name, nullptr, member.tensor, member.is_buffer, member.slot});
  }
  path.push_back(this);
  for (const Members::Member& member : own.members_) {
    if (member.module != nullptr)
      member.module->add_tree(member.name.empty() ? prefix : prefix + member.name + '.', path,
                              tree);
  }
  path.pop_back();
}

std::vector<Members::Member> Module::tree() const {
  std::vector<const Module*> path;
  std::vector<Members::Member> members;
  add_tree("", path, members);
  std::unordered_set<std::string_view> names;
  for (const Members::Member& member : members) {
    if (member.module == nullptr && !names.insert(member.name).second) {
      fail(ErrorKind::Value, R"(two tensors of a module are both named "{}")", member.name);
    }
  }
  return members;
}

Module& Module::get_submodule(std::string_view name) {
  const std::string prefix = name.empty() ? "" : text("{}.", name);
  std::string below;
  for (const Members::Member& member : tree()) {
    if (member.module == nullptr) continue;
    if (member.name == prefix) return *member.module;
    if (below.empty() && member.name.starts_with(prefix))
      below = member.name.substr(0, member.name.size() - 1);
  }
  fail(ErrorKind::Value, R"(there is no submodule "{}"{})", name,
       below.empty() ? "" : text(R"(, but there are some under that name, such as "{}")", below));
}

const Module& Module::get_submodule(std::string_view name) const {
  return const_cast<Module&>(*this).get_submodule(name);
}

StateDict Module::distinct_tensors(bool buffers) const {
  StateDict tensors;
  std::unordered_set<const TensorImpl*> seen;
  for (const Members::Member& member : tree()) {
    if (member.module != nullptr || member.is_buffer != buffers) continue;
    if (seen.insert(&impl(member.tensor)).second) tensors.set(member.name, member.tensor);
  }
  return tensors;
}

StateDict Module::named_parameters() const { return distinct_tensors(false); }
StateDict Module::named_buffers() const { return distinct_tensors(true); }

static std::vector<Tensor> values_of(const StateDict& named) {
  std::vector<Tensor> tensors;
  for (const auto& entry : named) tensors.push_back(entry.second);
  return tensors;
}

std::vector<Tensor> Module::parameters() const { return values_of(named_parameters()); }
std::vector<Tensor> Module::buffers() const { return values_of(named_buffers()); }

Members::Member Module::parameter_named(std::string_view name) const {
  for (const Members::Member& member : tree()) {
    if (member.module == nullptr && !member.is_buffer && member.name == name) return member;
  }
  fail(ErrorKind::Value, R"(the module has no parameter "{}")", name);
}

Tensor Module::get_parameter(std::string_view name) const {
  const Op op("get_parameter");
  return parameter_named(name).tensor;
}

void Module::set_parameter(std::string_view name, const Tensor& parameter) {
  const Op op("set_parameter");
  const Members::Member member = parameter_named(name);
  if (parameter.shape() != member.tensor.shape()) {
    fail(ErrorKind::Shape, R"("{}" is {}, so {} cannot take its place)", name,
         member.tensor.shape(), parameter.shape());
  }
  if (!parameter.is_leaf())
    fail(ErrorKind::Autograd, "a parameter must be a leaf: detach it first");
  const Exclusive exclusive(*this);
  weights_may_be_tied = true;
  *member.slot = parameter;
}

bool Module::training() const { return training_ && !thread_state().eval_mode; }

void Module::train(bool training) {
  for (const Members::Member& member : tree()) {
    if (member.module != nullptr) member.module->training_ = training;
  }
}

void Module::convert(const std::function<Tensor(const Tensor&)>& conversion) {
  const Op op("to");
  const NoGrad no_grad;
  // All tensors are converted before any is replaced, so that a failure leaves the module
  // unchanged.
  std::vector<std::array<Tensor, 3>> changes;
  for (const bool buffers : {false, true}) {
    for (const Tensor& tensor : values_of(distinct_tensors(buffers))) {
      const Tensor values = conversion(tensor);
      if (!values.is_same(tensor))
        changes.push_back(
            {tensor, values, tensor.grad().defined() ? conversion(tensor.grad()) : Tensor()});
    }
  }
  if (changes.empty()) return;
  std::vector<Tensor> replaced;
  for (const auto& change : changes) replaced.push_back(change[0]);
  const Exclusive exclusive(*this, replaced);
  for (const auto& [tensor, values, grad] : changes) autograd::replace_values(tensor, values, grad);
}

void Module::to(Device device) {
  convert([=](const Tensor& x) { return x.to(device); });
}

static Tensor cast_inexact(const Tensor& x, Device device, DType dtype) {
  if (!is_inexact(dtype))
    fail(ErrorKind::DType, "a module's dtype must be floating or complex, not {}", dtype);
  if (!is_inexact(x.dtype())) return x.to(device);
  check_values_fit(x, dtype);
  return x.to(device, dtype);
}

void Module::to(DType dtype) {
  convert([=](const Tensor& x) { return cast_inexact(x, x.device(), dtype); });
}

void Module::to(Device device, DType dtype) {
  convert([=](const Tensor& x) { return cast_inexact(x, device, dtype); });
}

void Module::requires_grad_(bool requires_grad) {
  for (const Tensor& parameter : parameters()) parameter.requires_grad_(requires_grad);
}

void Module::zero_grad() {
  for (const Tensor& parameter : parameters()) parameter.set_grad({});
}

HookHandle Module::register_forward_hook(ForwardHook hook) {
  if (!hook) fail(ErrorKind::Value, "register_forward_hook: the hook is empty");
  if (!hooks_) hooks_ = std::make_shared<Hooks>();
  return hooks_->add(std::move(hook));
}

HookHandle Module::register_forward_pre_hook(ForwardPreHook hook) {
  if (!hook) fail(ErrorKind::Value, "register_forward_pre_hook: the hook is empty");
  if (!pre_hooks_) pre_hooks_ = std::make_shared<PreHooks>();
  return pre_hooks_->add(std::move(hook));
}

bool Module::has_forward_hooks() const {
  return (hooks_ && !hooks_->snapshot().empty()) || (pre_hooks_ && !pre_hooks_->snapshot().empty());
}

Tensor Module::run_with_hooks(
    std::vector<Tensor> inputs,
    const std::function<Tensor(const std::vector<Tensor>&)>& forward) const {
  for (const auto& hook : pre_hooks_ ? pre_hooks_->snapshot() : PreHooks::Entries()) {
    const std::vector<Tensor> replacements = (*hook)(*this, inputs);
    if (!replacements.empty() && replacements.size() != inputs.size()) {
      fail(ErrorKind::Value, "a forward pre-hook returned {} tensors for {} inputs",
           replacements.size(), inputs.size());
    }
    for (std::size_t i = 0; i < replacements.size(); ++i) {
      if (replacements[i].defined()) inputs[i] = replacements[i];
    }
  }
  return run_forward_hooks(inputs, forward(inputs));
}

Tensor Module::run_forward_hooks(const std::vector<Tensor>& inputs, Tensor output) const {
  if (!hooks_) return output;
  for (const auto& hook : hooks_->snapshot()) {
    if (Tensor replacement = (*hook)(*this, inputs, output); replacement.defined())
      output = std::move(replacement);
  }
  return output;
}

Tensor Layer::operator()(const Tensor& x) const {
  const Running running(*this);
  if (!has_forward_hooks()) return forward(x);
  return run_with_hooks({x}, [&](const auto& in) { return forward(in[0]); });
}

Tensor BinaryLayer::operator()(const Tensor& a, const Tensor& b) const {
  const Running running(*this);
  return run_with_hooks({a, b}, [&](const auto& in) { return forward(in[0], in[1]); });
}

Tensor TernaryLayer::operator()(const Tensor& a, const Tensor& b, const Tensor& c) const {
  const Running running(*this);
  return run_with_hooks({a, b, c}, [&](const auto& in) { return forward(in[0], in[1], in[2]); });
}

SkipInit::SkipInit() : previous_(std::exchange(thread_state().skip_init, true)) {}
SkipInit::~SkipInit() { thread_state().skip_init = previous_; }
bool SkipInit::active() { return thread_state().skip_init; }

EvalMode::EvalMode() : previous_(std::exchange(thread_state().eval_mode, true)) {}
EvalMode::~EvalMode() { thread_state().eval_mode = previous_; }

}  // namespace wick::nn
