package abi

import (
	"math"
	"sync"
	"unsafe"
)

// Default leaves a dtype or a device as it is.
const Default = math.MinInt

// Name is the address of a C string that is never freed.
type Name uintptr

var names sync.Map

// NameOf returns the interned Name of a parameter.
func NameOf(text string) Name {
	name, found := names.Load(text)
	if !found {
		name, _ = names.LoadOrStore(text, terminated(text))
	}
	return Name(unsafe.Pointer(name.(*byte)))
}

// Value is a wick_value that refers to its items by position instead of by pointer. See
// PackedValues in src/capi/binding/table.hpp.
type Value struct {
	Name       Name
	Kind       int64
	Integer    int64
	Real, Imag float64
	First      int
}

// valueRaw is the kind of a value that says how many of those after it hold a string's bytes.
const valueRaw = -1

// PutText sets one slot to a string, and appends its bytes.
func PutText(values []Value, slot int, text string) []Value {
	count := len(text)/int(unsafe.Sizeof(Value{})) + 1
	values = append(values, Value{Kind: valueRaw, Integer: int64(count)})
	first := len(values)
	values[slot] = Value{Kind: ValueText, Integer: int64(len(text)), First: first}
	values = append(values, make([]Value, count)...)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&values[first])), len(text)), text)
	return values
}

// Arguments holds the packed arguments of one call, which uses them up. The first Count values are
// the arguments, and the rest are the items of their lists.
type Arguments struct {
	Values []Value
	Count  int
	// Objects lists the objects among the arguments, so that a new object can keep their callbacks.
	Objects []*Object
}

type packedValues struct {
	values       *Value
	count, total int
}

func (a Arguments) packed() packedValues {
	return packedValues{unsafe.SliceData(a.Values), a.Count, len(a.Values)}
}

// Result is what an op returned: a tensor, several tensors, a bool or nothing.
type Result struct {
	Kind    int
	Integer int
	Tensors []Handle
}

// Call runs the op of that number.
func Call(number int, arguments Arguments) (result Result, err error) {
	result.Kind, result.Integer, result.Tensors, err = goCallOp(number, arguments)
	return result, err
}

// CallOnTensors is a fast path of Call, with no packing, for an op that takes one or two tensors
// and returns one.
func CallOnTensors(number int, first, second Handle) (Handle, error) {
	return goCallOnTensors(number, first, second)
}
