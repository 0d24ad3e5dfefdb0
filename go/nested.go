package wick

import (
	"reflect"

	"example.com/wick/internal/abi"
)

const maxRank = 64

func concrete(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface {
		return v.Elem()
	}
	return v
}

// survey infers the shape and element type of nested lists from the first item at each depth.
func survey(data any) (shape Shape, element reflect.Type, err error) {
	shape = Shape{}
	element = reflect.TypeOf(data)
	v := reflect.ValueOf(data)
	for element != nil && (element.Kind() == reflect.Slice || element.Kind() == reflect.Array) {
		if len(shape) == maxRank {
			return nil, nil, abi.Fail(ErrShape, "the lists are nested more than %d deep", maxRank)
		}
		if !v.IsValid() {
			v = reflect.Zero(element)
		}
		shape = append(shape, v.Len())
		element = element.Elem()
		if v.Len() == 0 {
			v = reflect.Value{}
		} else if v = concrete(v.Index(0)); v.IsValid() {
			element = v.Type()
		}
	}
	return shape, element, nil
}

// eachRun checks that v has the shape, and calls visit with its innermost lists and lone numbers.
func eachRun(v reflect.Value, shape Shape, depth int, visit func(reflect.Value) error) error {
	v = concrete(v)
	if isList(v) != (depth < len(shape)) || isList(v) && v.Len() != shape[depth] {
		return abi.Fail(
			ErrShape,
			"the data is ragged, or is not %v: it differs at depth %d",
			shape,
			depth,
		)
	}
	if !isList(v) ||
		depth == len(shape)-1 && v.Kind() == reflect.Slice && IsScalarKind(v.Type().Elem().Kind()) {
		return visit(v)
	}
	for i := range v.Len() {
		if err := eachRun(v.Index(i), shape, depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

// flatten returns the numbers of nested lists as one slice of their own type.
func flatten(data any) (flat reflect.Value, shape Shape, dtype DType, err error) {
	shape, element, err := survey(data)
	if err == nil {
		dtype, err = DTypeFor(element)
	}
	if err != nil {
		return flat, nil, 0, err
	}
	flat = reflect.MakeSlice(reflect.SliceOf(element), 0, 0)
	err = eachRun(reflect.ValueOf(data), shape, 0, func(run reflect.Value) error {
		switch {
		case run.IsValid() && run.Type() == element:
			flat = reflect.Append(flat, run)
		case run.Kind() == reflect.Slice && run.Type().Elem() == element:
			flat = reflect.AppendSlice(flat, run)
		default:
			return abi.Fail(
				ErrDType,
				"the data mixes %v with other types: SetValues converts them",
				element,
			)
		}
		return nil
	})
	return flat, shape, dtype, err
}

// DTypeOf returns the dtype of a number, or of the numbers in nested slices and arrays.
func DTypeOf(data any) (DType, error) {
	_, _, dtype, err := flatten(data)
	return dtype, err
}

// ShapeOf returns the shape of a number, or of nested slices and arrays. Ragged ones are an error.
func ShapeOf(data any) (Shape, error) {
	shape, _, err := survey(data)
	if err == nil {
		err = CheckShape(data, shape)
	}
	if err != nil {
		return nil, err
	}
	return shape, nil
}

// CheckShape returns an error unless data is nested numbers of exactly that shape.
func CheckShape(data any, shape Shape) error {
	return eachRun(reflect.ValueOf(data), shape, 0, func(run reflect.Value) error {
		if isList(run) {
			return nil
		}
		if _, failure := numberOf(run); failure != nil {
			return failure
		}
		return nil
	})
}

// nest cuts a flat slice into slices of slices, which share its memory.
func nest(flat reflect.Value, shape Shape, dtype DType) reflect.Value {
	switch len(shape) {
	case 0:
		return flat.Index(0)
	case 1:
		return flat
	}
	nested := reflect.MakeSlice(dtype.NestedType(len(shape)), shape[0], shape[0])
	for i := range shape[0] {
		step := flat.Len() / shape[0]
		nested.Index(i).Set(nest(flat.Slice3(i*step, (i+1)*step, (i+1)*step), shape[1:], dtype))
	}
	return nested
}
