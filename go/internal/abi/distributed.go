package abi

// #include "arguments.h"
import "C"

// InitProcessGroup joins the other ranks.
func InitProcessGroup(arguments Arguments) error {
	return check(C.wick_init_process_group(arguments.c()))
}

// DestroyProcessGroup leaves the process group.
func DestroyProcessGroup() error { return check(C.wick_destroy_process_group()) }

// Rank returns this process's number.
func Rank() int { return int(C.wick_get_rank()) }

// WorldSize returns the number of ranks.
func WorldSize() int { return int(C.wick_get_world_size()) }

// LocalRank returns this process's number on its host.
func LocalRank() int { return int(C.wick_get_local_rank()) }

// AllReduce combines the ranks' tensors in place.
func AllReduce(x Handle, op int) error {
	return check(C.wick_all_reduce(C.wick_tensor(x), C.int64_t(op)))
}

// Broadcast copies the source rank's tensor to every rank.
func Broadcast(x Handle, source int) error {
	return check(C.wick_broadcast(C.wick_tensor(x), C.int64_t(source)))
}

// AllGather stacks the ranks' tensors.
func AllGather(x Handle) (Handle, error) {
	return made(func(out *C.wick_handle) *C.wick_error {
		return C.wick_all_gather(C.wick_tensor(x), out)
	})
}

// ReduceScatter returns this rank's part of a reduction.
func ReduceScatter(x Handle, op int) (Handle, error) {
	return made(func(out *C.wick_handle) *C.wick_error {
		return C.wick_reduce_scatter(C.wick_tensor(x), C.int64_t(op), out)
	})
}

// Barrier waits for all ranks.
func Barrier() error { return check(C.wick_barrier()) }

// NewDataParallel wraps a module.
func (o *Object) NewDataParallel(arguments Arguments) (*Object, error) {
	return o.derive(func(h C.wick_handle, out *C.wick_handle) *C.wick_error {
		return C.wick_distributed_data_parallel_new(h, arguments.c(), out)
	})
}

// ParallelBackward runs backward, and averages the gradients.
func (o *Object) ParallelBackward(loss Handle, weight float64) error {
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_distributed_data_parallel_backward(h, C.wick_tensor(loss), C.double(weight))
	})
}

// BroadcastBuffers gives each rank the buffers of rank 0.
func (o *Object) BroadcastBuffers() error {
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_distributed_data_parallel_broadcast_buffers(h)
	})
}
