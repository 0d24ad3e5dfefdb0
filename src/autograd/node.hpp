// The autograd graph. Edges point from results back to inputs. No node holds a tensor that has a
// history, so there are no reference cycles to leak.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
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

/// A row-sparse gradient of a matrix with `height` rows. It is zero except in the rows at
/// `indices`, and the `values` of a repeated index add up.
struct Rows {
  std::int64_t height = 0;
  Tensor indices;
  Tensor values;
};

/// Holds a tensor's `grad` and accumulates into it, as PyTorch's AccumulateGrad does.
///
/// While only sparse lookups have added to it, it holds rows. `get` then makes a dense mirror of
/// them, which it keeps up to date. A write to the mirror makes that the gradient.
class Sink {
 public:
  /// The state that a failed backward has left the gradient in.
  enum class Damage : std::uint8_t {
    None,
    /// It is as it was before that pass, so a retry gives the right sum.
    Missed,
    /// It may hold a part of that pass, and only clearing it helps.
    Partial
  };

  /// What `take_back` needs to know of an `add`.
  struct Receipt {
    /// The sink's change counter after the `add`, or 0 if nothing was added.
    std::uint64_t change = 0;
    bool was_empty = false;
  };

  explicit Sink(Shape strides) : strides_(std::move(strides)) {}

  [[nodiscard]] Tensor get();
  /// Like `get`, but it makes no mirror.
  [[nodiscard]] Tensor held() const;
  /// Returns the rows, which are distinct and ascend, if the gradient is row-sparse.
  [[nodiscard]] std::optional<Rows> rows();
  /// Call it after changing the values of `rows` in place.
  void rows_changed();
  /// Leaves a row-sparse gradient with no rows, and clears any damage. It returns false, and does
  /// nothing, for any other gradient.
  bool clear_rows();
  /// Replaces the gradient, and clears any damage.
  void set(Tensor gradient);
  Receipt add(Tensor gradient);
  Receipt add(std::vector<Rows> parts);
  /// Undoes an `add`, and says whether it could. It can only if that `add` is all the sink holds.
  bool take_back(const Receipt& receipt);
  [[nodiscard]] Damage damage() const;
  void mark(Damage damage);
  /// A closed sink drops what it is given.
  void set_open(bool open);

 private:
  // These need the lock to be held.
  void adopt_written_mirror();
  void make_mirror();
  void update_mirror(const Rows& rows);
  Receipt count_addition(bool was_empty);

  mutable std::mutex mutex_;
  /// The dense gradient, or the mirror of `rows_`.
  Tensor gradient_;
  std::optional<Rows> rows_;
  /// The version counter of the mirror after the sink last wrote to it.
  std::uint64_t mirror_version_ = 0;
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
  /// The storage's version counter when the tensor was saved.
  std::uint64_t version = 0;
  /// If the node saves its own output, the edge has the output's number but no node, to avoid a
  /// cycle.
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

/// Gives the gradient of a node's only input as rows.
using RowsFunction = std::function<Rows(const Tensor& grad, const std::vector<Tensor>& saved)>;

/// One recorded op, or a leaf, which has no inputs.
struct Node : RefCounted {
  Node();

  /// Returns the saved tensors, and throws if a version counter shows an in-place change to one.
  /// While recording, they get their history back, for gradients of higher order.
  [[nodiscard]] std::vector<Tensor> unpack();
  void release_saved();

  std::string_view name;
  /// Later nodes have higher numbers, so sorting by this gives a topological order.
  std::uint64_t sequence;
  /// Inputs that need no gradient have no node.
  std::vector<Edge> inputs;
  std::vector<Output> outputs;
  std::vector<Saved> saved;
  bool released = false;
  /// If set, an output that the loss does not use has an undefined gradient, and not zeros.
  bool takes_undefined = false;
  /// This is empty for an op that has no gradient.
  GradientFunction gradient;
  /// This is set only for an op that reads a small part of its input. With `gradient` alone, a loop
  /// over the rows of a tensor would fill and add a whole tensor of zeros for each row.
  AddFunction add_gradient;
  /// This is set only for a sparse lookup. The engine uses it where the gradient can stay sparse.
  RowsFunction rows_gradient;
  /// This is set only for a view of all of its input. It takes the same view of another tensor, if
  /// that one's strides allow it.
  std::function<Tensor(const Tensor&)> same_view;
  Node* next_to_free = nullptr;
};

}  // namespace wick::autograd
