package abi

/*
#include <stdlib.h>
#include <wick/wick.h>

struct wick_go_callback {
  uintptr_t function;
  struct wick_go_callback* next;
};

wick_callback wick_go_wrap(struct wick_go_callback* callback);
struct wick_go_callback* wick_go_take_released(void);
uintptr_t wick_go_function(uintptr_t user);
*/
import "C"

import (
	"fmt"
	"runtime/cgo"
	"runtime/debug"
	"sync/atomic"
	"unsafe"
	"weak"
)

// Frame is one call of a callback. Its handles are freed when the call ends.
type Frame struct{ c *C.wick_frame }

// Callback is a Go function that the library calls.
type Callback func(Frame) error

// Inputs returns a function's inputs or gradients, or a hook's gradient.
func (f Frame) Inputs() []Handle { return viewHandles(f.c.inputs) }

// Saved returns what a function's forward saved.
func (f Frame) Saved() []Handle { return viewHandles(f.c.saved) }

// Needs reports whether each of a function's inputs needs its gradient.
func (f Frame) Needs() []bool {
	needs := make([]bool, f.c.needs_input_grad.count)
	for i, need := range unsafe.Slice(f.c.needs_input_grad.items, len(needs)) {
		needs[i] = need != 0
	}
	return needs
}

// Example returns the index that a data set is asked for, and the generator that goes with it.
func (f Frame) Example() (int, *Object) {
	return int(f.c.index), &Object{handle: Handle(f.c.generator)}
}

// Step returns the step or cycle count that a scheduler passes to its function.
func (f Frame) Step() int { return int(f.c.index) }

// Examples returns the number of examples in a collate function's inputs.
func (f Frame) Examples() int { return int(f.c.examples) }

// ReturnNumber adds a result that is a number.
func (f Frame) ReturnNumber(number float64) error {
	return check(C.wick_frame_return_number(f.c, C.double(number)))
}

// Return adds a result.
func (f Frame) Return(h Handle) error { return check(C.wick_frame_return(f.c, C.wick_tensor(h))) }

// Save saves a tensor for the backward pass.
func (f Frame) Save(h Handle) error { return check(C.wick_frame_save(f.c, C.wick_tensor(h))) }

var liveCallbacks atomic.Int64

// c converts the callback for a C function that takes ownership of it. A nil callback gives nil.
func (callback Callback) c() *C.wick_callback {
	if callback == nil {
		return nil
	}
	return exported(callback)
}

// kept is like c, but C holds the callback only weakly. The caller must add the second result to a
// keeper.
func (callback Callback) kept() (*C.wick_callback, *keptCallback) {
	kept := &keptCallback{}
	kept.Store(&callback)
	return exported(weak.Make(kept)), kept
}

// exported takes a Callback, or a weak pointer to a keptCallback.
func exported(callback any) *C.wick_callback {
	drainReleases()
	held := (*C.struct_wick_go_callback)(C.malloc(C.sizeof_struct_wick_go_callback))
	held.function = C.uintptr_t(cgo.NewHandle(callback))
	liveCallbacks.Add(1)
	wrapped := C.wick_go_wrap(held)
	return &wrapped
}

func functionOf(callback *C.wick_callback) cgo.Handle {
	return cgo.Handle(C.wick_go_function(callback.user))
}

func drainReleases() {
	if liveCallbacks.Load() == 0 {
		return
	}
	for held := C.wick_go_take_released(); held != nil; {
		next := held.next
		function := cgo.Handle(held.function)
		if kept := keptBy(function); kept != nil {
			kept.Store(nil)
		}
		forgetAttachment(function)
		function.Delete()
		C.free(unsafe.Pointer(held))
		liveCallbacks.Add(-1)
		held = next
	}
}

func keptBy(function cgo.Handle) *keptCallback {
	reference, _ := function.Value().(weak.Pointer[keptCallback])
	return reference.Value()
}

func callbackOf(function cgo.Handle) Callback {
	if callback, isStrong := function.Value().(Callback); isStrong {
		return callback
	}
	if kept := keptBy(function); kept != nil {
		return *kept.Load()
	}
	// A loader's workers may still run after their owner has become unreachable, until their epoch
	// is freed.
	return func(Frame) error { return Fail(ErrCancelled, "the callback's owner is garbage") }
}

// newKeeperOf creates an object whose keeper holds its callback.
func newKeeperOf(
	callback Callback,
	call func(*C.wick_callback, *C.wick_handle) *C.wick_error,
) (*Object, error) {
	native, kept := callback.kept()
	object, err := newObject(func(out *C.wick_handle) *C.wick_error { return call(native, out) })
	if err == nil {
		object.keeper.keep(kept)
	}
	return object, err
}

func (callback Callback) safely(frame Frame) (err error) {
	// A panic must not unwind through C.
	defer func() {
		if value := recover(); value != nil {
			cause, isError := value.(error)
			if !isError {
				cause = fmt.Errorf("%v", value)
			}
			err = fmt.Errorf("a callback panicked: %w\n%s", cause, debug.Stack())
		}
	}()
	return callback(frame)
}

//export wickGoCall
func wickGoCall(function C.uintptr_t, frame *C.wick_frame) *C.wick_error {
	err := callbackOf(cgo.Handle(function)).safely(Frame{frame})
	if err == nil {
		return nil
	}
	// An error that merely wraps a cancellation is the program's own, and must come back unchanged.
	failure, ours := err.(*Error)                     //nolint:errorlint
	cancelled := ours && failure.Kind == ErrCancelled //nolint:errorlint
	// Sprint recovers from a panic in the error's Error method.
	text := fmt.Sprint(err)
	if cancelled {
		text = failure.Message
	}
	message := C.CString(text)
	defer C.free(unsafe.Pointer(message))
	// A loader cancels the workers of an abandoned epoch, and never reads their errors, so a
	// cancellation is not stored.
	if cancelled {
		return C.wick_error_new(C.WICK_ERROR_CANCELLED, message, 0)
	}
	return C.wick_error_new(C.WICK_ERROR_VALUE, message, C.uint64_t(crossing.put(err)))
}

// RegisterHook adds a hook to a tensor.
func RegisterHook(h Handle, holder *Attached, hook Callback) (*Object, error) {
	native, attach := hook.rooted()
	registration, err := newObject(func(out *C.wick_handle) *C.wick_error {
		return C.wick_tensor_register_hook(C.wick_tensor(h), native, out)
	})
	if err == nil {
		attach(h, holder)
	}
	return registration, err
}

// RegisterForwardHook adds a hook to a module.
func (o *Object) RegisterForwardHook(hook Callback) (*Object, error) {
	native, kept := hook.kept()
	registration, err := newObject(func(out *C.wick_handle) *C.wick_error {
		return C.wick_module_register_forward_hook(o.c(), native, out)
	})
	if err == nil {
		o.keeper.keep(kept)
	}
	return registration, err
}

// RemoveHook removes a hook.
func (o *Object) RemoveHook() error {
	return o.do(func(h C.wick_handle) *C.wick_error { return C.wick_hook_remove(h) })
}

// ApplyFunction calls an op with a custom gradient. It defines the op anew for each call, so that
// only the autograd graph holds the callbacks, and no reference cycle through them outlives the
// graph.
func ApplyFunction(
	name string,
	forward, backward Callback,
	inputs []Handle,
) ([]Handle, Attach, error) {
	var function C.wick_function
	var attachForward, attachBackward Attach
	if err := withText(name, func(text *C.char) *C.wick_error {
		var first, second *C.wick_callback
		first, attachForward = forward.rooted()
		second, attachBackward = backward.rooted()
		return C.wick_function_new(text, first, second, &function)
	}); err != nil {
		return nil, nil, err
	}
	defer Free(Handle(function))
	outputs, err := madeList(func(out *C.wick_tensors) *C.wick_error {
		return C.wick_function_apply(function, lendHandles(inputs), out)
	})
	return outputs, func(output Handle, holder *Attached) {
		attachForward(output, holder)
		attachBackward(output, holder)
	}, err
}

// Checkpoint calls a function with activation checkpointing, so the backward pass calls it again.
func Checkpoint(function Callback, inputs []Handle) ([]Handle, error) {
	return madeList(func(out *C.wick_tensors) *C.wick_error {
		return C.wick_checkpoint(function.c(), lendHandles(inputs), out)
	})
}

// Closure converts a callback to an argument. It returns the native object, or an error that
// packing the arguments then reports.
func Closure(callback Callback) any {
	object, err := newKeeperOf(
		callback,
		func(c *C.wick_callback, out *C.wick_handle) *C.wick_error {
			return C.wick_closure_new(c, out)
		},
	)
	if err != nil {
		return err
	}
	return object
}

// NewCallbackDataset makes a data set whose examples a callback gives.
func NewCallbackDataset(size int, get Callback) (*Object, error) {
	return newKeeperOf(get, func(c *C.wick_callback, out *C.wick_handle) *C.wick_error {
		return C.wick_dataset_from_callback(C.int64_t(size), c, out)
	})
}

// NewCallbackSampler makes a sampler whose indices a callback gives.
func NewCallbackSampler(size int, draw Callback) (*Object, error) {
	return newKeeperOf(draw, func(c *C.wick_callback, out *C.wick_handle) *C.wick_error {
		return C.wick_sampler_from_callback(C.int64_t(size), c, out)
	})
}

// GradCheck checks a function's gradient against finite differences.
func GradCheck(function Callback, inputs []Handle, arguments Arguments) error {
	return check(C.wick_gradcheck(function.c(), lendHandles(inputs), arguments.c()))
}

// GradGradCheck is like GradCheck, but checks second-order gradients.
func GradGradCheck(function Callback, inputs []Handle, arguments Arguments) error {
	return check(C.wick_gradgradcheck(function.c(), lendHandles(inputs), arguments.c()))
}
