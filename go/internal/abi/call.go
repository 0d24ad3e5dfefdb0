package abi

/*
#cgo noescape call_op
#cgo nocallback call_op
#cgo nocallback call_on_tensors
#include "arguments.h"

typedef struct { wick_error* error; int64_t kind; int64_t integer; const void* items; } outcome;

static outcome call_op(int64_t number, int64_t* words, int64_t count, int64_t total) {
  wick_value result = {0};
  wick_error* error = wick_call_number(number, resolve(words, count, total), &result);
  outcome made = {error, result.kind, result.integer, result.items};
  return made;
}

typedef struct { wick_error* error; int64_t handle; } tensor_outcome;

static tensor_outcome call_on_tensors(int64_t number, int64_t first, int64_t second) {
  const wick_value values[] = {wick_value_of(WICK_VALUE_TENSOR, first),
                               wick_value_of(WICK_VALUE_TENSOR, second)};
  wick_value result;
  result.integer = 0;
  wick_error* error = wick_call_number(number, (wick_values){values, second ? 2 : 1}, &result);
  return (tensor_outcome){error, result.integer};
}
*/
import "C"

import (
	"slices"
	"sync"
	"unsafe"
)

// Handle names a native object. 0 is none.
type Handle uint64

// Scoped reports whether the handle was made inside a scope.
func (h Handle) Scoped() bool { return h>>63 != 0 }

// Unscoped returns the same handle without the bit that Scoped reads, which C ignores.
func (h Handle) Unscoped() Handle { return h &^ (1 << 63) }

// The kinds of Value.
const (
	KindNone     = C.WICK_VALUE_NONE
	KindBool     = C.WICK_VALUE_BOOL
	KindInt      = C.WICK_VALUE_INT
	KindFloat    = C.WICK_VALUE_FLOAT
	KindComplex  = C.WICK_VALUE_COMPLEX
	KindTensor   = C.WICK_VALUE_TENSOR
	KindHandle   = C.WICK_VALUE_HANDLE
	KindDType    = C.WICK_VALUE_DTYPE
	KindDevice   = C.WICK_VALUE_DEVICE
	KindList     = C.WICK_VALUE_LIST
	KindSlice    = C.WICK_VALUE_SLICE
	KindNewAxis  = C.WICK_VALUE_NEW_AXIS
	KindEllipsis = C.WICK_VALUE_ELLIPSIS
)

// Default leaves a dtype or a device as it is.
const Default = -1 << 63

// Name is the address of a C string that is never freed.
type Name uintptr

var names sync.Map

// NameOf returns the interned Name of a parameter.
func NameOf(text string) Name {
	name, found := names.Load(text)
	if !found {
		name, _ = names.LoadOrStore(text, Name(unsafe.Pointer(C.CString(text))))
	}
	return name.(Name)
}

// Value is a wick_value that refers to its items by position instead of by pointer. See
// arguments.h.
type Value struct {
	Name       Name
	Kind       int64
	Integer    int64
	Real, Imag float64
	First      int
}

var _ [unsafe.Sizeof(Value{})]byte = [C.sizeof_wick_value]byte{}

// PutText sets one slot to a string, and appends its bytes.
func PutText(values []Value, slot int, text string) []Value {
	count := len(text)/C.sizeof_wick_value + 1
	values = append(values, Value{Kind: C.RAW_VALUES, Integer: int64(count)})
	first := len(values)
	values[slot] = Value{Kind: C.WICK_VALUE_TEXT, Integer: int64(len(text)), First: first}
	values = append(values, make([]Value, count)...)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&values[first])), len(text)), text)
	return values
}

// Arguments holds the packed arguments of one call. The first Count values are the arguments, and
// the rest are the items of their lists.
type Arguments struct {
	Values []Value
	Count  int
	// Objects lists the objects among the arguments, so that a new object can keep their callbacks.
	Objects []*Object
}

func (a Arguments) words() (words *C.int64_t, count, total C.int64_t) {
	first := (*C.int64_t)(unsafe.Pointer(unsafe.SliceData(a.Values)))
	return first, C.int64_t(a.Count), C.int64_t(len(a.Values))
}

// Result is what an op returned: a tensor, several tensors, a bool or nothing.
type Result struct {
	Kind    int64
	Integer int64
	Tensors []Handle
}

// Call runs the op of that number.
func Call(number int, arguments Arguments) (Result, error) {
	words, count, total := arguments.words()
	made := C.call_op(C.int64_t(number), words, count, total)
	if made.error != nil {
		return Result{}, check(made.error)
	}
	result := Result{Kind: int64(made.kind), Integer: int64(made.integer)}
	if made.kind == C.WICK_VALUE_TENSORS {
		result.Tensors = takeHandles(C.wick_tensors{(*C.wick_tensor)(made.items), made.integer})
	}
	return result, nil
}

// CallOnTensors is a fast path of Call, with no packing, for an op that takes one or two tensors
// and returns one.
func CallOnTensors(number int, first, second Handle) (Handle, error) {
	made := C.call_on_tensors(C.int64_t(number), C.int64_t(first), C.int64_t(second))
	if made.error != nil {
		return 0, check(made.error)
	}
	return Handle(made.handle), nil
}

func viewHandles(list C.wick_tensors) []Handle {
	return unsafe.Slice((*Handle)(unsafe.Pointer(list.items)), list.count)
}

func takeHandles(list C.wick_tensors) []Handle {
	defer C.wick_buffer_free(unsafe.Pointer(list.items))
	return slices.Clone(viewHandles(list))
}

func lendHandles(handles []Handle) C.wick_tensors {
	return C.wick_tensors{
		(*C.wick_tensor)(unsafe.Pointer(unsafe.SliceData(handles))),
		C.int64_t(len(handles)),
	}
}

// FindOp returns the number of an op.
func FindOp(name string) (int, error) {
	var number C.int64_t
	err := withText(name, func(text *C.char) *C.wick_error { return C.wick_op_find(text, &number) })
	return int(number), err
}

// OpInfo describes an op.
type OpInfo struct {
	Name, Doc, Kind string
	Parameters      []ParameterInfo
}

// ParameterInfo describes a parameter of an op.
type ParameterInfo struct {
	Name, Type, Default string
	ByNameOnly          bool
}

// Ops lists every op.
func Ops() []OpInfo {
	ops := make([]OpInfo, C.wick_op_count())
	for i := range ops {
		var info *C.wick_op_info
		C.wick_op_get_info(C.int64_t(i), &info)
		ops[i] = OpInfo{
			Name: C.GoString(info.name),
			Doc:  C.GoString(info.doc),
			Kind: C.GoString(info.kind),
		}
		for _, p := range unsafe.Slice(info.parameters, info.parameter_count) {
			ops[i].Parameters = append(ops[i].Parameters, ParameterInfo{
				C.GoString(p.name),
				C.GoString(p._type),
				C.GoString(p.default_value),
				p.is_option != 0,
			})
		}
	}
	return ops
}
