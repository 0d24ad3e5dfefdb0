#include <algorithm>

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

Tensor declared_element(const ValueInfo& info) {
  Shape shape;
  for (const Dimension& dim : info.shape.value_or(std::vector<Dimension>()))
    shape.push_back(std::max<int64_t>(dim.size, 0));
  return zeros({}, {info.dtype, Device::cpu()}).expand(shape);
}

/// The loop-carried values of a Loop or a Scan, and the scan outputs that it has collected so far.
class LoopState {
 public:
  LoopState(const Call& c, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) carried_.push_back(c.value(i));
    lists_.resize(std::max(c.outputs(), carried_.size()) - carried_.size());
  }

  /// The body's inputs are `before`, the loop-carried values, and `after`. Its first `skipped`
  /// outputs precede the carried values.
  Values run(const Call& c, Values before, const Values& after, std::size_t skipped) {
    std::ranges::move(carried_, std::back_inserter(before));
    before.insert(before.end(), after.begin(), after.end());
    Values results = c.run("body", std::move(before));
    if (results.size() < skipped + carried_.size() + lists_.size())
      fail(ErrorKind::Format, "its body gives only {} values", results.size());
    for (Value& value : carried_) value = std::move(results[skipped++]);
    for (std::vector<Tensor>& list : lists_) list.push_back(results[skipped++].as_tensor());
    return results;
  }

  /// A list is stacked along its axis, and backward if its direction is 1. The defaults are 0.
  Values finish(const Shape& axes = {}, const Shape& directions = {}) && {
    for (std::size_t i = 0; i < lists_.size(); ++i) {
      std::vector<Tensor>& list = lists_[i];
      if (entry(directions, i) != 0) std::ranges::reverse(list);
      carried_.emplace_back(stack(on_one_device(list), entry(axes, i)));
    }
    return std::move(carried_);
  }

  /// The result of no rounds, whose lists are empty. As in ONNX Runtime, their elements have the
  /// declared shape, with 0 for each size that is not fixed. Where the file declares none, one
  /// trial round on `before` and `after` stands in for shape inference.
  Values finish_empty(const Call& c, const Values& before, const Values& after, std::size_t skipped,
                      const Shape& axes = {}) && {
    const auto& declared = c.attribute<std::shared_ptr<Graph>>("body")->declared_outputs;
    const std::size_t first = skipped + carried_.size();
    if (declared.size() < first + lists_.size())
      fail(ErrorKind::Format, "its body gives only {} values", declared.size());
    const auto infos = std::span(declared).subspan(first, lists_.size());
    LoopState trial = *this;
    try {
      if (std::ranges::any_of(infos, [](const ValueInfo& info) { return !info.shape; }))
        trial.run(c, before, after, skipped);
    } catch (const Error& error) {
      // A body may well fail on inputs that it was never meant to see.
      if (error.kind() == ErrorKind::Memory || error.kind() == ErrorKind::Cancelled) throw;
    }
    for (std::size_t i = 0; i < infos.size(); ++i) {
      const bool is_tried = !infos[i].shape && !trial.lists_[i].empty();
      const Tensor element = is_tried ? trial.lists_[i][0] : declared_element(infos[i]);
      carried_.emplace_back(element.unsqueeze(0).narrow(0, 0, 0).movedim(0, entry(axes, i)));
    }
    return std::move(carried_);
  }

  static int64_t entry(const Shape& list, std::size_t i) { return i < list.size() ? list[i] : 0; }

 private:
  Values carried_;
  std::vector<std::vector<Tensor>> lists_;
};

bool holds(const Value& condition) { return condition.as_tensor().item<bool>(); }

Values branch(const Call& c) {
  return c.run(holds(c.value(0)) ? "then_branch" : "else_branch", {});
}

Values loop(const Call& c) {
  const TensorOptions on_cpu{.device = Device::cpu()};
  const int64_t most = c.integer_or(0, INT64_MAX);
  Value condition = c.has(1) ? c.value(1) : tensor(true, on_cpu);
  LoopState rounds(c, 2, c.size());
  if (most <= 0 || !holds(condition))
    return std::move(rounds).finish_empty(c, {tensor(0, on_cpu), condition}, {}, 1);
  for (int64_t i = 0; i < most && holds(condition); ++i) {
    Values results = rounds.run(c, {tensor(i, on_cpu), condition}, {}, 1);
    // As in ONNX Runtime, the body can end a loop that was given no condition too.
    condition = std::move(results[0]);
  }
  return std::move(rounds).finish();
}

Values scan(const Call& c) {
  const auto count = static_cast<std::size_t>(
      positive(c.attribute<int64_t>("num_scan_inputs"), "num_scan_inputs"));
  if (count > c.size()) fail(ErrorKind::Format, "it has fewer inputs than num_scan_inputs");
  std::vector<Tensor> sequences;
  for (std::size_t i = 0; i < count; ++i) {
    const Tensor x =
        c[c.size() - count + i].movedim(LoopState::entry(c.list("scan_input_axes"), i), 0);
    sequences.push_back(LoopState::entry(c.list("scan_input_directions"), i) != 0 ? flip(x, 0) : x);
    check_count(x.size(0), sequences[0].size(0), "each sequence");
  }
  LoopState rounds(c, 0, c.size() - count);
  if (sequences[0].size(0) == 0) {
    Values blanks;
    for (const Tensor& x : sequences)
      blanks.emplace_back(zeros(sizes_of(x, 1, x.dim()), {x.dtype(), x.device()}));
    return std::move(rounds).finish_empty(c, {}, blanks, 0, c.list("scan_output_axes"));
  }
  for (int64_t i = 0; i < sequences[0].size(0); ++i) {
    Values elements;
    for (const Tensor& sequence : sequences) elements.emplace_back(sequence[i]);
    rounds.run(c, {}, elements, 0);
  }
  return std::move(rounds).finish(c.list("scan_output_axes"), c.list("scan_output_directions"));
}

}  // namespace

Operators control_operators() {
  return {
      {"If", 1, "then_branch else_branch", branch},
      {"Loop", kAnyNumber, "body", loop},
      {"Scan", kAnyNumber,
       "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
       "scan_output_directions",
       scan},
  };
}

}  // namespace wick::onnx
