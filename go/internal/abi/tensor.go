package abi

/*
#cgo noescape wick_tensor_get_info
#cgo nocallback wick_tensor_get_info
#cgo noescape wick_tensor_read
#cgo nocallback wick_tensor_read
#include <wick/wick.h>
*/
import "C"

import "unsafe"

// Info describes a tensor.
type Info struct{ c C.wick_tensor_info }

// Read fills in the description.
func (i *Info) Read(h Handle) error {
	i.c.size = C.sizeof_wick_tensor_info
	return check(C.wick_tensor_get_info(C.wick_tensor(h), &i.c))
}

func (i *Info) list(values *[C.WICK_MAX_DIMS]C.int64_t) []int {
	return append([]int{}, unsafe.Slice((*int)(unsafe.Pointer(values)), i.c.dim)...)
}

// Facts holds the scalar fields of an Info.
type Facts struct {
	DType, Device, Rank, Count, Offset         int
	RequiresGrad, Leaf, Contiguous, IsReadOnly bool
	Pinned                                     bool
}

// Facts returns all but the shape and the strides.
func (i *Info) Facts() Facts {
	return Facts{
		int(i.c.dtype), int(i.c.device), int(i.c.dim), int(i.c.numel), int(i.c.storage_offset),
		i.c.requires_grad != 0, i.c.is_leaf != 0, i.c.is_contiguous != 0, i.c.is_read_only != 0,
		i.c.is_pinned != 0,
	}
}

// Shape returns a copy of the sizes.
func (i *Info) Shape() []int { return i.list(&i.c.shape) }

// Strides returns a copy of the strides.
func (i *Info) Strides() []int { return i.list(&i.c.strides) }

// made runs a call whose output is one handle.
func made(call func(*C.wick_handle) *C.wick_error) (Handle, error) {
	var handle C.wick_handle
	if err := check(call(&handle)); err != nil {
		return 0, err
	}
	return Handle(handle), nil
}

// madeList runs a call whose output is a list of tensors.
func madeList(call func(*C.wick_tensors) *C.wick_error) ([]Handle, error) {
	var list C.wick_tensors
	if err := check(call(&list)); err != nil {
		return nil, err
	}
	return takeHandles(list), nil
}

// Share returns another handle to a tensor.
func Share(h Handle) (Handle, error) {
	return made(func(out *C.wick_handle) *C.wick_error {
		return C.wick_tensor_share(C.wick_tensor(h), out)
	})
}

// IsSame reports whether two handles name one tensor.
func IsSame(a, b Handle) (bool, error) {
	var same C.wick_bool
	err := check(C.wick_tensor_is_same(C.wick_tensor(a), C.wick_tensor(b), &same))
	return same != 0, err
}

// IsAliasOf reports whether two tensors are views of one storage.
func IsAliasOf(a, b Handle) (bool, error) {
	var alias C.wick_bool
	err := check(C.wick_tensor_is_alias_of(C.wick_tensor(a), C.wick_tensor(b), &alias))
	return alias != 0, err
}

// Keep takes a tensor out of its scope.
func Keep(h Handle) error { return check(C.wick_tensor_keep(C.wick_tensor(h))) }

// Escape hands a tensor to the enclosing scope, and reports whether any scope has it.
func Escape(h Handle) (bool, error) {
	var scoped C.wick_bool
	err := check(C.wick_tensor_escape(C.wick_tensor(h), &scoped))
	return scoped != 0, err
}

// Text returns a tensor as it prints.
func Text(h Handle) (string, error) {
	var text *C.char
	err := check(C.wick_tensor_to_string(C.wick_tensor(h), &text))
	return takeText(text), err
}

// Read converts a tensor's elements into memory.
func Read(h Handle, data unsafe.Pointer, count, dtype int) error {
	return check(C.wick_tensor_read(C.wick_tensor(h), data, C.int64_t(count), C.wick_dtype(dtype)))
}

// Write converts memory into a tensor's elements.
func Write(h Handle, data unsafe.Pointer, count, dtype int) error {
	return check(C.wick_tensor_write(C.wick_tensor(h), data, C.int64_t(count), C.wick_dtype(dtype)))
}

// Data returns a pointer to a tensor's own memory.
func Data(h Handle, forWriting bool) (data unsafe.Pointer, err error) {
	err = check(C.wick_tensor_data(C.wick_tensor(h), flag(forWriting), &data))
	return data, err
}

// GradOptions are the options of Backward and Grad.
type GradOptions struct{ RetainGraph, CreateGraph, AllowUnused bool }

func (o GradOptions) c() *C.wick_grad_options {
	return &C.wick_grad_options{
		C.sizeof_wick_grad_options,
		flag(o.RetainGraph),
		flag(o.CreateGraph),
		flag(o.AllowUnused),
	}
}

// Backward accumulates a tensor's gradient in its leaves.
func Backward(h, gradient Handle, options GradOptions) error {
	return check(C.wick_backward(C.wick_tensor(h), C.wick_tensor(gradient), options.c()))
}

// Grad returns the gradients of outputs with respect to inputs.
func Grad(outputs, inputs, upstream []Handle, options GradOptions) ([]Handle, error) {
	return madeList(func(out *C.wick_tensors) *C.wick_error {
		return C.wick_grad(
			lendHandles(outputs),
			lendHandles(inputs),
			lendHandles(upstream),
			options.c(),
			out,
		)
	})
}

// SetRequiresGrad sets whether autograd computes a gradient for a leaf tensor.
func SetRequiresGrad(h Handle, requires bool) error {
	return check(C.wick_tensor_set_requires_grad(C.wick_tensor(h), flag(requires)))
}

// DetachInPlace detaches a tensor from the autograd graph.
func DetachInPlace(h Handle) error { return check(C.wick_detach_(C.wick_tensor(h))) }

// RetainGrad makes the backward pass keep the gradient of a non-leaf tensor.
func RetainGrad(h Handle) error { return check(C.wick_tensor_retain_grad(C.wick_tensor(h))) }

// GetGrad returns a tensor's gradient, or 0.
func GetGrad(h Handle) (Handle, error) {
	return made(func(out *C.wick_handle) *C.wick_error {
		return C.wick_tensor_get_grad(C.wick_tensor(h), out)
	})
}

// SetGrad replaces a tensor's gradient.
func SetGrad(h, gradient Handle) error {
	forgetBackward()
	return check(C.wick_tensor_set_grad(C.wick_tensor(h), C.wick_tensor(gradient)))
}

// ReadIDX reads an IDX file.
func ReadIDX(path string) (Handle, error) {
	var out C.wick_tensor
	err := withText(path, func(text *C.char) *C.wick_error { return C.wick_read_idx(text, &out) })
	return Handle(out), err
}

// ToDLPack exports a tensor.
func ToDLPack(h Handle) (managed unsafe.Pointer, err error) {
	err = check(C.wick_to_dlpack(C.wick_tensor(h), &managed))
	return managed, err
}

// FromDLPack imports a tensor.
func FromDLPack(managed unsafe.Pointer) (Handle, error) {
	return made(func(out *C.wick_handle) *C.wick_error { return C.wick_from_dlpack(managed, out) })
}

// Convert casts one element.
func Convert(to unsafe.Pointer, toDType int, from unsafe.Pointer, fromDType int) error {
	h, err := made(func(out *C.wick_handle) *C.wick_error {
		return C.wick_tensor_from_data(from, C.wick_ints{}, C.wick_dtype(fromDType), out)
	})
	if err != nil {
		return err
	}
	defer Free(h)
	cast, err := made(func(out *C.wick_handle) *C.wick_error {
		return C.wick_to_dtype(C.wick_tensor(h), C.wick_dtype(toDType), nil, out)
	})
	if err != nil {
		return err
	}
	defer Free(cast)
	return Read(cast, to, 1, toDType)
}
