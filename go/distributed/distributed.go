// Package distributed trains in several processes, called ranks, which mpirun starts. Each function
// that moves tensors is a collective: all ranks must call it, in the same order, or all of them get
// an error.
package distributed

import (
	"time"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/option"
	"example.com/wick/nn"
)

var core = wick.Internal(bridge.Key{})

// WithTimeout sets how long a rank waits for the other ranks. The default is 30 minutes.
func WithTimeout(longest time.Duration) option.DistributedWithTimeout {
	return option.New[option.DistributedWithTimeout]("timeout_seconds", longest.Seconds())
}

// WithShareCores sets whether the number of threads is lowered to this rank's share of its host's
// cores. It is on by default, and has no effect if WICK_NUM_THREADS is set.
func WithShareCores(share bool) option.DistributedWithShareCores {
	return option.New[option.DistributedWithShareCores]("share_cores", share)
}

// InitProcessGroup joins the process group. A lone process has a world size of 1 and needs no MPI.
// If a launcher started several processes, it is an error for them not to reach each other, or to
// call a collective before this function.
//
// Options: [WithTimeout], [WithShareCores].
func InitProcessGroup(options ...InitProcessGroupOption) error {
	return core.Pack(option.List(options), nil, abi.InitProcessGroup)
}

// DestroyProcessGroup waits for the other ranks and leaves the process group. If a process exits
// without calling it, mpirun treats the job as failed.
func DestroyProcessGroup() error { return abi.DestroyProcessGroup() }

// Rank returns the index of this process, from 0.
func Rank() int { return abi.GetRank() }

// WorldSize returns the number of ranks, which is 1 outside a process group.
func WorldSize() int { return max(1, abi.GetWorldSize()) }

// LocalRank returns the index of this process among the ranks on its host. A rank that sees several
// GPUs usually takes the GPU with this index.
func LocalRank() int { return abi.GetLocalRank() }

// ReduceOp is a way to combine the ranks' values.
type ReduceOp int

// The ways to combine values.
const (
	Sum ReduceOp = iota
	Avg
	Product
	Min
	Max
)

func with(t *wick.Tensor, use func(abi.Handle) error) error {
	used := false
	err := core.Lend([]*wick.Tensor{t}, func(handles []abi.Handle) error {
		used = true
		return use(handles[0])
	})
	if !used {
		// The tensor has failed. A call with a null handle fails on every rank, which keeps the
		// ranks in sync.
		_ = use(0)
	}
	return err
}

func derive(t *wick.Tensor, call func(abi.Handle) (abi.Handle, error)) *wick.Tensor {
	var result abi.Handle
	err := with(t, func(x abi.Handle) (err error) {
		result, err = call(x)
		return err
	})
	return core.Wrap(result, err)
}

// AllReduce reduces t over all ranks, in place. Like the other collectives, it records no gradient.
func AllReduce(t *wick.Tensor, op ReduceOp) error {
	return with(t, func(x abi.Handle) error { return abi.AllReduce(x, int(op)) })
}

// Broadcast copies the tensor of rank src into t on every rank.
func Broadcast(t *wick.Tensor, src int) error {
	return with(t, func(x abi.Handle) error { return abi.Broadcast(x, src) })
}

// AllGather returns the ranks' tensors, stacked along a new first dimension.
func AllGather(t *wick.Tensor) *wick.Tensor { return derive(t, abi.AllGather) }

// ReduceScatter reduces t over the ranks, splits the result evenly along its first dimension, and
// returns this rank's part.
func ReduceScatter(t *wick.Tensor, op ReduceOp) *wick.Tensor {
	return derive(
		t,
		func(x abi.Handle) (abi.Handle, error) { return abi.ReduceScatter(x, int(op)) },
	)
}

// Barrier waits until all ranks have called it.
func Barrier() error { return abi.Barrier() }

// DataParallel keeps the ranks' replicas of a model in sync by averaging their gradients. Run the
// forward pass on the model itself, as usual. It belongs to no scope, and only one goroutine may
// use it at a time.
type DataParallel struct{ object *abi.Object }

// WithBucketCapMB sets the size, in megabytes, of a bucket of gradients that are all-reduced
// together. The default is 25.
func WithBucketCapMB(megabytes float64) option.DistributedWithBucketCapMB {
	return option.New[option.DistributedWithBucketCapMB]("bucket_cap_mb", megabytes)
}

// NewDataParallel broadcasts the parameters and buffers of rank 0. It is an error if the ranks'
// models differ in structure.
//
// Options: [WithBucketCapMB].
func NewDataParallel(model any, options ...DataParallelOption) (*DataParallel, error) {
	var object *abi.Object
	err := nn.Internal(bridge.Key{}).WithModule(model, func(module *abi.Object) (err error) {
		object, err = core.MakeFrom(abi.DistributedDataParallelNew, module, option.List(options))
		return err
	})
	if err != nil {
		return nil, err
	}
	return &DataParallel{object}, nil
}

func (p *DataParallel) native() *abi.Object {
	if p == nil {
		return nil
	}
	return p.object
}

// Backward runs loss.Backward, and averages each parameter's whole gradient over the ranks. To
// accumulate gradients, call loss.Backward for all micro-batches but the last. The weight is this
// rank's weight in the average: for a mean loss, its number of examples. If the call or the loss
// fails on one rank, the call fails on all, and an optimizer's Step changes no rank's weights.
func (p *DataParallel) Backward(loss *wick.Tensor, weight float64) error {
	backward := func(x abi.Handle) error { return abi.DistributedDataParallelBackward(p.native(), x, weight) }
	return abi.NoteBackward(with(loss, backward))
}

// BroadcastBuffers gives each rank the buffers of rank 0, such as running statistics.
func (p *DataParallel) BroadcastBuffers() error {
	return abi.DistributedDataParallelBroadcastBuffers(p.native())
}

// Free releases the wrapper immediately, and leaves the model unchanged.
func (p *DataParallel) Free() { p.native().Free() }
