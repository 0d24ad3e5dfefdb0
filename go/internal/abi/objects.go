package abi

// #include "arguments.h"
import "C"

import "runtime"

// Object is a native object other than a tensor. It belongs to no scope, and is released by Free or
// by the garbage collector. A nil *Object is the handle 0, which C rejects where an object is
// required.
type Object struct {
	handle Handle
	// The keeper is nil in a borrowed object. As a pointer, it also keeps Object out of Go's tiny
	// allocator, which batches small pointer-free values so that their cleanups may never run.
	keeper  *keeper
	cleanup runtime.Cleanup
}

// Handle returns the handle, which is valid only while the object is kept alive.
func (o *Object) Handle() Handle {
	if o == nil {
		return 0
	}
	return o.handle
}

func (o *Object) c() C.wick_handle { return C.wick_handle(o.Handle()) }

// Free releases the object.
func (o *Object) Free() {
	if o == nil {
		return
	}
	o.cleanup.Stop()
	live.remove(o.handle)
	Free(o.handle)
}

func (o *Object) do(call func(C.wick_handle) *C.wick_error) error {
	defer runtime.KeepAlive(o)
	return check(call(o.c()))
}

func newObject(call func(*C.wick_handle) *C.wick_error) (*Object, error) {
	handle, err := made(call)
	if err != nil {
		return nil, err
	}
	return Adopt(handle), nil
}

func newNamedObject(
	name string,
	call func(*C.char, *C.wick_handle) *C.wick_error,
) (object *Object, err error) {
	if bad := withText(name, func(text *C.char) *C.wick_error {
		object, err = newObject(func(out *C.wick_handle) *C.wick_error { return call(text, out) })
		return nil
	}); bad != nil {
		return nil, bad
	}
	return object, err
}

// derive makes an object from this one.
func (o *Object) derive(call func(C.wick_handle, *C.wick_handle) *C.wick_error) (*Object, error) {
	object, err := newObject(func(out *C.wick_handle) *C.wick_error { return call(o.c(), out) })
	if err == nil {
		object.KeepCallbacksOf(o)
	}
	runtime.KeepAlive(o)
	return object, err
}

// The values are on Go's heap, which never moves, so the pointers that C stores in them stay valid.
func (a Arguments) c() C.wick_values { return C.resolve(a.words()) }

// NewGenerator makes a generator.
func NewGenerator(seed uint64) (*Object, error) {
	return newObject(func(out *C.wick_handle) *C.wick_error {
		return C.wick_generator_new(C.uint64_t(seed), out)
	})
}

// GeneratorState returns a generator's state. A nil object is the default generator.
func (o *Object) GeneratorState() (seed, offset uint64, err error) {
	err = o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_generator_get_state(h, (*C.uint64_t)(&seed), (*C.uint64_t)(&offset))
	})
	return seed, offset, err
}

// SetGeneratorState sets a generator's state. A nil object is the default generator.
func (o *Object) SetGeneratorState(seed, offset uint64) error {
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_generator_set_state(h, C.uint64_t(seed), C.uint64_t(offset))
	})
}

// NewModule makes a module by the name of its kind.
func NewModule(kind string, arguments Arguments) (*Object, error) {
	return newNamedObject(kind, func(text *C.char, out *C.wick_handle) *C.wick_error {
		return C.wick_module_new(text, arguments.c(), out)
	})
}

// The roles of a module's members.
const (
	RoleModule    = C.WICK_MEMBER_MODULE
	RoleParameter = C.WICK_MEMBER_PARAMETER
	RoleBuffer    = C.WICK_MEMBER_BUFFER
)

// AddMember adds to a module of the kind "Module".
func (o *Object) AddMember(name string, role int, member Handle) error {
	defer runtime.KeepAlive(o)
	return withText(name, func(text *C.char) *C.wick_error {
		return C.wick_module_add(o.c(), text, C.int64_t(role), C.wick_handle(member))
	})
}

// Forward applies a layer.
func (o *Object) Forward(x Handle) (Handle, error) {
	defer runtime.KeepAlive(o)
	return made(func(out *C.wick_handle) *C.wick_error {
		return C.wick_module_forward(o.c(), C.wick_tensor(x), out)
	})
}

// NamedParameters returns a module's parameters as a state dict.
func (o *Object) NamedParameters() (*Object, error) {
	return o.derive(func(h C.wick_handle, out *C.wick_handle) *C.wick_error {
		return C.wick_module_named_parameters(h, out)
	})
}

// NamedBuffers returns a module's buffers as a state dict.
func (o *Object) NamedBuffers() (*Object, error) {
	return o.derive(func(h C.wick_handle, out *C.wick_handle) *C.wick_error {
		return C.wick_module_named_buffers(h, out)
	})
}

// State returns a module's state dict.
func (o *Object) State() (*Object, error) {
	return o.derive(func(h C.wick_handle, out *C.wick_handle) *C.wick_error {
		return C.wick_module_state_dict(h, out)
	})
}

// SetState loads a state dict into a module, and returns the missing and the unexpected keys.
func (o *Object) SetState(
	state *Object,
	arguments Arguments,
) (missing, unexpected []string, err error) {
	defer runtime.KeepAlive(state)
	var names [2]C.wick_texts
	err = o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_module_load_state_dict(h, state.c(), arguments.c(), &names[0], &names[1])
	})
	return takeTexts(names[0]), takeTexts(names[1]), err
}

// BlendState moves a module's tensors toward those of a state dict, by Polyak averaging.
func (o *Object) BlendState(state *Object, share float64) error {
	defer runtime.KeepAlive(state)
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_module_blend_state_dict(h, state.c(), C.double(share))
	})
}

// Train sets a module's mode.
func (o *Object) Train(training bool) error {
	return o.do(
		func(h C.wick_handle) *C.wick_error { return C.wick_module_train(h, flag(training)) },
	)
}

// SetRequiresGrad freezes or unfreezes a module.
func (o *Object) SetRequiresGrad(requires bool) error {
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_module_set_requires_grad(h, flag(requires))
	})
}

// To moves or casts a module. Pass Default to leave the device or the dtype unchanged.
func (o *Object) To(device, dtype int) error {
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_module_to(h, C.wick_device(device), C.wick_dtype(dtype))
	})
}
