package wick

import (
	"errors"
	"runtime"
	"sync/atomic"
	"unsafe"

	"example.com/wick/internal/abi"
)

// Tensor is an n-dimensional array. If the op that should have produced it failed, it is a failed
// tensor, which carries that op's error. Any number of goroutines may read a tensor at once.
type Tensor struct {
	failure *Error
	// The handle, or the constant freed. Its Scoped bit is cleared once it has been left to the
	// garbage collector.
	state uint64
	// It is nil while a scope owns the handle.
	owner *abi.Owner
}

// No handle has this value, because generations start from 1.
const freed = 1

func (t *Tensor) handle() abi.Handle { return abi.Handle(atomic.LoadUint64(&t.state)) }

// wrap returns the tensor for the outcome of a call. The handle 0 gives nil.
func wrap(handle abi.Handle, err error) *Tensor {
	if err != nil {
		return Failed(err)
	}
	if handle == 0 {
		return nil
	}
	t := &Tensor{state: uint64(handle)}
	if !handle.Scoped() {
		t.owner = abi.NewOwner(handle)
	}
	return t
}

func wrapAll(handles []abi.Handle) []*Tensor {
	tensors := make([]*Tensor, len(handles))
	for i, handle := range handles {
		tensors[i] = wrap(handle, nil)
	}
	return tensors
}

func (t *Tensor) leaveToCollector() {
	handle := t.handle()
	unscoped := handle.Unscoped()
	if handle != unscoped &&
		atomic.CompareAndSwapUint64(&t.state, uint64(handle), uint64(unscoped)) {
		t.owner = abi.NewOwner(handle)
	}
}

// Failed returns a failed tensor that carries err down a chain, for use in a custom Forward.
func Failed(err error) *Tensor {
	if err == nil {
		err = abi.Fail(ErrValue, "Failed: the error is nil")
	}
	failure, ours := err.(*Error) //nolint:errorlint // One that wraps ours must keep its own words.
	if !ours {
		failure = abi.Fail(err, "%v", err)
	} else if abi.Seen(failure) {
		// The error is copied so that it counts as unread again.
		failure = &Error{
			Kind:    failure.Kind,
			Message: failure.Message,
			File:    failure.File,
			Line:    failure.Line,
		}
	}
	abi.NoteFailure(failure)
	return &Tensor{failure: failure}
}

// native returns the handle, which is valid while t is kept alive. A nil tensor gives 0.
func (t *Tensor) native() (abi.Handle, *Error) {
	if t == nil {
		return 0, nil
	}
	handle := t.handle()
	if handle == freed {
		return 0, abi.Fail(ErrFreed, "the tensor has been freed by Free")
	}
	return handle, t.failure
}

// do calls use with the handle, unless t has failed.
func (t *Tensor) do(use func(abi.Handle) error) error {
	defer runtime.KeepAlive(t)
	handle, failure := t.native()
	if failure != nil {
		return abi.See(failure)
	}
	return use(handle)
}

// derive returns the tensor that a call makes from t.
func (t *Tensor) derive(call func(abi.Handle) (abi.Handle, error)) *Tensor {
	defer runtime.KeepAlive(t)
	handle, failure := t.native()
	if failure != nil {
		return Failed(failure)
	}
	return wrap(call(handle))
}

// lend calls use with the handles of the tensors, unless one has failed.
func lend(tensors []*Tensor, use func([]abi.Handle) error) error {
	defer runtime.KeepAlive(tensors)
	handles := make([]abi.Handle, len(tensors))
	for i, t := range tensors {
		var failure *Error
		if handles[i], failure = t.native(); failure != nil {
			return abi.See(failure)
		}
	}
	return use(handles)
}

// Err returns why t cannot be used: the first error in its chain of ops, or that t is nil or freed.
func (t *Tensor) Err() error {
	var info abi.CTensorInfo
	return t.describe(&info)
}

// Result ends a chain of ops by returning either t or its error.
func (t *Tensor) Result() (*Tensor, error) {
	if err := t.Err(); err != nil {
		return nil, err
	}
	return t, nil
}

// Must ends a chain of ops by returning t, and panics if t has failed.
func (t *Tensor) Must() *Tensor {
	if err := t.Err(); err != nil {
		panic(err)
	}
	return t
}

// Free releases this handle immediately. Views, autograd graphs and other handles keep the memory
// alive for as long as they need it. A second call does nothing, and an op that races with Free
// either finishes or fails with [ErrFreed].
func (t *Tensor) Free() {
	if t == nil || t.failure != nil {
		return
	}
	if handle := atomic.SwapUint64(&t.state, freed); handle != freed {
		abi.Free(abi.Handle(handle))
	}
}

// Keep removes t from all scopes, so that none of them frees it, and returns t.
func (t *Tensor) Keep() *Tensor {
	if t == nil || t.failure != nil {
		return t
	}
	if err := t.do(abi.TensorKeep); err != nil {
		return Failed(err)
	}
	t.leaveToCollector()
	return t
}

// Share returns another handle to the same tensor, which is freed independently of t.
func (t *Tensor) Share() *Tensor { return t.derive(abi.TensorShare) }

func (t *Tensor) describe(info *abi.CTensorInfo) error {
	return t.do(func(handle abi.Handle) error { return abi.TensorGetInfo(handle, info) })
}

func (t *Tensor) info() (info abi.CTensorInfo) {
	if err := t.describe(&info); err != nil {
		panic(err)
	}
	return info
}

func shapeOf(info *abi.CTensorInfo) Shape { return append(Shape{}, info.Shape[:info.Dim]...) }

// Shape returns the size of each dimension.
func (t *Tensor) Shape() Shape {
	info := t.info()
	return shapeOf(&info)
}

// Strides returns the stride of each dimension, in elements.
func (t *Tensor) Strides() []int {
	info := t.info()
	return append([]int{}, info.Strides[:info.Dim]...)
}

// StorageOffset returns where the first element lies in the storage, in elements.
func (t *Tensor) StorageOffset() int { return t.info().StorageOffset }

// IsReadOnly reports whether a write to the tensor is an error.
func (t *Tensor) IsReadOnly() bool { return t.info().IsReadOnly != 0 }

func (t *Tensor) compare(other *Tensor, test func(a, b abi.Handle) (bool, error)) (holds bool) {
	err := lend([]*Tensor{t, other}, func(handles []abi.Handle) (err error) {
		holds, err = test(handles[0], handles[1])
		return err
	})
	if err != nil {
		panic(err)
	}
	return holds
}

// IsSame reports whether both handles name the same tensor, as Python's "is".
func (t *Tensor) IsSame(other *Tensor) bool { return t.compare(other, abi.TensorIsSame) }

// IsAliasOf reports whether both tensors are views of the same storage.
func (t *Tensor) IsAliasOf(other *Tensor) bool { return t.compare(other, abi.TensorIsAliasOf) }

// DType returns the type of the elements.
func (t *Tensor) DType() DType { return DType(t.info().DType) }

// IsPinned reports whether the tensor is in pinned (page-locked) CPU memory, which a GPU can copy
// asynchronously.
func (t *Tensor) IsPinned() bool { return t.info().IsPinned != 0 }

// Device returns where the tensor lives.
func (t *Tensor) Device() Device { return Device{t.info().Device + 1} }

// Dim returns the number of dimensions: the rank.
func (t *Tensor) Dim() int { return t.info().Dim }

// Size returns the length of a dimension. A negative one counts from the end.
func (t *Tensor) Size(dim int) int {
	shape := t.Shape()
	if dim < -len(shape) || dim >= len(shape) {
		panic(abi.Fail(ErrIndex, "Size: a tensor of %v has no dimension %d", shape, dim))
	}
	return shape[(dim+len(shape))%len(shape)]
}

// Numel returns the number of elements.
func (t *Tensor) Numel() int { return t.info().Numel }

// NBytes returns the bytes that the elements take.
func (t *Tensor) NBytes() int {
	bytes, err := t.Shape().Bytes(t.DType())
	if err != nil {
		panic(err)
	}
	return bytes
}

// IsContiguous reports whether the elements lie in row-major order with no gaps.
func (t *Tensor) IsContiguous() bool { return t.info().IsContiguous != 0 }

// RequiresGrad reports whether ops on the tensor are recorded for backward.
func (t *Tensor) RequiresGrad() bool { return t.info().RequiresGrad != 0 }

// IsLeaf reports whether the tensor is a leaf of the autograd graph, meaning that no recorded op
// produced it.
func (t *Tensor) IsLeaf() bool { return t.info().IsLeaf != 0 }

// String returns the tensor as PyTorch prints it, or its failure.
func (t *Tensor) String() (text string) {
	if t == nil {
		return "tensor(nil)"
	}
	err := t.do(func(handle abi.Handle) (err error) {
		text, err = abi.TensorToString(handle)
		return err
	})
	if failure := (*Error)(nil); errors.As(err, &failure) {
		return "tensor(failed: " + failure.Message + ")"
	}
	return text
}

// ToDLPack exports the tensor with no copy, as a DLManagedTensorVersioned for another library.
func (t *Tensor) ToDLPack() (managed unsafe.Pointer, err error) {
	err = t.do(func(handle abi.Handle) error {
		address, err := abi.ToDLPack(handle)
		managed = address.Pointer()
		return err
	})
	return managed, err
}

// FromDLPack takes ownership of a DLManagedTensorVersioned, without copying its data.
func FromDLPack(managed unsafe.Pointer) *Tensor { return wrap(abi.FromDLPack(managed)) }
