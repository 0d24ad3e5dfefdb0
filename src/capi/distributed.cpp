#include <wick/distributed.hpp>

#include "capi/arguments.hpp"
#include "capi/layers.hpp"
#include "capi/scopes.hpp"
#include "distributed/data_parallel_access.hpp"
#include "distributed/world.hpp"

namespace wick::capi {

using distributed::DistributedDataParallel;
using distributed::ReduceOp;

static std::vector<const Tensor*> places_of_parallel(void* parallel) {
  return detail::DataParallelAccess::places_of(*static_cast<DistributedDataParallel*>(parallel));
}

WICK_HANDLE_KIND(DistributedDataParallel, "DistributedDataParallel", places_of_parallel);

static ReduceOp reduce_op_from(int64_t code) {
  return distributed::prepare_call([&] {
    if (code < WICK_REDUCE_OP_SUM || code > WICK_REDUCE_OP_MAX)
      fail(ErrorKind::Value, "{} is not the code of a reduction", code);
    return static_cast<ReduceOp>(code);
  });
}

/// Looks up a collective's input, so that an invalid handle on one rank is an error on all ranks.
static Tensor collective_input(wick_tensor handle) {
  return distributed::prepare_call([&] { return tensor_at(handle); });
}

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_init_process_group(wick_values arguments) {
  return guard("init_process_group", [&] {
    distributed::InitOptions options;
    bind_arguments(arguments, WICK_OPTION(timeout_seconds), WICK_OPTION(share_cores));
    distributed::init_process_group(options);
  });
}

wick_error* wick_destroy_process_group() { return guard(distributed::destroy_process_group); }

int64_t wick_get_rank() { return distributed::get_rank(); }
int64_t wick_get_world_size() { return distributed::get_world_size(); }
int64_t wick_get_local_rank() { return distributed::get_local_rank(); }

wick_error* wick_all_reduce(wick_tensor x, int64_t op) {
  return guard("all_reduce",
               [&] { distributed::all_reduce(collective_input(x), reduce_op_from(op)); });
}

wick_error* wick_broadcast(wick_tensor x, int64_t src) {
  return guard("broadcast", [&] { distributed::broadcast(collective_input(x), src); });
}

wick_error* wick_all_gather(wick_tensor x, wick_tensor* result) {
  return guard("all_gather", result,
               [&] { return new_tensor(distributed::all_gather(collective_input(x))); });
}

wick_error* wick_reduce_scatter(wick_tensor x, int64_t op, wick_tensor* result) {
  return guard("reduce_scatter", result, [&] {
    return new_tensor(distributed::reduce_scatter(collective_input(x), reduce_op_from(op)));
  });
}

wick_error* wick_barrier() { return guard(distributed::barrier); }

wick_error* wick_distributed_data_parallel_new(wick_module model, wick_values arguments,
                                               wick_distributed_data_parallel* parallel) {
  return guard("DistributedDataParallel", parallel, [&] {
    distributed::DistributedDataParallelOptions options;
    bind_arguments(arguments, WICK_OPTION(bucket_cap_mb));
    return new_handle(
        std::make_shared<DistributedDataParallel>(*object_at<nn::Module>(model), options));
  });
}

wick_error* wick_distributed_data_parallel_backward(wick_distributed_data_parallel parallel,
                                                    wick_tensor loss, double weight) {
  return guard([&] {
    object_at<DistributedDataParallel>(parallel)->backward(collective_input(loss), weight);
  });
}

wick_error* wick_distributed_data_parallel_broadcast_buffers(
    wick_distributed_data_parallel parallel) {
  return guard([&] { object_at<DistributedDataParallel>(parallel)->broadcast_buffers(); });
}
