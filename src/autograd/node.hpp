// The graph. Edges point from results back to inputs, and nothing in it holds a tensor that has a
// history, so there are no cycles to leak.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/hook_list.hpp"
#include "tensor/impl.hpp"

namespace wick::autograd {

struct Node;

/// Frees a node without recursion, however long the chain behind it.
void destroy(Node* node);

/// One output of a node.
struct Edge {
  Ref<Node> node;
  std::size_t output = 0;
};

/// A tensor's `grad`.
class Sink {
 public:
  /// What a failed backward has left of the gradient.
  enum class Damage : std::uint8_t {
    None,
    /// It is as it was before that pass, so a retry gives the right sum.
    Missed,
    /// It may hold a part of that pass, and only clearing it helps.
    Partial
  };

  /// What `take_back` needs to know of an `add`.
  struct Receipt {
    /// The number of that change, or 0 if there was none.
    std::uint64_t change = 0;
    bool was_empty = false;
  };

  explicit Sink(Shape strides) : strides_(std::move(strides)) {}

  [[nodiscard]] Tensor get() const;
  /// It also clears any damage.
  void set(Tensor gradient);
  Receipt add(Tensor gradient);
  /// Undoes an `add`, which is possible if that is all that the sink holds.
  bool take_back(const Receipt& receipt);
  [[nodiscard]] Damage damage() const;
  void mark(Damage damage);
  /// A closed sink drops what it is given.
  void set_open(bool open);

 private:
  mutable std::mutex mutex_;
  Tensor gradient_;
  /// The tensor's own stride order, which lets an optimizer walk both as flat arrays.
  Shape strides_;
  std::uint64_t changes_ = 0;
  Damage damage_ = Damage::None;
  bool open_ = true;
};

[[noreturn]] void fail_damaged();

using GradientHooks = HookList<std::function<Tensor(const Tensor&)>>;

/// What the graph knows about one tensor that a node made.
struct Output {
  explicit Output(const Tensor& tensor)
      : shape(tensor.shape()), dtype(tensor.dtype()), device(tensor.device()) {}

  Shape shape;
  DType dtype;
  Device device;
  std::shared_ptr<GradientHooks> hooks;
  std::shared_ptr<Sink> sink;
};

struct Saved {
  Tensor values;
  std::uint64_t version = 0;
  /// For an output of the node that saves it, the edge has a number but no node.
  Edge edge;
  bool is_output = false;
};

using Gradients = std::vector<Tensor>;
/// Which inputs' gradients are wanted.
using Needs = std::vector<bool>;

/// Gives a gradient for each input. It may be in the broadcast shape and the promoted dtype: the
/// engine sums and casts it. An undefined one is zero.
using GradientFunction = std::function<Gradients(const Gradients& grads, const Needs& needs,
                                                 const std::vector<Tensor>& saved)>;

/// Adds the gradient of a node's only input to `total`, in place.
using AddFunction =
    std::function<void(const Tensor& total, const Tensor& grad, const std::vector<Tensor>& saved)>;

/// One recorded op, or a leaf, which has no inputs.
struct Node : RefCounted {
  Node();

  /// The saved tensors, checked for changes. While recording, they have their history back.
  [[nodiscard]] std::vector<Tensor> unpack();
  void release_saved();

  std::string_view name;
  /// Later nodes have higher numbers.
  std::uint64_t sequence;
  /// Inputs that need no gradient have no node.
  std::vector<Edge> inputs;
  std::vector<Output> outputs;
  std::vector<Saved> saved;
  bool released = false;
  /// Empty for an op that has no gradient.
  GradientFunction gradient;
  /// Only for an op that reads a small part of its input. With `gradient` alone, a loop over the
  /// rows of a tensor would fill and add a whole tensor of zeros for each row.
  AddFunction add_gradient;
  /// Only for a view of all of its input: the same view of another tensor, if its strides allow.
  std::function<Tensor(const Tensor&)> same_view;
  Node* next_to_free = nullptr;
};

}  // namespace wick::autograd
