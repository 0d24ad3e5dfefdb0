#pragma once

#include <wick/hook.hpp>
#include <wick/state_dict.hpp>
#include <wick/tensor.hpp>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace wick::detail {
struct Fusion;
}

namespace wick::nn {

class Module;

/// Takes down a module's parts and their names. An undefined tensor is left out.
class WICK_API Members : detail::Pinned {
 public:
  /// With an empty name, the module's members count as this one's own.
  void operator()(std::string_view name, Module& module);
  void operator()(std::string_view name, Tensor& parameter);
  /// State that is saved but not trained, such as a running mean.
  void buffer(std::string_view name, Tensor& buffer);

 private:
  friend class Module;
  friend class Running;

  struct Member {
    std::string name;
    Module* module;
    Tensor tensor;
    bool is_buffer;
    /// Where the module holds the tensor.
    Tensor* slot = nullptr;
  };

  Members() = default;
  void add(Member member);
  void add_tensor(std::string_view name, Tensor& tensor, bool is_buffer);

  /// Whether it only marks each tensor as in use, and lists nothing.
  bool marks_uses_ = false;
  std::vector<Member> members_;
  std::unordered_set<std::string> names_;
};

struct LoadStateDictOptions {
  /// Makes a missing or an unexpected name an error.
  bool strict = true;
  /// Adopts each tensor's storage, dtype and device, where the default is to copy its values. It is
  /// an error while the module is running.
  bool assign = false;
};

struct LoadStateDictResult {
  std::vector<std::string> missing_keys;
  std::vector<std::string> unexpected_keys;
};

/// In elements. A tied weight counts once.
struct ParameterCounts {
  [[nodiscard]] std::int64_t total() const { return trainable + frozen; }

  std::int64_t trainable = 0;
  std::int64_t frozen = 0;
};

/// Sees a module's inputs and output. A defined result replaces the output.
using ForwardHook =
    std::function<Tensor(const Module&, const std::vector<Tensor>& inputs, const Tensor& output)>;

/// A part of a network, with a `forward` of any signature. Modules move and do not copy. Frozen and
/// in eval mode, one may run on any number of threads at once. While it runs, what would replace
/// its tensors is an error: `to`, `quantize`, `set_parameter` and a load with `assign`.
class WICK_API Module {
 public:
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  /// Names each parameter, buffer and submodule. It must change nothing.
  virtual void members(Members& /*member*/) {}

  /// Each parameter once, however many names it has.
  [[nodiscard]] std::vector<Tensor> parameters() const;
  [[nodiscard]] StateDict named_parameters() const;
  [[nodiscard]] std::vector<Tensor> buffers() const;
  [[nodiscard]] StateDict named_buffers() const;

  /// By any of its dotted names.
  [[nodiscard]] Tensor get_parameter(std::string_view name) const;
  /// Puts a leaf of the same shape in the place of a parameter, which ties two weights. An
  /// optimizer that was made earlier keeps the old one.
  void set_parameter(std::string_view name, const Tensor& parameter);

  [[nodiscard]] ParameterCounts count_parameters() const;
  /// A table of the layers and their parameter counts, to print.
  [[nodiscard]] std::string summary() const;

  /// Detached views of the parameters and buffers, under all their names.
  [[nodiscard]] StateDict state_dict() const;
  /// Each parameter keeps its identity, so optimizers stay valid. An error changes nothing.
  LoadStateDictResult load_state_dict(const StateDict& state,
                                      const LoadStateDictOptions& options = {});

  /// Moves each floating tensor `share` of the way to the one in `state`, and copies the others,
  /// as a target network or a moving average of weights does. The names must match.
  void blend_state_dict(const StateDict& state, double share);

  /// False under an `EvalMode`, whatever `train` has set.
  [[nodiscard]] bool training() const;
  void train(bool training = true);
  void eval() { train(false); }

  /// Each parameter keeps its identity. A dtype applies to floating and complex tensors only.
  void to(Device device);
  void to(DType dtype);
  void to(Device device, DType dtype);

  /// Turns the weight of each `Linear` into int8 and two vectors of scales, for inference. They are
  /// buffers, and can no longer be trained. A layer that is done already stays as it is.
  void quantize(DType dtype = DType::Int8);

  /// Freezes or thaws all parameters.
  void requires_grad_(bool requires_grad = true);
  void zero_grad();

  /// While a layer has a hook, `Sequential` does not fuse it.
  HookHandle register_forward_hook(ForwardHook hook);
  [[nodiscard]] bool has_forward_hooks() const;

 protected:
  Module() = default;
  Module(Module&&) noexcept = default;
  Module& operator=(Module&&) noexcept = default;

  /// `Layer` calls this by itself. Another module passes its result through it to honour hooks.
  [[nodiscard]] Tensor run_forward_hooks(const std::vector<Tensor>& inputs, Tensor output) const;

 private:
  friend class Running;
  struct Hooks;
  class Exclusive;

  /// The calls that are under way. It is negative while the module's tensors are being replaced.
  struct Calls {
    Calls() = default;
    Calls(Calls&& /*other*/) noexcept {}
    Calls& operator=(Calls&& /*other*/) noexcept { return *this; }
    ~Calls() = default;

    std::atomic<int> count = 0;
  };

  /// What `quantize` does to this module itself, and not to those below it.
  virtual void quantize_own() {}

  /// This module and all below it, each followed by its tensors, under dotted names.
  [[nodiscard]] std::vector<Members::Member> tree() const;
  void add_tree(const std::string& prefix, std::vector<const Module*>& path,
                std::vector<Members::Member>& tree) const;
  [[nodiscard]] Members::Member parameter_named(std::string_view name) const;
  [[nodiscard]] StateDict distinct_tensors(bool buffers) const;
  void convert(const std::function<Tensor(const Tensor&)>& conversion);

  bool training_ = true;
  std::shared_ptr<Hooks> hooks_;
  mutable Calls calls_;
};

/// While it lives, the module counts as running, so no thread can free the tensors that it reads.
/// Built-in layers and `operator()` make one by themselves. Put one in a `forward` of your own that
/// reads the module's tensors directly.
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

  /// `forward`, then the hooks.
  [[nodiscard]] Tensor operator()(const Tensor& x) const;
};

/// A module from two tensors to one, as most losses are.
class WICK_API BinaryLayer : public Module {
 public:
  [[nodiscard]] virtual Tensor forward(const Tensor& a, const Tensor& b) const = 0;

  /// `forward`, then the hooks.
  [[nodiscard]] Tensor operator()(const Tensor& a, const Tensor& b) const;
};

/// A module from three tensors to one.
class WICK_API TernaryLayer : public Module {
 public:
  [[nodiscard]] virtual Tensor forward(const Tensor& a, const Tensor& b, const Tensor& c) const = 0;

  /// `forward`, then the hooks.
  [[nodiscard]] Tensor operator()(const Tensor& a, const Tensor& b, const Tensor& c) const;
};

/// While it lives, the layers that this thread builds leave their parameters unset, for
/// `load_state_dict` to fill or replace. That touches no memory and draws no random numbers.
class WICK_API SkipInit : detail::Pinned {
 public:
  [[nodiscard]] SkipInit();
  ~SkipInit();

  /// For layers of your own.
  [[nodiscard]] static bool active();

 private:
  bool previous_;
};

/// While it lives, every module is in eval mode on this thread. It changes no module, so other
/// threads may go on training the same one.
class WICK_API EvalMode : detail::Pinned {
 public:
  [[nodiscard]] EvalMode();
  ~EvalMode();

 private:
  bool previous_;
};

}  // namespace wick::nn
