package wick

import (
	"math"
	"reflect"
	"runtime"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// pack appends a call's arguments to values. The caller must keep args alive during the call.
func pack(values []abi.Value, options []option.Setting, args []any) (abi.Arguments, *Error) {
	count := len(args) + len(options)
	values = append(values, make([]abi.Value, count)...)
	var failure *Error
	for i, arg := range args {
		if values, failure = put(values, i, arg); failure != nil {
			return abi.Arguments{}, failure
		}
	}
	for i := range options {
		slot := len(args) + i
		if values, failure = put(values, slot, options[i].Value); failure != nil {
			return abi.Arguments{}, failure
		}
		values[slot].Name = options[i].Native
	}
	return abi.Arguments{Values: values, Count: count}, nil
}

func withArguments(options []option.Setting, args []any, use func(abi.Arguments) error) error {
	arguments, failure := pack(nil, options, args)
	if failure != nil {
		return abi.See(failure)
	}
	defer runtime.KeepAlive(options)
	defer runtime.KeepAlive(args)
	defer runtime.KeepAlive(arguments.Values)
	arguments.Objects = appendObjects(nil, args...)
	for _, setting := range options {
		arguments.Objects = appendObjects(arguments.Objects, setting.Value)
	}
	return use(arguments)
}

func appendObjects(objects []*abi.Object, args ...any) []*abi.Object {
	for _, arg := range args {
		switch v := arg.(type) {
		case *abi.Object:
			objects = append(objects, v)
		case []*abi.Object:
			objects = append(objects, v...)
		case []any:
			objects = appendObjects(objects, v...)
		}
	}
	return objects
}

func integer(kind int64, number int) abi.Value {
	return abi.Value{Kind: kind, Integer: int64(number)}
}

func handleValue(kind int64, handle abi.Handle) abi.Value {
	if handle == 0 {
		return abi.Value{Kind: abi.ValueNone}
	}
	return abi.Value{Kind: kind, Integer: int64(handle)}
}

// put sets one slot, and appends the items of a list. Nothing here recurses, because that would
// move each call's values to the heap.
func put(values []abi.Value, slot int, arg any) ([]abi.Value, *Error) {
	var failure *Error
	switch v := arg.(type) {
	case *Tensor:
		var handle abi.Handle
		handle, failure = v.native()
		values[slot] = handleValue(abi.ValueTensor, handle)
		return values, failure
	case Shape:
		return putInts(values, slot, abi.ValueList, v), nil
	case []int:
		return putInts(values, slot, abi.ValueList, v), nil
	}
	list := reflect.ValueOf(arg)
	if !isList(list) {
		return putItem(values, slot, arg)
	}
	first := len(values)
	values[slot] = abi.Value{Kind: abi.ValueList, Integer: int64(list.Len()), First: first}
	values = append(values, make([]abi.Value, list.Len())...)
	for i := 0; i < list.Len() && failure == nil; i++ {
		values, failure = putItem(values, first+i, list.Index(i).Interface())
	}
	return values, failure
}

// putItem is put for anything but a list.
func putItem(values []abi.Value, slot int, arg any) (_ []abi.Value, failure *Error) {
	switch v := arg.(type) {
	case nil:
	case *Tensor:
		var handle abi.Handle
		handle, failure = v.native()
		values[slot] = handleValue(abi.ValueTensor, handle)
	case string:
		values = abi.PutText(values, slot, v)
	case DType:
		values[slot] = integer(abi.ValueDType, v.Code())
	case Device:
		values[slot] = integer(abi.ValueDevice, v.Code())
	case Span:
		values = putInts(values, slot, v.kind, []int{v.start, v.stop, v.step})
	case *Error:
		return values, v
	case *abi.Object:
		values[slot] = handleValue(abi.ValueHandle, v.Handle())
	case *Generator:
		object, err := v.native()
		if err != nil {
			return values, abi.Fail(ErrValue, "the generator cannot be used: %v", err)
		}
		values[slot] = handleValue(abi.ValueHandle, object.Handle())
	default:
		values[slot], failure = numberOf(reflect.ValueOf(arg))
	}
	return values, failure
}

func putInts(values []abi.Value, slot int, kind int64, items []int) []abi.Value {
	values[slot] = abi.Value{Kind: kind, Integer: int64(len(items)), First: len(values)}
	for _, item := range items {
		values = append(values, integer(abi.ValueInt, item))
	}
	return values
}

func isList(v reflect.Value) bool { return v.Kind() == reflect.Slice || v.Kind() == reflect.Array }

// numberOf reads any Go number.
func numberOf(v reflect.Value) (abi.Value, *Error) {
	switch {
	case !v.IsValid():
		return abi.Value{}, abi.Fail(ErrDType, "nil is not a number")
	case v.Kind() == reflect.Bool && v.Bool():
		return abi.Value{Kind: abi.ValueBool, Integer: 1, Real: 1}, nil
	case v.Kind() == reflect.Bool:
		return abi.Value{Kind: abi.ValueBool}, nil
	case v.CanInt():
		return abi.Value{Kind: abi.ValueInt, Integer: v.Int(), Real: float64(v.Int())}, nil
	case v.CanUint() && v.Uint() > math.MaxInt64:
		return abi.Value{}, abi.Fail(ErrValue, "the number %d overflows int64", v.Uint())
	case v.CanUint():
		return abi.Value{Kind: abi.ValueInt, Integer: int64(v.Uint()), Real: float64(v.Uint())}, nil
	case v.CanFloat():
		return abi.Value{Kind: abi.ValueFloat, Real: v.Float()}, nil
	case v.CanComplex():
		return abi.Value{
			Kind: abi.ValueComplex,
			Real: real(v.Complex()),
			Imag: imag(v.Complex()),
		}, nil
	}
	switch half := v.Interface().(type) {
	case Half:
		return numberOf(reflect.ValueOf(half.Float32()))
	case BHalf:
		return numberOf(reflect.ValueOf(half.Float32()))
	case ComplexHalf:
		return numberOf(reflect.ValueOf(half.Complex64()))
	}
	return abi.Value{}, abi.Fail(ErrDType, "a %v is not a number", v.Type())
}
