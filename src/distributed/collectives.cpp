// Each collective works on a dense copy, in a dtype that every transport has.
#include <wick/distributed.hpp>

#include "distributed/group.hpp"
#include "distributed/world.hpp"

namespace wick::distributed {
namespace {

using kernel::Combination;
using kernel::Transport;

constexpr std::array kOpNames{"sum", "average", "product", "minimum", "maximum"};

Tensor dense_copy(const Tensor& x, DType dtype) {
  const NoGrad no_grad;
  return copy_(allocate(x.shape(), dtype, x.device()), x);
}

StagingBuffer staged_copy(const Tensor& x, DType dtype) {
  return prepare_call([&] { return StagingBuffer(dense_copy(x, dtype)); });
}

StagingBuffer staged_empty(const Shape& shape, const StagingBuffer& like) {
  return prepare_call([&] {
    return StagingBuffer(allocate(shape, like.values().dtype(), like.values().device()));
  });
}

/// Runs `work` on the communication thread once all ranks have reached the same call, and waits for
/// it.
void run_collective(Group& group, const std::string& call, Device device,
                    const std::function<void(Transport&)>& work) {
  prepare_call([] {
    check_cancellation();
    if (thread_state().capture != nullptr)
      fail(ErrorKind::Value, "a graph cannot capture a collective");
  });
  group
      .post([&] {
        group.agree_on(call);
        work(group.transport_for(device));
      })
      .get();
}

/// How the values of one dtype are reduced.
struct Reduction {
  Reduction(DType given, ReduceOp op) : op(op), wire_dtype(given) {
    if (static_cast<std::size_t>(op) >= kOpNames.size())
      fail(ErrorKind::Value, "{} is not the code of a reduction", static_cast<int>(op));
    const bool adds = op == ReduceOp::Sum || op == ReduceOp::Avg;
    if ((op == ReduceOp::Avg && !is_inexact(given)) || (!adds && is_complex(given)) ||
        (given == DType::UInt64 && !adds && op != ReduceOp::Product))
      fail(ErrorKind::DType, "there is no {} of {}", name(), given);
    if (op == ReduceOp::Product) how = Combination::Product;
    if (op == ReduceOp::Min) how = Combination::Min;
    if (op == ReduceOp::Max) how = Combination::Max;
    if (is_inexact(given)) {
      wire_dtype = accumulator_dtype(given);
    } else if (element_size(given) < 4) {
      wire_dtype = DType::Int32;
    } else if (is_unsigned(given)) {
      wire_dtype = DType::Int64;
    }
  }

  [[nodiscard]] const char* name() const { return kOpNames.at(static_cast<std::size_t>(op)); }
  [[nodiscard]] DType number() const { return real_dtype(wire_dtype); }
  [[nodiscard]] int64_t numbers_in(const Tensor& x) const {
    return x.numel() * (is_complex(wire_dtype) ? 2 : 1);
  }
  [[nodiscard]] Tensor finished(const Tensor& total) const {
    return op == ReduceOp::Avg ? div_(total, get_world_size()) : total;
  }

  ReduceOp op;
  DType wire_dtype;
  Combination how = Combination::Sum;
};

void overwrite(const Tensor& x, const Tensor& values) {
  const NoGrad no_grad;
  copy_(detach(x), values);
}

}  // namespace

void all_reduce(const Tensor& x, ReduceOp op) {
  const Op name("all_reduce");
  const Reduction reduction = prepare_call([&] {
    const Reduction checked(x.dtype(), op);
    check_writable(x);
    return checked;
  });
  const std::shared_ptr<Group> group = group_for_call();
  if (!group) return;
  const StagingBuffer parcel = staged_copy(x, reduction.wire_dtype);
  run_collective(*group, text("all_reduce, the {} of {}", reduction.name(), describe(x)),
                 x.device(), [&](Transport& transport) {
                   transport.all_reduce(parcel.data(), reduction.numbers_in(x), reduction.number(),
                                        reduction.how);
                 });
  overwrite(x, reduction.finished(parcel.values()));
}

void broadcast(const Tensor& x, std::int64_t src) {
  const Op name("broadcast");
  const std::shared_ptr<Group> group = group_for_call();
  const bool receives = get_rank() != src;
  const std::string call = prepare_call([&] {
    if (src < 0 || src >= get_world_size())
      fail(ErrorKind::Value, "there is no rank {} among {}", src, get_world_size());
    if (receives) check_writable(x);
    return text("broadcast of {} from rank {}", describe(x), src);
  });
  if (!group) return;
  const StagingBuffer parcel = staged_copy(x, x.dtype());
  run_collective(*group, call, x.device(), [&](Transport& transport) {
    transport.broadcast(parcel.data(), x.nbytes(), static_cast<int>(src));
  });
  if (receives) overwrite(x, parcel.values());
}

Tensor all_gather(const Tensor& x) {
  const Op name("all_gather");
  const std::shared_ptr<Group> group = group_for_call();
  const DType dtype = prepare_call([&] { return x.dtype(); });
  if (!group) return unsqueeze(dense_copy(x, dtype), 0);
  Shape shape = x.shape();
  shape.insert(shape.begin(), get_world_size());
  const StagingBuffer from = staged_copy(x, dtype);
  const StagingBuffer all = staged_empty(shape, from);
  run_collective(*group, "all_gather of " + describe(x), x.device(), [&](Transport& transport) {
    transport.all_gather(all.data(), from.data(), x.nbytes());
  });
  return to(all.values(), x.device());
}

Tensor reduce_scatter(const Tensor& x, ReduceOp op) {
  const Op name("reduce_scatter");
  const Reduction reduction = prepare_call([&] {
    const Reduction checked(x.dtype(), op);
    if (x.dim() == 0 || x.size(0) % get_world_size() != 0) {
      fail(ErrorKind::Shape, "the first dimension of {} cannot be cut into {} equal parts",
           x.shape(), get_world_size());
    }
    return checked;
  });
  const std::shared_ptr<Group> group = group_for_call();
  if (!group) return dense_copy(x, x.dtype());
  Shape shape = x.shape();
  shape[0] /= get_world_size();
  const StagingBuffer from = staged_copy(x, reduction.wire_dtype);
  const StagingBuffer part = staged_empty(shape, from);
  run_collective(*group, text("reduce_scatter, the {} of {}", reduction.name(), describe(x)),
                 x.device(), [&](Transport& transport) {
                   transport.reduce_scatter(part.data(), from.data(),
                                            reduction.numbers_in(part.values()), reduction.number(),
                                            reduction.how);
                 });
  return to(reduction.finished(part.values()), x.device(), x.dtype());
}

void barrier() {
  const Op name("barrier");
  if (const std::shared_ptr<Group> group = group_for_call())
    run_collective(*group, "barrier", Device::cpu(), [](Transport& /*transport*/) {});
}

}  // namespace wick::distributed
