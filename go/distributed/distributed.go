// Package distributed trains in several processes, its ranks, which mpirun starts. Each function
// that moves tensors is collective: all ranks call it, in the same order, or all get an error.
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

// WithTimeout sets the longest that a rank waits for the others. The default is 30 minutes.
func WithTimeout(longest time.Duration) option.DistributedWithTimeout {
	return option.New[option.DistributedWithTimeout]("timeout_seconds", longest.Seconds())
}

// WithShareCores says whether the number of threads is lowered to this rank's share of its host.
// It is, by default, unless WICK_NUM_THREADS is set.
func WithShareCores(share bool) option.DistributedWithShareCores {
	return option.New[option.DistributedWithShareCores]("share_cores", share)
}

// InitProcessGroup joins the other ranks. A process that is alone is a world of one, and needs no
// MPI. If a launcher has started several that cannot reach each other, that is an error, as is a
// collective before this call.
//
// Options: [WithTimeout], [WithShareCores].
func InitProcessGroup(options ...InitProcessGroupOption) error {
	return core.Pack(option.List(options), nil, abi.InitProcessGroup)
}

// DestroyProcessGroup waits for the others, and leaves. To exit without it tells mpirun that the
// job has failed.
func DestroyProcessGroup() error { return abi.DestroyProcessGroup() }

// Rank returns the number of this process, from 0.
func Rank() int { return abi.Rank() }

// WorldSize returns the number of ranks.
func WorldSize() int { return abi.WorldSize() }

// LocalRank returns the number of this process on its host: the usual choice of a GPU, where a
// rank sees more than one.
func LocalRank() int { return abi.LocalRank() }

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
		// The tensor has failed. A call with none fails on all ranks, which keeps them in step.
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

// AllReduce combines the ranks' tensors in place. Like the other collectives, it records nothing.
func AllReduce(t *wick.Tensor, op ReduceOp) error {
	return with(t, func(x abi.Handle) error { return abi.AllReduce(x, int(op)) })
}

// Broadcast gives each rank's tensor the values of the rank src.
func Broadcast(t *wick.Tensor, src int) error {
	return with(t, func(x abi.Handle) error { return abi.Broadcast(x, src) })
}

// AllGather returns the ranks' tensors, stacked along a new first dimension.
func AllGather(t *wick.Tensor) *wick.Tensor { return derive(t, abi.AllGather) }

// ReduceScatter returns this rank's part of the reduction, which is cut evenly along its first
// dimension.
func ReduceScatter(t *wick.Tensor, op ReduceOp) *wick.Tensor {
	return derive(
		t,
		func(x abi.Handle) (abi.Handle, error) { return abi.ReduceScatter(x, int(op)) },
	)
}

// Barrier waits until all ranks have called it.
func Barrier() error { return abi.Barrier() }

// DataParallel keeps the ranks' copies of a model alike, by averaging their gradients. Call the
// model itself as usual. It belongs to no scope, and one goroutine may use it at a time.
type DataParallel struct{ object *abi.Object }

// WithBucketCapMB sets the megabytes of gradients that travel together. The default is 25.
func WithBucketCapMB(megabytes float64) option.DistributedWithBucketCapMB {
	return option.New[option.DistributedWithBucketCapMB]("bucket_cap_mb", megabytes)
}

// NewDataParallel gives each rank the parameters and buffers of rank 0. Models that differ are an
// error.
//
// Options: [WithBucketCapMB].
func NewDataParallel(model any, options ...DataParallelOption) (*DataParallel, error) {
	var object *abi.Object
	err := nn.Internal(bridge.Key{}).WithModule(model, func(module *abi.Object) (err error) {
		object, err = core.Make(option.List(options), nil, module.NewDataParallel)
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

// Backward is loss.Backward, while each parameter's whole gradient is averaged over the ranks. To
// accumulate, call loss.Backward for all but the last. The weight is this rank's say in the
// average: where the loss is a mean, its count of examples. If it fails on one rank, or that rank's
// loss has failed, it fails on all, and no rank's weights move in a step.
func (p *DataParallel) Backward(loss *wick.Tensor, weight float64) error {
	backward := func(x abi.Handle) error { return p.native().ParallelBackward(x, weight) }
	return abi.NoteBackward(with(loss, backward))
}

// BroadcastBuffers gives each rank the buffers of rank 0, such as running statistics.
func (p *DataParallel) BroadcastBuffers() error { return p.native().BroadcastBuffers() }

// Free ends the wrapper now, and leaves the model as it is.
func (p *DataParallel) Free() { p.native().Free() }
