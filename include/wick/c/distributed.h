/* Distributed training. distributed.hpp documents each function. Include wick.h instead of this
 * header. */
#ifndef WICK_C_DISTRIBUTED_H
#define WICK_C_DISTRIBUTED_H

/* `arguments` may name timeout_seconds and share_cores. */
WICK_API wick_error* wick_init_process_group(wick_values arguments);
WICK_API wick_error* wick_destroy_process_group(void);

WICK_API int64_t wick_get_rank(void);
WICK_API int64_t wick_get_world_size(void);
WICK_API int64_t wick_get_local_rank(void);

enum {
  WICK_REDUCE_OP_SUM = 0,
  WICK_REDUCE_OP_AVG = 1,
  WICK_REDUCE_OP_PRODUCT = 2,
  WICK_REDUCE_OP_MIN = 3,
  WICK_REDUCE_OP_MAX = 4
};

WICK_API wick_error* wick_all_reduce(wick_tensor x, int64_t op);
WICK_API wick_error* wick_broadcast(wick_tensor x, int64_t src);
WICK_API wick_error* wick_all_gather(wick_tensor x, wick_tensor* result);
WICK_API wick_error* wick_reduce_scatter(wick_tensor x, int64_t op, wick_tensor* result);
WICK_API wick_error* wick_barrier(void);

/* `arguments` may name bucket_cap_mb. */
WICK_API wick_error* wick_distributed_data_parallel_new(wick_module model, wick_values arguments,
                                                        wick_distributed_data_parallel* parallel);
WICK_API wick_error* wick_distributed_data_parallel_backward(
    wick_distributed_data_parallel parallel, wick_tensor loss, double weight);
WICK_API wick_error* wick_distributed_data_parallel_broadcast_buffers(
    wick_distributed_data_parallel parallel);

#endif
