#pragma once

#include <wick/tensor.hpp>

#include <functional>
#include <span>
#include <vector>

namespace wick::optim {

/// Calls `body` with each run of consecutive items whose tensors share a dtype and a GPU, for one
/// multi-tensor kernel launch. The CPU gains nothing from batching, so there each run has one item.
template <class Item, class TensorOf, class Body>
void for_each_run(const std::vector<Item>& items, const TensorOf& tensor_of, const Body& body) {
  for (auto first = items.begin(); first != items.end();) {
    const Tensor& leader = std::invoke(tensor_of, *first);
    const auto joins = [&](const Tensor& x) {
      return !x.device().is_cpu() && x.device() == leader.device() && x.dtype() == leader.dtype();
    };
    auto last = first + 1;
    while (last != items.end() && joins(std::invoke(tensor_of, *last))) ++last;
    body(std::span<const Item>(first, last));
    first = last;
  }
}

}  // namespace wick::optim
