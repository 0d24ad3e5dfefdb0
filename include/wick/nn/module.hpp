#pragma once

#include <wick/hook.hpp>
#include <wick/quantization.hpp>
#include <wick/state_dict.hpp>
#include <wick/tensor.hpp>

#include <atomic>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace wick::detail {
struct Fusion;
struct MembersAccess;
struct Parametrization;
class Quantizer;
}  // namespace wick::detail

namespace wick::nn {

class Module;

/// Collects a module's parameters, buffers and submodules by name. Undefined tensors are skipped.
class WICK_API Members : detail::Pinned {
 public:
  /// Registers a submodule. With an empty name, its members get no prefix in the parent.
  void operator()(std::string_view name, Module& module);
  /// Registers a submodule by its pointer, which `deep_copy` can replace. A null one is skipped.
  template <std::derived_from<Module> M>
  void operator()(std::string_view name, std::shared_ptr<M>& module) {
    if (!module || marks_uses_) return;
    const auto repoint = [&module](const std::shared_ptr<Module>& other) {
      module = std::dynamic_pointer_cast<M>(other);
    };
    add({std::string(name), module.get(), {}, false, nullptr, repoint});
  }
  void operator()(std::string_view name, Tensor& parameter);
  /// Registers a parameter that `forward` reads only through `Module::effective`, so that
  /// `weight_norm` and `spectral_norm` can apply to it.
  void parametrizable(std::string_view name, Tensor& parameter);
  /// Registers a buffer: state that is saved but not trained, such as a running mean.
  void buffer(std::string_view name, Tensor& buffer);

 private:
  friend class Module;
  friend class Running;
  friend struct detail::MembersAccess;

  struct Member {
    std::string name;
    Module* module;
    Tensor tensor;
    bool is_buffer;
    /// The module's data member that holds the tensor.
    Tensor* slot = nullptr;
    /// If the submodule was registered by its pointer, this assigns that pointer.
    std::function<void(const std::shared_ptr<Module>&)> repoint = {};
    bool is_parametrizable = false;
  };

  Members() = default;
  void add(Member member);
  void add_tensor(std::string_view name, Tensor& tensor, bool is_buffer);

  /// If set, each tensor is only marked as in use, and no members are collected.
  bool marks_uses_ = false;
  std::vector<Member> members_;
  std::unordered_set<std::string> names_;
};

struct LoadStateDictOptions {
  /// Makes a missing or an unexpected key an error.
  bool strict = true;
  /// Adopts each tensor's storage, dtype and device instead of copying its values. It is an error
  /// while the module is running.
  bool assign = false;
};

struct LoadStateDictResult {
  std::vector<std::string> missing_keys;
  std::vector<std::string> unexpected_keys;
};

/// The numbers of parameter elements. A tied weight counts once.
struct ParameterCounts {
  [[nodiscard]] std::int64_t total() const { return trainable + frozen; }

  std::int64_t trainable = 0;
  std::int64_t frozen = 0;
};

/// Receives a module's inputs and output. If it returns a defined tensor, that replaces the output.
using ForwardHook =
    std::function<Tensor(const Module&, const std::vector<Tensor>& inputs, const Tensor& output)>;

/// Receives a module's inputs before `forward`. It returns nothing, or a replacement for each
/// input, where an undefined tensor keeps that input.
using ForwardPreHook =
    std::function<std::vector<Tensor>(const Module&, const std::vector<Tensor>& inputs)>;

/// The base class of network modules, whose `forward` may have any signature. Modules can be moved,
/// and only `deep_copy` copies them. A frozen module in eval mode may run on any number of threads
/// at once. While it runs, calls that would replace its tensors throw: `to`, `quantize`,
/// `set_parameter`, and `load_state_dict` with `assign`.
class WICK_API Module {
 public:
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  /// Override it to register each parameter, buffer and submodule. It must not modify the module.
  virtual void members(Members& /*member*/) {}

  /// Returns each parameter once, even if it is tied under several names.
  [[nodiscard]] std::vector<Tensor> parameters() const;
  [[nodiscard]] StateDict named_parameters() const;
  [[nodiscard]] std::vector<Tensor> buffers() const;
  [[nodiscard]] StateDict named_buffers() const;

  /// Looks up a parameter by any of its dotted names.
  [[nodiscard]] Tensor get_parameter(std::string_view name) const;
  /// Replaces a parameter with a leaf tensor of the same shape, which is how to tie two weights. An
  /// optimizer that was created earlier keeps the old parameter.
  void set_parameter(std::string_view name, const Tensor& parameter);

  /// Looks up a submodule by its dotted name, such as "encoder.layer.0". Use `dynamic_cast` to get
  /// its own type.
  [[nodiscard]] Module& get_submodule(std::string_view name);
  [[nodiscard]] const Module& get_submodule(std::string_view name) const;

  [[nodiscard]] ParameterCounts count_parameters() const;
  /// A table of the layers and their parameter counts, to print.
  [[nodiscard]] std::string summary() const;

  /// Returns detached views of the parameters and buffers. A tied weight appears under each name.
  [[nodiscard]] StateDict state_dict() const;
  /// Loads parameters and buffers. Each parameter keeps its identity, so existing optimizers stay
  /// valid. If it throws, nothing changes.
  LoadStateDictResult load_state_dict(const StateDict& state,
                                      const LoadStateDictOptions& options = {});

  /// Polyak averaging, for a target network or an exponential moving average of weights. Each
  /// floating-point tensor becomes `(1 - share) * own + share * state`, and other tensors are
  /// copied. The keys must match.
  void blend_state_dict(const StateDict& state, double share);

  /// Whether the module is in training mode. It is always false under an `EvalMode` guard.
  [[nodiscard]] bool training() const;
  void train(bool training = true);
  void eval() { train(false); }

  /// Moves or casts the parameters and buffers. Each parameter keeps its identity. A dtype applies
  /// only to floating-point and complex tensors.
  void to(Device device);
  void to(DType dtype);
  void to(Device device, DType dtype);

  /// Quantizes weights, which become buffers and can no longer be trained. With int8, each `Linear`
  /// gets two vectors of scales. With a block format, each `Linear` and `Embedding` takes its
  /// `fitting_format`, and the remaining floats become float32. Layers that are already
  /// quantized stay unchanged.
  void quantize(Quantization kind = DType::Int8);

  /// Freezes or unfreezes all parameters.
  void requires_grad_(bool requires_grad = true);
  void zero_grad();

  /// Registers a hook that runs after `forward`. `Sequential` does not fuse a layer that has one.
  HookHandle register_forward_hook(ForwardHook hook);
  /// Registers a hook that runs before `forward`. It too keeps a layer from being fused.
  HookHandle register_forward_pre_hook(ForwardPreHook hook);
  /// Whether the module has a hook of either kind.
  [[nodiscard]] bool has_forward_hooks() const;

 protected:
  Module() = default;
  /// It is for `deep_copy`. A plain copy shares its tensors, so using it while the original exists
  /// is an error.
  Module(const Module& other);
  Module(Module&&) noexcept = default;
  Module& operator=(Module&&) noexcept = default;

  /// Calls `forward` on the inputs, between the hooks of both kinds. `Layer` does so automatically.
  /// To support hooks in another kind of module, call it in `operator()`.
  [[nodiscard]] Tensor run_with_hooks(
      std::vector<Tensor> inputs,
      const std::function<Tensor(const std::vector<Tensor>&)>& forward) const;
  /// Runs only the hooks that follow `forward`.
  [[nodiscard]] Tensor run_forward_hooks(const std::vector<Tensor>& inputs, Tensor output) const;

  /// The value to compute with, for the parameter that `Members::parametrizable` has under that
  /// name: the parameter itself, or what its weight norm or spectral norm makes of it.
  [[nodiscard]] Tensor effective(std::string_view name, const Tensor& parameter) const;

 private:
  friend class Running;
  friend struct detail::MembersAccess;
  struct Hooks;
  struct PreHooks;
  class Exclusive;

  /// Counts the calls in progress. It is negative while the module's tensors are being replaced.
  struct Calls {
    Calls() = default;
    Calls(Calls&& /*other*/) noexcept {}
    Calls& operator=(Calls&& /*other*/) noexcept { return *this; }
    ~Calls() = default;

    std::atomic<int> count = 0;
  };

  /// Quantizes this module's own weights, without those of its submodules.
  virtual void quantize_own(detail::Quantizer& /*quantizer*/) {}

  void check_not_plain_copy() const;
  /// Calls `members`, and adds the tensors of the parametrizations.
  void list_members(Members& own);
  /// Lists this module and all its descendants, each followed by its tensors, under dotted names.
  [[nodiscard]] std::vector<Members::Member> tree() const;
  void add_tree(const std::string& prefix, std::vector<const Module*>& path,
                std::vector<Members::Member>& tree) const;
  [[nodiscard]] Members::Member parameter_named(std::string_view name) const;
  [[nodiscard]] StateDict distinct_tensors(bool buffers) const;
  void convert(const std::function<Tensor(const Tensor&)>& conversion);

  bool training_ = true;
  std::shared_ptr<Hooks> hooks_;
  std::shared_ptr<PreHooks> pre_hooks_;
  std::vector<std::shared_ptr<detail::Parametrization>> parametrizations_;
  mutable Calls calls_;
  /// A plain copy watches its original's lifetime. Copying cannot simply fail, because a growing
  /// `std::vector` copies the modules whose move may throw, and then destroys the originals.
  std::shared_ptr<void> lifetime_ = std::make_shared<char>();
  std::weak_ptr<void> original_lifetime_;
};

/// Marks a module as running until the guard is destroyed, so that no thread can free the tensors
/// that it reads. Built-in layers and `operator()` create one automatically. Create one in a custom
/// `forward` that reads the module's tensors directly.
class WICK_API Running : detail::Pinned {
 public:
  [[nodiscard]] explicit Running(const Module& module);
  ~Running();

 private:
  std::atomic<int>& count_;
  std::size_t earlier_uses_;
};

/// A module from one tensor to one tensor.
class WICK_API Layer : public Module {
 public:
  [[nodiscard]] virtual Tensor forward(const Tensor& x) const = 0;

  /// Calls `forward`, and the hooks before and after it.
  [[nodiscard]] Tensor operator()(const Tensor& x) const;
};

/// A module from two tensors to one, as most losses are.
class WICK_API BinaryLayer : public Module {
 public:
  [[nodiscard]] virtual Tensor forward(const Tensor& a, const Tensor& b) const = 0;

  /// Calls `forward`, and the hooks before and after it.
  [[nodiscard]] Tensor operator()(const Tensor& a, const Tensor& b) const;
};

/// A module from three tensors to one.
class WICK_API TernaryLayer : public Module {
 public:
  [[nodiscard]] virtual Tensor forward(const Tensor& a, const Tensor& b, const Tensor& c) const = 0;

  /// Calls `forward`, and the hooks before and after it.
  [[nodiscard]] Tensor operator()(const Tensor& a, const Tensor& b, const Tensor& c) const;
};

/// While the guard exists, layers constructed on this thread leave their parameters uninitialised,
/// for `load_state_dict` to fill or replace. They touch no memory and draw no random numbers.
class WICK_API SkipInit : detail::Pinned {
 public:
  [[nodiscard]] SkipInit();
  ~SkipInit();

  /// Whether this thread is under a `SkipInit` guard, for custom layers to check.
  [[nodiscard]] static bool active();

 private:
  bool previous_;
};

/// Puts every module in eval mode on this thread until the guard is destroyed. It modifies no
/// module, so other threads may keep training the same one.
class WICK_API EvalMode : detail::Pinned {
 public:
  [[nodiscard]] EvalMode();
  ~EvalMode();

 private:
  bool previous_;
};

}  // namespace wick::nn
